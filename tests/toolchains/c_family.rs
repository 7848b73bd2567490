//! C and C++, compiled by clang.

use serde_json::json;

use crate::support::{Project, assert_same_bodies, case, four_counts, function, functions};
use crate::{compile, settled, states, tool, tree, trusted};

fn with_cases(names: &[&str]) -> Project {
    let project = Project::new(&[]);
    names.iter().for_each(|name| project.write(name, case(&format!("c/{name}"))));
    project
}

#[test]
fn functions_that_vanish_have_a_state_and_counts() {
    let project = with_cases(&["vanishing.c", "vanishing.h"]);
    let before = tree(&project.root);
    let report = project.report(&[]);
    let found = states(&report);
    let expected = [
        "unused_static not_emitted standalone",
        "once inlined standalone",
        "unused_si not_emitted standalone",
        "c99_inline not_emitted standalone",
        "forced inlined standalone",
        "multi_line measured",
        "get_a measured",
        "get_b measured",
        "get_c measured",
        "fp measured",
        "main measured",
    ];
    assert!(expected.iter().all(|state| found.iter().any(|found| found == state)), "{found:#?}");
    assert!(functions(&report).iter().all(|function| function["counts"].is_object()), "{found:#?}");
    assert_eq!(function(&report, "once")["inlined_into"], json!(["multi_line"]));
    assert_eq!([&function(&report, "multi_line")["line"], &function(&report, "get_b")["line"]], [11, 18]);
    // x + 5 is a constant and an add.
    assert_eq!(four_counts(function(&report, "unused_si")), [2, 2, 0, 0]);
    assert_eq!(report["files"][0]["build"]["optimization"], "O2");
    assert_eq!(tree(&project.root), before);
}

#[test]
fn measured_functions_have_the_counts_of_a_plain_compile() {
    let project = with_cases(&["vanishing.c", "vanishing.h", "templates.cpp"]);
    for (file, flags) in [("vanishing.c", "-O2"), ("templates.cpp", "-O2 -fwasm-exceptions")] {
        compile(&project, &tool("clang"), &format!("--target=wasm32-wasi {flags} -c {file} -o ../plain.o"));
        let (report, plain) = (project.report(&[file]), project.report(&["../plain.o"]));
        assert_same_bodies(&report, &plain);
        if file == "vanishing.c" {
            ["multi_line", "same2", "get_c"]
                .iter()
                .for_each(|name| assert_eq!(function(&report, name)["counts"], function(&plain, name)["counts"]));
        }
    }
}

