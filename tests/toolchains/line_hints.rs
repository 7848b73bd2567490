//! The hints at the ends of lines and the notes in the lens, through the protocol.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Client, Project, function};
use crate::{settled, tool, trusted};

const RUST: &str = "#[inline(never)]
pub fn pick(cells: &[u32], a: usize, b: usize) -> Box<u32> {
    let sum = cells[a] + cells[b]; // é😀
    Box::new(sum)
}
#[inline(never)]
pub fn total(cells: &[u32]) -> u32 {
    cells.iter().sum()
}
";

const C: &str = "void outside(int);
float total(const float *cells, int length) {
  float sum = 0;
  for (int i = 0; i < length; i++)
    sum += cells[i];
  for (int i = 0; i < length; i++)
    outside(i);
  return sum;
}
// The loop has its hint where it is written, and not here again.
float inlines_it(const float *cells) { return total(cells, cells[0]) + 1; }
";

fn start(project: &Project) -> Client {
    let refreshes = json!({ "refreshSupport": true });
    let capabilities = json!({
        "workspace": { "codeLens": refreshes, "inlayHint": refreshes },
        "textDocument": { "hover": { "contentFormat": ["markdown"] } },
    });
    let options = json!({ "trusted": true, "settings": { "build": { "debounceMs": 0 }, "delta": { "base": "off" } } });
    Client::start_with(project, json!({ "capabilities": capabilities, "initializationOptions": options }))
}

fn hints_in(client: &mut Client, uri: &str, first: u32, last: u32) -> Vec<Value> {
    let range = json!({ "start": { "line": first, "character": 0 }, "end": { "line": last, "character": 999 } });
    let hints = client.request("textDocument/inlayHint", json!({ "textDocument": { "uri": uri }, "range": range }));
    hints.as_array().unwrap().clone()
}

/// Each as `LINE: LABEL`, the line counted from 0.
fn labels(client: &mut Client, uri: &str) -> Vec<String> {
    let label = |hint: &Value| format!("{}: {}", hint["position"]["line"], hint["label"].as_str().unwrap());
    hints_in(client, uri, 0, 999).iter().map(label).collect()
}

/// Asks again only when the server says to, as an editor does.
fn await_labels(client: &mut Client, uri: &str, expected: &[&str]) {
    loop {
        let found = labels(client, uri);
        if found == expected {
            return;
        }
        println!("waiting at {found:?}");
        client.next("workspace/inlayHint/refresh");
    }
}

#[test]
fn findings_show_on_their_lines_move_with_edits_and_obey_the_settings() {
    let project = Project::new(&[("a.rs", RUST), ("irlens.toml", "target = 'native'")]);
    let (mut client, uri) = (start(&project), project.uri("a.rs"));
    client.open(&uri, &RUST.replace('\n', "\r\n"));
    await_labels(&mut client, &uri, &["2: 2 bounds checks", "3: allocation", "7: vectorized"]);
    let titles = settled(&mut client, &uri);
    assert!(titles[0].contains(" · 2 bounds checks · 1 panic · 1 allocation · "), "{titles:?}");
    assert!(titles[1].contains(" · vectorized · "), "{titles:?}");

    let [hint] = &hints_in(&mut client, &uri, 1, 2)[..] else { panic!("only one hint is in this range") };
    assert_eq!(hint["position"]["character"], RUST.lines().nth(2).unwrap().encode_utf16().count());
    assert!(hint["tooltip"]["value"].as_str().unwrap().contains("panic_bounds_check"), "{hint}");

    client.edit(&uri, (2, 0), (2, 0), "    oops\r\n");
    let stale = ["3: stale · 2 bounds checks", "4: stale · allocation", "8: stale · vectorized"];
    assert_eq!(labels(&mut client, &uri), stale);
    client.edit(&uri, (2, 0), (4, 0), "    let sum = cells.get(a + b).map_or(0, |cell| *cell);\r\n");
    await_labels(&mut client, &uri, &["3: allocation", "7: vectorized"]);

    client.set_text(&uri, RUST);
    client.configure(json!({ "lineHints": "costs", "lens": { "findings": false } }));
    assert!(!settled(&mut client, &uri).concat().contains("bounds"));
    let report = project.report(&["--findings"]);
    let mut expected = Vec::new();
    for cost in ["pick", "total"].iter().flat_map(|name| function(&report, name)["lines"].as_array().unwrap()) {
        let noun = if cost["insts"] == 1 { "inst" } else { "insts" };
        expected.push(format!("{}: {} {noun}", cost["line"].as_u64().unwrap() - 1, cost["insts"]));
    }
    assert_eq!(labels(&mut client, &uri), expected);

    client.configure(json!({ "lineHints": "off", "inlayHints": { "enabled": true } }));
    let copies = labels(&mut client, &uri);
    assert!(copies.len() == 2 && copies.iter().all(|label| label.contains(" addr op")), "{copies:?}");
    client.configure(json!({ "lineHints": "all" }));
    assert!(client.next("window/showMessage")["message"].as_str().unwrap().contains("`findings`, `costs` or `off`"));
}

#[test]
fn remarks_follow_the_lens_and_are_stale_until_they_do() {
    let project = Project::new(&[("a.c", C)]);
    let (script, gate) = (project.beside("cc"), project.beside("cc.closed"));
    let wait = r#"case "$*" in *optimization-record*) while [ -e "$0.closed" ]; do sleep 0.05; done; esac"#;
    fs::write(&script, format!("#!/bin/sh\n{wait}\nexec {} \"$@\"\n", tool("clang"))).unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    project.write("irlens.toml", format!("target = 'native'\nclang.path = {script:?}"));
    let (mut client, uri) = (start(&project), project.uri("a.c"));
    client.open(&uri, C);
    // Nobody expects the loop with a call to be vectorised, so only the hover tells of it.
    await_labels(&mut client, &uri, &["3: not vectorized"]);
    assert!(hints_in(&mut client, &uri, 3, 3)[0]["tooltip"]["value"].as_str().unwrap().contains("floating-point"));
    assert!(client.hover(&uri, (1, 8)).unwrap().contains("calls a function"));

    fs::write(&gate, "").unwrap();
    client.edit(&uri, (2, 0), (2, 0), "  outside(0);\n");
    assert_eq!(labels(&mut client, &uri), ["4: stale · not vectorized"]);
    assert!(settled(&mut client, &uri)[0].contains("2 calls"));
    assert_eq!(labels(&mut client, &uri), ["4: stale · not vectorized"]);
    fs::remove_file(&gate).unwrap();
    await_labels(&mut client, &uri, &["4: not vectorized"]);
}

#[test]
fn remarks_are_made_only_on_demand_and_a_client_that_cannot_refresh_waits_for_them() {
    let project = Project::new(&[("a.c", C), ("irlens.toml", "target = 'wasm'\nclang.flags = ['-msimd128']")]);
    let (mut client, uri) = (trusted(&project, json!({ "lineHints": "costs" })), project.uri("a.c"));
    client.open(&uri, C);
    assert!(labels(&mut client, &uri).iter().any(|label| label.starts_with("4: ")));
    assert!(!client.log().contains("remarks"), "{}", client.log());
    client.configure(json!({}));
    assert_eq!(labels(&mut client, &uri), ["3: not vectorized"]);
}
