//! Which units a header is measured in.

use serde_json::json;

use crate::dependencies::{await_title, editing};
use crate::support::{Project, four_counts, function};

/// One load for `int`, and for `long long` too.
const TEMPLATE: &str = "template <class T> __attribute__((noinline)) T first(const T *p) { return p[0]; }\n";
/// One load, or with `TWO` two loads and their sum.
const SWITCHED: &str = "int h(int *p) {\n#ifdef TWO\nreturn p[0] + p[1];\n#else\nreturn p[0];\n#endif\n}\n";
const WITH_TWO: &str = "#define TWO\n#include \"h.h\"\n";

fn user_of(type_name: &str, number: usize) -> String {
    format!("#include \"t.h\"\n{type_name} use{number}({type_name} *p) {{ return first(p); }}\n")
}

#[test]
fn a_template_has_the_instances_of_all_its_includers_everywhere() {
    let project = Project::new(&[
        ("irlens.toml", "[[budget]]\nfunctions = 'first'\ninsts = 1"),
        ("t.h", TEMPLATE),
        ("a.cpp", &user_of("int", 0)),
        ("deep/b.cpp", &user_of("long long", 1).replace("t.h", "../t.h")),
        ("other/t.h", ""),
        ("other/unrelated.cpp", "#include \"t.h\"\n"),
    ]);
    for named in [&[][..], &["t.h"]] {
        assert_eq!(four_counts(function(&project.report(named), "first"))[1], 2);
    }
    let (mut client, uri) = editing(&project, "t.h", "change");
    await_title(&mut client, &uri, ": 2 insts · 2 instances");
    assert_eq!(project.run(&["check"]).status, 1);
    client.take(|message| message["params"]["diagnostics"][0]["code"] == "budget");

    project.write("c.cpp", user_of("float", 2));
    await_title(&mut client, &uri, ": 3 insts · 3 instances");
    project.write("c.cpp", "#include \"t.h\"\nthis does not compile");
    await_title(&mut client, &uri, ": 2 insts · 2 instances");
}

#[test]
fn a_header_with_too_many_includers_says_which_one_it_was_measured_in() {
    let project = Project::new(&[("irlens.toml", ""), ("t.h", TEMPLATE)]);
    for number in 0..9 {
        project.write(&format!("user{number}.cpp"), user_of("int", number));
    }
    let (mut client, uri) = editing(&project, "t.h", "change");
    await_title(&mut client, &uri, ": 1 inst · approximate");
    let hover = client.hover(&uri, (0, TEMPLATE.find("first").unwrap() as u32)).unwrap();
    assert!(hover.contains("user0.cpp") && hover.contains("8 other files"), "{hover}");
}

#[test]
fn an_open_header_follows_its_first_includer() {
    let project = Project::new(&[("irlens.toml", ""), ("h.h", SWITCHED), ("a.c", "")]);
    let (mut client, uri) = editing(&project, "h.h", "change");
    client.open(&project.uri("a.c"), "");
    await_title(&mut client, &uri, ": 1 inst");
    client.set_text(&project.uri("a.c"), WITH_TWO);
    await_title(&mut client, &uri, ": 3 insts");
    client.close(&project.uri("a.c"));
    await_title(&mut client, &uri, ": 1 inst");
}

#[test]
fn an_open_header_moves_to_its_own_source_file_when_that_arrives() {
    let project = Project::new(&[("irlens.toml", ""), ("h.h", SWITCHED), ("a.c", "#include \"h.h\"\n")]);
    let (mut client, uri) = editing(&project, "h.h", "change");
    await_title(&mut client, &uri, ": 1 inst");
    project.write("h.c", WITH_TWO);
    await_title(&mut client, &uri, ": 3 insts");
    assert_eq!(four_counts(function(&client.execute("irlens.workspaceMetrics", json!([])), "h"))[1], 3);
}
