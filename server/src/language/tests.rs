use std::path::Path;

use super::Language::{C, Cpp, Rust};
use super::*;

/// Each function as `NAME(SIGNATURE)`, then its trait if it has one and `generic` if it is.
#[track_caller]
fn check(language: Language, text: &str, expected: &[&str]) {
    let outline = Outliner::new(language).outline(text);
    let found = outline.functions.iter().map(|function| {
        let name = text[function.name_range.clone()].replace(' ', "");
        assert!(function.name.replace(' ', "").ends_with(name.trim_start_matches("r#")), "{name} in {function:?}");
        let trait_name = function.trait_name.as_ref().map(|name| format!(" as {name}")).unwrap_or_default();
        let generic = if function.is_generic { " generic" } else { "" };
        format!("{}{}{trait_name}{generic}", function.name, function.signature)
    });
    assert_eq!(found.collect::<Vec<_>>(), expected, "in {text}");
}

/// The first function's ops, loop header ops, call exprs, branches and address exprs.
#[track_caller]
fn check_counts(language: Language, text: &str, expected: [u32; 5]) {
    let found = Outliner::new(language).outline(text).functions[0].counts;
    let found = [found.ops, found.loop_header_ops, found.call_exprs, found.branches, found.address_exprs];
    assert_eq!(found, expected, "in {text}");
}

#[test]
fn rust_names_are_qualified_within_the_file() {
    check(Rust, "mod a { pub fn f(x: u32, (p, q): (u8, u8)) { fn g() {} } }", &["a::f(u32, (u8, u8))", "a::f::g()"]);
    check(Rust, "impl<'a> Parser<'a> { fn next(&mut self) {} }", &["Parser::next(&mut self)"]);
    check(Rust, "impl<T> x::List<T> { fn a(mut self) { fn b() {} } }", &["List::a(self) generic", "List::a::b()"]);
    check(Rust, "trait T { fn a(&self); fn b(&self) {} }", &["T::b(&self) generic"]);
    check(
        Rust,
        "impl fmt::Debug for P { fn fmt(&self) {} } impl Display for &P { fn fmt(&self) {} }",
        &["P::fmt(&self) as fmt::Debug", "P::fmt(&self) as Display"],
    );
    check(Rust, "fn r#match(f: impl Fn(\n u8,\n)) {} extern \"C\" { fn g(); }", &["match(impl Fn(u8)) generic"]);
    check(Rust, "macro_rules! m { () => { fn f() {} } } m!();", &[]);
}

#[test]
fn c_declarators() {
    check(C, "int sum(const int*p, int n) {} int g(int);", &["sum(const int *, int)"]);
    check(C, "int (*fp(void))(int) {} static char **(g)(int (*f)(int x), ...) {}", &["fp()", "g(int (*)(int), ...)"]);
    check(C, "int old(a, b, c, d) char *b, c; long a; { return 0; }", &["old(long, char *, char, int)"]);
    check(C, "struct s *f(char *const v[]) { each(a, b) { g(); } }", &["f(char *const[])"]);
}

#[test]
fn cpp_names() {
    let class = "namespace ns { struct W { W() : n(1) {} ~W() {} int a() const & {} void b() = delete;
        W(W &&) = default; operator const char *() const {} friend W operator + (W a, W b) {} }; }";
    let members = ["ns::W::W()", "ns::W::~W()", "ns::W::a() const &", "ns::W::operator const char *() const"];
    check(Cpp, class, &[&members[..], &["ns::operator+(W, W)"]].concat());
    check(Cpp, "W::~W() {} int W::out(int x = 3) const {}", &["W::~W()", "W::out(int) const"]);
    check(Cpp, "W::operator bool() {} int &W::operator()(int) {}", &["W::operator bool()", "W::operator()(int)"]);
    check(Cpp, "namespace a::b { namespace { void f() try {} catch (...) {} } }", &["a::b::f()"]);
    check(Cpp, "void f() { struct L { void g() {} }; }", &["f()", "f::L::g()"]);
    check(Cpp, "template<class T> T sum(const std::vector<T>&v) {}", &["sum(const std::vector<T> &) generic"]);
    check(Cpp, "template<class T> struct B { void f() {} };", &["B::f() generic"]);
    check(Cpp, "template<class T> void B<T>::g() {} void h(auto x) {}", &["B::g() generic", "h(auto) generic"]);
}

#[test]
fn braces_that_do_not_end_a_declaration() {
    check(C, "struct s { int a; } *f(void) {} int v[] = {1}, w[] = {2}; int g(void) {}", &["f()", "g()"]);
    check(Cpp, "struct A { A() : a{1}, b{2} {} };", &["A::A()"]);
    check(Cpp, "template<class T> requires requires (T t) { t + 1; } void f(T t) {}", &["f(T) generic"]);
    check(Cpp, "template<class T> void f(T t) requires (A<T>) {} struct S { S() {} };", &["f(T) generic", "S::S()"]);
    check(Cpp, "typedef struct A { void f() {} } B; static struct { void g() {} } c;", &["A::f()", "g()"]);
    check(Rust, "const A: u8 = if b { 1 } else { fn f() {} 2 }; static B: C = c(|| { fn g() {} });", &["f()", "g()"]);
}

