//! Documents at odd places, and files that change while they are open.

use std::fs;

use serde_json::json;

use crate::support::{Client, Project, assemble, names, paths, sized};

const ONE_INST: &str = "0: 2 blocks · 1 inst · 0 calls · 0 addr ops";
const ONE_MORE: &str = "0: 2 blocks · 1 inst (+1) · 0 calls · 0 addr ops";

#[test]
fn upper_case_extensions_are_read_in_both_fronts() {
    let files = [("A.CPP", "void a() {}"), ("B.H", "void b(void) {}"), ("C.RS", "fn c() {}"), ("D.WAST", "(func $d)")];
    let project = Project::new(&files);
    project.write("E.WASM", assemble("(func $e)"));
    assert_eq!(names(&project.report(&["--no-build"])), ["a", "b", "c", "d", "e"]);
    let mut client = Client::start(&project);
    for (name, text) in files {
        client.open(&project.uri(name), text);
        assert_eq!(client.lenses(&project.uri(name)).len(), 1, "{name}");
    }
}

#[test]
fn names_in_source_are_placed_in_each_encoding_and_after_each_line_end() {
    let project = Project::new(&[]);
    // Before the name stand 10 ASCII characters, one of two bytes, and one of four.
    for (encoding, column, length) in [("utf-8", 16, 3), ("utf-16", 13, 2), ("utf-32", 12, 2)] {
        let capabilities = json!({ "general": { "positionEncodings": [encoding] } });
        let mut client = Client::start_with(&project, json!({ "capabilities": capabilities }));
        for (name, line) in [("a.c", "/*é😀*/ void fé() {}"), ("a.rs", "/*é😀*/   fn fé() {}")] {
            let uri = project.uri(name);
            client.open(&uri, &format!("\u{feff}/* é */\r\n/* */\r/* */\n{line}"));
            let range = &client.lenses(&uri)[0]["range"];
            let place = [&range["start"]["line"], &range["start"]["character"], &range["end"]["character"]];
            assert_eq!(place, [3, column, column + length], "{name} in {encoding}");
            assert!(client.hover(&uri, (3, column)).unwrap().contains("fé"));
        }
    }
}

#[test]
fn a_view_of_a_file_is_not_that_file() {
    let project = Project::new(&[("a.wat", &sized("f", 0))]);
    let (mut client, file) = (Client::start(&project), project.uri("a.wat"));
    client.open(&file, &sized("f", 0));
    for uri in [file.replace("file:", "git:"), file.replace("file:", "untitled:"), "untitled:Untitled-1".to_owned()] {
        client.open(&uri, &sized("f", 1));
        assert_eq!(client.titles(&uri), [ONE_INST]);
        let view = client.execute("irlens.showFunction", json!([{ "uri": uri, "name": "f" }]));
        assert!(view["text"].as_str().unwrap().contains("i32.const 1"));
        client.close(&uri);
        assert_eq!(client.titles(&file), ["0: 2 blocks · 0 insts · 0 calls · 0 addr ops"]);
    }
}

#[test]
fn source_that_is_no_file_gets_source_counts() {
    let project = Project::new(&[]);
    let mut client = Client::start_with(&project, json!({ "initializationOptions": { "trusted": true } }));
    for uri in ["untitled:Untitled-1", "git:/src/a.c?%7B%22ref%22%3A%22HEAD%22%7D"] {
        let document = json!({ "uri": uri, "languageId": "c", "version": 1, "text": "int f(int x) { return x + 1; }" });
        client.notify("textDocument/didOpen", json!({ "textDocument": document }));
        let expected = "0: source: 1 op · 0 call exprs · 0 branches · 0 address exprs · not a saved source file";
        assert_eq!(client.titles(uri), [expected]);
    }
}

#[test]
fn a_file_that_goes_and_comes_back_keeps_its_lenses_and_is_followed() {
    let project = Project::new(&[("src/a.wat", &sized("f", 0))]);
    let (mut client, uri) = (Client::start(&project), project.uri("src/a.wat"));
    let [file, folder, moved] = ["src/a.wat", "src", "moved"].map(|path| project.root.join(path));
    client.open(&uri, &sized("f", 1));
    client.titles_when(&uri, |titles| titles == [ONE_MORE]);

    fs::remove_file(&file).unwrap();
    client.titles_when_told(&uri, |titles| titles == [ONE_INST]);
    assert_eq!(paths(&client.execute("irlens.workspaceMetrics", json!([]))), ["src/a.wat"]);
    project.write("src/a.wat", sized("f", 0));
    client.titles_when_told(&uri, |titles| titles == [ONE_MORE]);
    fs::rename(&folder, &moved).unwrap();
    client.titles_when_told(&uri, |titles| titles == [ONE_INST]);
    project.write("src/a.wat", sized("f", 0));
    client.titles_when_told(&uri, |titles| titles == [ONE_MORE]);
    project.write("src/a.wat", sized("f", 1));
    client.titles_when_told(&uri, |titles| titles == [ONE_INST]);
}