#[test]
fn templates_overloads_and_handlers() {
    let report = with_cases(&["templates.cpp"]).report(&[]);
    let instances = function(&report, "twice")["instances"].as_array().unwrap();
    let mut names: Vec<_> = instances.iter().map(|instance| instance["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(names, ["double twice<double>(double)", "int twice<int>(int)"]);
    assert!(states(&report).contains(&"never not_emitted without counts".to_owned()));
    let overloads: Vec<_> = functions(&report).into_iter().filter(|function| function["name"] == "W::out").collect();
    assert_eq!([&overloads[0]["signature"], &overloads[1]["signature"]], ["(int) const", "(double) const"]);
    assert_ne!(overloads[0]["counts"], overloads[1]["counts"]);
    // Once in the `try`, and twice in the `catch` that would vanish without exceptions.
    assert!(four_counts(function(&report, "tc"))[2] >= 3);
    assert!(functions(&report).iter().all(|function| !function["name"].as_str().unwrap().contains("operator")));
}

#[test]
fn the_hosts_headers_stand_in_and_are_labelled() {
    let project = with_cases(&["posix.c"]);
    let report = project.report(&[]);
    assert_eq!(report["files"][0]["build"]["target"], "wasm32-unknown-unknown");
    assert!(report["files"][0]["build"]["note"].as_str().unwrap().contains("host's headers"));
    let (mut client, uri) = (trusted(&project, json!({})), project.uri("posix.c"));
    client.open(&uri, &case("c/posix.c"));
    assert!(settled(&mut client, &uri)[0].ends_with(" · approximate"));
}

#[test]
fn flags_come_from_the_compilation_database_and_the_configuration() {
    let source =
        "#include \"limit.h\"\nint f(int x) { return x + FROM_HEADER + FROM_COMMAND + FROM_RESPONSE + FROM_TOML; }";
    let project = Project::new(&[
        ("a.c", source),
        ("b.c", source),
        ("include dir/limit.h", "#define FROM_HEADER 1"),
        ("flags.rsp", "-DFROM_RESPONSE=1"),
        ("irlens.toml", "[clang]\nflags = [\"-DFROM_TOML=-3\"]\noptimization = \"Os\""),
    ]);
    let database = json!([
        { "directory": project.root, "file": "a.c", "command": "gcc -I'include dir' -DFROM_COMMAND=1 @flags.rsp -march=native -fPIC -flto -MD -c a.c" },
        { "directory": project.root, "file": "b.c", "arguments": ["cc", "-I", "include dir", "-DFROM_COMMAND=2", "@flags.rsp", "-m64", "b.c"] },
    ]);
    project.write("build/compile_commands.json", database.to_string());
    let before = tree(&project.root);
    let report = project.report(&[]);
    // In `a.c` the constants sum to nothing, and in `b.c` to one.
    assert_eq!(functions(&report).into_iter().map(four_counts).collect::<Vec<_>>(), [[2, 0, 0, 0], [2, 2, 0, 0]]);
    assert_eq!(report["files"][0]["build"]["optimization"], "Os");
    assert_eq!(tree(&project.root), before);
}

#[test]
fn a_headers_template_has_the_instances_of_every_file() {
    let user = |ty: &str| format!("#include \"t.hpp\"\n{ty} use({ty} x) {{ return twice(x) + twice(1); }}");
    let header = "template<class T> __attribute__((noinline)) T twice(T x) { return x + x; }";
    let report = Project::new(&[("t.hpp", header), ("a.cpp", &user("float")), ("b.cpp", &user("double"))]).report(&[]);
    assert_eq!(function(&report, "twice")["instances"].as_array().unwrap().len(), 3);
    assert_eq!(report["totals"]["functions"], 5);
}

#[test]
fn line_directives_do_not_mislead() {
    for directive in ["#line 1", "#line 40", "#line 500 \"gen.y\""] {
        let source = format!("int a(int x) {{ return x + 1; }}\n\n{directive}\nint b(int x) {{ return (x + 1) ^ 5; }}");
        let report = Project::new(&[("a.c", &source)]).report(&[]);
        assert_eq!(functions(&report).into_iter().map(four_counts).collect::<Vec<_>>(), [[2, 2, 0, 0], [2, 4, 0, 0]]);
    }
}

#[test]
fn a_function_that_a_typo_hides_from_the_grammar_keeps_its_lens() {
    let source = "int a(int x) { return x; }\nint b(int x) { return x + 1; }\n";
    let project = Project::new(&[("a.c", source)]);
    let (mut client, uri) = (trusted(&project, json!({})), project.uri("a.c"));
    client.open(&uri, source);
    settled(&mut client, &uri);
    for typo in [source.replacen(')', "", 1), source.replacen("return", "/* return", 1)] {
        client.set_text(&uri, &typo);
        assert_eq!(client.titles(&uri)[1], "1: 2 blocks · 2 insts · 0 calls · 0 addr ops · stale");
    }
}

#[test]
fn a_compile_error_is_reported_once_and_spares_other_files() {
    let project = Project::new(&[("bad.c", "int f(void) {\n  return nope;\n}"), ("good.c", "void g(void) {}")]);
    let output = project.run(&["report", "--format", "json"]);
    assert_eq!(
        (output.status, output.problems().as_str()),
        (2, "error: bad.c:2: use of undeclared identifier 'nope'\n")
    );
    assert_eq!(states(&output.json()), ["f failed without counts", "g measured"]);
}

#[cfg(unix)]
#[test]
fn an_unsaved_header_reaches_the_files_that_include_it_also_behind_a_link() {
    let header = "static inline int step(int x) { return x + STEP; }\n";
    let source = "#define STEP 1\n#include \"step.h\"\nint next(int x) { return step(x); }\n";
    let project = Project::new(&[("real/step.h", header), ("real/next.c", source), ("irlens.toml", "")]);
    std::os::unix::fs::symlink(project.root.join("real"), project.root.join("link")).unwrap();
    let (header_uri, source_uri) = (project.uri("link/step.h"), project.uri("link/next.c"));
    let mut client = trusted(&project, json!({ "build": { "debounceMs": 0 } }));
    client.open(&header_uri, header);
    client.open(&source_uri, source);
    assert_eq!(settled(&mut client, &source_uri), ["2: 2 blocks · 2 insts · 0 calls · 0 addr ops"]);

    client.set_text(&header_uri, &header.replace("x + STEP", "(x + STEP) ^ 5"));
    assert_eq!(settled(&mut client, &source_uri), ["2: 2 blocks · 4 insts (+2) · 0 calls · 0 addr ops"]);
    // Its own baseline may still have to be built, so the delta can follow the counts.
    let expected = ["0: 2 blocks · 4 insts (+2) · 0 calls · 0 addr ops · inlined into next"];
    client.titles_when(&header_uri, |titles| titles == expected);
    assert_eq!(std::fs::read_to_string(project.root.join("real/step.h")).unwrap(), header);
    assert_eq!(four_counts(function(&client.execute("irlens.workspaceMetrics", json!([])), "next")), [2, 4, 0, 0]);
}

#[test]
fn a_long_table_and_deep_nesting_get_their_counts_and_details() {
    let entries: String = (0..65_000).map(|entry| format!("{},\n", entry * 7 % 1000)).collect();
    let branches: String = (0..1000).map(|case| format!("if (p[{case}]) g({case}); else ")).collect();
    let project = Project::new(&[
        ("table.c", &format!("int at(int i) {{ static const int t[] = {{ {entries} }}; return t[i]; }}")),
        ("branches.c", &format!("void g(int);\nvoid choose(int *p) {{ {branches}; }}")),
        ("brackets.c", &format!("int deep(int x) {{ return {}x + 1{}; }}", "(".repeat(20_000), ")".repeat(20_000))),
    ]);
    let output = project.run(&["report", "--details", "--format", "json"]);
    let report = output.json();
    // A shift and an add with a constant each, and the load.
    assert_eq!(four_counts(function(&report, "at")), [2, 5, 0, 2]);
    assert_eq!(function(&report, "choose")["source"]["branches"], 1000);
    assert!(["at", "choose"].iter().all(|name| function(&report, name)["details"].is_object()));
    // That is past clang's own limit.
    assert!(output.stderr.contains("brackets.c:1: bracket nesting level exceeded"), "{}", output.stderr);
    assert_eq!(function(&report, "deep")["source"]["ops"], 1);
}
