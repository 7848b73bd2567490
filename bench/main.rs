//! Speed, memory and coverage on real programs, each beside a peer in the same run. Start it with `bench/run`.

mod binaries;
mod editing;
mod projects;
#[path = "../tests/support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

/// Each figure is the median of this many, taken in turn with its peer's.
const RUNS: usize = 9;

fn main() {
    let sections: [(&str, fn()); 4] = [
        ("binaries", binaries::compare),
        ("text", editing::compare_text),
        ("builds", editing::compare_builds),
        ("projects", projects::check),
    ];
    let chosen: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, run) in sections {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            println!("\n## {name}\n");
            run();
        }
    }
}

/// Something that `bench/run` has fetched.
fn download(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("bench/downloads").join(path)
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
fn medians<const N: usize>(sample: impl FnMut(usize) -> [f64; N]) -> [f64; N] {
    let samples: Vec<[f64; N]> = (0..=RUNS).map(sample).collect();
    std::array::from_fn(|figure| {
        let mut values: Vec<f64> = samples[1..].iter().map(|sample| sample[figure]).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    })
}
