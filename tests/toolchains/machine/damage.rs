//! Files that cannot be measured, or not whole.

use super::clang;
use crate::support::{Project, four_counts, function, names};
use crate::{compile, states};

const SOURCE: &str = "static __attribute__((noinline)) int hidden(int x) { return x * x; }
int shown(int x) { return hidden(x) + 1; }
";

#[test]
fn each_file_without_measurable_code_names_its_cause() {
    let project = Project::new(&[("a.c", SOURCE)]);
    let refused = |file, cause| project.assert_refused(&["report", file], cause);
    for (flags, cause) in [
        ("--target=powerpc64le-linux-gnu", "its architecture is PowerPc64"),
        ("--target=aarch64_be-linux-gnu", "big-endian"),
        ("-flto", "LLVM bitcode"),
    ] {
        clang(&project, &format!("{flags} -c a.c"));
        refused("a.o", cause);
    }
    compile(&project, "gcc", "-flto -c a.c");
    refused("a.o", "link-time optimisation");

    compile(&project, "gcc", "-static -nostdlib -Wl,-e,shown a.c -o program");
    let bytes = std::fs::read(project.root.join("program")).unwrap();
    for length in [5, 100, bytes.len() - 1] {
        project.write("short", &bytes[..length]);
        refused("short", "cut short");
    }
    compile(&project, "strip", "program");
    refused("program", "it is stripped");
    project.assert_refused(&["run", "program"], "for WebAssembly only");

    for architecture in ["x86_64", "arm64"] {
        clang(&project, &format!("--target={architecture}-apple-macos11 -c a.c -o {architecture}.o"));
    }
    compile(&project, "llvm-lipo-19", "-create x86_64.o arm64.o -output both.o");
    refused("both.o", "lipo -thin");

    clang(&project, "--target=x86_64-pc-windows-msvc -g -c a.c");
    compile(&project, "lld-link-19", "/entry:shown /subsystem:console /debug a.o /out:a.exe");
    refused("a.exe", "PDB");
}

#[test]
fn a_stripped_library_gives_its_exports_and_says_so() {
    let project = Project::new(&[("a.c", SOURCE)]);
    compile(&project, "gcc", "-O1 -shared -fPIC -s a.c -o a.so");
    let output = project.run(&["report", "--format", "json", "a.so"]);
    assert_eq!((output.status, names(&output.json())), (0, vec!["shown"]));
    assert!(output.stderr.contains("only the functions that it exports"), "{}", output.stderr);
}

#[test]
fn a_body_that_does_not_decode_fails_alone() {
    for (target, nop, junk, end) in [
        ("x86_64-linux-gnu", ".byte 0x0f, 0x1f, 0x40, 0", ".byte 0x06", "ret"),
        ("aarch64-linux-gnu", "nop", ".inst 0xffffffff", "ret"),
        ("thumbv7m-none-eabi", "nop.w", ".inst.w 0xffffffff", "bx lr"),
        ("riscv32-none-elf -march=rv32i", "nop", ".insn 4, 0xfe00707b", "ret"),
    ] {
        let body =
            |name, code: &str| format!(".type {name}, %function\n{name}:\n{code}\n{end}\n.size {name}, . - {name}\n");
        let project = Project::new(&[("a.s", &(body("bad", &format!("{nop}\n{junk}")) + &body("good", nop)))]);
        clang(&project, &format!("--target={target} -c a.s"));
        let output = project.run(&["report", "--format", "json", "a.o"]);
        let report = output.json();
        assert_eq!(states(&report), ["bad failed without counts", "good measured"], "{target}");
        assert_eq!(four_counts(function(&report, "good")), [1, 1, 0, 0]);
        assert!(output.stderr.contains("at offset 0x4 of the function"), "{}", output.stderr);
    }
}

#[test]
fn a32_code_asks_for_thumb() {
    let project = Project::new(&[("a.c", SOURCE)]);
    clang(&project, "--target=armv7a-none-eabi -marm -c a.c");
    project.assert_refused(&["report", "a.o"], "compile it for Thumb");
    project.assert_refused(&["report", "--target", "armv7a-none-eabi", "a.c"], "compile it for Thumb");
}

#[test]
fn an_archive_never_adds_two_kinds_of_code() {
    let project = Project::new(&[("a.c", SOURCE)]);
    for target in ["x86_64", "aarch64", "wasm32"] {
        clang(&project, &format!("--target={target} -c a.c -o {target}.o"));
    }
    compile(&project, "llvm-ar-19", "rc all.a x86_64.o aarch64.o wasm32.o");
    let output = project.run(&["report", "--format", "json", "all.a"]);
    assert_eq!(output.json()["totals"], project.report(&["x86_64.o"])["totals"]);
    assert!(output.stderr.contains("`aarch64.o`") && output.stderr.contains("`wasm32.o`"), "{}", output.stderr);
}
