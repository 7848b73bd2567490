//! Changes to what a build rests on, that no edit of the file itself announces.

use std::fs;

use serde_json::json;

use crate::support::{Client, Project, four_counts, function};
use crate::trusted;

pub const MAIN: &str = "#include \"h.h\"\nint f(int *p) { return X; }\n";
/// One load, and two loads with their sum.
pub const SMALL: &str = "#define X p[0]\n";
pub const LARGE: &str = "#define X p[0] + p[1]\n";

pub fn editing(project: &Project, path: &str, trigger: &str) -> (Client, String) {
    let settings =
        json!({ "lens": { "counts": ["insts"] }, "delta": { "base": "off" }, "build": { "trigger": trigger } });
    let (mut client, uri) = (trusted(project, settings), project.uri(path));
    client.open(&uri, &fs::read_to_string(project.root.join(path)).unwrap());
    (client, uri)
}

pub fn await_title(client: &mut Client, uri: &str, ending: &str) {
    client.titles_when(uri, |titles| titles[0].ends_with(ending));
}

/// Only a refresh that the server sends by itself ends the wait.
fn await_refresh(client: &mut Client, change: impl FnOnce(&mut Client)) {
    client.unread.clear();
    change(client);
    client.next("workspace/codeLens/refresh");
}

#[test]
fn a_new_header_that_would_be_found_first_is_not_hidden_by_the_cache() {
    let fallback = "#ifndef X\n#define X p[0]\n#endif\nint f(int *p) { return X; }\n";
    for (main, arrival) in [
        (MAIN.replace("h.h", "sub/a.h"), "sub/h.h"),
        (format!("#if __has_include(<new.h>)\n#include <new.h>\n#endif\n{fallback}"), "include/new.h"),
        (format!("#include \"limits.h\"\n{fallback}"), "limits.h"),
    ] {
        let flags = "clang.flags = ['-Iinclude']";
        let project = Project::new(&[
            ("m.c", &main),
            ("sub/a.h", "#include \"h.h\"\n"),
            ("include/h.h", SMALL),
            ("irlens.toml", flags),
        ]);
        let insts = || four_counts(function(&project.report(&["m.c"]), "f"))[1];
        assert_eq!(insts(), 1);
        project.write(arrival, LARGE);
        assert_eq!(insts(), 3, "{arrival}");
    }
}

#[test]
fn a_missing_header_is_awaited_on_the_whole_search_path() {
    let project =
        Project::new(&[("a/src/m.c", MAIN), ("include/other.h", ""), ("irlens.toml", "clang.flags = ['-Iinclude']")]);
    let (mut client, uri) = editing(&project, "a/src/m.c", "change");
    await_title(&mut client, &uri, "build failed");
    project.write("include/h.h", LARGE);
    await_title(&mut client, &uri, ": 3 insts");
}

#[test]
fn an_unsaved_header_makes_its_includers_stale_until_it_is_saved() {
    let project = Project::new(&[("m.c", MAIN), ("h.h", SMALL)]);
    let ((mut client, uri), header) = (editing(&project, "m.c", "save"), project.uri("h.h"));
    client.open(&header, SMALL);
    await_title(&mut client, &uri, ": 1 inst");
    await_refresh(&mut client, |client| _ = client.set_text(&header, LARGE));
    assert_eq!(client.titles(&uri), ["1: 1 inst · stale"]);
    assert!(client.hover(&uri, (1, 4)).unwrap().contains("**Stale:**"));
    client.save(&project, "h.h", LARGE);
    await_title(&mut client, &uri, ": 3 insts");
}

#[test]
fn an_included_buffer_counts_whatever_its_extension() {
    let project = Project::new(&[("m.c", &MAIN.replace("h.h", "h.inc")), ("h.inc", SMALL)]);
    let (mut client, uri) = editing(&project, "m.c", "change");
    await_title(&mut client, &uri, ": 1 inst");
    let document = json!({ "uri": project.uri("h.inc"), "languageId": "c", "version": 1, "text": LARGE });
    client.notify("textDocument/didOpen", json!({ "textDocument": document }));
    await_title(&mut client, &uri, ": 3 insts");
}

#[test]
fn lenses_catch_up_with_a_header_that_changed_under_every_build() {
    let project = Project::new(&[("m.c", MAIN), ("h.h", SMALL)]);
    let (mut client, uri) = editing(&project, "m.c", "change");
    await_title(&mut client, &uri, ": 1 inst");
    for number in 0..100 {
        project.write("h.h", format!("{SMALL}// {number}\n"));
        std::thread::sleep(std::time::Duration::from_millis(15));
    }
    project.write("h.h", LARGE);
    await_title(&mut client, &uri, ": 3 insts");
}

#[test]
#[cfg(unix)]
fn a_link_on_the_way_to_a_header_is_watched() {
    use std::os::unix::fs::symlink;
    let project = Project::new(&[("m.c", MAIN), ("v1/h.h", SMALL), ("v2/h.h", LARGE)]);
    for (target, link) in [("v1", "current"), ("v2", "next"), ("current/h.h", "h.h")] {
        symlink(target, project.root.join(link)).unwrap();
    }
    let (mut client, uri) = editing(&project, "m.c", "change");
    await_title(&mut client, &uri, ": 1 inst");
    await_refresh(&mut client, |_| fs::rename(project.root.join("next"), project.root.join("current")).unwrap());
    await_title(&mut client, &uri, ": 3 insts");
}

#[test]
fn a_file_that_only_a_run_needs_is_watched() {
    let main = "int g(void);\nint main(void) { return g(); }\n";
    let project = Project::new(&[
        ("m.c", main),
        ("lib/g.c", "int g(void) { return 1; }"),
        ("irlens.toml", "clang.link = ['lib/g.c']"),
    ]);
    let (mut client, uri) = editing(&project, "m.c", "change");
    client.execute("irlens.run", json!([{ "uri": uri }]));
    await_title(&mut client, &uri, ": 1 inst · ran 1× · 1 executed");
    await_refresh(&mut client, |_| project.write("lib/g.c", "int g(void) { return 2; }"));
    await_title(&mut client, &uri, "stale run");
}
