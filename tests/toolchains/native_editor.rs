//! Machine code and the choice of the target in the language server.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Client, Project};
use crate::{compile, settled};

const C: &str = "int combine(int a, int b) {\n  return a * b;\n}\n";
const THUMB: &str = "thumbv7em-none-eabihf";
/// `i32.mul`, between the entry and the exit.
const WASM_LENS: &str = "0: 2 blocks · 1 inst · 0 calls · 0 addr ops";
/// `muls` and `bx lr`.
const THUMB_LENS: &str = "0: 1 block · 2 insts · 0 calls · 0 addr ops · thumb";
const OFFER: &str = "window/showMessageRequest";

/// A trusted client with `a.c` open.
fn editing(project: &Project) -> (Client, String) {
    let options = json!({ "initializationOptions": { "trusted": true, "status": true } });
    let (mut client, uri) = (Client::start_with(project, options), project.uri("a.c"));
    client.open(&uri, &fs::read_to_string(project.root.join("a.c")).unwrap());
    (client, uri)
}

fn named(target: &str) -> Project {
    Project::new(&[("a.c", C), ("irlens.toml", &format!("target = \"{target}\"\n"))])
}

/// The status of the one document, once it has this target and nothing is being built.
fn await_target(client: &mut Client, target: &str, origin: &str) -> Value {
    loop {
        let mut status = client.next("irlens/status");
        let own = status["targets"][0].take();
        if own["target"] == target && own["origin"] == origin && status["building"] == 0 {
            return own;
        }
    }
}

#[test]
fn the_setting_comes_before_the_file_and_both_apply_at_once() {
    let project = named("wasm");
    let (mut client, uri) = editing(&project);
    assert_eq!(settled(&mut client, &uri), [WASM_LENS]);

    client.configure(json!({ "target": THUMB }));
    assert_eq!(settled(&mut client, &uri), [THUMB_LENS]);
    await_target(&mut client, THUMB, "setting");
    client.configure(json!({ "target": "" }));
    assert_eq!(settled(&mut client, &uri), [WASM_LENS]);

    project.write("irlens.toml", format!("target = \"{THUMB}\"\n"));
    assert_eq!(settled(&mut client, &uri), [THUMB_LENS]);
    assert!(await_target(&mut client, THUMB, "file")["triple"].as_str().unwrap().starts_with("thumbv7em"));
}

#[test]
fn the_old_targets_numbers_go_when_the_new_one_does_not_build() {
    let project = named("wasm");
    project.write("a.c", format!("{C}#ifndef __wasm__\n#error only for WebAssembly\n#endif\n"));
    let (mut client, uri) = editing(&project);
    settled(&mut client, &uri);
    project.write("irlens.toml", "target = \"native\"\n");
    client.titles_when(&uri, |titles| {
        assert!(titles[0].contains("source: ") || titles[0].ends_with("stale"), "{titles:?}");
        titles[0].contains("source: ") && titles[0].ends_with("build failed")
    });
}

#[test]
fn a_pinned_baseline_of_another_kind_of_code_gives_no_deltas() {
    let project = named("wasm");
    let (mut client, uri) = editing(&project);
    settled(&mut client, &uri);
    client.execute("irlens.pinBaseline", json!([]));
    client.configure(json!({ "target": THUMB }));
    assert_eq!(settled(&mut client, &uri), [THUMB_LENS.replace("thumb", "was wasm · thumb")]);
}

#[test]
fn accepting_the_offer_makes_the_editor_and_the_command_line_agree() {
    let project = Project::new(&[("a.c", C)]);
    let (mut client, uri) = editing(&project);
    await_target(&mut client, "wasm", "default");
    let offer = client.next_request(OFFER);
    client.answer(&offer, offer["params"]["actions"][0].clone());
    assert_eq!(client.apply_next_edit(), project.uri("irlens.toml"));
    let target = await_target(&mut client, "native", "file");
    let file = &project.report(&[])["files"][0];
    assert_eq!(target["triple"], file["build"]["target"]);
    let lens = &settled(&mut client, &uri)[0];
    assert!(lens.starts_with("0: 1 block · ") && lens.ends_with(file["code"].as_str().unwrap()), "{lens}");
}

#[test]
fn the_offer_is_made_once_and_only_where_it_fits() {
    let project = Project::new(&[("a.c", C), ("named/irlens.toml", "target = 'wasm'")]);
    project.write("meant/irlens.toml", "clang.target = 'wasm32-wasi'");
    project.write("last/irlens.toml", "");
    let (mut first, _) = editing(&project);
    let offer = first.next_request(OFFER);
    first.answer(&offer, Value::Null);
    drop(first);
    assert!(!project.root.join("irlens.toml").exists());

    // Offers come in the order of the builds, so only the last project may have had one.
    let (mut client, uri) = editing(&project);
    settled(&mut client, &uri);
    for path in ["named/a.c", "meant/a.c", "../outside/a.c", "last/a.c"] {
        project.write(path, C);
        client.open(&project.uri(path), C);
        settled(&mut client, &project.uri(path));
    }
    let message = client.next_request(OFFER)["params"]["message"].take();
    assert!(message.as_str().unwrap().contains("in last "), "{message}");
}

