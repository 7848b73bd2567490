//! What the server does for the report page. `editors/vscode/test` drives the page itself in a browser.

use serde_json::{Value, json};

use crate::support::{Client, Project, assemble};

fn data_of(page: &Value) -> Value {
    let (_, from_data) = page.as_str().unwrap().split_once(r#"id="report">"#).unwrap();
    serde_json::from_str(from_data.split_once('<').unwrap().0).unwrap()
}

#[test]
fn files_of_two_folders_have_different_paths() {
    let project = Project::new(&[("one/src/main.wat", "(func $main)"), ("two/src/main.wat", "(func $main)")]);
    let folder = |name: &str| json!({ "uri": project.uri(name), "name": name });
    let mut client = Client::start_with(&project, json!({ "workspaceFolders": [folder("one"), folder("two")] }));
    client.open(&project.uri("two/src/main.wat"), "(func $main)");
    let page = client.execute("irlens.workspaceMetrics", json!([{ "format": "html" }]));
    let shown = |path: &str| json!({ "path": path, "uri": project.uri(path) });
    assert_eq!(data_of(&page)["paths"], json!([shown("one/src/main.wat"), shown("two/src/main.wat")]));
}

#[test]
fn a_function_is_found_after_lines_were_added() {
    const TEXT: &str = "\n\n\n
impl Display for P { fn fmt(&self) {} }
impl Debug for P { fn fmt(&self) {} }
#[cfg(a)] fn twin() {}
#[cfg(b)] fn twin() {}
fn changed(now: u8) {}
";
    let project = Project::new(&[("lib.rs", "")]);
    let (mut client, uri) = (Client::start_with(&project, json!({})), project.uri("lib.rs"));
    let locate = |client: &mut Client, mut wanted: Value| {
        (wanted["uri"], wanted["line"]) = (json!(uri), json!(1));
        client.execute("irlens.locateFunction", json!([wanted]))
    };
    assert_eq!(locate(&mut client, json!({ "name": "twin" })), Value::Null);

    client.open(&uri, TEXT);
    for (wanted, line) in [
        (json!({ "name": "P::fmt", "implementation": "Display for P" }), Some(5)),
        (json!({ "name": "P::fmt", "implementation": "Debug for P" }), Some(6)),
        (json!({ "name": "twin", "signature": "()", "twin": 1 }), Some(8)),
        (json!({ "name": "changed", "signature": "()" }), Some(9)),
        (json!({ "name": "gone" }), None),
        (json!({ "name": "<app::P as core::fmt::Debug>::fmt", "isSymbol": true }), Some(6)),
        (json!({ "name": "<app::Derived as core::fmt::Debug>::fmt", "isSymbol": true }), None),
        (json!({ "name": "app::changed::<u8>", "isSymbol": true }), Some(9)),
        (json!({ "name": "app::changed::{closure#0}", "isSymbol": true }), None),
    ] {
        assert_eq!(locate(&mut client, wanted.clone()), json!({ "line": line }), "{wanted}");
    }
}

#[test]
fn only_a_link_needs_trust() {
    let project = Project::new(&[("irlens.toml", "[link]\ncommand = 'make'\noutputs = ['app.wasm']")]);
    let module = assemble(r#"(module (memory 1) (data (i32.const 64) "text") (func (export "f")))"#);
    std::fs::write(project.root.join("app.wasm"), &module).unwrap();
    let mut client = Client::start_with(&project, json!({ "initializationOptions": { "trusted": false } }));
    assert!(client.refusal("irlens.sizePage", json!({ "uri": project.uri("") })).contains("trusted"));

    let page = client.execute("irlens.sizePage", json!([{ "uri": project.uri("app.wasm") }]));
    let data = data_of(&page);
    let bytes = data["views"][0]["items"].as_array().unwrap().iter().map(|item| item["values"][0].as_u64().unwrap());
    assert_eq!(bytes.sum::<u64>(), module.len() as u64);
}
