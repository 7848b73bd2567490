use super::*;
use crate::language::{Language, Outliner};

fn skeleton_of(text: &str, language: Language) -> Skeleton {
    Skeleton::of(text, &Outliner::new(language).outline(text))
}

/// Each line without the spaces that do not matter.
fn lines_of(text: &str) -> Vec<String> {
    text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect()
}

/// Cuts all that can be cut, in the text as it is and as Windows saves it.
#[track_caller]
fn check_cut(language: Language, text: &str, expected: &str) {
    for (mark, line_end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let text = format!("{mark}{}", text.replace('\n', line_end));
        let skeleton = skeleton_of(&text, language);
        assert!(!skeleton.functions.is_empty());
        let cuts = skeleton.functions.iter().filter_map(|function| function.cut.clone()).collect();
        assert_eq!(lines_of(&skeleton.replace(&text, cuts)), lines_of(&format!("{mark}{expected}")));
    }
}

#[test]
fn a_function_of_c_becomes_a_declaration() {
    check_cut(Language::C, "API(int) f(int a) {\n  return a; /* } */\n} int x;", "API(int) f(int a) ;\n\n int x;");
    check_cut(Language::C, "int f(a, b)\nint a; char *b;\n{ return a; }\nint x;", "int f();\n\n\nint x;");
}

#[test]
fn directives_outlast_the_body_that_they_stand_in() {
    check_cut(
        Language::C,
        "void f() {\n#if A\n#define B \\\n 1\n#pragma unroll\nfor (;;);\n#endif\n}\nint x;",
        "void f() ;\n#if A\n#define B \\\n 1\n\n\n#endif\n\nint x;",
    );
    for whole in ["void f() {\n#include \"body.h\"\n}", "#if A\nvoid f() {\n#else\nvoid f(int a) {\n#endif\n}"] {
        check_cut(Language::C, whole, whole);
    }
}

#[test]
fn a_member_that_is_defined_outside_its_class_goes_altogether() {
    check_cut(
        Language::Cpp,
        "namespace n {\nA::A(int a)\n : a{a} {}\nA::~A() {}\nbool operator==(A, A) { return true; }\n}",
        "namespace n {\n;\n\n;\nbool operator==(A, A) ;\n}",
    );
    check_cut(Language::Cpp, "auto f() -> int { struct L { void g() {} }; return 1; }", "auto f() -> int ;");
}

#[test]
fn what_its_callers_need_to_compile_stays() {
    let text = "auto f() { return 1; }\ntemplate <class T> T g(T t) { return t; }\nstruct S { int h() { return 1; } };";
    check_cut(Language::Cpp, text, text);
}

#[test]
fn the_attribute_follows_what_must_come_first() {
    let text = "template <class T, int N = (1 > 0)> [[nodiscard]] T g(T t) { return t; }";
    let skeleton = skeleton_of(text, Language::Cpp);
    let marked = skeleton.replace(text, vec![Replacement::mark_as_used(skeleton.functions[0].attribute_place)]);
    assert_eq!(lines_of(&marked), [text.replace("T g", "__attribute__((__used__)) T g")]);
}

#[test]
fn scopes_and_hidden_specifiers_are_seen() {
    let text =
        "extern \"C\" {\nLOCAL int a() {}\n}\nnamespace { void b() {} struct S { void c() {} }; }\nvoid d() {}\n";
    let functions = skeleton_of(text, Language::Cpp).functions;
    let scopes = Vec::from_iter(functions.iter().map(|function| function.scope));
    assert_eq!(scopes, [Scope::Open, Scope::AnonymousNamespace, Scope::Class, Scope::Open]);
    assert_eq!(functions[0].specifiers, ["LOCAL", "int"]);
}

#[test]
fn variables_are_told_from_constants_types_and_functions() {
    let text = "static int a = f(1, x), b[N];\nstatic const char *c;\nstatic struct { int x; } d = { y };\n\
                static void (*e)(int);\nstatic const int no = 1;\nstatic char *const nor;\nstatic int g(int z);\n\
                typedef int t;\nstruct s { int m; };";
    let names = skeleton_of(text, Language::C).variables.into_iter().flat_map(|variable| variable.names);
    assert_eq!(Vec::from_iter(names), ["a", "b", "c", "d", "e"]);
}

#[test]
fn no_line_moves_in_a_half_typed_text() {
    let whole = "#include <a>\nstatic int é = 1;\nnamespace n {\nA::A() : a{1} {\n#if X\n  f(\"}\");\n#endif\n}\n\
                 template <class T> [[x]] T g() { struct L { void h() {} }; }\n}\nint k(a) int a; {\n}\n";
    for (offset, character) in whole.char_indices() {
        let (before, after) = (&whole[..offset], &whole[offset + character.len_utf8()..]);
        for text in [before.to_owned(), format!("{before}{after}")] {
            let skeleton = skeleton_of(&text, Language::Cpp);
            let mut replacements = Vec::new();
            for function in &skeleton.functions {
                replacements.extend(function.cut.clone());
                replacements.push(Replacement::mark_as_used(function.attribute_place));
            }
            assert_eq!(skeleton.replace(&text, replacements).matches('\n').count(), text.matches('\n').count());
        }
    }
}
