//! `--base REV`, on real git repositories.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, changes, sized};
use crate::{commit, committed, compile, git, tool, tree};

const MANIFEST: &str = "[package]\nname = \"p\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";

/// It must leave the working tree and `.git` as they were.
fn since_head(project: &Project) -> Value {
    let before = tree(&project.root);
    let diff = project.diff(&["--base", "HEAD"]);
    assert!(before == tree(&project.root));
    diff
}

fn note<'a>(diff: &'a Value, name: &str) -> &'a Value {
    &diff["functions"].as_array().unwrap().iter().find(|function| function["name"] == name).unwrap()["note"]
}

/// An edit, a rename, a move and an untracked file. `function` writes one with 2 insts, or with 4.
fn check_language(extension: &str, function: impl Fn(&str, u32, bool) -> String) {
    let [a, b, c] = ["a", "b", "c"].map(|name| format!("{name}.{extension}"));
    let old = function("edited", 1, false) + &function("before", 2, false) + &function("moved", 3, false);
    let project = committed(&[(&a, &old), (&b, &function("kept", 4, true)), (".gitattributes", "* export-ignore")]);
    assert_eq!(changes(&since_head(&project)), [""; 0]);
    project.write(&a, function("moved", 3, false) + &function("after", 2, false) + &function("edited", 1, true));
    project.write(&c, function("untracked", 5, true));
    git(&project, &format!("mv {b} renamed.{extension}"));
    let diff = since_head(&project);
    let mut found = changes(&diff);
    found.sort();
    let expected = [
        format!("added {a} after null 2"),
        format!("added {c} untracked null 4"),
        format!("changed {a} edited 2 4"),
        format!("removed {a} before 2 null"),
    ];
    assert_eq!((found, &diff["notes"]), (expected.to_vec(), &json!([])));
}

#[test]
fn a_unique_name_holds_through_a_new_parameter_type() {
    let overloads = "int g(int x) { return x + 2; }\nint g(int x, int y) { return x + y; }\n";
    let project = committed(&[("a.cpp", &format!("int f(int x) {{ return x + 1; }}\n{overloads}"))]);
    project.write("a.cpp", format!("{overloads}int f(unsigned x) {{ return (x + 1) ^ 9; }}\n"));
    assert_eq!(changes(&since_head(&project)), ["changed a.cpp f 2 4"]);
}

#[test]
fn wat() {
    check_language("wat", |name, _, is_large| sized(name, if is_large { 4 } else { 2 }));
}

#[test]
fn c() {
    check_language("c", |name, n, is_large| {
        format!("int {name}(int x) {{ return (x + {n}){}; }}\n", if is_large { " ^ 9" } else { "" })
    });
}

#[test]
fn rust() {
    check_language("rs", |name, n, is_large| {
        format!("#[no_mangle] pub fn {name}(x: i32) -> i32 {{ (x + {n}){} }}\n", if is_large { " ^ 9" } else { "" })
    });
}

#[test]
fn a_callee_that_is_no_longer_inlined_is_no_win() {
    let in_c =
        "ATTRIBUTE static int step(int x) { return (x * x + 3) ^ (x >> 2); }\nint f(int x) { return step(x) + 1; }";
    let in_rust = "ATTRIBUTE fn step(x: i32) -> i32 { (x * x + 3) ^ (x >> 2) }\n#[no_mangle] pub fn f(x: i32) -> i32 { step(x) + 1 }";
    for (path, text, attribute, callee) in
        [("a.c", in_c, "__attribute__((noinline))", "step"), ("src/lib.rs", in_rust, "#[inline(never)]", "p::step")]
    {
        let project = committed(&[(path, &text.replace("ATTRIBUTE", "")), ("Cargo.toml", MANIFEST)]);
        project.write(path, text.replace("ATTRIBUTE", attribute));
        let diff = since_head(&project);
        assert_eq!(*note(&diff, "f"), format!("{callee} no longer inlined"));
        assert_eq!(note(&diff, "step"), "was inlined, now measured");
    }
}

