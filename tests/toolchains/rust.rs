//! Rust, compiled by cargo and rustc.

use serde_json::json;

use crate::support::{Project, assert_same_bodies, case, four_counts, function, names};
use crate::{compile, settled, states, tool, tree, trusted};

const ADD: &str = "pub fn add(a: u32, b: u32) -> u32 { a.wrapping_add(b) }\n";

pub fn manifest(name: &str, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n{rest}")
}

#[test]
fn the_traps_of_a_library() {
    let project = Project::new(&[]);
    for (name, stored) in
        [("Cargo.toml", "manifest.toml"), ("src/lib.rs", "src/lib.rs"), ("src/util.rs", "src/util.rs")]
    {
        project.write(name, case(&format!("rust/{stored}")));
    }
    let before = tree(&project.root);
    let report = project.report(&[]);
    assert_eq!(tree(&project.root), before);

    let found = states(&report);
    let expected = [
        "tiny inlined standalone",
        "inl inlined standalone",
        "generic_unused not_emitted without counts",
        "dead not_emitted standalone",
        "calls measured",
        "same1 measured",
        "same2 merged",
        "b64 measured",
        "asy2 measured",
        "P::len measured",
        "exported measured",
        "helper inlined standalone",
    ];
    assert!(expected.iter().all(|state| found.iter().any(|found| found == state)), "{found:#?}");
    assert_eq!(function(&report, "same2")["same_as"], "same1");
    assert_eq!(function(&report, "same2")["counts"], function(&report, "same1")["counts"]);
    assert_eq!(function(&report, "b64")["line"], 20);
    // The closure is listed under its function.
    assert_eq!(function(&report, "boxed")["instances"].as_array().unwrap().len(), 2);
    assert!(names(&report).iter().all(|name| !name.contains("closure")));

    compile(&project, &tool("cargo"), "build --release --target wasm32-unknown-unknown");
    let plain = project.report(&["../target/wasm32-unknown-unknown/release/libdemo.rlib"]);
    assert_same_bodies(&report, &plain);
}

#[test]
fn a_small_function_in_a_lone_file() {
    let report = Project::new(&[("add.rs", "pub fn add(a: u32, b: u32) -> u32 { a + b }")]).report(&[]);
    assert_eq!(states(&report), ["add not_emitted standalone"]);
    assert_eq!(four_counts(function(&report, "add")), [2, 1, 0, 0]);
    assert_eq!(report["totals"]["functions"], 0);
}

#[test]
fn a_workspace_with_features_a_build_script_a_proc_macro_and_every_kind_of_target() {
    let run = |body: &str| format!("#[inline(never)]\npub fn run(x: u32) -> u32 {{ {body} }}\n");
    let project = Project::new(&[
        (
            "Cargo.toml",
            "[workspace]\nmembers = [\"one\", \"two\", \"same\"]\nresolver = \"2\"\n[profile.release]\nlto = true\nopt-level = \"s\"",
        ),
        ("irlens.toml", "[cargo]\nfeatures = [\"mask\"]"),
        ("same/Cargo.toml", &manifest("same", "[lib]\nproc-macro = true")),
        (
            "same/src/lib.rs",
            "use proc_macro::TokenStream;\n#[proc_macro]\npub fn same(input: TokenStream) -> TokenStream { input }",
        ),
        ("one/Cargo.toml", &manifest("one", "[features]\nmask = []\n[dependencies]\nsame = { path = \"../same\" }")),
        (
            "one/build.rs",
            "fn main() { std::fs::write(std::env::var(\"OUT_DIR\").unwrap() + \"/k.rs\", \"7\").unwrap(); }",
        ),
        (
            "one/src/lib.rs",
            &run(
                "same::same!(x ^ include!(concat!(env!(\"OUT_DIR\"), \"/k.rs\"))) & if cfg!(feature = \"mask\") { 0xff0f } else { !0 }",
            ),
        ),
        ("one/src/main.rs", "fn main() { std::hint::black_box(one::run(1)); }"),
        ("two/Cargo.toml", &manifest("two", "[lib]\ncrate-type = [\"cdylib\"]")),
        ("two/src/lib.rs", &format!("#[no_mangle]\n{}", run("x ^ 1"))),
    ]);
    let before = tree(&project.root);
    let report = project.report(&[]);
    assert_eq!(tree(&project.root), before);
    let first_in = |path: &str| {
        &report["files"].as_array().unwrap().iter().find(|file| file["path"] == path).unwrap()["functions"][0]
    };
    assert_eq!(four_counts(first_in("one/src/lib.rs")), [2, 4, 0, 0]);
    assert_eq!(four_counts(first_in("two/src/lib.rs")), [2, 2, 0, 0]);
    assert_eq!(first_in("one/src/main.rs")["state"], "measured");
    assert_eq!([&first_in("one/build.rs")["state"], &first_in("same/src/lib.rs")["state"]], ["unbuilt", "unbuilt"]);
    assert_eq!(report["files"][1]["build"]["optimization"], "Os");
    assert_eq!(project.run(&["report", "one/build.rs"]).status, 2);
}

