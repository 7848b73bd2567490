//! Clients that can show less than VS Code's hovers, or ask for more than the protocol has.

use serde_json::json;

use crate::support::{Client, Project, sized};

#[test]
fn a_client_without_markdown_gets_plain_hovers() {
    let project = Project::new(&[]);
    let capabilities = json!({ "textDocument": { "hover": { "contentFormat": ["plaintext"] } } });
    let (mut client, uri) =
        (Client::start_with(&project, json!({ "capabilities": capabilities })), project.uri("a.wat"));
    client.open(&uri, "(func $a*b*c (drop (i32.eqz (i32.const 1))))");
    let position = json!({ "textDocument": { "uri": uri }, "position": { "line": 0, "character": 7 } });
    let contents = client.request("textDocument/hover", position)["contents"].take();
    let text = contents["value"].as_str().unwrap();
    assert_eq!(contents["kind"], "plaintext");
    assert!(text.starts_with("a*b*c") && text.contains("\n2 basic blocks · "), "{text}");
    assert!(!text.contains("**") && !text.contains('`'), "{text}");
}

#[test]
fn a_trace_that_the_protocol_lacks_does_not_stop_the_server() {
    let project = Project::new(&[]);
    let (mut client, uri) = (Client::start_with(&project, json!({ "trace": "compact" })), project.uri("a.wat"));
    client.notify("$/setTrace", json!({ "value": "compact" }));
    client.open(&uri, &sized("f", 1));
    assert_eq!(client.titles(&uri).len(), 1);
}

#[test]
fn a_hint_that_may_be_cut_off_starts_with_its_warning_and_has_a_tooltip() {
    let project = Project::new(&[]);
    let (mut client, uri) = (Client::start(&project), project.uri("a.wat"));
    client.configure(json!({ "inlayHints": { "enabled": true } }));
    client.open(&uri, "(func $f)");
    client.titles(&uri);
    client.set_text(&uri, "(func $f oops)");
    let range = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 1, "character": 0 } });
    let hints = client.request("textDocument/inlayHint", json!({ "textDocument": { "uri": uri }, "range": range }));
    let expected = "stale · 2 blocks · 0 insts · 0 calls · 0 addr ops";
    assert_eq!([&hints[0]["label"], &hints[0]["tooltip"]], [expected, expected]);
}
