//! The details that rest on DWARF, relocations and symbols.

use serde_json::{Value, json};

use crate::support::{Project, function};
use crate::{compile, settled, tool, trusted};

const METHODS: &str = "#include <stdlib.h>
int table[64];
static inline int look_up(int x) { return table[x]; }
struct Big { int a[8]; };
struct W { int n; void *data; int sum(const int *p); Big big(const int *p); void grow(); };
int W::sum(const int *p) {
  int t = look_up(*p);
  return t + n;
}
Big W::big(const int *p) { Big b; b.a[0] = n; b.a[1] = *p; return b; }
void W::grow() { data = malloc(n); }
";

fn classes(report: &Value, name: &str) -> [u64; 3] {
    ["global", "this", "param"].map(|class| function(report, name)["details"]["address"][class].as_u64().unwrap())
}

#[test]
fn methods_of_cpp() {
    let project = Project::new(&[("w.cpp", METHODS)]);
    let report = project.report(&["--details"]);
    assert_eq!(classes(&report, "W::sum"), [1, 1, 1]);
    // The pointer to the result comes before `this`, and takes the two stores.
    assert_eq!(classes(&report, "W::big"), [0, 1, 3]);
    assert_eq!(function(&report, "W::grow")["details"]["callees"][0]["mark"], "allocates");

    let sum = function(&report, "W::sum");
    let inlining = &sum["details"]["inlining"];
    assert_eq!((&inlining["inlined_calls"], &inlining["callees"][0]["name"]), (&json!(1), &json!("look_up")));
    assert_eq!(
        inlining["own_insts"].as_u64().unwrap() + inlining["inlined_insts"].as_u64().unwrap(),
        sum["counts"]["insts"]
    );

    let listing = project.run(&["show", "w.cpp", "sum", "--ir"]).stdout;
    assert!(listing.contains("  ;; 7: int t = look_up(*p);  (inlined: look_up, w.cpp:3)\n"), "{listing}");
    assert!(listing.contains("  ;; 8: return t + n;\n") && listing.contains("relocated"), "{listing}");
}

#[test]
fn a_linked_binary_leads_back_to_its_source() {
    let project = Project::new(&[(
        "a.c",
        "int twice(int x) {\n  return x * 2;\n}\nint more(int x) {\n  return twice(x) + 1;\n}\n",
    )]);
    let clang = tool("clang");
    for version in [4, 5] {
        compile(&project, &clang, &format!("--target=wasm32 -O2 -gdwarf-{version} -c a.c -o a.o"));
        compile(
            &project,
            &clang,
            "--target=wasm32 -nostdlib -Wl,--no-entry,--export=twice,--export=more a.o -o a.wasm",
        );
        let shown = project.run(&["show", "a.wasm", "twice", "--format", "json"]).json();
        assert_eq!(shown["details"]["inlined_into"], json!(["more"]));
        let lines = shown["costliest_lines"].as_array().unwrap();
        assert!(lines.iter().any(|cost| cost["path"] == "a.c" && cost["line"] == 2), "{shown}");
    }
}

#[test]
fn the_view_quotes_an_unsaved_buffer() {
    let project = Project::new(&[("a.c", "")]);
    let (mut client, uri) = (trusted(&project, json!({})), project.uri("a.c"));
    client.open(&uri, "int first(const int *p) {\n  return *p;\n}\n");
    settled(&mut client, &uri);
    let view = client.execute("irlens.showFunction", json!([{ "uri": uri, "name": "first" }]));
    let lines: Vec<&str> = view["text"].as_str().unwrap().lines().collect();
    let load = lines.iter().position(|line| line.contains("= i32.load")).unwrap();
    assert_eq!(lines[load - 1], "  ;; 2: return *p;");
    assert!(view["sources"].as_array().unwrap().contains(&json!({ "line": load, "uri": uri, "sourceLine": 1 })));
}

#[test]
fn methods_and_generics_of_rust() {
    let source = "pub struct S(u32);
impl S {
    #[inline(never)] pub fn add(&self, other: &u32) -> u32 { self.0.wrapping_add(*other) }
    #[inline(never)] pub fn three(&self) -> (u32, u32, u32) { (self.0, 7, 9) }
}
#[inline(never)] fn cube<T: Into<u64>>(x: T) -> u64 { x.into().wrapping_pow(3) }
#[inline(never)] pub fn pick(v: &[u32], i: usize) -> u64 { cube(v[i]) ^ cube(i as u8) }
";
    let manifest = "[package]\nname = \"a\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let report = Project::new(&[("Cargo.toml", manifest), ("src/lib.rs", source)]).report(&["--details"]);
    assert_eq!(classes(&report, "S::add"), [0, 1, 1]);
    assert_eq!(classes(&report, "S::three")[1], 1);
    assert_eq!(function(&report, "pick")["details"]["callees"][0]["mark"], "panics");

    let cube = function(&report, "cube");
    assert_eq!(cube.get("details"), None);
    for instance in [0, 1] {
        assert_eq!(cube["instances"][instance]["details"]["callers"], json!([{ "name": "a::pick", "sites": 1 }]));
    }
}

#[test]
fn a_dropped_receiver_or_an_empty_result_does_not_move_this() {
    let rust = "pub struct Q(u32); pub struct E; pub struct Z;
        impl Q { #[inline(never)] pub fn empty(&mut self, n: u32) -> E { self.0 = n; E } }
        impl Z { #[inline(never)] pub fn sizeless(self, o: &u32) -> u32 { *o } }";
    let cpp = "namespace { struct U { __attribute__((noinline)) int m(int *q) { return *q; } }; }
        int c(int *q) { return U().m(q) + 1; }";
    let report = Project::new(&[("a.rs", rust), ("u.cpp", cpp)]).report(&["--details", "--filter", "::"]);
    let classes =
        |function: &serde_json::Value| ["this", "param"].map(|class| function["details"]["address"][class].clone());
    assert_eq!(
        crate::support::functions(&report).into_iter().map(classes).collect::<Vec<_>>(),
        [[1, 0], [0, 1], [0, 1]]
    );
}

#[test]
fn an_offset_into_an_aligned_frame_is_a_stack_address() {
    let project = Project::new(&[("a.c", "void use(char *); void k(void) { char b[32]; use(b); use(b + 1); }")]);
    assert_eq!(function(&project.report(&["--details"]), "k")["details"]["calls"]["local_address_arg"], 2);
}

#[test]
fn a_standalone_body_retains_nothing() {
    let report = Project::new(&[("a.c", "static int unused(int x) { return x + 1; }")]).report(&["--details"]);
    let details = &function(&report, "unused")["details"];
    assert!(
        details["retained_bytes"].is_null() && details["path"].is_null() && details["call_graph_limit"].is_string()
    );
}
