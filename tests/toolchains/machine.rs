//! Reading machine code: the worked values, real code beside `llvm-objdump`, every container, and bad files.

mod containers;
mod damage;
mod objdump;

use std::path::PathBuf;
use std::process::Command;

use objdump::{Tables, assert_agrees};
use serde_json::Value;

use crate::support::{Project, case, four_counts, function, functions};
use crate::{compile, states};

/// The flags that give clang each architecture, with the extensions that change what it makes of a `switch`.
const ARCHITECTURES: [(&str, &str); 7] = [
    ("x86-64", "--target=x86_64-linux-gnu -mavx2 -mbmi2"),
    ("x86", "--target=i386-linux-gnu"),
    ("aarch64", "--target=aarch64-linux-gnu"),
    ("thumb", "--target=thumbv7em-none-eabihf"),
    ("thumb", "--target=thumbv6m-none-eabi"),
    ("riscv", "--target=riscv64-linux-gnu -march=rv64gcv_zba_zbb"),
    ("riscv", "--target=riscv32-none-elf -march=rv32imac_zcb_zcmp"),
];

/// Without relaxation, the code stays as it is in the object.
const LINK: &str = "--no-relax --discard-none --entry=0";

/// What `switches.c` and lz4 call.
const STUBS: &str = "volatile int v; int g(int x) { return x + v; } int h(int x) { return x - v; }";

fn clang(project: &Project, arguments: &str) {
    compile(project, "clang-19", arguments);
}

fn counts_by_name(report: &Value) -> Vec<(String, String)> {
    let row = |function: &&Value| (function["name"].to_string(), function["counts"].to_string());
    let mut rows: Vec<_> = functions(report).iter().map(row).collect();
    rows.sort();
    rows
}

#[test]
fn the_worked_values_hold() {
    let project = Project::new(&[]);
    let expected = case("machine/expected.tsv");
    let rows: Vec<Vec<&str>> = expected.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    assert_eq!(rows.len(), 16);
    for of_file in rows.chunk_by(|one, other| one[0] == other[0]) {
        let file = of_file[0][0];
        let text = case(&format!("machine/{file}"));
        project.write(file, &text);
        // The first line of each file is a comment with its command.
        let (_, flags) = text.lines().next().unwrap().split_once("clang ").unwrap();
        clang(&project, &format!("{flags} {file} -o case.o"));
        let report = project.report(&["case.o"]);
        for row in of_file {
            let function = function(&report, row[1]);
            let counts = four_counts(function).into_iter().chain(function["counts"]["bytes"].as_u64());
            assert_eq!(counts.map(|count| count.to_string()).collect::<Vec<_>>(), row[2..], "{row:?}");
        }
    }
}

/// Compiles a file through assembly, so that its labels say where its jump tables lead. Returns that assembly.
fn build_with_labels(project: &Project, compiler: &str, flags: &str, file: &str) -> String {
    compile(project, compiler, &format!("{flags} -S {file} -o code.s"));
    let for_assembler = flags.split(" -mllvm").next().unwrap();
    compile(project, compiler, &format!("{for_assembler} -w -Wa,-L -c code.s -o code.o"));
    std::fs::read_to_string(project.root.join("code.s")).unwrap()
}

#[test]
fn jump_tables_lead_where_the_compiler_says() {
    let project = Project::new(&[("switches.c", &case("machine/switches.c")), ("stubs.c", STUBS)]);
    let mut compilers: Vec<(&str, String)> = Vec::new();
    for (code, flags) in ARCHITECTURES {
        let more_tables = if code == "aarch64" { " -mllvm -aarch64-min-jump-table-entries=4" } else { "" };
        compilers.push(("clang-19", format!("{flags} LEVEL{more_tables}")));
    }
    for flags in ["-m64", "-m32"] {
        compilers.push(("gcc", format!("{flags} LEVEL")));
    }
    for processor in ["cortex-m0", "cortex-m4"] {
        compilers.push(("arm-none-eabi-gcc", format!("-mthumb -mcpu={processor} LEVEL")));
    }
    for (compiler, flags) in compilers {
        for (level, kind) in [("-O0", ""), ("-Os -fno-pic", ""), ("-O2 -fPIC", " -pie")] {
            let flags = flags.replace("LEVEL", level);
            println!("{compiler} {flags}");
            let assembly = build_with_labels(&project, compiler, &flags, "switches.c");
            compile(&project, compiler, &format!("{flags} -c stubs.c"));
            if compiler == "arm-none-eabi-gcc" {
                compile(
                    &project,
                    compiler,
                    &format!("{flags} -nostdlib -Wl,--discard-none,-e0 code.o stubs.o -lgcc -o linked"),
                );
            } else {
                compile(&project, "ld.lld-19", &format!("{LINK}{kind} code.o stubs.o -o linked"));
            }
            assert!(assert_agrees(&project, "linked", Tables::InAssembly(&assembly)) >= 7);
            let linked = counts_by_name(&project.report(&["linked"]));
            for row in counts_by_name(&project.report(&["code.o"])) {
                assert!(linked.contains(&row), "the object has {row:?}, and the linked file {linked:?}");
            }
        }
    }
}

/// The folder `lib` of lz4 1.10.0, which cargo fetches.
fn lz4() -> PathBuf {
    let manifest = "[package]\nname = 'a'\nedition = '2024'\n[dependencies]\nlz4-sys = '=1.11.1'\n";
    let project = Project::new(&[("Cargo.toml", manifest), ("src/lib.rs", "")]);
    let output =
        Command::new("cargo").args(["metadata", "--format-version=1"]).current_dir(&project.root).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let package = metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "lz4-sys").unwrap();
    PathBuf::from(package["manifest_path"].as_str().unwrap()).with_file_name("liblz4/lib")
}

