//! Deltas in the lenses of WebAssembly text.

use serde_json::json;

use crate::support::{Client, Project, sized};

/// Its lenses show only insts.
fn editing(text: &str) -> (Project, Client, String) {
    let project = Project::new(&[("a.wat", text)]);
    let options = json!({ "initializationOptions": { "settings": { "lens": { "counts": ["insts"] } } } });
    let (mut client, uri) = (Client::start_with(&project, options), project.uri("a.wat"));
    client.open(&uri, text);
    (project, client, uri)
}

#[test]
fn they_appear_on_typing_and_clear_on_saving() {
    let (project, mut client, uri) = editing(&(sized("f", 6) + &sized("g", 2) + &sized("h", 1)));
    let text = sized("new", 1) + &sized("h", 1) + &sized("g", 1) + &sized("f", 8);
    client.set_text(&uri, &text);
    assert_eq!(client.titles(&uri), ["0: 1 inst · new", "1: 1 inst", "2: 1 inst (-1)", "3: 8 insts (+2)"]);
    client.save(&project, "a.wat", &text);
    client.next("workspace/codeLens/refresh");
    assert_eq!(client.titles(&uri), ["0: 1 inst", "1: 1 inst", "2: 1 inst", "3: 8 insts"]);
}

#[test]
fn the_saved_file_is_what_is_on_disk() {
    let (project, mut client, uri) = editing(&sized("f", 1));
    assert_eq!(client.titles(&uri), ["0: 1 inst"]);
    project.write("a.wat", sized("f", 4));
    assert_eq!(client.titles(&uri), ["0: 1 inst (-3)"]);
    std::fs::remove_file(project.root.join("a.wat")).unwrap();
    assert_eq!(client.titles(&uri), ["0: 1 inst"]);
}

#[test]
fn an_unnamed_function_is_not_changed_by_one_above_it() {
    let (_project, mut client, uri) = editing(&(sized("", 1) + &sized("", 2)));
    client.edit(&uri, (0, 0), (0, 0), &sized("", 7));
    assert_eq!(client.titles(&uri), ["0: 7 insts · new", "1: 1 inst", "2: 2 insts"]);
}

#[test]
fn stale_numbers_and_moved_code_show_no_win() {
    let (_project, mut client, uri) = editing(&sized("f", 5));
    client.set_text(&uri, &("(func $f (call $part))\n".to_owned() + &sized("part", 5)));
    assert_eq!(client.titles(&uri), ["0: 1 inst · now calls part", "1: 5 insts · new"]);
    client.set_text(&uri, &sized("f", 1));
    assert_eq!(client.titles(&uri), ["0: 1 inst (-4)"]);
    client.edit(&uri, (0, 8), (0, 8), " i32.add");
    assert_eq!(client.titles(&uri), ["0: 1 inst · stale"]);
}

#[test]
fn the_hover_says_what_came_and_went() {
    let (_project, mut client, uri) = editing("(func $f (call $a))\n(func $a)\n(func $b)");
    client.edit(&uri, (0, 9), (0, 18), "(call $b) (drop (i32.const 1))");
    let expected = "**Since the last save:** +1 inst, +3 bytes  \nChanged instructions: `drop` +1, `i32.const` +1  \nChanged calls: `b` +1, `a` -1";
    let hover = client.hover(&uri, (0, 7)).unwrap();
    assert!(hover.contains(expected), "{hover}");
    assert!(!client.hover(&uri, (1, 7)).unwrap().contains("Since"));
}

#[test]
fn a_pin_outlasts_saving_and_closing() {
    let (project, mut client, uri) = editing(&sized("f", 1));
    client.set_text(&uri, &sized("f", 2));
    assert_eq!(client.execute("irlens.pinBaseline", json!([])), json!({ "uris": [uri] }));
    assert_eq!(client.titles(&uri), ["0: 2 insts"]);
    client.set_text(&uri, &sized("f", 5));
    client.save(&project, "a.wat", &sized("f", 5));
    client.close(&uri);
    client.open(&uri, &sized("f", 5));
    assert_eq!(client.titles(&uri), ["0: 5 insts (+3)"]);
    assert_eq!(client.execute("irlens.unpinBaseline", json!([{ "uri": uri }])), json!({ "uris": [uri] }));
    assert_eq!(client.titles(&uri), ["0: 5 insts"]);
}

#[test]
fn they_can_be_switched_off_and_a_revision_needs_trust() {
    let (_project, mut client, uri) = editing(&sized("f", 1));
    client.set_text(&uri, &sized("f", 2));
    for base in ["off", "HEAD"] {
        client.configure(json!({ "lens": { "counts": ["insts"] }, "delta": { "base": base } }));
        assert_eq!(client.titles(&uri), ["0: 2 insts"]);
    }
    assert!(client.next("window/showMessage")["message"].as_str().unwrap().contains("trusted"));
}

#[test]
fn a_pin_takes_the_last_good_numbers_of_a_file_with_an_error_or_is_refused() {
    let (_project, mut client, uri) = editing(&sized("f", 2));
    client.titles(&uri);
    client.set_text(&uri, "(func $f oops)");
    client.execute("irlens.pinBaseline", json!([{ "uri": uri }]));
    client.set_text(&uri, &sized("f", 5));
    assert_eq!(client.titles(&uri), ["0: 5 insts (+3)"]);

    client.open("untitled:broken.wat", "(func $f oops)");
    let pin = json!({ "command": "irlens.pinBaseline", "arguments": [{ "uri": "untitled:broken.wat" }] });
    let id = client.send_request("workspace/executeCommand", pin);
    assert!(client.response(id)["error"]["message"].as_str().unwrap().ends_with("there is nothing to pin"));
}
