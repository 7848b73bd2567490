//! A WebAssembly text in the server: open, edit, break, mend, hover and show.

use serde_json::json;

use crate::support::{Client, Project, case, path_of};

const TEXT: &str = "(module
  (memory 1)
  (func $load (param $p i32) (result i32)
    (i32.load (i32.add (local.get $p) (i32.const 4))))
  (func $twice (result i32)
    (call $load (call $load (i32.const 0))))
)
";
const LOAD: &str = "2 blocks · 3 insts · 0 calls · 1 addr op";
const TWICE: &str = "2 blocks · 3 insts · 2 calls · 0 addr ops";

fn open(text: &str) -> (Project, Client, String) {
    let project = Project::new(&[]);
    let (mut client, uri) = (Client::start(&project), project.uri("a.wat"));
    client.open(&uri, text);
    (project, client, uri)
}

#[test]
fn from_open_to_exit() {
    let (_project, mut client, uri) = open(TEXT);
    assert_eq!(client.titles(&uri), [format!("2: {LOAD}"), format!("4: {TWICE}")]);

    let version = client.edit(&uri, (3, 4), (3, 4), "(drop (call $twice))\n    ");
    let edited = "2 blocks · 4 insts · 1 call · 1 addr op";
    assert_eq!(client.titles(&uri), [format!("2: {edited}"), format!("5: {TWICE}")]);
    assert_eq!(client.diagnostics(version), [] as [serde_json::Value; 0]);

    let version = client.edit(&uri, (4, 5), (4, 13), "i32.lod");
    client.edit(&uri, (0, 0), (0, 0), ";; moved\n");
    assert_eq!(client.titles(&uri), [format!("3: {edited} · stale"), format!("6: {TWICE}")]);
    assert!(client.hover(&uri, (3, 10)).unwrap().contains("**Stale:**"));
    let diagnostics = client.diagnostics(version + 1);
    assert_eq!(diagnostics.len(), 1);
    assert_eq!(diagnostics[0]["message"], "unknown instruction `i32.lod`");
    assert_eq!(
        diagnostics[0]["range"],
        json!({ "start": { "line": 5, "character": 5 }, "end": { "line": 5, "character": 12 } })
    );

    let version = client.edit(&uri, (5, 11), (5, 11), "a");
    assert_eq!(client.titles(&uri), [format!("3: {edited}"), format!("6: {TWICE}")]);
    assert!(client.diagnostics(version).is_empty());

    client.request("shutdown", json!(null));
    client.notify("exit", json!(null));
    assert_eq!(client.exit_status(), 0);
}

#[test]
fn a_file_that_is_broken_as_it_opens() {
    let (_project, mut client, uri) = open(&TEXT.replace("(i32.const 4))))", "(i32.const 4)))"));
    assert_eq!(
        client.titles(&uri),
        ["2: no counts · missing `)`: the function is not closed".to_owned(), format!("4: {TWICE}")]
    );
}

#[test]
fn closing_clears_the_diagnostics() {
    let (_project, mut client, uri) = open("(module (func oops))");
    assert_eq!(client.next("textDocument/publishDiagnostics")["diagnostics"].as_array().unwrap().len(), 1);
    client.close(&uri);
    assert_eq!(client.next("textDocument/publishDiagnostics"), json!({ "uri": uri, "diagnostics": [] }));
    assert!(client.lenses(&uri).is_empty());
}

#[test]
fn the_hover_is_on_the_name() {
    let (_project, mut client, uri) = open(TEXT);
    let hover = client.hover(&uri, (4, 10)).unwrap();
    for part in
        ["`twice`", "2 basic blocks · 3 instructions · 2 calls · 0 address operations", "`load` ×2", "`call` ×2"]
    {
        assert!(hover.contains(part), "no {part} in {hover}");
    }
    assert_eq!(client.hover(&uri, (5, 6)), None);
}

#[test]
fn the_view_gives_the_ssa_size_that_weval_prints() {
    let (_project, mut client, uri) = open(&case("interp.wat"));
    let view = client.execute("irlens.showFunction", json!([{ "uri": uri, "line": 26 }]));
    assert!(view["text"].as_str().unwrap().contains("SSA form: 7 blocks, 29 insts"), "{view}");
}

#[test]
fn past_the_guards_the_ssa_is_absent_and_the_counts_stay() {
    let (_project, mut client, uri) = open(&format!("(func $f {})", "(block)".repeat(60_000)));
    let hover = client.hover(&uri, (0, 7)).unwrap();
    assert!(hover.contains("60002 basic blocks"), "{hover}");
    let view = client.execute("irlens.showFunction", json!([{ "uri": uri, "line": 0 }]));
    assert!(view["text"].as_str().unwrap().contains("more than 50000 blocks"), "{view}");
}

#[test]
fn the_lens_opens_the_listing_also_after_its_function_has_moved() {
    let (_project, mut client, uri) = open(TEXT);
    let command = client.lenses(&uri)[1]["command"].take();
    client.edit(&uri, (2, 0), (2, 0), "(func $new)\n\n\n");
    let result = client.execute(command["command"].as_str().unwrap(), command["arguments"].clone());
    let shown = client.next("window/showDocument");
    let text = std::fs::read_to_string(path_of(shown["uri"].as_str().unwrap())).unwrap();
    assert_eq!(result["text"], text);
    for part in [";; twice", "v0: i32 = i32.const 0", "v1: i32 = call $load v0", "v2: i32 = call $load v1"] {
        assert!(text.contains(part), "no {part} in {text}");
    }
    let by_line = client.execute("irlens.showFunction", json!([{ "uri": uri, "line": 6 }]));
    assert!(by_line["text"].as_str().unwrap().starts_with(";; load"));
}
