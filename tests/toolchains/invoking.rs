//! Single functions of C, C++ and Rust that are called: which can be, with what, and what comes back.

use serde_json::{Value, json};

use crate::support::{Project, executed, function};
use crate::{settled, trusted};

const MANIFEST: &str = "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";

fn invoke(project: &Project, file: &str, name: &str, arguments: &[&str]) -> Value {
    project.counted_run(&[&[file, "--invoke", name, "--"], arguments].concat())
}

/// Each case is a function, its argument, and its result as a number and as the source writes it.
fn check_results(project: &Project, file: &str, cases: &[[&str; 4]]) {
    for [name, argument, number, text] in cases {
        let run = &invoke(project, file, name, &[argument])["run"];
        assert_eq!([&run["results"][0], &run["source_results"][0]], [number, text], "{name}({argument})");
    }
}

/// Runs each function that the server offers with arguments of 3, and gives `NAME RESULT` for each.
fn run_all_targets(project: &Project, file: &str) -> Vec<String> {
    let (mut client, uri) = (trusted(project, json!({})), project.uri(file));
    client.open(&uri, &std::fs::read_to_string(project.root.join(file)).unwrap());
    // The last function of each file is unused, and so gets its counts last, from the standalone build.
    client.titles_when(&uri, |titles| titles.last().is_some_and(|title| title.contains(" inst")));
    let mut results = Vec::new();
    for target in client.execute("irlens.runTargets", json!([{ "uri": uri }])).as_array().unwrap() {
        let Some(name) = target["invoke"].as_str() else { continue };
        let arguments = vec!["3"; target["parameters"].as_u64().unwrap() as usize];
        let result = client.execute("irlens.run", json!([{ "uri": uri, "invoke": name, "args": arguments }]));
        assert_eq!(result["warnings"], json!([]), "{name}");
        results.push(format!("{name} {}", result["run"]["source_results"][0].as_str().unwrap()));
    }
    results
}

#[test]
fn all_that_a_function_prints_arrives() {
    let c = "#include <stdio.h>\n\
        int greet(int n) { printf(\"one\\n\"); printf(\"two %d\\n\", n); printf(\"three\"); if (!n) __builtin_trap(); return n; }";
    let cpp = "#include <iostream>\nvoid greet(int n) { std::cout << \"one\\n\" << \"two \" << n << \"\\nthree\"; }";
    let project = Project::new(&[("a.c", c), ("b.cpp", cpp)]);
    for (file, argument) in [("a.c", "5"), ("a.c", "0"), ("b.cpp", "5")] {
        let report = project.counted_run(&[file, "--invoke", "greet", "--stdout", "out", "--", argument]);
        let printed = std::fs::read_to_string(project.root.join("out")).unwrap();
        assert_eq!(printed, format!("one\ntwo {argument}\nthree"), "{file}");
        let external = report["external"].as_array().unwrap();
        let flusher = external.iter().find(|body| body["name"] == "__stdio_exit").unwrap();
        assert_eq!(executed(flusher), [0; 4]);
    }
}

#[test]
fn every_c_function_that_is_offered_runs() {
    let text = r#"#include <stdio.h>
struct pair { int a, b; };
__attribute__((noinline)) static int ignoring(int ignored, int x) { return x * 7; }
static int write(int x) { puts("@write"); return x + 1; }
int outer(int x) { return ignoring(x, x) + write(x); }
struct pair both(int x) { return (struct pair){x, x}; }
static int one(void) { return 1; } static int two(void) { return 2; }
static inline int unused(int x) { return -x; }
"#;
    let project = Project::new(&[("a.c", text)]);
    assert_eq!(run_all_targets(&project, "a.c"), ["ignoring 21", "write 4", "outer 25", "one 1", "two 2", "unused -3"]);
    let output = project.run(&["run", "a.c", "--format", "json", "--invoke", "write", "--", "1"]);
    assert_eq!((output.stderr.as_str(), executed(function(&output.json(), "write"))[0]), ("@write\n", 1));
    assert_eq!(project.counted_run(&["a.c", "--invoke", "one", "--function", "one"])["run"]["within"], "one");
    project.assert_refused(&["run", "a.c", "--invoke", "both", "--", "1"], "write a function that takes numbers");
    project.assert_refused(&["run", "a.c", "--invoke", "nope"], "`nope` has no code to call");
}

