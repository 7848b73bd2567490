//! `irlens diff` between two inputs.

use serde_json::{Value, json};

use crate::support::{Project, assemble, changes, sized};

fn module(functions: &[(&str, usize)]) -> String {
    functions.iter().map(|&(name, insts)| sized(name, insts)).collect()
}

fn between(old: &str, new: &str) -> Value {
    Project::new(&[("old.wat", old), ("new.wat", new)]).diff(&["old.wat", "new.wat"])
}

#[test]
fn the_largest_change_comes_first_and_a_move_is_none() {
    let old = module(&[("same", 1), ("grows", 1), ("shrinks", 5), ("goes", 2)]);
    let diff = between(&old, &module(&[("comes", 3), ("shrinks", 1), ("grows", 2), ("same", 1)]));
    assert_eq!(
        changes(&diff),
        [
            "changed new.wat shrinks 5 1",
            "added new.wat comes null 3",
            "removed old.wat goes 2 null",
            "changed new.wat grows 1 2"
        ]
    );
    let totals = |insts: u64| json!({ "functions": 4, "blocks": 8, "insts": insts, "calls": 0, "address_ops": 0, "bytes": 8 + 3 * insts });
    assert_eq!((&diff["version"], &diff["totals"]), (&json!(1), &json!({ "old": totals(9), "new": totals(7) })));
    let constants = json!({ "old": { "count": 5, "bytes": 10 }, "new": { "count": 1, "bytes": 2 } });
    assert_eq!(diff["functions"][0]["opcodes"]["i32.const"], constants);
    assert_eq!(diff["notes"], json!([]));
}

#[test]
fn a_name_holds_through_a_new_signature_and_a_new_hash() {
    assert_eq!(changes(&between("(func $f)", "(func $f (result i32) i32.const 1)")), ["changed new.wat f 0 1"]);
    let hashed = |hash: &str, insts| sized(&format!("_ZN1a1g17h{}E", hash.repeat(16)), insts);
    let (old, new) = (hashed("0", 1) + &hashed("1", 2), hashed("2", 2) + &hashed("3", 4));
    assert_eq!(changes(&between(&old, &new)), ["changed new.wat a::g 1 4"]);
}

#[test]
fn another_opcode_is_a_change_though_the_counts_are_equal() {
    let with = |opcode: &str| format!("(func $f (param i32) (result i32) ({opcode} (local.get 0) (local.get 0)))");
    let diff = between(&with("i32.mul"), &with("i32.add"));
    assert_eq!(Vec::from_iter(diff["opcodes"].as_object().unwrap().keys()), ["i32.add", "i32.mul"]);
}

#[test]
fn functions_without_names_go_by_content_and_index() {
    let check = |old: &[usize], new: &[usize], expected: &[&str]| {
        let project = Project::new(&[]);
        for (name, sizes) in [("a", old), ("b", new)] {
            project.write(&format!("{name}.wasm"), assemble(&sizes.iter().map(|&n| sized("", n)).collect::<String>()));
            project.save_report(&format!("{name}.json"), &[&format!("{name}.wasm")]);
        }
        for inputs in [["a.wasm", "b.wasm"], ["a.json", "b.json"]] {
            assert_eq!(changes(&project.diff(&inputs)), expected);
            assert!(project.run(&["diff", inputs[0], inputs[1]]).stdout.contains("by content and index"));
        }
    };
    check(&[1, 2, 3], &[9, 1, 2, 3], &["added b.wasm func[0] null 9"]);
    check(&[1, 2, 3], &[9, 1, 4, 3], &["added b.wasm func[0] null 9", "changed b.wasm func[2] 2 4"]);
    check(&[1, 1, 1], &[1, 5, 1], &["changed b.wasm func[1] 1 5"]);
    check(&[1, 2, 3], &[1, 3], &["removed a.wasm func[1] 2 null"]);
}

