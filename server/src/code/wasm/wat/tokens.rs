//! `wast`'s lexer, made to go on after an error and to pass over comments and annotations.

use std::ops::Range;

use wast::lexer::{LexError, TokenKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Open,
    Close,
    Keyword,
    Id,
    String,
    /// Numbers, and whatever does not lex.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub start: usize,
    pub text: &'a str,
}

/// Cheap to copy, which is how to look ahead.
#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    text: &'a str,
    position: usize,
    /// The text is known to be unbalanced, so indentation may overrule parentheses.
    pub lenient: bool,
    /// How many comments and annotations ran to the end of the text and were passed over.
    pub runaways: u32,
}

/// Each runaway costs a search to the end of the text.
const MAX_RUNAWAYS: u32 = 16;

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, position: usize) -> Self {
        Self { text, position, lenient: false, runaways: 0 }
    }

    pub fn offset(&self) -> usize {
        self.position
    }

    pub fn seek(&mut self, position: usize) {
        self.position = position;
    }

    pub fn peek(&self) -> Option<Token<'a>> {
        { *self }.next()
    }

    pub fn eat(&mut self, kind: Kind) -> Option<Token<'a>> {
        self.peek().filter(|token| token.kind == kind).and_then(|_| self.next())
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.peek().is_some_and(|token| token.text == keyword) && self.next().is_some()
    }

    /// The keyword of the group that comes next, and the tokens after that keyword.
    pub fn peek_group(&self) -> Option<(&'a str, Self)> {
        let mut ahead = *self;
        ahead.eat(Kind::Open)?;
        Some((ahead.eat(Kind::Keyword)?.text, ahead))
    }

    /// Goes past the parenthesis that closes the group that it is in. False if the text ends first.
    pub fn leave_group(&mut self) -> bool {
        let mut depth = 1;
        while depth > 0 {
            match self.next_raw().map(|token| token.kind) {
                Some(Kind::Open) => depth += 1,
                Some(Kind::Close) => depth -= 1,
                Some(_) => {}
                None => return false,
            }
        }
        true
    }

    /// Likewise, but only if that parenthesis is on this line and is not the last of the text. Returns it.
    pub fn leave_group_on_line(&mut self) -> Option<Token<'a>> {
        let line_end = self.text[self.position..].find(['\n', '\r']).map_or(self.text.len(), |end| self.position + end);
        let mut line = Self::new(&self.text[..line_end], self.position);
        if !line.leave_group() || line.runaways > 0 || Self::new(self.text, line.position).next_raw().is_none() {
            return None;
        }
        self.position = line.position;
        Some(Token { kind: Kind::Close, start: self.position - 1, text: ")" })
    }

    /// The indentation of the line that holds an offset. Lines too long to be laid out count as unindented.
    pub fn indent(&self, offset: usize) -> usize {
        let nearby = &self.text.as_bytes()[offset.saturating_sub(256)..offset];
        let Some(line_end) = memchr::memrchr2(b'\n', b'\r', nearby) else { return 0 };
        nearby[line_end + 1..].iter().take_while(|byte| byte.is_ascii_whitespace()).count()
    }

    /// Whether a token is the first on its line, and stands left of a column.
    pub fn is_left_of(&self, token: &Token, column: usize) -> bool {
        let before = self.text[..token.start].trim_end_matches([' ', '\t']);
        before.ends_with(['\n', '\r']) && token.start - before.len() < column
    }

    /// With the parentheses of annotations left in.
    fn next_raw(&mut self) -> Option<Token<'a>> {
        loop {
            // An error costs the lexer a pass over all that precedes it, so it gets only what follows.
            let (start, rest) = (self.position, &self.text[self.position..]);
            let mut length = 0;
            let kind = match super::lexer(rest).parse(&mut length) {
                Ok(token) => match token?.kind {
                    TokenKind::Whitespace | TokenKind::LineComment | TokenKind::BlockComment => None,
                    TokenKind::LParen => Some(Kind::Open),
                    TokenKind::RParen => Some(Kind::Close),
                    TokenKind::Keyword => Some(Kind::Keyword),
                    TokenKind::Id => Some(Kind::Id),
                    TokenKind::String => Some(Kind::String),
                    _ => Some(Kind::Other),
                },
                Err(error) => {
                    length = self.length_of_error(rest, &error);
                    (!(start == 0 && rest.starts_with('\u{feff}'))).then_some(Kind::Other)
                }
            };
            self.position += length;
            if let Some(kind) = kind {
                return Some(Token { kind, start, text: &rest[..length] });
            }
        }
    }

    fn length_of_error(&mut self, rest: &str, error: &wast::Error) -> usize {
        match error.lex_error() {
            Some(LexError::DanglingBlockComment) if self.count_runaway() => "(;".len(),
            Some(LexError::DanglingBlockComment) => rest.len(),
            Some(LexError::Unexpected(character)) if rest.starts_with(*character) => character.len_utf8(),
            // A bad string: up to the next quote on its line, or else to the line's end.
            _ => {
                let line = &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())];
                line.match_indices('"').nth(1).map_or(line.len(), |(quote, _)| quote + 1)
            }
        }
    }

    fn count_runaway(&mut self) -> bool {
        self.runaways += 1;
        self.runaways <= MAX_RUNAWAYS
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let token = self.next_raw()?;
            if token.kind != Kind::Open || !self.text[self.position..].starts_with('@') {
                return Some(token);
            }
            // An annotation that lacks its parenthesis takes the module's, and the functions between.
            let runs_away =
                !self.leave_group() || self.lenient && self.text[token.start..self.position].contains("(func");
            if runs_away && self.count_runaway() {
                self.position = token.end();
                return Some(token);
            }
        }
    }
}

/// What to underline for a fault at an offset: the token that starts there, or else the one that it is in.
pub fn token_at(text: &str, offset: usize) -> Range<usize> {
    let offset = text.floor_char_boundary(offset);
    let starting = Tokens::new(text, offset).next_raw().filter(|token| token.start == offset);
    let around = || {
        let mut line = Tokens::new(text, text[..offset].rfind(['\n', '\r']).map_or(0, |end| end + 1));
        std::iter::from_fn(|| line.next_raw()).find(|token| token.end() >= offset).filter(|token| token.start < offset)
    };
    starting.or_else(around).map_or(offset..offset, |token| token.range())
}
