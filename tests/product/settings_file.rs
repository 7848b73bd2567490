//! Mistakes in `irlens.toml` are diagnostics on their lines, for as long as they stand.

use serde_json::Value;

use crate::support::{Client, Project, sized};

/// Each as `LINE: MESSAGE`, the line counted from 0.
fn next_diagnostics(client: &mut Client, project: &Project) -> Vec<String> {
    let uri = project.uri("irlens.toml");
    let published = client.take(|message| message["params"]["uri"] == uri);
    let text = |found: &Value| format!("{}: {}", found["range"]["start"]["line"], found["message"].as_str().unwrap());
    published["params"]["diagnostics"].as_array().unwrap().iter().map(text).collect()
}

/// An editor saves by replacing the file, so that it is never seen empty.
fn replace_settings(project: &Project, text: &str) {
    project.write("new", text);
    std::fs::rename(project.root.join("new"), project.root.join("irlens.toml")).unwrap();
}

#[test]
fn a_typo_is_shown_each_time_that_it_is_made() {
    let project = Project::new(&[("src/a.wat", &sized("f", 1))]);
    let mut client = Client::start(&project);
    client.open(&project.uri("src/a.wat"), &sized("f", 1));
    for _ in 0..2 {
        replace_settings(&project, "[[budget]]\ninsts = 'many'");
        let expected = ["1: invalid type: string \"many\", expected a whole number from 0"];
        assert_eq!(next_diagnostics(&mut client, &project), expected);
        replace_settings(&project, "[[budget]]\ninsts = 5");
        assert_eq!(next_diagnostics(&mut client, &project), [""; 0]);
    }
}

#[test]
fn a_budget_that_matches_nothing_is_shown_until_it_matches() {
    let settings = "[[budget]]\nfunctions = 'parse_*'\ninsts = 5\n[[budget]]\nfiles = 'lib/**'\ninsts = 5\n\
        [[budget]]\nfunctions = 'closed'\ninsts = 5\n[[budget]]\nfiles = 'app.wasm'\nfile.bytes = 1";
    let project = Project::new(&[
        ("a.wat", &sized("f", 1)),
        ("b.c", "int closed(void) { return 0; }"),
        ("irlens.toml", settings),
    ]);
    let (mut client, uri) = (Client::start(&project), project.uri("a.wat"));
    client.open(&uri, &sized("f", 1));
    let (by_name, by_file) =
        ("0: the budget for `parse_*` matches nothing", "3: the budget in `lib/**` matches nothing");
    assert_eq!(next_diagnostics(&mut client, &project), [by_name, by_file]);
    client.set_text(&uri, &sized("parse_value", 1));
    assert_eq!(next_diagnostics(&mut client, &project), [by_file]);
    project.write("lib/c.wat", sized("g", 1));
    assert_eq!(next_diagnostics(&mut client, &project), [""; 0]);
}
