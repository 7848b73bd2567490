//! MIR on the command line, with two releases of rustc.

mod editor;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Project, function, functions, schema_error};
use crate::{compile, tool};

/// The first three are the worked examples of the manual.
const LONE: &str = r#"pub fn pick(values: &[u32], i: usize) -> u32 { values[i] }
pub fn second(p: &(u8, u32)) -> u32 { p.1 }
pub fn largest<T: PartialOrd + Copy>(a: T, b: T) -> T { if a > b { a } else { b } }
pub fn total<T: Into<u64>>(items: Vec<T>, by: u64) -> u64 {
    let mut sum = 0;
    for item in items {
        sum += item.into() / by;
    }
    sum
}
pub async fn later(x: u32) -> String { format!("{}; // bb1: {{", std::future::ready(x).await) }
pub fn parts<T>(_: T) -> (&'static u32, impl Fn(u8) -> u8) { (&(3 + 4), |x| x ^ 1) }
pub const fn twice(x: u8) -> u8 { x << 1 }
"#;

const MANIFEST: &str = "[package]\nname = 'shapes'\nversion = '0.1.0'\nedition = '2021'\n";

/// As Windows saves it, and with letters of several bytes before a function.
const LIBRARY: &str = "\u{feff}pub trait Shape { fn sides(&self) -> u8 { 1 } fn name(&self); }\r
pub mod numbers;\r
#[derive(Clone)]\r
pub struct Pair<T>(pub T, pub u8);\r
/* éééééééééééééééééééé */ impl<T> Pair<T> { pub fn tag(&self) -> u8 { self.1 } } pub fn tag<T>(_: &T) {}\r
#[cfg(feature = \"absent\")]\r
pub fn either<T>(_: &T) -> u8 { 0 }\r
#[cfg(not(feature = \"absent\"))]\r
pub fn either<T>(_: &T) -> u8 { fn inner<U>(_: &U) {} 0 }\r
pub fn r#loop<T>(_: &T) -> ! { loop {} }\r
";

const NUMBERS: &str = "macro_rules! number {
    ($name:ident, $type:ty) => {
        pub fn $name<T: Into<$type>>(value: T) -> $type { value.into() }
        impl<T> crate::Shape for ($type, T) { fn name(&self) {} }
        impl crate::Shape for $type { fn name(&self) {} }
    };
}
number!(byte, u8);
number!(word, u16);
";

fn mir_counts(function: &Value) -> [u64; 4] {
    ["blocks", "insts", "calls", "address_ops"].map(|key| function["mir"]["counts"][key].as_u64().unwrap())
}

