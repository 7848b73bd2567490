//! The test support itself: a comparison or a time limit that never fails would hide faults.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::process::{PATIENCE, Process};
use crate::support::snapshot::find_differences;

fn differences(answer: Value) -> Vec<String> {
    let mut differences = Vec::new();
    find_differences(&json!({ "a": [{ "b": 1 }], "c": null }), &answer, "", &mut differences);
    differences
}

#[test]
fn a_snapshot_allows_added_keys_and_nothing_else() {
    assert_eq!(differences(json!({ "a": [{ "b": 1, "new": 2 }], "c": null, "new": 3 })), [""; 0]);
    assert_eq!(differences(json!({ "a": [{ "b": 2 }] })), ["/a/0/b was 1 and is 2", "/c is gone"]);
    assert_eq!(differences(json!({ "a": [{ "b": 1 }, 2], "c": null })).len(), 1);
}

#[test]
fn a_process_that_does_not_end_is_killed() {
    let project = Project::new(&[]);
    let server = project.command().arg("serve").stdin(Stdio::piped()).spawn().unwrap();
    assert_eq!(Process::new(server, PATIENCE).wait(Duration::from_millis(10)), None);
}

#[test]
fn a_write_to_a_process_that_does_not_read_fails() {
    let project = Project::new(&[("a.wat", "(func $forever (loop (br 0)))")]);
    let arguments = ["run", "a.wat", "--invoke", "forever", "--fuel", &u64::MAX.to_string()];
    let mut child = project.command().args(arguments).stdin(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let process = Process::new(child, Duration::ZERO);
    assert!(process.with_limit(|| input.write_all(&vec![0; 10_000_000])).is_err());
    assert!(!process.wait(PATIENCE).unwrap().success());
}
