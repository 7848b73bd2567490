//! Just enough lexing to tell code from comments, literals and directives.

use std::ops::Range;

use super::Language;

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    /// The width of the white space that starts the token's line.
    pub indent: u32,
    pub starts_line: bool,
    /// Whether it is `;`, `{` or `}`, and nothing after it has had a say in how the text up to it was read.
    /// An unclosed quote before it has had one, if the search for its partner went further.
    pub is_seam: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Literal,
    /// `{`, `(` or `[`.
    Opening,
    /// `}`, `)` or `]`.
    Closing,
    /// `::`, or any other single character.
    Punctuation,
    /// A whole preprocessor line with its continuations.
    Directive,
    /// All that stands between two braces, in place of its tokens. The scanner makes none.
    Folded,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// Gives `read` the tokens of a text, without comments and without strings that are never closed.
/// It must take them all, and may be called a second time.
pub(super) fn scan<'a, T>(text: &'a str, language: Language, read: impl Fn(&mut Scanner<'a>) -> T) -> T {
    let mut scanner = Scanner::new(text, 0..text.len(), language);
    let result = read(&mut scanner);
    if !(scanner.met_open_string && scanner.strings_span_lines) {
        return result;
    }
    // A half-typed string has turned the rest of the file inside out.
    read(&mut Scanner { strings_span_lines: false, ..Scanner::new(text, 0..text.len(), language) })
}

/// The tokens that start in a range, which is at the start of the text or after a seam. Offsets count from there.
pub(super) fn scan_part(text: &str, range: Range<usize>, language: Language) -> Vec<Token<'_>> {
    Scanner::new(text, range, language).collect()
}

/// For each opening bracket among the tokens, the index past its partner.
pub(super) fn group_ends(tokens: &[Token]) -> Vec<usize> {
    let mut ends = vec![tokens.len(); tokens.len()];
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if token.kind == Kind::Opening {
            open.push(index);
        } else if token.kind == Kind::Closing
            && let Some(opening) = open.pop()
        {
            ends[opening] = index + 1;
        }
    }
    ends
}

pub(super) struct Scanner<'a> {
    source: &'a str,
    /// The bytes of `source`.
    text: &'a [u8],
    /// Where tokens may start.
    range: Range<usize>,
    language: Language,
    tab_width: u32,
    strings_span_lines: bool,
    at: usize,
    /// That of the line at hand.
    indent: u32,
    met_open_string: bool,
    /// Past the last byte that was read in vain, in search of the end of a literal. The end of the text counts as one.
    looked_ahead: usize,
    /// Whether the next token is the first of the whole text.
    is_at_start: bool,
}

impl<'a> Iterator for Scanner<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let mut starts_line = std::mem::take(&mut self.is_at_start);
        let mut in_margin = starts_line;
        while self.at < self.range.end {
            let (at, byte) = (self.at, self.text[self.at]);
            // The commonest byte takes a short cut.
            if byte == b' ' {
                self.indent = self.indent.saturating_add(u32::from(in_margin));
                self.at += 1;
                continue;
            }
            let (kind, end) = self.piece(at, starts_line);
            self.at = end;
            match (kind, byte) {
                (Some(kind), _) => {
                    let is_seam = matches!(byte, b';' | b'{' | b'}') && self.looked_ahead <= end;
                    let (text, start) = (&self.source[at..end], at - self.range.start);
                    return Some(Token { kind, text, start, indent: self.indent, starts_line, is_seam });
                }
                (None, b'\n' | b'\r') => (self.indent, starts_line, in_margin) = (0, true, true),
                (None, b'\t') if in_margin => self.indent = self.indent.saturating_add(self.tab_width),
                (None, _) => in_margin = false,
            }
        }
        None
    }
}

impl<'a> Scanner<'a> {
    fn new(source: &'a str, range: Range<usize>, language: Language) -> Self {
        Self {
            source,
            text: source.as_bytes(),
            language,
            // Where a tab stands for eight spaces, no line starts with that many.
            tab_width: if source[range.clone()].contains("\n        ") { 4 } else { 8 },
            strings_span_lines: language == Language::Rust,
            at: range.start.max(source.len() - source.trim_start_matches('\u{feff}').len()),
            indent: 0,
            met_open_string: false,
            looked_ahead: 0,
            is_at_start: range.start == 0,
            range,
        }
    }

    /// The kind of what starts at `at`, if it is a token, and its end.
    fn piece(&mut self, at: usize, starts_line: bool) -> (Option<Kind>, usize) {
        let is_rust = self.language == Language::Rust;
        match &self.text[at..] {
            [b'\t'..=b'\r' | b'\\', ..] => (None, at + 1),
            [b'/', b'/', ..] => (None, self.line_end(at)),
            [b'/', b'*', ..] => (None, self.comment_end(at)),
            [b'#', ..] if starts_line && !is_rust => (Some(Kind::Directive), self.directive_end(at)),
            [b'\'', ..] if is_rust && !self.is_rust_character(at) => {
                self.give_up_at(at + 2);
                (Some(Kind::Punctuation), at + 1)
            }
            [b'"' | b'\'', ..] => match self.quoted_end(at) {
                Some(end) => (Some(Kind::Literal), end),
                None => {
                    self.met_open_string |= self.text[at] == b'"';
                    (None, at + 1)
                }
            },
            [b'{' | b'(' | b'[', ..] => (Some(Kind::Opening), at + 1),
            [b'}' | b')' | b']', ..] => (Some(Kind::Closing), at + 1),
            [b':', b':', ..] => (Some(Kind::Punctuation), at + 2),
            [b'0'..=b'9', ..] => (Some(Kind::Literal), self.number_end(at)),
            [byte, ..] if is_word_byte(*byte) => {
                let end = self.word_end(at);
                match self.raw_string_end(at, end) {
                    Some(end) => (Some(Kind::Literal), end),
                    None => (Some(Kind::Word), end),
                }
            }
            _ => (Some(Kind::Punctuation), at + 1),
        }
    }