#[cfg(unix)]
#[test]
fn a_workspace_behind_a_link_has_each_file_once_and_is_followed() {
    let project = Project::new(&[("a.wat", &sized("f", 0)), ("b [1]+é %41#.wat", "(func $g)")]);
    let link = project.beside("link");
    std::os::unix::fs::symlink(&project.root, &link).unwrap();
    let (folder, uri) = (format!("file://{}", link.display()), format!("file://{}/a.wat", link.display()));
    let mut client = Client::start_with(&project, json!({ "workspaceFolders": [{ "uri": folder, "name": "" }] }));
    client.open(&uri, &sized("f", 1));
    let report = client.execute("irlens.workspaceMetrics", json!([]));
    assert_eq!((paths(&report), &report["totals"]["insts"]), (vec!["a.wat", "b [1]+é %41#.wat"], &json!(1)));
    let view = client.execute("irlens.showFunction", json!([{ "uri": report["files"][1]["uri"], "name": "g" }]));
    assert!(view["uri"].as_str().unwrap().ends_with("g.irlens"));

    assert_eq!(client.titles(&uri), [ONE_MORE]);
    project.write("a.wat", sized("f", 1));
    client.titles_when_told(&uri, |titles| titles == [ONE_INST]);
}

#[cfg(unix)]
#[test]
fn a_link_to_itself_is_named_and_spares_the_rest() {
    let project = Project::new(&[("good.wat", "(func $good)")]);
    for name in ["loop.wat", "loop.c"] {
        std::os::unix::fs::symlink(name, project.root.join(name)).unwrap();
        project.assert_refused(&["report", "--no-build"], &format!("{name}: cannot read it"));
    }
    let (mut client, uri) = (Client::start(&project), project.uri("loop.wat"));
    client.open(&uri, &sized("f", 1));
    assert_eq!(client.titles(&uri), [ONE_INST]);
    assert_eq!(names(&client.execute("irlens.workspaceMetrics", json!([]))), ["good", "f"]);
}

#[test]
fn functions_on_one_line_are_placed_in_each_encoding() {
    let project = Project::new(&[]);
    let text: String = (0..2000).map(|number| format!("(;é😀;)(func $f{number:04})")).collect();
    // Each piece has 17 ASCII characters, 10 of them before its name, and the two others.
    for (encoding, others) in [("utf-8", 6), ("utf-16", 3), ("utf-32", 2)] {
        let capabilities = json!({ "general": { "positionEncodings": [encoding] } });
        let mut client = Client::start_with(&project, json!({ "capabilities": capabilities }));
        client.open("untitled:1", &text);
        let lenses = client.lenses("untitled:1");
        assert_eq!(lenses.len(), 2000);
        for (number, lens) in lenses.iter().enumerate() {
            let start = number * (17 + others) + 10 + others;
            let place = |character: usize| json!({ "line": 0, "character": character });
            assert_eq!(lens["range"], json!({ "start": place(start), "end": place(start + 6) }), "{encoding}");
        }
    }
}

/// Nothing ever writes to the pipes, so a server that read one would never answer.
#[cfg(unix)]
#[test]
fn a_document_whose_file_is_a_pipe_is_measured_from_its_buffer() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project);
    for (name, text) in [("a.wat", "(func $a)"), ("b.c", "void b(void) {}"), ("c.rs", "fn c() {}")] {
        assert!(std::process::Command::new("mkfifo").arg(project.root.join(name)).status().unwrap().success());
        let uri = project.uri(name);
        client.open(&uri, text);
        assert_eq!(client.lenses(&uri).len(), 1, "{name}");
        client.set_text(&uri, &format!("\n{text}"));
        assert!(client.titles(&uri)[0].starts_with("1: "), "{name}");
        let view = client.execute("irlens.showFunction", json!([{ "uri": uri, "line": 1 }]));
        assert!(view["text"].is_string(), "{name}");
    }
}