#[test]
fn a_static_function_is_found_in_any_file_of_the_program() {
    let project = Project::new(&[
        ("a.c", "#include \"a.h\"\nstatic int own(void) { return 1; }\n"),
        ("a.h", "static inline int shared(void) { return 2; }\n"),
        ("b.c", "int own(void) { return 3; }\nstatic int other(void) { return 4; }\n"),
    ]);
    for (name, result) in [("own", "1"), ("shared", "2"), ("other", "4")] {
        assert_eq!(project.counted_run(&["a.c", "b.c", "--invoke", name])["run"]["results"], json!([result]));
    }
}

#[test]
fn every_cpp_function_that_is_offered_runs() {
    let text = "int scale(int x) { return 2 * x; }
double scale(double x) { return x / 2; }
unsigned scale(unsigned x, unsigned y) { return x * y; }
struct Box { int size; int get(); static int of(int x) { return x + 10; } };
int Box::get() { return size; }
template <class T> T twice(T x) { return x + x; }
namespace { int hidden(int x) { return twice(x) + 1; } }
inline int unused(int x) { return -x; }
";
    let project = Project::new(&[("a.cpp", text)]);
    assert_eq!(
        run_all_targets(&project, "a.cpp"),
        ["scale(int) 6", "scale(double) 1.5", "scale(unsigned, unsigned) 9", "Box::of 13", "hidden 7", "unused -3"]
    );
    project.assert_refused(&["run", "a.cpp", "--invoke", "scale", "--", "1"], "choose one of `scale(double)`");
    project.assert_refused(&["run", "a.cpp", "--invoke", "twice", "--", "1"], "is generic");
}

#[test]
fn every_rust_function_that_is_offered_runs_without_a_warning() {
    let library = "#![forbid(unsafe_code)]
mod shapes;
/// As `cargo new` writes it.
pub fn add(left: u64, right: u64) -> u64 { left + right }
pub fn length(text: &str) -> usize { text.len() }
pub fn twice<T: Copy>(x: T) -> [T; 2] { [x, x] }
#[cfg(test)]
fn testing() {}
pub struct Point;
impl Point {
    #[inline]
    fn unused(x: i32) -> i32 { -x }
}
";
    let shapes = "pub fn area(side: u32) -> u32 { side * side }\n";
    let project = Project::new(&[("Cargo.toml", MANIFEST), ("src/lib.rs", library), ("src/shapes.rs", shapes)]);
    assert_eq!(run_all_targets(&project, "src/lib.rs"), ["add 6", "Point::unused -3"]);
    for (file, name) in [(".", "shapes::area"), ("src/shapes.rs", "area")] {
        let output = project.run(&["run", file, "--format", "json", "--invoke", name, "--", "5"]);
        let report = output.json();
        assert_eq!((&report["run"]["results"], output.stderr.as_str()), (&json!(["25"]), ""));
        assert_eq!(executed(function(&report, "area")), [1, 2, 1, 0]);
        assert!(report["files"][0]["build"]["note"].is_null(), "{}", report["files"][0]["build"]);
    }
    project.assert_refused(&["run", ".", "--invoke", "length", "--", "a"], "takes `&str`, which no argument can spell");
    project.assert_refused(&["run", ".", "--invoke", "twice", "--", "1"], "is generic");
    project.assert_refused(&["run", ".", "--invoke", "testing"], "leaves it out");
    assert_eq!(std::fs::read_to_string(project.root.join("src/lib.rs")).unwrap(), library);
}