#[test]
fn a_fallback_is_named_as_one_and_has_no_budgets_until_it_is_chosen() {
    let project = Project::new(&[("a.c", &format!("#ifdef __wasm__\n#error not for WebAssembly\n#endif\n{C}"))]);
    project.write("irlens.toml", "[[budget]]\ninsts = 1\n");
    let (mut client, uri) = editing(&project);
    let target = await_target(&mut client, "native", "fallback");
    assert!(target["fallbackReason"].as_str().unwrap().contains("not for WebAssembly"), "{target}");
    assert!(settled(&mut client, &uri)[0].contains("fallback"));
    let offer = client.next_request(OFFER);
    assert!(client.unread.iter().all(|message| message["method"] != "textDocument/publishDiagnostics"));

    client.answer(&offer, offer["params"]["actions"][0].clone());
    client.apply_next_edit();
    await_target(&mut client, "native", "file");
    assert_eq!(client.next("textDocument/publishDiagnostics")["diagnostics"][0]["code"], "budget");
}

#[test]
fn unsaved_text_is_shown_on_two_targets_but_only_with_trust() {
    let project = named("wasm");
    let argument = json!({ "uri": project.uri("a.c"), "line": 1, "beside": THUMB });
    let mut untrusted = Client::start(&project);
    untrusted.open(&project.uri("a.c"), C);
    assert!(untrusted.refusal("irlens.showFunction", argument.clone()).contains("trusted workspace"));
    assert!(!project.beside("cache").exists());

    let (mut client, uri) = editing(&project);
    client.set_text(&uri, &C.replace("a * b", "a ^ b"));
    let view = client.execute("irlens.showFunction", json!([argument]));
    let text = view["text"].as_str().unwrap();
    let row = text.lines().position(|line| line.contains("i32.xor") && line.contains("eor")).expect(text);
    let source = json!({ "line": row, "uri": uri, "sourceLine": 1 });
    assert!(view["sources"].as_array().unwrap().contains(&source), "{view}");
    assert!(settled(&mut client, &uri)[0].starts_with("0: 2 blocks · 1 inst"));
}

#[test]
fn machine_code_has_a_hover_a_graph_and_a_report_but_does_not_run() {
    let project = named(THUMB);
    let (mut client, uri) = editing(&project);
    assert_eq!(settled(&mut client, &uri), [THUMB_LENS]);
    let hover = client.hover(&uri, (0, 5)).unwrap();
    assert!(hover.contains("2 instructions") && hover.contains("thumbv7em"), "{hover}");
    let view = client.execute("irlens.showFunction", json!([{ "uri": uri, "name": "combine" }]));
    assert_eq!(view["graph"][0]["blocks"][0]["insts"], 2);
    assert_eq!(client.execute("irlens.workspaceMetrics", json!([]))["totals_by_code"]["thumb"]["insts"], 2);
    for command in ["irlens.runTargets", "irlens.run"] {
        assert!(client.refusal(command, json!({ "uri": uri })).contains("for WebAssembly only"));
    }
}

#[test]
fn a_run_leaves_the_lenses_of_machine_code_alone() {
    let project = named("wasm");
    let (mut client, uri) = editing(&project);
    client.execute("irlens.run", json!([{ "uri": uri, "invoke": "combine", "args": ["2", "3"] }]));
    assert!(settled(&mut client, &uri)[0].contains("ran 1×"));
    client.configure(json!({ "target": THUMB }));
    assert_eq!(settled(&mut client, &uri), [THUMB_LENS]);
}

#[test]
fn a_native_binary_that_is_named_is_reported_and_shown_without_trust() {
    let project = Project::new(&[("a.c", C)]);
    compile(&project, "arm-none-eabi-gcc", "-mcpu=cortex-m4 -mthumb -O2 -g -c a.c -o firmware");
    let (mut client, uri) = (Client::start(&project), project.uri("firmware"));
    let report = client.execute("irlens.workspaceMetrics", json!([{ "uris": [uri] }]));
    assert_eq!(report["files"][0]["code"], "thumb");
    let view = client.execute("irlens.showFunction", json!([{ "uri": uri, "name": "combine" }]));
    assert!(view["text"].as_str().unwrap().contains("bx lr"), "{view}");
    assert!(view["sources"].as_array().unwrap().iter().any(|source| source["uri"] == project.uri("a.c")));
    assert!(client.refusal("irlens.runTargets", json!({ "uri": uri })).contains("WebAssembly only"));
}
