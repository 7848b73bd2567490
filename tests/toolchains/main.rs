//! Tests with real clang and real cargo. `tests/run` provides both; without them these fail.

mod artifacts;
mod c_family;
mod cargo_settings;
mod causes;
mod databases;
mod deltas;
mod dependencies;
mod details;
mod exclude;
mod finding_changes;
mod findings;
mod git_filters;
mod growth;
mod guide;
mod headers;
mod inputs;
mod instances;
mod invoking;
mod line_hints;
mod linking;
mod listing;
mod log;
mod machine;
mod machine_reports;
mod mir;
mod mishaps;
mod native_c;
mod native_editor;
mod native_rust;
mod places;
mod previews;
mod previews_c;
mod previews_rust;
#[path = "../random/mod.rs"]
mod random;
mod random_series;
mod remarks;
mod revisions;
mod running;
mod rust;
mod scheduling;
mod size;
mod snapshots;
mod stubs;
#[path = "../support/mod.rs"]
mod support;
mod targets;
mod untouched;
mod watched;
mod why;
mod words;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use support::{Client, Project, functions};

/// Where `irlens doctor` finds a tool.
fn tool(name: &str) -> String {
    let doctor = Project::new(&[]).run(&["doctor", "--format", "json"]).json();
    let finding = doctor["tools"].as_array().unwrap().iter().find(|finding| finding["tool"] == name).unwrap();
    finding["path"].as_str().unwrap_or_else(|| panic!("these tests need {finding}")).to_owned()
}

/// Runs a compiler in the project, as its user would.
fn compile(project: &Project, program: &str, arguments: &str) {
    let mut command = Command::new(program);
    command.args(arguments.split(' ')).current_dir(&project.root).env("CARGO_TARGET_DIR", project.beside("target"));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// Runs git in the project, with nobody's settings.
fn git(project: &Project, arguments: &str) {
    let mut command = Command::new("git");
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").current_dir(&project.root);
    command.args(["-c", "user.name=a", "-c", "user.email=a@example.com"]).args(arguments.split(' '));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn commit(project: &Project) {
    ["init", "add --all", "commit --message=change"].iter().for_each(|arguments| git(project, arguments));
}

fn committed(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    commit(&project);
    project
}

fn trusted(project: &Project, settings: Value) -> Client {
    Client::start_with(project, json!({ "initializationOptions": { "trusted": true, "settings": settings } }))
}

/// The lenses once they all have current compiled counts.
fn settled(client: &mut Client, uri: &str) -> Vec<String> {
    let is_exact = |title: &String| title.contains(" inst") && !title.ends_with("stale") && !title.ends_with("preview");
    client.titles_when(uri, |titles| titles.iter().all(is_exact))
}

/// `NAME STATE`, with ` standalone` or ` without counts` where that is so.
fn states(report: &Value) -> Vec<String> {
    let state = |function: &&Value| {
        let note = match (function["standalone"] == true, function["counts"].is_null()) {
            (true, _) => " standalone",
            (false, true) => " without counts",
            (false, false) => "",
        };
        format!("{} {}{note}", function["name"].as_str().unwrap(), function["state"].as_str().unwrap())
    };
    functions(report).iter().map(state).collect()
}

/// Every file below a folder, with its content.
fn tree(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(tree(&path));
        }
        files.insert(path.clone(), std::fs::read(&path).unwrap_or_default());
    }
    files
}
