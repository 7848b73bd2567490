//! Reports, comparisons and details of machine code.

mod details;
mod kinds;

use serde_json::Value;

use crate::support::{Output, Project, function};
use crate::{compile, tool};

/// One for each kind of machine code. clang needs no headers for them.
const TRIPLES: [&str; 5] =
    ["x86_64-linux-gnu", "i686-linux-gnu", "aarch64-linux-gnu", "thumbv7em-none-eabi", "riscv64-linux-gnu"];

fn clang(project: &Project, triple: &str, arguments: &str) {
    compile(project, &tool("clang"), &format!("--target={triple} {arguments}"));
}

fn details<'a>(report: &'a Value, name: &str) -> &'a Value {
    &function(report, name)["details"]
}

fn bytes(report: &Value, name: &str) -> u64 {
    function(report, name)["counts"]["bytes"].as_u64().unwrap()
}

/// The lines of a command that must succeed, with each run of spaces as one.
fn lines(project: &Project, command: &str) -> Vec<String> {
    let Output { status, stdout, stderr } = project.run(&Vec::from_iter(command.split(' ')));
    assert_eq!(status, 0, "{stderr}");
    stdout.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect()
}

#[track_caller]
fn assert_has_lines(lines: &[String], expected: &[&str]) {
    for line in expected {
        assert!(lines.iter().any(|found| found == line), "no `{line}` in\n{}", lines.join("\n"));
    }
}
