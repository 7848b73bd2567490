//! The hover's details, and the view that a lens opens.

use serde_json::{Value, json};

use crate::support::{Client, Project, assemble};

const TEXT: &str = "(module (memory 1)
(func $f (param i32) (result i32)
  (call $g)
  (i32.load offset=4 (i32.add (local.get 0) (i32.const 8))))
(func $g
  nop))";

fn open(project: &Project) -> (Client, String) {
    let (mut client, uri) = (Client::start(project), project.uri("a.wat"));
    client.open(&uri, TEXT);
    (client, uri)
}

#[test]
fn the_hover_has_no_rows_of_zeros_and_follows_edits_to_a_callee() {
    let project = Project::new(&[]);
    let (mut client, uri) = open(&project);
    let hover = client.hover(&uri, (1, 7)).unwrap();
    assert!(hover.contains("Calls: `g` ×1"), "{hover}");
    let leaf = client.hover(&uri, (4, 7)).unwrap();
    assert!(!leaf.contains("Calls") && !leaf.contains("Findings"), "{leaf}");

    client.edit(&uri, (5, 2), (5, 5), "unreachable");
    assert!(client.hover(&uri, (1, 7)).unwrap().contains("`g` ×1 (traps)"));
}

#[test]
fn a_code_action_leads_from_the_hover_to_the_statistics_and_their_glossary() {
    let project = Project::new(&[]);
    let (mut client, uri) = open(&project);
    assert!(client.hover(&uri, (1, 7)).unwrap().ends_with("use the code action *Show details*."));
    let at = json!({ "line": 1, "character": 7 });
    let request = json!({ "textDocument": { "uri": uri }, "range": { "start": at, "end": at }, "context": { "diagnostics": [] } });
    let action = client.request("textDocument/codeAction", request)[0].take();
    assert_eq!(action["title"], "Show details of f");

    let view = client.execute(action["command"].as_str().unwrap(), action["arguments"].clone());
    let (statistics, glossary) = view["text"].as_str().unwrap().split_once(";; Glossary\n").unwrap();
    let summary = ";; Call pattern: calls only functions that make no calls, cannot return without making all its calls\n\
        ;; Callees: g ×1\n;; Address ops: 1 only for addresses\n\
        ;; Memory accesses (a guess): 1 through a parameter, 1 of them at a constant offset\n";
    assert!(statistics.contains(summary), "{statistics}");
    for term in ["addr op", "pure", "mixed", "param", "folded offset", "SSA", "phi", "iops", "ready", "effect_free"] {
        assert!(statistics.contains(term) && glossary.contains(term), "{term} in {view}");
    }
    assert!(!glossary.contains("MIR") && !glossary.contains("weval"), "{glossary}");
}

#[test]
fn the_view_comes_with_its_graph_and_the_way_back_to_the_source() {
    let project = Project::new(&[]);
    let (mut client, uri) = open(&project);
    client.edit(&uri, (0, 0), (0, 0), "\n");
    let view = client.execute("irlens.showFunction", json!([{ "uri": uri, "name": "f" }]));
    let lines: Vec<&str> = view["text"].as_str().unwrap().lines().collect();
    let sources = view["sources"].as_array().unwrap();
    for (code, source_line) in [("call $g", 3), ("= i32.add", 4)] {
        let line = lines.iter().position(|line| line.contains(code) && !line.trim().starts_with(";;")).unwrap();
        assert!(sources.contains(&json!({ "line": line, "uri": uri, "sourceLine": source_line })), "{view}");
    }

    let graph = &view["graph"][0];
    assert_eq!(graph["edges"], json!([{ "from": 0, "to": 1, "kind": "jump", "back": false }]));
    let entry = &graph["blocks"][0];
    assert_eq!(["insts", "calls", "address_ops"].map(|key| entry[key].as_u64().unwrap()), [4, 1, 1]);
    let (first, length) = (entry["line"].as_u64().unwrap() as usize, entry["lines"].as_array().unwrap().len());
    assert_eq!(entry["lines"], json!(lines[first..first + length]));
}

#[test]
fn a_broken_function_shows_its_last_listing_without_source_lines() {
    let project = Project::new(&[]);
    let (mut client, uri) = open(&project);
    client.lenses(&uri);
    client.edit(&uri, (2, 3), (2, 7), "cal");
    let view = client.execute("irlens.showFunction", json!([{ "uri": uri, "name": "f" }]));
    assert!(view["text"].as_str().unwrap().contains("  call $g  ;; call\n"));
    assert_eq!(view["sources"], json!([]));
}

#[test]
fn a_view_names_its_function_for_as_long_as_that_exists() {
    let project = Project::new(&[]);
    let (mut client, uri) = open(&project);
    let view = client.execute("irlens.showFunction", json!([{ "uri": uri, "line": 3, "listingOnly": true }]));
    assert!(!view["text"].as_str().unwrap().contains("Costliest"));
    assert_eq!((&view["function"]["name"], &view["stale"]), (&json!("f"), &json!(false)));

    client.edit(&uri, (1, 0), (1, 0), "(func $e\n\n\n)\n");
    let again = client.execute("irlens.showFunction", json!([view["function"]]));
    assert_eq!((&again["function"]["name"], &again["function"]["line"]), (&json!("f"), &json!(5)));
    client.edit(&uri, (6, 3), (6, 7), "cal");
    assert_eq!(client.execute("irlens.showFunction", json!([view["function"]]))["stale"], true);
    client.set_text(&uri, "(module\n(func $g))");
    assert!(client.refusal("irlens.showFunction", view["function"].clone()).contains("no function `f` any more"));
}

