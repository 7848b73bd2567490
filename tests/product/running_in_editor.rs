//! Runs and profiles over the protocol.

use serde_json::{Value, json};

use crate::support::{Client, Project, assemble, case};

const FACTORIAL: &str = "5: 5 blocks · 6 insts · 1 call · 0 addr ops";

fn open(trusted: bool) -> (Project, Client, String) {
    let project = Project::new(&[("a.wat", &case("executed.wat")), ("a.profile", &case("profile-v1.txt"))]);
    let options = json!({ "trusted": trusted, "settings": { "delta": { "base": "off" } } });
    let (mut client, uri) =
        (Client::start_with(&project, json!({ "initializationOptions": options })), project.uri("a.wat"));
    client.open(&uri, &case("executed.wat"));
    (project, client, uri)
}

fn send(client: &mut Client, command: &str, argument: Value) -> i64 {
    client.send_request("workspace/executeCommand", json!({ "command": command, "arguments": [argument] }))
}

fn execute(client: &mut Client, command: &str, argument: Value) -> Value {
    let id = send(client, command, argument);
    client.response(id)
}

#[test]
fn a_run_shows_until_an_edit_makes_it_stale() {
    let (_project, mut client, uri) = open(true);
    let result =
        &execute(&mut client, "irlens.run", json!({ "uri": uri, "invoke": "factorial", "args": ["5"] }))["result"];
    assert_eq!(result["message"], "a.wat executed 27 insts in 1 function. It returned 120.");
    client.next("workspace/codeLens/refresh");
    let ran = format!("{FACTORIAL} · ran 6× · 27 executed");
    assert_eq!(client.titles(&uri)[0], ran);
    assert!(client.titles(&uri)[1].ends_with(" · ran 0×"));
    assert!(client.hover(&uri, (5, 10)).unwrap().contains("**Ran 6×**: 24 blocks, 27 insts, 5 calls, 10 i64 ops"));

    let view = |client: &mut Client| {
        execute(client, "irlens.showFunction", json!({ "uri": uri, "name": "factorial" }))["result"].take()
    };
    let shown = view(&mut client);
    let blocks = shown["graph"][0]["blocks"].as_array().unwrap().iter().map(|block| (&block["entered"], &block["hot"]));
    assert_eq!(json!(blocks.collect::<Vec<_>>()), json!([[6, true], [1, false], [5, true], [6, false], [6, false]]));
    let hot: Vec<&str> = shown["text"].as_str().unwrap().lines().filter(|line| line.ends_with("◆ hot")).collect();
    assert!(
        hot[0].contains("20   74.1%  9: (else") && hot.iter().any(|line| line.contains("ran 5× · 20 executed")),
        "{hot:#?}"
    );

    client.edit(&uri, (7, 23), (7, 24), "2");
    assert_eq!(client.titles(&uri)[0], format!("{ran} · stale run"));
    assert!(client.hover(&uri, (5, 10)).unwrap().contains("**Stale:** that run"));
    assert!(!view(&mut client)["text"].as_str().unwrap().contains("◆ hot"));
    client.edit(&uri, (7, 23), (7, 24), "1");
    assert_eq!(client.titles(&uri)[0], ran);
    execute(&mut client, "irlens.run", json!({ "uri": uri, "invoke": "both", "function": "maybe" }));
    assert_eq!(client.titles(&uri)[0], format!("{FACTORIAL} · ran 0× · during maybe"));
    execute(&mut client, "irlens.clearRuns", Value::Null);
    assert_eq!(client.titles(&uri)[0], FACTORIAL);
}

#[test]
fn nothing_runs_or_loads_without_trust() {
    let (project, mut client, uri) = open(false);
    let run = execute(&mut client, "irlens.run", json!({ "uri": uri, "invoke": "both" }));
    let load = execute(&mut client, "irlens.loadProfile", json!({ "profile": project.uri("a.profile") }));
    assert!([run, load].iter().all(|response| response["error"]["message"].as_str().unwrap().contains("trusted")));
    assert_eq!(client.titles(&uri)[0], FACTORIAL);
}

#[test]
fn a_profile_finds_its_module_in_the_workspace() {
    let (project, mut client, uri) = open(true);
    execute(&mut client, "irlens.loadProfile", json!({ "profile": project.uri("a.profile") }));
    assert_eq!(client.titles(&uri)[0], format!("{FACTORIAL} · ran 6× · 27 executed"));
    project.write("a.wat", "(func)");
    let refusal =
        execute(&mut client, "irlens.loadProfile", json!({ "profile": project.uri("a.profile"), "uri": uri }));
    assert!(refusal["error"]["message"].as_str().unwrap().contains("of another module"), "{refusal}");
}

#[test]
fn an_unsaved_text_runs_and_a_trap_is_marked() {
    let (_project, mut client, _) = open(true);
    client.open("untitled:1", "(func $f (drop (i32.const 1)) unreachable) (func (export \"g\") (param i64))");
    let targets = execute(&mut client, "irlens.runTargets", json!({ "uri": "untitled:1" }))["result"].take();
    assert_eq!(
        targets,
        json!([{ "invoke": "g", "signature": "(i64)", "parameters": 1 }, { "invoke": "f", "signature": "()", "parameters": 0 }])
    );
    execute(&mut client, "irlens.run", json!({ "uri": "untitled:1", "invoke": "f" }));
    assert!(client.titles("untitled:1")[0].ends_with("ran 1× · 1 executed · partial run"));
}

