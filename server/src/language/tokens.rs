//! Just enough lexing to tell code from comments, literals and directives.

use super::Language;

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    /// The width of the white space that starts the token's line.
    pub indent: u32,
    pub starts_line: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Literal,
    /// `::`, or a single character.
    Punctuation,
    /// A whole preprocessor line with its continuations.
    Directive,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// The tokens of a text, without comments and without strings that are never closed.
pub(super) fn scan(text: &str, language: Language) -> Vec<Token<'_>> {
    let mut scanner = Scanner {
        text: text.as_bytes(),
        language,
        strings_span_lines: language == Language::Rust,
        met_open_string: false,
    };
    let tokens = scanner.tokens(text);
    if !(scanner.met_open_string && scanner.strings_span_lines) {
        return tokens;
    }
    // A half-typed string has turned the rest of the file inside out.
    scanner.strings_span_lines = false;
    scanner.tokens(text)
}

/// For each opening bracket among the tokens, the index past its partner.
pub(super) fn group_ends(tokens: &[Token]) -> Vec<usize> {
    let mut ends = vec![tokens.len(); tokens.len()];
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if matches!(token.text, "{" | "(" | "[") {
            open.push(index);
        } else if matches!(token.text, "}" | ")" | "]")
            && let Some(opening) = open.pop()
        {
            ends[opening] = index + 1;
        }
    }
    ends
}

struct Scanner<'a> {
    text: &'a [u8],
    language: Language,
    strings_span_lines: bool,
    met_open_string: bool,
}

impl Scanner<'_> {
    fn tokens<'a>(&mut self, text: &'a str) -> Vec<Token<'a>> {
        let mut tokens = Vec::new();
        let mut at = text.len() - text.trim_start_matches('\u{feff}').len();
        // Where a tab stands for eight spaces, no line starts with that many.
        let tab_width = if text.contains("\n        ") { 4 } else { 8 };
        let (mut indent, mut starts_line, mut in_margin) = (0u32, true, true);
        while let Some(&byte) = self.text.get(at) {
            let (kind, end) = self.piece(at, starts_line);
            match (kind, byte) {
                (Some(kind), _) => {
                    tokens.push(Token { kind, text: &text[at..end], start: at, indent, starts_line });
                    (starts_line, in_margin) = (false, false);
                }
                (None, b'\n' | b'\r') => (indent, starts_line, in_margin) = (0, true, true),
                (None, b' ') if in_margin => indent = indent.saturating_add(1),
                (None, b'\t') if in_margin => indent = indent.saturating_add(tab_width),
                (None, _) => in_margin = false,
            }
            at = end;
        }
        tokens
    }

    /// The kind of what starts at `at`, if it is a token, and its end.
    fn piece(&mut self, at: usize, starts_line: bool) -> (Option<Kind>, usize) {
        let is_rust = self.language == Language::Rust;
        match &self.text[at..] {
            [b' ' | b'\t'..=b'\r' | b'\\', ..] => (None, at + 1),
            [b'/', b'/', ..] => (None, self.line_end(at)),
            [b'/', b'*', ..] => (None, self.comment_end(at)),
            [b'#', ..] if starts_line && !is_rust => (Some(Kind::Directive), self.directive_end(at)),
            [b'\'', ..] if is_rust && !self.is_rust_character(at) => (Some(Kind::Punctuation), at + 1),
            [b'"' | b'\'', ..] => match self.quoted_end(at) {
                Some(end) => (Some(Kind::Literal), end),
                None => {
                    self.met_open_string |= self.text[at] == b'"';
                    (None, at + 1)
                }
            },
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
            match self.text[at..] {
                [] => break,
                [b'*', b'/', ..] => (at, depth) = (at + 2, depth - 1),
                [b'/', b'*', ..] if self.language == Language::Rust => {
                    (at, depth) = (at + 2, depth + 1);
                }
                _ => at += 1,
            }
        }
        at
    }

    fn directive_end(&self, mut at: usize) -> usize {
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

    fn quoted_end(&self, start: usize) -> Option<usize> {
        let quote = self.text[start];
        let spans_lines = self.strings_span_lines && quote == b'"';
        let mut at = start + 1;
        loop {
            at = match *self.text.get(at)? {
                b'\\' => self.escape_end(at),
                b'\n' | b'\r' if !spans_lines => return None,
                byte if byte == quote => return Some(at + 1),
                _ => at + 1,
            };
        }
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
    fn raw_string_end(&self, start: usize, end: usize) -> Option<usize> {
        let rest = &self.text[end..];
        let (opening, closing) = match (self.language, &self.text[start..end]) {
            (Language::Rust, b"r" | b"br" | b"cr") => {
                let hashes = rest.iter().take_while(|&&byte| byte == b'#').count();
                rest[hashes..].starts_with(b"\"").then_some(())?;
                (hashes + 1, [b"\"", &rest[..hashes]].concat())
            }
            (Language::Cpp, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") if rest.starts_with(b"\"") => {
                // The standard allows a delimiter of 16 characters.
                let parenthesis = rest.iter().take(18).position(|&byte| byte == b'(')?;
                (parenthesis + 1, [b")", &rest[1..parenthesis], b"\""].concat())
            }
            _ => return None,
        };
        let length = memchr::memmem::find(&rest[opening..], &closing)?;
        Some(end + opening + length + closing.len())
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}