    /// Notes the last byte that was read for a literal that turned out to be none.
    fn give_up_at(&mut self, at: usize) {
        self.looked_ahead = self.looked_ahead.max(at + 1);
    }

    fn word_end(&self, at: usize) -> usize {
        at + self.text[at..].iter().take_while(|&&byte| is_word_byte(byte)).count()
    }

    fn number_end(&self, at: usize) -> usize {
        let mut end = self.word_end(at);
        while self.language != Language::Rust
            && matches!(self.text[end..], [b'\'', digit, ..] if digit.is_ascii_hexdigit())
        {
            end = self.word_end(end + 1);
        }
        end
    }

    /// Past the backslash at `at` and what it escapes.
    fn escape_end(&self, at: usize) -> usize {
        let length = if self.text[at + 1..].starts_with(b"\r\n") { 3 } else { 2 };
        self.text.len().min(at + length)
    }

    fn line_end(&self, mut at: usize) -> usize {
        loop {
            match self.text[at..] {
                [] | [b'\n' | b'\r', ..] => return at,
                [b'\\', b'\n' | b'\r', ..] if self.language != Language::Rust => {
                    at = self.escape_end(at);
                }
                _ => at += 1,
            }
        }
    }

    fn comment_end(&self, start: usize) -> usize {
        let (mut at, mut depth) = (start + 2, 1);
        while depth > 0 {
            let Some(skipped) = memchr::memchr2(b'*', b'/', &self.text[at..]) else { return self.text.len() };
            at += skipped;
            match self.text[at..] {
                [b'*', b'/', ..] => (at, depth) = (at + 2, depth - 1),
                [b'/', b'*', ..] if self.language == Language::Rust => {
                    (at, depth) = (at + 2, depth + 1);
                }
                _ => at += 1,
            }
        }
        at
    }

    fn directive_end(&mut self, mut at: usize) -> usize {
        loop {
            at = match self.text[at..] {
                [] | [b'\n' | b'\r', ..] => return at,
                [b'\\', b'\n' | b'\r', ..] => self.escape_end(at),
                [b'/', b'/', ..] => self.line_end(at),
                [b'/', b'*', ..] => self.comment_end(at),
                [b'"' | b'\'', ..] => self.quoted_end(at).unwrap_or(at + 1),
                _ => at + 1,
            };
        }
    }

    fn quoted_end(&mut self, start: usize) -> Option<usize> {
        let quote = self.text[start];
        let spans_lines = self.strings_span_lines && quote == b'"';
        let mut at = start + 1;
        while let Some(&byte) = self.text.get(at) {
            at = match byte {
                b'\\' => self.escape_end(at),
                b'\n' | b'\r' if !spans_lines => break,
                _ if byte == quote => return Some(at + 1),
                _ => at + 1,
            };
        }
        self.give_up_at(at);
        None
    }

    /// Tells `'a'` from the lifetime `'a`.
    fn is_rust_character(&self, at: usize) -> bool {
        match self.text[at + 1..] {
            [b'\\', ..] => true,
            [first, ..] => {
                let width = first.leading_ones().max(1) as usize;
                self.text.get(at + 1 + width) == Some(&b'\'')
            }
            [] => false,
        }
    }

    /// The end of the raw string whose prefix is the word `start..end`, if it is one.
    fn raw_string_end(&mut self, start: usize, end: usize) -> Option<usize> {
        let rest = &self.text[end..];
        if !matches!(rest, [b'"' | b'#', ..]) {
            return None;
        }
        let (opening, closing) = match (self.language, &self.text[start..end]) {
            (Language::Rust, b"r" | b"br" | b"cr") => {
                let hashes = rest.iter().take_while(|&&byte| byte == b'#').count();
                rest[hashes..].starts_with(b"\"").then_some(())?;
                (hashes + 1, [b"\"", &rest[..hashes]].concat())
            }
            (Language::Cpp, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") if rest.starts_with(b"\"") => {
                // The standard allows a delimiter of 16 characters.
                let Some(parenthesis) = rest.iter().take(18).position(|&byte| byte == b'(') else {
                    self.give_up_at(end + 17);
                    return None;
                };
                (parenthesis + 1, [b")", &rest[1..parenthesis], b"\""].concat())
            }
            _ => return None,
        };
        let Some(length) = memchr::memmem::find(&rest[opening..], &closing) else {
            self.give_up_at(self.text.len());
            return None;
        };
        Some(end + opening + length + closing.len())
    }
}

fn is_word_byte(byte: u8) -> bool {
    // A table is faster than the tests, which the processor cannot predict.
    const TABLE: [bool; 256] = {
        let mut table = [true; 256];
        let mut byte = 0u8;
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}
