//! `irlens.setTarget`, which needs no compiler and no trust.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Client, Project};

const NATIVE: &str = "target = \"native\"\n";

fn set_native(client: &mut Client, uri: &str) -> Value {
    client.execute("irlens.setTarget", json!([{ "uri": uri, "target": "native" }]))
}

fn next_message(client: &mut Client) -> String {
    client.next("window/showMessage")["message"].as_str().unwrap().to_owned()
}

#[test]
fn it_edits_the_file_that_applies_or_creates_the_projects() {
    let project = Project::new(&[("own/irlens.toml", ""), ("clone/.git/HEAD", ""), ("src/a.c", "")]);
    let mut client = Client::start(&project);
    for (path, file) in
        [("own/src/a.c", "own/irlens.toml"), ("clone/src/a.c", "clone/irlens.toml"), ("src", "irlens.toml")]
    {
        assert_eq!(set_native(&mut client, &project.uri(path))["uri"], project.uri(file));
        assert_eq!(client.apply_next_edit(), project.uri(file));
        assert_eq!(fs::read_to_string(project.root.join(file)).unwrap(), NATIVE);
    }
}

#[test]
fn a_file_from_windows_keeps_its_mark_and_its_line_ends() {
    let project = Project::new(&[("irlens.toml", "\u{feff}target = 'wasm' # é\r\n[clang]\r\n")]);
    let mut client = Client::start(&project);
    set_native(&mut client, &project.uri("a.c"));
    client.apply_next_edit();
    let text = fs::read_to_string(project.root.join("irlens.toml")).unwrap();
    assert_eq!(text, "\u{feff}target = 'native' # é\r\n[clang]\r\n");
}

#[test]
fn the_server_writes_nothing_and_says_what_is_left_to_do() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project);
    for (answer, advice) in [
        (json!({ "applied": true }), "Save "),
        (json!({ "applied": false }), "Put `target = \"native\"` at its top"),
        (json!({ "applied": false, "failureReason": "it is busy" }), "it is busy"),
    ] {
        set_native(&mut client, &project.uri("a.c"));
        let request = client.next_request("workspace/applyEdit");
        client.answer(&request, answer);
        let message = next_message(&mut client);
        assert!(message.contains(advice), "{message}");
    }
    assert!(!project.root.join("irlens.toml").exists());
}

#[test]
fn it_says_when_the_setting_comes_first() {
    let project = Project::new(&[("irlens.toml", NATIVE)]);
    let mut client = Client::start(&project);
    client.configure(json!({ "target": "wasm" }));
    set_native(&mut client, &project.uri("a.c"));
    let message = next_message(&mut client);
    assert!(message.contains("still measures `wasm`") && message.contains("`irlens.target`"), "{message}");
    assert!(client.unread.iter().all(|message| message["method"] != "workspace/applyEdit"));
}

#[test]
fn bad_requests_and_settings_name_the_cause() {
    let project = Project::new(&[("irlens.toml", "\n[clang")]);
    let mut client = Client::start(&project);
    for (uri, target, cause) in [
        (project.uri("a.c"), "native", "irlens.toml: line 2 is not valid TOML"),
        (project.uri("a.c"), "arm\"", "is not a target"),
        ("untitled:1".to_owned(), "native", "is not a file"),
    ] {
        let refusal = client.refusal("irlens.setTarget", json!({ "uri": uri, "target": target }));
        assert!(refusal.contains(cause), "{refusal}");
    }
    client.configure(json!({ "target": "arm" }));
    assert!(next_message(&mut client).contains("`irlens.target` is ignored: `arm` is not a target"));
}
