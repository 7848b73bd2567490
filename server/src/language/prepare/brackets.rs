//! Balances the brackets of half-typed text, so that the damage stays in one function.
//!
//! Counting tells how many brackets of each kind are missing, and indentation tells where: a
//! bracket ends before the first line that is indented no further than the statement that opened
//! it. Balanced text is never touched, however it is indented, and neither is the inside of a
//! [folded](super::folding) block.

use super::Prepared;
use crate::language::tokens::{Kind, Token};

pub(super) fn balance(prepared: &mut Prepared) {
    let Prepared { bytes, tokens, was_repaired } = prepared;
    let mut unclosed = [0; 3];
    for token in tokens.iter() {
        match bracket(token) {
            Some(Bracket::Opening(kind)) => unclosed[kind] += 1,
            Some(Bracket::Closing(kind)) => unclosed[kind] -= 1,
            None => {}
        }
    }
    if unclosed == [0; 3] {
        return;
    }
    *was_repaired = true;
    let mut endings = endings(tokens).into_iter();
    let (supplied, open) = (Vec::new(), Vec::new());
    let mut repair = Repair { prepared: bytes, tokens, unclosed, supplied, last: None, open, statement: None };
    for index in 0..repair.tokens.len() {
        let token = repair.tokens[index];
        let is_label = token.kind == Kind::Word
            && (matches!(token.text, "case" | "default")
                || repair.tokens.get(index + 1).is_some_and(|t| t.text == ":"));
        // These stand as far left as the statement that they are part of.
        if token.starts_line && !is_label && !matches!(token.text, "{" | "where") {
            repair.close_before(&token);
        }
        let ending = if token.kind == Kind::Opening { endings.next().flatten() } else { None };
        repair.read(index, is_label, ending);
    }
    while let Some(opening) = repair.open.pop() {
        let (text, start) = (CLOSING[opening.kind], repair.prepared.len());
        repair.prepared.extend_from_slice(text.as_bytes());
        repair.supplied.push(Token { kind: Kind::Closing, text, start, ..repair.tokens[opening.token] });
    }
    let supplied = repair.supplied;
    tokens.retain(|token| !token.text.is_empty());
    merge(tokens, &supplied);
}

/// Both are in the order of the text. This works from the back, so that no token moves twice.
fn merge<'a>(tokens: &mut Vec<Token<'a>>, supplied: &[Token<'a>]) {
    let mut unmoved = tokens.len();
    tokens.extend_from_slice(supplied);
    for (earlier, bracket) in supplied.iter().enumerate().rev() {
        let place = tokens[..unmoved].partition_point(|token| token.start < bracket.start);
        tokens.copy_within(place..unmoved, place + earlier + 1);
        tokens[place + earlier] = *bracket;
        unmoved = place;
    }
}

/// Whether each bracket has a partner of its kind, and no two pairs cross.
pub(super) fn are_paired(tokens: &[Token]) -> bool {
    let mut open = Vec::new();
    for token in tokens {
        match bracket(token) {
            Some(Bracket::Opening(kind)) => open.push(kind),
            Some(Bracket::Closing(kind)) if open.pop() != Some(kind) => return false,
            Some(Bracket::Closing(_)) | None => {}
        }
    }
    open.is_empty()
}

const CLOSING: [&str; 3] = ["}", ")", "]"];

/// The number indexes `CLOSING`.
#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    Opening(usize),
    Closing(usize),
}

fn bracket(token: &Token) -> Option<Bracket> {
    if !matches!(token.kind, Kind::Opening | Kind::Closing) {
        return None;
    }
    Some(match token.text {
        "{" => Bracket::Opening(0),
        "(" => Bracket::Opening(1),
        "[" => Bracket::Opening(2),
        "}" => Bracket::Closing(0),
        ")" => Bracket::Closing(1),
        "]" => Bracket::Closing(2),
        _ => return None,
    })
}

/// The indentation of the closing bracket that mere counting gives an opening one, and of the token before that.
#[derive(Clone, Copy)]
struct Ending {
    indent: u32,
    indent_before: u32,
}

/// One for each opening bracket, in order.
fn endings(tokens: &[Token]) -> Vec<Option<Ending>> {
    let mut endings = Vec::new();
    let mut open: [Vec<usize>; 3] = Default::default();
    for (index, token) in tokens.iter().enumerate() {
        match bracket(token) {
            Some(Bracket::Opening(kind)) => {
                open[kind].push(endings.len());
                endings.push(None);
            }
            Some(Bracket::Closing(kind)) => {
                if let Some(opening) = open[kind].pop() {
                    endings[opening] = Some(Ending { indent: token.indent, indent_before: tokens[index - 1].indent });
                }
            }
            None => {}
        }
    }
    endings
}

