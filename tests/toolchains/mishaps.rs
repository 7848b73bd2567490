//! Killed processes, full disks and floods of edits leave no child behind, and nothing wrong in the cache.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::rust::manifest;
use crate::support::{Client, Project, four_counts, function};
use crate::watched::{
    ONE, ONE_LENS, TWO, TWO_LENS, eventually, hanging_child, wait_for_the_end_of, with_watched_clang,
};
use crate::{commit, settled, trusted};

#[track_caller]
fn assert_is_exact(report: &Value) {
    assert_eq!(four_counts(function(report, "f")), [2, 2, 0, 0]);
    assert_eq!(report["files"][0]["build"].get("note"), None);
}

#[test]
fn a_killed_server_takes_its_compilers_along() {
    let project = with_watched_clang("");
    fs::write(project.beside("hang"), "").unwrap();
    let mut client = trusted(&project, json!({}));
    client.open(&project.uri("a.c"), ONE);
    let child = hanging_child(&project);
    client.kill_server();
    wait_for_the_end_of(&child);
    fs::remove_file(project.beside("hang")).unwrap();
    assert_is_exact(&project.report(&[]));
}

#[test]
fn a_command_that_is_killed_in_a_build_script_leaves_nothing_that_is_believed() {
    let script = r#"fn main() {
        let generated = std::env::var("OUT_DIR").unwrap() + "/k.rs";
        let home = std::path::PathBuf::from(std::env::var("BESIDE").unwrap());
        if home.join("hang").exists() {
            std::fs::write(&generated, "0").unwrap();
            std::fs::write(home.join("new"), std::process::id().to_string()).unwrap();
            std::fs::rename(home.join("new"), home.join("child")).unwrap();
            std::thread::sleep(std::time::Duration::from_secs(600));
        }
        std::fs::write(&generated, "5").unwrap();
    }"#;
    let source = r#"#[no_mangle] pub fn f(x: u32) -> u32 { x ^ include!(concat!(env!("OUT_DIR"), "/k.rs")) }"#;
    let mut project = Project::new(&[("Cargo.toml", &manifest("a", "")), ("build.rs", script), ("src/lib.rs", source)]);
    project.variables.push(("BESIDE".to_owned(), project.beside("").display().to_string()));
    fs::write(project.beside("hang"), "").unwrap();
    let mut command = project.command().args(["report", "src"]).spawn().unwrap();
    let script = hanging_child(&project);
    command.kill().unwrap();
    command.wait().unwrap();
    wait_for_the_end_of(&script);
    fs::remove_file(project.beside("hang")).unwrap();
    assert_is_exact(&project.report(&["src"]));
}

#[test]
fn whichever_run_of_clang_is_killed_the_next_report_is_right() {
    for step in ["-dumpversion", "-print-targets", "-E", "-M", "-MD"] {
        let project = with_watched_clang("");
        project.write("a.c", "#define K 1\n#include \"k.h\"\n");
        project.write("k.h", "int f(int x) { return x + K; }\n");
        fs::write(project.beside("die"), step).unwrap();
        let first = project.run(&["report", "--format", "json", "k.h"]);
        assert!(!project.beside("die").exists(), "clang was never run with {step}");
        match first.status {
            0 => assert_is_exact(&first.json()),
            _ => assert!(first.stderr.contains("SIGKILL"), "{step}: {}", first.stderr),
        }
        assert_is_exact(&project.report(&["k.h"]));
    }
}

