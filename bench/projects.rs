//! On real projects: the bodies are those of a plain compile, and how many functions have counts.

use std::process::Command;

use serde_json::Value;

use crate::support::{Project, assert_same_bodies, functions};
use crate::{download, grouped, print_table, run};

pub const CJSON: &str = "cjson-1.7.15";
pub const LZ4: &str = "lz4-sys-1.11.1+lz4-1.10.0/liblz4/lib";
pub const SEMVER: &str = "semver-1.0.28";
pub const SERDE_JSON: &str = "serde_json-1.0.157";

pub fn check() {
    let mut rows = Vec::new();
    for (package, file, release) in [
        (CJSON, "cJSON.c", "1.7.15"),
        (LZ4, "lz4.c", "1.10.0"),
        ("pytinyxml2-9.0.0", "tinyxml2.cpp", "of pytinyxml2 9.0.0"),
    ] {
        let project = copy_of(package);
        let report = project.report(&[file]);
        let build = &report["files"][0]["build"];
        let mut clang = Command::new(build["command"][0].as_str().unwrap());
        clang
            .arg(format!("--target={}", build["target"].as_str().unwrap()))
            .args(file.ends_with(".cpp").then_some("-fwasm-exceptions"));
        run(clang.args(["-O2", "-c", file, "-o", "../plain.o"]).current_dir(&project.root));
        rows.push(row(&format!("`{file}` {release}"), &report, &project.report(&["../plain.o"])));
    }
    for package in [SEMVER, SERDE_JSON] {
        let (name, version) = package.split_once('-').unwrap();
        let project = copy_of(package);
        let report = project.report(&["src"]);
        let arguments = ["build", "--release", "--target", "wasm32-unknown-unknown", "--target-dir", "../target"];
        run(Command::new("cargo").args(arguments).current_dir(&project.root));
        let plain = project.report(&[&format!("../target/wasm32-unknown-unknown/release/lib{name}.rlib")]);
        rows.push(row(&format!("`src` of {name} {version}"), &report, &plain));
    }
    print_table("Project | Functions | Measured | Merged | Standalone | Share with counts", &rows);
}

/// Outside this repository, whose workspace cargo would take it to be in.
pub fn copy_of(package: &str) -> Project {
    let project = Project::new(&[]);
    run(Command::new("cp").arg("-R").arg(download(package).join(".")).arg(&project.root));
    project
}

fn row(name: &str, report: &Value, plain: &Value) -> String {
    assert_same_bodies(report, plain);
    let all = functions(report);
    let count = |holds: &dyn Fn(&Value) -> bool| all.iter().filter(|function| holds(function)).count();
    let [measured, merged] = ["measured", "merged"].map(|state| count(&|function| function["state"] == state));
    let standalone = count(&|function| function["standalone"] == true);
    let share = 100.0 * count(&|function| function["counts"].is_object()) as f64 / all.len() as f64;
    format!("{name} | {} | {measured} | {merged} | {standalone} | {share:.0}%", grouped(all.len()))
}