#[test]
fn binaries_of_different_compilers_are_not_comparable() {
    let check = |old_tools: &str, new_tools: &str, note: Value| {
        let project = Project::new(&[]);
        for (file, tools, insts) in [("a.wasm", old_tools, 2), ("b.wasm", new_tools, 1)] {
            project.write(file, assemble(&format!("(module {} (@producers {tools}))", sized("f", insts))));
        }
        project.save_report("a.json", &["a.wasm"]);
        for old in ["a.wasm", "a.json"] {
            assert_eq!(project.diff(&[old, "b.wasm"])["functions"][0]["note"], note);
        }
    };
    let [old, new] = ["1.90.0", "1.91.0"].map(|version| format!(r#"(processed-by "rustc" "{version} (abc)")"#));
    check(&old, &new, "not comparable: compiler rustc 1.90.0 → rustc 1.91.0".into());
    check(&old, &format!(r#"{old} (processed-by "walrus" "0.1")"#), Value::Null);
    check(&old, "", Value::Null);
}

#[test]
fn folders_go_by_path_and_namesakes_stay_apart() {
    let project = Project::new(&[
        ("old/a.wat", &module(&[("f", 1), ("moves", 7)])),
        ("old/b.wat", &module(&[("f", 2), ("g", 3)])),
        ("old/c.wat", &module(&[("h", 4), ("i", 5)])),
        ("new/a.wat", &module(&[("f", 2), ("g", 8)])),
        ("new/b.wat", &module(&[("f", 1), ("moves", 7)])),
        ("new/renamed.wat", &module(&[("h", 4), ("i", 9)])),
    ]);
    let expected = [
        "added new/a.wat g null 8",
        "changed new/renamed.wat i 5 9",
        "removed old/b.wat g 3 null",
        "changed new/a.wat f 1 2",
        "changed new/b.wat f 2 1",
    ];
    assert_eq!(changes(&project.diff(&["old", "new"])), expected);
    project.save_report("old.json", &["old"]);
    assert_eq!(changes(&project.diff(&["old.json", "new"])), expected);
    assert_eq!(changes(&project.diff(&["old", "new", "--top", "1"])), expected[..1]);
}

#[test]
fn rises_are_red_and_falls_green_unless_code_only_moved() {
    let old = module(&[("up", 1), ("down", 3), ("host", 5)]);
    let new = module(&[("up", 4), ("down", 1), ("part", 5)]) + "(func $host (call $part))";
    let mut project = Project::new(&[("a.wat", &old), ("b.wat", &new)]);
    project.variables.push(("CLICOLOR_FORCE".into(), "1".into()));
    let table = project.run(&["diff", "a.wat", "b.wat"]).stdout;
    let row = |name: &str| table.lines().find(|line| line.contains(&format!("  {name}  "))).unwrap();
    assert!(row("up").contains("4 \u{1b}[31m(+3)") && row("down").contains("1 \u{1b}[32m(-2)"), "{table}");
    assert!(row("host").contains("1 (-4)") && row("host").contains("now calls part"), "{table}");
    assert!(!row("host").contains("\u{1b}[32m"), "{table}");
}

#[test]
fn names_stay_text_in_every_format() {
    let project = Project::new(&[("a.wat", "(module)"), ("b.wat", r#"(func $"=a|<b>\1b" (drop (i32.const 1)))"#)]);
    let output = |format| project.run(&["diff", "a.wat", "b.wat", "--format", format]).stdout;
    assert!(output("table").contains("=a|<b>\\u{1b}  b.wat:1  (added)"), "{}", output("table"));
    assert!(
        output("markdown")
            .contains("| `=a\\|<b>\\u{1b}` | `b.wat:1` | 🔴 2 (+2) | 🔴 1 (+1) | 0 | 0 | 🔴 5 (+5) | added |")
    );
    let row = output("csv").lines().nth(1).unwrap().to_owned();
    assert!(row.starts_with("b.wat,0,1,'=a|<b>\\u{1b},(),,added,,2,2,,1,1,,0,0,,0,0,,5,5,true,,"), "{row}");
}

#[test]
fn what_is_broken_is_no_win() {
    let project = Project::new(&[("a.wat", &module(&[("f", 3), ("g", 1)])), ("cut.wasm", "\0asm\u{1}\0\0\0\u{1}")]);
    project.write("b.wat", "(func $f i32.add)".to_owned() + &sized("g", 2));
    for (new, expected) in [
        ("b.wat", ["changed b.wat g 1 2", "changed b.wat f 3 null"]),
        ("cut.wasm", ["removed a.wat f 3 null", "removed a.wat g 1 null"]),
    ] {
        let output = project.run(&["diff", "a.wat", new, "--format", "json"]);
        assert_eq!((output.status, changes(&output.json())), (2, expected.map(String::from).to_vec()));
        assert_eq!([&output.json()["comparable"], &output.json()["functions"][1]["comparable"]], [false; 2]);
    }
    project.assert_refused(&["diff", "a.wat"], "two inputs");
    project.assert_refused(&["diff", "a.wat", "absent.wat"], "absent.wat: cannot read it");
}
