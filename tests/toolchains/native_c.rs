//! C and C++ with the compiler and the flags of their own build.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Client, Project, four_counts, function, functions};
use crate::untouched::untouched;
use crate::{commit, compile, states, tool, trusted};

const NATIVE: (&str, &str) = ("irlens.toml", "target = 'native'");

const LOOPS: &str = "#include <k.h>
void scale(int *p, int n) { for (int i = 0; i < n; i++) p[i] *= K; }
long long wide(long long a, long long b) { return a * b + K; }
";

/// Its calls are those of the macro `CALLS`.
const CALLER: &str = "void g(void);\nint f(void) { CALLS return 1; }\n";

fn defining_calls(count: usize) -> String {
    format!("#pragma once\n#define CALLS {}\n", "g();".repeat(count))
}

/// Gives a file one entry, which runs in `build`.
fn list(project: &Project, file: &str, command: &str) {
    let command = format!("{command} -c ../{file} -o own.o");
    let entry = json!({ "directory": project.root.join("build"), "file": format!("../{file}"), "command": command });
    project.write("build/compile_commands.json", json!([entry]).to_string());
}

/// Runs that entry, as the project's build would.
fn build_as_listed(project: &Project) {
    let database: Value =
        serde_json::from_slice(&fs::read(project.root.join("build/compile_commands.json")).unwrap()).unwrap();
    let mut shell = Command::new("sh");
    let output = shell
        .args(["-c", database[0]["command"].as_str().unwrap()])
        .current_dir(project.root.join("build"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// The bytes of each function of an object, by `nm`.
fn sizes_in(project: &Project, object: &str) -> BTreeMap<String, u64> {
    let output =
        Command::new("llvm-nm-19").args(["-S", "--radix=d", object]).current_dir(&project.root).output().unwrap();
    let mut sizes = BTreeMap::new();
    for line in String::from_utf8(output.stdout).unwrap().lines() {
        if let [_, size, "T" | "t" | "W", name] = line.split(' ').collect::<Vec<_>>()[..]
            && !name.starts_with(['$', '.'])
        {
            sizes.insert(name.to_owned(), size.parse().unwrap());
        }
    }
    assert!(!sizes.is_empty(), "{object}: {}", String::from_utf8_lossy(&output.stderr));
    sizes
}

/// The bytes of each function that has a real body.
fn sizes(report: &Value) -> BTreeMap<String, u64> {
    let mut sizes = BTreeMap::new();
    for function in functions(report).into_iter().filter(|function| function["state"] == "measured") {
        sizes.insert(function["name"].as_str().unwrap().to_owned(), function["counts"]["bytes"].as_u64().unwrap());
    }
    sizes
}

fn build_of(report: &Value) -> &Value {
    &report["files"][0]["build"]
}

fn calls(report: &Value) -> u64 {
    four_counts(function(report, "f"))[2]
}

/// Opens a file in an editor whose lenses show one count.
fn editing(project: &Project, path: &str, count: &str) -> (Client, String) {
    let settings = json!({ "lens": { "counts": [count] }, "delta": { "base": "off" }, "build": { "debounceMs": 0 } });
    let (mut client, uri) = (trusted(project, settings), project.uri(path));
    client.open(&uri, &fs::read_to_string(project.root.join(path)).unwrap());
    (client, uri)
}

/// Waits until the last lens is current and starts with this count.
fn await_count(client: &mut Client, uri: &str, count: &str) {
    let shows = |title: &String| title.contains(&format!(": {count}")) && !title.ends_with("stale");
    client.titles_when(uri, |titles| titles.last().is_some_and(shows));
}

fn write_script(project: &Project, path: &str, body: &str) {
    project.write(path, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(project.root.join(path), PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn the_bytes_are_those_of_the_projects_own_command() {
    let clang = tool("clang");
    for (command, compiler, target, code) in [
        ("gcc -O3 -march=haswell -fPIC", "gcc", "x86_64-linux-gnu", "x86-64"),
        ("gcc -m32 -fno-pic", "gcc", "i686-linux-gnu", "x86"),
        ("arm-none-eabi-gcc -Os -mcpu=cortex-m4 -mthumb -ffunction-sections", "gcc", "thumbv7em-none-eabi", "thumb"),
        (&format!("{clang} -O2 -mavx2 -g -gsplit-dwarf"), "clang", "x86_64-pc-linux-gnu", "x86-64"),
        (&format!("{clang} -O1 -target aarch64-linux-gnu"), "clang", "aarch64-unknown-linux-gnu", "aarch64"),
    ] {
        let project = Project::new(&[NATIVE, ("src/a.c", LOOPS), ("my headers/k.h", "#define K SEVEN")]);
        project.write("build/flags.rsp", "-I '../my headers' -DSEVEN=7");
        list(&project, "src/a.c", &format!("{command} @flags.rsp"));
        build_as_listed(&project);
        let report = project.report(&["src/a.c"]);
        assert_eq!(sizes(&report), sizes_in(&project, "build/own.o"), "{command}");
        let build = build_of(&report);
        assert!(build["compiler"].as_str().unwrap().starts_with(compiler), "{build}");
        assert_eq!([&build["target"], &report["files"][0]["code"]], [target, code]);
        assert_eq!(build["note"], Value::Null);
    }
}

#[test]
fn without_a_database_the_systems_compiler_optimises() {
    let project = Project::new(&[("a.c", LOOPS), ("include/k.h", "#define K 7")]);
    let settings = "target = 'native'\nclang.target = 'wasm32-wasi'\nclang.flags = ['-Iinclude', '-msimd128']\n";
    let clang = tool("clang");
    for (more, compiler, level) in
        [(String::new(), "cc", "-O2"), (format!("clang.path = '{clang}'\nclang.optimization = 'Os'"), &clang, "-Os")]
    {
        project.write("irlens.toml", format!("{settings}{more}"));
        compile(&project, compiler, &format!("{level} -Iinclude -c a.c -o ../own.o"));
        assert_eq!(sizes(&project.report(&["a.c"])), sizes_in(&project, "../own.o"), "{compiler}");
    }
}

#[test]
fn a_cmake_project_with_intrinsics_and_a_precompiled_header_is_followed_as_it_is_typed() {
    let lists = "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_library(p src/a.c)\n\
        target_compile_options(p PRIVATE -mavx2)\ntarget_precompile_headers(p PRIVATE include/calls.h)\n";
    let add = "#include <immintrin.h>\nvoid add(__m256i *p) { p[0] = _mm256_add_epi32(p[0], p[1]); }\n";
    for compiler in ["gcc".to_owned(), tool("clang")] {
        let project = Project::new(&[NATIVE, ("CMakeLists.txt", lists), ("include/calls.h", &defining_calls(1))]);
        project.write("src/a.c", format!("{add}{CALLER}"));
        let options = "-DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_EXPORT_COMPILE_COMMANDS=ON";
        compile(&project, "cmake", &format!("-B build {options} -DCMAKE_C_COMPILER={compiler}"));
        compile(&project, "cmake", "--build build");
        untouched(&project, || {
            assert_eq!(sizes(&project.report(&["src"])), sizes_in(&project, "build/libp.a"));
            let (mut client, uri) = editing(&project, "src/a.c", "calls");
            client.open(&project.uri("include/calls.h"), &defining_calls(2));
            await_count(&mut client, &uri, "2 calls");
        });
    }
}

#[test]
fn a_precompiled_header_that_is_out_of_date_is_not_used() {
    let project = Project::new(&[NATIVE, ("a.c", &format!("#include \"h.h\"\n{CALLER}")), ("h.h", &defining_calls(1))]);
    compile(&project, "gcc", "-O2 -gdwarf-4 -x c-header h.h -o h.h.gch");
    project.write("h.h", defining_calls(2));
    assert_eq!(calls(&project.report(&["a.c"])), 2);
}

#[test]
fn gcc_reads_an_unsaved_header_however_it_is_reached() {
    for (flags, include) in [
        ("", "#include \"../lib/deep/h.h\""),
        ("-I../lib/deep", "#include <h.h>"),
        ("-isystem ROOT/lib", "#include <deep/h.h>"),
        ("-include ../lib/deep/h.h", ""),
        ("-I../other/inner", "#include <up.h>"),
        ("-I../other", "#include <linked/h.h>"),
        ("-I../other", "#include <link.h>"),
        ("", "#include \"ROOT/lib/deep/h.h\""),
        ("-I../other", "#include <absolute.h>"),
    ] {
        let project = Project::new(&[NATIVE, ("lib/deep/h.h", &defining_calls(1))]);
        let rooted = |text: &str| text.replace("ROOT", project.root.to_str().unwrap());
        project.write("src/a.c", format!("{}\n{CALLER}", rooted(include)));
        project.write("other/inner/up.h", "#include \"../../lib/deep/h.h\"");
        project.write("other/absolute.h", rooted("#include \"ROOT/lib/deep/h.h\""));
        symlink("../lib/deep", project.root.join("other/linked")).unwrap();
        symlink(project.root.join("lib/deep/h.h"), project.root.join("other/link.h")).unwrap();
        list(&project, "src/a.c", &format!("gcc -O2 {}", rooted(flags)));
        untouched(&project, || {
            let ((mut client, uri), header) = (editing(&project, "src/a.c", "calls"), project.uri("lib/deep/h.h"));
            client.open(&header, &defining_calls(2));
            await_count(&mut client, &uri, "2 calls");
            client.set_text(&header, &defining_calls(3));
            await_count(&mut client, &uri, "3 calls");
            client.close(&header);
            await_count(&mut client, &uri, "1 call");
        });
    }
}

#[test]
fn gcc_measures_unsaved_text_in_its_own_files_and_names_them_in_errors() {
    let header = |count| format!("void g(void);\nstatic inline int h(void) {{ {} return 1; }}\n", "g();".repeat(count));
    let source = "#include \"h.h\"\nint f(void) { return h(); }\n";
    let project = Project::new(&[NATIVE, ("src/a.c", source), ("src/h.h", &header(1))]);
    list(&project, "src/a.c", "gcc -O2");
    let (mut client, uri) = editing(&project, "src/h.h", "calls");
    client.set_text(&uri, &header(2));
    await_count(&mut client, &uri, "2 calls");

    let new = project.uri("src/never-saved.c");
    client.open(&new, source);
    await_count(&mut client, &new, "2 calls");
    client.set_text(&new, &format!("{source}int broken(void) {{ return nope; }}\n"));
    client.titles_when(&new, |titles| titles.last().unwrap().contains("build failed"));
    let hover = client.hover(&new, (2, 5)).unwrap().replace('\\', "");
    assert!(hover.contains("never-saved.c:3: 'nope' undeclared") && !hover.contains("mirror"), "{hover}");
}

#[test]
fn errors_of_gcc_and_of_its_assembler_have_their_place() {
    for (text, cause) in [
        ("\n#include \"absent.h\"\nint f(void) { return 0; }", "a.c:2: absent.h: No such file"),
        ("#define BAD nope\nint f(void) { return BAD; }", "a.c:2: 'nope' undeclared"),
        ("\n\nvoid f(void) { __asm__(\"nonsense\"); }", "a.c:3: no such instruction"),
    ] {
        let project = Project::new(&[NATIVE, ("a.c", text)]);
        list(&project, "a.c", "gcc -fdiagnostics-color=always -fdiagnostics-format=json");
        project.assert_refused(&["report", "a.c"], cause);
    }
}

/// `f` makes one call if `__FILE__` is as the project's command makes it, in the source and in the header.
fn with_file_checks(source: &str, header: &str) -> Project {
    let project = Project::new(&[NATIVE]);
    let is_file =
        |path: &str| format!("sizeof __FILE__ == sizeof {:?}", path.replace("ROOT", project.root.to_str().unwrap()));
    project.write("include/h.h", format!("enum {{ IS_RIGHT = {} }};\n", is_file(header)));
    let body = format!("if (IS_RIGHT && {}) g(); return 1;", is_file(source));
    project.write("src/a.c", format!("#include <h.h>\nvoid g(void);\nint f(void) {{ {body} }}\n"));
    project
}

#[test]
fn the_file_macro_is_that_of_the_projects_command_in_buffers_and_revisions_too() {
    for compiler in ["gcc".to_owned(), tool("clang")] {
        for (flags, source, header) in [
            ("-I../include", "../src/a.c", "../include/h.h"),
            ("-IROOT/include -fmacro-prefix-map=../src/=", "a.c", "ROOT/include/h.h"),
            ("-IROOT/include -ffile-prefix-map=ROOT=/x", "../src/a.c", "/x/include/h.h"),
        ] {
            let project = with_file_checks(source, header);
            project.write(".gitignore", "build");
            list(
                &project,
                "src/a.c",
                &format!("{compiler} -O2 {}", flags.replace("ROOT", project.root.to_str().unwrap())),
            );
            build_as_listed(&project);
            let report = project.report(&["src"]);
            assert_eq!((calls(&report), sizes(&report)), (1, sizes_in(&project, "build/own.o")), "{compiler} {flags}");

            let edited = fs::read_to_string(project.root.join("src/a.c")).unwrap().replace("g();", "{ g(); g(); }");
            let (mut client, uri) = editing(&project, "src/a.c", "calls");
            client.set_text(&uri, &edited);
            await_count(&mut client, &uri, "2 calls");

            commit(&project);
            project.write("include/h.h", "enum { IS_RIGHT = 0 };");
            let changed = project.diff(&["--base", "HEAD", "src"])["functions"][0].take();
            assert_eq!([&changed["old"]["calls"], &changed["new"]["calls"]], [1, 0], "{compiler} {flags}");
        }
    }
}

#[test]
fn functions_that_are_inlined_away_are_measured_standalone() {
    let in_c = "#include <stdlib.h>
        static int once(int x) { return x * 3; }
        static int unused(int x) { return x * 3; }
        static inline int small(int x) { return x * 5; }
        inline int only_inline(int x) { return x * 7; }
        static inline __attribute__((always_inline)) int forced(int x) { return x * 9; }
        int f(int x) { return once(x) + small(x) + only_inline(x) + forced(x); }";
    let in_cpp = "template <class T> T twice(T x) { return x + x; }
        template <class T> struct Box { T value; Box(T); T get(); };
        template <class T> Box<T>::Box(T x) : value(x) {}
        template <class T> T Box<T>::get() { return value * 3; }
        struct S { int method(int x) { return x * 5; } };
        [[gnu::always_inline]] inline int forced(int x) { return x * 9; }
        int f(int x) { return twice(x) + Box<int>{x}.get() + S().method(x) + forced(x); }";
    for compiler in ["gcc".to_owned(), tool("clang")] {
        for (file, text, count) in [("a.c", in_c, 6), ("a.cpp", in_cpp, 6)] {
            let project = Project::new(&[NATIVE, (file, text)]);
            list(&project, file, &format!("{compiler} -O2 -fPIC"));
            let report = project.report(&[file]);
            let mut states = states(&report);
            assert_eq!((states.len(), states.pop().unwrap()), (count, "f measured".to_owned()));
            assert!(states.iter().all(|state| state.ends_with(" standalone")), "{compiler}: {states:?}");
            // One `lea`, and the return.
            assert_eq!(four_counts(function(&report, "forced")), [1, 2, 0, 0]);
        }
    }
}

#[test]
fn a_function_that_compiles_only_inlined_costs_the_others_nothing() {
    let trap =
        "static inline __attribute__((always_inline)) void trap(int n) { __asm__ volatile(\"int %0\" :: \"i\"(n)); }";
    let for_arm = format!("{} --target=aarch64-linux-gnu", tool("clang"));
    for (compiler, start) in [("gcc", trap), (&for_arm, "#include <arm_neon.h>\n#define trap(n)")] {
        let rest = "static int small(int x) { return x * 5; }\nint f(int x) { trap(4); return small(x); }";
        let project = Project::new(&[NATIVE, ("a.c", &format!("{start}\n{rest}"))]);
        list(&project, "a.c", &format!("{compiler} -O2 -ffreestanding"));
        let states = states(&project.report(&["a.c"]));
        assert_eq!(states[states.len() - 2..], ["small inlined standalone", "f measured"]);
    }
}

#[test]
fn no_flag_of_the_database_writes_into_the_project() {
    let for_both = "-MD -MF ROOT/kept.txt -save-temps=obj -fstack-usage -gsplit-dwarf -Wp,-MMD,ROOT/a.d";
    for command in [
        "ccache gcc -fdump-tree-all -fdump-rtl-expand=ROOT/kept.txt -fopt-info-all=../opt.txt -aux-info ../aux.txt",
        "env CCACHE_DIR=ROOT gcc -Wa,-adhlns=ROOT/a.lst -Wa,--MD,ROOT/as.d -time=ROOT/kept.txt -dumpdir ROOT/ -da",
        &format!("sccache {} -ftime-trace=ROOT/kept.txt -MJ ../entry.json -save-stats=obj", tool("clang")),
    ] {
        let project = Project::new(&[NATIVE, ("kept.txt", "the user's"), ("h.h", &defining_calls(1))]);
        project.write("a.c", format!("#include \"h.h\"\nstatic void unused(void) {{}}\n{CALLER}"));
        list(&project, "a.c", &format!("{command} {for_both} -O2").replace("ROOT", project.root.to_str().unwrap()));
        untouched(&project, || {
            assert_eq!(calls(&project.report(&["a.c"])), 1);
            let (mut client, uri) = editing(&project, "a.c", "calls");
            client.open(&project.uri("h.h"), &defining_calls(2));
            await_count(&mut client, &uri, "2 calls");
        });
    }
}

#[test]
fn link_time_optimisation_is_left_out_and_named() {
    for compiler in ["gcc".to_owned(), tool("clang")] {
        let project = Project::new(&[NATIVE, ("a.c", LOOPS), ("k.h", "#define K 7")]);
        list(&project, "a.c", &format!("{compiler} -O2 -I.. -flto --coverage"));
        compile(&project, &compiler, "-O2 -I. -c a.c -o ../own.o");
        let report = untouched(&project, || project.report(&["a.c"]));
        assert_eq!(sizes(&report), sizes_in(&project, "../own.o"));
        assert!(build_of(&report)["note"].as_str().unwrap().contains("link-time optimisation"));
    }
}

#[test]
fn a_triple_goes_through_clang_with_the_flags_that_hold_there() {
    let project =
        Project::new(&[("a.c", LOOPS), ("k.h", "#define K 7"), ("b.c", "#include <stdio.h>\nvoid f(void) {}")]);
    list(&project, "a.c", "gcc -O2 -I.. -mavx2 -fconserve-stack");
    for (triple, flags, code) in [
        ("x86_64-unknown-linux-gnu", " -mavx2", "x86-64"),
        ("thumbv7m-none-eabi", "", "thumb"),
        ("riscv32-unknown-elf", "", "riscv"),
        ("arm64-apple-macos", "", "aarch64"),
        ("x86_64-pc-windows-msvc", " -mavx2", "x86-64"),
        ("wasm32-unknown-unknown", "", "wasm"),
    ] {
        compile(&project, &tool("clang"), &format!("--target={triple}{flags} -O2 -I. -c a.c -o ../own.o"));
        let (report, own) = (project.report(&["a.c", "--target", triple]), project.report(&["../own.o"]));
        assert_eq!([&build_of(&report)["target"], &report["files"][0]["code"]], [triple, code]);
        assert_eq!(build_of(&report)["matched_by"], Value::Null, "{triple}");
        for name in ["scale", "wide"] {
            assert_eq!(four_counts(function(&report, name)), four_counts(function(&own, name)), "{triple}");
        }
    }
    project.assert_refused(&["report", "a.c", "--target", "nonsense-none"], "unknown target triple");
    project.assert_refused(&["report", "b.c", "--target", "riscv32-unknown-elf"], "--sysroot");
}

#[test]
fn a_compiler_that_cannot_be_used_is_named() {
    let project = Project::new(&[NATIVE, ("a.c", "void f(void) {}")]);
    write_script(&project, "other-cc", "exit 0");
    for (command, cause) in [
        ("/no/such/gcc", "names the compiler /no/such/gcc, which is not installed"),
        ("../other-cc", "other-cc is not gcc or clang"),
        ("gcc -march=nonsense", "nonsense"),
        ("cd .. && ./other-cc", "other-cc is not gcc or clang"),
        ("gcc '-DA", "is empty, or has an unclosed quote"),
    ] {
        list(&project, "a.c", command);
        project.assert_refused(&["report", "a.c"], cause);
    }
}

#[test]
fn the_databases_compiler_needs_trust_and_is_an_input() {
    let project = Project::new(&[NATIVE, ("a.c", &format!("#include \"h.h\"\n{CALLER}")), ("h.h", "void h(void) {}")]);
    let mark = project.beside("has-run");
    let install = |calls: &str| {
        write_script(&project, "tools/cc", &format!("touch '{}'\nexec gcc '-DCALLS={calls}' \"$@\"", mark.display()));
    };
    install("g();");
    list(&project, "a.c", "../tools/cc -O2");

    let mut client = Client::start_with(&project, json!({ "initializationOptions": { "trusted": false } }));
    for file in ["a.c", "h.h"] {
        client.open(&project.uri(file), &fs::read_to_string(project.root.join(file)).unwrap());
        client.titles_when(&project.uri(file), |titles| titles[0].contains("trust"));
    }
    client.execute("irlens.workspaceMetrics", json!([]));
    project.report(&["--no-build"]);
    assert!(!mark.exists());

    let (mut client, uri) = editing(&project, "a.c", "calls");
    await_count(&mut client, &uri, "1 call");
    install("g(); g();");
    await_count(&mut client, &uri, "2 calls");
    assert_eq!(calls(&project.report(&["a.c"])), 2);
    // Now the cache has it all.
    fs::remove_file(&mark).unwrap();
    assert_eq!((calls(&project.report(&["a.c"])), mark.exists()), (2, false));
}

#[test]
fn a_revision_is_never_built_with_a_newer_header() {
    let project = Project::new(&[("k.h", "#define K 1"), ("irlens.toml", "target = 'native'")]);
    project.write("a.c", format!("#include \"{}/k.h\"\nint f(int x) {{ return x * K; }}", project.root.display()));
    commit(&project);
    assert_eq!(project.run(&["diff", "--base", "HEAD", "a.c"]).status, 0);
    project.write("k.h", "#define K 12345");
    project.assert_refused(&["diff", "--base", "HEAD", "a.c"], "an absolute `#include` leads to");
}
