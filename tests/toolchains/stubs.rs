//! Functions that call the parts of Rust's library which wasm32-unknown-unknown has only as stubs.

use serde_json::json;

use crate::support::{Project, four_counts, function, functions, schema_error};
use crate::{settled, trusted};

const MAIN: &str = "fn main() { for argument in std::env::args() { println!(\"{argument}\"); } }\n";

#[test]
fn a_main_that_is_optimised_away_says_why() {
    let project = Project::new(&[("main.rs", MAIN)]);
    let report = project.report(&[]);
    assert_eq!(schema_error("report", &report), None);
    assert_eq!(four_counts(function(&report, "main"))[1], 0);
    assert_eq!(function(&report, "main")["stubbed"], json!(["std::env::args"]));
    assert_eq!(report["files"][0]["build"].get("note"), None);
    let table = project.run(&["report"]).stdout;
    assert!(table.contains("main (std stubbed)") && table.contains("only stubs for std::env::args"), "{table}");

    let (mut client, uri) = (trusted(&project, json!({})), project.uri("main.rs"));
    client.open(&uri, MAIN);
    assert!(settled(&mut client, &uri)[0].ends_with(" · std stubbed"));
    let hover = client.hover(&uri, (0, 4)).unwrap();
    assert!(hover.contains("only stubs for `std::env::args`") && hover.contains("wasm32-wasip1"), "{hover}");
}

#[test]
fn only_the_functions_that_call_a_stub_are_marked() {
    let text = r#"use std::{env, fs::{self, File as Handle}, time::{Duration, Instant}};
        pub fn imported() -> bool { fs::read("a").is_ok() && Handle::open("b").is_ok() && fs::read("c").is_ok() }
        pub struct S;
        impl S { pub fn in_macro() -> String { format!("{:?}", Instant::now()) } }
        pub fn in_block() -> bool { use std::env::var; var("A").is_ok() } pub fn same_line() {}
        pub fn outer() { #[allow(unused)] fn inner() { env::vars(); } }
        pub fn real() -> (Duration, &'static str) { println!("std::env::args()"); (Duration::new(1, 0), env::consts::OS) }
        pub fn elsewhere() { #[cfg(unix)] let _ = Instant::now(); }
        #[cfg(unix)] pub fn absent() { env::args(); }
        pub mod own { mod fs { pub fn read() {} } pub fn namesake() { fs::read() } }"#;
    let report = Project::new(&[("lib.rs", text)]).report(&[]);
    let mut marked = Vec::new();
    for function in functions(&report) {
        marked.extend(function.get("stubbed").map(|stubbed| json!([function["name"], stubbed])));
    }
    let expected = json!([
        ["imported", ["std::fs::read", "std::fs::File::open"]],
        ["S::in_macro", ["std::time::Instant::now"]],
        ["in_block", ["std::env::var"]],
        ["outer::inner", ["std::env::vars"]],
    ]);
    assert_eq!(json!(marked), expected);
}
