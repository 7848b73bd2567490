//! Which target is measured, and when native code stands in for WebAssembly.

use serde_json::{Value, json};

use crate::native_rust::{host, package, use_cross_rust};
use crate::support::{Client, Output, Project, function};
use crate::{commit, committed, compile, tool, trusted};

const PORTABLE: &str = "int f(int *p) { return p[0]; }\n";
const ONLY_NATIVE: &str = "int f(int *p) { return p[0]; }\n#ifdef __wasm__\n#error not for wasm\n#endif\n";
const HALF_TYPED: &str = "int f(int *p) { return p[0] + ; }\n";
const RUST_ONLY_NATIVE: &str = "#[inline(never)]\npub fn f(a: std::os::unix::io::RawFd) -> i32 { a * 3 }\n";

fn report(project: &Project, arguments: &[&str]) -> Output {
    project.run(&[&["report", "--format", "json"], arguments].concat())
}

/// `wasm`, `native`, `fallback` or `none` for each file.
fn targets(report: &Value) -> Vec<&'static str> {
    let target = |file: &Value| match file["code"].as_str() {
        _ if file["build"].is_null() => "none",
        _ if file["build"]["fallback"].is_string() => "fallback",
        Some("wasm") => "wasm",
        _ => "native",
    };
    report["files"].as_array().unwrap().iter().map(target).collect()
}

#[test]
fn the_option_wins_over_the_file_and_each_target_keeps_its_own_results() {
    let project = Project::new(&[("a.c", PORTABLE), ("b.rs", "#[inline(never)]\npub fn g(a: u8) -> u8 { a / 3 }")]);
    let unnamed = report(&project, &[]);
    assert_eq!((unnamed.status, targets(&unnamed.json())), (0, vec!["wasm", "wasm"]));
    assert_eq!(unnamed.stderr.lines().count(), 1, "{}", unnamed.stderr);
    assert!(unnamed.stderr.contains("--target native"), "{}", unnamed.stderr);

    project.write("irlens.toml", "target = 'native'\ncargo.target = 'wasm32-wasip1'");
    let native = report(&project, &[]);
    assert_eq!((native.stderr.as_str(), targets(&native.json())), ("", vec!["native", "native"]));
    project.write("irlens.toml", "target = 'native'");
    let wasm = report(&project, &["--target", "wasm"]);
    assert_eq!((wasm.stderr.as_str(), wasm.json()), ("", unnamed.json()));
    assert_eq!(project.report(&["--target", "aarch64-unknown-linux-gnu", "a.c"])["files"][0]["code"], "aarch64");
    project.assert_refused(&["report", "--target", "powerpc64-unknown-linux-gnu", "a.c"], "cannot be measured");
    // Only WebAssembly can be run.
    assert_eq!(project.counted_run(&["b.rs", "--invoke", "g", "--", "9"])["run"]["results"], json!(["3"]));
}

#[test]
fn only_what_compiles_natively_and_not_for_webassembly_falls_back() {
    let project = Project::new(&[("a.c", PORTABLE), ("b.c", ONLY_NATIVE), ("c.rs", RUST_ONLY_NATIVE)]);
    let output = report(&project, &[]);
    assert_eq!((output.status, targets(&output.json())), (0, vec!["wasm", "fallback", "fallback"]));
    assert!(output.stderr.lines().count() == 1 && output.stderr.contains("not for wasm"), "{}", output.stderr);
    project.assert_refused(&["report", "--target", "wasm", "b.c"], "not for wasm");

    project.write("b.c", format!("#ifdef __wasm__\n#error not for wasm\n#endif\n{HALF_TYPED}"));
    let output = report(&project, &["b.c"]);
    assert_eq!((output.status, targets(&output.json())), (2, vec!["none"]));
    assert!(output.stderr.contains("b.c:2: not for wasm") && output.stderr.contains("b.c:4"), "{}", output.stderr);
}

#[test]
fn a_project_that_is_meant_for_webassembly_never_switches() {
    let database = r#"[{ "directory": ".", "file": "other.c", "command": "emcc -c other.c" }]"#;
    let bindings = package("[dependencies]\nwasm-bindgen = '0.2'").replace("demo", "web");
    let workspace = package("[workspace]\nmembers = ['web']");
    let projects: [&[(&str, &str)]; 7] = [
        &[("a.c", ONLY_NATIVE), ("irlens.toml", "clang.target = 'wasm32-wasi'")],
        &[("a.c", ONLY_NATIVE), ("compile_commands.json", database)],
        &[("a.rs", RUST_ONLY_NATIVE), ("irlens.toml", "cargo.target = 'wasm32-unknown-unknown'")],
        &[("a.rs", RUST_ONLY_NATIVE), (".cargo/config.toml", "build.target = 'wasm32-unknown-unknown'")],
        &[("a.rs", RUST_ONLY_NATIVE), (".cargo/config.toml", "target.wasm32-unknown-unknown.runner = 'x'")],
        &[("a.rs", RUST_ONLY_NATIVE), (".cargo/config.toml", "target.'cfg(target_arch = \"wasm32\")'.runner = 'x'")],
        &[
            ("src/lib.rs", RUST_ONLY_NATIVE),
            ("Cargo.toml", &workspace),
            ("web/Cargo.toml", &bindings),
            ("web/src/lib.rs", ""),
        ],
    ];
    for files in projects {
        let output = report(&Project::new(files), &[files[0].0]);
        assert_eq!((output.status, function(&output.json(), "f")["state"].as_str()), (2, Some("failed")), "{files:?}");
        assert!(!output.stderr.contains("native"), "{}", output.stderr);
    }
}

