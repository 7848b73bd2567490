//! Reads one statement or terminator: its kind, the nodes inside it, and what it adds to the counts.

use super::kind::Kind;
use super::operand::Cursor;
use super::rvalue::{Destination, rvalue};
use crate::code::Cost;

/// Reads the nodes of one body after another, with the same buffers.
#[derive(Default)]
pub struct NodeReader<'t> {
    /// The number and the type of each of the body's locals.
    locals: Vec<(u32, &'t str)>,
    are_locals_sorted: bool,
    parts: Vec<Kind>,
}

pub struct Node<'r> {
    pub kind: Kind,
    /// Its rvalue, operands, projections and the like.
    pub parts: &'r [Kind],
    pub cost: Cost,
}

/// What an assert's message holds, and which kind that means. The first that fits is taken.
const ASSERT_MESSAGES: [(&str, Kind); 12] = [
    ("index out of bounds", Kind::BoundsCheck),
    ("attempt to negate", Kind::OverflowNeg),
    ("which would overflow", Kind::Overflow),
    ("with a divisor of zero", Kind::RemainderByZero),
    ("attempt to divide", Kind::DivisionByZero),
    ("after completion", Kind::ResumedAfterReturn),
    ("after panicking", Kind::ResumedAfterPanic),
    ("after async drop", Kind::ResumedAfterDrop),
    ("after drop", Kind::ResumedAfterDrop),
    ("misaligned pointer", Kind::MisalignedPointer),
    ("null pointer", Kind::NullPointer),
    ("enum from an invalid value", Kind::InvalidEnum),
];

impl<'t> NodeReader<'t> {
    pub fn start_body(&mut self) {
        self.locals.clear();
    }

    pub fn declare(&mut self, number: u32, type_name: &'t str) {
        self.locals.push((number, type_name));
        self.are_locals_sorted = false;
    }

    pub fn read(&mut self, code: &'t str, is_terminator: bool) -> Node<'_> {
        if !std::mem::replace(&mut self.are_locals_sorted, true) {
            self.locals.sort_by_key(|&(number, _)| number);
        }
        self.parts.clear();
        let mut cursor = Cursor { rest: code, parts: &mut self.parts, address_ops: 0 };
        let kind = if is_terminator { terminator(&mut cursor) } else { statement(&mut cursor, &self.locals) };
        let calls = u64::from(matches!(kind, Kind::Call | Kind::TailCall));
        let cost =
            if kind.is_marker() { Cost::default() } else { Cost { insts: 1, calls, address_ops: cursor.address_ops } };
        Node { kind, parts: &self.parts, cost }
    }
}

fn statement<'t>(cursor: &mut Cursor<'t, '_>, locals: &[(u32, &'t str)]) -> Kind {
    if let Some(place) = cursor.place() {
        if !cursor.eat(" = ") {
            return Kind::OtherStatement;
        }
        let kind = rvalue(cursor, Destination::new(place, locals));
        cursor.parts.push(kind);
        return Kind::Assign;
    }
    match cursor.take_word() {
        "StorageLive" => Kind::StorageLive,
        "StorageDead" => Kind::StorageDead,
        "discriminant" => cursor.with_place(Kind::SetDiscriminant),
        "assume" => cursor.with_operands(Kind::Intrinsic),
        "copy_nonoverlapping" => {
            cursor.eat("(");
            cursor.named_operands(" = ");
            Kind::Intrinsic
        }
        "nop" => Kind::Nop,
        "FakeRead" => Kind::FakeRead,
        "Deinit" => cursor.with_place(Kind::Deinit),
        "Retag" => Kind::Retag,
        "PlaceMention" => cursor.with_place(Kind::PlaceMention),
        "AscribeUserType" => Kind::AscribeUserType,
        "Coverage" => Kind::Coverage,
        "ConstEvalCounter" => Kind::ConstEvalCounter,
        "BackwardIncompatibleDropHint" => Kind::DropHint,
        _ => Kind::OtherStatement,
    }
}

fn terminator(cursor: &mut Cursor) -> Kind {
    if cursor.place().is_some() {
        return if !cursor.eat(" = ") {
            Kind::OtherTerminator
        } else if cursor.rest.starts_with("yield(") {
            cursor.take_word();
            cursor.with_operands(Kind::Yield)
        } else {
            call(cursor, Kind::Call)
        };
    }
    match cursor.take_word() {
        "goto" => Kind::Goto,
        "switchInt" => cursor.with_operands(Kind::SwitchInt),
        "return" => Kind::Return,
        "unreachable" => Kind::Unreachable,
        "resume" => Kind::UnwindResume,
        "terminate" | "abort" => Kind::UnwindTerminate,
        "drop" => cursor.with_place(Kind::Drop),
        "assert" => assert(cursor),
        "tailcall" if cursor.eat(" ") => call(cursor, Kind::TailCall),
        "asm" => inline_assembly(cursor),
        "coroutine_drop" => Kind::CoroutineDrop,
        "falseEdge" => Kind::FalseEdge,
        "falseUnwind" => Kind::FalseUnwind,
        _ => Kind::OtherTerminator,
    }
}

fn call(cursor: &mut Cursor, kind: Kind) -> Kind {
    cursor.operand();
    cursor.skip_to(b'(');
    cursor.with_operands(kind)
}

/// `assert(!move _4, "attempt to divide `{}` by zero", copy _2)`
fn assert(cursor: &mut Cursor) -> Kind {
    cursor.eat("(");
    cursor.eat("!");
    cursor.operand();
    cursor.skip_to(b',');
    cursor.eat(", ");
    let message = cursor.skip_to(b',');
    let known = ASSERT_MESSAGES.iter().find(|(words, _)| message.contains(words));
    cursor.parts.push(known.map_or(Kind::OtherAssert, |&(_, kind)| kind));
    if cursor.eat(", ") {
        cursor.operands();
    }
    Kind::Assert
}

/// `asm!("mov {0}, {1}", out(reg) _0, inout(reg) copy _1 => _2, options())`
fn inline_assembly(cursor: &mut Cursor) -> Kind {
    const AFTER_TEMPLATE: [&str; 9] =
        ["in(", "out(", "lateout(", "inout(", "inlateout(", "const ", "sym_", "label ", "options("];
    // The template's own quotes are not escaped.
    let code = cursor.rest;
    let mut after_quotes = code.match_indices("\", ").map(|(at, quote)| &code[at + quote.len()..]);
    let operands = after_quotes.find(|rest| AFTER_TEMPLATE.iter().any(|start| rest.starts_with(start)));
    cursor.rest = operands.unwrap_or_default();
    loop {
        let direction = cursor.take_word();
        cursor.skip_to(b' ');
        cursor.eat(" ");
        if direction.starts_with("in") {
            cursor.operand();
            cursor.eat(" => ");
        }
        if direction.ends_with("out") {
            cursor.place();
        }
        cursor.skip_to(b',');
        if !cursor.eat(", ") {
            return Kind::InlineAsm;
        }
    }
}
