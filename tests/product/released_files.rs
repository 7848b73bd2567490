//! Files that users keep from a release open whole in every later one. The profile has its tests in `running.rs`.

use std::fs;

use serde_json::{Value, json};

use crate::support::snapshot::{Snapshots, snapshot_path};
use crate::support::{Project, case, functions, schema_error};

const SAVED_REPORTS: [&str; 4] = ["plain.json", "details.json", "compiled.json", "compiled-details.json"];

fn released(name: &str) -> String {
    fs::read_to_string(snapshot_path("released").join(name)).unwrap()
}

/// A diff against nothing lists all that was read from the report.
#[test]
fn saved_reports_give_every_function() {
    let project = Project::new(&[("empty.wat", "(module)")]);
    let mut snapshots = Snapshots::new(&project, "cli");
    for name in SAVED_REPORTS {
        let report: Value = serde_json::from_str(&released(name)).unwrap();
        assert_eq!(schema_error("report", &report), None);
        project.write(name, released(name));

        let diff = project.diff(&[name, "empty.wat"]);
        let listed = diff["functions"].as_array().unwrap();
        for function in functions(&report) {
            let is_listed =
                listed.iter().any(|row| row["name"] == function["name"] && row["old"] == function["counts"]);
            assert!(is_listed || function["counts"].is_null(), "{name} lost {}", function["name"]);
        }
        snapshots.compare(&format!("saved-{}", name.trim_end_matches(".json")), diff);
    }
    snapshots.finish();
}

#[test]
fn saved_reports_equal_a_new_report_of_the_same_text() {
    let project = Project::new(&[]);
    project.copy_from(&snapshot_path("inputs/new"), "new");
    for name in ["plain.json", "details.json"] {
        project.write(name, released(name));
        let diff = project.diff(&[name, "new/shapes.wat"]);
        assert_eq!((&diff["functions"], &diff["comparable"]), (&json!([]), &json!(true)), "{name}");
    }
}

#[test]
fn settings_with_every_key_are_read() {
    let settings = released("every-key.toml");
    assert_eq!(schema_error("irlens", &toml::from_str(&settings).unwrap()), None);
    let project = Project::new(&[
        ("irlens.toml", &settings),
        ("a.wat", "(memory 1) (func $grows (drop (i32.const 1)))"),
        ("interp.wat", &case("interp.wat")),
        ("interp.log", &case("interp.log")),
    ]);
    project.save_report("base.json", &[]);
    let grown = "(if (i32.load (i32.add (i32.const 1) (i32.const 2))) (then (call $grows)))";
    project.write("a.wat", format!("(memory 1) (func $grows {grown})"));

    // Each of the four kinds of limit is broken for each of the five counts.
    let check = project.run(&["check", "--format", "json", "--base-report", "base.json"]);
    assert_eq!((check.status, check.json()["breaches"].as_array().unwrap().len()), (1, 20), "{}", check.stderr);
    assert!(project.run(&["show", "interp.wat", "interp"]).stdout.contains("interp.log"));
    let doctor = project.run(&["doctor", "--format", "json"]).json();
    assert!(doctor["tools"][0]["problem"].as_str().unwrap().contains("tools"), "{doctor}");
}
