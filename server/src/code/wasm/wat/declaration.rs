//! What a field contributes to its module's context: all of it, or a function's header.

use std::ops::Range;

use super::field::{Balance, Field, FieldKind};
use super::tokens::{Kind, Token, Tokens};

/// Offsets count from the start of the field.
pub struct Declaration {
    pub(super) kind: FieldKind,
    /// A function with a body, not an imported one.
    pub defines_function: bool,
    /// A function's `$id`, or else its keyword.
    pub name_range: Range<usize>,
    /// Each can be left out of the context alone, if it is at fault.
    pub(super) parts: Vec<Part>,
}

pub(super) struct Part {
    pub role: Role,
    /// `prefix`, the source from `offset` on, and what it takes to close it.
    pub text: String,
    pub prefix: usize,
    pub offset: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    WholeField,
    Id,
    NameAnnotation,
    Export,
    Signature,
    /// A signature written out in the body, which may add a type to the module.
    BodyType,
}

impl Declaration {
    /// `text` is the field's own.
    pub fn new(text: &str, field: &Field) -> Self {
        let mut declaration = Self { kind: field.kind, defines_function: false, name_range: 0..0, parts: Vec::new() };
        if field.kind == FieldKind::Func {
            declaration.defines_function = declaration.read_function(text);
        }
        if !declaration.defines_function && field.kind != FieldKind::Stray {
            declaration.parts.clear();
            let missing = if let Balance::Unclosed(missing) = field.balance { missing } else { 0 };
            let end = if let Balance::ClosedEarly(at) = field.balance { at + 1 } else { text.len() };
            declaration.add(Role::WholeField, "", text, 0..end, &format!("\n{}", ")".repeat(missing)));
        }
        declaration
    }

    /// Whether a context built from one serves the other. Places may differ.
    pub fn same_as(&self, other: &Self) -> bool {
        let key = |part: &'_ Part| (part.role, part.prefix);
        (self.kind, self.defines_function, self.parts.len()) == (other.kind, other.defines_function, other.parts.len())
            && self.parts.iter().zip(&other.parts).all(|(a, b)| key(a) == key(b) && a.text == b.text)
    }

    /// Takes what it can of a half-typed header, so that callers keep their meaning. False for an import.
    fn read_function(&mut self, text: &str) -> bool {
        let mut tokens = Tokens::new(text, 0);
        let open = tokens.eat(Kind::Open);
        let keyword = tokens.eat(Kind::Keyword).or(open);
        let id = tokens.eat(Kind::Id);
        self.name_range = id.or(keyword).map_or(0..0, |token| token.range());
        if let Some(id) = id {
            self.add(Role::Id, "", text, id.range(), "");
        }
        let trivia = tokens.offset()..tokens.peek().map_or(text.len(), |token| token.start);
        if text[trivia.clone()].contains("(@name") {
            self.add(Role::NameAnnotation, "", text, trivia, "\n");
        }

        while let Some((keyword, mut inside)) = tokens.peek_group() {
            let role = match keyword {
                "import" => return false,
                "export" => Role::Export,
                "type" | "param" | "result" => Role::Signature,
                _ => break,
            };
            // Parameters' names are the body's business.
            if keyword == "param" {
                inside.eat(Kind::Id);
            }
            let (range, missing) = read_header_group(&mut inside);
            self.add(role, &format!("({keyword} "), text, range, &")".repeat(missing + 1));
            tokens = inside;
        }
        while let Some(token) = tokens.next() {
            self.read_body_type(token, &mut tokens, text);
        }
        true
    }

    fn read_body_type(&mut self, operator: Token, tokens: &mut Tokens, text: &str) {
        let is_call = match operator.text {
            "call_indirect" | "return_call_indirect" => true,
            "block" | "loop" | "if" | "try" | "try_table" => false,
            _ => return,
        };
        // A label or a table.
        if tokens.eat(Kind::Id).is_none() {
            tokens.eat(Kind::Other);
        }
        let start = tokens.offset();
        let (mut params, mut results) = (0, 0);
        while let Some((keyword @ ("type" | "param" | "result"), mut inside)) = tokens.peek_group() {
            let count = if keyword == "param" { &mut params } else { &mut results };
            while let Some(token) = inside.next().filter(|token| token.kind != Kind::Close) {
                *count += 1;
                if token.kind == Kind::Open {
                    inside.leave_group();
                }
            }
            if keyword == "type" || !text[..inside.offset()].ends_with(')') || inside.offset() == text.len() {
                return;
            }
            *tokens = inside;
        }
        if is_call || params > 0 || results > 1 {
            self.add(Role::BodyType, "call_indirect ", text, start..tokens.offset(), "");
        }
    }

    fn add(&mut self, role: Role, prefix: &str, text: &str, range: Range<usize>, suffix: &str) {
        let offset = range.start;
        self.parts.push(Part { role, text: [prefix, &text[range], suffix].concat(), prefix: prefix.len(), offset });
    }
}

/// The content of a group in a header, and how many parentheses it leaves open. Where the group's own
/// is missing, it ends before the first thing that no header holds.
fn read_header_group(tokens: &mut Tokens) -> (Range<usize>, usize) {
    let start = tokens.peek().map_or(tokens.offset(), |token| token.start);
    let (mut end, mut depth) = (start, 0);
    while let Some(token) = tokens.peek() {
        match token.kind {
            Kind::Open if matches!(tokens.peek_group(), Some(("ref" | "exact" | "shared", _))) => depth += 1,
            Kind::Open => break,
            Kind::Keyword if token.text.contains('.') => break,
            Kind::Close if depth == 0 => {
                tokens.next();
                break;
            }
            Kind::Close => depth -= 1,
            _ => {}
        }
        end = token.end();
        tokens.next();
    }
    (start..end, depth)
}
