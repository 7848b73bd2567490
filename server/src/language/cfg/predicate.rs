//! What stands inside `cfg( )`, and whether it holds.

use std::fmt;

use crate::language::tokens::{Kind, Token};

#[derive(Clone)]
pub enum Predicate {
    /// Such as `unix`.
    Name(String),
    /// Such as `feature = "simd"`. The value has its quotes.
    Pair {
        key: String,
        value: String,
    },
    Not(Box<Predicate>),
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
    /// A variable of a macro, or a form that we do not know.
    Unknown,
}

const MAX_DEPTH: usize = 32;

impl Predicate {
    /// Reads the first predicate among the tokens.
    pub(super) fn parse(mut tokens: &[Token]) -> Predicate {
        Predicate::read(&mut tokens, 0).unwrap_or(Predicate::Unknown)
    }

    /// The part that is to blame, if the predicate surely fails. `options` are the lines of `rustc --print cfg`.
    pub fn failing_part(&self, options: &[String]) -> Option<&Predicate> {
        match self {
            Predicate::All(parts) => parts.iter().find_map(|part| part.failing_part(options)),
            _ => (self.holds(options) == Some(false)).then_some(self),
        }
    }

    fn holds(&self, options: &[String]) -> Option<bool> {
        match self {
            Predicate::Name(name) => Some(name == "true" || options.contains(name)),
            Predicate::Pair { key, value } => Some(options.contains(&format!("{key}={value}"))),
            Predicate::Not(inner) => inner.holds(options).map(|holds| !holds),
            Predicate::All(parts) => has_outcome(parts, false, options).map(|one_fails| !one_fails),
            Predicate::Any(parts) => has_outcome(parts, true, options),
            Predicate::Unknown => None,
        }
    }

    fn read(tokens: &mut &[Token], depth: usize) -> Option<Predicate> {
        let name = tokens.split_off_first().filter(|name| name.kind == Kind::Word && depth < MAX_DEPTH)?.text;
        if name.starts_with('$') {
            return None;
        }
        if skip(tokens, "=") {
            let value = tokens.split_off_first()?.text;
            let is_plain_string = value.starts_with('"') && !value.contains('\\');
            return is_plain_string.then(|| Predicate::Pair { key: name.to_owned(), value: value.to_owned() });
        }
        if !skip(tokens, "(") {
            let has_ended = tokens.first().is_none_or(|next| matches!(next.text, "," | ")"));
            return has_ended.then(|| Predicate::Name(name.to_owned()));
        }
        let mut parts = Vec::new();
        while !skip(tokens, ")") {
            parts.push(Predicate::read(tokens, depth + 1)?);
            skip(tokens, ",");
        }
        match name {
            "all" => Some(Predicate::All(parts)),
            "any" => Some(Predicate::Any(parts)),
            "not" => Some(Predicate::Not(Box::new(parts.pop()?))),
            _ => None,
        }
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |parts: &[Predicate]| Vec::from_iter(parts.iter().map(Predicate::to_string)).join(", ");
        match self {
            Predicate::Name(name) => formatter.write_str(name),
            Predicate::Pair { key, value } => write!(formatter, "{key} = {value}"),
            Predicate::Not(inner) => write!(formatter, "not({inner})"),
            Predicate::All(parts) => write!(formatter, "all({})", list(parts)),
            Predicate::Any(parts) => write!(formatter, "any({})", list(parts)),
            Predicate::Unknown => formatter.write_str("…"),
        }
    }
}

/// Whether one of the parts has this outcome. `None` if that depends on an unknown one.
fn has_outcome(parts: &[Predicate], outcome: bool, options: &[String]) -> Option<bool> {
    let mut answer = Some(false);
    for part in parts {
        match part.holds(options) {
            Some(holds) if holds == outcome => return Some(true),
            Some(_) => {}
            None => answer = None,
        }
    }
    answer
}

/// Takes the next token if it has this text.
fn skip(tokens: &mut &[Token], text: &str) -> bool {
    let is_next = tokens.first().is_some_and(|token| token.text == text);
    if is_next {
        *tokens = &tokens[1..];
    }
    is_next
}