#[test]
fn native_code_stands_in_for_a_missing_toolchain() {
    let mut project = Project::new(&[("a.rs", "#[inline(never)]\npub fn f(a: u8) -> u8 { a / 3 }")]);
    use_cross_rust(&mut project);
    let report = project.report(&[]);
    assert!(report["files"][0]["build"]["fallback"].as_str().unwrap().contains("no library for wasm32"));
    let rust = &project.run(&["doctor", "--format", "json"]).json()["targets"][2];
    assert_eq!((&rust["target"], &rust["origin"]), (&json!("native"), &json!("fallback")));

    project.write("irlens.toml", "[[budget]]\ninsts = 100");
    project.assert_refused(&["check"], "no library for wasm32");
    project.write("irlens.toml", "cargo.target = 'wasm32-unknown-unknown'");
    project.assert_refused(&["report"], "no library for wasm32");
}

#[test]
fn check_never_switches_unasked() {
    let project = Project::new(&[("a.c", ONLY_NATIVE), ("irlens.toml", "[[budget]]\ninsts = 1\ngrowth.insts = 0")]);
    project.assert_refused(&["check"], "not for wasm");
    project.assert_refused(&["check"], "--target native");
    project.save_report("native.json", &["--target", "native"]);
    assert_eq!(project.run(&["check", "--target", "native", "--base-report", "native.json"]).status, 1);

    // A baseline of another target can neither pass nor fail a budget, whatever is allowed.
    project.write("a.c", PORTABLE);
    project.write("irlens.toml", "[[budget]]\ngrowth.insts = 0\ntotal_growth.insts = 0");
    assert_eq!(project.run(&["check", "--target", "native", "--base-report", "native.json"]).status, 0);
    project.assert_refused(&["check", "--base-report", "native.json"], "x86-64");
    project.assert_refused(&["check", "--base-report", "native.json", "--allow-other-build"], "x86-64");
}

#[test]
fn diff_switches_only_if_neither_side_builds_for_webassembly() {
    let project = committed(&[("a.c", PORTABLE)]);
    project.save_report("../wasm.json", &[]);
    project.write("a.c", ONLY_NATIVE);
    project.assert_refused(&["diff", "--base", "HEAD"], "not for wasm");
    project.assert_refused(&["diff", "../wasm.json", "."], "not for wasm");
    project.assert_refused(&["diff", ".", "../wasm.json"], "not for wasm");
    // A new file breaks the build just as well.
    project.write("a.c", PORTABLE);
    project.write("b.c", ONLY_NATIVE);
    project.assert_refused(&["diff", "--base", "HEAD"], "not for wasm");

    commit(&project);
    project.write("b.c", ONLY_NATIVE.replace("p[0]", "p[0] + p[1]"));
    let diff = project.diff(&["--base", "HEAD"]);
    assert_eq!((&diff["functions"][0]["path"], &diff["functions"][0]["change"]), (&json!("b.c"), &json!("changed")));
}

#[test]
fn a_revision_is_built_for_the_target_of_the_working_tree() {
    let project = committed(&[("a.c", PORTABLE)]);
    let old = function(&project.report(&["--target", "native"]), "f")["counts"].clone();
    project.write("a.c", PORTABLE.replace("p[0]", "p[0] + p[1]"));
    let by_option = project.diff(&["--base", "HEAD", "--target", "native"]);
    assert_eq!(by_option["functions"][0]["old"], old);
    project.write("irlens.toml", "target = 'native'");
    assert_eq!(project.diff(&["--base", "HEAD"]), by_option);
}

