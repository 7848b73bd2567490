//! Builds made elsewhere.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::{Client, Project, case, four_counts, function, functions, names, paths};
use crate::{compile, settled, states, tool};

const A: &str = "static int helper(int x) { return x ^ 5; }\nint first(int x) { return helper(x); }\n";
const B: &str = "\n\nint second(int x) { return x + 1; }\n";

/// Linking is a step of its own, or clang would run a `wasm-opt` that it finds.
fn link(project: &Project, flags: &str) {
    for name in ["a", "b"] {
        compile(project, &tool("clang"), &format!("--target=wasm32 -O2 {flags} -c src/{name}.c -o ../{name}.o"));
    }
    compile(
        project,
        &tool("clang"),
        "--target=wasm32 -nostdlib -Wl,--no-entry,--export=first,--export=second ../a.o ../b.o -o app.wasm",
    );
}

/// No compiler can be started, so all numbers come from the artifact.
fn linked(flags: &str) -> Project {
    let project = Project::new(&[
        ("src/a.c", A),
        ("src/b.c", B),
        ("irlens.toml", "artifacts = [\"app.wasm\"]\n[clang]\npath = \"no/clang\""),
    ]);
    link(&project, flags);
    project
}

#[test]
fn it_is_mapped_through_dwarf_4_and_5() {
    for flags in ["-gdwarf-4", "-gdwarf-5", "-g -fdebug-compilation-dir=/built/elsewhere"] {
        let report = linked(flags).report(&[]);
        assert_eq!(paths(&report), ["src/a.c", "src/b.c"]);
        assert_eq!(states(&report), ["helper inlined without counts", "first measured", "second measured"]);
        assert_eq!(four_counts(function(&report, "second")), [2, 2, 0, 0]);
        let build = &report["files"][0]["build"];
        assert_eq!([&build["artifact"], &build["matched_by"]], ["app.wasm", "dwarf"]);
        assert!(functions(&report).iter().all(|function| function["stale"] == false));
    }
}

#[test]
fn its_log_of_weval_reaches_the_hover_in_the_source() {
    let project = linked("-g");
    project.write("irlens.toml", "artifacts = ['app.wasm']\n[[weval]]\nmodule = 'app.wasm'\nlog = 'app.log'");
    let index = function(&project.report(&["app.wasm"]), "second")["index"].clone();
    project.write("app.log", case("interp.log").replace("9: 7 blocks, 29", &format!("{index}: 2 blocks, 2")));
    let (mut client, uri) = (Client::start(&project), project.uri("src/b.c"));
    client.open(&uri, B);
    settled(&mut client, &uri);
    let hover = client.hover(&uri, (2, 5)).unwrap();
    assert!(hover.contains("1 specialisation: 20 blocks, 7 insts") && !hover.contains("is stale"), "{hover}");
    client.set_text(&uri, &B.replace('1', "2"));
    let hover = client.hover(&uri, (2, 5)).unwrap();
    assert!(hover.contains("`app.log` **is stale, from another version:**"), "{hover}");
}

#[test]
fn without_dwarf_it_is_mapped_by_name_and_labelled() {
    let project = linked("-g0");
    assert_eq!(project.report(&[])["files"][1]["build"]["matched_by"], "name");
    let (mut client, uri) = (Client::start(&project), project.uri("src/b.c"));
    client.open(&uri, B);
    assert_eq!(settled(&mut client, &uri), ["2: 2 blocks · 2 insts · 0 calls · 0 addr ops · matched by name"]);
}

#[test]
fn one_that_is_named_alone_lists_its_bodies_with_their_origins() {
    let project = linked("-g");
    fs::remove_file(project.root.join("irlens.toml")).unwrap();
    compile(&project, "ar", "rc lib.a ../a.o ../b.o");
    for artifact in ["app.wasm", "lib.a"] {
        let report = project.report(&[artifact, "--group-by", "file"]);
        assert_eq!((paths(&report), names(&report)), (vec![artifact], vec!["first", "second"]));
        assert_eq!(function(&report, "second")["origin"], json!({ "path": "src/b.c", "line": 3 }));
        assert_eq!([&report["groups"][0]["name"], &report["groups"][1]["name"]], ["src/a.c", "src/b.c"]);
        let beside_its_source = project.report(&["--no-build", "src/b.c", artifact]);
        assert_eq!(
            (paths(&beside_its_source), states(&beside_its_source)),
            (vec!["src/b.c"], vec!["second measured".to_owned()])
        );
    }
}

#[test]
fn it_is_stale_when_the_source_is_newer_and_is_read_again_when_it_changes() {
    let project = linked("-g");
    let (mut client, uri) = (Client::start(&project), project.uri("src/b.c"));
    client.open(&uri, B);
    assert_eq!(settled(&mut client, &uri), ["2: 2 blocks · 2 insts · 0 calls · 0 addr ops"]);

    let edited = B.trim_start().replace("x + 1", "(x + 1) ^ 5");
    client.set_text(&uri, &edited);
    let stale = ["0: 2 blocks · 2 insts · 0 calls · 0 addr ops · stale"];
    assert_eq!(client.titles(&uri), stale);
    project.write("src/b.c", &edited);
    make_newer(&project, "src/b.c");
    assert_eq!(client.titles(&uri), stale);
    let report = project.report(&[]);
    assert_eq!([&function(&report, "first")["stale"], &function(&report, "second")["stale"]], [false, true]);

    project.write("src/b.c", &edited);
    assert_eq!(client.titles(&uri), stale);
    link(&project, "-g");
    assert_eq!(settled(&mut client, &uri), ["0: 2 blocks · 4 insts · 0 calls · 0 addr ops"]);
}

