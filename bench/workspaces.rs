//! A second report on a workspace in which nothing has changed, beside the first.

use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::projects::{LZ4, SEMVER, SERDE_JSON, copy_of};
use crate::support::{Client, Project};
use crate::{download, grouped, medians, print_table, run, seconds};

/// Fewer than elsewhere, since each builds everything.
const RUNS: usize = 3;

struct Report {
    seconds: f64,
    started_a_process: bool,
    json: Value,
}

pub fn compare() {
    let mut rows = Vec::new();
    for (name, project) in [("lz4's `lib`", copy_of(LZ4)), ("semver and serde_json", cargo_workspace())] {
        type Twice = fn(&Project) -> [Report; 2];
        for (front, report_twice) in [("command line", on_the_command_line as Twice), ("server", in_the_server)] {
            let [first, second, functions] = medians(RUNS, |_| {
                _ = fs::remove_dir_all(project.beside("cache"));
                let [first, second] = report_twice(&project);
                assert!(first.started_a_process, "the first report on {name} built nothing");
                assert!(!second.started_a_process, "the second report on {name} started a process");
                assert!(first.json == second.json, "the reports on {name} differ");
                [first.seconds, second.seconds, second.json["totals"]["functions"].as_f64().unwrap()]
            });
            let functions = grouped(functions as usize);
            rows.push(format!("{name}, {front} | {functions} | {first:.2} s | {second:.3} s | {:.0}", first / second));
        }
    }
    print_table("Workspace | Bodies | First | Second | Times as fast", &rows);
}

fn cargo_workspace() -> Project {
    let manifest = format!("[workspace]\nresolver = \"2\"\nmembers = [\"{SEMVER}\", \"{SERDE_JSON}\"]\n");
    let project = Project::new(&[("Cargo.toml", &manifest)]);
    run(Command::new("cp").arg("-R").args([SEMVER, SERDE_JSON].map(download)).arg(&project.root));
    // It pins all that is built, and no download is timed.
    fs::copy(download(SERDE_JSON).join("Cargo.lock"), project.root.join("Cargo.lock")).unwrap();
    run(Command::new("cargo").arg("fetch").current_dir(&project.root));
    project
}

fn on_the_command_line(project: &Project) -> [Report; 2] {
    [(); 2].map(|()| {
        let (mut output, mut started_a_process) = (Vec::new(), false);
        let seconds = seconds(|| {
            let mut child =
                project.command().args(["report", "--format", "json"]).stdout(Stdio::piped()).spawn().unwrap();
            child.stdout.take().unwrap().read_to_end(&mut output).unwrap();
            started_a_process = page_faults_of_children(child.id()) > 0;
            assert!(child.wait().unwrap().success());
        });
        Report { seconds, started_a_process, json: serde_json::from_slice(&output).unwrap() }
    })
}

fn in_the_server(project: &Project) -> [Report; 2] {
    let mut client = Client::start_with(project, json!({ "initializationOptions": { "trusted": true } }));
    [(); 2].map(|()| {
        let (mut json, before) = (Value::Null, page_faults_of_children(client.server_id()));
        let seconds = seconds(|| json = client.execute("irlens.workspaceMetrics", json!([])));
        Report { seconds, started_a_process: page_faults_of_children(client.server_id()) > before, json }
    })
}

/// Linux adds to it whenever the process has waited for a child, and no program starts without a page fault.
fn page_faults_of_children(process: u32) -> u64 {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    stat.rsplit_once(") ").unwrap().1.split(' ').nth(8).unwrap().parse().unwrap()
}
