//! `irlens report --format json` on large linked programs, beside the disassembler that their users would run.

use crate::binaries::time_and_memory;
use crate::support::Project;
use crate::{download, grouped, medians, print_table};

/// The peers take seconds, so fewer runs than elsewhere have to do.
const RUNS: usize = 3;

/// Each with its path and its peer.
const PROGRAMS: [(&str, &str, &str); 5] = [
    ("cargo 1.96.0", "programs/bin/cargo", "objdump"),
    ("Node.js 22.12.0", "programs/lib/libnode.so.127", "objdump"),
    ("libgo 12", "libgo-arm64", "llvm-objdump-19"),
    ("libgo 12", "libgo-armhf", "llvm-objdump-19"),
    ("libgo 12", "libgo-riscv64", "llvm-objdump-19"),
];

pub fn compare() {
    let project = Project::new(&[]);
    let mut rows = Vec::new();
    for (name, path, peer) in PROGRAMS {
        let megabytes = download(path).metadata().unwrap().len() as f64 / 1e6;
        let path = download(path).display().to_string();
        let report = project.run(&["report", "--format", "json", &path]).json();
        let code = report["files"][0]["code"].as_str().unwrap();
        let insts = grouped(report["totals"]["insts"].as_u64().unwrap() as usize);
        let [ours, memory, theirs] = medians(RUNS, |_| {
            let (ours, memory) =
                time_and_memory(&project, &[env!("CARGO_BIN_EXE_irlens"), "report", "--format", "json", &path]);
            let (theirs, _) = time_and_memory(&project, &[peer, "-d", "--no-show-raw-insn", &path]);
            [ours, memory, theirs]
        });
        let ratio = theirs / ours;
        rows.push(format!(
            "{name} | {code} | {megabytes:.0} MB | {insts} | {ours:.2} s | {theirs:.2} s | {ratio:.1} | {memory:.0} MB"
        ));
    }
    print_table("Program | Code | Size | Insts | irlens | objdump | Times as fast | irlens memory", &rows);
}
