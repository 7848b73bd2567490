//! Extreme inputs get their counts, and those past a limit get a refusal that names it.

use std::fs::File;

use serde_json::json;

use crate::support::{Client, Project, assemble, four_counts, function, functions, names};

const DEEP: usize = 100_000;

fn module(locals: usize, code: &str) -> String {
    format!("(module (memory 1) (func $f (param i32) (local {}) {code}))", "i32 ".repeat(locals))
}

/// Each local gets a sum, and after `between` is used as an address.
fn addresses_across(locals: usize, between: &str) -> String {
    let sums = (1..=locals).map(|local| format!("local.get 0 local.get 0 i32.add local.set {local}\n"));
    let loads = (1..=locals).map(|local| format!("local.get {local} i32.load drop\n"));
    module(locals, &sums.chain([between.to_owned()]).chain(loads).collect::<String>())
}

/// Such functions overflow the stack or the memory of a plain SSA builder.
#[track_caller]
fn check_cliff(text: &str, expected: [usize; 4]) {
    let project = Project::new(&[("a.wat", text)]);
    project.write("b.wasm", assemble(text));
    let report = project.report(&["--details"]);
    assert_eq!(names(&report), ["f", "f"]);
    for entry in functions(&report) {
        assert_eq!(four_counts(entry), expected.map(|count| count as u64));
        assert!(entry["details"].is_object() != entry["details_reason"].is_string());
    }
}

#[test]
fn a_long_chain_of_blocks() {
    check_cliff(&module(0, &"block end ".repeat(DEEP)), [DEEP + 2, 0, 0, 0]);
}

#[test]
fn nested_loops() {
    let code = "loop ".repeat(DEEP) + &"local.get 0 br_if 0 end ".repeat(DEEP);
    check_cliff(&module(0, &code), [3 * DEEP + 2, 0, 0, 0]);
}

#[test]
fn a_switch_over_nested_blocks() {
    let labels: String = (0..DEEP).map(|depth| format!("{depth} ")).collect();
    let code = format!("{} local.get 0 br_table {labels} {}", "block ".repeat(DEEP), "end ".repeat(DEEP));
    check_cliff(&module(0, &code), [DEEP + 2, 0, 0, 0]);
}

#[test]
fn many_locals_across_many_blocks_or_edges() {
    check_cliff(&addresses_across(10_000, &"block end ".repeat(10_000)), [10_002, 20_000, 0, 10_000]);
    let table = format!("block local.get 0 br_table {} end ", "0 ".repeat(10_000));
    check_cliff(&addresses_across(1_000, &table), [3, 2_000, 0, 1_000]);
}

#[test]
fn deeply_folded_text() {
    check_cliff(&module(0, &("(block ".repeat(DEEP) + &")".repeat(DEEP))), [DEEP + 2, 0, 0, 0]);
    let address = format!("{}(local.get 0){}", "(i32.clz ".repeat(DEEP), ")".repeat(DEEP));
    check_cliff(&module(0, &format!("(drop (i32.load {address}))")), [2, DEEP + 1, 0, DEEP]);
}

#[test]
fn too_many_blocks_by_locals_fail_one_function() {
    let text =
        addresses_across(40_000, &"local.get 0 br_if 0 ".repeat(60_000)).replace("(memory 1)", "(memory 1) (func $g)");
    let project = Project::new(&[]);
    project.write("a.wasm", assemble(&text));
    let output = project.run(&["report", "--format", "json"]);
    assert!(output.stderr.contains("`f`: too large to measure: its blocks times its locals"), "{}", output.stderr);
    assert_eq!((output.status, four_counts(function(&output.json(), "g"))), (2, [2, 0, 0, 0]));
}

#[test]
fn a_file_over_the_limit_is_refused_unread() {
    let project = Project::new(&[("good.wat", "(func $good)"), ("artifact/a.c", "void f(void) {}")]);
    for (name, limit) in [("a.wasm", 1024), ("a.wat", 1024), ("a.c", 64), ("a.rs", 64)] {
        // A hole, which takes no room on disk.
        File::create(project.root.join(name)).unwrap().set_len((limit << 20) + 1).unwrap();
        project.assert_refused(&["report", name], &format!("{name}: too large: it has {} bytes", (limit << 20) + 1));
        project.assert_refused(&["report", name], &format!(" is {limit} MiB"));
    }
    let output = project.run(&["report", "--no-build", "--format", "json"]);
    assert_eq!((names(&output.json()), output.stderr.matches("too large").count()), (vec!["f", "good"], 4));

    project.write("artifact/irlens.toml", "artifacts = [\"../a.wasm\"]");
    project.assert_refused(&["report", "artifact"], "a.wasm: too large");
}

#[test]
fn a_buffer_over_the_limit_gets_a_message() {
    let project = Project::new(&[]);
    let (mut client, uri) = (Client::start(&project), project.uri("a.c"));
    let document = json!({ "uri": uri, "languageId": "c", "version": 1, "text": "void f(void) {}SPACE" });
    let open = json!({ "jsonrpc": "2.0", "method": "textDocument/didOpen", "params": { "textDocument": document } });
    client.send_raw(open.to_string().replace("SPACE", &" ".repeat(64 << 20)).as_bytes());
    assert!(client.next("window/showMessage")["message"].as_str().unwrap().contains("a.c is too large"));
    assert_eq!(client.titles(&uri), [""; 0]);
}

#[test]
fn what_is_nested_too_deeply_is_refused() {
    let nested = |open: &str, inner: &str, close: &str| open.repeat(5_000) + inner + &close.repeat(5_000);
    let project = Project::new(&[
        ("component.wat", &nested("(component ", "", ")")),
        ("quote.wast", r#"(module quote "(module quote \"(func)\")")"#),
        ("functions.rs", &(nested("fn f() {\n", "", "}") + "fn last() {}")),
        ("namespaces.cpp", &nested("namespace n {", "void f() {}", "}")),
    ]);
    project.assert_refused(&["report", "component.wat"], "nesting too deep");
    project.assert_refused(&["report", "quote.wast"], "not another `quote`");
    project.assert_refused(&["report", "--no-build", "namespaces.cpp"], "more than 256 scopes");
    let output = project.run(&["report", "--no-build", "--format", "json", "functions.rs"]);
    assert!(output.stderr.contains("functions.rs:258: nested too deeply"), "{}", output.stderr);
    assert_eq!(names(&output.json()).last(), Some(&"last"));
}

#[test]
fn a_symbol_that_would_demangle_without_end_stays_as_it_is() {
    let doublings: String = ('1'..='9').chain('A'..='Z').map(|last| format!("S_IS{last}_S{last}_E")).collect();
    let symbols = [
        format!("_Z1f1AI1BS_E{doublings}"),
        format!("_Z1f{}i", "P".repeat(50_000)),
        format!("_RINvC1a1b{}uE", "R".repeat(50_000)),
    ];
    let text: String = symbols.iter().map(|symbol| format!("(func ${symbol})")).collect();
    assert!(names(&Project::new(&[("a.wat", &text)]).report(&[])) == symbols);
}
