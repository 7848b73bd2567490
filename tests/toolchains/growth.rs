//! A growth budget holds, or says that it could not be checked.

use serde_json::json;

use crate::{committed, trusted};

const BUDGET: &str = "[[budget]]\nfunctions = 'step'\ngrowth.insts = 1\n";
/// `step` has 2 insts, and is inlined.
const INLINED: &str = "static int step(int x) { return x + 3; }\nint f(int x) { return step(x); }\n";
/// `step` has 4 insts, and a body of its own.
const WITH_BODY: &str = "int step(int x) { return (x + 3) ^ 9; }\nint f(int x) { return step(x); }\n";

#[test]
fn a_function_that_gets_or_loses_a_body_is_compared_in_the_standalone_builds() {
    let project = committed(&[("a.c", INLINED), ("irlens.toml", BUDGET)]);
    for base in ["save", "HEAD"] {
        let mut client = trusted(&project, json!({ "lens": { "counts": ["insts"] }, "delta": { "base": base } }));
        client.open(&project.uri("a.c"), WITH_BODY);
        client.titles_when(&project.uri("a.c"), |titles| titles[0] == "0: 4 insts (+2) · was inlined");
        client.take(|message| message["params"]["diagnostics"][0]["severity"] == 2);
    }
    project.write("a.c", WITH_BODY);
    let checked = project.run(&["check", "--base", "HEAD"]);
    assert_eq!(checked.status, 1, "{}", checked.stderr);
    assert!(checked.stdout.contains("`step` has 4 insts (+2 since HEAD)"), "{}", checked.stdout);

    let mut client = trusted(&project, json!({ "lens": { "counts": ["insts"] } }));
    client.open(&project.uri("a.c"), INLINED);
    client.titles_when(&project.uri("a.c"), |titles| titles[0].starts_with("0: 2 insts (-2) · inlined into"));
}

#[test]
fn other_flags_are_said_and_compared_only_on_request() {
    let project = committed(&[("a.c", &INLINED.replace("static ", "")), ("irlens.toml", BUDGET)]);
    project.write("irlens.toml", format!("clang.optimization = 'O1'\n{BUDGET}"));
    project.assert_refused(&["check", "--base", "HEAD"], "O2 → O1; --allow-other-build");
    let status = || project.run(&["check", "--base", "HEAD", "--allow-other-build"]).status;
    assert_eq!(status(), 0);
    project.write("a.c", WITH_BODY);
    assert_eq!(status(), 1);

    let mut client = trusted(&project, json!({ "delta": { "base": "HEAD" } }));
    client.open(&project.uri("a.c"), WITH_BODY);
    client.await_diagnostics(&["0: its growth is not checked: not comparable: optimization O2 → O1 (irlens.toml:2)"]);
}
