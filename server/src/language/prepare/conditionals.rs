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

/// Follows the conditionals of a text while its tokens of code are collected.
#[derive(Default)]
pub(super) struct Branches {
    open: Vec<Branch>,
    /// Opening brackets less closing ones.
    depth: isize,
    braces_opened: usize,
}

struct Branch {
    first_token: usize,
    depth: isize,
    braces_opened: usize,
    is_disabled: bool,
    /// An earlier branch of the same `#if` has stayed with a fragment.
    follows_fragment: bool,
}

impl Branches {
    pub fn note_code(&mut self, token: &Token) {
        self.depth += isize::from(token.kind == Kind::Opening) - isize::from(token.kind == Kind::Closing);
        self.braces_opened += usize::from(token.kind == Kind::Opening && token.text == "{");
    }

    /// `code` is what stays of the tokens before the directive. It loses a branch that ends here and cannot stay.
    pub fn follow(&mut self, directive: &Token, code: &mut Vec<Token>) {
        match Conditional::of(directive) {
            Some(Conditional::If) => self.open.push(self.branch_after(code)),
            Some(Conditional::IfDisabled) => self.open.push(Branch { is_disabled: true, ..self.branch_after(code) }),
            Some(ending @ (Conditional::Else | Conditional::End)) => {
                let Some(branch) = self.open.pop() else { return };
                let follows_fragment = self.finish(&branch, code);
                if ending == Conditional::Else {
                    self.open.push(Branch { follows_fragment, ..self.branch_after(code) });
                }
            }
            None => {}
        }
    }

    /// The first token of the branch at hand. From there on, the tokens so far stay or go together.
    pub fn first_token(&self) -> usize {
        self.open.last().map_or(0, |branch| branch.first_token)
    }

    fn branch_after(&self, code: &[Token]) -> Branch {
        let Self { depth, braces_opened, .. } = *self;
        Branch { first_token: code.len(), depth, braces_opened, is_disabled: false, follows_fragment: false }
    }

    /// Keeps or drops the branch that ends here. Returns whether its `#if` has kept a fragment.
    fn finish(&mut self, branch: &Branch, code: &mut Vec<Token>) -> bool {
        let last = code[branch.first_token..].last();
        let ends_whole = last.is_none_or(|token| token.text == ";") || self.braces_opened > branch.braces_opened;
        if ends_whole && self.depth == branch.depth {
            return branch.follows_fragment;
        }
        if branch.follows_fragment || branch.is_disabled {
            code.truncate(branch.first_token);
            self.depth = branch.depth;
            return branch.follows_fragment;
        }
        true
    }
}
