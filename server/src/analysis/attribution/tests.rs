use std::sync::Arc;

use super::*;
use crate::debuginfo::dwarf::InlinedCall;
use crate::language::{Language, Outliner};

/// A body is `SYMBOL @FILE:LINE`, then any of ` = ALIAS` and ` + INLINED @FILE:LINE`. Without a
/// place it has no debug information. The Rust crate is `app`.
///
/// Expects each function's emission with bodies by position, then the external bodies.
#[track_caller]
fn check(sources: &[(&str, &str)], bodies: &[&str], expected: &[&str]) {
    let outline = |&(path, text)| Outliner::new(Language::of_file(Path::new(path), text).unwrap()).outline(text);
    let outlines: Vec<_> = sources.iter().map(outline).collect();
    let files = sources.iter().zip(&outlines).map(|((path, _), outline)| SourceFile {
        path: Path::new(path),
        other_paths: &[],
        outline,
        crate_name: Some("app"),
        has_other_lines: false,
    });
    let build = Build::new(bodies.iter().map(|text| body(text)).collect());
    let attribution = build.attribute(&files.collect::<Vec<_>>());

    let mut lines = Vec::new();
    for (file, outline) in attribution.files.iter().zip(&outlines) {
        let note = if file.is_by_name { " by name" } else { "" };
        let emissions = outline.functions.iter().zip(&file.emissions);
        lines.extend(emissions.map(|(function, emission)| format!("{}: {}{note}", function.name, in_words(emission))));
        lines.extend(
            file.generated.iter().map(|found| format!("{}@{}: {}", found.name, found.line, in_words(&found.emission))),
        );
    }
    lines.extend(attribution.external.iter().map(|external| format!("external {}", external.body.0)));
    assert_eq!(lines, expected);
}

fn body(text: &str) -> BodySymbols {
    let mut parts = text.split(" + ");
    let mut names = parts.next().unwrap().split(" = ");
    let own = names.next().unwrap();
    let symbols = own.split(" @").take(1).chain(names).map(str::to_owned).collect();
    let inlined =
        parts.map(|part| InlinedCall { declaration: declaration(part).unwrap(), depth: 0, ranges: vec![], site: None });
    let debug = declaration(own).map(|declaration| Subprogram {
        size: 0,
        address: 1,
        declaration,
        inlined: inlined.collect(),
        receiver: None,
    });
    BodySymbols { symbols, debug, is_hidden: false }
}

fn declaration(text: &str) -> Option<Arc<Declaration>> {
    let (symbol, place) = text.split_once(" @")?;
    let (file, line) = place.split_once(':').unwrap();
    Some(Arc::new(Declaration {
        linkage_name: Some(symbol.to_owned()),
        // Stands in for rustc's `{impl#N}`.
        scope: symbol.trim_start_matches('<').into(),
        file: Some(Path::new(file).into()),
        line: line.parse().ok(),
        ..Declaration::default()
    }))
}

fn in_words(emission: &Emission) -> String {
    let bodies: Vec<_> = emission.instances().iter().map(|instance| instance.body.0).collect();
    match emission {
        Emission::Measured { .. } => format!("{bodies:?}"),
        Emission::Merged { same_as, .. } => format!("same as {same_as} {bodies:?}"),
        Emission::Inlined { into } => format!("in {}", into.join(", ")),
        Emission::NotEmitted => "none".to_owned(),
        Emission::Ambiguous => "ambiguous".to_owned(),
    }
}

#[test]
fn each_emission() {
    check(
        &[("src/lib.rs", "fn a() {}\nfn b() {}\nfn c() {}\nfn d() {}\n#[inline]\npub\nfn e<T>() {}")],
        &[
            "app::a @src/lib.rs:1 = app::b + app::c @src/lib.rs:3",
            "app::e::<u8> @src/lib.rs:7 + app::c @src/lib.rs:3",
            "app::e::<u16> @src/lib.rs:7 + app::c @src/lib.rs:3",
            "core::d::<u8> @core/lib.rs:4 + app::c @src/lib.rs:3",
        ],
        &["a: [0]", "b: same as a [0]", "c: in a, core::d, e", "d: none", "e: [1, 2]", "external 3"],
    );
}

#[test]
fn merged_functions_are_found_in_their_own_module() {
    check(
        &[("src/lib.rs", "fn f() {}\nfn g() {}"), ("src/util/mod.rs", "fn f() {}\nimpl Tr for u8 { fn m() {} }")],
        &["dep::h @dep.rs:1 = app::util::f = dep::g = <u8 as app::util::Tr>::m", "app::g @src/lib.rs:2"],
        &["f: none", "g: [1]", "f: same as dep::h [0] by name", "u8::m: same as dep::h [0] by name"],
    );
}

