//! Hides the macros that decorate C and C++ declarations or stand between them.
//!
//! A macro is known by its capitals and by standing where no type or name can: `class API Node`,
//! `INLINE int f()`, `void *CDECL f()`, `void f() NOEXCEPT`. Of `PUBLIC(char *) f()` only the
//! arguments go, which leaves a type. Function bodies are left as they are, to be counted.

use super::blank;
use crate::language::tokens::{Kind, Token, group_ends};

/// Takes the macros out of both `tokens` and `prepared`. A seam stays only where nothing is remembered of what came before.
pub(super) fn hide(tokens: &mut Vec<Token>, prepared: &mut [u8]) {
    let mut fresh_starts = blank_macros(tokens, prepared).into_iter().peekable();
    let mut next = 0;
    tokens.retain_mut(|token| {
        next += 1;
        token.is_seam &= fresh_starts.next_if_eq(&next).is_some();
        prepared[token.start] != b' '
    });
}

/// Returns the tokens at which a declaration starts afresh. No decision about an earlier token looks past one.
fn blank_macros(tokens: &[Token], prepared: &mut [u8]) -> Vec<usize> {
    let code = Code::new(tokens);
    let mut fresh_starts = Vec::new();
    let mut declaration = Declaration::default();
    let mut at = 0;
    while let Some(token) = tokens.get(at) {
        let mut next = at + 1;
        match token.text {
            "{" if !declaration.opens_scope => {
                next = code.group_ends[at];
                declaration = Declaration::default();
            }
            "{" | "}" | ";" => declaration = Declaration::default(),
            "(" => {
                next = code.group_ends[at];
                declaration.opens_scope = false;
                declaration.has_parameters = true;
                declaration.previous = ")";
            }
            "__attribute__" | "__declspec" | "alignas" | "decltype" => {
                next = code.after_macro(at);
            }
            text if is_macro_name(text) => {
                let end = code.after_macro(at);
                if code.is_decoration(end, &declaration) {
                    blank(prepared, token.start..tokens[end - 1].end());
                    next = end;
                } else {
                    if end > at + 1 && code.is_name(end) && !declaration.has_parameters {
                        blank(prepared, token.end()..tokens[end - 1].end());
                        next = end;
                    }
                    declaration.push(token);
                }
            }
            _ => declaration.push(token),
        }
        if matches!(token.text, "{" | "}" | ";") {
            fresh_starts.push(next);
        }
        at = next;
    }
    fresh_starts
}

/// Whether a word is spelled as macros are by custom.
pub(in crate::language) fn is_macro_name(word: &str) -> bool {
    word.len() > 2
        && !word.starts_with(|c: char| c.is_ascii_digit())
        && word.bytes().any(|byte| byte.is_ascii_uppercase())
        && word.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
}

/// What has been read of the declaration at hand.
#[derive(Default)]
struct Declaration<'a> {
    /// The last token that was kept, `const` and `volatile` aside.
    previous: &'a str,
    previous_is_type: bool,
    has_parameters: bool,
    has_value: bool,
    is_operator: bool,
    /// Whether a brace here would hold further declarations.
    opens_scope: bool,
}

impl<'a> Declaration<'a> {
    fn push(&mut self, token: &Token<'a>) {
        match token.text {
            "const" | "volatile" => return,
            ":" if matches!(self.previous, "public" | "protected" | "private") => {
                *self = Declaration::default();
                return;
            }
            "operator" => self.is_operator = true,
            "=" if !self.is_operator => self.has_value = true,
            // What stood between angle brackets was no value and no parameter list.
            ">" if self.previous != "-" => (self.has_value, self.has_parameters) = (false, false),
            "class" | "struct" | "union" | "namespace" => {
                self.opens_scope |= !self.has_parameters && self.previous != "enum";
            }
            _ if token.kind == Kind::Literal && self.previous == "extern" => self.opens_scope = true,
            _ => {}
        }
        self.previous = token.text;
        self.previous_is_type = matches!(token.text, "*" | "&")
            || is_builtin_type(token.text)
            || (token.kind == Kind::Word && !is_specifier(token.text));
    }
}

struct Code<'t, 'a> {
    tokens: &'t [Token<'a>],
    /// For an opening bracket, the index past its partner.
    group_ends: Vec<usize>,
}

impl<'t, 'a> Code<'t, 'a> {
    fn new(tokens: &'t [Token<'a>]) -> Self {
        Code { tokens, group_ends: group_ends(tokens) }
    }

    fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    fn is_name(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token.kind == Kind::Word)
            && !matches!(self.text(at), "const" | "volatile" | "noexcept" | "override" | "final")
    }

    /// The index past the word at `at` and its arguments, if it has any.
    fn after_macro(&self, at: usize) -> usize {
        if self.text(at + 1) == "(" { self.group_ends[at + 1] } else { at + 1 }
    }

    /// Whether the declaration is whole without the macro that ends before `next`.
    fn is_decoration(&self, next: usize, declaration: &Declaration) -> bool {
        let following = self.text(next);
        if declaration.has_value {
            return false;
        }
        if matches!(declaration.previous, "class" | "struct" | "union") {
            let ends_head = matches!(self.text(next + 1), "{" | ":" | ";" | "final" | "<");
            return self.is_name(next) && (ends_head || is_macro_name(following));
        }
        if declaration.has_parameters {
            return matches!(declaration.previous, ")" | "noexcept" | "override" | "final" | "&")
                && (matches!(following, "{" | ";" | ":" | "-" | "=" | "override" | "final")
                    || is_macro_name(following));
        }
        if declaration.previous_is_type {
            return self.is_name(next) && !declaration.is_operator;
        }
        if matches!(declaration.previous, "::" | "~" | "<" | "," | ":" | "typedef" | "enum") {
            return false;
        }
        self.starts_declaration(next)
    }

    /// Whether the name at `at` has parameters and then a list of initialisers.
    fn is_constructor(&self, at: usize) -> bool {
        let mut next = self.after_macro(at);
        while self.text(next) == "noexcept" || is_macro_name(self.text(next)) {
            next = self.after_macro(next);
        }
        self.text(at + 1) == "(" && self.text(next) == ":"
    }

    /// Whether a declaration with a type of its own, or the end of a scope, stands at `at`.
    fn starts_declaration(&self, at: usize) -> bool {
        let at = at + usize::from(matches!(self.text(at), "const" | "volatile"));
        let first = self.text(at);
        if matches!(first, "" | "}" | "~" | "[") {
            return first != "[" || self.text(at + 1) == "[";
        }
        if is_specifier(first) || is_builtin_type(first) {
            return true;
        }
        let second = if is_macro_name(first) { self.after_macro(at) } else { at + 1 };
        self.is_name(at)
            && (self.is_name(second)
                || matches!(self.text(second), "" | "}" | "*" | "&" | "::" | "<")
                || (second == at + 1 && self.text(second) == "const")
                || self.is_constructor(at))
    }
}

fn is_builtin_type(word: &str) -> bool {
    let types = ["void", "bool", "char", "short", "int", "long", "float", "double", "auto"];
    types.contains(&word) || matches!(word, "signed" | "unsigned")
}

/// The keywords that can stand before a declaration's type or in place of one.
fn is_specifier(word: &str) -> bool {
    matches!(word, "static" | "extern" | "inline" | "__inline" | "__inline__" | "typedef" | "using")
        || matches!(word, "constexpr" | "consteval" | "explicit" | "virtual" | "friend")
        || matches!(word, "class" | "struct" | "union" | "enum" | "namespace" | "template")
        || matches!(word, "typename" | "public" | "protected" | "private")
}
