//! A name is text, whatever it holds. Each format's exact spelling is tested with that format.

use serde_json::json;

use crate::support::{Client, Project, assemble};

const NAME: &str = "=![x](y)<img src=x>\u{1b}[31m\n# \"`|$(zap)\u{202e}</script>";

/// The name stands as a function, a caller, a callee, an import and a function with an error.
fn text(more: &str) -> String {
    let name: String = NAME.bytes().map(|byte| format!("\\{byte:02x}")).collect();
    format!(
        "(import \"{name}\" \"{name}\" (func))\n(func $\"{name}\" (export \"{name}\") (call 0) (call $plain))\n\
         (func $plain (call 1) {more})"
    )
}

#[test]
fn no_command_prints_one_as_markup_or_as_orders_to_a_terminal() {
    let project = Project::new(&[("a.wat", &text("")), ("old.wat", "(func $plain)")]);
    project.write("b.wasm", assemble(&text("")));
    project.write("broken.wat", text("").replace("(call 0)", r#"(call $"\1b[31m")"#));
    project.write("irlens.toml", "[[budget]]\ncalls = 0");
    for command in [
        "report --details",
        "report --group-by generic",
        "report --details --format csv",
        "report --details --format markdown",
        "report --format html",
        "show a.wat plain",
        "show a.wat plain --ir",
        "show b.wasm func[1]",
        "show b.wasm func[1] --cfg",
        "show a.wat missing",
        "diff old.wat a.wat",
        "diff old.wat a.wat --format markdown",
        "diff old.wat a.wat --format csv",
        "check",
    ] {
        let output = project.run(&command.split(' ').collect::<Vec<_>>());
        let all = format!("{}{}", output.stdout, output.stderr);
        assert!(all.contains("zap") || command.ends_with("missing"), "{command}: {all}");
        assert!(!all.contains('\u{1b}') && !all.contains("\n# \""), "{command}: {all}");
        match command.rsplit(' ').next().unwrap() {
            "html" => assert!(!output.stdout.contains("<img src=x>")),
            "csv" => assert!(!output.stdout.contains("\"=!") && !output.stdout.contains(",=!"), "{all}"),
            "markdown" => assert_is_only_in_code(&output.stdout),
            _ => assert!(!all.contains('\u{202e}'), "{command}: {all}"),
        }
    }
}

#[test]
fn hovers_and_views_keep_one_as_text() {
    let project = Project::new(&[("a.wat", &text(""))]);
    let (mut client, uri) = (Client::start(&project), project.uri("a.wat"));
    client.open(&uri, &text("(call 0)"));
    for line in [1, 2] {
        assert_is_only_in_code(&client.hover(&uri, (line, 7)).unwrap());
        let view = client.execute("irlens.showFunction", json!([{ "uri": uri, "line": line }]));
        assert!(!view["text"].as_str().unwrap().contains(['\u{1b}', '\u{202e}']));
        assert!(!view["uri"].as_str().unwrap().contains("script%3E"));
    }
}

/// As a Markdown parser reads it.
#[track_caller]
fn assert_is_only_in_code(markdown: &str) {
    use pulldown_cmark::{Event, Options, Parser};
    let mentions = |event: &Event| ["zap", "img", "Image"].iter().any(|part| format!("{event:?}").contains(part));
    let found: Vec<Event> = Parser::new_ext(markdown, Options::ENABLE_TABLES).filter(mentions).collect();
    assert!(!found.is_empty() && found.iter().all(|event| matches!(event, Event::Code(_))), "{found:?} in {markdown}");
}
