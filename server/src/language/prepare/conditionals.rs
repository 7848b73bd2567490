//! Drops the directives of C and C++, and chooses among the branches of each `#if`.
//!
//! No condition is evaluated. Branches of whole declarations or statements all stay, so that a
//! function that is configured out is outlined too. Of branches that hold fragments, such as two
//! headers for one body, only the first can stay.

use crate::language::tokens::{Kind, Token};

/// What a directive does to the branches around it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Conditional {
    If,
    /// `#if 0`
    IfDisabled,
    /// Also `#elif` and its kin.
    Else,
    End,
}

impl Conditional {
    pub fn of(token: &Token) -> Option<Self> {
        if token.kind != Kind::Directive {
            return None;
        }
        let mut words =
            token.text[1..].split(|c: char| c.is_whitespace() || c == '(' || c == '/').filter(|word| !word.is_empty());
        match words.next()? {
            "if" if words.next() == Some("0") => Some(Self::IfDisabled),
            "endif" => Some(Self::End),
            name if name.starts_with("if") => Some(Self::If),
            name if name.starts_with("el") => Some(Self::Else),
            _ => None,
        }
    }

    /// Whether every conditional with a directive among the tokens has all its directives there.
    pub fn are_paired(tokens: &[Token]) -> bool {
        let mut depth = 0;
        for conditional in tokens.iter().filter_map(Self::of) {
            match conditional {
                Self::If | Self::IfDisabled => depth += 1,
                Self::Else | Self::End if depth == 0 => return false,
                Self::Else => {}
                Self::End => depth -= 1,
            }
        }
        depth == 0
    }
}

pub(super) fn resolve(tokens: &mut Vec<Token>) {
    let mut code = Code { tokens, kept: 0, depth: 0, braces_opened: 0 };
    let mut open: Vec<Branch> = Vec::new();
    for at in 0..code.tokens.len() {
        let token = code.tokens[at];
        if token.kind != Kind::Directive {
            code.keep(token);
            continue;
        }
        match Conditional::of(&token) {
            Some(Conditional::If) => open.push(code.branch(false, false)),
            Some(Conditional::IfDisabled) => open.push(code.branch(true, false)),
            Some(ending @ (Conditional::Else | Conditional::End)) => {
                let Some(branch) = open.pop() else { continue };
                let has_fragment = code.finish(&branch);
                if ending == Conditional::Else {
                    open.push(code.branch(false, has_fragment));
                }
            }
            None => {}
        }
    }
    let kept = code.kept;
    tokens.truncate(kept);
}

struct Code<'t, 'a> {
    /// Those that stay are moved to the front, since a second list would double the memory of a large file.
    tokens: &'t mut [Token<'a>],
    kept: usize,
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

impl<'a> Code<'_, 'a> {
    fn keep(&mut self, token: Token<'a>) {
        self.depth += isize::from(token.kind == Kind::Opening) - isize::from(token.kind == Kind::Closing);
        self.braces_opened += usize::from(token.kind == Kind::Opening && token.text == "{");
        self.tokens[self.kept] = token;
        self.kept += 1;
    }

    fn branch(&self, is_disabled: bool, follows_fragment: bool) -> Branch {
        Branch {
            first_token: self.kept,
            depth: self.depth,
            braces_opened: self.braces_opened,
            is_disabled,
            follows_fragment,
        }
    }

    /// Keeps or drops the branch that ends here. Returns whether its `#if` has kept a fragment.
    fn finish(&mut self, branch: &Branch) -> bool {
        let last = self.tokens[branch.first_token..self.kept].last();
        let ends_whole = last.is_none_or(|token| token.text == ";") || self.braces_opened > branch.braces_opened;
        if ends_whole && self.depth == branch.depth {
            return branch.follows_fragment;
        }
        if branch.follows_fragment || branch.is_disabled {
            self.kept = branch.first_token;
            self.depth = branch.depth;
            return branch.follows_fragment;
        }
        true
    }
}
