//! Listings of compiled source: before and after an edit, and while they are stale.

use serde_json::{Value, json};

use crate::support::{Project, changed_lines};
use crate::{committed, settled, trusted};

/// It refers to all that an edit elsewhere moves: strings, constants, statics, a jump table, a function and a type.
/// `shared` has the name that rustc gives to a constant of another codegen unit.
const C: &str = r#"int say(const char *), g(int);
static int hits, misses;
int (*hook)(int);
extern const char shared[] __asm__("anon.1f.8.llvm.111");
/* elsewhere */
int f(int x, double *d) {
  static int calls;
  say("hello");
  say(shared);
  *d *= 3.251;
  hits += ++calls;
  hook(x);
  hook = g;
  switch (x) {
  case 3: return g(11) + 1;
  case 4: case 5: return g(22) * 3;
  case 6: return g(33) ^ 9;
  case 7: return say("seven") - 2;
  case 8: return g(44) | 64;
  }
  return 0;
}
int *count(int which) { return which ? &hits : &misses; }
"#;
const ELSEWHERE: &str = r#"long long first(long long (*p)(long long), double *d, int x) {
  static int calls;
  *d *= 7.77;
  switch (x) { case 0: say("a"); case 1: g(5); case 2: say("bb"); case 3: g(6); case 4: say("ccc"); }
  return p(calls++);
}"#;
const TARGETS: [&str; 7] = [
    "wasm",
    "native",
    "i686-linux-gnu",
    "aarch64-linux-gnu",
    "arm64-apple-macos",
    "thumbv7em-none-eabihf",
    "riscv64-unknown-elf",
];

const RUST: &str = "#[inline(never)]
pub fn sum(values: &[u32], count: usize, f: fn(u32) -> u32) -> u32 {
    let mut total = 0u32;
    for i in 0..count {
        total = total.wrapping_add(f(values[i]));
    }
    total
}
";

fn difference(project: &Project, arguments: &str) -> Vec<String> {
    let output = project.run(&Vec::from_iter(arguments.split(' ')));
    assert_eq!(output.status, 0, "{}", output.stderr);
    changed_lines(&output.stdout)
}

#[test]
fn only_real_changes_of_c_show_on_every_target() {
    let moved = C.replace("/* elsewhere */", ELSEWHERE).replace("8.llvm.111", "9.llvm.222");
    let project = Project::new(&[
        ("old.c", C),
        ("moved.c", &moved),
        ("edited.c", &moved.replace("g(33)", "g(34)")),
        ("other.c", &C.replace("hits +=", "misses +=")),
    ]);
    for target in TARGETS {
        let changes = |new: &str| difference(&project, &format!("diff old.c {new} --target {target} --listing f"));
        assert_eq!(changes("moved.c"), [""; 0], "{target}");
        let edited = changes("edited.c");
        let has = |line: &String, numbers: [&str; 2]| numbers.iter().any(|number| line.ends_with(number));
        assert!(
            matches!(&edited[..], [old, new] if has(old, ["33", "0x21"]) && has(new, ["34", "0x22"])),
            "{target}: {edited:?}"
        );
    }
    // The address is left out, and the name of what lies there is not.
    for target in ["wasm", "aarch64-linux-gnu"] {
        let changes = difference(&project, &format!("diff old.c other.c --target {target} --listing f"));
        assert!(changes.iter().any(|line| line.starts_with('+') && line.contains("misses")), "{target}: {changes:?}");
    }

    // The cases 4 and 5 are the second and third entries.
    for target in ["wasm", "i686-linux-gnu", "thumbv7em-none-eabihf"] {
        let dot = project.run(&["show", "old.c", "f", "--cfg", "--target", target]).stdout;
        assert!(dot.contains("label=\"index 1–2\""), "{dot}");
    }
}

#[test]
fn a_bounds_check_goes_from_rust_and_a_moved_one_stays() {
    let manifest = "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let project = committed(&[("Cargo.toml", manifest), ("src/lib.rs", RUST)]);
    for target in ["wasm", "native"] {
        let command = format!("diff --base HEAD --target {target} --listing sum");
        let above = "#[inline(never)]\npub fn name(n: usize) -> &'static str { [\"a\", \"bb\"][n] }\n";
        project.write("src/lib.rs", format!("{above}{RUST}"));
        assert_eq!(difference(&project, &command), [""; 0], "{target}");

        let rewritten =
            RUST.replace("i in 0..count", "&value in values.iter().take(count)").replace("values[i]", "value");
        project.write("src/lib.rs", rewritten);
        let mut checks = difference(&project, &command);
        checks.retain(|line| line.contains("panic_bounds_check"));
        assert!(checks.len() == 1 && checks[0].starts_with('-'), "{target}: {checks:?}");
    }
}

/// The source line that the first instruction with this text leads to.
fn source_line(view: &Value, key: &str, code: &str) -> Option<u64> {
    let line = view[key].as_str().unwrap().lines().position(|line| line.contains(code)).unwrap();
    view["sources"].as_array().unwrap().iter().find(|source| source["line"] == line)?["sourceLine"].as_u64()
}

#[test]
fn a_stale_listing_leads_to_where_its_lines_are_now() {
    let text = "int f(int *p, int a) {\n  int b = *p;\n  b ^= a;\n  return b * a;\n}\n";
    let project = committed(&[("a.c", text)]);
    let settings = json!({ "delta": { "base": "HEAD" }, "build": { "debounceMs": 0 } });
    let (mut client, uri) = (trusted(&project, settings), project.uri("a.c"));
    let at = json!([{ "uri": uri, "name": "f" }]);
    client.open(&uri, &text.replace("b * a", "b * a + 1"));
    client.titles_when(&uri, |titles| titles[0].contains("(+2)"));
    settled(&mut client, &uri);
    let changes = client.execute("irlens.showChanges", at.clone());
    assert_eq!((&changes["baseline"], &changes["changed"]), (&json!("HEAD"), &json!(true)));

    client.set_text(&uri, "#error\n\nint f(int *p, int a) {\n  int b = *p;\n  return b * a + 1;\n}\n");
    for (command, key) in [("irlens.showFunction", "text"), ("irlens.showChanges", "after")] {
        let view = client.execute(command, at.clone());
        assert_eq!(view["stale"], true);
        let lines = ["= i32.load", "= i32.xor", "= i32.mul"].map(|code| source_line(&view, key, code));
        assert_eq!(lines, [Some(3), None, Some(4)], "{view}");
    }
    let view = client.execute("irlens.showFunction", at);
    let text = view["text"].as_str().unwrap();
    assert!(text.contains("  ;; 4: int b = *p;\n") && text.contains("  ;; (deleted): b ^= a;\n"), "{text}");
}

#[test]
fn show_takes_the_branch_that_was_compiled() {
    let text = "#ifdef NEVER\nint f(int a) { return a; }\n#else\nint f(int a) { return a * a; }\n#endif\n";
    let project = Project::new(&[("a.c", text)]);
    assert_eq!(project.run(&["show", "a.c", "f", "--format", "json"]).json()["line"], 4);
    assert_eq!(project.run(&["show", "a.c", "f", "--line", "2", "--format", "json"]).json()["line"], 2);
}
