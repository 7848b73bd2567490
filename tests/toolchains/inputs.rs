//! Each result is made again when anything that it read, or sought and did not find, changes.

use std::fs;

use serde_json::json;

use crate::dependencies::{LARGE, MAIN, SMALL, await_title, editing};
use crate::rust::manifest;
use crate::support::{Project, four_counts, function};
use crate::{committed, trusted};

/// With `LOADS` for what the function returns.
const READER: &str = "#[no_mangle] pub unsafe fn f(p: *const u32) -> u32 { LOADS }\n";

fn insts(project: &Project, path: &str) -> u64 {
    four_counts(function(&project.report(&[path]), "f"))[1]
}

#[test]
fn a_failed_c_build_is_tried_again_when_a_header_elsewhere_is_mended() {
    let project =
        Project::new(&[("src/m.c", MAIN), ("include/h.h", ""), ("irlens.toml", "clang.flags = ['-Iinclude']")]);
    let (mut client, uri) = editing(&project, "src/m.c", "change");
    await_title(&mut client, &uri, "build failed");
    project.write("include/h.h", LARGE);
    await_title(&mut client, &uri, ": 3 insts");
}

#[test]
fn a_failed_rust_build_is_tried_again_when_what_it_lacked_arrives() {
    let sum = "pub unsafe fn sum(p: *const u32) -> u32 { (*p).wrapping_add(*p.add(1)) }";
    let caller = READER.replace("LOADS", "inner::sum(p)");
    let dependency = manifest("demo", "[dependencies]\ninner = { path = 'inner' }");
    let cases = [
        ("mod inner;", ("src/inner/mod.rs", ""), "src/inner/mod.rs"),
        ("mod inner;", ("src/inner/mod.rs", "fn ("), "src/inner/mod.rs"),
        ("mod inner;", ("README", ""), "src/inner/mod.rs"),
        ("mod inner { include!(concat!(\"../data/\", \"sum\")); }", ("README", ""), "data/sum"),
        ("", ("inner/src/lib.rs", "fn ("), "inner/src/lib.rs"),
    ];
    for (declaration, broken, mended) in cases {
        let project = Project::new(&[
            ("Cargo.toml", &if declaration.is_empty() { dependency.clone() } else { manifest("demo", "") }),
            ("inner/Cargo.toml", &manifest("inner", "")),
            ("src/lib.rs", &format!("{caller}{declaration}")),
            broken,
        ]);
        let (mut client, uri) = editing(&project, "src/lib.rs", "change");
        await_title(&mut client, &uri, "build failed");
        project.write(mended, sum);
        await_title(&mut client, &uri, ": 3 insts");
    }
}

#[test]
fn a_checkout_is_built_though_builds_wait_for_saves() {
    let project = Project::new(&[("m.c", MAIN), ("h.h", SMALL)]);
    let (mut client, uri) = editing(&project, "m.c", "save");
    await_title(&mut client, &uri, ": 1 inst");
    // The editor reloads the file, and has nothing to save.
    let checked_out = MAIN.replace('X', "X + p[1]");
    client.set_text(&uri, &checked_out);
    await_title(&mut client, &uri, "stale");
    project.write("m.c", checked_out);
    await_title(&mut client, &uri, ": 3 insts");
}

#[test]
fn a_manifest_that_arrives_makes_a_lone_file_part_of_a_package() {
    let text = READER.replace("LOADS", "if cfg!(feature = \"two\") { (*p).wrapping_add(*p.add(1)) } else { *p }");
    let project = Project::new(&[("src/lib.rs", &text)]);
    let (mut client, uri) = editing(&project, "src/lib.rs", "change");
    await_title(&mut client, &uri, ": 1 inst");
    project.write("Cargo.toml", manifest("demo", "[features]\ndefault = ['two']\ntwo = []"));
    await_title(&mut client, &uri, ": 3 insts");
}

#[test]
fn a_header_that_a_macro_names_is_awaited() {
    let body = "#if __has_include(NAME)\n#include NAME\n#else\n#define X p[0]\n#endif\nint f(int *p) { return X; }\n";
    for (definition, flags) in [("#define NAME \"h.h\"\n", ""), ("", "clang.flags = ['-DNAME=\"h.h\"']")] {
        let project = Project::new(&[("m.c", &format!("{definition}{body}")), ("irlens.toml", flags)]);
        assert_eq!(insts(&project, "m.c"), 1);
        project.write("h.h", LARGE);
        assert_eq!(insts(&project, "m.c"), 3, "{definition}{flags}");
    }
}

