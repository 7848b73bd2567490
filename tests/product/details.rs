//! `irlens show`, `irlens stats`, and what `irlens report` says of details and retained bytes.

use serde_json::json;

use crate::support::{Project, assemble, case, four_counts, function, names};

/// `main` takes 6 bytes, `walk` 21, `step` 7 and `stored` 2.
const CALLS: &str = r#"(module (memory 1) (table funcref (elem $stored))
  (func $main (export "main")
    (call $walk (i32.const 8)))
  (func $walk (param $p i32)
    (loop $again
      (local.set $p (call $step (local.get $p)))
      (br_if $again (i32.load (i32.add (local.get $p) (i32.const 4))))))
  (func $step (param i32) (result i32) (i32.mul (local.get 0) (i32.const 3)))
  (func $stored))"#;

fn project() -> Project {
    Project::new(&[("a.wat", CALLS)])
}

#[track_caller]
fn printed(project: &Project, arguments: &[&str]) -> String {
    let output = project.run(arguments);
    assert_eq!((output.status, output.stderr.as_str()), (0, ""));
    output.stdout
}

#[track_caller]
fn assert_has_lines(text: &str, lines: &[&str]) {
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    for expected in lines {
        assert!(text.lines().any(|line| words(line) == *expected), "no line `{expected}` in:\n{text}");
    }
}

#[test]
fn the_listing_stands_under_its_source_lines() {
    let expected = "\
;; walk (i32)
;; 5 blocks · 4 insts · 1 call · 1 addr op

block0(v0: i32):
  br block1(v0)
block1(v1: i32):
  ;; 6: (local.set $p (call $step (local.get $p)))
  v2: i32 = call $step v1  ;; call
  ;; 7: (br_if $again (i32.load (i32.add (local.get $p) (i32.const 4))))))
  v3: i32 = i32.const 4
  v4: i32 = i32.add v2, v3  ;; addr op, pure
  v5: i32 = i32.load v4  ;; access, other
  if v5, block1(v2), block2()
block2():
  br block3()
block3():
  br block4()
block4():
  return
";
    assert_eq!(printed(&project(), &["show", "a.wat", "walk", "--ir"]), expected);
}

#[test]
fn the_view_has_the_callers_the_costliest_lines_and_the_tables() {
    assert_has_lines(
        &printed(&project(), &["show", "a.wat", "$walk", "--details"]),
        &[
            ";; Callers: main ×1",
            ";; Shortest path from an export: main → walk",
            ";; 3 0 1 7: (br_if $again (i32.load (i32.add (local.get $p) (i32.const 4))))))",
            ";; i32.load 1 3.00 3 14.3%",
            ";; with direct callees 2 0 0 0 0",
            ";; loop at block1, depth 1, 1 block 1 0 0 0 0",
            "block0(v0: i32):",
        ],
    );
}

#[test]
fn the_four_counts_can_be_recounted_from_each_listing() {
    for name in ["counts.wat", "modern.wat"] {
        let project = Project::new(&[(name, &case(name))]);
        let report = project.report(&[]);
        for function_name in names(&report) {
            let listing = printed(&project, &["show", name, function_name, "--ir"]);
            let code: Vec<&str> = listing.lines().filter(|line| !line.trim_start().starts_with(";;")).collect();
            let count = |fits: &dyn Fn(&str) -> bool| code.iter().filter(|line| fits(line)).count() as u64;
            let is_inst = |line: &str| {
                let operator = line.split(" = ").last().unwrap().split_whitespace().next().unwrap_or_default();
                line.starts_with("  ")
                    && !["br", "if", "br_table", "return", "unreachable", "default", "unwind"].contains(&operator)
            };
            let found = [
                count(&|line| line.starts_with("block")),
                count(&is_inst),
                count(&|line| line.contains(";; call")),
                count(&|line| line.contains(";; addr op")),
            ];
            assert_eq!(found, four_counts(function(&report, function_name)), "{listing}");
        }
    }
}

