//! What the released commands and protocol answer, as recorded in `tests/snapshots`.

use std::fs;

use serde_json::{Value, json};

use crate::support::snapshot::{Snapshots, snapshot_path};
use crate::support::{Client, Project, assemble, case};

fn project() -> Project {
    let project = Project::new(&[]);
    project.copy_from(&snapshot_path("inputs"), ".");
    for name in ["counts.wat", "modern.wat", "executed.wat", "interp.wat", "interp.log", "profile-v1.txt"] {
        project.write(&format!("cases/{name}"), case(name));
    }
    project.write("old.wasm", assemble(&input("old/shapes.wat")));
    project.write("new.wasm", assemble(&input("new/shapes.wat")));
    project.write("executed.wasm", assemble(&case("executed.wat")));
    project
}

fn input(path: &str) -> String {
    fs::read_to_string(snapshot_path("inputs").join(path)).unwrap()
}

fn start(project: &Project, options: Value) -> Client {
    Client::start_with(project, json!({ "initializationOptions": options }))
}

/// The result of a command or its error, without the request's id.
fn execute(client: &mut Client, command: &str, arguments: Value) -> Value {
    let id = client.send_request("workspace/executeCommand", json!({ "command": command, "arguments": arguments }));
    let mut response = client.response(id);
    response.as_object_mut().unwrap().remove("id");
    response
}

#[test]
fn the_command_line() {
    let project = project();
    // The base of the growth budgets is the old text under the new one's path.
    project.write("new/shapes.wat", input("old/shapes.wat"));
    project.save_report("base.json", &["new"]);
    project.write("new/shapes.wat", input("new/shapes.wat"));

    let mut snapshots = Snapshots::new(&project, "cli");
    snapshots.compare_commands();
    snapshots.finish();
}

/// Which tools are found depends on the machine, so this records one that is always missing and one that never is.
#[test]
fn the_doctor() {
    let project = Project::new(&[("irlens.toml", "clang.path = 'missing/clang'")]);
    let output = project.run(&["doctor", "--format", "json"]);
    let mut answer = output.json();
    answer["tools"].as_array_mut().unwrap().retain(|found| found["tool"] == "clang" || found["tool"] == "cache");

    let mut snapshots = Snapshots::new(&project, "cli").without_values_of(&["path", "install"]);
    snapshots.compare("doctor", json!({ "status": output.status, "stdout": answer }));
    snapshots.finish();
}

#[test]
fn the_capabilities() {
    let project = Project::new(&[]);
    let mut capabilities = Client::start(&project).capabilities.take();
    // A later release may offer more commands, so they are recorded as keys.
    let mut commands = json!({});
    for command in capabilities["executeCommandProvider"]["commands"].as_array().unwrap() {
        commands[command.as_str().unwrap()] = true.into();
    }
    capabilities["executeCommandProvider"]["commands"] = commands;

    let mut snapshots = Snapshots::new(&project, "server");
    snapshots.compare("capabilities", capabilities);
    snapshots.finish();
}

#[test]
fn lenses_hints_and_diagnostics() {
    let project = project();
    let mut snapshots = Snapshots::new(&project, "server");
    let mut client = Client::start(&project);
    for path in ["new/shapes.wat", "script.wast", "broken/invalid.wat", "src/sum.c", "src/list.cpp", "src/lib.rs"] {
        client.open(&project.uri(path), &input(path));
        let name = format!("lenses-{}", path.replace(['/', '.'], "-"));
        snapshots.compare_lenses(&name, client.lenses(&project.uri(path)));
    }

    let uri = project.uri("old/shapes.wat");
    client.open(&uri, &input("old/shapes.wat"));
    client.set_text(&uri, &input("new/shapes.wat"));
    snapshots.compare_lenses("lenses-with-deltas", client.lenses(&uri));

    client.configure(json!({ "lens": { "counts": ["bytes"], "minInsts": 3 }, "inlayHints": { "enabled": true } }));
    snapshots.compare_lenses("lenses-with-settings", client.lenses(&uri));
    let range = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 99, "character": 0 } });
    let hints = client.request("textDocument/inlayHint", json!({ "textDocument": { "uri": uri }, "range": range }));
    snapshots.compare("inlay-hints", hints);

    client.configure(json!({}));
    let version = client.set_text(&uri, &input("new/shapes.wat").replace("f64.sqrt", "f32.sqrt"));
    snapshots.compare("diagnostics", client.diagnostics(version).into());
    snapshots.compare_lenses("lenses-stale", client.lenses(&uri));
    snapshots.finish();
}

