//! Why a function has no body, and the measuring of tests.

use serde_json::Value;

use crate::dependencies::{await_title, editing};
use crate::rust::manifest;
use crate::support::{Project, four_counts, function, functions, schema_error};

/// Each function as `NAME: CAUSE CONDITION`.
fn causes(report: &Value) -> Vec<String> {
    assert_eq!(schema_error("report", report), None);
    let describe = |function: &Value| {
        let [name, cause, condition] = ["name", "cause", "condition"].map(|key| function[key].as_str().unwrap_or(""));
        format!("{name}: {cause} {condition}").trim_end().to_owned()
    };
    functions(report).into_iter().map(describe).collect()
}

#[test]
fn each_rust_function_without_a_body_has_its_cause() {
    let library = r#"
#[cfg(all(feature = "on", feature = "off"))] pub fn by_feature() {}
#[cfg(feature = "on")] pub fn small() {}
#[cfg(of_script)] pub fn generic<T>() {}
fn dead() {}
pub struct S;
#[cfg(windows)] impl S { pub fn method() {} }
#[cfg(windows)] impl Array<{ 1 + 1 }> { pub fn after_brace() {} }
#[cfg(windows)] static MAP: Map<u8, u8> = { fn after_comma() {} };
#[cfg(unix)] mod a;
#[cfg_attr(target_os = "redox", path = "x.rs")] mod z;
macro_rules! never { ($($item:item)*) => {} }
never! { mod wrapped; }
macro_rules! if_off { ($($item:item)*) => { $(#[cfg(feature = "off")] #[doc = ""] $item)* } }
if_off! { mod gated; }
cfg_select! { target_family = "wasm" => {} _ => { mod selected; } }
"#;
    let project = Project::new(&[
        ("Cargo.toml", &manifest("a", "[features]\ndefault = ['on']\non = []\noff = []")),
        ("build.rs", "fn main() { println!(\"cargo:rustc-cfg=of_script\"); }"),
        ("src/a.rs", "mod b;\nfn in_module() {}"),
        ("src/a/b.rs", "fn in_submodule() {}"),
        ("src/gated.rs", "fn by_macro() {}"),
        ("src/selected.rs", "fn by_selection() {}"),
        ("src/lib.rs", &format!("\u{feff}{}", library.replace('\n', "\r\n"))),
        ("src/wrapped.rs", "fn in_macro() {}"),
        ("src/x.rs", "fn by_path() {}"),
        ("src/z.rs", "#![cfg(not(target_family = \"wasm\"))]\nfn by_inner() {}"),
    ]);
    let report = project.report(&["src"]);
    let mut found = causes(&report);
    found.sort();
    let expected = [
        "Array::after_brace: configured_out cfg(windows)",
        "S::method: configured_out cfg(windows)",
        "after_comma: configured_out cfg(windows)",
        r#"by_feature: configured_out cfg(feature = "off")"#,
        r#"by_inner: configured_out cfg(not(target_family = "wasm"))"#,
        r#"by_macro: configured_out cfg(feature = "off")"#,
        r#"by_path: configured_out cfg(target_os = "redox")"#,
        r#"by_selection: configured_out cfg(not(target_family = "wasm"))"#,
        "dead: no_calls",
        "generic: no_instance",
        "in_macro: configured_out",
        "in_module: configured_out cfg(unix)",
        "in_submodule: configured_out cfg(unix)",
        "small: left_to_callers",
    ];
    assert_eq!(found, expected);
    assert!(functions(&report).iter().all(|function| function["state"] == "not_emitted"));

    let (mut client, uri) = editing(&project, "src/a.rs", "change");
    await_title(&mut client, &uri, "not compiled: cfg(unix) is false");
}

#[test]
fn the_preprocessor_says_what_is_configured_out() {
    let text = "#ifdef _WIN32\nint on_windows() { return 1; }\n#else\nstatic int unused() { return 2; }\n#endif\n\
                #if LEVEL > 1\ntemplate <class T> T off(T a) { return a; }\n\
                #elif 1\ntemplate <class T> T on(T a) { return a; }\n#endif\n";
    let project = Project::new(&[("é.cpp", text)]);
    for target in ["--target=wasm", "--target=native"] {
        let expected = [
            "on_windows: configured_out #if defined(_WIN32)",
            "unused: no_calls",
            "off: configured_out #if LEVEL > 1",
            "on: no_instance",
        ];
        assert_eq!(causes(&project.report(&[target])), expected, "{target}");
    }
    project.write("a.cpp", text);
    let (mut client, uri) = editing(&project, "a.cpp", "change");
    await_title(&mut client, &uri, "not compiled: #if defined(_WIN32) is false");
}

#[test]
fn tests_are_measured_only_when_the_user_asks() {
    // A constant, an address and a store.
    let body = "{ unsafe { std::ptr::write_volatile(64 as *mut u32, 7) } }";
    let library = format!("#[test]\nfn unit() {body}\n#[cfg(test)]\nmod tests {{ fn helper() {body} }}\n");
    let project = Project::new(&[
        ("Cargo.toml", &manifest("a", "[[bench]]\nname = 'speed'\nharness = false")),
        ("src/lib.rs", &library),
        ("tests/whole.rs", &format!("#[test]\nfn integration() {body}")),
        ("benches/speed.rs", &format!("fn main() {body}")),
    ]);
    assert!(functions(&project.report(&[])).iter().all(|function| function["counts"].is_null()));
    let (mut client, uri) = editing(&project, "src/lib.rs", "change");
    let titles = client.titles_when(&uri, |titles| titles.last().unwrap().ends_with(": test code, not measured"));
    assert_eq!(titles.len(), 1, "{titles:?}");

    project.write("irlens.toml", "cargo.tests = true");
    client.titles_when(&uri, |titles| titles.len() == 2 && titles.iter().all(|title| title.contains(": 3 insts")));
    let report = project.report(&[]);
    for name in ["unit", "tests::helper", "integration", "main"] {
        assert_eq!(four_counts(function(&report, name))[1], 3, "{name}");
    }
}