#[test]
fn the_graph_is_dot_and_a_name_in_it_stays_text() {
    let project =
        Project::new(&[("a.wat", r#"(func $"a\"b\\&" (param i32) (br_if 0 (local.get 0)) (call 0 (i32.const 0)))"#)]);
    let expected = r#"digraph "a\"b\\&amp;" {
  node [shape=box, fontname=monospace];
  block0 [label="block0\n0 insts"];
  block1 [label="block1\n2 insts, 1 call"];
  block2 [label="block2\n0 insts"];
  block0 -> block2 [label=true];
  block0 -> block1 [label=false];
  block1 -> block2;
}
"#;
    assert_eq!(printed(&project, &["show", "a.wat", "func[0]", "--cfg"]), expected);
}

#[test]
fn show_as_json() {
    let shown = project().run(&["show", "a.wat", "walk", "--format", "json"]).json();
    assert_eq!((&shown["name"], &shown["counts"]["insts"]), (&json!("walk"), &json!(4)));
    assert_eq!(shown["details"]["callers"], json!([{ "name": "main", "sites": 1 }]));
    assert_eq!(shown["graph"][0]["edges"][1], json!({ "from": 1, "to": 1, "kind": "true", "back": true }));
    let costliest = json!({ "instance": "walk", "path": "a.wat", "line": 7, "insts": 3, "calls": 0, "address_ops": 1 });
    assert_eq!(shown["costliest_lines"][0], costliest);
}

#[test]
fn a_name_must_fit_exactly_one_function() {
    let project = Project::new(&[("a.wast", "(module (func $f) (func $ns::long_name))\n(module (func $f (nop)))")]);
    for (arguments, status, said) in [
        (
            &["f"][..],
            2,
            "`f` is ambiguous in a.wast; choose one of these:\n  f (): func[0] --module 0 --line 1\n  f ()",
        ),
        (&["f", "--module", "1", "--details"], 0, ";; nop"),
        (&["f", "--line", "1"], 0, ";; f ()"),
        (&["long_name"], 0, ";; ns::long_name"),
        (&["LONG"], 2, "these are close:\n  ns::long_name"),
        (&["long_nmae"], 2, "these are close:\n  ns::long_name"),
        (&["absent"], 2, "a.wast has no function `absent`"),
    ] {
        let output = project.run(&[&["show", "a.wast"], arguments].concat());
        let text = (output.stdout + &output.stderr).replace(";;   ", ";; ");
        assert!(output.status == status && text.contains(said), "{arguments:?} gave {}: {text}", output.status);
    }
    let said = project.run(&["show", "missing.wat", "f"]).stderr;
    assert!(said.contains("missing.wat") && !said.contains("no function"), "{said}");
}

#[test]
fn a_broken_function_has_no_graph_and_spares_its_caller() {
    let project = Project::new(&[("a.wat", "(func $broken (i32.add)) (func $f (call $broken))")]);
    let output = project.run(&["show", "a.wat", "broken", "--cfg"]);
    assert_eq!((output.status, output.stdout.as_str()), (2, ""));
    let details = &project.run(&["show", "a.wat", "f", "--format", "json"]).json()["details"];
    assert_eq!(
        (&details["calls"]["effect_free"], &details["ops_with_callees"]["complete"]),
        (&json!(0), &json!(false))
    );
}

#[test]
fn past_a_limit_the_details_are_absent_and_the_counts_stay() {
    let project = Project::new(&[]);
    project.write("a.wasm", assemble(&format!("(module (func $f {}))", "block end ".repeat(50_000))));
    let report = project.report(&["--details"]);
    let entry = function(&report, "f");
    assert_eq!((entry.get("details"), &entry["counts"]["blocks"]), (Some(&json!(null)), &json!(50_002)));
    assert_eq!(entry["details_reason"], "it has more than 50000 blocks");
    let stats = project.run(&["stats", "--format", "json"]).json();
    assert_eq!(
        (&stats["without_details"][0]["name"], &stats["opcodes"]["block"]["count"]),
        (&json!("f"), &json!(50_000))
    );
}

#[test]
fn text_and_binary_have_the_same_details() {
    for name in ["counts.wat", "modern.wat", "interp.wat"] {
        let project = Project::new(&[("a.wat", &case(name))]);
        project.write("b.wasm", assemble(&case(name)));
        let report = project.report(&["--details"]);
        let [text, binary] = [0, 1].map(|file| {
            let functions = report["files"][file]["functions"].as_array().unwrap();
            functions.iter().map(|function| function["details"].as_object().unwrap()).collect::<Vec<_>>()
        });
        assert_eq!(text, binary);
    }
}

#[test]
fn details_in_the_other_formats() {
    let project = project();
    assert_has_lines(
        &printed(&project, &["report", "--details"]),
        &["Callees: step ×1", "Address ops: 1 only for addresses"],
    );
    assert!(printed(&project, &["report", "--details", "--format", "markdown"]).contains("`Callees: step ×1`<br>"));
    let csv = printed(&project, &["report", "--details", "--format", "csv", "--filter", "walk"]);
    let (headings, row) = csv.split_once('\n').unwrap();
    let cells: Vec<(&str, &str)> = headings.split(',').zip(row.split(',')).collect();
    for cell in [("address.pure", "1"), ("calls.direct", "1"), ("ssa.insts", "4"), ("flags", "leaf_caller chain_call")]
    {
        assert!(cells.contains(&cell), "{cells:?}");
    }
}

#[test]
fn sorted_by_retained_bytes() {
    let report = project().report(&["--sort", "retained", "--top", "3"]);
    assert_eq!(names(&report), ["main", "walk", "step"]);
    assert_eq!(function(&report, "main")["retained_bytes"], 6 + 21 + 7);
    assert_has_lines(
        &printed(&project(), &["report", "--sort", "retained"]),
        &[
            "2 2 1 0 6 34 94.4% a.wat:2 main",
            "An indirect call keeps nothing alive; a function whose address is taken stays.",
        ],
    );
}

#[test]
fn stats_sum_over_files() {
    let project = Project::new(&[("a.wat", CALLS), ("b.wat", CALLS), ("data.wat", r#"(module (data "abc"))"#)]);
    let stats = project.run(&["stats", "--format", "json"]).json();
    assert_eq!((&stats["totals"]["functions"], &stats["totals"]["bytes"]), (&json!(8), &json!(72)));
    assert_eq!(
        stats["kinds"].as_array().unwrap().iter().map(|family| family["bytes"].as_u64().unwrap()).sum::<u64>(),
        72
    );
    assert_eq!(stats["constants"]["integer_bits"], json!({ "2": 2, "3": 2, "4": 2 }));
    assert_eq!((&stats["call_arguments"], &stats["flags"]["leaf"]), (&json!({ "1": 4 }), &json!(4)));
    assert_eq!((&stats["address"]["other"], &stats["module"]["data_bytes"]), (&json!(2), &json!(3)));

    assert_has_lines(
        &printed(&project, &["stats"]),
        &["constant 6 2.00 12 16.7%", "i32.mul by constant 2 1.00 2 2.8%", "leaf 4"],
    );
    assert_has_lines(
        &printed(&project, &["stats", "--format", "csv"]),
        &[
            "table,name,count,bytes,mean_bytes,share,family",
            "opcodes,i32.load,2,6,3.0000,0.083333,load",
            "flags,leaf,4,,,,",
        ],
    );
}

#[test]
fn a_broken_function_leaves_the_call_graph_in_doubt() {
    let project =
        Project::new(&[("a.wat", "(func (export \"ok\") (call $bad)) (func $bad (call $deep) oops) (func $deep)")]);
    let shown = project.run(&["show", "a.wat", "deep", "--details"]).stdout;
    assert!(shown.contains("The call graph is partial") && !shown.contains("Retains"), "{shown}");
}