#[test]
fn an_older_file_that_is_moved_over_a_build_scripts_input_is_a_change() {
    let script = "fn main() { println!(\"cargo:rerun-if-changed=.conf/k\"); \
        std::fs::copy(\".conf/k\", std::env::var(\"OUT_DIR\").unwrap() + \"/k.rs\").unwrap(); }";
    let project = Project::new(&[
        (".conf/older", "(*p).wrapping_add(*p.add(1))"),
        (".conf/k", "*p"),
        ("Cargo.toml", &manifest("demo", "")),
        ("build.rs", script),
        ("src/lib.rs", &READER.replace("LOADS", "include!(concat!(env!(\"OUT_DIR\"), \"/k.rs\"))")),
    ]);
    assert_eq!(insts(&project, "src/lib.rs"), 1);
    fs::rename(project.root.join(".conf/older"), project.root.join(".conf/k")).unwrap();
    assert_eq!(insts(&project, "src/lib.rs"), 3);
}

#[test]
fn a_module_that_only_rustc_can_find_is_in_its_target() {
    let root = "macro_rules! flat { ($name:ident) => { mod $name; } }\nflat!(one);\n\
        #[path = \"platform\"] pub mod system { pub mod two; }\n";
    let project = Project::new(&[
        ("Cargo.toml", &manifest("demo", "")),
        ("src/lib.rs", root),
        ("src/one.rs", &READER.replace("LOADS", "*p")),
        ("src/platform/two.rs", &READER.replace("LOADS", "(*p).wrapping_add(*p.add(1))").replace("fn f", "fn g")),
        ("src/stray.rs", "pub fn stray() {}"),
    ]);
    let report = project.report(&[]);
    assert_eq!(["f", "g"].map(|name| four_counts(function(&report, name))[1]), [1, 3]);
    assert_eq!(function(&report, "stray")["reason"], "in no cargo target");
    let (mut client, uri) = editing(&project, "src/one.rs", "change");
    await_title(&mut client, &uri, ": 1 inst");
    client.set_text(&uri, &READER.replace("LOADS", "(*p).wrapping_add(*p.add(1))"));
    await_title(&mut client, &uri, ": 3 insts");
}

#[test]
fn a_revisions_baseline_follows_an_ignored_header() {
    let project = committed(&[(".gitignore", "h.h"), ("h.h", SMALL), ("m.c", MAIN)]);
    let settings = json!({ "lens": { "counts": ["insts"] }, "delta": { "base": "HEAD" } });
    let (mut client, uri) = (trusted(&project, settings), project.uri("m.c"));
    client.open(&uri, &MAIN.replace('X', "(X) ^ p[2]"));
    await_title(&mut client, &uri, ": 3 insts (+2)");
    project.write("h.h", LARGE);
    await_title(&mut client, &uri, ": 5 insts (+2)");
}

#[cfg(unix)]
mod programs_and_links {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;
    use crate::tool;

    fn write_compiler(project: &Project, flags: &str) {
        fs::write(project.beside("new"), format!("#!/bin/sh\nexec '{}' {flags} \"$@\"\n", tool("clang"))).unwrap();
        fs::set_permissions(project.beside("new"), fs::Permissions::from_mode(0o755)).unwrap();
        fs::rename(project.beside("new"), project.beside("cc")).unwrap();
    }

    #[test]
    fn a_compiler_that_is_installed_or_replaced_is_used() {
        let project = Project::new(&[("m.c", "int f(int *p) { return X; }"), ("irlens.toml", "clang.path = '../cc'")]);
        let (mut client, uri) = editing(&project, "m.c", "change");
        await_title(&mut client, &uri, "no clang");
        write_compiler(&project, "'-DX=p[0]'");
        await_title(&mut client, &uri, ": 1 inst");
        write_compiler(&project, "'-DX=p[0]+p[1]'");
        await_title(&mut client, &uri, ": 3 insts");
    }

    #[test]
    fn a_linked_include_folder_that_leads_elsewhere_is_a_change() {
        let project = Project::new(&[("m.c", MAIN), ("v1/h.h", SMALL), ("v2/h.h", LARGE)]);
        let database = json!([{ "directory": project.root, "file": "m.c", "command": "cc -Icurrent -c m.c" }]);
        project.write("compile_commands.json", database.to_string());
        symlink("v1", project.root.join("current")).unwrap();
        symlink("v2", project.root.join("next")).unwrap();
        let (mut client, uri) = editing(&project, "m.c", "change");
        await_title(&mut client, &uri, ": 1 inst");
        fs::rename(project.root.join("next"), project.root.join("current")).unwrap();
        await_title(&mut client, &uri, ": 3 insts");
    }
}