#[test]
fn macros_around_declarations() {
    check(C, "PUBLIC(char *) print(const J *j) {} PUBLIC(J *) parse(void) {}", &["print(const J *)", "parse()"]);
    check(C, "static void *CDECL get(size_t n) {} INLINE U32 hash(U32 x) {}", &["get(size_t)", "hash(U32)"]);
    check(C, "GEN(a, 1) GEN(b, 2)\nGEN(c,\n 3)\nint f(void) {}\nGEN(d, 4)", &["f()"]);
    check(C, "BYTE MD5(BYTE b) {} int PREFIX(g)(int x) {}", &["MD5(BYTE)"]);
    check(Cpp, "class API N : public M { public: N() {} int f() const NOEXCEPT {} };", &["N::N()", "N::f() const"]);
    check(Cpp, "struct N { INLINE N(int x) NOEXCEPT : a(x) {} };", &["N::N(int)"]);
    check(Cpp, "BEGIN_NAMESPACE\nstruct RGB { RGB() {} };\nTEST(a, b) {}\nEND_NAMESPACE", &["RGB::RGB()"]);
}

#[test]
fn conditionals() {
    check(C, "#ifdef A\nint f(int a) {}\n#else\nint f(long a) {}\n#endif", &["f(int)", "f(long)"]);
    check(C, "#ifdef A\nint f(int a) {\n#else\nint f(long a) {\n#endif\n}\nint g() {}", &["f(int)", "g()"]);
    check(C, "#if 0\nit's (not code\n#endif\nint f() {}", &["f()"]);
    check(C, "#ifdef __cplusplus\nextern \"C\" {\n#endif\nint f() {}\n#ifdef __cplusplus\n}\n#endif", &["f()"]);
    check(C, "#define M(x) \\\r\n int g() { x\r\nint f() {}", &["f()"]);
}

#[test]
fn half_typed_text_spares_other_functions() {
    check(Rust, "fn a() {\n    if x {\n}\nfn b() {}\n", &["a()", "b()"]);
    check(Rust, "impl P {\n    fn a() {\n\n    fn b() {}\n}\nfn c() {}", &["P::a()", "P::b()", "c()"]);
    check(Rust, "fn a() {\n    g(\"x);\n}\nfn b() { \"}\"; }\n", &["a()", "b()"]);
    check(Rust, "impl P {\n    fn a() {\n        }\n    }\n    fn b() {}\n}", &["P::a()", "P::b()"]);
    check(Cpp, "namespace n {\nvoid a()\n  g();\n}\nvoid b() {}\n}", &["n::b()"]);
    check(C, "int a() {\nodd();\n  g();\n}\nint b() {\nint c() {}", &["a()", "b()", "c()"]);
    check(C, "int a() {\n  g(1,\nint b() {}\nint c() {", &["a()", "b()", "c()"]);
    check(Cpp, "namespace n {\nclass A {\npublic:\n  void f() {\n  void g() {}\n};\n}", &["n::A::f()", "n::A::g()"]);
}

#[test]
fn a_syntax_error_stays_in_its_declaration() {
    let rust = "impl P {\n    fn a(x) -> {}\n    fn new read: R) -> Self {\n        S { a }\n    }\n    fn b() {}\n}";
    let cpp = "namespace n {\nvoid a() {\n    char *s = { \"x\" ;\n    f();\n}\nstruct S { void b() {} };\n}";
    for (language, text, last) in [(Rust, rust, "P::b"), (Cpp, cpp, "n::S::b")] {
        assert_eq!(Outliner::new(language).outline(text).functions.last().unwrap().name, last);
    }
}

#[test]
fn literals_and_comments_hold_no_brackets() {
    check(Rust, "fn a<'x>() { ('{', 'é', r#\"\"{\"#); /* /* */ { */ }\n  fn b() {}", &["a()", "b()"]);
    check(Cpp, "void a() { f(1'000, '{', R\"x()\"{)x\"); }\n  void b() {}", &["a()", "b()"]);
}

#[test]
fn places_and_lines() {
    let text = "\u{feff}/// é\r\n#[inline]\r\n// x\r\n#[unsafe(no_mangle)]\r\nfn f() { g(|x| async { x }) }\rfn g() {}";
    let outline = Outliner::new(Rust).outline(text);
    let [f, g] = &outline.functions[..] else { panic!("{outline:?}") };
    assert!(text[f.range.clone()].starts_with("#[inline]"));
    assert_eq!(f.export_name.as_deref(), Some("f"));
    let closures: Vec<_> = f.closures.iter().map(|closure| (closure.kind, &text[closure.range.clone()])).collect();
    assert_eq!(closures, [(ClosureKind::Closure, "|x| async { x }"), (ClosureKind::AsyncBlock, "async { x }")]);
    assert_eq!(outline.line_of(g.name_range.start), 5);

    let text = "\u{feff}// a\rtemplate<class T>\rvoid f() { [] {}; }\rint g() {} int h() {}";
    let outline = Outliner::new(Cpp).outline(text);
    let f = &outline.functions[0];
    assert_eq!((outline.line_of(f.range.start), outline.line_of(f.name_range.start)), (2, 3));
    assert_eq!((outline.line_start(2), f.closures.len()), (Some(f.range.start), 1));
    assert_eq!(outline.functions.iter().map(|f| f.shares_line).collect::<Vec<_>>(), [false, true, true]);
}