#[test]
fn a_cache_that_cannot_be_written_is_said_and_spares_webassembly() {
    let full = |project: &Project| {
        fs::create_dir_all(project.beside("cache/builds")).unwrap();
        std::os::unix::fs::symlink("/dev/full", project.beside("cache/builds/CACHEDIR.TAG")).unwrap();
    };
    // Root may write to a folder whatever its mode, but nobody to this one.
    let read_only = |project: &Project| std::os::unix::fs::symlink("/proc", project.beside("cache")).unwrap();
    for (spoil, reason) in [(full as fn(&Project), "disk full"), (read_only, "cache not writable")] {
        let project = Project::new(&[("a.c", ONE), ("b.wat", "(func $g)")]);
        spoil(&project);
        let output = project.run(&["report", "--format", "json"]);
        assert!(output.status == 2 && output.stderr.contains("Set IRLENS_CACHE_DIR"), "{}", output.stderr);
        assert_eq!(function(&output.json(), "f")["reason"], reason);
        assert_eq!(function(&output.json(), "g")["state"], "measured");

        let project = Project::new(&[("a.rs", "pub fn f() {}")]);
        spoil(&project);
        let (mut client, uri) = (trusted(&project, json!({})), project.uri("a.rs"));
        client.open(&uri, "pub fn f() {}");
        client.titles_when(&uri, |titles| titles[0].ends_with(reason));
        assert!(client.next("window/showMessage")["message"].as_str().unwrap().contains("Set IRLENS_CACHE_DIR"));
    }
}

#[test]
fn a_disk_that_fills_under_the_compiler_leaves_no_torn_result() {
    let project = Project::new(&[("a.c", &format!("{ONE}char large[200000] = {{ 1 }};"))]);
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 64; exec \"$0\" report", env!("CARGO_BIN_EXE_irlens")]);
    let output = limited.current_dir(&project.root).env("IRLENS_CACHE_DIR", project.beside("cache")).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && (said.contains("too large") || said.contains("SIGXFSZ")), "{said}");
    assert_is_exact(&project.report(&[]));
}

fn status_number(client: &Client, key: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", client.server_id())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(key)).unwrap();
    line.split_whitespace().next().unwrap().parse().unwrap()
}

fn children(client: &Client) -> usize {
    let listed = Command::new("ps").args(["-o", "pid=", "--ppid", &client.server_id().to_string()]).output().unwrap();
    String::from_utf8_lossy(&listed.stdout).lines().count()
}

#[test]
fn a_flood_of_edits_takes_few_processes_and_little_memory_and_then_the_server_sleeps() {
    let project = with_watched_clang("");
    project.write("b.wat", "(func)");
    commit(&project);
    let settings = json!({ "build": { "debounceMs": 0 }, "delta": { "base": "HEAD" } });
    let (mut client, uri) = (trusted(&project, settings), project.uri("a.c"));
    client.open(&project.uri("b.wat"), "(func)");
    client.open(&uri, TWO);
    client.titles_when(&uri, |titles| titles[0].contains("(+2)"));
    let memory_before = status_number(&client, "VmHWM:");

    // Were each version kept, that would be 100 MB.
    let padding = format!("/*{}*/\n", " ".repeat(20_000));
    client.edit(&uri, (1, 0), (1, 0), &padding);
    for edit in 0..5_000 {
        client.edit(&uri, (2, 0), (3, 0), &format!("// {edit}\n"));
        if edit % 100 == 0 {
            assert!(client.titles(&uri)[0].starts_with(&format!("0: {}", &TWO_LENS[..TWO_LENS.find(" · 0").unwrap()])));
            // A compiler with the leader of its group, and git with its own.
            assert!(children(&client) <= 4);
        }
    }
    client.set_text(&uri, ONE);
    assert_eq!(settled(&mut client, &uri), [format!("0: {ONE_LENS}")]);
    assert!(status_number(&client, "VmHWM:") < memory_before + 50_000);

    // Every timer and task runs on the main thread, so at rest nothing wakes that.
    eventually(|| {
        let wakings = status_number(&client, "voluntary_ctxt_switches:");
        std::thread::sleep(Duration::from_secs(3));
        (status_number(&client, "voluntary_ctxt_switches:") == wakings).then_some(())
    });
    assert_eq!(children(&client), 0);
}