#[test]
fn the_status_and_trust() {
    let project = Project::new(&[("sum.c", &input("src/sum.c")), ("irlens.toml", "clang.path = 'missing/clang'")]);
    let mut snapshots = Snapshots::new(&project, "server");
    let mut client = start(&project, json!({ "status": true }));
    let mut status_when = |client: &mut Client, name: &str, holds: fn(&Value) -> bool| {
        let mut status = client.next("irlens/status");
        while status["building"] != 0 || !holds(&status) {
            status = client.next("irlens/status");
        }
        snapshots.compare(name, status);
    };

    client.open(&project.uri("sum.c"), &input("src/sum.c"));
    status_when(&mut client, "status-untrusted", |status| status["needsTrust"] == true);
    let untrusted_run = execute(&mut client, "irlens.run", json!([{ "uri": project.uri("sum.c") }]));
    let trust = execute(&mut client, "irlens.trust", json!([]));
    status_when(&mut client, "status-missing-tool", |status| status["missing"] != json!([]));

    let uri = project.uri("a.wat");
    client.open(&uri, "(func $f)");
    client.lenses(&uri);
    client.set_text(&uri, "(func $f i32.add)");
    status_when(&mut client, "status-stale", |status| status["stale"] != json!([]));

    snapshots.compare("run-untrusted", untrusted_run);
    snapshots.compare("trust", trust);
    snapshots.finish();
}

#[test]
fn the_commands_that_report_and_compare() {
    let project = Project::new(&[("shapes.wat", &input("old/shapes.wat")), ("src/sum.c", &input("src/sum.c"))]);
    let mut snapshots = Snapshots::new(&project, "server");
    let mut client = Client::start(&project);
    let uri = project.uri("shapes.wat");
    client.open(&uri, &input("new/shapes.wat"));

    snapshots.compare("metrics", execute(&mut client, "irlens.workspaceMetrics", json!([])));
    let folder = json!([{ "uris": [project.uri("src")] }]);
    snapshots.compare("metrics-of-folder", execute(&mut client, "irlens.workspaceMetrics", folder));
    let page = client.execute("irlens.workspaceMetrics", json!([{ "format": "html" }]));
    assert!(page.as_str().unwrap().to_lowercase().starts_with("<!doctype html>"));

    snapshots.compare("pin", execute(&mut client, "irlens.pinBaseline", json!([])));
    snapshots.compare_lenses("lenses-pinned", client.lenses(&uri));
    snapshots.compare("unpin", execute(&mut client, "irlens.unpinBaseline", json!([{ "uri": uri }])));
    snapshots.compare("unknown-command", execute(&mut client, "irlens.nothing", json!([])));
    snapshots.finish();
}

#[test]
fn the_command_that_shows_a_function() {
    let project = Project::new(&[]);
    // Each `line` is a place in the view's text, whose layout is for people.
    let mut snapshots = Snapshots::new(&project, "server").without_values_of(&["line"]);
    let mut client = Client::start(&project);
    let uri = project.uri("shapes.wat");
    client.open(&uri, &input("new/shapes.wat"));

    let of_lens = client.lenses(&uri)[0]["command"]["arguments"].take();
    for (name, arguments) in [
        ("show-from-lens", of_lens),
        ("show-by-name", json!([{ "uri": uri, "name": "width" }])),
        ("show-by-line", json!([{ "uri": uri, "line": 15 }])),
        ("show-unknown", json!([{ "uri": uri, "name": "nothing" }])),
        ("show-without-argument", json!([])),
    ] {
        let mut response = execute(&mut client, "irlens.showFunction", arguments);
        // The view is written to a new temporary file each time.
        if let Some(view) = response.pointer_mut("/result/uri") {
            assert!(view.as_str().unwrap().starts_with("file:///"));
            *view = "<temporary file>".into();
        }
        snapshots.compare(name, response);
    }
    snapshots.finish();
}

#[test]
fn the_commands_that_run() {
    let text = case("executed.wat");
    let project = Project::new(&[("a.wat", &text), ("a.profile", &case("profile-v1.txt"))]);
    let mut snapshots = Snapshots::new(&project, "server");
    let mut client = start(&project, json!({ "trusted": true }));
    let uri = project.uri("a.wat");
    client.open(&uri, &text);

    snapshots.compare("run-targets", execute(&mut client, "irlens.runTargets", json!([{ "uri": uri }])));
    let call = json!([{ "uri": uri, "invoke": "pick_each", "args": ["3"], "fuel": 100_000, "noLoopControl": true }]);
    snapshots.compare("run", execute(&mut client, "irlens.run", call));
    snapshots.compare_lenses("lenses-after-run", client.lenses(&uri));
    snapshots.compare("run-unknown", execute(&mut client, "irlens.run", json!([{ "uri": uri, "invoke": "nothing" }])));
    snapshots.compare("clear-runs", execute(&mut client, "irlens.clearRuns", json!([])));
    let profile = json!([{ "profile": project.uri("a.profile") }]);
    snapshots.compare("load-profile", execute(&mut client, "irlens.loadProfile", profile));

    let command = project.uri("command.wat");
    client.open(&command, &input("command.wat"));
    snapshots.compare("run-targets-of-command", execute(&mut client, "irlens.runTargets", json!([{ "uri": command }])));
    snapshots.compare("run-command", execute(&mut client, "irlens.run", json!([{ "uri": command }])));
    snapshots.finish();
}
