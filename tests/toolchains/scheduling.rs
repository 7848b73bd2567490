//! When builds start and end, and what the lenses say meanwhile.
#![cfg(unix)]

use std::fs;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::rust::manifest;
use crate::support::{Project, assemble, function};
use crate::watched::{ONE, ONE_LENS, TWO, TWO_LENS, compiles, hanging_child, wait_for_the_end_of, with_watched_clang};
use crate::{settled, trusted};

#[test]
fn requests_do_not_wait_and_a_superseded_build_ends_with_its_children() {
    let project = with_watched_clang("");
    let (mut client, uri) = (trusted(&project, json!({ "build": { "debounceMs": 0 } })), project.uri("a.c"));
    client.open(&uri, ONE);
    assert_eq!(settled(&mut client, &uri), [format!("0: {ONE_LENS}")]);

    fs::write(project.beside("hang"), "").unwrap();
    client.set_text(&uri, &format!("int g(void) {{ return 0; }}\n{ONE}"));
    let child = hanging_child(&project);
    let new = "0: source: 0 ops · 0 call exprs · 0 branches · 0 address exprs · not in the last build";
    assert_eq!(client.titles(&uri), [new.to_owned(), format!("1: {ONE_LENS} · stale")]);
    assert!(client.hover(&uri, (1, 4)).unwrap().contains("**Stale:**"));

    fs::remove_file(project.beside("hang")).unwrap();
    client.set_text(&uri, TWO);
    assert_eq!(settled(&mut client, &uri), ["0: 2 blocks · 4 insts (+2) · 0 calls · 0 addr ops"]);
    wait_for_the_end_of(&child);
}

#[test]
fn the_end_of_the_editor_ends_the_build() {
    let project = with_watched_clang("");
    fs::write(project.beside("hang"), "").unwrap();
    let (mut client, uri) = (trusted(&project, json!({})), project.uri("a.c"));
    client.open(&uri, ONE);
    let child = hanging_child(&project);
    assert_eq!(client.titles(&uri), ["0: source: 1 op · 0 call exprs · 0 branches · 0 address exprs · building"]);
    client.hang_up();
    assert_eq!(client.exit_status(), 1);
    wait_for_the_end_of(&child);
}

#[test]
fn a_hung_compiler_times_out() {
    let project = with_watched_clang("build_timeout = 5");
    fs::write(project.beside("hang"), "").unwrap();
    let output = project.run(&["report", "--format", "json"]);
    assert_eq!((output.status, &function(&output.json(), "f")["reason"]), (2, &json!("build timed out")));
    wait_for_the_end_of(&hanging_child(&project));
}

#[test]
fn results_are_cached_by_content() {
    let project = with_watched_clang("");
    let first = project.report(&[]);
    let after_first = compiles(&project);
    assert_eq!(project.report(&[]), first);

    let (mut client, uri) = (trusted(&project, json!({})), project.uri("a.c"));
    client.open(&uri, ONE);
    assert_eq!(settled(&mut client, &uri), [format!("0: {ONE_LENS}")]);
    assert_eq!(compiles(&project), after_first);
}

#[test]
fn edits_within_the_debounce_and_before_a_save_start_no_build() {
    for settings in [json!({ "debounceMs": 60_000 }), json!({ "trigger": "save", "debounceMs": 0 })] {
        let project = with_watched_clang("");
        let (mut client, uri) = (trusted(&project, json!({ "build": settings })), project.uri("a.c"));
        client.open(&uri, ONE);
        settled(&mut client, &uri);
        let before = compiles(&project);
        for spaces in 0..20 {
            client.set_text(&uri, &format!("{TWO}{}", " ".repeat(spaces)));
            assert_eq!(client.titles(&uri), [format!("0: {ONE_LENS} · stale")]);
        }
        assert_eq!(compiles(&project), before);

        client.save(&project, "a.c", &format!("{TWO}{}", " ".repeat(19)));
        assert_eq!(settled(&mut client, &uri), [format!("0: {TWO_LENS}")]);
        assert_eq!(compiles(&project), before + 1);
    }
}