#[test]
fn overloads_and_trait_methods_stay_apart_in_saved_reports_too() {
    let in_cpp = ["int f(int x) { return x + 1; }\n", "int f(unsigned x) { return (x + 2)MORE; }\n"];
    let in_rust = [
        "pub struct S; pub trait A { fn f(x: i32) -> i32; } impl A for S { #[inline(never)] fn f(x: i32) -> i32 { x + 1 } }\n",
        "pub trait B { fn f(x: i32) -> i32; } impl B for S { #[inline(never)] fn f(x: i32) -> i32 { (x + 2)MORE } }\n",
    ];
    for (path, [first, second], name) in [("a.cpp", in_cpp, "f"), ("a.rs", in_rust, "S::f")] {
        let project = committed(&[(path, &[first, &second.replace("MORE", "")].concat())]);
        project.save_report("old.json", &[]);
        project.write(path, [&second.replace("MORE", " ^ 9"), first].concat());
        for diff in [since_head(&project), project.diff(&["old.json", path])] {
            assert_eq!(changes(&diff), [format!("changed {path} {name} 2 4")]);
            assert_eq!(diff["functions"][0]["line"], 1);
        }
    }
}

#[test]
fn unchanged_code_has_not_grown_since_its_saved_report() {
    let twins = ["aa", "bb"]
        .map(|name| format!("#[inline(never)] #[no_mangle] pub fn {name}(x: u32) -> u32 {{ x * 3 + 1 }}\n"));
    let budgets = ["aa", "bb"].map(|name| format!("[[budget]]\nfunctions = '{name}'\ntotal_growth.insts = 0\n"));
    let project = Project::new(&[
        ("Cargo.toml", MANIFEST),
        ("src/lib.rs", &twins.concat()),
        ("tests/t.rs", "fn helper() {}"),
        ("irlens.toml", &budgets.concat()),
    ]);
    project.save_report("saved.json", &[]);
    assert!(crate::states(&project.report(&[])).iter().any(|state| state.ends_with("merged")));
    let checked = project.run(&["check", "--base-report", "saved.json"]);
    assert_eq!(checked.status, 0, "{}{}", checked.stdout, checked.stderr);
    assert_eq!(changes(&project.diff(&["saved.json", "saved.json"])), [""; 0]);
}

#[test]
fn a_file_that_flags_include_is_part_of_the_build() {
    let text = "#ifndef K\n#define K 1\n#endif\nint f(int x) { return x * K; }";
    let project =
        Project::new(&[("a.c", text), ("k.h", "#define K 7"), ("irlens.toml", "clang.flags = ['-include', 'k.h']")]);
    project.save_report("saved.json", &["a.c"]);
    project.write("irlens.toml", "");
    assert_eq!(note(&project.diff(&["saved.json", "a.c"]), "f"), "not comparable: flags -include k.h → none");
}

#[test]
fn the_base_has_its_own_headers_and_the_ignored_files() {
    let project = committed(&[
        ("src/a.c", "#include <own.h>\n#include <made.h>\nint f(int x) { return BODY; }"),
        ("include/own.h", "#define BODY (x + MADE)"),
        ("build/made.h", "#define MADE STEP"),
        (".gitignore", "build/"),
    ]);
    let root = project.root.display();
    let command = format!("cc -I{root}/include -I{root}/build -DSTEP=1 -c {root}/src/a.c");
    let entry = json!({ "directory": format!("{root}/build"), "file": format!("{root}/src/a.c"), "command": command });
    project.write("build/compile_commands.json", json!([entry]).to_string());
    project.write("include/own.h", "#define BODY ((x + MADE) ^ 9)");
    let diff = since_head(&project);
    assert_eq!((changes(&diff), &diff["comparable"]), (vec!["changed src/a.c f 2 4".to_owned()], &json!(true)));
}

