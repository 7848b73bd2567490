//! Pairs of functions, one with a finding and one without, in `tests/cases/findings`.
//!
//! The comments there give the lines. The compiler's own assembly says whether each comment is true and how many calls
//! there are, and `-fstack-usage` gives the frames.

use std::fs;

use serde_json::{Value, json};

use super::placed;
use crate::support::{Project, case, function, functions, schema_error};
use crate::{compile, tool};

const KINDS: [&str; 5] = ["bounds_check", "panic", "allocation", "vectorized", "not_vectorized"];
/// What only a vectorized loop of these pairs has, on x86-64, AArch64 and WebAssembly.
#[rustfmt::skip]
const VECTOR_WORK: [&str; 10] = [
    "paddd", "mulps", "xorps", "pxor", "add\tv", "fmul\tv", "eor\tv", "i32x4.add", "f32x4.mul", "v128.xor",
];

/// A comment that marks a finding.
struct Mark<'a> {
    line: usize,
    kind: &'a str,
    symbols: Vec<&'a str>,
}

/// The marks of each function whose name ends in `_with` or `_without`.
fn marks_by_function(source: &str) -> Vec<(&str, Vec<Mark<'_>>)> {
    let mut all: Vec<(&str, Vec<Mark>)> = Vec::new();
    for (position, line) in source.lines().enumerate() {
        let name = line.split('(').next().unwrap().rsplit([' ', '*']).next().unwrap();
        if line.ends_with('{') && (name.ends_with("_with") || name.ends_with("_without")) {
            all.push((name, Vec::new()));
        } else if let Some((_, comment)) = line.split_once(" // ") {
            let (kind, symbols) = comment.split_once(": ").unwrap_or((comment, ""));
            assert!(KINDS.contains(&kind), "{line}");
            all.last_mut().unwrap().1.push(Mark { line: position + 1, kind, symbols: symbols.split('|').collect() });
        }
    }
    all
}

/// The instructions of a function, and those of its cold part.
fn instructions<'a>(assembly: &'a str, name: &str) -> Vec<&'a str> {
    let from_label = assembly.lines().skip_while(|line| !line.starts_with(&format!("{name}:")));
    let body = from_label.take_while(|line| !line.contains(".size") && !line.contains("end_function")).map(str::trim);
    body.filter(|line| !line.starts_with(['.', '#', '/']) && !line.ends_with(':')).collect()
}

/// How often the assembly shows what a mark stands for.
fn occurrences(instructions: &[&str], mark: &Mark) -> usize {
    let is_call = |line: &str| ["call", "j", "bl\t", "b\t"].iter().any(|mnemonic| line.starts_with(mnemonic));
    let shows = |line: &&&str| match mark.kind {
        "vectorized" | "not_vectorized" => VECTOR_WORK.iter().any(|work| line.starts_with(work)) && !clears(line),
        _ => is_call(line) && mark.symbols.iter().any(|symbol| line.contains(symbol)),
    };
    instructions.iter().filter(shows).count()
}

/// As `pxor %xmm0, %xmm0` does.
fn clears(instruction: &str) -> bool {
    let mut operands = instruction.rsplit(['\t', ' ', ',']).filter(|word| !word.is_empty());
    instruction.contains("xor") && operands.next() == operands.next()
}

