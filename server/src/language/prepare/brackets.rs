//! Balances the brackets of half-typed text, so that the damage stays in one function.
//!
//! Counting tells how many brackets of each kind are missing, and indentation tells where: a
//! bracket ends before the first line that is indented no further than the statement that opened
//! it. Balanced text is never touched, however it is indented.

use crate::language::tokens::{Kind, Token};

/// Writes the repairs into `prepared`, and returns the tokens as they then stand.
pub(super) fn balance<'a>(tokens: Vec<Token<'a>>, prepared: &mut Vec<u8>) -> Vec<Token<'a>> {
    let mut unclosed = [0; 3];
    for token in &tokens {
        match bracket(token) {
            Some(Bracket::Opening(kind)) => unclosed[kind] += 1,
            Some(Bracket::Closing(kind)) => unclosed[kind] -= 1,
            None => {}
        }
    }
    if unclosed == [0; 3] {
        return tokens;
    }
    let mut repair = Repair { prepared, unclosed, output: Vec::new(), open: Vec::new(), statement: None };
    let partners = partners(&tokens);
    for (index, token) in tokens.iter().enumerate() {
        let is_label = matches!(token.text, "case" | "default")
            || (token.kind == Kind::Word && tokens.get(index + 1).is_some_and(|t| t.text == ":"));
        // These stand as far left as the statement that they are part of.
        if token.starts_line && !is_label && !matches!(token.text, "{" | "where") {
            repair.close_before(token);
        }
        repair.push(*token, is_label, partners[index].map(|partner| &tokens[partner - 1..=partner]));
    }
    while let Some(opening) = repair.open.pop() {
        repair.prepared.extend_from_slice(CLOSING[opening.kind].as_bytes());
    }
    repair.output.retain(|token| !token.text.is_empty());
    repair.output
}

const CLOSING: [&str; 3] = ["}", ")", "]"];

/// The number indexes `CLOSING`.
#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    Opening(usize),
    Closing(usize),
}

fn bracket(token: &Token) -> Option<Bracket> {
    Some(match token.text {
        "{" => Bracket::Opening(0),
        "(" => Bracket::Opening(1),
        "[" => Bracket::Opening(2),
        text => Bracket::Closing(CLOSING.iter().position(|&closing| closing == text)?),
    })
}

/// For each opening bracket, the closing one that mere counting gives it.
fn partners(tokens: &[Token]) -> Vec<Option<usize>> {
    let mut partners = vec![None; tokens.len()];
    let mut open: [Vec<usize>; 3] = Default::default();
    for (index, token) in tokens.iter().enumerate() {
        match bracket(token) {
            Some(Bracket::Opening(kind)) => open[kind].push(index),
            Some(Bracket::Closing(kind)) => {
                if let Some(opening) = open[kind].pop() {
                    partners[opening] = Some(index);
                }
            }
            None => {}
        }
    }
    partners
}

struct Repair<'a, 'p> {
    prepared: &'p mut Vec<u8>,
    /// For each kind, the closing brackets still missing; negative if there are too many.
    unclosed: [isize; 3],
    /// Erased tokens stay here with an empty text, so that indices hold.
    output: Vec<Token<'a>>,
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
        let start = self.output.last().map_or(0, Token::end);
        // Braces matter most, so they get the last byte of a gap.
        let reserved = usize::from(CLOSING[opening.kind] != "}" && self.unclosed[0] > 0);
        if start + reserved < next.start {
            let text = CLOSING[opening.kind];
            self.prepared[start] = text.as_bytes()[0];
            self.output.push(Token { kind: Kind::Punctuation, text, start, ..*next });
        } else {
            let token = &mut self.output[opening.token];
            self.prepared[token.start] = b' ';
            token.text = "";
        }
        self.statement = None;
    }

    /// `ending` is an opening bracket's partner by counting, after the token before that.
    fn push(&mut self, token: Token<'a>, is_label: bool, ending: Option<&[Token]>) {
        let mut statement = self.statement.unwrap_or(Statement { indent: token.indent, may_be_flat: false });
        statement.may_be_flat |=
            token.text == "namespace" || (token.text == "{" && self.output.last().is_some_and(|t| t.text == "\"C\""));
        self.statement = match bracket(&token) {
            Some(Bracket::Opening(kind)) => {
                let is_sound = matches!(ending, Some([last, partner])
                    if token.text != "{" || (partner.indent == statement.indent && last.indent > partner.indent));
                self.open.push(Opening { kind, token: self.output.len(), statement, is_sound });
                None
            }
            Some(Bracket::Closing(kind)) => match self.close(kind, &token) {
                Some(opening) => (token.text != "}").then_some(opening.statement),
                None => {
                    self.prepared[token.start] = b' ';
                    self.unclosed[kind] += 1;
                    return;
                }
            },
            None if token.text == ";" => None,
            None if is_label || token.text == ":" => self.statement,
            None => Some(statement),
        };
        self.output.push(token);
    }

    /// The bracket that `token` closes, or nothing if it is one too many.
    fn close(&mut self, kind: usize, token: &Token) -> Option<Opening> {
        while self.open.last().is_some_and(|top| top.kind != kind && self.unclosed[top.kind] > 0) {
            self.close_innermost(token);
        }
        let top = self.open.last().filter(|top| top.kind == kind)?;
        if self.unclosed[kind] < 0 && token.text == "}" && token.starts_line {
            // In a scope that is not indented, a brace after an indented line ends something else.
            let is_flat = self.output.get(top.token + 1).is_some_and(|first| first.indent == token.indent);
            let ends_indented = self.output.last().is_some_and(|last| last.indent > token.indent);
            if token.indent > top.statement.indent || (top.statement.may_be_flat && is_flat && ends_indented) {
                return None;
            }
        }
        self.open.pop()
    }
}
