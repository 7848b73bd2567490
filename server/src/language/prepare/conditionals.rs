//! Drops the directives of C and C++, and chooses among the branches of each `#if`.
//!
//! No condition is evaluated. Branches of whole declarations or statements all stay, so that a
//! function that is configured out is outlined too. Of branches that hold fragments, such as two
//! headers for one body, only the first can stay.

use crate::language::tokens::{Kind, Token};

pub(super) fn resolve(tokens: Vec<Token<'_>>) -> Vec<Token<'_>> {
    let mut code = Code::default();
    let mut open: Vec<Branch> = Vec::new();
    for token in tokens {
        if token.kind != Kind::Directive {
            code.push(token);
            continue;
        }
        let mut words =
            token.text[1..].split(|c: char| c.is_whitespace() || c == '(' || c == '/').filter(|word| !word.is_empty());
        let name = words.next().unwrap_or_default();
        if name.starts_with("if") {
            open.push(code.branch(name == "if" && words.next() == Some("0"), false));
        } else if (name.starts_with("el") || name == "endif")
            && let Some(branch) = open.pop()
        {
            let has_fragment = code.finish(&branch);
            if name != "endif" {
                open.push(code.branch(false, has_fragment));
            }
        }
    }
    code.tokens
}

#[derive(Default)]
struct Code<'a> {
    tokens: Vec<Token<'a>>,
    /// Opening brackets less closing ones.
    depth: isize,
    braces_opened: usize,
}

struct Branch {
    first_token: usize,
    depth: isize,
    braces_opened: usize,
    is_disabled: bool,
    follows_fragment: bool,
}

impl<'a> Code<'a> {
    fn push(&mut self, token: Token<'a>) {
        match token.text {
            "{" | "(" | "[" => self.depth += 1,
            "}" | ")" | "]" => self.depth -= 1,
            _ => {}
        }
        self.braces_opened += usize::from(token.text == "{");
        self.tokens.push(token);
    }

    fn branch(&self, is_disabled: bool, follows_fragment: bool) -> Branch {
        Branch {
            first_token: self.tokens.len(),
            depth: self.depth,
            braces_opened: self.braces_opened,
            is_disabled,
            follows_fragment,
        }
    }

    /// Keeps or drops the branch that ends here. Returns whether its `#if` has kept a fragment.
    fn finish(&mut self, branch: &Branch) -> bool {
        let last = self.tokens[branch.first_token..].last();
        let ends_whole = last.is_none_or(|token| token.text == ";") || self.braces_opened > branch.braces_opened;
        if ends_whole && self.depth == branch.depth {
            return branch.follows_fragment;
        }
        if branch.follows_fragment || branch.is_disabled {
            self.tokens.truncate(branch.first_token);
            self.depth = branch.depth;
            return branch.follows_fragment;
        }
        true
    }
}
