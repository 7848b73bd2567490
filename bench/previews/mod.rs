//! How soon an edit gets fresh numbers, how near a preview is to the exact ones, and how much it delays those.

mod edits;

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::dice::Dice;
use crate::projects::{CJSON, LZ4, copy_of};
use crate::support::{Client, LensNumbers, Project};
use crate::{median, medians, run, seconds, usage};

const FUNCTIONS: usize = 30;
/// So many of the same edits are made again with previews off.
const EDITS_WITHOUT_PREVIEWS: usize = 9;
/// The server's default.
const DEBOUNCE: Duration = Duration::from_millis(300);

struct Case {
    name: &'static str,
    package: &'static str,
    /// A file, or a crate's folder of sources.
    sources: &'static str,
    settings: &'static str,
}

const CASES: [Case; 5] = [
    Case { name: "`lz4.c`, clang, WebAssembly", package: LZ4, sources: "lz4.c", settings: "target = 'wasm'" },
    Case { name: "`cJSON.c`, gcc, x86-64", package: CJSON, sources: "cJSON.c", settings: "target = 'native'" },
    Case {
        name: "jsoncpp's `json_value.cpp`, clang, x86-64",
        package: "libjsoncpp-1.9.5",
        sources: "src/lib_json/json_value.cpp",
        settings: "target = 'native'\n[clang]\npath = 'clang-19'\nflags = ['-Iinclude']",
    },
    Case {
        name: "regex-syntax, x86-64",
        package: "regex-syntax-0.8.12",
        sources: "src",
        settings: "target = 'native'",
    },
    Case {
        name: "aho-corasick, WebAssembly",
        package: "aho-corasick-1.1.5",
        sources: "src",
        settings: "target = 'wasm'",
    },
];

#[derive(Clone)]
struct Edit {
    path: String,
    /// Of the function's name, counted from 0.
    line: usize,
    /// The whole file afterwards.
    text: String,
}

/// What came of one edit. The times are in seconds from the end of the debounce.
struct Answer {
    first_seconds: f64,
    exact_seconds: f64,
    preview: Option<LensNumbers>,
    exact: LensNumbers,
}

/// `IRLENS_BENCH_CASE` chooses the rows whose names contain it.
pub fn compare() {
    println!(
        "\n| Unit | Compiler alone | First numbers | Times as soon | Edits with a preview | Equal | Within 5% | Exact numbers | Previews off | Ratio |"
    );
    println!("|---|{}", "--:|".repeat(9));
    let chosen = std::env::var("IRLENS_BENCH_CASE").unwrap_or_default();
    for case in CASES.iter().filter(|case| case.name.contains(&chosen)) {
        println!("| {} | {} |", case.name, measure(case));
    }
}

fn measure(case: &Case) -> String {
    let project = copy_of(case.package);
    project.write("irlens.toml", case.settings);
    let report = project.run(&["report", "--format", "json", case.sources]).json();
    let [bare] = medians(3, |_| [time_bare_compiler(&project, case, &report)]);
    let (edits, answers) = edit_at_random(&project, &report);

    // The second server has a cache of its own, so that it does not find the first one's builds.
    let second = copy_of(case.package);
    second.write("irlens.toml", case.settings);
    let mut client = start(&second, false, &edits[..EDITS_WITHOUT_PREVIEWS]);
    let (mut delays, mut times_off) = (Vec::new(), Vec::new());
    for (edit, with_previews) in edits.iter().zip(&answers).take(EDITS_WITHOUT_PREVIEWS) {
        let without = apply(&mut client, &second, edit).expect("it has compiled before");
        assert_eq!(without.exact.counts, with_previews.exact.counts);
        delays.push(with_previews.exact_seconds / without.exact_seconds);
        times_off.push(without.exact_seconds);
    }

    let (mut previews, mut equal, mut near) = (0, 0, 0);
    for Answer { preview, exact, .. } in &answers {
        let Some(preview) = preview else { continue };
        previews += 1;
        equal += usize::from(preview.counts == exact.counts);
        near += usize::from(preview.counts["insts"].abs_diff(exact.counts["insts"]) * 20 <= exact.counts["insts"]);
    }
    let first = median(answers.iter().map(|answer| answer.first_seconds).collect());
    let exact = median(answers.iter().take(EDITS_WITHOUT_PREVIEWS).map(|answer| answer.exact_seconds).collect());
    format!(
        "{bare:.2} s | {first:.2} s | {:.1} | {previews} of {} | {equal} | {near} | {exact:.2} s | {:.2} s | {:.2}",
        bare / first,
        answers.len(),
        median(times_off),
        median(delays),
    )
}

