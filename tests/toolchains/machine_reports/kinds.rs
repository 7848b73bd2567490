//! Different kinds of code are never added or compared.

use serde_json::{Value, json};

use super::{TRIPLES, assert_has_lines, clang, lines};
use crate::support::{Project, changes, names, schema_error, sized};
use crate::{settled, trusted};

/// AArch64 with a function of each name that has this many insts, and so four times as many bytes.
fn aarch64(project: &Project, object: &str, functions: &[(&str, usize)]) {
    assemble(project, TRIPLES[2], object, "add x0, x0, 1", functions);
}

/// x86-64 likewise, with one byte for each inst.
fn x86_64(project: &Project, object: &str, functions: &[(&str, usize)]) {
    assemble(project, TRIPLES[0], object, "cld", functions);
}

fn assemble(project: &Project, triple: &str, object: &str, filler: &str, functions: &[(&str, usize)]) {
    let mut text = String::new();
    for (name, insts) in functions {
        let body = format!("{filler}\n").repeat(insts - 1);
        text += &format!(".type {name}, @function\n{name}:\n{body}ret\n.size {name}, .-{name}\n");
    }
    project.write("a.s", text);
    clang(project, triple, &format!("-c a.s -o {object}"));
}

/// 2 insts of WebAssembly, 12 of x86-64 in 12 bytes, and 7 of AArch64 in 28 bytes.
fn mixed() -> Project {
    let project = Project::new(&[("w.wat", &sized("f", 2))]);
    x86_64(&project, "x.o", &[("f", 3), ("g", 9)]);
    aarch64(&project, "a.o", &[("f", 5), ("g", 2)]);
    project
}

fn insts_by_code(totals: &Value) -> Value {
    totals.as_object().unwrap().iter().map(|(code, total)| (code.clone(), total["insts"].clone())).collect()
}

#[test]
fn each_kind_has_its_own_total_and_its_own_largest() {
    let project = mixed();
    let report = project.report(&["x.o", "w.wat", "a.o"]);
    assert_eq!(schema_error("report", &report), None);
    assert_eq!([0, 1, 2].map(|file| &report["files"][file]["code"]), ["x86-64", "wasm", "aarch64"]);
    assert_eq!(insts_by_code(&report["totals_by_code"]), json!({ "wasm": 2, "x86-64": 12, "aarch64": 7 }));
    assert_eq!(report["totals"], report["totals_by_code"]["wasm"]);
    assert_eq!(project.report(&["x.o", "a.o"])["totals"], report["totals_by_code"]["aarch64"]);
    assert_eq!(names(&project.report(&["x.o", "a.o", "--top", "1"])), ["g", "f"]);

    assert_has_lines(
        &lines(&project, "report x.o a.o w.wat"),
        &["1 9 0 0 9 75.0% x.o g", "2 12 0 0 12 100.0% total of 2 · x86-64", "2 2 0 0 8 100.0% total of 1 · wasm"],
    );
    assert_has_lines(
        &lines(&project, "report x.o a.o --format markdown"),
        &["| **total**, 2 functions · aarch64 | | 2 | 7 | 0 | 0 | 28 |"],
    );
    assert_eq!(
        lines(&project, "report x.o a.o --format csv --group-by generic --top 1"),
        ["name,functions,blocks,insts,calls,address_ops,bytes,code", "g,1,1,9,0,0,9,x86-64", "f,1,1,5,0,0,20,aarch64"]
    );
}

#[test]
fn csv_keeps_the_columns_of_webassembly_in_their_places() {
    let project = mixed();
    let (plain, both) = (
        lines(&project, "report w.wat --format csv --details"),
        lines(&project, "report w.wat x.o --format csv --details"),
    );
    assert!(both[0].starts_with(&plain[0]) && both[1].starts_with(&plain[1]), "{both:?}");
    let cell =
        |heading| both[2].split(',').nth(both[0].split(',').position(|found| found == heading).unwrap()).unwrap();
    assert_eq!(["frame.bytes", "flags", "ssa.insts", "code"].map(cell), ["8", "leaf", "", "x86-64"]);
}

