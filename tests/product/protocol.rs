//! The protocol as clients really speak it.

use serde_json::{Value, json};

use crate::support::{Client, Project};

const ONE_INST: &str = "0: 2 blocks · 1 inst · 0 calls · 0 addr ops";

#[test]
fn positions_are_in_the_negotiated_encoding() {
    let project = Project::new(&[]);
    // Before the name stand 10 ASCII characters, one of two bytes, and one of four.
    for (offered, chosen, column) in
        [(json!(["utf-8", "utf-16"]), "utf-8", 16), (json!(["utf-32"]), "utf-32", 12), (json!(null), "utf-16", 13)]
    {
        let mut client =
            Client::start_with(&project, json!({ "capabilities": { "general": { "positionEncodings": offered } } }));
        assert_eq!(client.capabilities["positionEncoding"], chosen);
        let uri = project.uri("a.wat");
        client.open(&uri, "(;é😀;)(func $f)");
        assert_eq!(client.lenses(&uri)[0]["range"]["start"]["character"], column);
        client.edit(&uri, (0, column + 2), (0, column + 2), " (drop (i32.const 1))");
        assert_eq!(client.titles(&uri), [ONE_INST]);
    }
}

#[test]
fn odd_edit_ranges_are_put_right() {
    let project = Project::new(&[]);
    let (mut client, uri) = (Client::start(&project), project.uri("a.wat"));
    client.open(&uri, "(func $f oops\r\n;; 😀");
    client.edit(&uri, (0, 99), (0, 9), "(drop (i32.const 1))");
    client.edit(&uri, (1, 4), (1, 4), "inside a surrogate pair");
    client.edit(&uri, (9, 9), (9, 9), "\n)");
    assert_eq!(client.titles(&uri), [ONE_INST]);
}

#[test]
fn a_burst_of_edits_is_applied_in_order() {
    let project = Project::new(&[]);
    let (mut client, uri) = (Client::start(&project), project.uri("a.wat"));
    client.open(&uri, "");
    let typed = format!("(func $f {})", "(drop (i32.const 1))".repeat(30));
    for (column, character) in (0..).zip(typed.chars()) {
        client.edit(&uri, (0, column), (0, column), &character.to_string());
    }
    assert_eq!(client.titles(&uri), ["0: 2 blocks · 30 insts · 0 calls · 0 addr ops"]);
}

#[test]
fn every_spelling_of_a_uri_is_one_document() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project);
    client.open(&project.uri("a [b]+é.wat"), "(func (drop (i32.const 1)))");
    for spelling in ["a%20%5Bb%5D%2B%C3%A9.wat", "a%20%5bb%5d+%c3%a9.wat", "a%20[b]+%C3%A9.wat"] {
        assert_eq!(client.titles(&project.uri(spelling)), [ONE_INST]);
    }
}

#[test]
fn a_malformed_message_does_not_end_the_server() {
    let project = Project::new(&[]);
    let (mut client, uri) = (Client::start(&project), project.uri("a.wat"));
    client.send_raw(b"{ not json");
    assert_eq!(client.take(|message| message.get("error").is_some())["error"]["code"], -32700);

    let document =
        json!({ "uri": uri, "languageId": "wat", "version": 1, "text": "(func (drop (i32.const 1))) ;; HALF" });
    let open = json!({ "jsonrpc": "2.0", "method": "textDocument/didOpen", "params": { "textDocument": document } });
    client.send_raw(open.to_string().replace("HALF", r"\ud83d").as_bytes());
    assert_eq!(client.titles(&uri), [ONE_INST]);

    let id =
        client.send_request("workspace/executeCommand", json!({ "command": "irlens.showFunction", "arguments": [7] }));
    assert_eq!(client.response(id)["error"]["code"], -32602);
}

#[test]
fn the_exit_status_says_how_it_ended() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project);
    client.notify("exit", Value::Null);
    assert_eq!(client.exit_status(), 1);

    let mut client = Client::start(&project);
    client.hang_up();
    assert_eq!(client.exit_status(), 1);

    let mut client = Client::start(&project);
    client.send_bytes(b"Content-Length: 99999999999\r\n\r\n");
    assert_eq!(client.exit_status(), 2);
}

#[test]
fn the_server_ends_with_the_editors_process_though_its_input_stays_open() {
    let project = Project::new(&[]);
    let mut editor = Client::start(&project);
    let client = Client::start_with(&project, json!({ "processId": editor.server_id() }));
    editor.kill_server();
    assert_eq!(client.exit_status(), 1);

    // From inside a container, the editor cannot be seen.
    let mut client = Client::start_with(&project, json!({ "processId": i32::MAX }));
    client.open(&project.uri("a.wat"), "(func (drop (i32.const 1)))");
    assert_eq!(client.titles(&project.uri("a.wat")), [ONE_INST]);
}

#[test]
fn a_client_that_cannot_show_a_document_is_told_where_the_listing_is() {
    let project = Project::new(&[]);
    let (mut client, uri) = (Client::start_with(&project, json!({ "capabilities": {} })), project.uri("a.wat"));
    client.open(&uri, "(func $f)");
    client.execute("irlens.showFunction", json!([{ "uri": uri, "name": "f" }]));
    assert!(client.next("window/showMessage")["message"].as_str().unwrap().ends_with("f.irlens"));
}
