//! From an edit in C or Rust to its lens, through the protocol.

use std::fs;
use std::process::{self, Command};

use serde_json::json;

use crate::projects::{LZ4, SEMVER, copy_of};
use crate::support::{Client, Project};
use crate::usage::cpu_ticks_with_children;
use crate::{RUNS, medians, print_table, run, seconds};

/// Beside the compiler alone on the same text, with the debug information that irlens needs and without.
pub fn compare() {
    let clang = |project: &Project, debug: bool| {
        let build = project.report(&["lz4.c"])["files"][0]["build"].take();
        let mut command = Command::new(build["command"][0].as_str().unwrap());
        command.arg(format!("--target={}", build["target"].as_str().unwrap())).args(debug.then_some("-g"));
        command.args(["-O2", "-c", "lz4.c", "-o", "../lz4.o"]);
        command
    };
    let rustc = |_: &Project, debug: bool| {
        let mut command = Command::new("rustc");
        command.args([
            "--crate-name=semver",
            "--crate-type=lib",
            "--edition=2021",
            "--cfg=feature=\"std\"",
            "--cap-lints=allow",
        ]);
        command.args([
            "--target=wasm32-unknown-unknown",
            "-Copt-level=3",
            "-Cembed-bitcode=no",
            "--out-dir=..",
            "src/lib.rs",
        ]);
        command.args(debug.then_some("-Cdebuginfo=1"));
        command
    };
    let native = |project: &Project, debug: bool| {
        let mut command = Command::new("cc");
        command.args(debug.then_some("-g")).args(["-O2", "-c", "lz4.c", "-o", "../lz4.o"]);
        project.write("irlens.toml", "target = 'native'");
        command
    };
    let in_c = "int edited(void) { return N; }";
    let rows = [
        format!("`lz4.c` of lz4 1.10.0 | {}", compare_build(LZ4, "lz4.c", in_c, clang)),
        format!("the same, native with gcc | {}", compare_build(LZ4, "lz4.c", in_c, native)),
        format!(
            "`src/lib.rs` of semver 1.0.28 | {}",
            compare_build(SEMVER, "src/lib.rs", "#[inline(never)] pub fn edited() -> usize { N }", rustc)
        ),
    ];
    print_table("File | irlens | Compiler | Ratio | Ratio of CPU time | Without debug information | Ratio", &rows);
}

fn compare_build(package: &str, file: &str, addition: &str, bare: impl Fn(&Project, bool) -> Command) -> String {
    let project = copy_of(package);
    let (text, uri) = (fs::read_to_string(project.root.join(file)).unwrap(), project.uri(file));
    let mut commands = [true, false].map(|debug| bare(&project, debug));
    let options = json!({ "trusted": true, "status": true, "settings": { "build": { "debounceMs": 0 } } });
    let mut client = Client::start_with(&project, json!({ "initializationOptions": options }));
    let wait_for_idle = |client: &mut Client| {
        client.take(|message| message["params"]["building"] == 0);
        client.unread.clear();
    };
    client.open(&uri, &text);
    wait_for_idle(&mut client);

    let [ours, our_cpu, theirs, their_cpu, plain] = medians(RUNS, |run_number| {
        let before = cpu_ticks_with_children(client.server_id());
        let ours = seconds(|| {
            client.set_text(&uri, &format!("{text}\n{}\n", addition.replace('N', &run_number.to_string())));
            client.titles_when(&uri, |titles| {
                titles.last().is_some_and(|title| !title.starts_with("source") && !title.ends_with("stale"))
            });
        });
        let our_cpu = cpu_ticks_with_children(client.server_id()) - before;
        // The standalone build follows, and must not slow the peer.
        wait_for_idle(&mut client);
        let mut time_peer = |index: usize| seconds(|| run(commands[index].current_dir(&project.root)));
        let before = cpu_ticks_with_children(process::id());
        let theirs = time_peer(0);
        let their_cpu = cpu_ticks_with_children(process::id()) - before;
        [ours, our_cpu, theirs, their_cpu, time_peer(1)]
    });
    let [ratio, cpu_ratio, plain_ratio] = [ours / theirs, our_cpu / their_cpu, ours / plain];
    format!("{ours:.2} s | {theirs:.2} s | {ratio:.2} | {cpu_ratio:.2} | {plain:.2} s | {plain_ratio:.2}")
}
