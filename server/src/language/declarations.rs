//! Cuts a prepared text into declarations, each of which can be parsed alone.
//!
//! The brackets of a prepared text are known to be right, whereas tree-sitter may pair them wrongly in recovering
//! from an error. So cutting first also keeps a syntax error inside its declaration. Namespaces, classes, modules
//! and the like are cut open. Where it is in doubt whether a declaration has ended, it goes on: that costs only time.
//!
//! A cut rests on the tokens since the last cut, and on whether the token after it [`continues`] a declaration.

use std::ops::Range;
use std::sync::Arc;

use super::Language;
use super::tokens::{self, Kind, Token};

/// Every declaration is parsed with the scopes around it. One that would pass either limit is not cut open.
const MAX_DEPTH: usize = 32;
const MAX_OPENING_BYTES: usize = 4096;

/// Only a brace with one of these in its header may hold declarations. Others may be folded before they get here.
pub(super) const SCOPE_KEYWORDS: [&str; 8] =
    ["class", "struct", "union", "namespace", "extern", "impl", "mod", "trait"];

pub(super) struct Declaration {
    /// From the last cut to the end of its last token, and so with the comments and directives before it.
    pub extent: Range<usize>,
    /// What is to be parsed. `None` if it has no braces, and so no function.
    pub code: Option<Range<usize>>,
    pub enclosure: Arc<Enclosure>,
    /// Whether it is complete, and has a [seam](Token::is_seam) at either end.
    pub is_separable: bool,
}

/// The scopes around a declaration, without anything else that they hold.
#[derive(Default)]
pub(super) struct Enclosure {
    /// Such as `namespace n {class C {`.
    pub opening: Vec<u8>,
    /// Such as `};}`.
    pub closing: Vec<u8>,
    depth: usize,
}

/// `tokens` are those of `prepared`, all of which stands in `enclosure`.
pub(super) fn split(
    tokens: &[Token],
    prepared: &[u8],
    enclosure: &Arc<Enclosure>,
    language: Language,
) -> Vec<Declaration> {
    let mut splitter = Splitter {
        tokens,
        prepared,
        language,
        group_ends: tokens::group_ends(tokens),
        enclosure: Arc::clone(enclosure),
        open_scopes: Vec::new(),
        pending: Pending::default(),
        declarations: Vec::new(),
    };
    let mut at = 0;
    while at < tokens.len() {
        at = splitter.step(at);
    }
    splitter.cut(tokens.len(), Ending::BrokenOff);
    splitter.declarations
}

/// Whether a token after a closing brace belongs to the same declaration, as the comma does in `A() : a{1}, b{2} {}`.
pub(super) fn continues(token: &Token) -> bool {
    match token.kind {
        Kind::Word => matches!(token.text, "catch" | "else" | "as"),
        _ => !matches!(token.text, "}" | "#" | "~" | "[" | "::"),
    }
}

struct Splitter<'a> {
    tokens: &'a [Token<'a>],
    prepared: &'a [u8],
    language: Language,
    group_ends: Vec<usize>,
    enclosure: Arc<Enclosure>,
    open_scopes: Vec<OpenScope>,
    pending: Pending,
    declarations: Vec<Declaration>,
}

struct OpenScope {
    closing_brace: usize,
    outer: Arc<Enclosure>,
}

/// What has been read since the last cut. The numbers are those of tokens.
#[derive(Default)]
struct Pending {
    first: usize,
    code_start: usize,
    has_body: bool,
    /// Where a K&R header may start. It has semicolons in it: `int f(a, b) int a; char b; {`.
    old_style_start: Option<usize>,
}

#[derive(PartialEq)]
enum Ending {
    Complete,
    BrokenOff,
}

