//! From an edit to its lenses, through the protocol.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::projects::{LZ4, SEMVER, copy_of};
use crate::support::{Client, Project};
use crate::{download, medians, run, seconds};

/// Beside assembling the whole text and measuring the result.
pub fn compare_text() {
    let project = Project::new(&[]);
    let (path, uri) = (project.root.join("sql.wat"), project.uri("sql.wat"));
    run(Command::new("wasm2wat").arg(download("sql.js/package/dist/sql-wasm.wasm")).arg("-o").arg(&path));
    let text = fs::read_to_string(&path).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    let line = (lines.len() / 2..).find(|&line| lines[line].trim_start().starts_with("local.get")).unwrap() as u32;

    let mut client = Client::start(&project);
    let open = seconds(|| {
        client.open(&uri, &text);
        client.lenses(&uri);
    });
    let [ours, theirs] = medians(|_| {
        let before = client.titles(&uri);
        let ours = seconds(|| {
            client.edit(&uri, (line, 0), (line, 0), "i32.const 1 drop ");
            client.lenses(&uri);
        });
        assert_eq!(client.titles(&uri).iter().zip(&before).filter(|(after, before)| after != before).count(), 1);
        let theirs = seconds(|| {
            run(Command::new("wat2wasm").arg(&path).arg("-o").arg(project.beside("sql.wasm")));
            run(Command::new("wasm-opt").args(["-all", "--metrics"]).arg(project.beside("sql.wasm")));
        });
        [ours, theirs]
    });
    println!("| text | open | one edit | wat2wasm and wasm-opt | times as fast |\n|---|--:|--:|--:|--:|");
    let [open, ours, theirs] = [open, ours, theirs].map(|seconds| seconds * 1e3);
    println!(
        "| sql.js, {} MB | {open:.0} ms | {ours:.1} ms | {theirs:.0} ms | {:.0} |",
        text.len() / 1_000_000,
        theirs / ours
    );
}

/// Beside the compiler alone on the same text, with the debug information that irlens needs and without.
pub fn compare_builds() {
    println!(
        "| file | irlens | bare compiler | ratio | without debug information | ratio |\n|---|--:|--:|--:|--:|--:|"
    );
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
    compare_build(LZ4, "lz4.c", "int edited(void) { return N; }", clang);
    compare_build(SEMVER, "src/lib.rs", "#[inline(never)] pub fn edited() -> usize { N }", rustc);
}

fn compare_build(package: &str, file: &str, addition: &str, bare: impl Fn(&Project, bool) -> Command) {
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

    let [ours, theirs, plain] = medians(|run_number| {
        let ours = seconds(|| {
            client.set_text(&uri, &format!("{text}\n{}\n", addition.replace('N', &run_number.to_string())));
            client.titles_when(&uri, |titles| {
                titles.last().is_some_and(|title| !title.starts_with("source") && !title.ends_with("stale"))
            });
        });
        // The standalone build follows, and must not slow the peer.
        wait_for_idle(&mut client);
        let [theirs, plain] = commands.each_mut().map(|command| seconds(|| run(command.current_dir(&project.root))));
        [ours, theirs, plain]
    });
    let name = package.split('/').next().unwrap();
    println!(
        "| {name}, `{file}` | {ours:.2} s | {theirs:.2} s | {:.2} | {plain:.2} s | {:.2} |",
        ours / theirs,
        ours / plain
    );
}
