//! The hover's details, and the view that a lens opens.

use serde_json::json;

use crate::support::{Client, Project};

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
    let rows = "Flags: `leaf_caller`, `chain_call`  \nCallees: `g` ×1  \nAddress ops: 1 pure  \n\
        Accesses (heuristic): 1 param, with 1 folded offset  \n";
    assert!(hover.contains(rows), "{hover}");
    let leaf = client.hover(&uri, (4, 7)).unwrap();
    assert!(!leaf.contains("Callees") && !leaf.contains("Address ops") && !leaf.contains("Accesses"), "{leaf}");

    client.edit(&uri, (5, 2), (5, 5), "unreachable");
    assert!(client.hover(&uri, (1, 7)).unwrap().contains("`g` ×1 (traps)"));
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
