//! Whatever a flag or a build script writes, the user's files stay as they are.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Project, four_counts, function};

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
fn untouched<T>(project: &Project, work: impl FnOnce() -> T) -> T {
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
