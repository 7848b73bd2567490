//! Settings, applied without a restart, and inlay hints.

use serde_json::json;

use crate::support::{Client, Project};

const TEXT: &str = "(func $empty)\n(func $one (drop (i32.const 1)))";

#[test]
fn they_apply_at_once() {
    let project = Project::new(&[]);
    let options = json!({ "initializationOptions": { "settings": { "lens": { "counts": ["bytes", "insts"] } } } });
    let (mut client, uri) = (Client::start_with(&project, options), project.uri("a.wat"));
    client.open(&uri, TEXT);
    assert_eq!(client.titles(&uri), ["0: 2 bytes · 0 insts", "1: 5 bytes · 1 inst"]);

    client.configure(json!({ "lens": { "minInsts": 1 } }));
    client.next("workspace/codeLens/refresh");
    assert_eq!(client.titles(&uri), ["1: 2 blocks · 1 inst · 0 calls · 0 addr ops"]);
    for off in [json!({ "lens": { "enabled": false } }), json!({ "languages": ["c"] })] {
        client.configure(off);
        assert!(client.lenses(&uri).is_empty());
        client.configure(json!({}));
        assert_eq!(client.lenses(&uri).len(), 2);
    }
}

#[test]
fn a_bad_one_gets_a_message_and_its_default() {
    let project = Project::new(&[]);
    let (mut client, uri) = (Client::start(&project), project.uri("a.wat"));
    client.open(&uri, TEXT);
    for (bad, key, advice) in [
        (json!({ "counts": ["size"] }), "counts", "`address_ops` and `bytes`"),
        (json!({ "enabled": "no" }), "enabled", "it must be `true` or `false`"),
        (json!({ "colour": 1 }), "colour", "Check its spelling"),
    ] {
        let mut lens = bad;
        lens["minInsts"] = 1.into();
        client.configure(json!({ "lens": lens }));
        let message = client.next("window/showMessage")["message"].take();
        assert!(message.as_str().unwrap().contains(&format!("`irlens.lens.{key}`")), "{message}");
        assert!(message.as_str().unwrap().contains(advice), "{message}");
        assert_eq!(client.titles(&uri), ["1: 2 blocks · 1 inst · 0 calls · 0 addr ops"]);
    }
}

#[test]
fn inlay_hints_are_off_until_asked_for() {
    let project = Project::new(&[]);
    let (mut client, uri) = (Client::start(&project), project.uri("a.wat"));
    client.open(&uri, TEXT);
    let range = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 0, "character": 5 } });
    let params = json!({ "textDocument": { "uri": uri }, "range": range });
    assert_eq!(client.request("textDocument/inlayHint", params.clone()), json!([]));
    client.configure(json!({ "inlayHints": { "enabled": true } }));
    let hint = json!({ "position": { "line": 0, "character": 13 }, "label": "2 blocks · 0 insts · 0 calls · 0 addr ops", "paddingLeft": true });
    assert_eq!(client.request("textDocument/inlayHint", params), json!([hint]));
}
