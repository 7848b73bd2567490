//! Finds where a module's fields begin and end, also when their parentheses do not balance.
//!
//! The grammar does most of the work: `(func` cannot stand inside a function, so it ends one that was
//! left open. Indentation decides the rest, but only in text that is already known to be unbalanced.

use std::ops::Range;

use super::tokens::{Kind, Token, Tokens};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub kind: FieldKind,
    pub range: Range<usize>,
    pub balance: Balance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    Type,
    Rec,
    Import,
    Func,
    Table,
    Memory,
    Global,
    Export,
    Start,
    Elem,
    Data,
    Tag,
    /// Text between fields that belongs to none.
    Stray,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Balance {
    Closed,
    /// It lacks this many closing parentheses.
    Unclosed(usize),
    /// A parenthesis at this offset from its start closes it, but its text goes on.
    ClosedEarly(usize),
}

/// What may close the module whose fields are being read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Enclosure {
    /// A bare list of fields.
    None,
    TopLevel,
    /// A module at this indentation, after which come its component's own `(func`, `(type`, ...
    Component {
        indent: usize,
    },
}

/// What ended the text that follows a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    Field(FieldKind),
    ModuleParenthesis,
    /// The end of the text, or something that no module can hold.
    Outside,
}

impl FieldKind {
    pub fn from_keyword(keyword: &str) -> Option<Self> {
        Some(match keyword {
            "type" => Self::Type,
            "rec" => Self::Rec,
            "import" => Self::Import,
            "func" => Self::Func,
            "table" => Self::Table,
            "memory" => Self::Memory,
            "global" => Self::Global,
            "export" => Self::Export,
            "start" => Self::Start,
            "elem" => Self::Elem,
            "data" => Self::Data,
            "tag" => Self::Tag,
            _ => return None,
        })
    }

    fn may_hold(self, child: Self) -> bool {
        use FieldKind::*;
        matches!(
            (self, child),
            (Type, Func)
                | (Rec, Type | Func)
                | (Import | Export, Func | Table | Memory | Global | Tag)
                | (Table, Elem)
                | (Elem, Table)
                | (Memory, Data)
                | (Data, Memory)
        )
    }
}

/// Reads the field that comes next.
pub fn read_field(tokens: &mut Tokens, kind: FieldKind) -> Field {
    let first = tokens.next().expect("a field was seen here");
    let indent = tokens.indent(first.start);
    let (mut depth, mut end, mut children) = (1, first.end(), 0);
    while let Some(token) = tokens.next() {
        let belongs = match token.kind {
            Kind::Open => match opened_by(*tokens) {
                Some(Boundary::Field(child)) if kind.may_hold(child) => {
                    children += usize::from(depth == 1 && kind != FieldKind::Rec);
                    !tokens.lenient || children < 2 && !tokens.is_left_of(&token, indent + 1)
                }
                boundary => boundary.is_none(),
            },
            Kind::Close => !tokens.lenient || !tokens.is_left_of(&token, indent),
            _ => true,
        };
        if !belongs {
            tokens.seek(end);
            break;
        }
        end = token.end();
        depth = depth + usize::from(token.kind == Kind::Open) - usize::from(token.kind == Kind::Close);
        if depth == 0 {
            break;
        }
    }
    Field {
        kind,
        range: first.start..end,
        balance: if depth == 0 { Balance::Closed } else { Balance::Unclosed(depth) },
    }
}

