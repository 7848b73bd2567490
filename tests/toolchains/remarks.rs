//! The compilers' reasons for not vectorising and not inlining. The expected ones are those that `-Rpass-analysis`,
//! `-fopt-info` and `-Cremark` print for the same files.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::Value;

use crate::support::{Project, assert_same_bodies, case, function};
use crate::{tool, tree};

/// Each as `LINE KIND MESSAGE`.
fn remarks_of(report: &Value, name: &str) -> Vec<String> {
    let mut remarks = Vec::new();
    for finding in function(report, name)["findings"].as_array().unwrap() {
        let kind = finding["kind"].as_str().unwrap();
        if kind.starts_with("not_") {
            remarks.push(format!("{} {kind} {}", finding["line"], finding["message"].as_str().unwrap()));
        }
    }
    remarks
}

/// Each expected remark is its start, and a part of its message.
#[track_caller]
fn assert_remarks(report: &Value, name: &str, expected: &[(&str, &str)]) {
    let found = remarks_of(report, name);
    let fits = |(found, (start, part)): (&String, &(&str, &str))| found.starts_with(start) && found.contains(part);
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(fits), "{name}: {found:#?}");
}

fn c_project(settings: &str) -> Project {
    Project::new(&[("café's/loops.c", &case("remarks/loops.c")), ("irlens.toml", settings)])
}

/// A project whose compiler is a script, in which `REAL` is the real one.
fn with_script(real: &str, body: &str) -> Project {
    let project = c_project("");
    let script = project.beside("cc");
    fs::write(&script, format!("#!/bin/sh\n{}\n", body.replace("REAL", real))).unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    project.write("irlens.toml", format!("target = 'native'\nclang.path = {script:?}"));
    project
}

#[test]
fn c_has_reasons_on_its_own_lines() {
    let clang = tool("clang");
    for settings in [
        "target = 'wasm'\nclang.flags = ['-msimd128']".to_owned(),
        format!("target = 'native'\nclang.path = {clang:?}"),
        "target = 'native'\nclang.path = 'gcc'\nclang.flags = ['-O3']".to_owned(),
    ] {
        println!("{settings}");
        let report = c_project(&settings).report(&["--findings"]);
        let dependence = "memory that another one writes";
        assert_remarks(&report, "through_helper", &[("13 not_vectorized", dependence)]);
        assert_remarks(&report, "shift", &[("8 not_vectorized", dependence)]);
        let loops = [("16 not_vectorized", "calls a function"), ("20 not_vectorized", dependence)];
        assert_remarks(&report, "three_loops", &loops);
        let calls = [("24 not_inlined `never`", "never to be inlined"), ("26 not_inlined `big`", "too large")];
        assert_remarks(&report, "calls", &calls);
    }
}

#[test]
fn a_flag_that_rules_vectors_out_is_named() {
    for (settings, remedy) in [("target = 'wasm'", "`-msimd128`"), ("target = 'native'\nclang.path = 'gcc'", "`-O3`")] {
        let found = remarks_of(&c_project(settings).report(&["--findings"]), "three_loops");
        assert!(found[1].starts_with("18 not_vectorized") && found[1].contains(remedy), "{found:#?}");
    }
}

#[test]
fn a_loop_in_the_library_is_explained_on_the_line_that_calls_it() {
    let source = "#include <numeric>\n\
        namespace n { template <class T> [[gnu::noinline]] T square(T x) { return x * x; } }\n\
        float total(const float *cells, int length) {\n\
          float sum = std::accumulate(cells, cells + length, 0.f);\n\
          return n::square(sum) + 1;\n\
        }\n";
    for (compiler, reason) in [(tool("clang"), "floating-point"), ("g++".to_owned(), "`-O3`")] {
        let settings = format!("target = 'native'\nclang.path = {compiler:?}");
        let report = Project::new(&[("a.cpp", source), ("irlens.toml", &settings)]).report(&["--findings"]);
        assert_remarks(&report, "total", &[("4 not_vectorized", reason), ("5 not_inlined", "`square`")]);
    }
}

#[test]
fn rust_has_reasons_on_its_own_lines() {
    let manifest = "[package]\nname = 'my-loops'\nversion = '0.1.0'\nedition = '2021'\n";
    let project = Project::new(&[("Cargo.toml", manifest), ("src/lib.rs", &case("remarks/loops.rs"))]);
    let before = tree(&project.root);
    let report = project.report(&["--findings", "--target", "native"]);
    let expected =
        [("7 not_vectorized", "floating-point"), ("9 not_vectorized", "end early"), ("12 not_inlined", "never to be")];
    assert_remarks(&report, "two_loops", &expected);
    assert_remarks(&report, "only_standalone", &[("16 not_vectorized", "floating-point")]);
    assert_remarks(&report, "integers", &[]);
    let report = project.report(&["--findings", "--target", "wasm"]);
    assert_remarks(&report, "integers", &[("20 not_vectorized", "+simd128")]);
    assert_eq!(tree(&project.root), before);
}

#[test]
fn remarks_have_a_compile_of_their_own_and_are_cached_with_their_inputs() {
    // Keeps the object of the real build, and that of its twin with remarks.
    let body = r#"REAL "$@" || exit
        for last; do :; done
        case "$*" in
            *-fkeep-*|*-emit-llvm*|*"-x ir"*) ;;
            *opt-info*|*optimization-record*) cp "$last" "$0.asked.o" ;;
            *out.o) cp "$last" "$0.counted.o" ;;
        esac"#;
    for real in ["gcc", &tool("clang")] {
        let project = with_script(real, body);
        let (counted, asked) = (project.beside("cc.counted.o"), project.beside("cc.asked.o"));
        let before = tree(&project.root);
        let plain = project.report(&[]);
        assert!(!asked.exists(), "a plain report asked for remarks");
        let code_of = |object| {
            let output = Command::new("objdump").args(["--disassemble", "--reloc"]).arg(object).output().unwrap();
            String::from_utf8(output.stdout).unwrap().split_once("Disassembly").unwrap().1.to_owned()
        };
        let code = code_of(&counted);
        fs::remove_file(&counted).unwrap();

        let first = project.report(&["--findings"]);
        assert!(!counted.exists(), "the counted code was made anew");
        assert_eq!(code_of(&asked), code);
        assert_eq!(first["totals"], plain["totals"]);
        assert_same_bodies(&first, &project.report(&[asked.to_str().unwrap()]));
        assert_eq!(tree(&project.root), before);

        fs::remove_file(&asked).unwrap();
        assert_eq!(remarks_of(&project.report(&["--findings"]), "calls"), remarks_of(&first, "calls"));
        assert!(!asked.exists(), "the remarks were not cached");

        project.write("café's/loops.c", format!("\n{}", case("remarks/loops.c").replace("never(small", "(small")));
        assert_remarks(&project.report(&["--findings"]), "calls", &[("27 not_inlined", "too large")]);
    }
}

#[test]
fn a_compiler_that_refuses_the_flags_gives_all_else() {
    let project =
        with_script("gcc", r#"case "$*" in *opt-info*) echo 'unknown flag' >&2; exit 1; esac; exec REAL "$@""#);
    let report = project.report(&["--findings"]);
    assert_eq!(function(&report, "calls")["counts"]["calls"], 3);
    assert_remarks(&report, "calls", &[]);
    assert_eq!(remarks_of(&report, "through_helper"), ["13 not_vectorized not vectorized"]);
}
