//! Cuts MIR's text into bodies, and a body into its declarations, blocks and nodes.

use super::operand::length_before;

/// A position in the text.
pub struct Lines<'t> {
    text: &'t str,
    position: usize,
    is_in_block: bool,
}

/// The first line of a body, such as `fn pick(_1: &[u32], _2: usize) -> u32 {`.
pub struct Header<'t> {
    /// Where the line starts in the text.
    pub start: usize,
    pub item: Item,
    /// Such as `<impl at lib.rs:2:1: 2:10>::at::{closure#0}`.
    pub path: &'t str,
    /// From the parenthesis on. Empty for a constant.
    pub signature: &'t str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Item {
    /// A closure too.
    Function,
    /// A constant expression that rustc has moved out of its function.
    Promoted,
    /// A constant, a static, or the second copy of a `const fn`, which is only for the compiler's interpreter.
    Other,
}

pub enum Line<'t> {
    /// `let mut _3: bool;`
    Local {
        number: u32,
        type_name: &'t str,
        comment: &'t str,
    },
    /// `debug values => _1;`
    Variable {
        name: &'t str,
        value: &'t str,
        comment: &'t str,
    },
    /// `scope 2 (inlined len) {`, whose comment is the place of the call.
    ScopeStart {
        number: u32,
        inlined: Option<&'t str>,
        comment: &'t str,
    },
    ScopeEnd,
    /// `bb2 (cleanup): {`
    Block {
        label: &'t str,
        is_cleanup: bool,
    },
    /// A statement or a terminator, without its semicolon.
    Node {
        code: &'t str,
        comment: &'t str,
        is_terminator: bool,
    },
}

/// Where something starts in the source. Both numbers count from 1, and the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span<'t> {
    pub file: &'t str,
    pub line: u32,
    pub column: u32,
}

const INTERPRETED_COPY: &str = "// MIR FOR CTFE";
const IMPL_AT: &str = "<impl at ";

impl<'t> Lines<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, position: 0, is_in_block: false }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    /// Goes to the next body. Its lines must be taken before the next header is asked for.
    pub fn next_header(&mut self) -> Option<Header<'t>> {
        let mut is_interpreted_copy = false;
        loop {
            let start = self.position;
            let line = self.take_line()?;
            if let Some(line) = line.strip_suffix(" {").filter(|line| !line.starts_with(' ')) {
                self.is_in_block = false;
                let mut header = Header::new(start, line);
                if is_interpreted_copy {
                    header.item = Item::Other;
                }
                return Some(header);
            }
            is_interpreted_copy = line == INTERPRETED_COPY;
        }
    }

    /// `None` at the end of the body.
    pub fn next_in_body(&mut self) -> Option<Line<'t>> {
        loop {
            let start = self.position;
            let indented = self.take_line().filter(|&line| line != "}")?;
            let line = indented.trim_ascii_start();
            if line.is_empty() || line.starts_with("//") {
                continue;
            }
            if line == "}" {
                if std::mem::take(&mut self.is_in_block) {
                    continue;
                }
                return Some(Line::ScopeEnd);
            }
            if self.is_in_block {
                return Some(self.node(start + indented.len() - line.len(), line));
            }
            if let Some(known) = declaration(line) {
                self.is_in_block = matches!(known, Line::Block { .. });
                return Some(known);
            }
        }
    }

    /// `line` has been taken, and starts at `start`.
    fn node(&mut self, start: usize, mut line: &'t str) -> Line<'t> {
        // The template of inline assembly is printed as it is, with its line ends.
        if line.starts_with("asm!(") {
            self.position = self.text[start..].find(", options(").map_or(self.text.len(), |at| start + at);
            self.take_line();
            line = self.text[start..self.position].trim_ascii_end();
        }
        let (code, comment) = split_comment(line);
        Line::Node { code, comment, is_terminator: self.is_at_end_of_block() }
    }

    /// Passes over the comments that follow a node.
    fn is_at_end_of_block(&mut self) -> bool {
        loop {
            let rest = self.text[self.position..].trim_ascii_start();
            if !rest.starts_with("//") {
                return rest.starts_with('}');
            }
            self.position = self.text.len() - rest.len();
            self.take_line();
        }
    }

    fn take_line(&mut self) -> Option<&'t str> {
        let rest = Some(&self.text[self.position..]).filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr(b'\n', rest.as_bytes()).map_or(rest.len(), |end| end + 1);
        self.position += length;
        Some(rest[..length].trim_ascii_end())
    }
}