#[test]
fn split_off_parts_follow_their_function() {
    let source = [("a.cpp", "int f(int) {}\nint g() {}")];
    let with_places = ["_Z1fi.cold @a.cpp:1", "_Z1fi @a.cpp:1", "_Z1gv @a.cpp:2 + _Z1fi @a.cpp:1"];
    check(&source, &with_places, &["f: [1, 0]", "g: [2]"]);
    check(&source, &["_Z1fi.part.0", "_Z1fi", "_Z1gv.isra.0"], &["f: [1, 0] by name", "g: [2] by name"]);
}

#[test]
fn namesakes_on_one_line() {
    check(
        &[("src/a.rs", "fn f() { fn g() {} } fn g() {} mod a { fn f() {} }")],
        &["app::a::g @src/a.rs:1", "app::a::f::g @src/a.rs:1", "app::a::f @src/a.rs:1"],
        &["f: [2]", "f::g: [1]", "g: [0]", "a::f: none"],
    );
    check(
        &[("src/lib.rs", "impl From<u8> for P { fn from() {} } impl From<&'a str> for P { fn from() {} }")],
        &["<app::P as core::convert::From<&str>>::from @src/lib.rs:1"],
        &["P::from: none", "P::from: [0]"],
    );
    check(
        &[("src/lib.rs", "#[derive(Debug)] struct P; impl Display for P { fn fmt() {} }")],
        &["<app::P as core::fmt::Debug>::fmt @src/lib.rs:1"],
        &["P::fmt: none", "P::fmt@1: [0]"],
    );
    check(
        &[("a.cpp", "int f(size_t) {} int f(const double x) {} int f(const char *) {} template<class T> T f(T) {}")],
        &["_Z1fPKc @a.cpp:1", "_Z1fm @a.cpp:1", "_Z1fd @a.cpp:1", "_Z1fIdET_S0_ @a.cpp:1"],
        &["f: [1]", "f: [2]", "f: [0]", "f: [3]"],
    );
    check(&[("a.cpp", "int f(A) {} int f(B) {}")], &["f(int) @a.cpp:1"], &["f: ambiguous", "f: ambiguous", "f@1: [0]"]);
}

#[test]
fn statics_of_one_name_stay_apart() {
    let sources = [("a.c", "static int f() {}"), ("b.c", "static int f() {}")];
    check(&sources, &["f @b.c:1", "f @a.c:1", "f @libc.c:1", "f"], &["f: [1]", "f: [0]", "external 2", "external 3"]);
    check(&sources, &["f"], &["f: ambiguous by name", "f: ambiguous by name", "external 0"]);
    check(&sources[..1], &["f", "f.1"], &["f: ambiguous by name", "external 0", "external 1"]);
}

#[test]
fn closures_go_with_their_function() {
    check(
        &[("src/lib.rs", "macro_rules! m { () => { || 1 } }\nasync fn a() {\n}\nfn b() { m!() }\nstatic S: F = || 2;")],
        &[
            "app::a::{{closure}} @src/lib.rs:2",
            "app::b::{closure#0} @src/lib.rs:1",
            "app::b @src/lib.rs:4",
            "app::S::{{closure}} @src/lib.rs:5",
        ],
        &["a: [0]", "b: [2, 1]", "S@5: [3]"],
    );
    check(
        &[("a.cpp", "void f(int) { [] {}; } void f(char) { [] {}; } auto g = [] {};")],
        &["_ZZ1fcENKUlvE_clEv @a.cpp:1", "f(int)::$_0::__invoke() @a.cpp:1", "$_1::operator()() const @a.cpp:1"],
        &["f: [1]", "f: [0]", "{lambda}@1: [2]"],
    );
}

#[test]
fn variants_thunks_and_operators() {
    check(
        &[("a.cpp", "C::~C() {}\nC::operator Text() const {}\ntemplate<class T> bool operator<(T, C) {}")],
        &[
            "_ZThn8_N1CD1Ev @a.cpp:1",
            "_ZN1CD2Ev @a.cpp:1 = _ZN1CD1Ev",
            "_ZN1CD0Ev @a.cpp:1 + _ZN1CD2Ev @a.cpp:1",
            "_ZNK1CcvPKcEv @a.cpp:2",
            "bool operator<<int>(int, C) @a.cpp:3",
        ],
        &["C::~C: [1, 2, 0]", "C::operator Text: [3]", "operator<: [4]"],
    );
}