#[test]
fn stats_have_tables_for_each_kind() {
    let project = mixed();
    let stats = project.run(&["stats", "x.o", "w.wat", "--format", "json"]).json();
    assert_eq!((&stats["code"], &stats["totals"]["insts"]), (&json!("wasm"), &json!(2)));
    let other = &stats["other_code"][0];
    assert_eq!((&other["code"], &other["opcodes"]["cld"]["count"]), (&json!("x86-64"), &json!(10)));
    assert_has_lines(
        &lines(&project, "stats x.o a.o --format csv"),
        &["totals,insts,12,,,,,x86-64", "totals,insts,7,,,,,aarch64"],
    );
    assert_has_lines(
        &lines(&project, "stats a.o"),
        &["2 functions: 2 blocks · 7 insts · 0 calls · 0 addr ops · 28 bytes · aarch64"],
    );
}

#[test]
fn a_diff_compares_only_code_of_one_kind() {
    let project = mixed();
    aarch64(&project, "b.o", &[("f", 6), ("g", 2)]);
    project.save_report("a.json", &["a.o", "--details"]);
    let diff = project.diff(&["a.o", "b.o"]);
    assert_eq!((changes(&diff), &diff["comparable"]), (vec!["changed b.o f 5 6".to_owned()], &json!(true)));
    assert_eq!(
        diff["opcodes"],
        json!({ "add": { "old": { "count": 4, "bytes": 16 }, "new": { "count": 5, "bytes": 20 } } })
    );
    assert_eq!(project.diff(&["a.json", "b.o"]), diff);

    let diff = project.diff(&["a.json", "x.o"]);
    assert_eq!([&diff["comparable"], &diff["functions"][0]["comparable"]], [false; 2]);
    assert_eq!(diff["functions"][0]["code"], json!({ "old": "aarch64", "new": "x86-64" }));
    assert!(diff["functions"][0]["opcodes"].is_null());
    let table = lines(&project, "diff a.json x.o");
    assert!(!table.iter().any(|line| line.contains("(+") || line.contains("(-")), "{table:#?}");
    assert_has_lines(
        &table,
        &["2 7 0 0 28 old total of 2 functions · aarch64", "The builds are not comparable: code aarch64 → x86-64."],
    );
}

#[test]
fn a_budget_holds_each_kind_alone() {
    let project = mixed();
    project.write("irlens.toml", "[[budget]]\ntotal.insts = 12");
    assert_eq!(lines(&project, "check x.o a.o w.wat"), ["1 budget checked, none broken"]);
    project.write("irlens.toml", "[[budget]]\ntotal.insts = 11");
    let output = project.run(&["check", "x.o", "a.o", "w.wat"]);
    assert!(output.status == 1 && output.stdout.contains("the total on x86-64 has 12 insts"), "{}", output.stdout);

    project.save_report("base.json", &["x.o"]);
    project.write("irlens.toml", "[[budget]]\ngrowth.insts = 100");
    aarch64(&project, "x.o", &[("f", 3), ("g", 9)]);
    let arguments = ["check", "x.o", "--base-report", "base.json", "--allow-other-build"];
    project.assert_refused(&arguments, "not comparable: code x86-64 → aarch64");
}

#[test]
fn a_fallback_is_labelled_wherever_its_numbers_are() {
    let text = "#ifdef __wasm__\n#error only <native>\n#endif\nint f(int a) { return a; }\n";
    let project = Project::new(&[("f.c", text)]);
    let report = project.run(&["report", "--format", "json"]).json();
    let (file, code) = (&report["files"][0], report["files"][0]["code"].as_str().unwrap());
    assert!(code != "wasm" && file["build"]["fallback"].as_str().unwrap().contains("only <native>"), "{file}");
    for command in ["report", "report --format markdown"] {
        let printed = lines(&project, command).join("\n");
        assert!(printed.matches("native fallback").count() == 2 && printed.contains("only <native>"), "{printed}");
    }

    let (mut client, uri) = (trusted(&project, json!({})), project.uri("f.c"));
    client.open(&uri, text);
    let titles = settled(&mut client, &uri);
    assert!(titles[0].ends_with(&format!("addr ops · native fallback · {code}")), "{titles:?}");
    assert!(client.hover(&uri, (3, 4)).unwrap().contains("only <native>"));
}
