//! What builds with the project's own compiler gets numbers, however its compile database is written.

use serde_json::{Value, json};

use crate::support::{Project, assert_same_bodies, four_counts, function};
use crate::{compile, tool};

/// A constant and an addition, if both the macro and the header's folder arrive.
const NEEDS_FLAGS: &str = "#include <k.h>\nint f(int x) { return x + K + sizeof NAME; }\n";

fn with_command(file: &str, text: &str, command: &str) -> Project {
    let project = Project::new(&[(file, text), ("my files/include/k.h", "#define K 1")]);
    let entry = json!({ "directory": project.root, "file": file, "command": format!("{command} -c {file}") });
    project.write("compile_commands.json", json!([entry]).to_string());
    project
}

fn insts(report: &Value) -> u64 {
    four_counts(function(report, "f"))[1]
}

#[test]
fn what_gcc_only_warns_of_is_compiled() {
    for (file, command, text) in [
        ("a.cpp", "g++", "struct P { short x; }; int f(int i) { return P{i}.x; }"),
        ("a.cpp", "g++ -std=c++17", "int f(int i) { register int k = i; return k + 1; }"),
        ("a.c", "gcc", "int f(int x) { return g(x) + 1; } int g(int x) { return x * x; }"),
        ("a.c", "gcc", "static k = 4; int *f(int x) { return x + k; }"),
        ("a.cpp", "g++ --std=c++20", "template <class T> concept C = true; int f(int i) { return i + C<int>; }"),
    ] {
        let project = with_command(file, text, command);
        let standard = command.split(' ').nth(1).unwrap_or("-w");
        let arguments = format!("--target=wasm32-wasi -O2 -g -Wno-everything {standard} -c {file} -o ../a.o");
        compile(&project, &tool("clang"), &arguments);
        assert_same_bodies(&project.report(&[file]), &project.report(&["../a.o"]));
    }
}

#[test]
fn what_gcc_only_warns_of_can_be_run() {
    let project = with_command("a.c", "static int f(void) { return g(3); }\nint g(int x) { return x * x; }", "gcc");
    let run = project.counted_run(&["a.c", "--invoke", "f"]);
    assert_eq!(function(&run, "f")["executed"]["entries"], 1);
}

#[test]
fn the_error_that_gcc_has_too_is_the_one_that_is_shown() {
    let project = with_command("a.c", "int f(int x) { return g(x); }\nint h(void) { return nothing; }", "gcc");
    project.assert_refused(&["report", "a.c"], "undeclared identifier 'nothing'");
}

#[test]
#[cfg(target_os = "linux")]
fn a_function_that_only_the_host_declares_still_gets_its_declaration() {
    let project = Project::new(&[("a.c", "#include <unistd.h>\nint f(void) { return fork(); }")]);
    assert_eq!(project.report(&[])["files"][0]["build"]["target"], "wasm32-unknown-unknown");
}

/// The first version of WebAssembly extends a sign by two shifts, each with its constant.
#[test]
fn the_processor_of_a_build_for_webassembly_is_kept() {
    let text = "int f(int x) { return (signed char) x; }";
    for (flags, expected) in [("-mcpu=mvp", 4), ("-mcpu=mvp -msign-ext", 1), ("-mcpu=cortex-a53 -msign-ext", 1)] {
        assert_eq!(insts(&with_command("a.c", text, &format!("clang {flags}")).report(&["a.c"])), expected, "{flags}");
    }
}

#[test]
fn the_fragments_that_clang_writes_make_a_database() {
    let project = Project::new(&[("a.c", NEEDS_FLAGS), ("include/k.h", "#define K 1")]);
    compile(&project, &tool("clang"), "--target=wasm32 -Iinclude -DNAME=\"a\" -MJ ../a.json -c a.c -o ../a.o");
    let fragment = std::fs::read_to_string(project.beside("a.json")).unwrap();
    for database in [format!("[\n{fragment}{fragment}]\n"), fragment.repeat(2)] {
        project.write("compile_commands.json", database);
        assert_eq!(insts(&project.report(&["a.c"])), 2);
    }
}

