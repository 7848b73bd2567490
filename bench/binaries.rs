//! `irlens report --format json` beside `wasm-opt -all --metrics`, two other tools, and bare validation.

use std::process::Command;

use rayon::prelude::*;
use wasmparser::{FuncValidatorAllocations, Parser, ValidPayload, Validator, WasmFeatures};

use crate::support::Project;
use crate::{RUNS, download, medians, print_table, run, seconds};

/// Given this and a file, the benchmark's own program is the bare validator.
pub const VALIDATE: &str = "--validate";

/// Functions, blocks, insts, calls and address ops, as an independent implementation counted them.
const BINARIES: [(&str, &str, &[u64]); 3] = [
    ("sql.js 1.17.0", "sql.js/package/dist/sql-wasm.wasm", &[1_970, 45_001, 136_075, 12_419, 10_274]),
    ("@swc/wasm 1.16.32", "swc/package/wasm_bg.wasm", &[17_637, 881_071, 3_684_112, 276_843, 349_712]),
    ("pyodide 314.0.8", "pyodide/package/pyodide.asm.wasm", &[16_959, 415_869, 1_280_302, 110_621]),
];

pub fn compare() {
    let project = Project::new(&[]);
    let [own, twiggy] = [std::env::current_exe().unwrap(), download("twiggy-0.8.0/bin/twiggy")];
    let (mut beside_wasm_opt, mut beside_others) = (Vec::new(), Vec::new());
    for (name, path, expected) in BINARIES {
        let megabytes = download(path).metadata().unwrap().len() as f64 / 1e6;
        let path = download(path).display().to_string();
        let totals = &project.report(&[&path])["totals"];
        for (key, expected) in ["functions", "blocks", "insts", "calls", "address_ops"].into_iter().zip(expected) {
            assert_eq!(totals[key], *expected, "{key} of {name}");
        }
        let [ours, our_memory, theirs, their_memory, floor, stats, top] = medians(RUNS, |_| {
            let measure = |command: &[&str]| time_and_memory(&project, &[command, &[&path]].concat());
            let ours = measure(&[env!("CARGO_BIN_EXE_irlens"), "report", "--format", "json"]);
            let theirs = measure(&["wasm-opt", "-all", "--metrics"]);
            let floor = measure(&[own.to_str().unwrap(), VALIDATE]);
            let stats = measure(&["wasm-stats", "--enable-all"]);
            let top = measure(&[twiggy.to_str().unwrap(), "top"]);
            [ours.0, ours.1, theirs.0, theirs.1, floor.0, stats.0, top.0]
        });
        beside_wasm_opt.push(format!(
            "{name} | {megabytes:.1} MB | {ours:.3} s | {theirs:.3} s | {:.1} | {our_memory:.0} MB | {their_memory:.0} MB | {:.0}%",
            theirs / ours,
            100.0 * our_memory / their_memory
        ));
        let [floor, stats, top] = [floor, stats, top].map(|time| format!("{time:.3} s ({:.2})", time / ours));
        beside_others.push(format!("{name} | {floor} | {stats} | {top}"));
    }
    print_table(
        "Binary | Size | irlens | wasm-opt | Times as fast | irlens memory | wasm-opt memory | Share",
        &beside_wasm_opt,
    );
    print_table("Binary | Bare validation | `wasm-stats --enable-all` | `twiggy top`", &beside_others);
}

/// The floor: irlens's own version of wasmparser on every core, with nothing counted and nothing printed.
pub fn validate(path: &str) {
    let bytes = std::fs::read(path).unwrap();
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    let body = |payload: wasmparser::Result<_>| match validator.payload(&payload.unwrap()).unwrap() {
        ValidPayload::Func(function, body) => Some((function, body)),
        _ => None,
    };
    let bodies: Vec<_> = Parser::new(0).parse_all(&bytes).filter_map(body).collect();
    bodies.into_par_iter().with_max_len(64).for_each_init(
        FuncValidatorAllocations::default,
        |spare, (function, body)| {
            let mut validator = function.into_validator(std::mem::take(spare));
            validator.validate(&body).unwrap();
            *spare = validator.into_allocations();
        },
    );
}

/// Wall time in seconds, and the peak of resident memory in MB.
pub fn time_and_memory(project: &Project, command: &[&str]) -> (f64, f64) {
    let log = project.beside("memory");
    let time = seconds(|| run(Command::new("time").args(["--format=%M", "--output"]).arg(&log).args(command)));
    let kibibytes: f64 = std::fs::read_to_string(log).unwrap().trim().parse().unwrap();
    (time, kibibytes * 1024.0 / 1e6)
}