#[test]
fn a_failed_build_keeps_the_last_numbers_and_publishes_no_diagnostics() {
    let project = Project::new(&[("a.c", ONE)]);
    let (mut client, uri) = (trusted(&project, json!({ "build": { "debounceMs": 0 } })), project.uri("a.c"));
    client.open(&uri, ONE);
    settled(&mut client, &uri);
    client.set_text(&uri, "\nint f(int x) { return nope; }\nvoid g(void) {}");
    let titles = client.titles_when(&uri, |titles| titles[1].ends_with("build failed"));
    assert_eq!(titles[0], format!("1: {ONE_LENS} · stale"));
    assert!(client.hover(&uri, (1, 4)).unwrap().contains("a.c:2: use of undeclared identifier 'nope'"));
    assert_eq!(function(&client.execute("irlens.workspaceMetrics", json!([])), "f")["stale"], true);
    assert!(client.unread.iter().all(|message| message["method"] != "textDocument/publishDiagnostics"));
}

#[test]
fn a_failed_build_is_tried_again_when_its_header_arrives() {
    let source = format!("#include \"late.h\"\n{ONE}");
    let project = Project::new(&[("a.c", &source)]);
    let (mut client, uri) = (trusted(&project, json!({})), project.uri("a.c"));
    client.open(&uri, &source);
    client.titles_when(&uri, |titles| titles[0].ends_with("build failed"));
    project.write("late.h", "");
    assert_eq!(settled(&mut client, &uri), [format!("1: {ONE_LENS}")]);
}

#[test]
fn hints_wait_for_the_build_if_the_client_cannot_refresh_them() {
    let project = Project::new(&[("a.c", ONE)]);
    let settings = json!({ "inlayHints": { "enabled": true }, "delta": { "base": "off" } });
    let (mut client, uri) = (trusted(&project, settings), project.uri("a.c"));
    client.open(&uri, ONE);
    settled(&mut client, &uri);
    client.set_text(&uri, TWO);
    let range = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 1, "character": 0 } });
    let hints = client.request("textDocument/inlayHint", json!({ "textDocument": { "uri": uri }, "range": range }));
    assert_eq!(hints[0]["label"], TWO_LENS);
}

#[test]
fn a_c_file_and_a_module_do_not_wait_for_a_crate() {
    let script = "fn main() { std::fs::write(STARTED, \"\").unwrap(); loop { std::thread::park(); } }";
    let project = Project::new(&[("Cargo.toml", &manifest("demo", "")), ("c/a.c", ONE)]);
    project.write("build.rs", script.replace("STARTED", &format!("{:?}", project.beside("started"))));
    project.write("m.wasm", assemble("(module (func $g))"));
    let modules = 2 * std::thread::available_parallelism().unwrap().get();
    project.write("src/lib.rs", String::from_iter((0..modules).map(|number| format!("mod m{number};"))));
    (0..modules).for_each(|number| project.write(&format!("src/m{number}.rs"), "fn f() {}"));
    let mut client = trusted(&project, json!({}));
    (0..modules).for_each(|number| client.open(&project.uri(&format!("src/m{number}.rs")), "fn f() {}"));
    client.send_request("workspace/executeCommand", json!({ "command": "irlens.workspaceMetrics" }));
    let deadline = Instant::now() + Duration::from_secs(100);
    while !project.beside("started").exists() {
        assert!(Instant::now() < deadline, "the build script never started");
        std::thread::sleep(Duration::from_millis(20));
    }

    client.open(&project.uri("c/a.c"), ONE);
    assert_eq!(settled(&mut client, &project.uri("c/a.c")), [format!("0: {ONE_LENS}")]);
    let report = client.execute("irlens.workspaceMetrics", json!([{ "uris": [project.uri("m.wasm")] }]));
    assert_eq!(function(&report, "g")["state"], "measured");
}
