//! Programs that are built, linked and run, and modules that are counted in Node.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Project, case, executed, function};
use crate::{compile, settled, tool, trusted};

const PRODUCT: &str = r#"#include <stdio.h>
#include <stdlib.h>
KEEP void product(int n, const double *a, const double *b, double *c) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}
int main(int argc, char **argv) {
    int n = atoi(argv[1]);
    double a[n * n], c[n * n];
    for (int i = 0; i < n * n; i++) a[i] = i;
    product(n, a, a, c);
    printf("%d\n", (int)c[n]);
    return 3;
}
"#;

fn product(keep: &str) -> Project {
    Project::new(&[("product.c", &PRODUCT.replace("KEEP", keep))])
}

fn line(report: &Value, number: u64) -> &Value {
    let is_wanted = |line: &&Value| line["line"] == number && line["path"] == report["files"][0]["path"];
    report["run"]["lines"].as_array().unwrap().iter().find(is_wanted).unwrap()
}

/// Instruments the file that `options` start with, and calls it through the documented script.
fn profile_in_node(project: &Project, options: &[&str], call: &[&str]) -> Value {
    assert_eq!(project.run(&[&["instrument", "-o", "counting.wasm"], options].concat()).status, 0);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/profile.mjs");
    let node =
        Command::new("node").args([script, "counting.wasm"]).args(call).current_dir(&project.root).output().unwrap();
    assert!(node.status.success(), "{}", String::from_utf8_lossy(&node.stderr));
    project.write("a.profile", node.stdout);
    project.run(&["report", "--format", "json", "--profile", "a.profile", options[0]]).json()
}

#[test]
fn a_matrix_product_executes_two_flops_for_each_term() {
    let project = product("__attribute__((noinline))");
    for n in [1, 7, 100] {
        let report = project.counted_run(&["product.c", "--", &n.to_string()]);
        assert_eq!(function(&report, "product")["executed"]["flops_64"], 2 * n * n * n);
        assert_eq!(line(&report, 8)["flops_64"], 2 * n * n * n);
        assert_eq!((executed(function(&report, "product"))[0], &report["run"]["exit_status"]), (1, &json!(3)));
    }
    // Row 1 times column 0 of [[0, 1], [2, 3]].
    assert_eq!(project.run(&["run", "product.c", "--", "2"]).stderr, "6\n");
    let within = project.counted_run(&["product.c", "--function", "product", "--", "7"]);
    assert_eq!(within["run"]["totals"], function(&within, "product")["executed"]);
}

#[test]
fn inlined_code_counts_on_its_own_lines() {
    let project = product("static");
    let report = project.counted_run(&["product.c", "--", "7"]);
    assert_eq!(line(&report, 8)["flops_64"], 2 * 7 * 7 * 7);
    let own_lines = report["run"]["lines"].as_array().unwrap().iter();
    let own_lines = own_lines.filter(|line| line["path"] == "product.c" && line["line"].as_u64() <= Some(11));
    assert_eq!(
        function(&report, "product")["executed_inline"],
        own_lines.map(|line| line["insts"].as_u64().unwrap()).sum::<u64>()
    );
    assert_eq!(function(&report, "product").get("executed"), None);
    project.assert_refused(&["run", "product.c", "--function", "product"], "since it was inlined");
}

#[test]
fn several_files_link_and_what_is_missing_is_named() {
    let project = Project::new(&[
        ("main.c", "int triple(int); int main(void) { return triple(2); }"),
        ("util.c", "int triple(int x) { return 3 * x; }"),
        (
            "sum.cpp",
            "#include <vector>\nnamespace n { long sum(int k) { std::vector<long> v(k, 2); long s = 0; for (long x : v) s += x; return s; } }",
        ),
    ]);
    project.assert_refused(&["run", "main.c"], "nothing defines `triple`");
    project.assert_refused(&["run", "util.c"], "it has no `main`");
    assert_eq!(project.counted_run(&["main.c", "util.c"])["run"]["exit_status"], 6);
    assert_eq!(project.counted_run(&["util.c", "--invoke", "triple", "--", "-4"])["run"]["results"], json!(["-12"]));
    assert_eq!(project.counted_run(&["sum.cpp", "--invoke", "n::sum", "--", "9"])["run"]["results"], json!(["18"]));
    project.write("irlens.toml", "[clang]\nlink = [\"main.c\", \"util.c\"]");
    assert_eq!(executed(function(&project.counted_run(&["main.c"]), "triple")), [1, 2, 2, 0]);
    assert_eq!(project.counted_run(&["util.c", "--invoke", "triple", "--", "1"])["run"]["results"], json!(["3"]));
}

