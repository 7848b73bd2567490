//! Deltas and budgets in the editor, for compiled languages and against git.

use serde_json::json;

use crate::support::{Client, Project, sized};
use crate::{commit, committed, trusted};

const SMALL: &str = "int f(int x) { return x + 1; }\n";
const LARGE: &str = "int f(int x) { return (x + 1) ^ 9; }\n";

/// Its lenses show only insts.
fn editing(project: &Project, base: &str, path: &str, text: &str) -> (Client, String) {
    let mut client = trusted(project, json!({ "lens": { "counts": ["insts"] }, "delta": { "base": base } }));
    client.open(&project.uri(path), text);
    (client, project.uri(path))
}

fn await_titles(client: &mut Client, uri: &str, expected: &[&str]) {
    client.titles_when(uri, |titles| titles == expected);
}

/// The two texts of each language have 2 insts and 4.
fn languages() -> [(&'static str, String, String); 3] {
    let in_rust = |body| format!("#[no_mangle] pub fn f(x: i32) -> i32 {{ {body} }}\n");
    [
        ("a.wat", sized("f", 2), sized("f", 4)),
        ("a.c", SMALL.to_owned(), LARGE.to_owned()),
        ("a.rs", in_rust("x + 1"), in_rust("(x + 1) ^ 9")),
    ]
}

#[test]
fn they_appear_on_typing_and_clear_on_saving() {
    for (path, small, large) in languages() {
        let project = Project::new(&[(path, &small)]);
        let (mut client, uri) = editing(&project, "save", path, &small);
        await_titles(&mut client, &uri, &["0: 2 insts"]);
        client.set_text(&uri, &large);
        await_titles(&mut client, &uri, &["0: 4 insts (+2)"]);
        client.save(&project, path, &large);
        assert_eq!(client.titles(&uri), ["0: 4 insts"]);
        client.set_text(&uri, &small);
        await_titles(&mut client, &uri, &["0: 2 insts (-2)"]);
    }
}

#[test]
fn a_buffer_that_opens_unsaved_gets_its_baseline_built() {
    let project = Project::new(&[("a.c", SMALL)]);
    let (mut client, uri) = editing(&project, "save", "a.c", &format!("int g(void) {{ return 1; }}\n{LARGE}"));
    await_titles(&mut client, &uri, &["0: 1 inst · new", "1: 4 insts (+2)"]);
}

#[test]
fn they_follow_head() {
    for (path, small, large) in languages() {
        let project = committed(&[(path, &small)]);
        project.write(path, &large);
        let (mut client, uri) = editing(&project, "HEAD", path, &large);
        await_titles(&mut client, &uri, &["0: 4 insts (+2)"]);
        assert!(client.hover(&uri, (0, large.find("f(").unwrap_or(7) as u32)).unwrap().contains("Since `HEAD`"));
        commit(&project);
        await_titles(&mut client, &uri, &["0: 4 insts"]);

        let untracked = format!("new-{path}");
        project.write(&untracked, &small);
        client.open(&project.uri(&untracked), &small);
        await_titles(&mut client, &project.uri(&untracked), &["0: 2 insts · new"]);
    }
}

#[test]
fn an_unknown_revision_is_said() {
    let project = committed(&[("a.c", SMALL)]);
    let (mut client, uri) = editing(&project, "nowhere", "a.c", LARGE);
    assert!(client.next("window/showMessage")["message"].as_str().unwrap().contains("unknown revision `nowhere`"));
    await_titles(&mut client, &uri, &["0: 4 insts"]);
}

#[test]
fn a_change_of_inlining_shows_no_win() {
    let text = "static int step(int x) { return (x + 3) ^ 9; }\nint f(int x) { return step(x); }";
    let project = Project::new(&[("a.c", text)]);
    let (mut client, uri) = editing(&project, "save", "a.c", &format!("__attribute__((noinline)) {text}"));
    await_titles(&mut client, &uri, &["0: 4 insts · was inlined", "1: 1 inst · step no longer inlined"]);
}

#[test]
fn a_pin_waits_for_its_build_and_other_flags_are_not_comparable() {
    let project = Project::new(&[("a.c", SMALL)]);
    let (mut client, uri) = editing(&project, "off", "a.c", SMALL);
    client.execute("irlens.pinBaseline", json!([{ "uri": uri }]));
    await_titles(&mut client, &uri, &["0: 2 insts"]);
    client.set_text(&uri, LARGE);
    await_titles(&mut client, &uri, &["0: 4 insts (+2)"]);
    project.write("irlens.toml", "clang.optimization = 'Os'");
    await_titles(&mut client, &uri, &["0: 4 insts · not comparable: optimization O2 → Os"]);
}

#[test]
fn a_source_file_gets_budget_warnings_while_its_numbers_are_current() {
    let project = Project::new(&[("a.c", LARGE), ("irlens.toml", "[[budget]]\ninsts = 3")]);
    let (mut client, uri) = editing(&project, "off", "a.c", LARGE);
    client.await_diagnostics(&["0: `f` has 4 insts, over the limit of 3 (irlens.toml:1)"]);
    assert_eq!(project.run(&["check"]).status, 1);
    let version = client.set_text(&uri, &format!("{LARGE}broken"));
    assert!(client.diagnostics(version).is_empty());
}