/// The path of a rustc of another release than the one on the PATH.
fn other_rustc() -> String {
    let mut command = Command::new("bash");
    command.args(["-ec", "source tests/tools.sh; other_rust"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    format!("{}/rustc", String::from_utf8(output.stdout).unwrap().trim())
}

/// The blocks and insts of plain `--emit=mir`, counted by the shape of the lines alone.
fn plain_counts(project: &Project, rustc: &str) -> [u64; 2] {
    compile(project, rustc, "--edition=2021 --crate-type=lib -Copt-level=3 --emit=mir -o ../plain.mir lib.rs");
    let text = fs::read_to_string(project.beside("plain.mir")).unwrap();
    let [mut blocks, mut insts] = [0, 0];
    for body in text.split("\n}\n").filter(|body| !body.contains("// MIR FOR CTFE")) {
        for line in body.lines().map(str::trim).skip_while(|&line| line != "bb0: {") {
            blocks += u64::from(line.starts_with("bb"));
            insts += u64::from(line.ends_with(';') && !line.starts_with("Storage") && !line.starts_with("//"));
        }
    }
    [blocks, insts]
}

#[test]
fn two_releases_of_rustc_give_the_worked_values_and_the_sums_of_their_plain_text() {
    let mut compilers = Vec::new();
    for rustc in [tool("rustc"), other_rustc()] {
        let mut project = Project::new(&[("lib.rs", LONE)]);
        project.variables.push(("RUSTC".to_owned(), rustc.clone()));
        let report = project.report(&["--mir", "--target=native"]);
        compilers.push(report["files"][0]["build"]["compiler"].clone());
        assert_eq!(mir_counts(function(&report, "pick")), [2, 5, 0, 1]);
        assert_eq!(mir_counts(function(&report, "second")), [1, 2, 0, 1]);
        assert_eq!(mir_counts(function(&report, "largest")), [5, 9, 1, 0]);
        let kinds = json!({
            "BasicBlockData": 2, "LocalDecl": 5, "StatementKind::Assign": 3,
            "TerminatorKind::Assert": 1, "TerminatorKind::Return": 1, "AssertKind::BoundsCheck": 1,
            "Rvalue::UnaryOp": 1, "Rvalue::BinaryOp": 1, "Rvalue::Use": 1, "Operand::Copy": 5, "Operand::Move": 2,
            "ProjectionElem::Deref": 1, "ProjectionElem::Index": 1,
        });
        assert_eq!(function(&report, "pick")["mir"]["kinds"], kinds);

        let stats = project.run(&["stats", "--mir", "--target=native", "--format=json"]).json();
        let [blocks, insts, ..] = mir_counts(&stats);
        assert_eq!([blocks, insts], plain_counts(&project, &rustc));
        assert_eq!((&stats["mir"]["functions"], &stats["mir"]["unknown"]), (&json!(7), &json!(0)));
        assert!(stats["mir"]["cleanup_blocks"].as_u64().unwrap() > 0);
    }
    assert_ne!(compilers[0], compilers[1]);
}

#[test]
fn every_function_of_a_crate_gets_its_own_mir_and_nothing_else_changes() {
    let project = Project::new(&[("Cargo.toml", MANIFEST), ("src/lib.rs", LIBRARY), ("src/numbers.rs", NUMBERS)]);
    let mut report = project.report(&["--mir"]);
    assert_eq!(schema_error("report", &report), None);
    let row = |function: &&Value| {
        let counts = if function["mir"].is_null() { String::new() } else { format!(" {:?}", mir_counts(function)) };
        format!("{} {}{counts}", function["line"], function["name"].as_str().unwrap())
    };
    let expected = [
        "1 Shape::sides [1, 2, 0, 0]",
        "3 Pair::clone [2, 5, 1, 2]",
        "5 Pair::tag [1, 2, 0, 1]",
        "5 tag [1, 1, 0, 0]",
        "7 either",
        "9 either [1, 2, 0, 0]",
        "9 either::inner [1, 1, 0, 0]",
        "10 loop [2, 2, 0, 0]",
        "3 byte [2, 2, 1, 0]",
        "3 word [2, 2, 1, 0]",
        "4 (u8,T)::name [1, 1, 0, 0]",
        "4 (u16,T)::name [1, 1, 0, 0]",
        "5 u8::name [1, 1, 0, 0]",
        "5 u16::name [1, 1, 0, 0]",
    ];
    assert_eq!(Vec::from_iter(functions(&report).iter().map(row)), expected);

    let plain = project.report(&[]);
    for (file, plain_file) in report["files"].as_array_mut().unwrap().iter_mut().zip(plain["files"].as_array().unwrap())
    {
        let known = plain_file["functions"].as_array().unwrap();
        let rows = file["functions"].as_array_mut().unwrap();
        for row in rows.iter_mut() {
            assert!(row.as_object_mut().unwrap().remove("mir").is_some());
        }
        // The functions that only MIR knows have no compiled counts.
        rows.retain(|row| known.contains(row) || !row["counts"].is_null());
    }
    assert_eq!(report, plain);

    let csv = project.run(&["report", "--mir", "--format=csv", "--filter=^byte$"]).stdout;
    assert!(csv.contains(",bytes,mir_blocks,mir_insts,mir_calls,mir_address_ops\n"), "{csv}");
    assert!(csv.ends_with(",,,,,,2,2,1,0\n"), "{csv}");
    let table = project.run(&["report", "--mir", "--top=1"]).stdout;
    assert!(table.contains("2      5      1         2  src/lib.rs:3  Pair::clone\n"), "{table}");
    assert!(table.ends_with("total of 13 · MIR\n"), "{table}");
    project.assert_refused(&["show", "--mir", "src/lib.rs", "either", "--line=7"], "`either` has no MIR: not compiled");
    project.assert_refused(&["show", "--mir", "Cargo.toml", "f"], "only Rust has MIR");
}

#[test]
fn show_gives_the_listing_by_source_line_and_the_graph_and_stats_the_nested_table() {
    let project = Project::new(&[("lib.rs", LONE)]);
    let printed = |arguments: &[&str]| {
        let output = project.run(arguments);
        assert_eq!((output.status, output.problems().as_str()), (0, ""));
        output.stdout
    };
    let listing = printed(&["show", "--mir", "--ir", "lib.rs", "second"]);
    let expected = "\nbb0:\n  ;; 2: pub fn second(p: &(u8, u32)) -> u32 { p.1 }\n  _0 = copy ((*_1).1: u32)  ;; addr op\n  return\n";
    assert!(listing.ends_with(expected), "{listing}");

    let view = printed(&["show", "--mir", "--details", "lib.rs", "total"]);
    for part in ["6: for item in items {  (inlined: ", "_2: u64  (by)", "  AssertKind::DivisionByZero "] {
        assert!(view.contains(part), "{part}: {view}");
    }
    let graph = printed(&["show", "--mir", "--cfg", "lib.rs", "total"]);
    assert!(graph.starts_with("digraph") && graph.contains("loop depth 1") && graph.contains("color=blue"), "{graph}");

    let parts: Value = serde_json::from_str(&printed(&["show", "--mir", "--format=json", "lib.rs", "parts"])).unwrap();
    let graphs = parts["graph"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(graphs.iter().map(|graph| &graph["name"])),
        ["parts (MIR)", "parts::promoted[0] (MIR)", "parts::{closure#0} (MIR)"]
    );
    let blocks = Vec::from_iter(graphs.iter().flat_map(|graph| graph["blocks"].as_array().unwrap()));
    let insts: u64 = blocks.iter().map(|block| block["insts"].as_u64().unwrap()).sum();
    assert_eq!([blocks.len() as u64, insts], mir_counts(&parts)[..2]);

    let stats = printed(&["stats", "--mir"]);
    let rows = Vec::from_iter(stats.lines().skip_while(|line| !line.starts_with("AssertKind ")));
    assert!(stats.starts_with("MIR of 7 functions: ") && rows[1].starts_with("  AssertKind::"), "{stats}");
    assert!(printed(&["stats", "--mir", "--format=csv"]).contains("\nkinds,AssertKind::BoundsCheck,1,AssertKind\n"));
}

#[test]
fn a_node_of_a_later_rustc_is_counted_and_reported_and_a_failure_keeps_the_compiled_counts() {
    let mut project = Project::new(&[("lib.rs", LONE.lines().next().unwrap())]);
    let script = format!(
        r#"#!/bin/sh
case "$*" in *emit=dep-info,mir*) [ ! -e "$0.broken" ] || {{ echo "error: no MIR today" >&2; exit 1; }} ;; esac
'{}' "$@" || exit
for word; do
    if [ -f "$word/lib.mir" ]; then sed -i 's/= Lt(/= Below(/; s/ return;/ leave;/' "$word/lib.mir"; fi
done
"#,
        tool("rustc")
    );
    let rustc = project.beside("rustc");
    fs::write(&rustc, script).unwrap();
    fs::set_permissions(&rustc, fs::Permissions::from_mode(0o755)).unwrap();
    project.variables.push(("RUSTC".to_owned(), rustc.display().to_string()));

    fs::write(project.beside("rustc.broken"), "").unwrap();
    let failed = project.run(&["report", "--mir", "--format=json"]);
    assert!(failed.status == 2 && failed.stderr.contains("there is no MIR: no MIR today"), "{}", failed.stderr);
    assert!(function(&failed.json(), "pick")["counts"].is_object());

    fs::remove_file(project.beside("rustc.broken")).unwrap();
    let output = project.run(&["report", "--mir", "--format=json"]);
    assert!(output.status == 0 && output.stderr.contains("2 nodes of its MIR not recognised"), "{}", output.stderr);
    let report = output.json();
    let pick = function(&report, "pick");
    assert_eq!(mir_counts(pick), [2, 5, 0, 1]);
    let (mir, kinds) = (&pick["mir"], &pick["mir"]["kinds"]);
    assert_eq!([&mir["unknown"], &kinds["Rvalue::Other"], &kinds["TerminatorKind::Other"]], [2, 1, 1]);
}
