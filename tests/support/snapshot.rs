//! Compares what irlens answers with the files in `tests/snapshots`, whose README gives the rules.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use serde_json::{Value, json};

use super::{LensNumbers, Project};

/// The keys whose text is meant for people, and may improve from release to release.
#[rustfmt::skip]
const WORDS: [&str; 16] = [
    "message", "reason", "note", "notes", "cause", "errors", "warnings", "text", "table", "problem", "install",
    "detail", "title", "label", "call_graph_limit", "details_reason",
];

/// A set of comparisons. It collects the differences, so that one run shows them all.
pub struct Snapshots<'a> {
    project: &'a Project,
    folder: PathBuf,
    /// Keys whose values are not recorded, only their types.
    unpinned: &'a [&'a str],
    differences: Vec<String>,
}

impl<'a> Snapshots<'a> {
    /// `folder` is below `tests/snapshots`.
    pub fn new(project: &'a Project, folder: &str) -> Self {
        Self { project, folder: snapshot_path(folder), unpinned: &[], differences: Vec::new() }
    }

    /// Names more keys to leave unpinned, such as those that depend on a compiler's version.
    pub fn without_values_of(mut self, keys: &'a [&'a str]) -> Self {
        self.unpinned = keys;
        self
    }

    /// Runs each line `NAME: ARGUMENTS` of the folder's `commands.txt`, and compares its status and output.
    pub fn compare_commands(&mut self) {
        let commands = fs::read_to_string(self.folder.join("commands.txt")).unwrap();
        let mut compared = 0;
        for line in commands.lines() {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let (name, command) = line.split_once(": ").unwrap();
            self.compare_command(name, command);
            compared += 1;
        }
        assert!(compared > 0, "{} lists no command", self.folder.display());
    }

    fn compare_command(&mut self, name: &str, command: &str) {
        let arguments: Vec<&str> = command.split(' ').collect();
        let output = self.project.run(&arguments);
        let mut answer = json!({ "status": output.status });
        if output.stdout.is_empty() {
            answer["stdout"] = Value::Null;
        } else if command.contains("--format json") || command.contains("--format sarif") {
            answer["stdout"] = output.json();
        } else if command.contains("--format csv") {
            answer["stdout"] = output.stdout.lines().collect();
        }
        self.compare(name, answer);
    }

    /// Compares an answer with `NAME.json`.
    pub fn compare(&mut self, name: &str, mut answer: Value) {
        self.normalise(&mut answer, false);
        let file = self.folder.join(format!("{name}.json"));
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some_and(|value| value == "1") {
            fs::create_dir_all(&self.folder).unwrap();
            fs::write(&file, format!("{}\n", layout(&answer, ""))).unwrap();
        }
        match fs::read_to_string(&file) {
            Ok(text) => find_differences(&serde_json::from_str(&text).unwrap(), &answer, name, &mut self.differences),
            Err(error) => self.differences.push(format!("{}: {error}", file.display())),
        }
    }

    /// Compares the ranges, commands, arguments and numbers of lenses, but not the words of their titles.
    pub fn compare_lenses(&mut self, name: &str, mut lenses: Vec<Value>) {
        for lens in &mut lenses {
            // A string is compared whole, so a count that should be absent cannot pass for an added key.
            lens["numbers"] = json!(LensNumbers::of(lens)).to_string().replace('"', "").into();
        }
        self.compare(name, lenses.into());
    }

    #[track_caller]
    pub fn finish(self) {
        assert!(
            self.differences.is_empty(),
            "answers differ from {}:\n{}\nIf that is intended, run the test with UPDATE_SNAPSHOTS=1.",
            self.folder.display(),
            self.differences.join("\n")
        );
    }

    /// Takes out what may vary: the project's folder, irlens's version, words for people, and the values of unpinned keys.
    fn normalise(&self, value: &mut Value, is_words: bool) {
        match value {
            Value::String(text) if is_words => *text = "<words>".to_owned(),
            Value::String(text) if text == env!("CARGO_PKG_VERSION") => *text = "<version>".to_owned(),
            Value::String(text) => {
                let root = self.project.root.to_str().unwrap().replace(MAIN_SEPARATOR, "/");
                *text = text.replace(MAIN_SEPARATOR, "/");
                *text = text.replace(&self.project.uri(""), "file:///PROJECT/").replace(&root, "/PROJECT");
            }
            Value::Array(items) => {
                for item in items {
                    self.normalise(item, is_words);
                }
            }
            Value::Object(entries) => {
                for (key, entry) in entries {
                    if self.unpinned.contains(&key.as_str()) {
                        *entry = type_of(entry).into();
                    } else {
                        self.normalise(entry, WORDS.contains(&key.as_str()));
                    }
                }
            }
            _ => {}
        }
    }
}

pub fn snapshot_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/snapshots").join(path)
}

/// Lists the recorded values that the answer has lost or changed. The answer may have more keys.
pub fn find_differences(recorded: &Value, answer: &Value, place: &str, differences: &mut Vec<String>) {
    match (recorded, answer) {
        (Value::Object(recorded), Value::Object(answer)) => {
            for (key, value) in recorded {
                match answer.get(key) {
                    Some(found) => find_differences(value, found, &format!("{place}/{key}"), differences),
                    None => differences.push(format!("{place}/{key} is gone")),
                }
            }
        }
        (Value::Array(recorded), Value::Array(answer)) if recorded.len() == answer.len() => {
            for (index, value) in recorded.iter().enumerate() {
                find_differences(value, &answer[index], &format!("{place}/{index}"), differences);
            }
        }
        _ if recorded == answer => {}
        _ => differences.push(format!("{place} was {recorded} and is {answer}")),
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "<null>",
        Value::Bool(_) => "<boolean>",
        Value::Number(_) => "<number>",
        Value::String(_) => "<string>",
        Value::Array(_) => "<array>",
        Value::Object(_) => "<object>",
    }
}

/// Writes JSON with each short value on one line, so that the files stay small enough to review.
fn layout(value: &Value, indent: &str) -> String {
    let one_line = value.to_string();
    if one_line.len() <= 140 {
        return one_line;
    }
    let inner = format!("{indent}  ");
    let mut lines = Vec::new();
    match value {
        Value::Array(items) => {
            for item in items {
                lines.push(format!("{inner}{}", layout(item, &inner)));
            }
            format!("[\n{}\n{indent}]", lines.join(",\n"))
        }
        Value::Object(entries) => {
            for (key, entry) in entries {
                lines.push(format!("{inner}{}: {}", json!(key), layout(entry, &inner)));
            }
            format!("{{\n{}\n{indent}}}", lines.join(",\n"))
        }
        _ => one_line,
    }
}