#[test]
fn the_base_has_its_own_submodules() {
    let project = Project::new(&[("sub/body.h", "#define BODY (x + 1)")]);
    project.write("a.c", "#include \"sub/body.h\"\nint f(int x) { return BODY; }");
    ["init sub", "-C sub add .", "-C sub commit --message=one"].iter().for_each(|arguments| git(&project, arguments));
    commit(&project);
    project.write("sub/body.h", "#define BODY ((x + 1) ^ 9)");
    git(&project, "-C sub commit --all --message=two");
    assert_eq!(changes(&since_head(&project)), ["changed a.c f 2 4"]);
}

#[test]
fn the_base_has_its_own_manifest_and_modules() {
    let manifest = format!("{MANIFEST}[dependencies]\noutside = {{ path = \"../outside\" }}\n");
    let function = |body| format!("#[no_mangle] pub fn f(x: i32) -> i32 {{ {body} }}");
    let project = committed(&[
        ("Cargo.toml", &manifest),
        ("src/lib.rs", "mod m;"),
        ("src/m.rs", &function("x + outside::ONE")),
        ("../outside/Cargo.toml", &MANIFEST.replace("\"p\"", "\"outside\"")),
        ("../outside/src/lib.rs", "pub const ONE: i32 = 1;"),
    ]);
    project.write("Cargo.toml", MANIFEST);
    fs::remove_file(project.root.join("src/m.rs")).unwrap();
    project.write("src/m/mod.rs", function("x + 1"));
    assert_eq!(changes(&since_head(&project)), [""; 0]);

    project.write("Cargo.toml", format!("{MANIFEST}[profile.release]\noverflow-checks = true"));
    project.write("src/m.rs", function("x + 1"));
    fs::remove_dir_all(project.root.join("src/m")).unwrap();
    assert_eq!(note(&since_head(&project), "f"), "not comparable: flags none → -Coverflow-checks=on");
}

#[test]
fn an_artifact_counts_only_if_the_revision_has_it() {
    for (ignored, expected) in [("", "changed b.c f 2 4"), ("a.wasm", "changed b.c f null 4")] {
        let project = Project::new(&[("irlens.toml", "artifacts = ['a.wasm']"), (".gitignore", ignored)]);
        let build = |body: &str| {
            project.write("b.c", format!("int f(int x) {{ return {body}; }}"));
            compile(&project, &tool("clang"), "--target=wasm32 -O2 -g -c b.c -o a.wasm");
        };
        build("x + 1");
        commit(&project);
        build("(x + 1) ^ 9");
        assert_eq!(changes(&project.diff(&["--base", "HEAD", "b.c"])), [expected]);
    }
}

#[test]
fn any_revision_and_any_path_can_be_named() {
    let project = committed(&[("src/a.wat", &sized("f", 1)), ("gone.wat", &sized("g", 3))]);
    project.write("src/a.wat", sized("f", 2));
    fs::remove_file(project.root.join("gone.wat")).unwrap();
    commit(&project);
    assert_eq!(changes(&project.diff(&["--base", "HEAD~1", "src"])), ["changed src/a.wat f 1 2"]);
    assert_eq!(changes(&project.diff(&["--base", "HEAD~1", "gone.wat"])), ["removed gone.wat g 3 null"]);
    assert_eq!(changes(&since_head(&project)), [""; 0]);

    project.write("irlens.toml", "[[budget]]\ngrowth.insts = 0\ntotal_growth.insts = 0");
    let output = project.run(&["check", "--base", "HEAD~1"]);
    let breach = "src/a.wat:1: `f` has 2 insts (+1 since HEAD~1), over the growth limit of +0 (irlens.toml:1)";
    assert_eq!((output.status, output.stdout), (1, format!("{breach}\n1 budget checked, 1 limit broken\n")));
}

#[test]
fn a_revision_that_cannot_be_had_is_named() {
    let project = Project::new(&[("a.wat", "(func)")]);
    project.assert_refused(&["diff", "--base", "HEAD"], "no git repository");
    git(&project, "init");
    project.assert_refused(&["diff", "--base", "HEAD"], "no commits yet");
    commit(&project);
    for name in ["nowhere", "--all", "HEAD:a.wat", "^HEAD", "HEAD..HEAD", ""] {
        project.assert_refused(&["diff", &format!("--base={name}")], &format!("unknown revision `{name}`"));
    }
}