/// Reads up to the next boundary, and stops before it. Text on the way is added to `fields`: to the last
/// one if that is a function that a surplus parenthesis has cut short, and otherwise as a stray.
pub fn read_gap(tokens: &mut Tokens, enclosure: Enclosure, fields: &mut Vec<Field>) -> Boundary {
    let mut strays: Vec<Token> = Vec::new();
    let mut unmatched = Vec::new();
    let mut depth = 0;
    let mut boundary = loop {
        let before = tokens.offset();
        let Some(token) = tokens.next() else { break Boundary::Outside };
        if let Some(boundary) = boundary_at(&token, *tokens, depth, enclosure) {
            tokens.seek(before);
            break boundary;
        }
        match token.kind {
            // The `(func` in `(ype $t (func))` is no function.
            Kind::Open
                if depth == 0
                    && let Some(close) = tokens.leave_group_on_line() =>
            {
                strays.extend([token, close]);
                continue;
            }
            Kind::Open => depth += 1,
            Kind::Close if depth == 0 => unmatched.push(strays.len()),
            Kind::Close => depth -= 1,
            _ => {}
        }
        strays.push(token);
    };
    if let (Boundary::Outside, false, Some(&last)) = (boundary, enclosure == Enclosure::None, unmatched.last()) {
        boundary = Boundary::ModuleParenthesis;
        tokens.seek(strays[last].start);
        strays.truncate(last);
        unmatched.pop();
    }

    let mut strays = strays.as_slice();
    if let Some(function) = fields.last_mut().filter(|field| field.kind == FieldKind::Func) {
        let indent = tokens.indent(function.range.start);
        if let Some(&own) = unmatched.iter().rfind(|&&index| !tokens.is_left_of(&strays[index], indent)) {
            function.balance = Balance::ClosedEarly(function.range.len() - 1);
            function.range.end = strays[own].end();
            strays = &strays[own + 1..];
        }
    }
    if let (Some(first), Some(last)) = (strays.first(), strays.last()) {
        fields.push(Field { kind: FieldKind::Stray, range: first.start..last.end(), balance: Balance::Closed });
    }
    boundary
}

fn boundary_at(token: &Token, after: Tokens, depth: usize, enclosure: Enclosure) -> Option<Boundary> {
    if let Enclosure::Component { indent } = enclosure {
        if !after.lenient && depth == 0 && token.kind == Kind::Close {
            return Some(Boundary::ModuleParenthesis);
        }
        if after.lenient && after.is_left_of(token, indent + 1) {
            return Some(if token.kind == Kind::Close { Boundary::ModuleParenthesis } else { Boundary::Outside });
        }
    }
    let opened = if token.kind == Kind::Open { opened_by(after) } else { None };
    opened.or_else(|| (depth == 0 && is_misspelt_function(token, after)).then_some(Boundary::Field(FieldKind::Func)))
}

/// What the group whose parenthesis was just read begins, if it is nothing that a function may hold.
pub fn opened_by(mut tokens: Tokens) -> Option<Boundary> {
    let keyword = tokens.next()?.text;
    let Some(kind) = FieldKind::from_keyword(keyword) else {
        return (matches!(keyword, "module" | "component" | "core") || is_command(keyword))
            .then_some(Boundary::Outside);
    };
    // These three also have an inline form, which ends where the field's own form opens a group.
    let has_inline_form = matches!(kind, FieldKind::Type | FieldKind::Import | FieldKind::Export);
    let is_field = !has_inline_form || {
        while tokens.eat(Kind::Id).or_else(|| tokens.eat(Kind::String)).is_some() {}
        tokens.peek_group().is_some_and(|(inner, _)| {
            matches!(inner, "func" | "table" | "memory" | "global" | "tag" | "item")
                || matches!(inner, "struct" | "array" | "sub" | "shared" | "cont" | "describes" | "descriptor")
        })
    };
    is_field.then_some(Boundary::Field(kind))
}

/// The commands of a `.wast` script.
pub fn is_command(keyword: &str) -> bool {
    keyword.starts_with("assert_") || matches!(keyword, "invoke" | "register" | "thread" | "wait")
}

/// A function keeps its lens while its first word is being retyped: `(fun $f`, `( $f`, `func $f`.
pub fn is_misspelt_function(first: &Token, mut after: Tokens) -> bool {
    let resembles_func =
        |word: &str| "func".contains(word) || word.len() <= 5 && word.matches(['f', 'u', 'n', 'c']).count() >= 3;
    let starts_like_one = match first.kind {
        Kind::Open if after.peek().is_some_and(|word| word.text.starts_with("func$")) => return true,
        Kind::Open => after.eat(Kind::Keyword).is_none_or(|word| resembles_func(word.text)),
        _ => first.text == "func",
    };
    starts_like_one
        && (after.eat(Kind::Id).is_some()
            || after.peek_group().is_some_and(|(keyword, _)| matches!(keyword, "export" | "type" | "param" | "result"))
                && after.next().is_some()
                && opened_by(after).is_none())
}
