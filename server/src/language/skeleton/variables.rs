//! The variables that stand outside of functions.

use super::{Scope, outside_of_braces, words_of};
use crate::language::tokens::{Kind, Token};

/// One declaration, which may have several names.
pub struct Variable {
    pub names: Vec<String>,
    pub scope: Scope,
    /// The words before its first name.
    pub specifiers: Vec<String>,
    /// Where an attribute can be added.
    pub attribute_place: usize,
}

const DECLARE_NO_VARIABLE: [&str; 9] =
    ["typedef", "using", "template", "namespace", "extern", "struct", "class", "union", "enum"];

impl Variable {
    /// `declaration` is without its semicolon. `None` for a constant, and for all that is no variable.
    pub(super) fn of(declaration: &[Token], scope: Scope) -> Option<Variable> {
        if scope == Scope::Class || DECLARE_NO_VARIABLE.contains(&declaration.first()?.text) {
            return None;
        }
        let tokens = outside_of_braces(declaration);
        let positions = positions_of_names(&tokens);
        let head = &tokens[..*positions.first()?];
        // In `const char *name` only the characters are constant.
        let last_qualifier = head.iter().rfind(|token| matches!(token.text, "const" | "*"));
        if last_qualifier.is_some_and(|token| token.text == "const") || head.iter().any(|it| it.text == "constexpr") {
            return None;
        }
        Some(Variable {
            names: positions.iter().map(|&position| tokens[position].text.to_owned()).collect(),
            scope,
            specifiers: words_of(head),
            attribute_place: super::cut::attribute_place(declaration)?,
        })
    }
}

fn positions_of_names(tokens: &[Token]) -> Vec<usize> {
    let text = |position: usize| tokens.get(position).map_or(";", |token| token.text);
    let mut positions = Vec::new();
    let (mut depth, mut is_in_value) = (0usize, false);
    for (position, token) in tokens.iter().enumerate() {
        let is_last_word = matches!(text(position + 1), "=" | "," | "[" | "{" | ";");
        match token.text {
            "(" if depth == 0 && !is_in_value => {
                // This is a pointer to a function, or else a function.
                if text(position + 1) == "*" && text(position + 2) != "const" && position + 2 < tokens.len() {
                    positions.push(position + 2);
                }
                break;
            }
            "(" | "[" => depth += 1,
            ")" | "]" => depth = depth.saturating_sub(1),
            "=" | "," if depth == 0 => is_in_value = token.text == "=",
            "struct" | "union" | "enum" => {}
            _ if token.kind == Kind::Word && is_last_word && depth == 0 && !is_in_value => positions.push(position),
            _ => {}
        }
    }
    positions
}