/// Each edit goes into another function, and stays.
fn edit_at_random(project: &Project, report: &Value) -> (Vec<Edit>, Vec<Answer>) {
    let mut dice = Dice::new(18);
    let mut candidates = functions_with_counts(project, report);
    let mut client = start(project, true, &candidates);
    let mut texts: BTreeMap<String, String> = BTreeMap::new();
    let (mut edits, mut answers) = (Vec::new(), Vec::new());
    while edits.len() < FUNCTIONS {
        let Edit { path, line, text } = candidates.swap_remove(dice.below(candidates.len()));
        let before = texts.entry(path.clone()).or_insert(text);
        let Some(text) = edits::edit_function(before, line, path.ends_with(".rs"), &mut dice) else { continue };
        let edit = Edit { path, line, text };
        match apply(&mut client, project, &edit) {
            Some(answer) => {
                let [preview, exact] = [answer.preview.as_ref(), Some(&answer.exact)]
                    .map(|numbers| numbers.map(|numbers| numbers.counts["insts"]));
                let Answer { first_seconds, exact_seconds, .. } = answer;
                eprintln!(
                    "{}:{}: {preview:?} at {first_seconds:.2} s, {exact:?} at {exact_seconds:.2} s",
                    edit.path,
                    line + 1
                );
                before.clone_from(&edit.text);
                edits.push(edit);
                answers.push(answer);
            }
            None => _ = apply(&mut client, project, &Edit { text: before.clone(), ..edit }),
        }
    }
    (edits, answers)
}

/// As edits that change nothing. A function that a macro wrote has no text to edit.
fn functions_with_counts(project: &Project, report: &Value) -> Vec<Edit> {
    let mut found = Vec::new();
    for file in report["files"].as_array().unwrap() {
        let path = file["path"].as_str().unwrap();
        let text = fs::read_to_string(project.root.join(path)).unwrap();
        for function in file["functions"].as_array().unwrap() {
            if function["counts"].is_object() && function["source"].is_object() {
                let line = function["line"].as_u64().unwrap() as usize - 1;
                found.push(Edit { path: path.to_owned(), line, text: text.clone() });
            }
        }
    }
    found
}

/// A server at rest, with the saved files of some edits open.
fn start(project: &Project, with_previews: bool, edits: &[Edit]) -> Client {
    let settings = json!({ "build": { "preview": with_previews } });
    let options = json!({ "trusted": true, "status": true, "settings": settings });
    let mut client = Client::start_with(project, json!({ "initializationOptions": options }));
    let mut paths = Vec::from_iter(edits.iter().map(|edit| &edit.path));
    paths.sort();
    paths.dedup();
    for path in paths {
        client.open(&project.uri(path), &fs::read_to_string(project.root.join(path)).unwrap());
    }
    usage::settle(&mut client);
    client
}

/// The edit arrives all at once, like a paste. That is the worst case, since no typing gives the control time to run.
/// `None` if it does not compile, or leaves the function without counts.
fn apply(client: &mut Client, project: &Project, edit: &Edit) -> Option<Answer> {
    let uri = project.uri(&edit.path);
    client.unread.clear();
    let start = Instant::now() + DEBOUNCE;
    client.set_text(&uri, &edit.text);
    let (mut preview, mut first_seconds, mut has_ended) = (None, None, false);
    loop {
        let lenses = client.lenses(&uri);
        let numbers = LensNumbers::of(lenses.iter().find(|lens| lens["range"]["start"]["line"] == edit.line)?);
        let seconds = client.last_arrival.saturating_duration_since(start).as_secs_f64();
        if numbers.preview {
            first_seconds = first_seconds.or(Some(seconds));
            preview = Some(numbers);
        } else if !numbers.stale && !numbers.counts.is_empty() {
            let first_seconds = first_seconds.unwrap_or(seconds);
            return Some(Answer { first_seconds, exact_seconds: seconds, preview, exact: numbers });
        } else if has_ended {
            return None;
        }
        let is_idle = |message: &Value| message["params"]["building"] == 0 && Instant::now() > start;
        has_ended =
            is_idle(&client.take(|message| message["method"] == "workspace/codeLens/refresh" || is_idle(message)));
    }
}

/// The compile that the user's own release build makes of the unit, without debug information.
fn time_bare_compiler(project: &Project, case: &Case, report: &Value) -> f64 {
    let build = &report["files"].as_array().unwrap().iter().find(|file| file["build"].is_object()).unwrap()["build"];
    let mut command;
    if case.sources == "src" {
        run(Command::new("touch").arg(project.root.join("src/lib.rs")));
        command = Command::new("cargo");
        command.args(["build", "--release", "--lib", "--target-dir", "../target"]);
        command.args(["--target", build["target"].as_str().unwrap()]);
    } else {
        let words = Vec::from_iter(build["command"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
        command = Command::new(words[0]);
        command.args(&words[1..]).args(["-o", "../bare.o"]);
    }
    seconds(|| run(command.current_dir(&project.root)))
}
