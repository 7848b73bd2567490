//! `irlens.workspaceMetrics`

use serde_json::{Value, json};

use crate::support::{Client, Project, function, names, paths};

const COMMAND: &str = "irlens.workspaceMetrics";

#[test]
fn it_is_the_report_of_the_command_line() {
    let project = Project::new(&[("a.wat", "(func $a)"), ("sub/b.wat", "(func $b oops)")]);
    let mut report = Client::start(&project).execute(COMMAND, json!([]));
    for file in report["files"].as_array_mut().unwrap() {
        let uri = file.as_object_mut().unwrap().remove("uri").unwrap();
        assert_eq!(uri, project.uri(file["path"].as_str().unwrap()));
    }
    assert_eq!(report, project.run(&["report", "--format", "json"]).json());
}

#[test]
fn it_covers_every_folder_and_unsaved_buffers() {
    let project =
        Project::new(&[("one/a.wat", "(func $saved)"), ("two/b.wat", "(func $b)"), ("three/c.wat", "(func $c)")]);
    let folder = |name: &str| json!({ "uri": project.uri(name), "name": name });
    let mut client = Client::start_with(&project, json!({ "workspaceFolders": [folder("one"), folder("two")] }));
    client.open(&project.uri("one/a.wat"), "(func $edited) (func $whole)");
    client.lenses(&project.uri("one/a.wat"));
    client.set_text(&project.uri("one/a.wat"), "(func $edited) (func $whole oops)");
    client.open(&project.uri("one/new.wat"), "(func $new)");
    client.open(&project.uri("three/c.wat"), "(func $c)");
    client.open("untitled:Untitled-1", "(func $untitled)");
    client.open("git:/one/a.wat?HEAD", "(func $committed)");

    let report = client.execute(COMMAND, json!([]));
    assert_eq!(paths(&report), ["a.wat", "b.wat", "new.wat", "untitled:Untitled-1"]);
    assert_eq!(names(&report), ["edited", "whole", "b", "new", "untitled"]);
    let broken = function(&report, "whole");
    assert_eq!(json!([broken["state"], broken["counts"], broken["stale"]]), json!(["failed", null, false]));

    client.notify(
        "workspace/didChangeWorkspaceFolders",
        json!({ "event": { "added": [folder("three")], "removed": [folder("two")] } }),
    );
    assert_eq!(names(&client.execute(COMMAND, json!([]))), ["edited", "whole", "c", "new", "untitled"]);
    assert_eq!(names(&client.execute(COMMAND, json!([{ "uris": [project.uri("two")] }]))), ["b"]);
}

#[test]
fn languages_that_are_switched_off_are_left_out() {
    let project = Project::new(&[("a.wat", "(func $a)"), ("b.rs", "fn b() {}")]);
    let mut client = Client::start(&project);
    client.configure(json!({ "languages": ["wat"] }));
    assert_eq!(paths(&client.execute(COMMAND, json!([]))), ["a.wat"]);
}

#[test]
fn a_function_of_a_binary_can_be_shown() {
    let project = Project::new(&[]);
    project.write("a.wasm", crate::support::assemble("(func $f (drop (i32.const 7)))"));
    let view =
        Client::start(&project).execute("irlens.showFunction", json!([{ "uri": project.uri("a.wasm"), "name": "f" }]));
    assert!(view["text"].as_str().unwrap().contains("i32.const 7"));
}

#[test]
fn progress_begins_and_ends() {
    let project = Project::new(&[("a.wat", "(func)")]);
    let mut client = Client::start(&project);
    let progress = |client: &mut Client, token: &Value, kind: &str| {
        client.take(|message| message["params"]["token"] == *token && message["params"]["value"]["kind"] == kind)["params"]["value"].take()
    };
    client.request("workspace/executeCommand", json!({ "command": COMMAND, "workDoneToken": "mine" }));
    client.execute(COMMAND, json!([]));
    let created = client.next("window/workDoneProgress/create")["token"].take();
    for token in [json!("mine"), created] {
        assert_eq!(progress(&mut client, &token, "begin")["cancellable"], true);
        progress(&mut client, &token, "end");
    }
}

/// Reading a pipe blocks until it is written to, which holds the report for as long as the test needs.
#[cfg(unix)]
#[test]
fn it_can_be_cancelled_and_blocks_no_other_request() {
    let project = Project::new(&[]);
    let pipe = project.root.join("slow.wat");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let (mut client, uri) = (Client::start(&project), project.uri("a.wat"));
    client.open(&uri, "(func)");
    let params =
        json!({ "command": COMMAND, "arguments": [{ "uris": [project.uri("slow.wat")] }], "workDoneToken": 1 });

    let id = client.send_request("workspace/executeCommand", params.clone());
    let writer = std::fs::File::create(&pipe).unwrap();
    // The library's own loop stalls behind four.
    let queued = json!({ "command": COMMAND, "arguments": [{ "uris": [] }] });
    (0..20).for_each(|_| _ = client.send_request("workspace/executeCommand", queued.clone()));
    client.notify("window/workDoneProgress/cancel", json!({ "token": 1 }));
    assert_eq!(client.lenses(&uri).len(), 1);
    drop(writer);
    assert_eq!(client.response(id)["error"]["code"], -32800);

    let id = client.send_request("workspace/executeCommand", params);
    client.notify("$/cancelRequest", json!({ "id": id }));
    assert_eq!(client.response(id)["error"]["code"], -32800);
}