#[test]
fn values_are_written_as_c_types_them() {
    let text = "#include <stdbool.h>\n#include <stdint.h>\n#include <stdlib.h>
unsigned doubled(unsigned x) { return 2 * x; }
uint64_t less(const uint64_t x) { return x - 1; }
int widened(signed char x) { return x; }
uint8_t byte(uint8_t x) { return x + 1; }
bool negated(bool x) { return !x; }
char next(char x) { return x + 1; }
char *same(char *x) { return x; }
int quit(int status) { exit(status); }
";
    let project = Project::new(&[("a.c", text)]);
    let cases = [
        ["doubled", "2000000000", "4000000000", "4000000000"],
        ["less", "0", "18446744073709551615", "18446744073709551615"],
        ["widened", "0xff", "-1", "-1"],
        ["byte", "199", "200", "200"],
        ["negated", "false", "1", "true"],
        ["next", "'a'", "98", "'b'"],
        ["next", "9", "10", "'\\n'"],
        ["same", "0x80000000", "2147483648", "0x80000000"],
        ["same", "null", "0", "null"],
    ];
    check_results(&project, "a.c", &cases);
    assert!(project.run(&["run", "a.c", "--invoke", "next", "--", "a"]).stdout.contains("It returned 'b'."));
    project.assert_refused(&["run", "a.c", "--invoke", "byte", "--", "256"], "`256`, does not fit in 8 bits");
    project.assert_refused(&["run", "a.c", "--invoke", "negated", "--", "2"], "is neither `true` nor `false`");
    let run = &invoke(&project, "a.c", "quit", &["-1"])["run"];
    assert_eq!((&run["exit_status"], &run["partial"]), (&json!(-1), &json!(false)));
}

#[test]
fn values_are_written_as_rust_types_them() {
    let text = "type Count = u32;
#[no_mangle]
pub extern \"C\" fn doubled(x: Count) -> Count { 2 * x }
fn less(x: i8) -> i8 { x.wrapping_sub(1) }
fn is_upper(x: char) -> bool { x.is_uppercase() }
fn letter(x: bool) -> char { if x { 'é' } else { 'e' } }
";
    let cases = [
        ["doubled", "2000000000", "4000000000", "4000000000"],
        ["less", "-128", "127", "127"],
        ["is_upper", "É", "1", "true"],
        ["letter", "true", "233", "'é'"],
    ];
    check_results(&Project::new(&[("a.rs", text)]), "a.rs", &cases);
}

/// A million calls fit the default of 10,000,000,000 if a thousandth of them fit a thousandth of it.
#[test]
fn fuel_is_not_spent_on_what_a_switch_skips() {
    let text = "#include <stdio.h>\n\
        int print(int n) { char text[64]; int sum = 0; while (n--) sum += snprintf(text, 64, \"%d: %s\", 999999, \"word\"); return sum; }";
    let project = Project::new(&[("a.c", text)]);
    for within in [&[][..], &["--function", "print"]] {
        let run = [&["a.c", "--fuel", "10000000", "--invoke", "print"], within, &["--", "1000"]].concat();
        assert_eq!(project.counted_run(&run)["run"]["results"], json!([(1000 * "999999: word".len()).to_string()]));
    }
}

#[test]
fn the_function_that_is_looked_at_is_preselected() {
    let text = "int f(int x) { return x; }\nint f(int x, int y) {\n  return x + y;\n}\n";
    let project = Project::new(&[("a.cpp", text)]);
    let (mut client, uri) = (trusted(&project, json!({})), project.uri("a.cpp"));
    client.open(&uri, text);
    settled(&mut client, &uri);
    let targets = client.execute("irlens.runTargets", json!([{ "uri": uri, "at": { "uri": uri, "line": 2 } }]));
    let expected = json!([
        { "invoke": "f(int)", "signature": "(i32) -> i32", "parameters": 1, "sourceSignature": "(int)" },
        {
            "invoke": "f(int, int)", "signature": "(i32, i32) -> i32", "parameters": 2,
            "sourceSignature": "(int, int)", "preselected": true,
        },
    ]);
    assert_eq!(targets, expected);
}
