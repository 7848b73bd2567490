//! Partial builds of C and C++ must give the numbers that the real build gives later.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{Client, LensNumbers, Project};
use crate::watched::eventually;
use crate::{settled, tool, tree, trusted};

/// Each function that is edited has code that depends on functions which it does not call.
const C: &str = "\
void g(int);
static int factor = 1;
void set_factor(int to) { factor = to; }
int scaled(int x) { return x * factor /*reads a variable*/; }
static __attribute__((noinline)) int divided(int x, int by) { return x / by /*has a constant argument*/; }
int halves(int x, int y) { return divided(x, 2) + divided(y, 2); }
static int inlined(int x) { return x * 3 /*has no body*/; }
int tripled(int x) { return inlined(x); }
int mixed(int x) { return x * x - 5; }
#define MIXED(x) mixed(x)
int caller(int x) { return x /*gains a callee*/; }
static int in_table(int x) { return x + 1 /*is only in a table*/; }
static int (*const table[])(int) = { in_table, tripled };
int dispatch(int which) { return table[which](which); }
#define TEN(x) g(x); g(x + 1); g(x + 2); g(x + 3); g(x + 4); g(x + 5); g(x + 6); g(x + 7); g(x + 8); g(x + 9);
static int large(int x) { TEN(x) TEN(x * 3) TEN(x * 5) return x; }
int first_caller(int x) { return large(x) + 1; }
int second_caller(int x) { return x - 1 /*becomes a second caller*/; }
int other(int not_cut_out) { return not_cut_out / 7; }
";

const C_EDITS: [(&str, &str); 6] = [
    ("/*reads a variable*/", "^ x"),
    ("/*has a constant argument*/", "+ x % (by * 4)"),
    ("/*has no body*/", "/ (x | 1)"),
    ("/*gains a callee*/", "^ MIXED(x + 4)"),
    ("/*is only in a table*/", "+ x * x"),
    ("/*becomes a second caller*/", "+ large(x)"),
];

const HEADER: &str = "\
#ifndef A_H
#define A_H
#include \"step.h\"
template <class T> __attribute__((noinline)) T twice(T x) { return x + x /*is a template*/; }
struct Counter {
    explicit Counter(int start);
    Counter &operator+=(int more);
    int get() const { return count /*is in a class*/; }
    int add(int more);
    int count;
};
#endif
";

const CPP: &str = "\
#include \"a.h\"
constexpr int square(int x) { return x * x; }
auto deduced(int x) { return x + square(STEP); }
Counter::Counter(int start) : count(start /*is a constructor*/) {}
Counter &Counter::operator+=(int more) { count += more * STEP; return *this; }
int Counter::add(int more) { /*gains an operator*/ return get() + more; }
int narrow(int x) { static_assert(square(2) == 4, \"\"); return twice(x); }
double wide(double x) { return twice(x); }
int other(int not_cut_out) { return not_cut_out / 7; }
";

const CPP_EDITS: [(&str, &str); 2] =
    [("/*is a constructor*/", "* deduced(start)"), ("/*gains an operator*/", "*this += more;")];
const HEADER_EDITS: [(&str, &str); 2] = [("/*is a template*/", "* x"), ("/*is in a class*/", "* count * STEP")];

/// A project whose compiler logs what it precompiles, and waits with a whole text while a file `hold` exists.
fn with_held_builds(files: &[(&str, &str)], target: &str, compiler: &str) -> Project {
    let project = Project::new(files);
    project.write("irlens.toml", format!("target = '{target}'\n[clang]\npath = '../compiler'"));
    let script = format!(
        r#"#!/bin/sh
is_whole=no
for argument in "$@"; do
  case "$argument" in
    c++-header) echo >>'{log}' ;;
    */a.c | */a.cpp | */a.c\;* | */a.cpp\;*)
      if grep -q 'return not_cut_out' "${{argument#*;}}"; then is_whole=yes; else is_whole=no; break; fi
  esac
done
while [ $is_whole = yes ] && [ -e '{hold}' ]; do sleep 0.02; done
exec '{compiler}' "$@"
"#,
        log = project.beside("precompiled").display(),
        hold = project.beside("hold").display(),
    );
    fs::write(project.beside("compiler"), script).unwrap();
    fs::set_permissions(project.beside("compiler"), PermissionsExt::from_mode(0o755)).unwrap();
    project
}

fn start(project: &Project) -> Client {
    trusted(project, json!({ "build": { "previewAboveMs": 0, "debounceMs": 0 } }))
}

fn numbers_on_line(client: &mut Client, uri: &str, line: usize) -> LensNumbers {
    LensNumbers::of(client.lenses(uri).iter().find(|lens| lens["range"]["start"]["line"] == line).unwrap())
}

