//! `irlens size` beside `twiggy top` and `llvm-dwarfdump`, and the share of code and data that has an owner.

use std::process::Command;

use crate::binaries::time_and_memory;
use crate::support::Project;
use crate::{RUNS, download, medians, print_table, run};

const IRLENS: &str = env!("CARGO_BIN_EXE_irlens");

const MANIFEST: &str = "[package]
name = \"app\"
version = \"0.1.0\"
edition = \"2024\"

[dependencies]
serde_json = \"=1.0.157\"
semver = \"=1.0.28\"

[profile.release]
debug = true
";

const RUST_PROGRAM: &str = "fn main() {
    let text = std::env::args().nth(1).unwrap_or_default();
    let value: serde_json::Value = serde_json::from_str(&text).unwrap();
    println!(\"{value:#} {:?}\", semver::Version::parse(&text));
}
";

const C_PROGRAM: &str = "#include <stdio.h>
#include \"lz4.c\"
int main(int count, char **words) {
    char packed[100];
    printf(\"%f\\n\", LZ4_compress_default(words[0], packed, count, 100) / 2.0);
}
";

pub fn compare() {
    let project = Project::new(&[("Cargo.toml", MANIFEST), ("src/main.rs", RUST_PROGRAM), ("main.c", C_PROGRAM)]);
    let build = |program: &str, arguments: &str| {
        let mut command = Command::new(program);
        run(command.args(arguments.split(' ')).env_remove("CARGO_TARGET_DIR").current_dir(&project.root));
    };
    build("cargo", "build --release");
    build("cargo", "build --release --target wasm32-unknown-unknown");
    project.copy_from(&download("lz4-sys-1.11.1+lz4-1.10.0/liblz4/lib"), ".");
    build("gcc", "-O2 -g main.c -o c");
    // A link with `-O` would run any `wasm-opt` that is on the path.
    build("clang-19", "--target=wasm32-wasi -O2 -g -c main.c");
    build("clang-19", "--target=wasm32-wasi main.o -o c.wasm");
    compare_times(&project);

    let mut rows = Vec::new();
    for (name, path) in [
        ("Rust, x86-64", "target/release/app"),
        ("Rust, WebAssembly", "target/wasm32-unknown-unknown/release/app.wasm"),
        ("C, x86-64", "c"),
        ("C, WebAssembly", "c.wasm"),
    ] {
        rows.push(format!("{name} | {:.1}%", 100.0 * share_with_owner(&project, path)));
    }
    print_table("Program | Code and data with an owner", &rows);
}

fn compare_times(project: &Project) {
    let twiggy = download("twiggy-0.8.0/bin/twiggy").display().to_string();
    let mut rows = Vec::new();
    for (name, path, by, peer) in [
        ("@swc/wasm", download("swc/package/wasm_bg.wasm"), "symbol", [&twiggy, "top"]),
        ("Rust program", project.root.join("target/release/app"), "file", ["llvm-dwarfdump-19", "--debug-line"]),
    ] {
        let megabytes = path.metadata().unwrap().len() as f64 / 1e6;
        let path = path.to_str().unwrap();
        let [ours, our_memory, theirs, their_memory, with_gzip] = medians(RUNS, |_| {
            let ours = time_and_memory(project, &[IRLENS, "size", "--all", "--by", by, path]);
            let theirs = time_and_memory(project, &[peer[0], peer[1], path]);
            let with_gzip = time_and_memory(project, &[IRLENS, "size", "--format", "json", "--by", by, path]);
            [ours.0, ours.1, theirs.0, theirs.1, with_gzip.0]
        });
        rows.push(format!(
            "{name}, `--by {by}` | {megabytes:.1} MB | {ours:.3} s | {theirs:.3} s | {:.1} | {our_memory:.0} MB | {their_memory:.0} MB | {with_gzip:.3} s ({:.1})",
            theirs / ours,
            theirs / with_gzip
        ));
    }
    print_table(
        "File | Size | irlens | Peer | Times as fast | irlens memory | Peer's memory | As JSON, with gzip",
        &rows,
    );
}

fn share_with_owner(project: &Project, path: &str) -> f64 {
    let sizes = project.run(&["size", "--by", "symbol", "--format", "json", path]).json();
    let (mut all, mut owned) = (0.0, 0.0);
    for item in sizes["files"][0]["items"].as_array().unwrap() {
        if item["kind"] == "code" || item["kind"] == "data" {
            let bytes = item["bytes"].as_f64().unwrap();
            all += bytes;
            owned += if item["name"].as_str().unwrap().starts_with("[section") { 0.0 } else { bytes };
        }
    }
    owned / all
}