struct Repair<'a, 'p> {
    prepared: &'p mut Vec<u8>,
    /// For each kind, the closing brackets still missing; negative if there are too many.
    unclosed: [isize; 3],
    /// Erased tokens stay here with an empty text, so that indices hold.
    tokens: &'p mut [Token<'a>],
    /// The closing brackets that were written into the text.
    supplied: Vec<Token<'a>>,
    /// The last token that was read or supplied.
    last: Option<Token<'a>>,
    open: Vec<Opening>,
    statement: Option<Statement>,
}

#[derive(Clone, Copy)]
struct Opening {
    kind: usize,
    token: usize,
    statement: Statement,
    /// It has a plausible partner, so a line in between that stands too far left means nothing.
    is_sound: bool,
}

#[derive(Clone, Copy)]
struct Statement {
    indent: u32,
    /// The bodies of `namespace` and `extern "C"` are often not indented.
    may_be_flat: bool,
}

impl<'a> Repair<'a, '_> {
    /// Closes the brackets that the line starting with `token` lies outside of.
    fn close_before(&mut self, token: &Token) {
        while let Some(&opening) = self.open.last() {
            let Statement { indent, may_be_flat } = opening.statement;
            let may_be_level = may_be_flat || bracket(token) == Some(Bracket::Closing(opening.kind));
            let is_outside = token.indent < indent || (token.indent == indent && !may_be_level);
            if !is_outside || opening.is_sound || self.unclosed[opening.kind] <= 0 {
                return;
            }
            self.close_innermost(token);
        }
    }

    /// Writes the closing bracket into the gap before `next`, or erases the opening one.
    fn close_innermost(&mut self, next: &Token) {
        let Some(opening) = self.open.pop() else { return };
        self.unclosed[opening.kind] -= 1;
        let start = self.last.as_ref().map_or(0, Token::end);
        // Braces matter most, so they get the last byte of a gap.
        let reserved = usize::from(CLOSING[opening.kind] != "}" && self.unclosed[0] > 0);
        if start + reserved < next.start {
            let text = CLOSING[opening.kind];
            self.prepared[start] = text.as_bytes()[0];
            self.last = Some(Token { kind: Kind::Closing, text, start, ..*next });
            self.supplied.extend(self.last);
        } else {
            self.erase(opening.token);
        }
        self.statement = None;
    }

    fn erase(&mut self, index: usize) {
        self.prepared[self.tokens[index].start] = b' ';
        self.tokens[index].text = "";
    }

    fn read(&mut self, index: usize, is_label: bool, ending: Option<Ending>) {
        let token = self.tokens[index];
        let mut statement = self.statement.unwrap_or(Statement { indent: token.indent, may_be_flat: false });
        statement.may_be_flat |=
            token.text == "namespace" || (token.text == "{" && self.last.is_some_and(|t| t.text == "\"C\""));
        self.statement = match bracket(&token) {
            Some(Bracket::Opening(kind)) => {
                let is_sound = ending.is_some_and(|Ending { indent, indent_before }| {
                    token.text != "{" || (indent == statement.indent && indent_before > indent)
                });
                self.open.push(Opening { kind, token: index, statement, is_sound });
                None
            }
            Some(Bracket::Closing(kind)) => match self.close(kind, &token) {
                Some(opening) => (token.text != "}").then_some(opening.statement),
                None => {
                    self.erase(index);
                    self.unclosed[kind] += 1;
                    return;
                }
            },
            None if token.text == ";" => None,
            None if is_label || token.text == ":" => self.statement,
            None => Some(statement),
        };
        self.last = Some(token);
    }

    /// The bracket that `token` closes, or nothing if it is one too many.
    fn close(&mut self, kind: usize, token: &Token) -> Option<Opening> {
        while self.open.last().is_some_and(|top| top.kind != kind && self.unclosed[top.kind] > 0) {
            self.close_innermost(token);
        }
        let top = self.open.last().filter(|top| top.kind == kind)?;
        if self.unclosed[kind] < 0 && token.text == "}" && token.starts_line {
            // In a scope that is not indented, a brace after an indented line ends something else.
            let is_flat = self.tokens[top.token + 1].indent == token.indent;
            let ends_indented = self.last.is_some_and(|last| last.indent > token.indent);
            if token.indent > top.statement.indent || (top.statement.may_be_flat && is_flat && ends_indented) {
                return None;
            }
        }
        self.open.pop()
    }
}
