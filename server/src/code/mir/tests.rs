//! The lines here are in the form that rustc prints. `tests/toolchains/mir.rs` has real compilers.

use std::sync::Arc;

use super::node::NodeReader;
use super::{Span, read};
use crate::code::EdgeKind;

/// The last parts of the names of all its nodes, and then its address ops.
fn nodes(code: &str, is_terminator: bool) -> String {
    let mut reader = NodeReader::default();
    for (number, type_name) in [(7, "Offset"), (8, "&mut Unit"), (9, "fn(u8) -> u8 {double}")] {
        reader.declare(number, type_name);
    }
    let node = reader.read(code, is_terminator);
    let names = [&node.kind].into_iter().chain(node.parts).map(|kind| kind.name().rsplit("::").next().unwrap());
    format!("{} {}", Vec::from_iter(names).join(" "), node.cost.address_ops)
}

#[test]
fn statements_are_taken_apart() {
    for (code, expected) in [
        ("_0 = copy (*_1)[_2]", "Assign Deref Index Copy Use 1"),
        ("_0 = copy (_1.1: u32)", "Assign Field Copy Use 0"),
        ("_0 = move (((*_1).0: (u8, fn() -> u8)).1: fn() -> u8)", "Assign Deref Field Field Move Use 2"),
        ("_0 = copy (*(_1.0: &[u8; 4]))[1 of 2]", "Assign Field Deref ConstantIndex Copy Use 1"),
        ("_5 = &mut (((*_1) as Some).0: [u8; 4])[1:-1]", "Assign Deref Downcast Field Subslice Ref 2"),
        ("_5 = &raw const (fake) (*_1)", "Assign Deref RawPtr 0"),
        ("_5 = &/*tls*/ mut KEY", "Assign ThreadLocalRef 0"),
        ("_2 = Offset(copy _1, const 1_isize)", "Assign Copy Constant BinaryOp 1"),
        ("_7 = Offset(copy _1, const 1_isize)", "Assign Copy Constant Adt Aggregate 0"),
        ("(*_8) = Unit", "Assign Deref Adt Aggregate 0"),
        ("_2 = MulWithOverflow(move _3, const ',')", "Assign Move Constant BinaryOp 0"),
        ("_2 = const <T as Shape<'_, 'a>>::SIDES", "Assign Constant Use 0"),
        (r#"_2 = const "a as \" b" as &[u8] (Transmute)"#, "Assign Constant Cast 0"),
        ("_2 = <T as Clone>::clone as fn(&T) -> T (PointerCoercion(Unsize))", "Assign Constant Cast 0"),
        ("_9 = double", "Assign Constant Use 0"),
        ("_2 = [const 0_u8; 4]", "Assign Constant Repeat 0"),
        ("_2 = [copy (_1.0: [u8; 4]), move _3]", "Assign Field Copy Move Array Aggregate 0"),
        ("_2 = (move _1,)", "Assign Move Tuple Aggregate 0"),
        ("_2 = ()", "Assign Tuple Aggregate 0"),
        ("_2 = m::Pair::<(u8, u8)> { a: const ')', b: double }", "Assign Constant Constant Adt Aggregate 0"),
        ("_2 = m::E::<fn(u8) -> u8>::A(move _1, copy _3)", "Assign Move Copy Adt Aggregate 0"),
        ("_2 = {closure@o'b (1/a.rs:1:2: 1:4} { x: move _1 }", "Assign Move Closure Aggregate 0"),
        ("_2 = *const [u8] from (copy _1, copy _3)", "Assign Copy Copy RawPtr Aggregate 0"),
        ("_2 = Not(UbChecks)", "Assign RuntimeChecks UnaryOp 0"),
        ("discriminant(((*_1).0: E)) = 3", "SetDiscriminant Deref Field 1"),
        ("copy_nonoverlapping(dst = move _1, src = copy _2, count = const 1)", "Intrinsic Move Copy Constant 0"),
        // As older compilers print a copy.
        ("_0 = ((*_1).1: u32)", "Assign Deref Field Copy Use 1"),
        ("_0 = ((_1.0: u8), _2)", "Assign Field Copy Copy Tuple Aggregate 0"),
    ] {
        assert_eq!(nodes(code, false), expected, "{code}");
    }
}

#[test]
fn terminators_are_taken_apart() {
    for (code, expected) in [
        ("_3 = <fn(u8) -> u8 as Fn<(u8,)>>::call(move _4, f) -> bb1", "Call Constant Move Constant 0"),
        ("((*_1).0: u8) = move _2() -> [return: bb1, unwind continue]", "Call Deref Field Move 1"),
        ("tailcall f(copy _1)", "TailCall Constant Copy 0"),
        ("drop(((*_1).0: T)) -> [return: bb1, unwind: bb2]", "Drop Deref Field 1"),
        (r#"assert(!move _4, "attempt to divide `{}` by zero", copy _2) -> bb1"#, "Assert Move DivisionByZero Copy 0"),
        (r#"assert(const false, "`async fn` resumed after panicking") -> bb1"#, "Assert Constant ResumedAfterPanic 0"),
        ("asm!(\"a\", b\n\", out(\"ax\") _, inout(reg) copy _1 => (*_2), options()) -> bb1", "InlineAsm Copy Deref 0"),
    ] {
        assert_eq!(nodes(code, true), expected, "{code}");
    }
}

#[test]
fn what_is_not_recognised_is_the_other_of_its_family() {
    let text = Arc::new(
        "fn f() -> () {\n    novel declaration;\n    bb0: {\n        Sparkle(_1);\n        _1 = Twist(copy _2, 7);\n        \
         _1 = Add(lend _2, copy (_3 ~ 1));\n        _1 = {thunk@a.rs:1:1: 1:2};\n        \
         assert(move _1, \"too warm\") -> bb1;\n    }\n    bb1: {\n        leap -> [far: bb0];\n    }\n}\n"
            .to_owned(),
    );
    let code = &read(&text)[0].code;
    let others = Vec::from_iter(code.tally.kinds().into_iter().filter(|(name, _)| name.ends_with("::Other")));
    let families =
        ["AggregateKind", "AssertKind", "Operand", "ProjectionElem", "Rvalue", "StatementKind", "TerminatorKind"];
    assert_eq!(Vec::from_iter(others.iter().map(|(name, _)| name.trim_end_matches("::Other"))), families);
    assert_eq!((code.tally.unknown(), code.tally.counts.numbers()), (7, [2, 6, 0, 0]));
    assert_eq!(code.listings()[0].listing.edges.len(), 2);
}

#[test]
fn parts_go_to_the_latest_function_of_their_path() {
    let body =
        |header: &str| format!("{header} {{\n    bb0: {{\n        return; // scope 0 at a.rs:3:4: 3:4\n    }}\n}}\n");
    let path = "m::<impl at a (b): c.rs:1:2: 1:9>::r#fn";
    let headers = [
        format!("fn {path}(_1: u8, _2: m::P<u8, u8>) -> ()"),
        format!("// MIR FOR CTFE\nfn {path}(_1: u8) -> ()"),
        format!("fn {path}(_1: u16) -> ()"),
        format!("const {path}::promoted[0]: &m::P ="),
        format!("const {path}::LIMIT: u8 ="),
        format!("fn {path}::{{closure#0}}::{{closure#0}}() -> ()"),
        "fn TABLE::{closure#0}() -> ()".to_owned(),
    ];
    for line_end in ["\n", "\r\n"] {
        let text = Arc::new(headers.each_ref().map(|header| body(header)).concat().replace('\n', line_end));
        let functions = read(&text);
        assert_eq!(Vec::from_iter(functions.iter().map(|function| function.code.tally.counts.blocks)), [1, 3]);
        assert_eq!((functions[0].path, functions[0].name()), (path, "fn"));
        assert_eq!(functions[0].code.tally.kinds()["LocalDecl"], 2);
        assert_eq!(functions[0].impl_span, Some(Span { file: "a (b): c.rs", line: 1, column: 2 }));
        assert_eq!(functions[0].end_span, Some(Span { file: "a.rs", line: 3, column: 4 }));
        let suffixes = Vec::from_iter(functions[1].code.listings().into_iter().map(|body| body.suffix));
        assert_eq!(suffixes, ["", "::promoted[0]", "::{closure#0}::{closure#0}"]);
    }
}

#[test]
fn a_listing_has_loops_cleanup_and_the_line_of_an_inlined_call() {
    let text = Arc::new(
        r#"fn f(_1: u8) -> () {
    scope 1 (inlined #[track_caller] outer) {  // at a.rs:5:1: 5:2
        scope 2 (inlined inner) {              // at b.rs:9:1: 9:2
        }
    }
    bb0: {
        StorageLive(_2);                       // scope 0 at a.rs:4:1: 4:2
        _2 = const "; // scope 0 at c.rs";     // scope 2 at b.rs:20:1: 20:2
                                               // + span: no-location
        switchInt(copy _1) -> [0: bb0, 1: bb0, otherwise: bb1]; // scope 0 at a.rs:6:1: 6:2
    }
    bb1: {
        _0 = g() -> bb2;                       // scope 0 at no-location
    }
    bb2 (cleanup): {
        resume;                                // scope 0 at a.rs:7:1: 7:2
    }
}"#
        .to_owned(),
    );
    let functions = read(&text);
    let body = functions[0].code.listings().remove(0);
    let sources = body.sources.iter().map(|source| (source.span.map(|span| span.line), source.inlined_from));
    assert_eq!(Vec::from_iter(sources), [(Some(5), Some("outer")), (Some(6), None), (None, None), (Some(7), None)]);
    let edges = Vec::from_iter(body.listing.edges.iter().map(|edge| (edge.from, edge.to, edge.kind, edge.back)));
    assert!(edges == [(0, 0, EdgeKind::Case, true), (0, 1, EdgeKind::Default, false), (1, 2, EdgeKind::Unwind, false)]);
    assert_eq!(body.listing.edges[0].label.as_deref(), Some("case 0, 1"));
    assert_eq!((body.listing.blocks[0].loop_depth, body.tally.cleanup_blocks), (1, 1));
}
