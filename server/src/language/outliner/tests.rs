use proptest::prelude::*;

use super::*;
use crate::base::seeded::seeded;
use crate::language::Language::{C, Cpp, Rust};

const C_TEXT: &str = "\
#include \"a.h\"
struct point { int x, y; };
int first(int a) { return a + 1; }
#ifndef LEAN
/* Doubles. */
API int twice(int *p) {
#if FAST
    return *p << 1;
#else
    return *p * 2;
#endif
}
int total;
#else
static const char *names[] = { \"é\", \"}\" };
#endif
#if WIDE
int pick(long a) {
#else
int pick(int a) {
#endif
    return a ? 'x' : 0;
}
#if 0
int unused;
int off(void) { g(); }
#endif
int old(a, b) int a; char b; { return a; }
int one(void) { return 1; } int two(void) { return f(2); }
int last(void) { for (;;) {} }
int nested(int a) {
	while (a) {
		if (MAX(a, 1)) {
			a--; /* } */
		}
	}
#if A
	return 1;
}
#else
	return 2;
}
#endif
struct table {
        API int size;
        int (*get)(void);
};
";

const CPP_TEXT: &str = "\
extern \"C\" {
int plain() { return 1; }
int other() { return R\"x(})x\"[0]; }
}
namespace outer {
template <class T> class API Box : public Base {
public:
    Box() : a{1}, b{2} {}
    int get() const NOEXCEPT { return [&] { return a + b; }(); }
    int a, b;
#ifdef CHECKED
    ~Box() { check(a); }
#endif
};
typedef struct { int size() { return 2; } } Pair;
void guarded() try { g(\"é\"); } catch (...) {}
int last(int x) { return x * 2; }
}
void end() {}
namespace deep {
    union U {
        INLINE int get() {
            return g([] {
                struct Local { int h() { return 3; } };
            });
        }
    };
}
";

const RUST_TEXT: &str = "\
#![allow(unused)]
use a::{b, c};
/// Adds é.
#[inline]
fn first<'a>(x: &'a u8) -> u8 { x + 1 }
mod outer {
    const N: u8 = if A { 1 } else { 2 };
    impl<T> Show for List<T> {
        fn show(&self) {
            g(\"two
lines\", '{', r#\"}\"#, |x| x * 2);
        }
        fn hide(&self) { fn inner() {} }
    }
    fn one() {} fn two() { v[0] }
}
fn last() { loop {} }
impl Zero for [u8; 4] {
    fn zero() {
        if a {
            b(); // }
        }
    }
    fn one() {}
}
";

/// What is typed or pasted. Most of it bears on the text around it.
const INSERTIONS: [&str; 51] = [
    "",
    " ",
    "\n",
    "\r",
    "\r\n",
    "\\",
    "x",
    "é",
    "1 + ",
    "g(x);",
    "{",
    "}",
    "{}",
    "\n}\n",
    "\n    }",
    " {\n    API int m() { a = 1; }\n}",
    "(",
    ")",
    "()",
    "[",
    "]",
    ";",
    ",",
    "=",
    "\"",
    "'",
    "\"s\"",
    "r#\"",
    "\"#",
    "R\"x(",
    ")x\"",
    "/*",
    "*/",
    "//",
    "#",
    "\n#if A\n",
    "\n#if 0\n",
    "\n#else\n",
    "\n#endif\n",
    "\n#if B\nh();\n#endif\n",
    "API ",
    "API(x) ",
    "struct ",
    "namespace n ",
    "mod m ",
    "catch ",
    "requires ",
    "int v;",
    "int k(a) int a;",
    "int n() {}",
    "fn n() {}",
];

#[derive(Debug)]
struct Edit {
    at: prop::sample::Index,
    deleted: usize,
    inserted: &'static str,
    /// Otherwise a few edits would leave a text in which none is local any more.
    is_undone: bool,
}

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let deleted = prop_oneof![4 => Just(0), 2 => 1..4usize, 1 => 4..80usize];
    let edit = (any::<prop::sample::Index>(), deleted, prop::sample::select(&INSERTIONS), prop::bool::weighted(0.6));
    let edit = edit.prop_map(|(at, deleted, inserted, is_undone)| Edit { at, deleted, inserted, is_undone });
    prop::collection::vec(edit, 1..10)
}

/// Also of what the next edit will go by, since an outline may show a wrong cut only much later.
#[track_caller]
fn assert_as_fresh(outliner: &mut Outliner, text: &str) {
    let cuts = |outliner: &Outliner| {
        Vec::from_iter(outliner.declarations.iter().map(|ParsedDeclaration { declaration, .. }| {
            let Declaration { extent, code, enclosure, is_separable } = declaration;
            (extent.clone(), code.clone(), enclosure.opening.clone(), *is_separable)
        }))
    };
    let mut fresh = Outliner::new(outliner.language);
    assert_eq!(outliner.outline(text), fresh.outline(text), "in {text}");
    assert_eq!((cuts(outliner), outliner.was_repaired), (cuts(&fresh), fresh.was_repaired), "in {text}");
}

fn assert_edits_as_fresh(language: Language, original: &str, edits: &[Edit]) {
    let mut outliner = Outliner::new(language);
    let mut text = original.to_owned();
    outliner.outline(&text);
    for edit in edits {
        let start = text.floor_char_boundary(edit.at.index(text.len() + 1));
        let mut edited = text.clone();
        edited.replace_range(start..text.floor_char_boundary(start + edit.deleted), edit.inserted);
        assert_as_fresh(&mut outliner, &edited);
        assert_folding_changes_nothing(language, &edited);
        if edit.is_undone {
            assert_as_fresh(&mut outliner, &text);
        } else {
            text = edited;
        }
    }
}

/// The text with form feeds for its margins. No token moves, but none is indented, and so no block is folded.
fn without_indentation(text: &str) -> String {
    let mut flat = String::new();
    for line in text.split_inclusive(['\n', '\r']) {
        let code = line.trim_start_matches([' ', '\t']);
        flat += &"\x0c".repeat(line.len() - code.len());
        flat += code;
    }
    flat
}

/// Compares all that the parser is given, unless the text needs a repair, which does go by the indentation.
#[track_caller]
fn assert_folding_changes_nothing(language: Language, text: &str) {
    let read = |text: &str| {
        let prepared = prepare::whole(text, language);
        let declarations = declarations::split(&prepared.tokens, &prepared.bytes, &Arc::default(), language);
        let cuts = Vec::from_iter(declarations.into_iter().map(|cut| (cut.extent, cut.code, cut.is_separable)));
        // A literal keeps its margins.
        let code = String::from_utf8_lossy(&prepared.bytes).replace(['\t', '\x0c'], " ");
        (!prepared.was_repaired).then_some((code, cuts))
    };
    assert_eq!(read(text), read(&without_indentation(text)), "in {text}");
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn edits_of_c_end_where_a_fresh_outline_does(edits in edits()) {
        assert_edits_as_fresh(C, C_TEXT, &edits);
    }

    #[test]
    fn edits_of_cpp_end_where_a_fresh_outline_does(edits in edits()) {
        assert_edits_as_fresh(Cpp, CPP_TEXT, &edits);
    }

    #[test]
    fn edits_of_rust_end_where_a_fresh_outline_does(edits in edits()) {
        assert_edits_as_fresh(Rust, RUST_TEXT, &edits);
    }
}

#[test]
fn a_literal_can_be_closed_from_a_later_declaration() {
    for (language, text, closing) in [
        (C, "int a() { \" } int b() { HERE }\nint c() {}", "\""),
        (Cpp, "int a() { R\"x( \" }\nint b() { HERE }\nint c() {}", "/* )x\" */"),
        (Rust, "fn a() { r#\"\" }\nfn b() { HERE }\nfn c() {}", "/* \"# */"),
        (Rust, "const A: char = ';HERE fn b() {}", "'x'"),
    ] {
        let mut outliner = Outliner::new(language);
        outliner.outline(text);
        assert_as_fresh(&mut outliner, &text.replace("HERE", closing));
    }
}

#[test]
fn no_scope_is_folded() {
    let inside = "{\n    API int f() { a = 1; }\n    API int g() {}\n};";
    for header in ["class A", "struct A", "union A", "namespace n API(x)", "extern \"C\"", "struct [ ; ]"] {
        assert_folding_changes_nothing(Cpp, &format!("{header} {inside}"));
    }
    let inside = "{\n    fn f() {}\n    fn g() {}\n}";
    for header in ["mod m", "trait T", "impl A", "impl A for [u8; 4]", "impl A for [u8; { N }]"] {
        assert_folding_changes_nothing(Rust, &format!("{header} {inside}"));
    }
    assert_folding_changes_nothing(Rust, &format!("mod ( }} {inside} {{ )"));
    assert_folding_changes_nothing(Cpp, "struct [ { x {\n    a = 1;\n} } ] { int f() {} };");
}

#[test]
fn a_whole_pass_lists_no_tokens_of_sound_bodies() {
    let text = "void a() {\n  if (x) {\n#if A\n    g();\n#endif\n  }\n}\nvoid b() {\n  h(\n}\n";
    let tokens = Vec::from_iter(prepare::whole(text, C).tokens.iter().map(|token| token.text));
    let folded = "if (x) {\n#if A\n    g();\n#endif\n  }";
    assert_eq!(tokens, ["void", "a", "(", ")", "{", folded, "}", "void", "b", "(", ")", "{", "h", "(", ")", "}"]);
}

#[derive(Debug, PartialEq)]
struct Work {
    whole_passes: usize,
    parses: usize,
}

/// What it takes to follow the text from one version to the next.
fn work(outliner: &mut Outliner, text: &str) -> Work {
    (outliner.whole_passes, outliner.parser.parses) = (0, 0);
    assert_as_fresh(outliner, text);
    Work { whole_passes: outliner.whole_passes, parses: outliner.parser.parses }
}

#[test]
fn an_edit_in_a_function_reads_only_that_function() {
    for (language, text, old, new) in [
        (C, C_TEXT, "*p << 1", "g(*p) << 1"),
        (C, C_TEXT, "API int twice", "API long thrice"),
        (C, C_TEXT, "{ return a; }", "{ if (b) { return a; } }"),
        (C, C_TEXT, "int last", "int added(void) {}\nint last"),
        (Cpp, CPP_TEXT, "return 1", "return 1 + 2"),
        (Cpp, CPP_TEXT, "a + b", "a + "),
        (Rust, RUST_TEXT, "x * 2", "x * \"{\".len()"),
    ] {
        let mut outliner = Outliner::new(language);
        outliner.outline(text);
        assert_eq!(work(&mut outliner, &text.replace(old, new)), Work { whole_passes: 0, parses: 1 }, "{new}");
    }
}

#[test]
fn an_unpaired_bracket_parses_only_its_function() {
    let mut outliner = Outliner::new(C);
    outliner.outline(C_TEXT);
    assert_eq!(work(&mut outliner, &C_TEXT.replace("*p << 1", "g(*p << 1")), Work { whole_passes: 1, parses: 1 });
}

#[test]
fn what_an_open_comment_hid_is_not_parsed_again() {
    let mut outliner = Outliner::new(Rust);
    outliner.outline(RUST_TEXT);
    outliner.outline(&RUST_TEXT.replace("mod outer", "/* mod outer"));
    assert_eq!(work(&mut outliner, &RUST_TEXT.replace("mod outer", "/* */ mod outer")).parses, 0);
}

#[test]
fn old_versions_of_a_function_are_forgotten() {
    let mut outliner = Outliner::new(C);
    let version = |number: usize| format!("int f() {{ return {number}; }}");
    for number in 0..10 {
        outliner.outline(&version(number));
    }
    assert_eq!(work(&mut outliner, &version(0)).parses, 1);
}