impl Splitter<'_> {
    /// Reads a token, or all that it encloses. Returns where to go on.
    fn step(&mut self, at: usize) -> usize {
        if let Some(scope) = self.open_scopes.pop_if(|scope| scope.closing_brace <= at) {
            self.cut(at, Ending::BrokenOff);
            self.enclosure = scope.outer;
            self.start_at(at + 1);
            return at + 1;
        }
        let group_end = self.group_ends[at];
        match self.tokens[at].text {
            "{" => return self.braces(at),
            "[" => return group_end,
            "(" => {
                if self.language == Language::C && self.is_old_style_list(at) {
                    self.pending.old_style_start = Some(self.pending.code_start);
                }
                return group_end;
            }
            ";" if self.pending.old_style_start.is_some() && !self.pending.has_body => self.pending.code_start = at + 1,
            ";" => self.cut(at + 1, Ending::Complete),
            _ => {}
        }
        at + 1
    }

    fn braces(&mut self, at: usize) -> usize {
        let end = self.group_ends[at];
        let is_expression = self.language == Language::Cpp && self.ends_in_requires_expression(at);
        let goes_on = is_expression || self.tokens.get(end).is_some_and(continues);
        let may_be_scope = !self.pending.has_body && !is_expression && self.text(end - 1) == "}";
        if may_be_scope
            && (!goes_on || self.text(end) == ";")
            && let Some(inner) = self.enclosure_opened_at(at)
        {
            let outer = std::mem::replace(&mut self.enclosure, Arc::new(inner));
            self.open_scopes.push(OpenScope { closing_brace: end - 1, outer });
            self.start_at(at + 1);
            return at + 1;
        }
        if let Some(start) = self.pending.old_style_start.filter(|_| self.pending.code_start == at) {
            self.pending.code_start = start;
        }
        self.pending.has_body = true;
        if !goes_on {
            self.cut(end, Ending::Complete);
        }
        end
    }

    /// Ends the pending declaration before the token `end`.
    fn cut(&mut self, end: usize, ending: Ending) {
        let Pending { first, code_start, .. } = self.pending;
        if first >= end {
            return;
        }
        let (previous, last) = (self.tokens[..first].last(), &self.tokens[end - 1]);
        let code = &self.tokens[code_start..end];
        let has_braces = code.iter().any(|token| token.text == "{");
        self.declarations.push(Declaration {
            extent: previous.map_or(0, Token::end)..last.end(),
            code: has_braces.then(|| code[0].start..last.end()),
            enclosure: Arc::clone(&self.enclosure),
            is_separable: ending == Ending::Complete && previous.is_none_or(|token| token.is_seam) && last.is_seam,
        });
        self.start_at(end);
    }

    fn start_at(&mut self, first: usize) {
        self.pending = Pending { first, code_start: first, ..Pending::default() };
    }

    /// `None` unless the brace holds declarations, and is to be cut open.
    fn enclosure_opened_at(&self, brace: usize) -> Option<Enclosure> {
        let header = &self.tokens[self.pending.code_start..brace];
        // Folding looks no further back than a brace, and what it has folded must not matter here.
        if header.iter().any(|token| token.text == "}") {
            return None;
        }
        let closing = match self.language {
            Language::Rust => self.opens_rust_scope(brace).then_some("}")?,
            Language::C | Language::Cpp => closing_of_c_scope(header)?,
        };
        let opening = &self.prepared[header.first()?.start..self.tokens[brace].end()];
        let outer = &self.enclosure;
        (outer.depth < MAX_DEPTH && outer.opening.len() + opening.len() <= MAX_OPENING_BYTES).then(|| Enclosure {
            opening: [&outer.opening, opening].concat(),
            closing: [closing.as_bytes(), &outer.closing].concat(),
            depth: outer.depth + 1,
        })
    }

    fn opens_rust_scope(&self, brace: usize) -> bool {
        let mut at = self.pending.code_start;
        while at < brace {
            match self.text(at) {
                "impl" | "mod" | "trait" => return true,
                "fn" | "=" => return false,
                "!" if self.text(at + 1) != "[" => return false,
                "(" | "[" => at = self.group_ends[at],
                _ => at += 1,
            }
        }
        false
    }

    /// Whether the parenthesis holds only names, and a declaration follows it.
    fn is_old_style_list(&self, parenthesis: usize) -> bool {
        let end = self.group_ends[parenthesis];
        let is_name_or_comma = |token: &Token| token.kind == Kind::Word || token.text == ",";
        self.tokens.get(end).is_some_and(|next| next.kind == Kind::Word)
            && self.tokens[parenthesis + 1..end - 1].iter().all(is_name_or_comma)
    }

    /// Whether the brace follows `requires` or `requires (T a)` as an operand. After `f() requires (A)` it is a body.
    fn ends_in_requires_expression(&self, brace: usize) -> bool {
        let mut before = &self.tokens[self.pending.code_start..brace];
        if before.last().is_some_and(|last| last.text == ")") {
            let parenthesis =
                (self.pending.code_start..brace).rfind(|&at| self.text(at) == "(" && self.group_ends[at] == brace);
            before = &self.tokens[self.pending.code_start..parenthesis.unwrap_or(brace)];
        }
        matches!(before, [.., operator, keyword]
            if keyword.text == "requires" && matches!(operator.text, "requires" | "&" | "|" | "!" | "="))
    }

    fn text(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| token.text)
    }
}

/// What completes the scope that this header opens, if it opens one.
fn closing_of_c_scope(header: &[Token]) -> Option<&'static str> {
    if let [.., keyword, linkage] = header
        && keyword.text == "extern"
    {
        return (linkage.kind == Kind::Literal).then_some("}");
    }
    let keyword = header.iter().rposition(|token| matches!(token.text, "class" | "struct" | "union" | "namespace"))?;
    let (before, from_keyword) = header.split_at(keyword);
    if from_keyword.iter().any(|token| matches!(token.text, "(" | ")" | "=")) {
        return None;
    }
    if from_keyword[0].text == "namespace" {
        return Some("}");
    }
    match before {
        [.., word] if word.text == "enum" => None,
        // These need a declarator.
        [.., word] if matches!(word.text, "typedef" | "static" | "extern" | "inline" | "const" | "constexpr") => {
            Some("} x;")
        }
        _ => Some("};"),
    }
}
