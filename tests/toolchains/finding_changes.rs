//! Findings as changes and as budgets, on the command line and in the editor.

use serde_json::{Value, json};

use crate::support::{Project, schema_error};
use crate::{settled, trusted};

/// `count` may exceed the slice's length, so each index is checked.
const CHECKED: &str = "#[inline(never)]
pub fn sum(values: &[u32], count: usize) -> u32 {
    let mut total = 0u32;
    for i in 0..count {
        total = total.wrapping_mul(31).wrapping_add(values[i]);
    }
    total
}
";

const UNCHECKED: &str = "#[inline(never)]
pub fn sum(values: &[u32], count: usize) -> u32 {
    let mut total = 0u32;
    for &value in values.iter().take(count) {
        total = total.wrapping_mul(31).wrapping_add(value);
    }
    total
}
";

const INDEPENDENT: &str = "void *get(unsigned long);
void scale(int *restrict to, int *restrict from, int n) { for (int i = 0; i < n; i++) to[i] = from[i] * 3 + 1; }
void *make(void) { return get(8); }
int fill(int n) { volatile int room[100]; room[n] = 1; return room[0]; }
";

const DEPENDENT: &str = "void *malloc(unsigned long);
void scale(int *restrict to, int *restrict from, int n) { for (int i = 0; i < n; i++) to[i + 1] = to[i] * from[i]; }
void *make(void) { return malloc(8); }
int fill(int n) { volatile int room[n]; room[0] = 1; return room[0]; }
";

fn change_of<'a>(diff: &'a Value, name: &str) -> &'a Value {
    diff["functions"].as_array().unwrap().iter().find(|function| function["name"] == name).unwrap()
}

#[test]
fn the_editor_warns_on_the_line_of_a_bounds_check_and_says_when_it_is_gone() {
    let project = Project::new(&[("sum.rs", CHECKED), ("irlens.toml", "[[budget]]\nbounds_checks = 0\n")]);
    let broken = project.run(&["check"]);
    let message = "`sum` has 1 bounds check, over the limit of 0 (irlens.toml:1)";
    assert_eq!((broken.status, broken.stdout.lines().next().unwrap()), (1, &*format!("sum.rs:5: {message}")));

    let (mut client, uri) = (trusted(&project, json!({})), project.uri("sum.rs"));
    client.open(&uri, CHECKED);
    let warnings = client.await_diagnostics(&[&format!("4: {message}")]);
    assert_eq!(warnings[0]["range"]["start"], json!({ "line": 4, "character": 8 }));
    assert!(!settled(&mut client, &uri)[0].contains("gone"));

    client.change(&uri, json!({ "text": UNCHECKED }));
    client.titles_when(&uri, |titles| titles[0].contains("1 bounds check gone"));
    assert!(client.hover(&uri, (1, 8)).unwrap().contains("1 bounds check gone"));
}