#[test]
fn counts_in_c_and_cpp() {
    let sum = "int sum(const int *p, int n) { int s = 0; for (int i = 0; i < n; i++) s += p[i]; return s; }";
    check_counts(C, sum, [1, 1, 0, 1, 1]);
    check_counts(C, "int f(int a[2 + 1]) { x = -a <= b == !c; return a && b << 1 ? *p : q->r.s; }", [2, 0, 0, 1, 2]);
    check_counts(C, "void f() { do { g(&x); } while (n-- > 0); if (a) {} else if (b) {} }", [0, 1, 1, 3, 1]);
    check_counts(C, "void f() { switch (a % 2) { case 0: case 1: break; default: ; } }", [1, 0, 0, 3, 0]);
    check_counts(C, "void f() {\n#if A && B\n x++;\n#endif\n}", [1, 0, 0, 0, 0]);
    check_counts(Cpp, "W::W() : n(a + 1) { for (auto &x : g(v - 1)) x = static_cast<int>(y); }", [1, 1, 1, 1, 0]);
    check_counts(Cpp, "void f() { struct L { int g() { return a + b; } }; [&] { a *= 2; }(); }", [1, 0, 1, 0, 0]);
}

#[test]
fn counts_in_rust() {
    check_counts(Rust, "fn f() { for i in 0..n - 1 { s += v[i] * -*p; } loop {} }", [2, 1, 0, 2, 2]);
    check_counts(Rust, "fn f() { match a.b(&c)? { 1 | 2 => g(), _ => {} } }", [0, 0, 2, 3, 1]);
    check_counts(Rust, "fn f() { if let Some(x) = a && x > 1 {} fn g() { a + b } |y| y ^ 1; }", [2, 0, 0, 1, 0]);
    check_counts(Rust, "fn f() { m!(\"{}\", g(a + 1)? * v[0], -x, &y, n!(z), |p| *p); }", [2, 0, 1, 1, 3]);
}

#[test]
fn headers_are_cpp_only_if_they_show_it() {
    for (path, text, expected) in [
        ("a.h", "// class A\nextern \"C\" { [[gnu::cold]] int f(int class); }", Some(C)),
        ("a.h", "class A {};", Some(Cpp)),
        ("a.H", "std::string f();", Some(Cpp)),
        ("a.c", "class A {};", Some(C)),
        ("a.RS", "", Some(Rust)),
        ("a.wat", "", None),
    ] {
        assert_eq!(Language::of_file(Path::new(path), text), expected, "{path}: {text}");
    }
}

#[test]
fn deep_and_long_trees() {
    let (open, close) = ("(1 + ".repeat(20_000), ")".repeat(20_000));
    check_counts(C, &format!("int f() {{ return {open}1{close}; }}"), [20_000, 0, 0, 0, 0]);
    check_counts(Rust, &format!("fn f() {{ {open}1{close} }}"), [20_000, 0, 0, 0, 0]);
    check_counts(C, &format!("void f() {{ int t[] = {{ {} }}; }}", "1 | 2,\n".repeat(65_000)), [65_000, 0, 0, 0, 0]);
}

#[test]
fn typing_ends_where_a_fresh_outline_does() {
    for (language, before, typed, after) in [
        (Rust, "fn a() {}\n", "impl<T> P<T> {\n    fn é(&self) { g(\"é{\", '}', v[1] + 2) } // é\n}\n", "fn z() {}\n"),
        (
            Cpp,
            "int a() {}\n",
            "#if A\nclass API P {\n  int f() const { return R\"(é)\"[1]; }\n};\n#endif\n",
            "int z() {}",
        ),
    ] {
        let mut outliner = Outliner::new(language);
        for (end, _) in typed.char_indices() {
            let text = format!("{before}{}\n{after}", &typed[..end]);
            let outline = outliner.outline(&text);
            assert_eq!(outline.functions[0].name, "a");
            assert!(outline.functions.iter().all(|function| text.get(function.range.clone()).is_some()));
        }
        let text = format!("{before}{typed}\n{after}");
        assert_eq!(outliner.outline(&text), Outliner::new(language).outline(&text));
    }
}

#[test]
fn parameters_are_told_apart_and_only_plain_ones_are_scalars() {
    let types = ["&[u8; 1<<4]", "u8", "[u8; 8>>1]", "Map<u8, fn() -> u8>", "&mut u8", "&dyn Fn() -> u8", "*mut T"];
    let outline = Outliner::new(Rust).outline(&format!("fn f(_: {}) {{}}", types.join(", _: ")));
    assert_eq!(outline.functions[0].parameter_types(), types);
    assert_eq!(Vec::from_iter(types.into_iter().filter(|ty| Rust.is_scalar(ty))), ["u8", "*mut T"]);
}