impl<'t> Header<'t> {
    fn new(start: usize, line: &'t str) -> Self {
        let mut header = Self { start, item: Item::Other, path: "", signature: "" };
        if let Some(rest) = line.strip_prefix("fn ") {
            (header.path, header.signature) = rest.split_at(length_of_path(rest, "("));
            header.item = Item::Function;
        } else if let Some(rest) = line.strip_prefix("const ") {
            header.path = &rest[..length_of_path(rest, ": ")];
            if header.path.rsplit("::").next().is_some_and(|last| last.starts_with("promoted[")) {
                header.item = Item::Promoted;
            }
        }
        header
    }

    /// The number and the type of each.
    pub fn parameters(&self) -> Vec<(u32, &'t str)> {
        let mut parameters = Vec::new();
        let mut rest = self.signature.strip_prefix('(').unwrap_or_default();
        while let Some((number, after)) = local_and_rest(rest) {
            let (type_name, after) = after.split_at(length_before(after, b','));
            parameters.push((number, type_name));
            rest = after.strip_prefix(", ").unwrap_or_default();
        }
        parameters
    }
}

impl<'t> Span<'t> {
    /// Of a comment such as `scope 0 at lib.rs:2:48: 2:57`.
    pub(super) fn of_comment(comment: &'t str) -> Option<Self> {
        Self::parse(comment.split_once("at ")?.1)
    }

    /// Of the innermost `impl` in a body's path.
    pub(super) fn of_impl(path: &'t str) -> Option<Self> {
        Self::parse(path.rsplit_once(IMPL_AT)?.1.split_once(">::")?.0)
    }

    fn parse(text: &'t str) -> Option<Self> {
        let (start, _end) = text.rsplit_once(": ")?;
        let (file_and_line, column) = start.rsplit_once(':')?;
        let (file, line) = file_and_line.rsplit_once(':')?;
        Some(Self { file, line: line.parse().ok()?, column: column.parse().ok()? })
    }
}

/// The number in a comment such as `scope 0 at lib.rs:2:48: 2:57`.
pub fn scope_of(comment: &str) -> Option<u32> {
    comment.strip_prefix("scope ")?.split(' ').next()?.parse().ok()
}

/// The name of a file in it may hold any character, `end` too.
fn length_of_path(text: &str, end: &str) -> usize {
    let mut length = 0;
    loop {
        let rest = &text[length..];
        let (inside, closer) = match rest.strip_prefix(IMPL_AT) {
            Some(inside) => (inside, ">::"),
            None => (rest, "::"),
        };
        let Some(at) = inside.find(closer) else { return length + rest.find(end).unwrap_or(rest.len()) };
        if let Some(found) = inside[..at].find(end).filter(|_| closer == "::") {
            return length + found;
        }
        length = text.len() - inside.len() + at + closer.len();
    }
}

/// `None` for a line that says nothing that is counted or shown.
fn declaration(line: &str) -> Option<Line<'_>> {
    if let Some(label) = line.strip_suffix(": {").filter(|_| line.starts_with("bb")) {
        let plain = label.strip_suffix(" (cleanup)");
        return Some(Line::Block { label: plain.unwrap_or(label), is_cleanup: plain.is_some() });
    }
    let (code, comment) = split_comment(line);
    let (keyword, rest) = code.split_once(' ')?;
    match keyword {
        "let" => {
            let (number, type_name) = local_and_rest(rest.strip_prefix("mut ").unwrap_or(rest))?;
            Some(Line::Local { number, type_name, comment })
        }
        "debug" => rest.split_once(" => ").map(|(name, value)| Line::Variable { name, value, comment }),
        "scope" => {
            let (number, rest) = rest.split_once(' ')?;
            let inlined = rest.strip_prefix("(inlined ").and_then(|rest| rest.strip_suffix(") {"));
            let inlined = inlined.map(|callee| callee.trim_start_matches("#[track_caller] "));
            Some(Line::ScopeStart { number: number.parse().ok()?, inlined, comment })
        }
        _ => None,
    }
}

/// Of `_3: bool`.
fn local_and_rest(text: &str) -> Option<(u32, &str)> {
    let (number, rest) = text.strip_prefix('_')?.split_once(':')?;
    Some((number.parse().ok()?, rest.strip_prefix(' ')?))
}

/// A string may hold what looks like a comment, so the comment is sought from the end.
fn split_comment(line: &str) -> (&str, &str) {
    if let Some(code) = line.strip_suffix(';') {
        return (code, "");
    }
    for slash in memchr::memrchr_iter(b'/', line.as_bytes()) {
        if let Some(comment) = line[slash..].strip_prefix("// ")
            && let code = line[..slash].trim_ascii_end()
            && code.ends_with([';', '{'])
        {
            return (code.strip_suffix(';').unwrap_or(code), comment);
        }
    }
    (line, "")
}