#[test]
fn macros_make_functions() {
    check(
        &[("a.c", "GEN(a) GEN(b) static int f(void) {}\nint renamed(void) {}")],
        &["get_b @a.c:1", "lib_renamed @a.c:2 + get_a @a.c:1"],
        &["f: none", "renamed: [1]", "get_a@1: in renamed", "get_b@1: [0]"],
    );
    check(
        &[("src/m.rs", "macro_rules! m { () => {} }")],
        &["<u8 as app::T>::f @src/m.rs:1", "<u16 as app::T>::f @src/m.rs:1", "app::m::g @src/m.rs:1"],
        &["g@1: [2]", "u16::f@1: [1]", "u8::f@1: [0]"],
    );
}

#[test]
fn wasm_bindgen_shims() {
    check(
        &[("src/lib.rs", "#[wasm_bindgen]\nfn greet() {}\n#[wasm_bindgen]\nimpl C {\nfn bump() {}\n}")],
        &[
            "app::_::__wasm_bindgen_generated_jsName @src/lib.rs:1 + app::greet @src/lib.rs:2",
            "app::C::bump::_::__wasm_bindgen_generated_C_bump @src/lib.rs:3",
            "__wbindgen_describe_greet @src/lib.rs:1 + app::describe @src/lib.rs:1",
        ],
        &["greet: [0]", "C::bump: [1]"],
    );
}

#[test]
fn stripped_builds_match_by_name() {
    check(
        &[("src/lib.rs", "fn parse() {}\nfn write() {}\n#[no_mangle] fn run() {}\nimpl P { fn len() {} }")],
        &["dep::parse", "write", "run", "<app::P>::len", "app::other::P::len"],
        &[
            "parse: none by name",
            "write: none by name",
            "run: [2] by name",
            "P::len: [3] by name",
            "external 0",
            "external 1",
            "external 4",
        ],
    );
    check(
        &[("a.cpp", "int W::f(int) const {}\nint W::f(int) {}\nW::~W() {}\nint main() {}")],
        &["W::f(int)", "W::f(char)", "W::~W()", "W::~W()", "__original_main"],
        &["W::f: none by name", "W::f: [0] by name", "W::~W: [2, 3] by name", "main: [4] by name", "external 1"],
    );
}

#[test]
fn source_paths_include_inlined_code() {
    let build = Build::new(vec![body("f @b.c:1 + g @a.h:1"), body("h @b.c:2"), body("i")]);
    assert_eq!(build.source_paths(), [Path::new("a.h"), Path::new("b.c")]);
}

#[test]
fn names_for_grouping() {
    for (symbol, generic, module) in [
        (
            "_ZN4core3ptr28drop_in_place$LT$demo..P$GT$17h0123456789abcdefE",
            "core::ptr::drop_in_place",
            Some("core::ptr"),
        ),
        ("alloc::vec::Vec<T,A>::push", "alloc::vec::Vec::push", Some("alloc::vec")),
        ("<alloc::vec::Vec<fn() -> u8>>::push", "alloc::vec::Vec::push", Some("alloc::vec")),
        ("<a::P<u8> as b::Tr<u8>>::f::<u16>::{closure#0}", "<a::P as b::Tr>::f", Some("a")),
        ("<&T as core::fmt::Debug>::fmt", "<T as core::fmt::Debug>::fmt", Some("core::fmt")),
        ("core::str::<impl str>::find", "core::str::str::find", Some("core::str")),
        ("std::vector<int> ns::twice<int>(std::vector<int>)", "ns::twice", Some("ns")),
        ("ns::(anonymous namespace)::W<int>::operator[](int) const", "ns::W::operator[]", Some("ns::W")),
        ("non-virtual thunk to C::g(int)", "C::g", Some("C")),
        ("operator new(unsigned long)", "operator new", None),
        ("memcpy", "memcpy", None),
        ("func[3]", "func[3]", None),
    ] {
        assert_eq!((&*generic_name(symbol), module_name(symbol).as_deref()), (generic, module), "{symbol}");
    }
}

/// A search through all namesakes for each of them would take minutes.
#[test]
fn each_of_ten_thousand_overloads_finds_its_body() {
    let numbers = 0..10_000;
    let text: String = numbers.clone().map(|number| format!("void f(T{number}) {{}}\n")).collect();
    let bodies: Vec<String> = numbers.clone().map(|number| format!("f(T{number}) @a.cpp:{}", number + 1)).collect();
    let expected: Vec<String> = numbers.map(|number| format!("f: [{number}]")).collect();
    let [bodies, expected] = [&bodies, &expected].map(|lines| Vec::from_iter(lines.iter().map(String::as_str)));
    check(&[("a.cpp", &text)], &bodies, &expected);
}