/// Returns how many pairs there were.
fn check_pairs(source: &str, assembly: &str, report: &Value) -> usize {
    assert_eq!(schema_error("report", report), None);
    let mut pairs = 0;
    for pair in marks_by_function(source).chunks(2) {
        let [(with, marks), (without, other_marks)] = pair else { panic!("a function lacks its partner") };
        let (with_code, without_code) = (instructions(assembly, with), instructions(assembly, without));
        // A pair may need exceptions. The caller checks how many pairs there were.
        if with_code.is_empty() {
            continue;
        }
        let main = marks.iter().find(|mark| mark.kind != "not_vectorized").unwrap();
        let expected = occurrences(&with_code, main);
        assert!(expected > 0, "{with}: {with_code:?}");
        assert!(!without_code.is_empty() && occurrences(&without_code, main) == 0, "{without}: {without_code:?}");

        for (name, marks) in [(with, marks), (without, other_marks)] {
            let function = function(report, name);
            let found = placed(function);
            for mark in marks {
                assert!(found.contains(&format!("{} {}", mark.line, mark.kind)), "{name}: {found:?}");
            }
            // A remainder is no second loop, and nothing of the pair's kind is anywhere else.
            let is_loop = |kind: &str| kind.ends_with("vectorized");
            let is_compared = |kind: &str| kind == main.kind || is_loop(kind) && is_loop(main.kind);
            let compared = found.iter().filter(|finding| is_compared(finding.split(' ').nth(1).unwrap()));
            assert_eq!(
                compared.count(),
                marks.iter().filter(|mark| is_compared(mark.kind)).count(),
                "{name}: {found:?}"
            );
            for key in ["insts", "bytes"] {
                let sum: u64 =
                    function["lines"].as_array().unwrap().iter().map(|line| line[key].as_u64().unwrap()).sum();
                assert_eq!(sum, function["counts"][key], "{name}");
            }
        }
        let findings = function(report, with)["findings"].as_array().unwrap();
        let finding = findings.iter().find(|finding| finding["kind"] == main.kind).unwrap();
        if main.kind == "vectorized" {
            assert!(finding["message"].as_str().unwrap().contains("128 bits"), "{with}: {finding}");
        } else {
            assert_eq!(finding["count"], expected, "{with}: {with_code:?}");
        }
        pairs += 1;
    }
    pairs
}

/// Unlike gcc, clang leaves x86's return address out.
fn check_frames(usage: &str, report: &Value, is_clang_on_x86: bool) {
    let mut compared = 0;
    for line in usage.lines() {
        let [place, size, kind] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let name = place.split('(').next().unwrap().rsplit([':', ' ']).next().unwrap();
        let Some(function) = functions(report).into_iter().find(|function| function["name"] == name) else { continue };
        assert_eq!(function["stack_dynamic"] == true, kind == "dynamic", "{line}");
        if kind != "dynamic" {
            assert_eq!(
                function["stack_bytes"],
                size.parse::<u64>().unwrap() + 8 * u64::from(is_clang_on_x86),
                "{line}"
            );
        }
        compared += 1;
    }
    assert!(compared >= 16, "{usage}");
}

/// `command` is a compiler and its flags.
fn check_c_family(file: &str, command: &str, pairs: usize) {
    let source = case(&format!("findings/{file}"));
    let project = Project::new(&[(file, &source)]);
    let is_wasm = command.contains("wasm32");
    let (compiler, flags) = command.split_once(' ').unwrap();
    if is_wasm {
        project.write("irlens.toml", "[clang]\nflags = [\"-O3\", \"-msimd128\", \"-fno-exceptions\"]\n");
    } else {
        let entry = json!({ "directory": project.root, "file": file, "command": format!("{command} -c {file}") });
        project.write("compile_commands.json", json!([entry]).to_string());
    }
    compile(&project, compiler, &format!("{flags} -fstack-usage -S {file} -o pairs.s"));
    let [assembly, usage] = ["pairs.s", "pairs.su"].map(|name| fs::read_to_string(project.root.join(name)).unwrap());
    let report = project.report(&[file, "--findings", "--target", if is_wasm { "wasm" } else { "native" }]);
    assert_eq!(check_pairs(&source, &assembly, &report), pairs);
    check_frames(&usage, &report, compiler.contains("clang") && report["files"][0]["code"] == "x86-64");
}

fn check_clang(flags: &str, cpp_pairs: usize) {
    let command = format!("{} -O3 {flags}", tool("clang"));
    check_c_family("pairs.c", &command, 11);
    check_c_family("pairs.cpp", &command, cpp_pairs);
}

/// Some distributions' gcc protects the stack by default, which adds a call that aborts.
fn check_gcc(prefix: &str) {
    check_c_family("pairs.c", &format!("{prefix}gcc -O3 -fno-stack-protector"), 11);
    check_c_family("pairs.cpp", &format!("{prefix}g++ -O3 -fno-stack-protector"), 9);
}

