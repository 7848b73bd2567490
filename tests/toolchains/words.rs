//! What a lens and a hover say of the kinds of function that a newcomer meets first.

use serde_json::{Value, json};

use crate::support::{Client, Project};
use crate::{settled, trusted};

const RUST: &str = "pub fn add(left: u64, right: u64) -> u64 { left + right }
fn helper(values: &[u32], i: usize) -> u32 { values[i] }
fn idle(a: u32) -> u32 { a + 7 }
#[inline(never)] pub fn boxed(n: u32) -> Box<dyn Fn(u32) -> u32> { Box::new(move |x| x * n) }
#[inline(never)] pub fn many(a: &[u32], b: &[u32], i: &[usize; 20]) -> u32 {
    let mut total = helper(a, i[0]);
LINES    total
}
#[test]
fn it_works() { assert_eq!(add(2, 2), 4); }
";

const CPP: &str = "#define GET(n) int get##n(int *p) { return p[n]; }
GET(1) GET(2) GET(3)
struct Shape { virtual ~Shape(); };
Shape::~Shape() {}
void each(int (*)(int));
void run() { each([](int x) { return x + 1; }); }
";

fn open(project: &Project, name: &str, text: &str) -> (Client, String) {
    let mut client = trusted(project, json!({ "lens": { "counts": ["insts"] } }));
    let uri = project.uri(name);
    client.open(&uri, text);
    (client, uri)
}

#[test]
fn a_report_counts_functions_and_bodies_apart() {
    let project =
        Project::new(&[("a.c", "static int square(int x) { return x * x; }\nint f(int x) { return square(x); }")]);
    let table = project.run(&["report"]).stdout;
    assert!(table.starts_with("2 functions, compiled to 1 body: 1 instruction in "), "{table}");
}

#[test]
fn a_rust_lens_has_one_cause_and_a_hover_fits_the_screen() {
    let lines: String = (1..20).map(|number| format!("    total ^= b[i[{number}]];\n")).collect();
    let text = RUST.replace("LINES", &lines);
    let project = Project::new(&[("lib.rs", &text)]);
    let (mut client, uri) = open(&project, "lib.rs", &text);
    let titles = settled(&mut client, &uri);
    let ends = [
        "0: 1 inst · compiled into its callers",
        " · 1 bounds check · inlined into many",
        " · no caller after optimisation",
        " · includes its closure",
        " · 20 bounds checks",
    ];
    assert_eq!(titles.len(), ends.len(), "the test has no lens: {titles:?}");
    assert!(titles.iter().zip(ends).all(|(title, end)| title.ends_with(end)), "{titles:?}");

    client.set_text(&uri, &text.replace("b[i[19]]", "1"));
    client.titles_when(&uri, |titles| titles[4].ends_with(" · 19 bounds checks (-1)"));
    let hover = client.hover(&uri, (4, 25)).unwrap();
    let places = ["**Since the last save:**", "**Costs most:**", "**Findings**", "more findings in the details"]
        .map(|part| hover.find(part).unwrap_or_else(|| panic!("no {part} in {hover}")));
    assert!(places.is_sorted() && hover.lines().count() <= 20, "{hover}");
}

#[test]
fn generated_functions_share_a_lens_and_only_a_template_has_instances() {
    let project = Project::new(&[("a.cpp", CPP)]);
    let (mut client, uri) = open(&project, "a.cpp", CPP);
    let titles = settled(&mut client, &uri);
    // Each getter is one load.
    let ends = ["1: 3 insts · sum of 3 generated functions", " · sum of 2 versions", " · includes its lambda"];
    assert_eq!(titles.len(), ends.len(), "{titles:?}");
    assert!(titles.iter().zip(ends).all(|(title, end)| title.ends_with(end)), "{titles:?}");
    assert!(client.hover(&uri, (1, 1)).unwrap().contains("\n- `get3`: 1 instruction\n"));

    let at = json!({ "line": 1, "character": 1 });
    let request = json!({ "textDocument": { "uri": uri }, "range": { "start": at, "end": at }, "context": { "diagnostics": [] } });
    let actions = client.request("textDocument/codeAction", request);
    let names = actions.as_array().unwrap().iter().map(|action| action["arguments"][0]["name"].clone());
    assert_eq!(Value::from_iter(names), json!(["get1", "get2", "get3"]));

    // Now each is a load, a constant and a multiplication.
    client.set_text(&uri, &CPP.replace("p[n]", "p[n] * 7"));
    client.titles_when(&uri, |titles| titles[0] == "1: 9 insts (+6) · sum of 3 generated functions");
}

#[test]
fn a_report_names_each_build_and_warns_of_one_that_is_not_optimised() {
    let project = Project::new(&[
        ("a.c", "int f(int x) { return x + 1; }"),
        ("b.rs", "pub fn unused<T>(x: T) -> T { x }\n#[inline(never)] pub fn g(x: u32) -> u32 { x + 1 }"),
        ("irlens.toml", "clang.optimization = 'O0'"),
    ]);
    let table = project.run(&["report"]).stdout;
    assert!(table.contains("O0; and rustc") && table.contains("O0: not optimised"), "{table}");
    assert!(project.run(&["show", "b.rs", "unused"]).stdout.contains("`instantiate`"));
    project.write("b.rs", "pub fn g() -> u32 { \"x\" }");
    project.assert_refused(&["report", "b.rs"], "mismatched types: expected `u32`, found `&str`");
}

#[test]
fn a_diff_says_where_the_code_of_a_newly_inlined_function_is_counted() {
    let text = "static __attribute__((noinline)) int g(int x) { return x * x; }\nint f(int x) { return g(x) + 1; }";
    let project = Project::new(&[("old.c", text), ("new.c", &text.replace("noinline", "always_inline"))]);
    let table = project.run(&["diff", "old.c", "new.c"]).stdout;
    assert!(table.contains("The total's difference includes that code."), "{table}");
}

#[test]
fn a_chain_of_frames_says_which_were_given_up_by_a_tail_call() {
    let text =
        "__attribute__((noinline)) int g(int x) { volatile int a[99]; return a[x]; }\nint f(int x) { return g(x); }";
    let project = Project::new(&[("a.c", text), ("irlens.toml", "target = 'native'")]);
    let view = project.run(&["show", "a.c", "f"]).stdout;
    assert!(view.contains("(`f` by a tail call → `g` "), "{view}");
}