/// Previews each edit by itself. Then the real build of all the edits together must have the same numbers.
fn check_edits(project: &Project, client: &mut Client, file: &str, text: &str, edits: &[(&str, &str)]) {
    let uri = project.uri(file);
    let line_of = |mark: &str| text.lines().position(|line| line.contains(mark)).unwrap();
    client.open(&uri, text);
    settled(client, &uri);
    fs::write(project.beside("hold"), "").unwrap();
    let (mut previews, mut with_all_edits) = (Vec::new(), text.to_owned());
    for (mark, edit) in edits {
        let before = numbers_on_line(client, &uri, line_of(mark));
        client.set_text(&uri, &text.replace(mark, edit));
        let start = format!("{}: ", line_of(mark));
        client.titles_when(&uri, |titles| titles.iter().any(|it| it.starts_with(&start) && it.ends_with("· preview")));
        let preview = numbers_on_line(client, &uri, line_of(mark));
        assert_ne!(preview.counts, before.counts, "{mark}");
        previews.push(preview);
        with_all_edits = with_all_edits.replace(mark, edit);
    }
    client.set_text(&uri, &with_all_edits);
    fs::remove_file(project.beside("hold")).unwrap();
    settled(client, &uri);
    for ((mark, _), preview) in edits.iter().zip(previews) {
        assert_eq!(preview.counts, numbers_on_line(client, &uri, line_of(mark)).counts, "{mark}");
    }
    client.close(&uri);
}

fn check_c(target: &str, compiler: &str) {
    let project = with_held_builds(&[("a.c", C)], target, compiler);
    let files = tree(&project.root);
    check_edits(&project, &mut start(&project), "a.c", C, &C_EDITS);
    assert_eq!(tree(&project.root), files);
}

fn check_cpp(target: &str, compiler: &str) {
    let step = "#pragma once\n#define STEP 1\n";
    let project = with_held_builds(&[("a.cpp", CPP), ("a.h", HEADER), ("step.h", step)], target, compiler);
    let times_precompiled = || fs::read_to_string(project.beside("precompiled")).unwrap().len();
    let mut client = start(&project);
    check_edits(&project, &mut client, "a.cpp", CPP, &CPP_EDITS);
    assert_eq!(times_precompiled(), 1);

    // A preamble with the old step would give other numbers.
    project.write("step.h", step.replace('1', "1234"));
    let files = tree(&project.root);
    check_edits(&project, &mut start(&project), "a.cpp", CPP, &CPP_EDITS[1..]);
    assert_eq!(times_precompiled(), 2);

    // The edited header stays out of the preamble, and its own include goes in.
    check_edits(&project, &mut start(&project), "a.h", HEADER, &HEADER_EDITS);
    assert_eq!(times_precompiled(), 3);
    assert_eq!(tree(&project.root), files);
}

#[test]
fn previews_of_c_are_exact_with_clang() {
    check_c("wasm", &tool("clang"));
}

#[test]
fn previews_of_c_are_exact_with_gcc() {
    check_c("native", "gcc");
}

#[test]
fn previews_of_c_are_exact_on_other_machines() {
    check_c("native", "aarch64-linux-gnu-gcc");
    check_c("thumbv7em-none-eabi", &tool("clang"));
    check_c("riscv64-unknown-elf", &tool("clang"));
}

#[test]
fn previews_of_cpp_are_exact_with_clang() {
    check_cpp("wasm", &tool("clang"));
}

#[test]
fn previews_of_cpp_are_exact_with_gcc() {
    check_cpp("native", "g++");
}

/// gcc forgets the pragma in a precompiled header, and would then call a function to count the bits.
#[test]
fn a_function_that_precompiling_changes_gets_no_preview() {
    let text = "#include \"a.h\"\nint bits(unsigned x) { return __builtin_popcount(x); }\n";
    let text = format!("{text}{}", &CPP[CPP.find("int other").unwrap()..]);
    let project = with_held_builds(&[("a.cpp", &text), ("a.h", "#pragma GCC target(\"popcnt\")\n")], "native", "g++");
    let settings = json!({ "build": { "previewAboveMs": 0, "debounceMs": 0 }, "log": { "level": "debug" } });
    let (mut client, uri) = (trusted(&project, settings), project.uri("a.cpp"));
    client.open(&uri, &text);
    settled(&mut client, &uri);
    fs::write(project.beside("hold"), "").unwrap();
    client.set_text(&uri, &text.replace("(x);", "(x ^ 5);"));
    let has_ended = |line: &str| line.contains("making a preview of") && line.contains(" took ");
    eventually(|| client.log().lines().any(has_ended).then_some(()));
    assert!(client.log().contains("gives other numbers"));
    assert!(numbers_on_line(&mut client, &uri, 1).stale);

    fs::remove_file(project.beside("hold")).unwrap();
    settled(&mut client, &uri);
    assert_eq!(numbers_on_line(&mut client, &uri, 1).counts["calls"], 0);
}