fn check_rust(target: &str, flags: &str) {
    let source = case("findings/pairs.rs");
    let manifest = "[package]\nname = \"pairs\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[profile.release]\noverflow-checks = true\n";
    let settings = format!("[build]\nrustflags = \"{flags}\"\n");
    let project = Project::new(&[("Cargo.toml", manifest), ("src/lib.rs", &source), (".cargo/config.toml", &settings)]);
    let arguments = "--edition=2021 --crate-type=lib -Copt-level=3 -Coverflow-checks --emit=asm -o pairs.s src/lib.rs";
    compile(&project, "rustc", &format!("--target={target} {flags} {arguments}"));
    let assembly = fs::read_to_string(project.root.join("pairs.s")).unwrap();
    let report = project.report(&["src/lib.rs", "--findings", "--target", target]);
    assert_eq!(check_pairs(&source, &assembly, &report), 17);
}

#[test]
fn clang_on_x86_64() {
    check_clang("--target=x86_64-linux-gnu", 9);
}

#[test]
fn clang_on_aarch64() {
    check_clang("--target=aarch64-linux-gnu", 9);
}

#[test]
fn clang_on_webassembly() {
    check_clang("--target=wasm32-wasi -msimd128 -fno-exceptions", 8);
}

#[test]
fn gcc_on_x86_64() {
    check_gcc("");
}

#[test]
fn gcc_on_aarch64() {
    check_gcc("aarch64-linux-gnu-");
}

#[test]
fn rust_on_x86_64() {
    check_rust("x86_64-unknown-linux-gnu", "-Ctarget-cpu=x86-64");
}

#[test]
fn rust_on_webassembly() {
    check_rust("wasm32-unknown-unknown", "-Ctarget-feature=+simd128");
}

/// Scalar code uses vector registers too, and each architecture has its own ways to.
#[test]
fn widths_on_every_architecture() {
    let text = "void add(int *restrict a, const int *restrict b, int n) { for (int i = 0; i < n; i++) a[i] += b[i]; }
void fill(int *a, int v, int n) { for (int i = 0; i < n; i++) a[i] = v; }
double divide(const unsigned long long *a, int n) { double s = 1; while (n--) s = __builtin_fabs(s / a[n]); return s; }
int bits(unsigned long long x) { int s = 0; for (; x > 5; x = x >> 1 ^ s) s += __builtin_popcountll(x); return s; }
";
    let project = Project::new(&[("v.c", text)]);
    for (flags, width) in [
        ("x86_64-linux-gnu -mavx2", "256 bits wide (8 × i32)"),
        ("x86_64-linux-gnu -mavx512f -mprefer-vector-width=512", "512 bits wide (16 × i32)"),
        ("i686-linux-gnu -msse2", "128 bits wide (4 × i32)"),
        ("arm64-apple-darwin", "128 bits wide (4 × i32)"),
        ("aarch64-linux-gnu -march=armv9-a", "with a scalable width (i32)"),
        ("thumbv7a-none-eabihf -mthumb -mfpu=neon", "128 bits wide (4 × i32)"),
        ("riscv64-linux-gnu -march=rv64gcv", "with a scalable width"),
    ] {
        compile(&project, &tool("clang"), &format!("--target={flags} -O2 -g -c v.c"));
        let report = project.report(&["v.o", "--findings"]);
        let found = ["add", "fill", "divide", "bits"].map(|name| placed(function(&report, name)).join(", "));
        assert_eq!(found, ["1 vectorized", "2 vectorized", "3 not_vectorized", "4 not_vectorized"], "{flags}");
        assert_eq!(function(&report, "add")["findings"][0]["message"], format!("vectorized, {width}"), "{flags}");
        let filling = function(&report, "fill")["findings"][0]["message"].as_str().unwrap();
        assert!(filling.ends_with("without arithmetic") || width.contains("scalable"), "{flags}: {filling}");
    }
}
