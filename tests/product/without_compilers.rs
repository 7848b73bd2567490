//! Rust, C and C++ on a machine that has no toolchain, or in a workspace that is not trusted.

use serde_json::json;

use crate::support::{Client, Project, function};

const SUM: &str = "int sum(const int *p, int n) {
  int s = 0;
  for (int i = 0; i < n; i++) s += p[i];
  return s;
}
";
const SOURCE_COUNTS: &str = "0: source: 1 op · 0 call exprs · 1 branch · 1 address expr";

/// The configured compiler does not exist, whatever this machine has.
fn without_clang() -> Project {
    Project::new(&[
        ("sum.c", SUM),
        ("other.c", "void f(void) {}"),
        ("irlens.toml", "[clang]\npath = \"missing/clang\""),
    ])
}

#[test]
fn no_build_gives_source_counts() {
    let report = Project::new(&[("sum.c", SUM)]).report(&["--no-build"]);
    let expected = json!({
        "name": "sum", "signature": "(const int *, int)", "module": 0, "line": 1, "state": "unbuilt", "reason": "not built",
        "standalone": false, "stale": false, "counts": null, "instances": [],
        "source": { "ops": 1, "loop_header_ops": 1, "call_exprs": 0, "branches": 1, "address_exprs": 1 },
    });
    assert_eq!(*function(&report, "sum"), expected);
    assert_eq!(report["totals"]["functions"], 0);
}

#[test]
fn the_command_line_says_once_that_a_compiler_is_missing() {
    let output = without_clang().run(&["report", "--format", "json"]);
    assert_eq!((output.status, output.stderr.matches("error:").count()), (2, 1), "{}", output.stderr);
    assert_eq!(function(&output.json(), "sum")["state"], "unbuilt");
}

#[test]
fn the_server_says_once_that_a_compiler_is_missing() {
    let project = without_clang();
    let mut client = Client::start_with(&project, json!({ "initializationOptions": { "trusted": true } }));
    for (name, text) in [("other.c", "void f(void) {}"), ("sum.c", SUM)] {
        client.open(&project.uri(name), text);
        client.titles_when(&project.uri(name), |titles| titles[0].ends_with("no clang"));
    }
    assert_eq!(client.titles(&project.uri("sum.c")), [format!("{SOURCE_COUNTS} · no clang")]);
    client.next("window/showMessage");
    assert!(client.unread.iter().all(|message| message["method"] != "window/showMessage"));
}

#[test]
fn rust_with_old_mac_line_ends_gets_a_warning() {
    let output = Project::new(&[("a.rs", "// a comment\rfn f() {}\r")]).run(&["report", "--no-build"]);
    assert!(output.stderr.starts_with("warning: a.rs: its lines end in a lone carriage return"), "{}", output.stderr);
}

#[test]
fn the_doctor_says_what_is_missing() {
    let output = without_clang().run(&["doctor", "--format", "json"]);
    assert_eq!((output.status, &output.json()["tools"][0]["status"]), (0, &json!("missing")));
}

#[test]
fn an_unknown_key_in_the_configuration_names_its_line() {
    let output = Project::new(&[("sum.c", SUM), ("irlens.toml", "\nartefacts = []")]).run(&["report"]);
    assert!(output.stderr.contains("irlens.toml:2: unknown field `artefacts`"), "{}", output.stderr);
    assert_eq!(output.status, 2);
}

#[cfg(unix)]
#[test]
fn nothing_is_started_until_the_client_grants_trust() {
    use std::os::unix::fs::PermissionsExt;

    let mut project =
        Project::new(&[("sum.c", SUM), ("Cargo.toml", "[package]\nname = \"a\""), ("src/lib.rs", "pub fn f() {}")]);
    let log = project.beside("started");
    for program in ["clang", "cargo", "rustc", "git"] {
        project
            .write(&format!("../bin/{program}"), format!("#!/bin/sh\necho {program} >>'{}'\nexit 1\n", log.display()));
        std::fs::set_permissions(project.beside("bin").join(program), PermissionsExt::from_mode(0o755)).unwrap();
    }
    project.variables.push(("PATH".to_owned(), format!("{}:/usr/bin:/bin", project.beside("bin").display())));
    project.write("irlens.toml", "[clang]\npath = \"../bin/clang\"");

    let options = json!({ "status": true, "trusted": "yes", "settings": { "trusted": true } });
    let (mut client, uri) =
        (Client::start_with(&project, json!({ "initializationOptions": options })), project.uri("sum.c"));
    client.open(&uri, SUM);
    client.open(&project.uri("src/lib.rs"), "pub fn f() {}");
    client.take(|message| message["params"]["needsTrust"] == true && message["params"]["building"] == 0);
    assert_eq!(client.titles(&uri), [format!("{SOURCE_COUNTS} · not trusted")]);
    assert_eq!(function(&client.execute("irlens.workspaceMetrics", json!([])), "f")["reason"], "not trusted");
    assert!(!log.exists());

    client.execute("irlens.trust", json!([]));
    client.titles_when(&uri, |titles| titles[0].ends_with("no clang"));
    assert!(log.exists());
}
