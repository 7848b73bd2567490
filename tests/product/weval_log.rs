//! Logs of `weval --show-stats`. `interp.log` and `specialized.wat` are what weval made of `interp.wat`.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::{Client, Project, assemble, case, sized};

const CONFIG: &str = "[[weval]]\nmodule = 'src/interp.wat'\nlog = 'interp.log'";
const INPUT: &str = "src/interp.wat";

fn project() -> Project {
    let [input, output, log] = ["interp.wat", "specialized.wat", "interp.log"].map(case);
    Project::new(&[(INPUT, &input), ("out.wat", &output), ("interp.log", &log), ("irlens.toml", CONFIG)])
}

fn rows(project: &Project, modules: &[&str]) -> Value {
    let output = project.run(&[&["stats", "--format", "json", "--weval-log", "interp.log"], modules].concat());
    assert_eq!((output.status, output.stderr.as_str()), (0, ""));
    output.json()["weval_log"].take()
}

fn interp() -> Value {
    json!([{
        "name": "interp", "state": "current", "reason": null, "log_index": 9,
        "generic": { "blocks": 7, "insts": 29 },
        "specializations": 1,
        "specialized": { "blocks": 20, "insts": 7 },
        "stack": { "reads": 4, "memory_reads": 0, "writes": 4, "memory_writes": 0 },
        "locals": { "reads": 3, "memory_reads": 2, "writes": 1, "memory_writes": 1 },
        "live_at_block_starts": 25, "mean_live_at_block_starts": 1.25,
    }])
}

/// The log of a function that [`sized`] made. With no specialisation, weval divides 0 by 0.
fn entry(index: usize, insts: usize, times: usize) -> String {
    let mean = if times == 0 { "NaN" } else { "0" };
    format!(
        "Function func{index}: 2 blocks, {insts} insts)\n   specialized ({times} times): {times} blocks, 0 insts\n   \
         virtstack: 0 reads (0 mem), 0 writes (0 mem)\n   locals: 0 reads (0 mem), 0 writes (0 mem)\n   \
         live values at block starts: 0 ({mean} per block)\n"
    )
}

fn names(rows: &Value) -> Vec<&str> {
    rows.as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()).collect()
}

#[test]
fn a_log_gets_the_names_of_its_input_in_every_format() {
    let project = project();
    project.write("interp.wasm", assemble(&case("interp.wat")));
    project.write("interp.log", case("interp.log"));
    for modules in [INPUT, "interp.wasm", "."] {
        assert_eq!(rows(&project, &[modules]), interp(), "{modules}");
    }
    let text = project.run(&["stats", INPUT, "--weval-log", "interp.log"]).stdout;
    let lines = text.lines().filter_map(|line| line.strip_prefix("  interp "));
    let cells: Vec<String> = lines.map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect();
    assert_eq!(cells, ["7 29 1 20 7", "4 0 4 0", "3 2 1 1", "25 1.25"]);
    let csv = project.run(&["stats", INPUT, "--weval-log", "interp.log", "--format", "csv"]).stdout;
    assert!(csv.contains("\nweval_log.locals.memory_reads,interp,2,"), "{csv}");
    let view = project.run(&["show", INPUT, "interp"]).stdout;
    assert!(view.contains(";; weval's log interp.log:\n;; Generic: 7 blocks, 29 insts\n"), "{view}");
}

#[test]
fn a_log_saved_on_windows_reads_the_same() {
    let project = project();
    let log = format!("\u{feff}{}", case("interp.log").replace('\n', "\r\n"));
    for bytes in [log.encode_utf16().flat_map(u16::to_le_bytes).collect(), log.into_bytes()] {
        project.write("interp.log", bytes);
        assert_eq!(rows(&project, &[INPUT]), interp());
    }
}

#[test]
fn the_output_gives_names_but_cannot_confirm_the_log() {
    let project = project();
    let row = &rows(&project, &["out.wat"])[0];
    assert_eq!((&row["name"], &row["state"]), (&json!("interp"), &json!("unconfirmed")));
    let text = project.run(&["stats", "out.wat", "--weval-log", "interp.log"]).stdout;
    assert!(text.contains("may be from another version: this is weval's output"), "{text}");

    for (from, to) in [("(1 times)", "(2 times)"), ("29 insts", "1 insts"), ("func9", "func0")] {
        project.write("interp.log", case("interp.log").replace(from, to));
        project.assert_refused(&["stats", "out.wat", "--weval-log", "interp.log"], "weval's output");
    }
}

#[test]
fn functions_of_an_output_are_found_by_one_shift_or_not_at_all() {
    let functions = ["_Z1av", "failed", "b", "\"b (specialized)\"", "\"_Z1av (specialized)\""];
    let project = Project::new(&[("out.wat", &functions.map(|name| sized(name, 1)).concat())]);
    project.write("interp.log", [entry(5, 3, 1), entry(6, 3, 0), entry(7, 3, 1)].concat());
    let found = rows(&project, &["out.wat"]);
    assert_eq!(names(&found), ["a()", "failed", "b"]);
    assert_eq!(found[1]["mean_live_at_block_starts"], Value::Null);

    project.write("interp.log", entry(5, 3, 1));
    project.assert_refused(&["stats", "out.wat", "--weval-log", "interp.log"], "func5 cannot be told");
}