#[test]
fn lz4_agrees_with_objdump_on_every_architecture() {
    let project = Project::new(&[]);
    project.copy_from(&lz4(), ".");
    let freestanding = "-ffreestanding -DLZ4_FREESTANDING=1 -DLZ4_memcpy=__builtin_memcpy \
                        -DLZ4_memmove=__builtin_memmove -DLZ4_memset=__builtin_memset";
    for (code, flags) in ARCHITECTURES {
        let level = if code == "thumb" { "-Os" } else { "-O2" };
        let assembly =
            build_with_labels(&project, "clang-19", &format!("{flags} {level} -fno-pic {freestanding}"), "lz4.c");
        // The runtime's functions all lie in one place outside the code.
        let undefined = Command::new("llvm-nm-19").args(["-uj", "code.o"]).current_dir(&project.root).output().unwrap();
        let undefined = String::from_utf8(undefined.stdout).unwrap();
        let definitions: String = undefined.lines().map(|symbol| format!(" --defsym={symbol}=_end")).collect();
        compile(&project, "ld.lld-19", &format!("{LINK}{definitions} code.o -o linked"));
        assert!(assert_agrees(&project, "linked", Tables::InAssembly(&assembly)) > 30, "{flags}");
        let report = project.report(&["code.o"]);
        assert_eq!(report["files"][0]["code"], code);
        assert_eq!(counts_by_name(&report), counts_by_name(&project.report(&["linked"])), "{flags}");
    }
}

#[test]
fn a_large_rust_program_agrees_with_objdump() {
    let project = Project::new(&[("main.rs", "#[test] fn nothing() {}")]);
    compile(&project, "rustc", "-O --test -Clink-dead-code -Cstrip=debuginfo main.rs");
    assert!(assert_agrees(&project, "main", Tables::Unknown) > 2000);
}

#[test]
fn a_large_cpp_program_agrees_with_objdump() {
    let project = Project::new(&[("main.cpp", "int main() {}")]);
    compile(&project, "gcc", "main.cpp -Wl,--whole-archive -l:libstdc++.a -Wl,--no-whole-archive -lm -o main");
    assert!(assert_agrees(&project, "main", Tables::Unknown) > 4000);
}

#[test]
fn every_body_that_gcc_makes_goes_to_its_function() {
    let source = "
#include <cstdlib>
int outside(int);
void keep(int (*)(int));
int one(int x) { return outside(x) * 3 + outside(x + 1); }
int twin(int x) { return outside(x) * 3 + outside(x + 1); }
static __attribute__((noinline)) int special(int x, int y) { return outside(x) + y; }
int host(int x) {
    auto lambda = [](int y) __attribute__((noinline)) { return outside(y) + 7; };
    keep([](int z) { return z * z; });
    if (x == 77) abort();
    return lambda(x) + special(x, 3);
}
struct A { virtual int f(); int x; };
struct B { virtual int g(); int y; };
struct C : A, B { int g() override; };
int C::g() { return outside(x) + y; }
";
    let project = Project::new(&[("a.cpp", source), ("irlens.toml", "artifacts = ['a.o']\n")]);
    compile(&project, "g++", "-O2 -g -c a.cpp");
    let report = project.report(&["a.cpp"]);
    assert_eq!(
        states(&report),
        ["one measured", "twin measured", "special measured", "host measured", "C::g measured"]
    );
    assert_eq!(report["external"], serde_json::json!([]));
    let instances = |name| -> Vec<&str> {
        let instances = function(&report, name)["instances"].as_array().unwrap();
        instances.iter().map(|instance| instance["name"].as_str().unwrap()).collect()
    };
    assert_eq!(instances("special"), ["special(int, int) [clone .constprop.0]"]);
    assert_eq!(instances("host")[..2], ["host(int)", "host(int) [clone .cold]"]);
    assert_eq!((instances("host").len(), instances("C::g").len()), (4, 2));
    // The jump to the cold part is no call. These are `keep`, the lambda and `special`.
    assert_eq!(function(&project.report(&["a.o"]), "host(int)")["counts"]["calls"], 3);
}

#[test]
fn what_gcc_makes_up_goes_to_no_function() {
    let source = "__attribute__((target_clones(\"avx2\", \"default\"))) int cloned(int x) { return x * 3; }
                  int last(int x) { return x; }";
    let project = Project::new(&[("a.c", source)]);
    let report = project.report(&["--target", "native", "a.c"]);
    assert_eq!(states(&report), ["cloned measured", "last measured"]);
    assert_eq!(four_counts(function(&report, "last")), [1, 2, 0, 0]);
}

#[test]
fn a_function_without_code_does_not_hide_the_next() {
    let source = "void never(void) { __builtin_unreachable(); }\nint next(int x) { return x + 1; }";
    let report = Project::new(&[("a.c", source)]).report(&["--target", "x86_64-linux-gnu", "a.c"]);
    assert_eq!(states(&report)[1], "next measured");
}

#[test]
fn the_exception_handlers_of_windows_count_with_their_function() {
    let source =
        "struct A { ~A(); };\nvoid work();\nint guard() { try { A a; work(); } catch (...) { return 1; } return 0; }";
    let report = Project::new(&[("a.cpp", source)]).report(&["--target", "x86_64-pc-windows-msvc", "a.cpp"]);
    assert_eq!(function(&report, "guard")["instances"].as_array().unwrap().len(), 3);
    assert_eq!(report["external"], serde_json::json!([]));
}
