//! Whatever a flag or a build script writes, the user's files stay as they are.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::rust::manifest;
use crate::support::{Project, changes, four_counts, function};
use crate::{commit, git, trusted};

/// The content of every file and link around the project, and every folder, without the cache.
fn everything(project: &Project) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    let mut pending = vec![project.beside("")];
    while let Some(path) = pending.pop() {
        if path == project.beside("cache") {
            continue;
        }
        if let Ok(target) = fs::read_link(&path) {
            found.insert(path, target.into_os_string().into_encoded_bytes());
        } else if path.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            found.insert(path, Vec::new());
        } else {
            found.insert(path.clone(), fs::read(&path).unwrap());
        }
    }
    found
}

#[track_caller]
pub fn untouched<T>(project: &Project, work: impl FnOnce() -> T) -> T {
    let before = everything(project);
    let result = work();
    let after = everything(project);
    let changed: Vec<&Path> =
        before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path)).map(|p| &**p).collect();
    assert_eq!(changed, [Path::new(""); 0]);
    result
}

#[test]
fn no_flag_of_clang_writes_into_the_project() {
    let source =
        "#include <stddef.h>\n#include <k.h>\nstatic int g(void) { return 0; }\nint f(int x) { return x + K; }\n";
    for flags in [
        "@flags.txt",
        "-save-stats",
        "-ftime-trace=kept.json",
        "-ftime-trace=ROOT/kept.json",
        "-ftime-trace=include/",
        "--serialize-diagnostics ../d.dia",
        "-fproc-stat-report=include/p.csv",
        "-fmodules -fmodules-cache-path=ROOT/new/modules",
        "-fsave-optimization-record -foptimization-record-file=ROOT/r.yaml",
        "-Xclang -header-include-file -Xclang ROOT/headers.txt",
        "-gen-cdb-fragment-path ROOT/fragments",
        "--config ./flags.txt",
    ] {
        let project = Project::new(&[("a.c", source), ("include/k.h", "#define K 1"), ("kept.json", "the user's")]);
        let root = project.root.to_str().unwrap();
        project.write("flags.txt", format!("-save-temps\n-MJ{root}/entry.json\n"));
        let flags = format!("-Iinclude {}", flags.replace("ROOT", root));
        project.write("irlens.toml", format!("clang.flags = {:?}", Vec::from_iter(flags.split(' '))));
        let report = untouched(&project, || project.report(&["a.c"]));
        assert_eq!(four_counts(function(&report, "f")), [2, 2, 0, 0], "{flags}");
    }
}

#[test]
fn no_flag_of_the_linker_writes_into_the_project() {
    let project = Project::new(&[("a.c", "int main(void) { return 0; }")]);
    let flags = format!("clang.flags = ['-Wl,-Map=a.map', '-Wl,--why-extract={}/why.txt']", project.root.display());
    project.write("irlens.toml", flags);
    untouched(&project, || project.counted_run(&["a.c"]));
}

#[test]
fn a_response_file_among_the_flags_is_an_input() {
    let project =
        Project::new(&[("a.c", "int f(int x) { return BODY; }"), ("irlens.toml", "clang.flags = ['@f.txt']")]);
    for (body, insts) in [("x+1", 2), ("(x+1)^5", 4)] {
        project.write("f.txt", format!("'-DBODY={body}'"));
        assert_eq!(four_counts(function(&project.report(&[]), "f"))[1], insts);
    }
}

/// Each is named from the package `app`, within a repository that ignores `generated` and `node_modules`.
const PLACES: [&str; 10] = [
    "src/generated/k.txt",
    ".hidden/k.txt",
    "node_modules/k.txt",
    "large.txt",
    "linked/k.txt",
    "linked.txt",
    "../k.txt",
    "../other/deep/k.txt",
    "../generated/k.txt",
    "../../outside/k.txt",
];

/// Its build script checks that it can read every place and that git knows the commit, and then writes all over.
fn with_writing_script() -> Project {
    let script = r#"use std::{env, fs, process::Command};
        fn main() {
            for place in PLACES {
                let text = fs::read_to_string(place).unwrap();
                assert!(text.starts_with("the user's") || text == "the script's", "{place}");
                fs::write(place, "the script's").unwrap();
                fs::write(format!("{place}.new"), "").unwrap();
            }
            // A folder that the configuration gives is an absolute path into the tree that holds the configuration.
            if let Ok(root) = env::var("APP_ROOT") {
                fs::write(root + "/src/generated/k.txt", "the script's").unwrap();
            }
            Command::new("git").args(["tag", "--force", "built"]).output().unwrap();
        }"#;
    let project = Project::new(&[
        ("app/Cargo.toml", &manifest("app", "")),
        ("app/build.rs", &script.replace("PLACES", &format!("{PLACES:?}"))),
        ("app/src/lib.rs", "#[no_mangle] pub fn f(x: u32) -> u32 { x + 1 }\n"),
        (".gitignore", "generated\nnode_modules\n"),
        ("../elsewhere/file.txt", "the user's"),
    ]);
    symlink(project.beside("elsewhere"), project.root.join("app/linked")).unwrap();
    symlink(project.beside("elsewhere/file.txt"), project.root.join("app/linked.txt")).unwrap();
    for place in PLACES {
        project.write(&format!("app/{place}"), "the user's");
    }
    project.write("app/large.txt", format!("the user's{}", " ".repeat(2_000_000)));
    project
}

