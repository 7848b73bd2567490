//! What `show` and the hover say of a function's calls.

use serde_json::json;

use super::placed;
use crate::support::{Project, function};
use crate::{compile, settled, tool, trusted};

const RUST: &str = r#"#[inline(never)]
fn parse(text: &str) -> u32 { text.parse().expect("a number") }
#[inline(never)]
fn keep(all: &mut Vec<u32>, number: u32) { all.push(number) }
#[unsafe(no_mangle)]
pub fn load(text: &str, all: &mut Vec<u32>) { keep(all, parse(text)); keep(all, 1) }
#[unsafe(no_mangle)]
pub fn pick(values: &[u32], i: usize) -> u32 {
    let i = i ^ 1;
    values[i]
}
#[unsafe(no_mangle)]
pub fn count(mut number: u32, step: fn(u32) -> u32) -> u32 {
    loop {
        number = step(number);
        if number == 1 {
            return step(2);
        }
        number = step(number ^ 5);
    }
}
pub async fn later(values: &[u32]) -> u32 { values[3] }
pub fn find(map: &std::collections::BTreeMap<u32, u32>) -> u32 { map[&1] }
pub fn order(all: &mut [usize], keys: &[u32]) { all.sort_unstable_by_key(|&i| keys[i]) }
pub fn error() -> Box<dyn std::error::Error> { "bad".into() }
"#;

const C: &str = "#define KEEP __attribute__((noinline))
void unknown(void);
volatile int sink;
KEEP int leaf(int a) { volatile char b[400]; b[a] = 1; return b[0]; }
KEEP int small(int a) { return leaf(a) + sink; }
KEEP int large(int a) { volatile char b[900]; b[a] = 1; return leaf(a) + b[0]; }
int seen(int a) { return small(a) * large(a); }
KEEP void outside(void) { unknown(); sink = 1; }
void unseen(void) { outside(); sink = 2; }
void pointer(void (*callee)(void)) { callee(); sink = 3; }
KEEP void recursive(int n) { if (n) { recursive(n - 1); sink = n; } }
int trapping(int a) { if (a) __builtin_trap(); return sink; }
void giving_up(int a) { if (a) { sink = leaf(a); small(a); __builtin_trap(); } }
void *malloc(unsigned long); _Noreturn void abort(void);
KEEP void serve(void) { static void *volatile kept; while ((kept = malloc(8))) {} abort(); }
void start(void) { sink = 4; serve(); }
";

fn shown(project: &Project, arguments: &[&str]) -> String {
    let output = project.run(&[&["show"], arguments].concat());
    assert_eq!(output.status, 0, "{}", output.stderr);
    let from_heading = output.stdout.lines().skip_while(|line| *line != ";; Findings");
    from_heading.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}

#[test]
fn a_trail_names_the_users_functions_and_then_the_librarys() {
    let project = Project::new(&[("a.rs", RUST)]);
    compile(&project, "rustc", "-O -g --edition=2021 --crate-type=cdylib --target=wasm32-unknown-unknown a.rs");
    for input in [&["a.rs", "load", "--target", "native"][..], &["a.wasm", "load"]] {
        let trails = ["can panic through `parse` → `expect`\n", "allocates through `keep` → `push`\n"];
        assert_says(&shown(&project, input), &trails);
    }
    assert_eq!(placed(function(&project.report(&["a.wasm", "--findings"]), "pick")), ["10 bounds_check"]);
    // `loop` has no test on its own line.
    let report = project.report(&["a.rs", "--findings", "--target", "native"]);
    assert_eq!(placed(function(&report, "count")), ["14 not_vectorized"]);
    let in_find = placed(function(&report, "find"));
    assert!(
        in_find.contains(&"23 panic".to_owned()) && !in_find.contains(&"23 bounds_check".to_owned()),
        "{in_find:?}"
    );
    assert_eq!(placed(function(&report, "error")), ["25 allocation"]);
    assert_says(&shown(&project, &["a.rs", "order", "--target", "native"]), &["through `sort_unstable_by_key`"]);
    let stub = shown(&project, &["a.rs", "later", "--target", "native"]);
    assert!(stub.contains("the async code has no body") && !stub.contains("cannot"), "{stub}");
}

#[test]
fn only_a_trail_that_has_seen_everything_says_cannot() {
    let project = Project::new(&[("a.c", C)]);
    for target in ["aarch64-linux-gnu", "wasm32"] {
        compile(&project, &tool("clang"), &format!("--target={target} -O2 -g -fstack-usage -c a.c"));
        let usage = std::fs::read_to_string(project.root.join("a.su")).unwrap();
        let frame = |name: &str| -> u64 {
            let line = usage.lines().find(|line| line.contains(&format!(":{name}\t"))).unwrap();
            line.split('\t').nth(1).unwrap().parse().unwrap()
        };
        let [seen, large, leaf] = ["seen", "large", "leaf"].map(frame);
        let chain = format!("{} bytes (`seen` {seen} → `large` {large} → `leaf` {leaf})", seen + large + leaf);
        let text = shown(&project, &["a.o", "seen"]);
        assert!(text.contains("cannot panic or allocate") && text.ends_with(&chain), "{text}");

        for (name, end) in [
            ("unseen", "ends at `unknown`, whose code irlens cannot see"),
            ("pointer", "ends at an indirect call in `pointer`"),
            ("trapping", "ends at a trap in `trapping`"),
            ("giving_up", "ends at a trap in `giving_up`"),
        ] {
            let text = shown(&project, &["a.o", name]);
            assert!(text.contains(end) && !text.contains("cannot panic"), "{text}");
        }
        assert_says(&shown(&project, &["a.o", "start"]), &["can abort through `serve`", "allocates through `serve`"]);
        assert_says(&shown(&project, &["a.o", "recursive"]), &["may get deeper at recursion in `recursive`"]);
    }
}

#[test]
fn a_trail_goes_through_a_cold_part() {
    let text = "struct E {};\n[[gnu::noinline]] int check(int a) { if (a < 0) throw E(); return a * 2; }\nint use(int a) { return check(a) + 1; }\n";
    let project = Project::new(&[("a.cpp", text)]);
    compile(&project, "g++", "-O2 -g -shared -fPIC -fno-semantic-interposition a.cpp -o a.so");
    assert_says(&shown(&project, &["a.so", "use"]), &["can throw through `check` → `__cxa_throw`"]);
}

#[test]
fn the_hover_has_the_findings_and_their_lines_follow_edits() {
    let project = Project::new(&[("a.rs", RUST)]);
    let mut client = trusted(&project, json!({ "build": { "trigger": "save" } }));
    let uri = project.uri("a.rs");
    client.open(&uri, RUST);
    settled(&mut client, &uri);
    assert_says(&client.hover(&uri, (5, 8)).unwrap(), &["- can panic through `parse` → `expect`"]);
    assert_says(&client.hover(&uri, (7, 8)).unwrap(), &["- line 10: checks bounds through", "lower bounds"]);

    client.set_text(&uri, &format!("\n{}", RUST.replace("    values[i]", "    // Why.\n    values[i]")));
    assert_says(&client.hover(&uri, (8, 8)).unwrap(), &["**Stale:**", "- line 12: checks bounds through"]);
    client.set_text(&uri, &RUST.replace("    values[i]\n", ""));
    assert_says(&client.hover(&uri, (7, 8)).unwrap(), &["**Stale:**", "- checks bounds through"]);
}