#[test]
fn a_program_links_as_it_does_for_its_author() {
    let main = "#include <time.h>\nint level; __attribute__((weak)) int choice(void) { return 1; } int stored(void);\n\
        int main(void) { return level + choice() + stored() + (clock() < 0); }";
    let project = Project::new(&[
        ("main.c", main),
        ("strong.c", "int choice(void) { return 2; }"),
        ("plugin.c", "extern int level; __attribute__((constructor)) static void add(void) { level += 10; }"),
        ("other.c", "int main(void) { return 99; }"),
        ("stored.c", "int stored(void) { return 30; }"),
        ("posix.c", "#include <sys/wait.h>\nint main(void) { return wait(0); }"),
        ("irlens.toml", "clang.link = [\"other.c\", \"plugin.c\", \"stored.o\"]"),
    ]);
    compile(&project, &tool("clang"), "--target=wasm32-wasi -O2 -c stored.c");
    assert_eq!(project.counted_run(&["main.c", "strong.c"])["run"]["exit_status"], 10 + 2 + 30);
    project.assert_refused(&["run", "posix.c"], "'sys/wait.h' file not found");
}

#[test]
fn a_restriction_says_which_calls_were_inlined() {
    let text = "static int square(int x) { return x * x; }\nint (*volatile pointer)(int) = square;\n\
        int main(int argc, char **argv) { return square(argc) + pointer(2); }";
    let report = Project::new(&[("a.c", text)]).counted_run(&["a.c", "--function", "square"]);
    assert_eq!(executed(function(&report, "square"))[0], 1);
    assert!(report["run"]["warnings"][0].as_str().unwrap().contains("also inlined into"), "{}", report["run"]);
}

#[test]
fn a_profile_is_read_against_the_source_that_was_instrumented() {
    let project = Project::new(&[
        ("a.c", "int main(void) { return 3; }"),
        ("irlens.toml", "clang.target = \"wasm32-unknown-unknown\""),
    ]);
    assert_eq!(executed(function(&profile_in_node(&project, &["a.c"], &["main", "0", "0"]), "main"))[0], 1);
    project.write("a.c", "int main(void) { return 4; }");
    project.assert_refused(&["report", "--profile", "a.profile", "a.c"], "of another module");
}

#[test]
fn a_cargo_package_runs_its_binary_or_an_export() {
    let library = "#[inline(never)]\npub fn cube(x: f32) -> f32 {\n    x * x * x\n}\n\
        #[unsafe(no_mangle)]\npub extern \"C\" fn cubed(x: f32) -> f32 { cube(x) }\n";
    let main =
        "use std::hint::black_box;\nfn main() { for i in 0..black_box(10) { black_box(app::cube(i as f32)); } }\n";
    let manifest = "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
    let project = Project::new(&[("Cargo.toml", manifest), ("src/lib.rs", library), ("src/main.rs", main)]);
    for named in [".", "src/main.rs", "src/lib.rs"] {
        let report = project.counted_run(&[named]);
        assert_eq!(executed(function(&report, "cube")), [10, 20, 20, 0], "{named}");
        assert_eq!(function(&report, "cube")["executed"]["flops_32"], 20);
    }
    assert_eq!(project.counted_run(&["src/lib.rs", "--invoke", "cubed", "--", "3"])["run"]["results"], json!(["27.0"]));
    assert!(!project.root.join("target").exists());
}

