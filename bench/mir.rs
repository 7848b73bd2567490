//! On twelve popular crates with no configuration: how many functions have numbers, and what reading MIR costs.

use std::collections::BTreeMap;

use regex::Regex;
use serde_json::Value;

use crate::binaries::time_and_memory;
use crate::projects::copy_of;
use crate::support::Project;
use crate::{grouped, print_table};

const CRATES: [&str; 12] = [
    "regex-syntax-0.8.12",
    "hashbrown-0.17.2",
    "memchr-2.8.4",
    "smallvec-1.16.7",
    "csv-1.4.0",
    "walkdir-2.5.1",
    "rand-0.8.8",
    "mio-1.2.6",
    "tempfile-3.27.0",
    "blake3-1.8.9",
    "indexmap-2.15.0",
    "httparse-1.10.1",
];

/// Of the functions in `src`, tests aside.
#[derive(Default)]
struct Coverage {
    functions: usize,
    compiled: usize,
    only_mir: usize,
    /// Of those with neither, by their cause.
    without: BTreeMap<String, usize>,
}

pub fn measure() {
    let (mut all, mut shares, mut costs) = (Coverage::default(), Vec::new(), Vec::new());
    for package in CRATES {
        let project = copy_of(package);
        let mut command = project.command();
        let output =
            command.args(["report", "--mir", "--format=json", "src"]).env("IRLENS_LOG", "info").output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{package}: {log}");
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let mut coverage = Coverage::default();
        for function in crate::support::functions(&report) {
            assert!(function["mir"]["unknown"].as_u64().unwrap_or(0) == 0, "{package}: {function}");
            coverage.add(function);
            all.add(function);
        }
        let name = package.rsplit_once('-').map(|(name, version)| format!("{name} {version}")).unwrap();
        shares.push(coverage.row(&name));
        costs.push(format!("{name} | {}", cost(&project, &log)));
    }
    shares.push(all.row("all"));
    print_table("Crate | Functions | Compiled | MIR only | Share with counts", &shares);
    let causes = Vec::from_iter(all.without.iter().map(|(cause, count)| format!("{cause} | {}", grouped(*count))));
    print_table("Why a function has no counts | Functions", &causes);
    print_table("Crate | MIR | rustc writes it | irlens reads it | Share | Memory for each byte", &costs);
}

impl Coverage {
    fn add(&mut self, function: &Value) {
        // What a macro wrote is left out too, since MIR finds only those that have counts.
        if function["cause"] == "test" || function["source"].is_null() {
            return;
        }
        self.functions += 1;
        if function["counts"].is_object() {
            self.compiled += 1;
        } else if function["mir"].is_object() {
            self.only_mir += 1;
        } else {
            let cause = function["cause"].as_str().or(function["reason"].as_str()).unwrap_or("none is given");
            *self.without.entry(cause.to_owned()).or_default() += 1;
        }
    }

    fn row(&self, name: &str) -> String {
        let share = 100.0 * (self.compiled + self.only_mir) as f64 / self.functions as f64;
        let [functions, compiled, only_mir] = [self.functions, self.compiled, self.only_mir].map(grouped);
        format!("{name} | {functions} | {compiled} | {only_mir} | {share:.0}%")
    }
}

/// The times are those in the log of the first report. The memory is what `--mir` adds to a report from the cache.
fn cost(project: &Project, log: &str) -> String {
    let sum = |pattern: &str| -> f64 {
        let found = Regex::new(pattern).unwrap().captures_iter(log).map(|found| found[1].parse::<f64>().unwrap()).sum();
        assert!(found > 0.0, "{pattern}: {log}");
        found
    };
    let megabytes = sum(r"read (\d+) bytes of MIR") / 1e6;
    let ours = sum(r"bytes of MIR in ([\d.]+) ms");
    let theirs = sum(r"succeeded after (\d+) ms.*--emit=dep-info,mir");
    let cache = format!("IRLENS_CACHE_DIR={}", project.beside("cache").display());
    let (root, irlens) = (project.root.to_str().unwrap(), env!("CARGO_BIN_EXE_irlens"));
    let report = ["env", "--chdir", root, &cache, irlens, "report", "--format=json", "src"];
    let peak = |options: &[&str]| time_and_memory(project, &[&report, options].concat()).1;
    let added = peak(&["--mir"]) - peak(&[]);
    format!(
        "{megabytes:.1} MB | {theirs:.0} ms | {ours:.0} ms | {:.1}% | {:.1}",
        100.0 * ours / theirs,
        added / megabytes
    )
}