#[test]
fn a_binary_that_is_rebuilt_loses_its_marks() {
    let (project, mut client, _) = open(true);
    project.write("b.wasm", assemble(&case("executed.wat")));
    execute(&mut client, "irlens.run", json!({ "uri": project.uri("b.wasm"), "invoke": "factorial", "args": ["5"] }));
    let mut view = || {
        execute(&mut client, "irlens.showFunction", json!({ "uri": project.uri("b.wasm"), "name": "factorial" }))["result"]["text"].to_string()
    };
    assert!(view().contains("◆ hot"));
    project.write("b.wasm", assemble(&case("executed.wat").replace("i64.mul", "i64.add")));
    assert!(!view().contains("◆ hot") && view().contains("stale run"));
}

/// Sleeps for a hundredth of a second, again and again.
const SLEEPER: &str = r#"(import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 1) (data (i32.const 16) "\01") (data (i32.const 24) "\80\96\98")
  (func $forever (loop (drop (call $poll (i32.const 0) (i32.const 64) (i32.const 1) (i32.const 128))) (br 0)))"#;

#[test]
fn a_run_can_be_cancelled_and_blocks_no_lens() {
    let (_project, mut client, uri) = open(true);
    client.open("untitled:1", SLEEPER);
    for running in [uri.as_str(), "untitled:1"] {
        let id = send(&mut client, "irlens.run", json!({ "uri": running, "invoke": "forever", "fuel": u64::MAX }));
        let token = client.take(|message| message["params"]["value"]["kind"] == "begin")["params"]["token"].take();
        assert_eq!(client.titles(&uri)[0], FACTORIAL);
        client.notify("window/workDoneProgress/cancel", json!({ "token": token }));
        assert_eq!(client.response(id)["error"]["code"], -32800);
        assert_eq!(client.titles(&uri)[0], FACTORIAL);
    }
}

#[test]
fn a_run_that_is_cancelled_at_any_moment_ends_its_progress() {
    let (_project, mut client, uri) = open(true);
    for round in 0..40 {
        let (is_own_token, cancels_request, waits) = (round % 2 == 0, round / 2 % 2 == 0, round / 4 % 2 == 0);
        let mut params =
            json!({ "command": "irlens.run", "arguments": [{ "uri": uri, "invoke": "forever", "fuel": u64::MAX }] });
        if is_own_token {
            params["workDoneToken"] = json!(round);
        }
        let id = client.send_request("workspace/executeCommand", params);
        if cancels_request && !waits {
            client.notify("$/cancelRequest", json!({ "id": id }));
        }
        let token =
            if is_own_token { json!(round) } else { client.next("window/workDoneProgress/create")["token"].take() };
        let is_notice = |message: &Value, kind: &str| {
            message["params"]["token"] == token && message["params"]["value"]["kind"] == kind
        };
        if waits {
            client.take(|message| is_notice(message, "begin"));
        }
        for _ in 0..3 {
            if cancels_request {
                client.notify("$/cancelRequest", json!({ "id": id }));
            } else {
                client.notify("window/workDoneProgress/cancel", json!({ "token": token }));
            }
        }
        assert_eq!(client.response(id)["error"]["code"], -32800, "round {round}");
        // The client's token is valid only until the response, so all its notices must be here by now.
        let has_begun = waits || client.unread.iter().any(|message| is_notice(message, "begin"));
        if is_own_token {
            assert_eq!(client.unread.iter().any(|message| is_notice(message, "end")), has_begun, "round {round}");
        } else {
            client.take(|message| is_notice(message, "end"));
        }
        client.unread.clear();
        assert_eq!(client.titles(&uri)[0], FACTORIAL);
        assert!(client.unread.iter().all(|message| message["method"] != "$/progress"), "{:?}", client.unread);
    }
}

#[test]
fn fuel_is_a_setting_that_a_request_overrides() {
    let (_project, mut client, uri) = open(true);
    client.configure(json!({ "run": { "fuel": 1e3 } }));
    for (fuel, cause) in [(None, "the fuel ran out after 1,000"), (Some(2000), "the fuel ran out after 2,000")] {
        let response = execute(&mut client, "irlens.run", json!({ "uri": uri, "invoke": "forever", "fuel": fuel }));
        assert_eq!(response["result"]["run"]["cause"], cause);
    }
}

#[test]
fn the_function_of_a_listing_is_preselected_under_its_export() {
    let text = "(func $a (export \"first\"))\n(func $b (export \"second\"))";
    let (project, mut client, _) = open(true);
    project.write("b.wasm", assemble(text));
    client.open("untitled:1", text);
    for at in [json!({ "uri": "untitled:1", "line": 1 }), json!({ "uri": project.uri("b.wasm"), "name": "b" })] {
        let targets = execute(&mut client, "irlens.runTargets", json!({ "uri": at["uri"], "at": at }))["result"].take();
        assert_eq!([&targets[0]["preselected"], &targets[1]["preselected"]], [&Value::Null, &json!(true)]);
    }
}
