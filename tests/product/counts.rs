//! The counts, against values worked out from their definitions.

use crate::support::{Project, assemble, case, four_counts, function, functions};

#[test]
fn worked_cases_as_text_and_as_binaries() {
    let project = Project::new(&[]);
    for name in ["counts.wat", "modern.wat"] {
        project.write(name, case(name));
        project.write(&format!("{name}.wasm"), assemble(&case(name)));
        let (text, binary) = (project.report(&[name]), project.report(&[&format!("{name}.wasm")]));
        let expected = case("expected.tsv");
        let rows: Vec<Vec<&str>> =
            expected.lines().map(|line| line.split('\t').collect()).filter(|row: &Vec<_>| row[0] == name).collect();
        assert_eq!(functions(&text).len(), rows.len());
        for row in rows {
            let counts: Vec<u64> = row[2..].iter().map(|count| count.parse().unwrap()).collect();
            assert_eq!(four_counts(function(&text, row[1]))[..], counts, "{}", row[1]);
            assert_eq!(function(&text, row[1])["counts"], function(&binary, row[1])["counts"]);
        }
    }
}

/// `expected` is blocks, insts, calls and address ops.
fn check(body: &str, expected: [u64; 4]) {
    let text =
        format!("(module (memory 1) (tag $e (param i32)) (func $g) (func $f (param $p i32) (local $a i32) {body}))");
    assert_eq!(four_counts(function(&Project::new(&[("a.wat", &text)]).report(&[]), "f")), expected, "{body}");
}

#[test]
fn only_reachable_code_counts() {
    check("", [2, 0, 0, 0]);
    check("return", [1, 0, 0, 0]);
    check("unreachable (block (loop (call $g)))", [1, 0, 0, 0]);
    check("(loop (br 0)) (call $g)", [2, 0, 0, 0]);
    check("(block (br 0) (call $g)) (call $g)", [3, 1, 1, 0]);
    check("(if (local.get $p) (then return) (else return))", [3, 0, 0, 0]);
    check("(return_call $g) (call $g)", [1, 1, 1, 0]);
}

#[test]
fn the_flood_takes_only_addresses() {
    let sum = "(i32.add (local.get $p) (local.get $p))";
    check(&format!("(i32.store (local.get $p) {sum})"), [2, 2, 0, 0]);
    check(&format!("(memory.copy {sum} {sum} {sum})"), [2, 4, 0, 2]);
    check(&format!("(drop (i32.load (select (local.get $p) (local.get $p) {sum})))"), [2, 3, 0, 1]);
    check(&format!("(drop (i32.load (i32.eqz {sum})))"), [2, 3, 0, 0]);
    check(
        &format!("(local.set $a {sum}) (local.set $a (local.get $p)) (drop (i32.load (local.get $a)))"),
        [2, 2, 0, 0],
    );
}

#[test]
fn a_definition_reaches_the_handlers_of_every_enclosing_try() {
    let set = "(local.set $a (i32.add (local.get $p) (local.get $p)))";
    let reset = "(local.set $a (local.get $p))";
    let handler = "catch_all (drop (i32.load (local.get $a))) end";
    check(&format!("try try {set} (call $g) {reset} catch $e drop end {handler}"), [8, 3, 1, 1]);
    check(&format!("try {set} {reset} (call $g) {handler}"), [5, 3, 1, 0]);
}

#[test]
fn folded_legacy_try_counts_as_the_flat_one() {
    check("try (call $g) catch $e local.set $a catch_all end", [6, 1, 1, 0]);
    check("(try $l (do (call $g)) (catch $e (local.set $a)) (catch_all))", [6, 1, 1, 0]);
    check("(try (do (call $g)) (catch $e (local.set $a (pop i32))) (catch_all))", [6, 1, 1, 0]);
    check("(block $out (try (do (call $g)) (delegate $out)))", [5, 1, 1, 0]);
    check("(if (try (result i32) (do (i32.const 1)) (catch $e)) (then))", [8, 1, 0, 0]);
}

#[test]
fn bytes_follow_the_width_of_true_indices() {
    // 200 implicit types and functions come first, so the block's type and the callee take two bytes each.
    let fillers: String = (0..200).map(|n| format!("(func (param {}))\n", "i32 ".repeat(n + 1))).collect();
    let text = format!("(module {fillers} (func $f (i64.const 0) (block (param i64) drop) (call $f)))");
    let project = Project::new(&[("a.wat", &text)]);
    // Locals 1, i64.const 2, block 3, drop 1, end 1, call 3, end 1.
    assert_eq!(function(&project.report(&[]), "f")["counts"]["bytes"], 12);
}

#[test]
fn text_as_other_tools_print_it_counts_as_its_binary() {
    let binary = assemble(&case("printed/original.wat"));
    let project = Project::new(&[("wasm-tools.wat", &wasmprinter::print_bytes(&binary).unwrap())]);
    project.write("a.wasm", binary);
    let printed = ["wabt.wat", "wabt-folded.wat", "binaryen.wat"];
    printed.iter().for_each(|name| project.write(name, case(&format!("printed/{name}"))));
    let measured = |file| {
        let report = project.report(&[file]);
        functions(&report).iter().map(|entry| (entry["name"].clone(), entry["counts"].clone())).collect::<Vec<_>>()
    };
    for file in printed.into_iter().chain(["wasm-tools.wat"]) {
        assert_eq!(measured(file), measured("a.wasm"), "{file}");
    }
}