#[test]
fn a_command_for_microsofts_compiler_is_understood() {
    let command = r#"C:\PROGRA~1\MSVC\bin\cl.exe /nologo /DNAME=\"a\" -MT /I"my files\include" /O1 /FoC:\out\"#;
    let report = with_command("a.c", NEEDS_FLAGS, command).report(&["a.c"]);
    assert_eq!((insts(&report), &report["files"][0]["build"]["optimization"]), (2, &json!("Os")));
}

/// Puts a script before clang. `body` ends by leaving the arguments for clang in `$@`.
#[cfg(unix)]
fn disguise_clang(project: &Project, body: &str) {
    use std::os::unix::fs::PermissionsExt;
    project.write("../clang", format!("#!/bin/sh\n{body}\nexec '{}' \"$@\"\n", tool("clang")));
    std::fs::set_permissions(project.beside("clang"), PermissionsExt::from_mode(0o755)).unwrap();
    project.write("irlens.toml", "clang.path = '../clang'");
}

#[test]
#[cfg(unix)]
fn an_older_clang_is_given_the_name_of_the_draft() {
    let text = "static_assert(__cplusplus > 202002L);\nint f(int x) { return x + 1; }";
    let project = with_command("a.cpp", text, "g++ -std=gnu++23");
    // As clang 14 answers.
    disguise_clang(&project, r#"case "$*" in *++23*) echo "error: invalid value in '-std='" >&2; exit 1; esac"#);
    assert_eq!(insts(&project.report(&["a.cpp"])), 2);
}

#[test]
#[cfg(target_os = "linux")]
fn a_clang_whose_default_target_is_webassembly_finds_the_hosts_headers() {
    let text = "#include <netdb.h>\nint f(const char *name) { return gethostbyname(name)->h_length; }";
    let project = Project::new(&[("a.c", text), ("b.cpp", &format!("#include <cstdlib>\n{text}"))]);
    let with_usual_clang = project.report(&[]);
    // The WASI SDK's has these two defaults.
    disguise_clang(&project, r#"set -- --target=wasm32-wasip1 --sysroot="$(dirname "$0")/sysroot" "$@""#);
    let report = project.report(&[]);
    assert_eq!(report["totals"], with_usual_clang["totals"]);
    assert!(report["files"][0]["build"]["note"].as_str().unwrap().contains("the host's headers"));
}

#[test]
fn a_header_that_is_missing_for_want_of_a_database_gets_the_step_that_mends_it() {
    let project = Project::new(&[("src/a.c", NEEDS_FLAGS), (".git/HEAD", "")]);
    project.assert_refused(&["report", "src"], "as in `clang.flags = [\"-Iinclude\"]`");
    project.write("Makefile", "");
    project.assert_refused(&["report", "src", "--target", "native"], "run `bear -- make -B`");
    project.write("CMakeLists.txt", "");
    let command = "cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_EXPORT_COMPILE_COMMANDS=ON";
    project.assert_refused(&["report", "src"], command);
    assert!(project.run(&["doctor"]).stdout.contains(command));

    // A copied library has a build of its own.
    project.write("src/Makefile", "");
    project.write("src/b.c", NEEDS_FLAGS);
    let said = project.run(&["report", "src"]).stderr;
    assert_eq!([said.matches("k.h").count(), said.matches(command).count(), said.matches("bear").count()], [2, 1, 0]);

    project.write("build/compile_commands.json", "[]");
    project.assert_refused(&["report", "src"], "`exclude = [\"tests\"]`");
    let entry = json!({ "directory": project.root, "file": "src/a.c", "command": "cc -c src/a.c" });
    project.write("build/compile_commands.json", json!([entry]).to_string());
    let said = project.run(&["report", "src/a.c"]).stderr;
    assert!(said.contains("k.h") && !said.contains("compile_commands.json"), "{said}");
}
