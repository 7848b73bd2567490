//! Speed, memory and coverage on real programs, each beside a peer in the same run. Start it with `bench/run`.

mod binaries;
mod builds;
mod costs;
#[path = "../tests/random/dice.rs"]
#[expect(dead_code, reason = "the tests use more of it")]
mod dice;
mod findings;
mod machine;
mod mir;
mod previews;
mod projects;
mod running;
mod size;
#[path = "../tests/support/mod.rs"]
mod support;
mod text;
mod usage;
mod workspaces;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

/// Most figures are the median of this many, taken in turn with its peer's.
const RUNS: usize = 9;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, path] = &arguments[..]
        && flag == binaries::VALIDATE
    {
        return binaries::validate(path);
    }
    let sections: [(&str, fn()); 12] = [
        ("binaries", binaries::compare),
        ("machine", machine::compare),
        ("size", size::compare),
        ("text", text::compare),
        ("builds", builds::compare),
        ("previews", previews::compare),
        ("findings", findings::compare),
        ("workspaces", workspaces::compare),
        ("costs", costs::compare),
        ("running", running::compare),
        ("projects", projects::check),
        ("mir", mir::measure),
    ];
    let chosen: Vec<&String> = arguments.iter().filter(|argument| !argument.starts_with('-')).collect();
    for (name, run) in sections {
        if chosen.is_empty() || chosen.iter().any(|&chosen| chosen == name) {
            println!("\n## {name}");
            run();
        }
    }
}

/// Something that `bench/run` has fetched.
fn download(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("bench/downloads").join(path)
}

/// As the manual has it. Cells are parted by ` | `, and all but the first hold figures.
fn print_table(headings: &str, rows: &[String]) {
    println!("\n| {headings} |\n|---|{}", "--:|".repeat(headings.matches(" | ").count()));
    rows.iter().for_each(|row| println!("| {row} |"));
}

fn grouped(number: usize) -> String {
    indicatif::HumanCount(number as u64).to_string()
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn run(command: &mut Command) {
    let output = command.stdout(Stdio::null()).output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

/// The median of each of the figures that `sample` takes. The first sample warms the caches and is dropped.
fn medians<const N: usize>(runs: usize, sample: impl FnMut(usize) -> [f64; N]) -> [f64; N] {
    let samples: Vec<[f64; N]> = (0..=runs).map(sample).collect();
    std::array::from_fn(|figure| median(samples[1..].iter().map(|sample| sample[figure]).collect()))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
