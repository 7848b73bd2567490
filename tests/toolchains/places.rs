//! Builds at odd paths, and of files that move or change behind the editor's back.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::rust::manifest;
use crate::support::{Client, Project, four_counts, function, functions, paths};
use crate::watched::{ONE, ONE_LENS, TWO, TWO_LENS};
use crate::{compile, settled, states, tool, trusted};

const ODD: &str = "a b+[é]#$%41'";
const ODD_IN_URI: &str = "a%20b+[é]%23$%2541'";
const WITH_HEADER: &str = "#include \"k/k.h\"\nint f(int x) { return (x + 1) ^ K; }\n";
const RUST_ONE: &str = "#[no_mangle] pub fn f(x: u32) -> u32 { x + 1 }\n";
const RUST_TWO: &str = "#[no_mangle] pub fn f(x: u32) -> u32 { (x + 1) ^ 5 }\n";

fn without_deltas(project: &Project) -> Client {
    trusted(project, json!({ "delta": { "base": "off" }, "build": { "debounceMs": 0 } }))
}

#[test]
fn odd_paths_behind_a_link_are_built_from_their_buffers() {
    let mut project = Project::new(&[]);
    project.variables.push(("IRLENS_CACHE_DIR".to_owned(), project.beside("c a[c]h+é").display().to_string()));
    symlink(&project.root, project.beside("link")).unwrap();
    project.write(&format!("{ODD}/crate/Cargo.toml"), manifest("a", ""));
    let mut client = without_deltas(&project);
    for (name, saved, typed) in [
        (format!("{ODD}.c"), ONE, TWO),
        ("UPPER.CPP".to_owned(), ONE, TWO),
        (format!("{ODD}.RS"), RUST_ONE, RUST_TWO),
        ("crate/src/lib.rs".to_owned(), RUST_ONE, RUST_TWO),
    ] {
        project.write(&format!("{ODD}/{name}"), saved);
        let uri = format!("file://{}/{ODD_IN_URI}/{}", project.beside("link").display(), name.replace(ODD, ODD_IN_URI));
        client.open(&uri, saved);
        assert_eq!(settled(&mut client, &uri), [format!("0: {ONE_LENS}")], "{name}");
        client.set_text(&uri, typed);
        assert_eq!(settled(&mut client, &uri), [format!("0: {TWO_LENS}")], "{name}");
    }
}

#[test]
fn a_file_that_is_deleted_or_renamed_while_open_is_still_built() {
    for (name, renamed, saved, typed) in [("a.c", "b.c", ONE, TWO), ("a.rs", "b.rs", RUST_ONE, RUST_TWO)] {
        let project = Project::new(&[(name, saved)]);
        let (mut client, uri) = (without_deltas(&project), project.uri(name));
        client.open(&uri, saved);
        settled(&mut client, &uri);
        fs::rename(project.root.join(name), project.root.join(renamed)).unwrap();
        client.set_text(&uri, typed);
        assert_eq!(settled(&mut client, &uri), [format!("0: {TWO_LENS}")], "{name}");

        client.close(&uri);
        client.open(&project.uri(renamed), saved);
        assert_eq!(settled(&mut client, &project.uri(renamed)), [format!("0: {ONE_LENS}")]);
        assert_eq!(paths(&client.execute("irlens.workspaceMetrics", json!([]))), [renamed]);
    }
}

/// A request makes the server look at the disk a moment later, which would hide a missed event.
fn let_requests_pass() {
    std::thread::sleep(std::time::Duration::from_millis(500));
}

#[test]
fn a_header_is_followed_unasked_through_a_failure_and_a_new_link() {
    let project = Project::new(&[("a.c", WITH_HEADER), ("../one/k.h", "#define K 0"), ("../two/k.h", "#define K 0")]);
    symlink(project.beside("one"), project.root.join("k")).unwrap();
    let (mut client, uri) = (without_deltas(&project), project.uri("a.c"));
    let [one, two] = [ONE_LENS, TWO_LENS].map(|lens| [format!("1: {lens}")]);
    client.open(&uri, WITH_HEADER);
    assert_eq!(settled(&mut client, &uri), one);

    // The error is then in a.c, and its cause elsewhere.
    project.write("../one/k.h", "");
    while !client.hover(&uri, (1, 4)).unwrap().contains("undeclared identifier") {
        client.next("workspace/codeLens/refresh");
    }
    let_requests_pass();
    project.write("../one/k.h", "#define K 5");
    client.titles_when_told(&uri, |titles| titles == two);

    let_requests_pass();
    symlink(project.beside("two"), project.root.join("new")).unwrap();
    fs::rename(project.root.join("new"), project.root.join("k")).unwrap();
    client.titles_when_told(&uri, |titles| titles == one);
    let_requests_pass();
    project.write("../two/k.h", "#define K 5");
    client.titles_when_told(&uri, |titles| titles == two);
}

#[test]
fn two_crates_keep_their_own_run_whether_built_here_or_linked_elsewhere() {
    let dependent = manifest("b", "[lib]\ncrate-type = [\"cdylib\"]\n[dependencies]\na = { path = \"../a\" }");
    let project = Project::new(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"a\", \"b\"]\nresolver = \"2\"\n[profile.release]\ndebug = 1"),
        ("a/Cargo.toml", &manifest("a", "")),
        ("a/src/lib.rs", "#[inline(never)] pub fn run(x: u32) -> u32 { x + 1 }\n"),
        ("b/Cargo.toml", &dependent),
        (
            "b/src/lib.rs",
            "#[inline(never)] pub fn run(x: u32) -> u32 { (x + 1) ^ 5 }\n\
             #[no_mangle] pub fn both(x: u32) -> u32 { run(a::run(x)) }\n",
        ),
    ]);
    let check = |arguments: &[&str]| {
        let report = project.report(arguments);
        assert_eq!(paths(&report), ["a/src/lib.rs", "b/src/lib.rs"]);
        let counts: Vec<_> = functions(&report).into_iter().map(four_counts).collect();
        assert_eq!(counts, [[2, 2, 0, 0], [2, 4, 0, 0], [2, 2, 2, 0]], "{arguments:?}");
    };
    check(&[]);
    project.write("irlens.toml", "artifacts = [\"../target/wasm32-unknown-unknown/release/b.wasm\"]");
    for settings in ["profile.release.debug=1", "profile.release.debug=0"] {
        compile(
            &project,
            &tool("cargo"),
            &format!("build --release --target wasm32-unknown-unknown --config {settings}"),
        );
        check(&["--no-build"]);
    }
}

#[test]
fn the_debug_information_of_a_function_that_the_linker_dropped_claims_no_body() {
    let project = Project::new(&[("a.c", &format!("int dead(int x) {{ return x * x * x; }}\n{ONE}"))]);
    compile(&project, &tool("clang"), "--target=wasm32 -O2 -g -c a.c -o ../a.o");
    compile(&project, &tool("clang"), "--target=wasm32 -nostdlib -Wl,--no-entry,--export=f ../a.o -o a.wasm");
    let report = project.report(&["--no-build", "a.c", "a.wasm"]);
    assert_eq!(states(&report), ["dead not_emitted without counts", "f measured"]);
    assert_eq!(four_counts(function(&report, "f")), [2, 2, 0, 0]);
}
