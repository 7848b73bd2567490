//! What findings add to the time from an edit to its lens, and to the server's memory.
//!
//! Two servers take the same edits in turn, each with its own copy of the project and its own cache. One has the
//! default settings. Its peer has the notes in the lens and the line hints switched off.
//!
//! Most of the time would go into the standalone builds and the remarks that follow each lens. So a timed edit is
//! undone once its lens is there, and those builds run only for the first text and the last, in both servers at once.

use std::fs;

use serde_json::{Value, json};

use crate::projects::{LZ4, SEMVER, SERDE_JSON, copy_of};
use crate::support::{Client, Project};
use crate::usage::{measure, settle};
use crate::{medians, print_table, seconds};

struct Case {
    name: &'static str,
    package: &'static str,
    file: &'static str,
    target: &'static str,
    /// A function to append, in which `N` is the number of the edit.
    addition: &'static str,
}

/// A server with one file open.
struct Editor {
    client: Client,
    uri: String,
    text: String,
    addition: &'static str,
    /// Declared last, since the server must end before its files go.
    _project: Project,
}

const TIMED_EDITS: usize = 5;

const IN_C: &str = "int edited(void) { return N; }";
const IN_RUST: &str = "#[inline(never)] #[no_mangle] pub fn edited() -> usize { N }";

const CASES: [Case; 4] = [
    Case { name: "`lz4.c`, WebAssembly", package: LZ4, file: "lz4.c", target: "wasm", addition: IN_C },
    Case { name: "`lz4.c`, native with gcc", package: LZ4, file: "lz4.c", target: "native", addition: IN_C },
    Case { name: "semver, WebAssembly", package: SEMVER, file: "src/parse.rs", target: "wasm", addition: IN_RUST },
    Case { name: "serde_json, native", package: SERDE_JSON, file: "src/read.rs", target: "native", addition: IN_RUST },
];

pub fn compare() {
    print_table("File | Edit to lens | Without findings | Ratio | Peak memory | Without findings | Ratio", &[]);
    for case in &CASES {
        println!("| {} |", compare_case(case));
    }
}

fn compare_case(case: &Case) -> String {
    let mut with = Editor::open(case, json!({}));
    let mut without = Editor::open(case, json!({ "lineHints": "off", "lens": { "findings": false } }));
    assert!(with.final_hints() > 0 && without.final_hints() == 0, "only one of the servers is to give hints");
    let [ours, theirs] = medians(TIMED_EDITS, |number| [with.time_edit(number), without.time_edit(number)]);
    with.edit(TIMED_EDITS + 1);
    without.edit(TIMED_EDITS + 1);
    assert!(with.final_hints() > 0 && without.final_hints() == 0, "only one of the servers is to give hints");
    let [our_peak, their_peak] = [with, without].map(|mut editor| measure(&mut editor.client, |_| {}).peak_mb);
    let (ratio, memory_ratio) = (ours / theirs, our_peak / their_peak);
    format!(
        "{} | {ours:.2} s | {theirs:.2} s | {ratio:.2} | {our_peak:.0} MB | {their_peak:.0} MB | {memory_ratio:.2}",
        case.name
    )
}

impl Editor {
    fn open(case: &Case, mut settings: Value) -> Editor {
        let project = copy_of(case.package);
        settings["target"] = json!(case.target);
        settings["build"] = json!({ "debounceMs": 0, "preview": false });
        let refreshes = json!({ "refreshSupport": true });
        let setup = json!({
            "capabilities": { "workspace": { "codeLens": refreshes, "inlayHint": refreshes } },
            "initializationOptions": { "trusted": true, "settings": settings },
        });
        let mut editor = Editor {
            client: Client::start_with(&project, setup),
            uri: project.uri(case.file),
            text: fs::read_to_string(project.root.join(case.file)).unwrap(),
            addition: case.addition,
            _project: project,
        };
        editor.client.open(&editor.uri, &editor.text);
        editor.ask_for_hints();
        editor
    }

    /// The hints are asked for along with the lenses, as an editor does.
    fn edit(&mut self, number: usize) {
        let addition = self.addition.replace('N', &number.to_string());
        self.client.set_text(&self.uri, &format!("{}\n{addition}\n", self.text));
        self.ask_for_hints();
    }

    /// The seconds until the lens is current.
    fn time_edit(&mut self, number: usize) -> f64 {
        let time = seconds(|| {
            self.edit(number);
            loop {
                let titles = self.client.titles(&self.uri);
                if titles.last().is_some_and(|title| !title.contains("source: ") && !title.ends_with("stale")) {
                    return;
                }
                self.client.next("workspace/codeLens/refresh");
                self.ask_for_hints();
            }
        });
        // The cache has all for the first text, so nothing goes on compiling while the peer is timed.
        self.client.set_text(&self.uri, &self.text);
        self.ask_for_hints();
        self.final_hints();
        time
    }

    /// Waits for all builds, asks for the lenses and the hints once more, and counts the hints.
    fn final_hints(&mut self) -> usize {
        settle(&mut self.client);
        self.client.titles(&self.uri);
        let request = self.ask_for_hints();
        self.client.response(request)["result"].as_array().map_or(0, Vec::len)
    }

    /// For the whole file. This gives the number of the request, and does not wait for the answer.
    fn ask_for_hints(&mut self) -> i64 {
        let end = json!({ "line": self.text.lines().count() + 2, "character": 0 });
        let range = json!({ "start": { "line": 0, "character": 0 }, "end": end });
        self.client
            .send_request("textDocument/inlayHint", json!({ "textDocument": { "uri": self.uri }, "range": range }))
    }
}
