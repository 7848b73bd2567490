//! Reading reports back, and the published schemas.

use serde_json::{Value, json};

use crate::support::{Project, case, changes, schema_error, sized};

/// The diff from the version 1 fixture to a copy with a change.
fn against_fixture(change: impl FnOnce(&mut Value)) -> Value {
    let mut report: Value = serde_json::from_str(&case("report-v1.json")).unwrap();
    change(&mut report);
    Project::new(&[("old.json", &case("report-v1.json")), ("new.json", &report.to_string())])
        .diff(&["old.json", "new.json"])
}

#[test]
fn version_1_opens_for_ever() {
    let project = Project::new(&[("v1.json", &case("report-v1.json")), ("a.wat", &sized("f", 2))]);
    assert_eq!(schema_error("report", &serde_json::from_str(&case("report-v1.json")).unwrap()), None);
    let diff = project.diff(&["v1.json", "a.wat"]);
    assert_eq!(
        changes(&diff),
        ["removed src/sum.c sum 6 null", "removed src/sum.c step 2 null", "changed a.wat f 1 2"]
    );
    assert!(diff["opcodes"].is_null() && diff["notes"][0].as_str().unwrap().contains("--details"));
}

#[test]
fn keys_of_later_releases_and_other_folders_change_nothing() {
    let diff = against_fixture(|report| {
        for place in
            ["", "/totals", "/files/1", "/files/1/build", "/files/1/functions/1", "/files/1/functions/1/counts"]
        {
            report.pointer_mut(place).unwrap()["later"] = json!([1]);
        }
        report["files"][1]["build"]["command"][3] = "-I/elsewhere/include".into();
        report["files"][1]["build"]["command"][8] = "/elsewhere/src/sum.c".into();
    });
    assert_eq!((changes(&diff), &diff["comparable"]), (vec![], &json!(true)));
}

#[test]
fn other_builds_are_not_comparable() {
    for (place, value, said) in [
        ("compiler", "clang 20.1.0", "compiler clang 19.1.7 → clang 20.1.0"),
        ("target", "wasm64", "target wasm32-wasi → wasm64"),
        ("command/3", "-msimd128", "flags none → -msimd128"),
    ] {
        let diff = against_fixture(|report| {
            *report.pointer_mut(&format!("/files/1/build/{place}")).unwrap() = value.into();
            report["files"][1]["functions"][1]["counts"]["insts"] = 1.into();
        });
        assert_eq!(diff["functions"][0]["note"], format!("not comparable: {said}"));
        assert_eq!([&diff["comparable"], &diff["functions"][0]["comparable"]], [false; 2]);
    }
}

#[test]
fn a_change_of_inlining_is_said_without_details() {
    let diff = against_fixture(|report| {
        let functions = &mut report["files"][1]["functions"];
        (functions[0]["state"], functions[0]["standalone"]) = ("measured".into(), false.into());
        (functions[1]["counts"]["insts"], functions[1]["counts"]["calls"]) = (5.into(), 1.into());
    });
    assert_eq!(
        [0, 1].map(|at| &diff["functions"][at]["note"]),
        ["step no longer inlined", "was inlined, now measured"]
    );
}

#[test]
fn details_give_the_opcodes_and_callees_that_the_inputs_give() {
    let new = "(func $g) (func $f (param i32) (drop (i32.mul (local.get 0) (i32.const 3))) (call $g))";
    let project = Project::new(&[("a.wat", "(func $g) (func $f)"), ("b.wat", new)]);
    project.save_report("a.json", &["a.wat", "--details"]);
    project.save_report("b.json", &["b.wat", "--details"]);
    let diff = project.diff(&["a.json", "b.json"]);
    assert_eq!(diff["functions"][0]["opcodes"]["i32.mul"]["new"], json!({ "count": 1, "bytes": 1 }));
    assert_eq!(diff["functions"][0]["callees"], json!({ "g": { "old": 0, "new": 1 } }));
    assert_eq!(diff, project.diff(&["a.wat", "b.wat"]));
}

#[test]
fn what_is_no_report_of_ours_is_refused() {
    for (content, cause) in [
        (r#"{ "version": 2, "files": 0 }"#, "version 2, and this irlens reads up to version 1"),
        (r#"{ "name": "package", "version": "1.0.0" }"#, "no `version`"),
        (r#"{ "version": 1, "functions": [] }"#, "missing field `files`"),
        (r#"{ "version": 1, "files": ["#, "not a report"),
        ("[1]", "no JSON object"),
        ("", "x.json: not a report"),
    ] {
        Project::new(&[("x.json", content), ("a.wat", "(func)")]).assert_refused(&["diff", "x.json", "a.wat"], cause);
    }
}

#[test]
fn real_reports_and_settings_fit_the_schemas() {
    let project =
        Project::new(&[("a.wat", &case("counts.wat")), ("b.wat", "(func i32.add)"), ("c.rs", "impl A { fn f() {} }")]);
    for options in [&["--details"][..], &["--group-by", "file"], &["--sort", "retained"]] {
        let report = project.run(&[&["report", "--no-build", "--format", "json"], options].concat()).json();
        assert_eq!(schema_error("report", &report), None);
    }
    assert!(schema_error("report", &json!({ "version": 1 })).is_some());

    let fits = |text: &str| schema_error("irlens", &toml::from_str(text).unwrap()).is_none();
    assert!(fits(
        "clang.optimization = 'Os'\n[[budget]]\nfiles = '*'\ninsts = 1\ngrowth = { insts = 1, bytes = '2.5%' }"
    ));
    for bad in ["budgets = []", "[[budget]]\ninst = 1", "[[budget]]\ngrowth.insts = '5'", "clang.optimization = 'fast'"]
    {
        assert!(!fits(bad), "{bad}");
    }
}

/// The version 1 fixture as a later release would write it, if its C file were x86-64.
fn with_machine_code(report: &mut Value) {
    report["files"][1]["code"] = "x86-64".into();
    for function in report["files"][1]["functions"].as_array_mut().unwrap() {
        function["instances"][0]["code"] = "x86-64".into();
    }
    let total = |file: usize, function: usize| {
        let mut total = report["files"][file]["functions"][function]["counts"].clone();
        total["functions"] = 1.into();
        total
    };
    report["totals_by_code"] = json!({ "wasm": total(0, 0), "x86-64": total(1, 1) });
}

#[test]
fn a_report_without_code_is_webassembly_and_so_no_base_for_machine_code() {
    let diff = against_fixture(with_machine_code);
    assert_eq!((&diff["comparable"], &diff["code"]), (&json!(false), &json!("wasm")));
    assert_eq!(changes(&diff).len(), 2);
    for function in diff["functions"].as_array().unwrap() {
        assert_eq!(function["note"], "not comparable: code wasm → x86-64");
    }
    let totals = &diff["totals_by_code"]["x86-64"];
    assert_eq!([&totals["old"]["insts"], &totals["new"]["insts"]], [0, 6]);
}

#[test]
fn a_diff_says_that_native_code_stands_in() {
    let diff = against_fixture(|report| report["files"][1]["build"]["fallback"] = "no wasm32 target".into());
    assert_eq!(diff["notes"], json!(["Native code stands in for WebAssembly, which gave no numbers."]));
}