fn make_newer(project: &Project, path: &str) {
    let saved = fs::File::options().write(true).open(project.root.join(path)).unwrap();
    saved.set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
}

#[test]
fn a_source_whose_lines_have_moved_keeps_each_functions_own_numbers() {
    let project = linked("-g");
    project.write("src/b.c", "\n\nint added(void) { return 1; }\nint second(int x) { return x + 1; }\n");
    make_newer(&project, "src/b.c");
    let report = project.report(&["src/b.c"]);
    assert_eq!(states(&report), ["added not_emitted without counts", "second measured"]);
    assert_eq!(function(&report, "second")["stale"], true);
}

#[test]
fn a_newer_header_without_code_makes_it_stale() {
    let project = linked("-g");
    project.write("src/macros.h", "#define K 1");
    make_newer(&project, "src/macros.h");
    assert!(functions(&project.report(&[])).iter().all(|function| function["stale"] == true));
}

#[test]
fn every_output_says_that_it_is_stale() {
    let project = linked("-g");
    make_newer(&project, "src/b.c");
    for arguments in [&["stats"][..], &["report", "--group-by", "file"], &["show", "src/b.c", "second", "--cfg"]] {
        assert!(project.run(arguments).stdout.contains("stale"), "{arguments:?}");
    }
    assert_eq!(project.run(&["stats", "--format", "json"]).json()["stale"], true);
    let as_csv = project.run(&["report", "--group-by", "file", "--format", "csv"]);
    assert!(as_csv.stderr.contains("src/b.c: it has changed since its artifact was built"), "{}", as_csv.stderr);

    project.save_report("saved.json", &[]);
    let totals = &project.run(&["diff", "--format", "json", "saved.json", "."]).json()["totals"];
    assert_eq!((&totals["old"], &totals["old"]["functions"]), (&totals["new"], &json!(1)));
}

#[test]
fn a_second_one_for_the_same_source_is_listed_as_itself() {
    let project = linked("-g");
    fs::copy(project.root.join("app.wasm"), project.root.join("copy.wasm")).unwrap();
    assert_eq!(paths(&project.report(&["src/b.c", "app.wasm", "copy.wasm"])), ["src/b.c", "copy.wasm"]);
}

#[test]
fn functions_that_were_merged_are_found_in_a_linked_module() {
    let twins =
        ["one", "two"].map(|name| format!("#[no_mangle]\npub extern \"C\" fn {name}(x: u32) -> u32 {{ x / 3 }}\n"));
    let project = Project::new(&[("lib.rs", &twins.concat())]);
    compile(&project, &tool("rustc"), "--target=wasm32-unknown-unknown --crate-type=cdylib -g -O lib.rs");
    let report = project.report(&["--no-build", "lib.rs", "lib.wasm"]);
    assert_eq!(states(&report), ["one measured", "two merged"]);
    assert_eq!(report["totals"]["functions"], 1);
}

#[test]
fn a_missing_one_is_named() {
    let output = Project::new(&[("a.c", A), ("irlens.toml", "artifacts = [\"dist/app.wasm\"]")]).run(&["report"]);
    assert_eq!(output.status, 2);
    assert!(output.stderr.contains("dist/app.wasm: cannot read it"), "{}", output.stderr);
}

#[test]
fn it_is_stale_once_any_included_file_is_newer() {
    for name in ["ops.h", "ops.def", "ops.inc", "ops.inl", "tables/ops.txt"] {
        let project = linked("-g");
        project.write(&format!("src/{name}"), "#define STEP 1\n");
        project.write("src/b.c", format!("#include \"{name}\"\n{}", B.replace('1', "STEP")));
        link(&project, "-g");
        assert_eq!(function(&project.report(&["src/b.c"]), "second")["stale"], false, "{name}");
        let included = fs::File::options().write(true).open(project.root.join("src").join(name)).unwrap();
        included.set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
        assert_eq!(function(&project.report(&["src/b.c"]), "second")["stale"], true, "{name}");
    }
}

#[test]
fn damaged_debug_information_is_named_and_calls_nothing_not_emitted() {
    let project = linked("-g");
    let intact = fs::read(project.root.join("app.wasm")).unwrap();
    let section = intact.windows(11).position(|window| window == b".debug_info").unwrap() + 11;
    let mut damaged_copies = 0;
    for offset in (section..section + 60).step_by(3) {
        let mut bytes = intact.clone();
        bytes[offset] = 0xff;
        project.write("app.wasm", bytes);
        if project.run(&["report", "app.wasm"]).stderr.contains("damaged") {
            damaged_copies += 1;
            let output = project.run(&["report", "src/a.c", "--format", "json"]);
            assert!(output.stderr.contains("app.wasm") && output.stderr.contains("damaged"), "{}", output.stderr);
            assert_ne!(function(&output.json(), "first")["state"], "not_emitted");
        }
    }
    assert!(damaged_copies > 0);
}