#[test]
fn a_build_script_reads_every_file_and_changes_none() {
    let project = with_writing_script();
    commit(&project);
    let report = untouched(&project, || project.report(&["app/src"]));
    assert_eq!(four_counts(function(&report, "f")), [2, 2, 0, 0]);
}

#[test]
fn the_build_script_of_a_revision_changes_no_file() {
    let project = with_writing_script();
    project.write("app/.cargo/config.toml", "[env]\nAPP_ROOT = { value = '', relative = true }");
    commit(&project);
    project.write("app/build.rs", "fn main() {}");
    let edited = "#[no_mangle] pub fn f(x: u32) -> u32 { (x + 1) ^ 5 }\n";
    project.write("app/src/lib.rs", edited);
    let diff = untouched(&project, || project.diff(&["--base", "HEAD", "app/src"]));
    assert_eq!(changes(&diff), ["changed app/src/lib.rs f 2 4"]);

    fs::remove_dir_all(project.beside("cache")).unwrap();
    untouched(&project, || {
        let (mut client, uri) =
            (trusted(&project, json!({ "delta": { "base": "HEAD" } })), project.uri("app/src/lib.rs"));
        client.open(&uri, edited);
        client.titles_when(&uri, |titles| titles[0].contains("4 insts (+2)"));
    });
}

#[test]
fn a_build_script_can_ask_git_in_a_linked_working_tree_too() {
    let script = r#"fn main() {
        let git = |arguments: &[&str]| std::process::Command::new("git").args(arguments).output().unwrap();
        assert_eq!(git(&["log", "--format=%s"]).stdout, b"change\n");
        assert_eq!(git(&["status", "--porcelain", "src"]).stdout, b"");
        assert!(git(&["tag", "--force", "built"]).status.success());
        println!("cargo:rerun-if-changed=.git");
    }"#;
    let source = "#[no_mangle] pub fn f(x: u32) -> u32 { x + 1 }\n";
    let project = Project::new(&[("Cargo.toml", &manifest("a", "")), ("build.rs", script), ("src/lib.rs", source)]);
    commit(&project);
    git(&project, "worktree add ../second");
    for folder in ["src", "../second/src"] {
        let report = untouched(&project, || project.report(&[folder]));
        assert_eq!(four_counts(function(&report, "f")), [2, 2, 0, 0]);
        assert_ne!(function(&report, "f")["stale"], true);
    }
}

#[test]
fn included_files_are_followed_wherever_they_lie() {
    for (root, manifests) in [("app/src/lib.rs", 1), ("app/src/lone.rs", 0)] {
        let places = ["generated/k.rs", "../.hidden/k.rs", "../../k.rs", "../../../outside/k.rs", "../target/k.rs"];
        let sum = places.map(|place| format!("include!({place:?})")).join(" + ");
        let source = format!("#[no_mangle] pub fn f(x: u32) -> u32 {{ (x + 1) ^ ({sum}) }}");
        let project = Project::new(&[(root, &source), (".gitignore", "generated"), ("app/target/CACHEDIR.TAG", "")]);
        for _ in 0..manifests {
            project.write("app/Cargo.toml", manifest("app", ""));
        }
        places.iter().for_each(|place| project.write(&format!("app/src/{place}"), "0"));
        commit(&project);
        let insts = || four_counts(function(&untouched(&project, || project.report(&[root])), "f"))[1];
        assert_eq!(insts(), 2);
        for (number, place) in places.iter().enumerate() {
            project.write(&format!("app/src/{place}"), format!("{}", number + 1));
            assert_eq!(insts(), 4, "{place}");
            project.write(&format!("app/src/{place}"), "0");
        }
    }
}

#[test]
fn no_flag_of_rustc_writes_into_the_project() {
    let project = Project::new(&[
        ("Cargo.toml", &manifest("a", "[dependencies]\nb = { path = 'b' }")),
        ("src/main.rs", "fn main() {}"),
        ("b/Cargo.toml", &manifest("b", "")),
        ("b/src/lib.rs", ""),
    ]);
    let flags = "['-Csave-temps', '--emit=llvm-ir=here.ll,asm=ROOT/a.s', '-C', 'link-arg=-Map=ROOT/src/a.map']";
    project.write(
        ".cargo/config.toml",
        format!("build.rustflags = {}", flags.replace("ROOT", project.root.to_str().unwrap())),
    );
    untouched(&project, || project.report(&["src"]));
    untouched(&project, || project.counted_run(&["src/main.rs"]));
}
