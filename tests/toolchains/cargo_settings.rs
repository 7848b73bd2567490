//! Cargo's configuration, its layouts and rustup's choices: irlens builds with what the user builds with.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::dependencies::{await_title, editing};
use crate::rust::manifest;
use crate::support::{Project, changes, four_counts, function};
use crate::{commit, tool, tree};

/// A constant and an addition, and as much again with `--cfg big`.
const LIBRARY: &str = "#[no_mangle] pub fn f(x: u32) -> u32 { if cfg!(big) { (x + 1) ^ 9 } else { x + 1 } }\n";
const BIG: &str = "build.rustflags = ['--cfg=big']";

fn package(files: &[(&str, &str)]) -> Project {
    Project::new(&[&[("Cargo.toml", manifest("p", "").as_str()), ("src/lib.rs", LIBRARY)], files].concat())
}

fn insts(project: &Project) -> u64 {
    four_counts(function(&project.report(&["src"]), "f"))[1]
}

fn set(project: &mut Project, variable: &str, value: impl AsRef<Path>) {
    project.variables.push((variable.to_owned(), value.as_ref().display().to_string()));
}

fn put_first_on_path(project: &mut Project, folder: &Path) {
    set(project, "PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
}

fn write_script(project: &Project, path: &str, body: &str) {
    project.write(path, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(project.root.join(path), PermissionsExt::from_mode(0o755)).unwrap();
}

fn sysroot() -> PathBuf {
    let output = Command::new(tool("rustc")).arg("--print=sysroot").output().unwrap();
    PathBuf::from(String::from_utf8(output.stdout).unwrap().trim())
}

/// Gives the project a rustc that has no library at all. Returns the folder that the libraries belong in.
fn use_empty_sysroot(project: &mut Project) -> PathBuf {
    let sysroot = project.beside("sysroot");
    fs::create_dir_all(sysroot.join("lib/rustlib")).unwrap();
    write_script(project, "../rustc", &format!("exec '{}' --sysroot '{}' \"$@\"", tool("rustc"), sysroot.display()));
    let script = project.beside("rustc");
    set(project, "RUSTC", script);
    sysroot.join("lib/rustlib")
}

fn assert_comparable(diff: &Value, expected: &[&str]) {
    assert_eq!(changes(diff), expected, "{diff}");
    assert_eq!(diff["comparable"], true, "{diff}");
}

#[test]
fn an_included_file_is_an_input_even_before_it_is_there() {
    let project = package(&[
        (".cargo/config.toml", "include = ['../settings/a.toml']"),
        ("settings/a.toml", "include = [{ path = 'b.toml', optional = true }]"),
    ]);
    assert_eq!(insts(&project), 2);
    project.write("settings/b.toml", BIG);
    assert_eq!(insts(&project), 4);
    project.write("settings/b.toml", "build.rustflags = []");
    assert_eq!(insts(&project), 2);
}

/// The expected targets follow the Cargo Book's rules of precedence.
#[test]
fn the_default_target_is_the_one_that_cargo_would_take() {
    let [wasm64, wasip2] =
        ["wasm64-unknown-unknown", "wasm32-wasip2"].map(|target| format!("build.target = '{target}'"));
    for (own, above, expected) in [
        ("build.target = ['x86_64-unknown-linux-gnu', 'wasm32-wasip2']", "", "wasm32-wasip2"),
        ("build.target = ['x86_64-unknown-linux-gnu']", "build.target = ['wasm32-wasip2']", "wasm32-wasip2"),
        ("build.target = 'x86_64-unknown-linux-gnu'", &wasip2, "wasm32-unknown-unknown"),
        ("include = ['wasip2.toml', 'wasm64.toml']", &wasip2, "wasm64-unknown-unknown"),
        ("include = ['wasm64.toml']\nbuild.target = 'wasm32-wasip2'", "", "wasm32-wasip2"),
    ] {
        let project = package(&[
            (".cargo/config.toml", own),
            (".cargo/wasm64.toml", &wasm64),
            (".cargo/wasip2.toml", &wasip2),
            ("../.cargo/config.toml", above),
        ]);
        let doctor = project.run(&["doctor", "--format", "json"]).json();
        assert!(doctor["tools"].as_array().unwrap().iter().any(|found| found["tool"] == expected), "{own}: {doctor}");
    }
}

#[test]
fn the_configured_rustc_is_run_and_is_an_input() {
    let project = package(&[(".cargo/config.toml", "build.rustc = 'tools/rustc'")]);
    project.assert_refused(&["report", "src"], "`build.rustc` names");
    let rustc = tool("rustc");
    write_script(&project, "tools/rustc", &format!("exec '{rustc}' --cfg=big \"$@\""));
    assert_eq!(insts(&project), 4);
    write_script(&project, "tools/rustc", &format!("exec '{rustc}' \"$@\""));
    assert_eq!(insts(&project), 2);
}

#[test]
fn build_std_needs_the_source_of_the_library_and_not_the_target() {
    let mut project = package(&[(".cargo/config.toml", "unstable.build-std = ['core']")]);
    use_empty_sysroot(&mut project);
    set(&mut project, "RUSTC_BOOTSTRAP", "1");
    project.assert_refused(&["report", "src"], "rustup component add rust-src");
}

#[test]
fn a_running_server_sees_the_target_arrive() {
    let mut project = Project::new(&[("f.rs", LIBRARY)]);
    let libraries = use_empty_sysroot(&mut project);
    let (mut client, uri) = editing(&project, "f.rs", "change");
    await_title(&mut client, &uri, "no wasm32 target");
    let target = "wasm32-unknown-unknown";
    symlink(sysroot().join("lib/rustlib").join(target), libraries.join(target)).unwrap();
    client.titles_when_told(&uri, |titles| titles == ["0: 2 insts"]);
}

/// Each input lies outside its package, where only cargo's lists lead.
#[test]
fn the_new_layout_lists_what_scripts_and_libraries_read() {
    let script = r#"include!("../../shared/script.rs");
        fn main() {
            println!("cargo:rerun-if-changed=../shared/data");
            let data = std::fs::read_to_string("../shared/data").unwrap();
            println!("cargo:rustc-env=OF_SCRIPT={data}{IN_SCRIPT}");
        }"#;
    let dependency = r#"pub const TEXT: &str = concat!(env!("OF_SCRIPT"), include_str!("../../shared/text"));"#;
    let loads = "#[no_mangle] pub unsafe fn f(p: *const u8) { for _ in 0..d::TEXT.len() { p.read_volatile(); } }";
    let mut project = Project::new(&[
        ("Cargo.toml", &manifest("p", "[dependencies]\nd = { path = 'd' }")),
        ("src/lib.rs", loads),
        (".cargo/config.toml", "unstable.build-dir-new-layout = true"),
        ("d/Cargo.toml", &manifest("d", "build = 'src/build.rs'")),
        ("d/src/build.rs", script),
        ("d/src/lib.rs", dependency),
        ("shared/script.rs", "const IN_SCRIPT: &str = \"\";"),
        ("shared/data", "x"),
        ("shared/text", ""),
    ]);
    set(&mut project, "RUSTC_BOOTSTRAP", "1");
    // One load for each character.
    assert_eq!(insts(&project), 1);
    assert!(tree(&project.beside("cache")).keys().any(|file| file.ends_with("run/stdout")));
    let changes = [("data", "xx"), ("script.rs", "const IN_SCRIPT: &str = \"x\";"), ("text", "x")];
    for (expected, (file, text)) in (2..).zip(changes) {
        project.write(&format!("shared/{file}"), text);
        assert_eq!(insts(&project), expected, "{file}");
    }
}

#[test]
fn nothing_is_reused_where_a_scripts_output_cannot_be_found() {
    let script = r#"fn main() {
        println!("cargo:rerun-if-env-changed=SIZE");
        println!("cargo:rustc-cfg={}", std::env::var("SIZE").unwrap());
    }"#;
    let mut project = package(&[("build.rs", script)]);
    let hide = format!("find '{}' -name output -delete -o -name stdout -delete", project.beside("cache").display());
    write_script(&project, "../bin/cargo", &format!("'{}' \"$@\"\nstatus=$?\n{hide}\nexit $status", tool("cargo")));
    let folder = project.beside("bin");
    put_first_on_path(&mut project, &folder);
    for (size, expected) in [("small", 2), ("big", 4)] {
        set(&mut project, "SIZE", size);
        assert_eq!(insts(&project), expected);
    }
}

/// It looks for its product where cargo puts it by default.
#[test]
fn a_build_script_can_run_cargo() {
    let script = r#"fn main() {
        let mut cargo = std::process::Command::new(std::env::var("CARGO").unwrap());
        assert!(cargo.current_dir("guest").args(["build", "--release"]).status().unwrap().success());
        assert!(std::fs::metadata("guest/target/release/libguest.rlib").is_ok());
    }"#;
    let guest = manifest("guest", "[workspace]");
    let mut project = package(&[("build.rs", script), ("guest/Cargo.toml", &guest), ("guest/src/lib.rs", "")]);
    let users_target = project.root.join("target");
    set(&mut project, "CARGO_TARGET_DIR", users_target);
    let before = tree(&project.root);
    assert_eq!(insts(&project), 2);
    assert_eq!(tree(&project.root), before);
}

