//! Budgets, on the command line and in the editor.

use serde_json::json;

use crate::support::{Client, Project, sized};

/// 6 insts in `src`, and 15 in all.
fn with_budget(budget: &str) -> Project {
    Project::new(&[
        ("src/a.wat", &(sized("parse_a", 4) + &sized("print", 2))),
        ("lib/b.wat", &sized("parse_b", 9)),
        ("irlens.toml", &format!("[[budget]]\n{budget}")),
    ])
}

#[test]
fn a_limit_may_be_reached_but_not_passed() {
    let check = |budget: &str, breach: Option<&str>| {
        let output = with_budget(budget).run(&["check"]);
        let expected = breach.map_or_else(
            || "1 budget checked, none broken\n".to_owned(),
            |breach| format!("{breach}\n1 budget checked, 1 limit broken\n"),
        );
        assert_eq!((output.status, output.stdout, output.stderr), (breach.is_some().into(), expected, String::new()));
    };
    check("insts = 9", None);
    check("insts = 8", Some("lib/b.wat:1: `parse_b` has 9 insts, over the limit of 8 (irlens.toml:1)"));
    check("files = 'src/**'\ninsts = 4", None);
    check(
        "functions = 'pr*'\nbytes = 7",
        Some("src/a.wat:2: `print` has 8 bytes, over the limit of 7 (irlens.toml:1)"),
    );
    check("files = 'src/**'\ntotal.insts = 6", None);
    check("total.insts = 14", Some("irlens.toml:1: the total has 15 insts, over the limit of 14"));
}

#[test]
fn nothing_passes_in_silence() {
    with_budget("files = '*.wat'\ninsts = 1")
        .assert_refused(&["check"], "irlens.toml:1: the budget in `*.wat` matches nothing");
    with_budget("functions = 'x'\ninsts = 1").assert_refused(&["check"], "matches nothing");
    with_budget("growth.insts = 1").assert_refused(&["check"], "--base");
    with_budget("inst = 1").assert_refused(&["check"], "irlens.toml:2: unknown field `inst`");
    let project = with_budget("growth.insts = 1");
    project.save_report("lib.json", &["lib"]);
    project.assert_refused(&["check", "src", "--base-report", "lib.json"], "lib.json has none of the inputs");
    Project::new(&[("a.wat", "(func)")]).assert_refused(&["check"], "no irlens.toml");
    Project::new(&[("a.wat", "(func)"), ("irlens.toml", "")]).assert_refused(&["check"], "no [[budget]]");

    let project = with_budget("insts = 8");
    project.write("c.c", "int f(void) { return 1; }");
    let output = project.run(&["check", "--no-build"]);
    assert!(output.status == 2 && output.stdout.contains("`parse_b` has 9 insts"));
    assert!(output.stderr.contains("matches `f`, which could not be measured: not built"), "{}", output.stderr);
}

#[test]
fn globs_start_at_the_settings_and_a_part_can_be_checked() {
    let project = with_budget("files = 'src/*'\ninsts = 4\n[[budget]]\nfiles = 'lib/*'\ninsts = 1");
    let output = project.command().current_dir(project.root.join("src")).arg("check").output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains("`lib/*` was not checked"));
    assert_eq!(project.run(&["check", "lib/b.wat"]).status, 1);
}

#[test]
fn growth_is_measured_against_a_saved_report() {
    let check = |budget: &str, expected: &[(&str, u64, u64)]| {
        let project = with_budget(budget);
        project.save_report("base.json", &[]);
        project.write("src/a.wat", sized("new", 3) + &sized("parse_a", 5));
        let output = project.run(&["check", "--base-report", "base.json", "--format", "json"]);
        let breaches = output.json()["breaches"].as_array().unwrap().clone();
        let found =
            Vec::from_iter(breaches.iter().map(|breach| json!([breach["kind"], breach["value"], breach["limit"]])));
        assert_eq!((output.status, json!(found)), ((!expected.is_empty()).into(), json!(expected)), "{budget}");
    };
    check("growth.insts = 1", &[]);
    check("growth.insts = '25%'", &[]);
    check("growth.insts = '24.9%'", &[("growth", 5, 4)]);
    check("total_growth.insts = 2", &[]);
    check("files = 'src/*'\ntotal_growth.insts = 1", &[("total_growth", 8, 7)]);
}

#[test]
fn sarif_places_each_breach() {
    let project =
        Project::new(&[("a b.wat", &(sized("f", 0) + &sized("", 2))), ("irlens.toml", "\n[[budget]]\ninsts = 1")]);
    let output = project.run(&["check", "--format", "sarif"]);
    let result = &output.json()["runs"][0]["results"][0];
    assert_eq!((output.status, &output.json()["version"]), (1, &json!("2.1.0")));
    assert_eq!(result["message"]["text"], "`func\\[1\\]` has 2 insts, over the limit of 1");
    let place = |uri, line| json!({ "artifactLocation": { "uri": uri }, "region": { "startLine": line } });
    assert_eq!(result["locations"][0]["physicalLocation"], place("a%20b.wat", 2));
    assert_eq!(result["relatedLocations"][0]["physicalLocation"], place("irlens.toml", 2));
}

#[test]
fn the_editor_warns_of_the_same_breaches() {
    let project = with_budget("insts = 8");
    let (mut client, uri) = (Client::start(&project), project.uri("lib/b.wat"));
    client.open(&uri, &sized("parse_b", 9));
    let warning = &client.await_diagnostics(&["0: `parse_b` has 9 insts, over the limit of 8 (irlens.toml:1)"])[0];
    assert_eq!([&warning["severity"], &warning["range"]["start"]["character"]], [2, 6]);

    // A broken function keeps its numbers, but they are stale.
    let version = client.edit(&uri, (0, 14), (0, 14), " i32.add");
    assert!(client.diagnostics(version).iter().all(|found| found["severity"] == 1));

    client.set_text(&uri, &sized("parse_b", 11));
    project.write("irlens.toml", "[[budget]]\ngrowth.insts = 1\ntotal.insts = 10");
    client.await_diagnostics(&[
        "0: in this file alone, the total has 11 insts, over the limit of 10 (irlens.toml:1)",
        "0: `parse_b` has 11 insts (+2 since the last save), over the growth limit of +1 (irlens.toml:1)",
    ]);
    project.write("irlens.toml", "budgets = 1");
    client.await_diagnostics(&[]);
    assert!(client.next("window/showMessage")["message"].as_str().unwrap().contains("irlens.toml:1"));
}
