//! A function's listing before and after: `irlens diff --listing` and the server's `irlens.showChanges`.

use serde_json::{Value, json};

use crate::support::{Client, Project, changed_lines};

const TEXT: &str = "(module (memory 1)
(global $calls (mut i32) (i32.const 0))
(func $v1 (param i32))
(func $v2 (param i32))
(func $sum (param $at i32) (param $end i32) (result i32) (local $total i32)
  (global.set $calls (i32.const 1))
  (loop $again
    (local.set $total (i32.add (local.get $total) (i32.load (local.get $at))))
    (call $v1 (local.get $total))
    (local.set $at (i32.add (local.get $at) (i32.const 4)))
    (br_if $again (i32.lt_u (local.get $at) (local.get $end))))
  (i32.mul (local.get $total) (i32.const 3))))";

/// Of an edit of `TEXT`, with `v` for the number of each value.
fn changes(from: &str, to: &str) -> Vec<String> {
    assert!(TEXT.contains(from));
    let project = Project::new(&[("old.wat", TEXT), ("new.wat", &TEXT.replacen(from, to, 1))]);
    let output = project.run(&["diff", "old.wat", "new.wat", "--listing", "sum"]);
    assert_eq!(output.status, 0, "{}", output.stderr);
    let number = regex::Regex::new(r"([-+ (](v|block))\d+").unwrap();
    changed_lines(&output.stdout).iter().map(|line| number.replace_all(line, "$1").into_owned()).collect()
}

#[test]
fn an_edit_elsewhere_changes_nothing() {
    let before_it = "(module (memory 1)\n(global $first i32 (i32.const 0))\n(func $other (result i64) i64.const 1)\n";
    assert_eq!(changes("(module (memory 1)", before_it), [""; 0]);
}

#[test]
fn a_small_edit_renumbers_nothing_after_it() {
    assert_eq!(changes("(i32.const 4)", "(i32.const 8)"), ["-v: i32 = i32.const 4", "+v: i32 = i32.const 8"]);
    assert_eq!(
        changes("(loop", "(i64.store (local.get $end) (i64.const 9)) (loop"),
        ["+v: i64 = i64.const 9", "+i64.store v, v"]
    );
    // Two blocks come before the loop, whose own lines stay as they are.
    let guarded = changes("(global.set", "(if (local.get $at) (then unreachable)) (global.set");
    assert!(guarded.len() <= 8 && guarded.iter().all(|line| line.starts_with('+')), "{guarded:?}");
}

#[test]
fn the_numbering_hides_no_change() {
    assert_eq!(changes("(call $v1", "(call $v2"), ["-call $v1 v", "+call $v2 v"]);
    let swapped = changes("(local.get $at) (local.get $end)", "(local.get $end) (local.get $at)");
    assert_eq!(swapped, ["-v: i32 = i32.lt_u v, v", "+v: i32 = i32.lt_u v, v"]);
}

#[test]
fn without_a_name_each_changed_function_is_printed() {
    let edited = TEXT.replace("i32.mul", "i32.shl").replace("$v2 (param i32)", "$added");
    let project = Project::new(&[("old.wat", TEXT), ("new.wat", &edited)]);
    let printed = project.run(&["diff", "old.wat", "new.wat", "--listing"]).stdout;
    let headers = Vec::from_iter(printed.lines().filter(|line| line.starts_with("+++ ")));
    assert_eq!(headers, ["+++ new.wat: added", "+++ new.wat: sum", "+++ old.wat: v2"]);

    let same = project.run(&["diff", "old.wat", "old.wat", "--listing"]);
    assert!(same.stdout.is_empty() && same.stderr.contains("no instruction has changed"), "{}", same.stderr);
    project.assert_refused(&["diff", "old.wat", "new.wat", "--listing", "nothing"], "has a function `nothing`");
    project.assert_refused(&["diff", "--listing", "old.wat", "new.wat"], "put --listing last");
    project.save_report("old.json", &["old.wat"]);
    project.assert_refused(&["diff", "old.json", "new.wat", "--listing"], "a saved report has no instructions");

    project.write("new.wat", TEXT.replace("i32.mul", "i32.nonsense"));
    let broken = project.run(&["diff", "old.wat", "new.wat", "--listing"]);
    assert!(broken.stdout.is_empty() && broken.stderr.contains("could not be compared"), "{}", broken.stderr);
    assert_eq!(broken.status, 2);
}

#[test]
fn the_server_compares_with_the_baseline_of_the_lens() {
    let project = Project::new(&[("a.wat", TEXT)]);
    let (mut client, uri) = (Client::start(&project), project.uri("a.wat"));
    let at = json!({ "uri": uri, "name": "sum" });
    let has = |side: &Value, opcode: &str| side.as_str().unwrap().contains(opcode);
    client.open(&uri, TEXT);
    let same = client.execute("irlens.showChanges", json!([at]));
    assert_eq!((&same["changed"], &same["before"]), (&json!(false), &same["after"]));

    let edited = TEXT.replace("i32.mul", "i32.shl");
    client.set_text(&uri, &edited);
    let changes = client.execute("irlens.showChanges", json!([at]));
    assert_eq!((&changes["changed"], &changes["baseline"]), (&json!(true), &json!("the last save")));
    assert!(has(&changes["before"], "i32.mul") && has(&changes["after"], "i32.shl"), "{changes}");
    let line = changes["after"].as_str().unwrap().lines().position(|line| line.contains("i32.shl"));
    assert!(changes["sources"].as_array().unwrap().contains(&json!({ "line": line, "uri": uri, "sourceLine": 11 })));
    let file = std::fs::read_to_string(crate::support::path_of(changes["uri"].as_str().unwrap())).unwrap();
    assert_eq!(changed_lines(&file).len(), 2, "{file}");

    client.execute("irlens.pinBaseline", json!([]));
    let saved = TEXT.replace("i32.mul", "i32.xor");
    client.set_text(&uri, &saved);
    client.save(&project, "a.wat", &saved);
    let pinned = client.execute("irlens.showChanges", json!([at]));
    assert!(has(&pinned["before"], "i32.shl") && has(&pinned["after"], "i32.xor"), "{pinned}");

    client.set_text(&uri, &TEXT.replace("i32.mul", "i32.nonsense"));
    let stale = client.execute("irlens.showChanges", json!([at]));
    assert!(stale["stale"] == true && has(&stale["after"], "older text") && !has(&stale["before"], "older text"));

    client.execute("irlens.unpinBaseline", json!([]));
    client.configure(json!({ "delta": { "base": "off" } }));
    assert!(client.refusal("irlens.showChanges", at).contains("`delta.base` is `off`"));
}