#[test]
fn a_diff_and_growth_budgets_see_loops_allocations_and_frames() {
    let settings = "target = \"x86_64-linux-gnu\"\n[[budget]]\ngrowth.allocations = 0\ntotal.allocations = 0\n";
    let project = Project::new(&[("a.c", INDEPENDENT), ("irlens.toml", settings)]);
    project.save_report("plain.json", &["a.c"]);
    project.save_report("before.json", &["--findings", "a.c"]);
    assert_eq!(project.run(&["check", "--base-report", "before.json"]).status, 0);

    project.write("a.c", DEPENDENT);
    let diff = project.diff(&["before.json", "a.c"]);
    assert_eq!(schema_error("diff", &diff), None);
    assert_eq!(change_of(&diff, "make")["findings"], json!({ "allocations": { "old": 0, "new": 1 } }));
    assert_eq!(change_of(&diff, "scale")["findings"]["vectorized"], json!({ "old": 1, "new": 0 }));
    let table = project.run(&["diff", "before.json", "a.c"]).stdout;
    assert!(table.contains("a loop is no longer vectorized") && table.contains("1 allocation added"), "{table}");

    let check = project.run(&["check", "--base-report", "before.json", "--format", "json"]);
    let summary = |breach: &Value| json!([breach["kind"], breach["count"], breach["line"], breach["value"]]);
    let breaches = Vec::from_iter(check.json()["breaches"].as_array().unwrap().iter().map(summary));
    assert_eq!(breaches, [json!(["total", "allocations", null, 1]), json!(["growth", "allocations", 3, 1])]);
    assert_eq!(check.status, 1);
    let without = project.run(&["check", "--base-report", "plain.json"]);
    assert!(without.status == 2 && without.stderr.contains("save it with --findings"), "{}", without.stderr);

    // A frame that depends on an argument holds no limit, and one of 400 bytes of data breaks this one.
    project.write("irlens.toml", "[[budget]]\nfunctions = \"fill\"\nstack_bytes = 399\n");
    let dynamic = project.run(&["check"]);
    assert!(dynamic.status == 2 && dynamic.stderr.contains("no fixed size"), "{}", dynamic.stderr);
    project.write("a.c", INDEPENDENT);
    let fixed = project.run(&["check"]);
    assert!(fixed.status == 1 && fixed.stdout.contains("a stack frame of 400 bytes"), "{}", fixed.stdout);
    project.write("irlens.toml", "[[budget]]\ntotal.stack_bytes = 1\n");
    project.assert_refused(&["check"], "frames do not add up");
}

#[test]
fn a_limit_on_bounds_checks_does_not_hold_for_want_of_names() {
    let project = Project::new(&[("irlens.toml", "[[budget]]\nbounds_checks = 0\n")]);
    project.write("a.wasm", crate::support::assemble("(module (func unreachable) (func (export \"f\") call 0))"));
    let check = project.run(&["check", "a.wasm"]);
    assert!(check.status == 2 && check.stderr.contains("the callees have no names"), "{}", check.stderr);
}

/// rustc emits a small function only if it calls something, so the first check and the last change its state.
#[test]
fn findings_are_compared_across_a_change_of_state() {
    let (without, with) = ("value.unwrap_or(0)", "value.unwrap()");
    let text = |body: &str| {
        format!(
            "pub fn take(value: Option<u32>) -> u32 {{ {body} }}
pub fn pick(values: &[u32]) -> u32 {{ values[1] }}
pub async fn later(values: &[u32]) -> u32 {{ values[3] }}
"
        )
    };
    let project = Project::new(&[("a.rs", &text(without)), ("irlens.toml", "[[budget]]\ngrowth.panics = 0\n")]);
    project.save_report("without.json", &["--findings", "a.rs"]);
    project.write("a.rs", text(with));
    project.save_report("with.json", &["--findings", "a.rs"]);
    let table = project.run(&["diff", "without.json", "a.rs"]).stdout;
    assert!(table.contains("was not emitted") && table.contains("1 panic added"), "{table}");
    assert!(project.run(&["diff", "with.json", "without.json"]).stdout.contains("1 panic gone"));
    let check = project.run(&["check", "--base-report", "without.json"]);
    assert!(check.status == 1 && check.stdout.contains("`take` has 1 panic (+1"), "{}{}", check.stdout, check.stderr);

    // Neither the stub of an `async fn` nor a total without the standalone build holds in silence.
    project.write("irlens.toml", "[[budget]]\nfunctions = \"later\"\nbounds_checks = 0\n");
    let stub = project.run(&["check"]);
    assert!(stub.status == 2 && stub.stderr.contains("the async code has no body"), "{}", stub.stderr);
    project.write("irlens.toml", "[[budget]]\ntotal.bounds_checks = 0\n");
    let total = project.run(&["check"]);
    assert!(total.stderr.contains("the standalone bounds_checks of `pick`"), "{}", total.stderr);
}
