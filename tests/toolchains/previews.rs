//! What the server does with a preview: where it shows, where it must not, and when none is made.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Client, Project, function};
use crate::watched::{ONE, ONE_LENS, TWO, eventually};
use crate::{settled, tool, trusted};

const PREVIEW: &str = "0: 2 blocks · 4 insts (+2) · 0 calls · 0 addr ops · preview";

/// `f`, and then so many other functions that cutting them out pays.
fn with_others(f: &str) -> String {
    let mut text = f.to_owned();
    for number in 2..12 {
        text +=
            &format!("int other_{number}(int x) {{ int not_cut_out = x * {number}; return not_cut_out / (x | 1); }}\n");
    }
    text
}

/// clang behind a script that logs each compile, and holds those of the whole text while a file `hold` exists.
fn with_held_builds(settings: &str) -> Project {
    let settings = format!("[clang]\npath = \"../clang\"\n{settings}");
    let project = Project::new(&[("a.c", &with_others(ONE)), ("irlens.toml", &settings)]);
    let script = format!(
        r#"#!/bin/sh
for argument in "$@"; do
  case "$argument" in *"a.c;"*)
    if grep -q not_cut_out "${{argument#*;}}"; then
      echo whole >>'{log}'
      while [ -e '{hold}' ]; do sleep 0.02; done
    else
      echo partial >>'{log}'
    fi
  esac
done
exec '{clang}' "$@"
"#,
        log = project.beside("log").display(),
        hold = project.beside("hold").display(),
        clang = tool("clang")
    );
    fs::write(project.beside("clang"), script).unwrap();
    fs::set_permissions(project.beside("clang"), PermissionsExt::from_mode(0o755)).unwrap();
    project
}

fn open_and_hold(project: &Project, build_settings: Value) -> (Client, String) {
    let (mut client, uri) = (trusted(project, json!({ "build": build_settings })), project.uri("a.c"));
    client.open(&uri, &with_others(ONE));
    assert_eq!(settled(&mut client, &uri)[0], format!("0: {ONE_LENS}"));
    fs::write(project.beside("log"), "").unwrap();
    fs::write(project.beside("hold"), "").unwrap();
    (client, uri)
}

fn compiles(project: &Project, kind: &str) -> usize {
    fs::read_to_string(project.beside("log")).unwrap().lines().filter(|line| *line == kind).count()
}

#[test]
fn a_preview_is_labelled_wherever_it_shows_and_the_real_build_replaces_it() {
    let project = with_held_builds("");
    let (mut client, uri) = open_and_hold(&project, json!({ "previewAboveMs": 0, "debounceMs": 0 }));
    client.set_text(&uri, &with_others(TWO));
    let titles = client.titles_when(&uri, |titles| titles[0] == PREVIEW);
    assert!(titles[1..].iter().all(|title| title.ends_with(" · stale")), "{titles:?}");
    assert!(client.hover(&uri, (0, 4)).unwrap().contains("preview from a partial build"));
    for command in ["irlens.showFunction", "irlens.showChanges"] {
        let view = client.execute(command, json!([{ "uri": uri, "name": "f" }]));
        let text = view.get("after").unwrap_or(&view["text"]).as_str().unwrap();
        assert!(text.contains("i32.xor") && text.contains("preview from a partial build"), "{text}");
        assert_eq!([&view["preview"], &view["stale"]], [true, false]);
    }
    fs::remove_file(project.beside("hold")).unwrap();
    assert_eq!(settled(&mut client, &uri)[0], PREVIEW.trim_end_matches(" · preview"));
}

#[test]
fn no_budget_pin_or_report_uses_a_preview() {
    let project = with_held_builds("[[budget]]\nfunctions = \"f\"\ninsts = 3");
    let (mut client, uri) = open_and_hold(&project, json!({ "previewAboveMs": 0, "debounceMs": 0 }));
    client.set_text(&uri, &with_others(TWO));
    client.titles_when(&uri, |titles| titles[0] == PREVIEW);
    client.execute("irlens.pinBaseline", json!([{ "uri": uri }]));

    // The previewed text is never built whole. So the pin has no numbers, and no budget is broken.
    client.set_text(&uri, &with_others(&ONE.replace('1', "2")));
    fs::remove_file(project.beside("hold")).unwrap();
    assert_eq!(settled(&mut client, &uri)[0], format!("0: {ONE_LENS}"));
    assert!(client.unread.iter().all(|message| message["method"] != "textDocument/publishDiagnostics"));

    // Nor has the cache kept the partial build.
    project.write("a.c", with_others(TWO));
    let report = project.report(&[]);
    assert_eq!(function(&report, "other_2")["state"], "measured");
}

#[test]
fn typing_starts_one_control_and_a_pause_one_preview() {
    let project = with_held_builds("");
    let (mut client, uri) = open_and_hold(&project, json!({ "previewAboveMs": 0, "debounceMs": 60_000 }));
    for spaces in 0..20 {
        client.set_text(&uri, &with_others(&TWO.replace(';', &format!("{};", " ".repeat(spaces)))));
        assert!(client.titles(&uri)[0].ends_with(" · stale"));
    }
    eventually(|| (compiles(&project, "partial") == 1).then_some(()));
    // A save ends the pause.
    client.notify("textDocument/didSave", json!({ "textDocument": { "uri": uri } }));
    client.titles_when(&uri, |titles| titles[0] == PREVIEW);
    fs::remove_file(project.beside("hold")).unwrap();
    settled(&mut client, &uri);
    assert_eq!([compiles(&project, "partial"), compiles(&project, "whole")], [2, 1]);
}

#[test]
fn no_preview_is_made_where_it_is_off_or_would_not_pay() {
    let renamed = with_others(TWO).replace("int x", "unsigned x");
    let with_macro = format!("#define UNUSED 1\n{}", with_others(ONE));
    for (settings, text) in [
        (json!({ "preview": false, "previewAboveMs": 0, "debounceMs": 0 }), with_others(TWO)),
        (json!({ "previewAboveMs": 600_000, "debounceMs": 0 }), with_others(TWO)),
        (json!({ "previewAboveMs": 0, "debounceMs": 0 }), renamed),
        (json!({ "previewAboveMs": 0, "debounceMs": 0 }), with_macro),
    ] {
        let project = with_held_builds("");
        let (mut client, uri) = open_and_hold(&project, settings);
        client.set_text(&uri, &text);
        eventually(|| (compiles(&project, "whole") == 1).then_some(()));
        fs::remove_file(project.beside("hold")).unwrap();
        settled(&mut client, &uri);
        assert_eq!(compiles(&project, "partial"), 0);
    }
}
