//! Reads the right side of an assignment.

use super::kind::Kind;
use super::operand::{Cursor, Place};

/// The type of the place that is assigned to.
#[derive(Clone, Copy)]
pub struct Destination<'t> {
    type_name: &'t str,
    /// It is only a part of that type.
    is_inside: bool,
}

/// A type can be very long, and every statement may ask for it.
const MAX_WORDS_OF_TYPE: usize = 32;

pub fn rvalue(cursor: &mut Cursor, destination: Destination) -> Kind {
    cursor.eat("no_retag ");
    if cursor.marked_operand() {
        return if is_cast(cursor) { Kind::Cast } else { Kind::Use };
    }
    if cursor.eat("&") {
        return reference(cursor);
    }
    if cursor.eat("deref_copy ") {
        cursor.place();
        return Kind::CopyForDeref;
    }
    if cursor.eat("wrap_binder!(") {
        cursor.operand();
        return Kind::WrapUnsafeBinder;
    }
    match cursor.rest.as_bytes().first() {
        Some(b'[') => array(cursor),
        Some(b'(') => {
            cursor.with_operands(Kind::Aggregate);
            aggregate(cursor, Kind::Tuple)
        }
        Some(b'{') => {
            let name = cursor.skip_to(b' ');
            let kinds = [("{closure@", Kind::Closure), ("{coroutine@", Kind::Coroutine)];
            let known = kinds.iter().find(|(start, _)| name.starts_with(start));
            fields(cursor);
            aggregate(cursor, known.map_or(Kind::OtherAggregate, |&(_, kind)| kind))
        }
        Some(b'*') => {
            cursor.rest = cursor.rest.split_once(" from (").map_or("", |(_, operands)| operands);
            cursor.operands();
            aggregate(cursor, Kind::PointerFromParts)
        }
        _ => named_rvalue(cursor, destination),
    }
}

/// After the ampersand.
fn reference(cursor: &mut Cursor) -> Kind {
    if cursor.eat("/*tls*/") {
        return Kind::ThreadLocalRef;
    }
    let kind = if cursor.eat("raw ") { Kind::RawPtr } else { Kind::Ref };
    for qualifier in ["const ", "mut ", "(fake) ", "fake ", "shallow "] {
        cursor.eat(qualifier);
    }
    cursor.place().map_or(Kind::OtherRvalue, |_| kind)
}

fn array(cursor: &mut Cursor) -> Kind {
    cursor.eat("[");
    let elements = cursor.rest;
    cursor.skip_to(b';');
    let is_repeated = cursor.eat(";");
    cursor.rest = elements;
    if is_repeated {
        cursor.operand();
        return Kind::Repeat;
    }
    cursor.operands();
    aggregate(cursor, Kind::Array)
}

/// An operator, a struct, a variant or a function. They look alike: `Add(copy _1, copy _2)` may make the user's `Add`.
fn named_rvalue(cursor: &mut Cursor, destination: Destination) -> Kind {
    let start = cursor.rest;
    let word = cursor.take_word();
    let is_path = cursor.rest.starts_with("::") || start.starts_with('<');
    if !is_path && cursor.rest.starts_with('(') && !destination.is(word) {
        return operator(cursor, word);
    }
    cursor.rest = start;
    let after_path = cursor.skip_to(b' ');
    let is_function = cursor.rest.starts_with(" as ") || (cursor.rest.is_empty() && destination.is_function());
    if is_function && !after_path.ends_with(')') {
        cursor.parts.push(Kind::Constant);
        return if cursor.rest.is_empty() { Kind::Use } else { Kind::Cast };
    }
    if !is_path && !destination.is(word) {
        return Kind::OtherRvalue;
    }
    if !fields(cursor) {
        cursor.rest = start;
        cursor.skip_to(b'(');
        cursor.with_operands(Kind::Aggregate);
    }
    aggregate(cursor, Kind::Adt)
}

fn operator(cursor: &mut Cursor, name: &str) -> Kind {
    let plain = name.strip_prefix("Checked").unwrap_or(name);
    match plain.trim_end_matches("Unchecked").trim_end_matches("WithOverflow") {
        "Add" | "Sub" | "Mul" | "Div" | "Rem" | "BitXor" | "BitAnd" | "BitOr" | "Shl" | "Shr" | "Eq" | "Lt" | "Le"
        | "Ne" | "Ge" | "Gt" | "Cmp" => cursor.with_operands(Kind::BinaryOp),
        "Offset" => {
            cursor.address_ops += 1;
            cursor.with_operands(Kind::BinaryOp)
        }
        "Not" | "Neg" | "PtrMetadata" => cursor.with_operands(Kind::UnaryOp),
        "discriminant" => cursor.with_place(Kind::Discriminant),
        "Len" => cursor.with_place(Kind::Len),
        "SizeOf" | "AlignOf" | "OffsetOf" | "UbChecks" | "ContractChecks" => Kind::NullaryOp,
        "ShallowInitBox" => {
            cursor.eat("(");
            cursor.operand();
            Kind::ShallowInitBox
        }
        _ => {
            // Its arguments may be anything, but an operand with a keyword is one for certain.
            cursor.eat("(");
            loop {
                cursor.marked_operand();
                cursor.skip_to(b',');
                if !cursor.eat(", ") {
                    return Kind::OtherRvalue;
                }
            }
        }
    }
}

/// After the start of an operand. A constant may hold spaces of its own.
fn is_cast(cursor: &mut Cursor) -> bool {
    loop {
        cursor.skip_to(b' ');
        if cursor.rest.starts_with(" as ") {
            return true;
        }
        if !cursor.eat(" ") {
            return false;
        }
    }
}

fn aggregate(cursor: &mut Cursor, kind: Kind) -> Kind {
    cursor.parts.push(kind);
    Kind::Aggregate
}

/// ` { x: copy _1, y: const 2_u8 }`. False if there are none.
fn fields(cursor: &mut Cursor) -> bool {
    let has_fields = cursor.eat(" { ");
    if has_fields {
        cursor.named_operands(": ");
    }
    has_fields
}

impl<'t> Destination<'t> {
    pub fn new(place: Place<'t>, locals: &[(u32, &'t str)]) -> Self {
        let of_local = || Some(locals[locals.binary_search_by_key(&place.local, |&(number, _)| number).ok()?].1);
        Self { type_name: place.field_type.or_else(of_local).unwrap_or_default(), is_inside: place.is_inside }
    }

    /// Whether its type is the struct of this name, which stands at the crate's root.
    fn is(self, name: &str) -> bool {
        if !self.is_inside {
            return self.type_name.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('<'));
        }
        let words = self.type_name.split([' ', '&', '[', ']', ';', '<', '>', ',']);
        words.take(MAX_WORDS_OF_TYPE).any(|word| word == name)
    }

    /// Such as `fn(u8) -> u8 {double}`.
    fn is_function(self) -> bool {
        self.type_name.ends_with('}') && !self.type_name.starts_with('{')
    }
}