#[test]
fn a_module_built_elsewhere_is_listed_under_its_source() {
    let project = product("__attribute__((noinline))");
    compile(&project, &tool("clang"), "--target=wasm32-wasi -O2 -g -c product.c");
    compile(&project, &tool("clang"), "--target=wasm32-wasi product.o -o app.wasm");
    for named in [&["app.wasm"][..], &["app.wasm", "product.c"]] {
        let report = project.counted_run(&[named, &["--", "5"]].concat());
        assert_eq!(report["files"][0]["path"], *named.last().unwrap());
        let is_product = |line: &&Value| line["path"] == "product.c" && line["line"] == 8;
        assert_eq!(report["run"]["lines"].as_array().unwrap().iter().find(is_product).unwrap()["flops_64"], 250);
    }
    project.assert_refused(&["run", "product.o"], "it is an object");

    let printed = |arguments: &[&str]| project.run(arguments).stdout;
    let commands = [
        &["run", "app.wasm", "--", "5"][..],
        &["run", "app.wasm", "product.c", "--", "5"],
        &["show", "app.wasm", "product"],
    ];
    assert!(commands.iter().all(|arguments| printed(arguments).contains("sum += a[")));
    project.write("product.c", format!("\n{PRODUCT}"));
    assert!(commands.iter().all(|arguments| !printed(arguments).contains("for (int k")));
    assert!(printed(commands[1]).contains("Stale: the source has changed"));
}

#[test]
fn a_run_of_buffers_goes_stale_with_any_file_of_the_program() {
    let (main, util) =
        ("int triple(int);\nint main(void) { return triple(2); }\n", "int triple(int x) { return 3 * x; }\n");
    let project = Project::new(&[("main.c", main), ("util.c", util), ("irlens.toml", "clang.link = [\"util.c\"]")]);
    let (mut client, main_uri, util_uri) = (trusted(&project, json!({})), project.uri("main.c"), project.uri("util.c"));
    client.open(&main_uri, main);
    client.open(&util_uri, &util.replace('3', "5"));
    let result = client
        .request("workspace/executeCommand", json!({ "command": "irlens.run", "arguments": [{ "uri": main_uri }] }));
    assert_eq!(result["run"]["exit_status"], 10);
    assert!(settled(&mut client, &util_uri)[0].ends_with(" · ran 1× · 2 executed"));
    assert!(settled(&mut client, &main_uri)[0].ends_with(" · ran 1× · 2 executed"));
    client.set_text(&util_uri, util);
    assert!(client.titles(&main_uri)[0].ends_with(" · ran 1× · 2 executed · stale run"));
}

#[test]
fn node_counts_what_the_embedded_engine_does() {
    let project = Project::new(&[("a.wat", &case("executed.wat"))]);
    let report = profile_in_node(&project, &["a.wat"], &["pick_each", "5"]);
    assert_eq!(executed(function(&report, "pick")), [5, 13, 19, 0]);
    assert_eq!(report["files"], project.counted_run(&["a.wat", "--invoke", "pick_each", "--", "5"])["files"]);
    let trapped = profile_in_node(&project, &["a.wat"], &["divide", "0"]);
    assert_eq!((executed(function(&trapped, "divide")), &trapped["run"]["partial"]), ([1, 1, 8, 0], &json!(true)));
}

#[test]
fn an_exception_ends_a_restricted_call() {
    let text = r#"(module (tag $e)
      (func $leaf (drop (i32.const 1)))
      (func $thrower (call $leaf) (throw $e))
      (func $outer (export "outer") (try (do (call $thrower)) (catch $e (call $leaf))) (call $leaf)))"#;
    let project = Project::new(&[("a.wat", text)]);
    // Entry, try, catch, after the try, exit.
    assert_eq!(executed(function(&profile_in_node(&project, &["a.wat"], &["outer"]), "outer")), [1, 5, 3, 3]);
    assert_eq!(
        executed(function(&profile_in_node(&project, &["a.wat", "--function", "thrower"], &["outer"]), "leaf")),
        [1, 2, 1, 0]
    );
}
