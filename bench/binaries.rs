//! `irlens report --format json` beside `wasm-opt -all --metrics`.

use std::process::Command;

use crate::support::Project;
use crate::{download, medians, run, seconds};

/// Functions, blocks, insts, calls and address ops, as an independent implementation counted them.
const BINARIES: [(&str, &str, &[u64]); 3] = [
    ("sql.js", "sql.js/package/dist/sql-wasm.wasm", &[1_970, 45_001, 136_075, 12_419, 10_274]),
    ("swc", "swc/package/wasm_bg.wasm", &[17_637, 881_071, 3_684_112, 276_843, 349_712]),
    ("pyodide", "pyodide/package/pyodide.asm.wasm", &[16_959, 415_869, 1_280_302, 110_621]),
];

pub fn compare() {
    println!(
        "| binary | irlens | wasm-opt | times as fast | irlens memory | wasm-opt memory |\n|---|--:|--:|--:|--:|--:|"
    );
    let project = Project::new(&[]);
    for (name, path, expected) in BINARIES {
        let path = download(path).display().to_string();
        let totals = &project.report(&[&path])["totals"];
        for (key, expected) in ["functions", "blocks", "insts", "calls", "address_ops"].into_iter().zip(expected) {
            assert_eq!(totals[key], *expected, "{key} of {name}");
        }
        let [ours, our_memory, theirs, their_memory] = medians(|_| {
            let ours = time_and_memory(&project, &[env!("CARGO_BIN_EXE_irlens"), "report", "--format", "json", &path]);
            let theirs = time_and_memory(&project, &["wasm-opt", "-all", "--metrics", &path]);
            [ours.0, ours.1, theirs.0, theirs.1]
        });
        println!(
            "| {name} | {ours:.3} s | {theirs:.3} s | {:.1} | {our_memory:.0} MB | {their_memory:.0} MB |",
            theirs / ours
        );
    }
}

/// Wall time in seconds, and the peak of resident memory in MB.
fn time_and_memory(project: &Project, command: &[&str]) -> (f64, f64) {
    let log = project.beside("memory");
    let time = seconds(|| run(Command::new("time").args(["--format=%M", "--output"]).arg(&log).args(command)));
    let kibibytes: f64 = std::fs::read_to_string(log).unwrap().trim().parse().unwrap();
    (time, kibibytes * 1024.0 / 1e6)
}