#[test]
fn a_named_target_chooses_among_the_artifacts() {
    let project = Project::new(&[("a.c", PORTABLE), ("main.c", "int f(int *); int main(int n) { return f(&n); }")]);
    compile(&project, &tool("clang"), "--target=wasm32-wasi -O1 -g -c a.c -o a.wasm.o");
    compile(&project, "gcc", "-O0 -g -c a.c -o a.o");
    compile(&project, "ar", "rc liba.a a.o");
    compile(&project, "gcc", "-O0 -g -shared -fPIC a.c -o liba.so");
    compile(&project, "gcc", "-O0 -g a.c main.c -o app");
    for native in ["app", "liba.so", "liba.a"] {
        project.write("irlens.toml", format!("artifacts = ['a.wasm.o', '{native}']"));
        let artifact = |report: &Value| report["files"][0]["build"]["artifact"].clone();
        assert_eq!(artifact(&project.report(&["a.c"])), "a.wasm.o");
        let report = project.report(&["a.c", "--target", "native", "--no-build"]);
        assert_eq!(artifact(&report), native);
        assert_eq!(function(&report, "f")["counts"], function(&project.report(&[native]), "f")["counts"]);
        assert_eq!(artifact(&project.report(&["a.c", "--target", "aarch64-unknown-linux-gnu"])), Value::Null);
    }
}

#[test]
fn the_doctor_says_which_target_each_language_gets_and_why() {
    let project = Project::new(&[(".cargo/config.toml", "build.target = 'wasm32-unknown-unknown'")]);
    let said = |arguments: &[&str]| -> Vec<String> {
        let doctor = project.run(&[&["doctor", "--format", "json"], arguments].concat()).json();
        let line = |of: &Value| ["language", "target", "origin"].map(|key| of[key].as_str().unwrap()).join(" ");
        doctor["targets"].as_array().unwrap().iter().map(line).collect()
    };
    assert_eq!(said(&[]), ["C wasm default", "C++ wasm default", "Rust wasm meant_for_wasm"]);
    assert_eq!(said(&["--target", "native"]), ["C native named", "C++ native named", "Rust native named"]);
    project.write(".cargo/config.toml", "");
    project.write("irlens.toml", "target = 'native'");
    let text = project.run(&["doctor"]).stdout;
    let rust = text.lines().last().unwrap();
    assert!(rust.contains(&format!("native ({}, rustc ", host())) && rust.ends_with("irlens.toml names it"), "{text}");
}

/// An editor with `a.c` open, which may differ from the saved file.
fn editing(project: &Project, text: &str) -> (Client, String) {
    let settings = json!({ "lens": { "counts": ["insts"] }, "delta": { "base": "off" }, "build": { "debounceMs": 0 } });
    let (mut client, uri) = (trusted(project, settings), project.uri("a.c"));
    client.open(&uri, text);
    (client, uri)
}

/// Waits for a current lens, and says whether it is of native code.
fn is_native(client: &mut Client, uri: &str) -> bool {
    crate::settled(client, uri)[0].contains("native fallback")
}

/// Waits until the build of the present text has failed.
fn await_failure(client: &mut Client, uri: &str) -> String {
    client.titles_when(uri, |titles| titles.len() == 2 && titles[1].ends_with("build failed")).remove(0)
}

const NEW_FUNCTION: &str = "int g(void) { return 1; }\n";

#[test]
fn only_a_save_changes_the_target_in_the_editor() {
    let project = Project::new(&[("a.c", PORTABLE)]);
    let (mut client, uri) = editing(&project, PORTABLE);
    assert!(!is_native(&mut client, &uri));
    client.set_text(&uri, &format!("{ONLY_NATIVE}{NEW_FUNCTION}"));
    assert!(!await_failure(&mut client, &uri).contains("native"));
    client.save(&project, "a.c", &format!("{ONLY_NATIVE}{NEW_FUNCTION}"));
    assert!(is_native(&mut client, &uri));

    client.set_text(&uri, PORTABLE);
    assert!(is_native(&mut client, &uri));
    client.save(&project, "a.c", PORTABLE);
    client.titles_when(&uri, |titles| titles[0].ends_with("inst"));
}

#[test]
fn a_buffer_that_is_opened_unsaved_or_saved_half_typed_keeps_the_target() {
    let project = Project::new(&[("a.c", ONLY_NATIVE)]);
    let (mut client, uri) = editing(&project, PORTABLE);
    assert!(is_native(&mut client, &uri));
    let broken = format!("{HALF_TYPED}{NEW_FUNCTION}");
    client.set_text(&uri, &broken);
    client.save(&project, "a.c", &broken);
    await_failure(&mut client, &uri);
    client.set_text(&uri, &ONLY_NATIVE.replace("p[0]", "p[2]"));
    assert!(is_native(&mut client, &uri));
}

#[test]
fn keystrokes_after_a_fallback_compile_for_one_target_only() {
    let project = Project::new(&[("a.c", ONLY_NATIVE)]);
    let (mut client, uri) = editing(&project, ONLY_NATIVE);
    assert!(is_native(&mut client, &uri));
    let wasm_compiles = |client: &Client| client.log().lines().filter(|line| line.contains("=wasm32")).count();
    let before = wasm_compiles(&client);
    assert!(before > 0, "{}", client.log());
    for index in 1..4 {
        client.set_text(&uri, &ONLY_NATIVE.replace("p[0]", &format!("p[{index}]")));
        assert!(is_native(&mut client, &uri));
    }
    assert_eq!(wasm_compiles(&client), before);
}