#[test]
fn each_module_of_a_component_gets_its_part_of_the_log() {
    let component = |insts| format!("(component (core module {}) (core module {}))", sized("a", 1), sized("b", insts));
    let project = Project::new(&[]);
    project.write("c.wasm", assemble(&component(2)));
    project.write("interp.log", entry(0, 1, 1) + "Processing component core module 1...\n" + &entry(0, 2, 1));
    assert_eq!(names(&rows(&project, &["c.wasm"])), ["a", "b"]);
    project.write("c.wasm", assemble(&component(1)));
    project.assert_refused(&["stats", "c.wasm", "--weval-log", "interp.log"], "fits functions of several modules");
}

#[test]
fn a_log_that_does_not_fit_is_refused_with_the_cause() {
    let (project, log) = (project(), case("interp.log"));
    for (text, cause) in [
        (log.replace("func9", "func10"), "func10 is out of range"),
        (log.replace("func9", "func4294967305"), "func4294967305 is out of range"),
        (log.replace("func9", "func7"), "func7 is an import"),
        (log.replace("func9", "func8"), "in the log, but 2 and 1 in the module (`weval.pending.head`)"),
        (log.replace("29 insts", "30 insts"), "7 blocks and 30 insts in the log, but 7 and 29"),
        (log.replace("7 blocks", "8 blocks"), "8 blocks and 29 insts in the log, but 7 and 29"),
        (log.repeat(2), "more than once"),
        (log[..log.len() - 15].to_owned(), "cut short"),
        ("Done.\n".to_owned(), "interp.log: it has no statistics"),
    ] {
        project.write("interp.log", text);
        let output = project.run(&["stats", INPUT, "--weval-log", "interp.log"]);
        assert!(output.status == 2 && output.stdout.is_empty() && output.stderr.contains(cause), "{}", output.stderr);
    }
    project.assert_refused(&["stats", INPUT, "--weval-log", "none.log"], "none.log: cannot read it");
    project.write("interp.log", log);
    project.write("a.c", "");
    project.assert_refused(&["stats", "a.c", "--no-build", "--weval-log", "interp.log"], "needs the module");
}

#[test]
fn a_module_that_is_newer_than_its_log_leaves_it_unconfirmed() {
    let project = project();
    let log = File::options().write(true).open(project.root.join("interp.log")).unwrap();
    log.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    let row = &rows(&project, &[INPUT])[0];
    assert_eq!(row["state"], "unconfirmed");
    assert!(row["reason"].as_str().unwrap().contains("written after the log"));
}

#[test]
fn a_function_past_the_limits_of_ssa_is_checked_by_its_blocks_alone() {
    // Entry and exit, and three for each `if`.
    let text = format!("(func $huge (param i32) {})", "(if (local.get 0) (then))".repeat(17_000));
    let log = |blocks: &str| entry(0, 0, 1).replacen("2 blocks", blocks, 1);
    let project = Project::new(&[("a.wat", &text), ("interp.log", &log("51002 blocks"))]);
    assert!(rows(&project, &["a.wat"])[0]["reason"].as_str().unwrap().contains("insts cannot be checked"));
    project.write("interp.log", log("51003 blocks"));
    project.assert_refused(&["stats", "a.wat", "--weval-log", "interp.log"], "but 51002");
}

/// The paragraph before the footer of the hover on `$interp`, once the document has this text.
fn hover_with(client: &mut Client, uri: &str, text: &str) -> String {
    client.set_text(uri, text);
    let line = text.lines().position(|line| line.contains("(func $interp")).unwrap();
    client.hover(uri, (line as u32, 10)).unwrap().rsplit("\n\n").nth(1).unwrap().to_owned()
}

#[test]
fn the_hover_has_the_log_and_says_when_an_edit_outdates_it() {
    let (project, text) = (project(), case("interp.wat"));
    let (mut client, uri) = (Client::start(&project), project.uri(INPUT));
    client.open(&uri, &text);
    let current = "weval's log `interp.log`:  \nGeneric: 7 blocks, 29 insts  \n1 specialisation: 20 blocks, 7 insts  \n\
        Virtual stack: 4 reads (0 from memory), 4 writes (0 to memory)  \n\
        Locals: 3 reads (2 from memory), 1 write (1 to memory)  \nLive values at block starts: 25 (1.25 per block)";
    for (from, to, mark) in [
        ("(call $sync)", "(call $sync) (call $sync)", "from another version:** func9 has 7 blocks and 29 insts in"),
        ("(i32.const 512)", "(i32.const 520)", "**is stale, from another version:** the function has been edited"),
        ("(call $sync)", "(cal $sync)", "**is stale, from another version:** the function has changed"),
        ("\\01\\01\\03", "\\01\\01\\01", "**may be from another version:** the module has unsaved changes"),
        ("  (func $interp", "(func)\n  (func $interp", "is not used: it does not fit this module"),
    ] {
        assert_eq!(hover_with(&mut client, &uri, &text), current);
        let hover = hover_with(&mut client, &uri, &text.replace(from, to));
        assert!(hover.contains(mark), "{hover}");
    }
    client.set_text(&uri, &text);
    let view = client.execute("irlens.showFunction", json!([{ "uri": uri, "name": "interp" }]));
    assert!(view["text"].as_str().unwrap().contains(";; 1 specialisation: 20 blocks, 7 insts\n"));

    project.write("interp.log", "");
    assert!(hover_with(&mut client, &uri, &text).contains("is not used: it has no statistics"));
    let other = project.uri("copy.wat");
    client.open(&other, &text);
    assert!(!hover_with(&mut client, &other, &text).contains("weval's log"));
}