#[test]
fn a_function_without_a_name_goes_by_its_line() {
    let project = Project::new(&[]);
    let (mut client, uri) = open(&project);
    client.set_text(&uri, "(module\n(func (result i32) i32.const 7))");
    let mut function = client.execute("irlens.functionAt", json!([{ "uri": uri, "line": 1 }]));
    client.edit(&uri, (1, 0), (1, 0), "(func)\n");
    function["line"] = 2.into();
    let view = client.execute("irlens.showFunction", json!([function]));
    assert!(view["text"].as_str().unwrap().contains("i32.const 7"), "{view}");
}

#[test]
fn an_overload_is_not_taken_for_its_namesake() {
    let project = Project::new(&[]);
    let (mut client, uri) = (Client::start(&project), project.uri("a.cpp"));
    let [of_int, of_char] = ["int f(int a) { return a; }\n", "int f(char a) { return a; }\n"];
    client.open(&uri, &format!("{of_int}{of_char}"));
    let function = client.execute("irlens.functionAt", json!([{ "uri": uri, "line": 1 }]));
    for (text, heading) in [
        (format!("\n{of_int}{of_char}"), ";; f (char)"),
        (format!("{of_char}{of_int}"), ";; f (char)"),
        (format!("{of_int}{}", of_char.replace("char", "long")), ";; f (long)"),
        (of_char.to_owned(), ";; f (char)"),
    ] {
        client.set_text(&uri, &text);
        let view = client.execute("irlens.showFunction", json!([function]));
        assert_eq!(view["text"].as_str().unwrap().lines().next(), Some(heading), "{text}");
    }
    client.set_text(&uri, &format!("\n{of_int}"));
    assert!(client.refusal("irlens.showFunction", function).contains("any more"));
}

#[test]
fn the_function_at_a_line_is_the_innermost_around_it() {
    let project = Project::new(&[]);
    let (mut client, uri) = (Client::start(&project), project.uri("a.rs"));
    client.open(
        &uri,
        "#[inline]\nfn outer() {\n    fn inner() {\n    }\n    inner()\n}\nstruct Between;\nfn last() {}\n",
    );
    let names =
        (0..8).map(|line| client.execute("irlens.functionAt", json!([{ "uri": uri, "line": line }]))["name"].take());
    assert_eq!(
        Value::from_iter(names),
        json!(["outer", "outer", "outer::inner", "outer::inner", "outer", "outer", null, "last"])
    );
}

#[test]
fn a_module_tells_apart_the_functions_of_a_component() {
    let project = Project::new(&[]);
    let module = |number: u32| format!("(core module (func $f (result i32) i32.const {number}))");
    project.write("a.wasm", assemble(&format!("(component {} {})", module(10), module(11))));
    let at = json!({ "uri": project.uri("a.wasm"), "name": "f", "module": 1, "index": 0 });
    let view = Client::start(&project).execute("irlens.showFunction", json!([at]));
    assert!(view["text"].as_str().unwrap().contains("i32.const 11"), "{view}");
}

#[test]
fn the_tables_come_before_a_long_listing() {
    let long = format!("(func $long {})", "i32.const 1 drop ".repeat(200));
    let project = Project::new(&[("a.wat", &format!("(module {long} (func $short i32.const 1 drop))"))]);
    for (name, are_tables_first) in [("long", true), ("short", false)] {
        let view = project.run(&["show", "a.wat", name, "--details"]).stdout;
        assert_eq!(view.find(";; Kinds").unwrap() < view.find("\nblock0").unwrap(), are_tables_first, "{view}");
    }
}

#[test]
fn the_edges_of_a_switch_say_which_indices_take_them() {
    let switch =
        "(block (block (block (br_table 0 1 1 1 0 2 (local.get 0))) (call $f (i32.const 1))) (call $f (i32.const 2)))";
    let project = Project::new(&[("a.wat", &format!("(module (func $f (param i32) {switch}))"))]);
    let dot = project.run(&["show", "a.wat", "f", "--cfg"]).stdout;
    for label in ["[label=\"index 0, 4\"]", "[label=\"index 1–3\"]", "[label=default]"] {
        assert!(dot.contains(label), "{dot}");
    }
}

#[test]
fn the_one_instance_of_a_generic_is_found_without_its_type_arguments() {
    let project = Project::new(&[]);
    let names = ["app::largest::<f64>", "app::twice::<u8>", "app::twice::<u16>", "int total<int>(int)"];
    let functions = names.map(|name| format!("(func $\"{name}\")")).concat();
    project.write("a.wasm", assemble(&format!("(module {functions})")));
    for (wanted, found) in [("largest", names[0]), ("app::largest", names[0]), ("total", names[3])] {
        assert_eq!(project.run(&["show", "a.wasm", wanted, "--format", "json"]).json()["name"], found);
    }
    project.assert_refused(&["show", "a.wasm", "twice"], "is ambiguous");
}