#[test]
fn a_wasm_bindgen_crate_hides_its_descriptions() {
    let project = Project::new(&[
        (
            "Cargo.toml",
            &manifest("bound", "[lib]\ncrate-type = [\"cdylib\"]\n[dependencies]\nwasm-bindgen = \"0.2.100\""),
        ),
        ("src/lib.rs", &format!("use wasm_bindgen::prelude::*;\n#[wasm_bindgen]\n{ADD}")),
    ]);
    let report = project.report(&[]);
    assert_eq!(names(&report), ["add"]);
    assert_eq!(four_counts(function(&report, "add")), [2, 1, 0, 0]);
    assert!(!report.to_string().contains("__wbindgen_describe"));

    // The body is a shim at the attribute, into which the function is inlined.
    let shown = project.run(&["show", "src/lib.rs", "add", "--format", "json"]).json();
    assert_eq!(shown["costliest_lines"][0]["line"], 3, "{shown}");
}

#[test]
fn an_unsaved_module_is_compiled_and_its_file_left_alone() {
    let root = "mod math;\n#[inline(never)]\npub fn twice(x: u32) -> u32 { math::add(x, 9) }\n";
    let project = Project::new(&[("Cargo.toml", &manifest("demo", "")), ("src/lib.rs", root), ("src/math.rs", ADD)]);
    let before = tree(&project.root);
    let (root_uri, math_uri) = (project.uri("src/lib.rs"), project.uri("src/math.rs"));
    let mut client = trusted(&project, json!({ "build": { "debounceMs": 0 } }));
    client.open(&root_uri, root);
    client.open(&math_uri, ADD);
    assert_eq!(settled(&mut client, &root_uri), ["2: 2 blocks · 2 insts · 0 calls · 0 addr ops"]);

    client.set_text(&math_uri, &format!("\n{}", ADD.replace("(b)", "(b) ^ 5")));
    assert_eq!(settled(&mut client, &root_uri), ["2: 2 blocks · 4 insts (+2) · 0 calls · 0 addr ops"]);
    // Its own baseline may still have to be built, so the delta can follow the counts.
    let expected = ["1: 2 blocks · 3 insts (+2) · 0 calls · 0 addr ops · inlined into twice"];
    client.titles_when(&math_uri, |titles| titles == expected);
    let hover = client.hover(&math_uri, (1, 8)).unwrap();
    assert!(["`twice`", "wasm32-unknown-unknown", "O3", "rustc 1."].iter().all(|part| hover.contains(part)), "{hover}");
    assert_eq!(tree(&project.root), before);
}

#[test]
fn a_missing_target_comes_with_the_command_that_installs_it() {
    let project = Project::new(&[("add.rs", ADD), ("irlens.toml", "[cargo]\ntarget = \"wasm64-unknown-unknown\"")]);
    let output = project.run(&["report", "--format", "json"]);
    assert_eq!((output.status, &function(&output.json(), "add")["reason"]), (2, &json!("no wasm32 target")));
    assert!(
        output.stderr.contains("target add wasm64-unknown-unknown") || output.stderr.contains("rust-std-wasm64"),
        "{}",
        output.stderr
    );
}
