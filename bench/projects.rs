//! On real projects: the bodies are those of a plain compile, and how many functions have counts.

use std::process::Command;

use serde_json::Value;

use crate::support::{Project, assert_same_bodies, functions};
use crate::{download, run};

pub const LZ4: &str = "lz4-sys-1.11.1+lz4-1.10.0/liblz4/lib";
pub const SEMVER: &str = "semver-1.0.28";

pub fn check() {
    println!("| project | functions | measured | merged | standalone | share with counts |\n|---|--:|--:|--:|--:|--:|");
    for (package, file) in [(LZ4, "lz4.c"), ("pytinyxml2-9.0.0", "tinyxml2.cpp")] {
        let project = copy_of(package);
        let report = project.report(&[file]);
        let build = &report["files"][0]["build"];
        let mut clang = Command::new(build["command"][0].as_str().unwrap());
        clang
            .arg(format!("--target={}", build["target"].as_str().unwrap()))
            .args(file.ends_with(".cpp").then_some("-fwasm-exceptions"));
        run(clang.args(["-O2", "-c", file, "-o", "../plain.o"]).current_dir(&project.root));
        print_row(file, &report, &project.report(&["../plain.o"]));
    }
    for (package, name) in [(SEMVER, "semver"), ("serde_json-1.0.157", "serde_json")] {
        let project = copy_of(package);
        let report = project.report(&["src"]);
        let arguments = ["build", "--release", "--target", "wasm32-unknown-unknown", "--target-dir", "../target"];
        run(Command::new("cargo").args(arguments).current_dir(&project.root));
        print_row(
            name,
            &report,
            &project.report(&[&format!("../target/wasm32-unknown-unknown/release/lib{name}.rlib")]),
        );
    }
}

/// Outside this repository, whose workspace cargo would take it to be in.
pub fn copy_of(package: &str) -> Project {
    let project = Project::new(&[]);
    run(Command::new("cp").arg("-R").arg(download(package).join(".")).arg(&project.root));
    project
}

fn print_row(name: &str, report: &Value, plain: &Value) {
    assert_same_bodies(report, plain);
    let all = functions(report);
    let count = |holds: &dyn Fn(&Value) -> bool| all.iter().filter(|function| holds(function)).count();
    let [measured, merged] = ["measured", "merged"].map(|state| count(&|function| function["state"] == state));
    let standalone = count(&|function| function["standalone"] == true);
    let share = 100.0 * count(&|function| function["counts"].is_object()) as f64 / all.len() as f64;
    println!("| {name} | {} | {measured} | {merged} | {standalone} | {share:.0}% |", all.len());
}