#[test]
fn a_patch_in_the_configuration_leads_to_the_same_version_of_the_workspace() {
    let body = |body: &str| format!("#[inline] pub fn g(x: u32) -> u32 {{ {body} }}");
    let project = Project::new(&[
        ("Cargo.toml", &manifest("p", "[workspace]\nmembers = ['d']\n[dependencies]\nd = '0.1'\ne = '0.1'")),
        ("src/lib.rs", "#[no_mangle] pub fn f(x: u32) -> u32 { d::g(x) + e::ZERO }"),
        ("d/Cargo.toml", &manifest("d", "")),
        ("d/src/lib.rs", &body("x + 1")),
        ("../e/Cargo.toml", &manifest("e", "")),
        ("../e/src/lib.rs", "pub const ZERO: u32 = 0;"),
    ]);
    let member = project.root.join("d");
    let patches = format!("net.offline = true\n[patch.crates-io]\nd.path = {member:?}\ne.path = '../e'");
    project.write(".cargo/config.toml", patches);
    commit(&project);
    project.write("d/src/lib.rs", body("(x + 1) ^ 9"));
    assert_comparable(&project.diff(&["--base", "HEAD", "src"]), &["changed src/lib.rs f 2 4"]);
}

#[test]
fn a_revision_has_the_configuration_of_its_project_once_and_not_that_of_the_cache() {
    let features = "build.rustflags = ['-Ctarget-feature=+simd128']";
    let foreign = "build.target = 'wasm64-unknown-unknown'\nbuild.rustflags = ['--cfg=big']";
    for (file, text) in [("../.cargo/config.toml", features), ("../cache/.cargo/config.toml", foreign)] {
        let project = package(&[
            (file, text),
            (".cargo/config.toml", "include = ['../.settings/level.toml']"),
            (".settings/level.toml", "profile.release.opt-level = 's'"),
        ]);
        commit(&project);
        assert_comparable(&project.diff(&["--base", "HEAD", "src"]), &[]);
    }
}

/// This rustup has no default toolchain, so nothing builds unless the override is followed.
#[test]
fn a_revision_is_built_with_the_toolchain_that_rustup_is_told_to_use_in_the_project() {
    let mut project = package(&[("lone/f.rs", LIBRARY)]);
    fs::create_dir(project.root.join("package")).unwrap();
    for name in ["Cargo.toml", "src"] {
        fs::rename(project.root.join(name), project.root.join("package").join(name)).unwrap();
    }
    commit(&project);
    let rustup = which::which("rustup").expect("this test needs rustup");
    let home = project.beside("rustup");
    for arguments in [&["toolchain", "link", "own", sysroot().to_str().unwrap()][..], &["override", "set", "own"]] {
        let mut command = Command::new(&rustup);
        command.args(arguments).current_dir(&project.root).env("RUSTUP_HOME", &home).env_remove("RUSTUP_TOOLCHAIN");
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    put_first_on_path(&mut project, rustup.parent().unwrap());
    set(&mut project, "RUSTUP_HOME", home);
    set(&mut project, "RUSTUP_TOOLCHAIN", "");
    let diff = project.diff(&["--base", "HEAD"]);
    assert_comparable(&diff, &[]);
    assert_eq!(diff["notes"], json!([]));
}
