//! From an edit in WebAssembly text to its lenses, through the protocol, in one file and in one ten times its size.

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Client, Project};
use crate::{RUNS, download, grouped, medians, print_table, run, seconds};

const SMALL_BYTES: usize = 3_000_000;
/// One function of sql.js would fill the file alone, so its body is left out.
const MAX_FUNCTION_BYTES: usize = SMALL_BYTES / 2;
/// Between keystrokes the server falls idle, and the processor's caches cool.
const PAUSE: Duration = Duration::from_millis(100);

/// sql.js as `wasm2wat` prints it, cut down to its last functions. The others become imports, so all indices hold.
struct Excerpt {
    head: String,
    functions: Vec<String>,
    tail: String,
}

pub fn compare() {
    let project = Project::new(&[]);
    let excerpt = Excerpt::new(&project);
    let rows = [1, 10].map(|copies| compare_at(&project, &excerpt, copies));
    let headings = "Text | Functions | Open | Edit to diagnostics | Lens list alone | Edit to lenses | Peer | Times as fast | With the client's parse";
    print_table(headings, &rows);
    println!("\nThe edited function has {} lines.", grouped(excerpt.functions[excerpt.typical()].lines().count()));
}

/// Beside assembling the whole text and measuring the result.
fn compare_at(project: &Project, excerpt: &Excerpt, copies: usize) -> String {
    let (text, line) = excerpt.text_and_line(copies);
    project.write("sql.wat", &text);
    let (path, uri, binary) = (project.root.join("sql.wat"), project.uri("sql.wat"), project.beside("sql.wasm"));
    let lenses =
        |client: &mut Client| client.request("textDocument/codeLens", json!({ "textDocument": { "uri": uri } }));
    let edit = |client: &mut Client| client.edit(&uri, (line, 0), (line, 0), "i32.const 1 drop ");

    let mut client = Client::start(project);
    let ([open, _], mut shown) = timed(&mut client, |client| {
        client.open(&uri, &text);
        lenses(client)
    });
    let [to_diagnostics, list, to_lenses, parsed, theirs] = medians(RUNS, |_| {
        let ([to_diagnostics, _], problems) = timed(&mut client, |client| {
            let version = edit(client);
            client.diagnostics(version)
        });
        assert!(problems.is_empty(), "{problems:?}");
        let ([list, _], listed) = timed(&mut client, lenses);
        assert_one_changed(&mut shown, listed);
        let ([to_lenses, parsed], listed) = timed(&mut client, |client| {
            edit(client);
            lenses(client)
        });
        assert_one_changed(&mut shown, listed);
        let theirs = seconds(|| {
            run(Command::new("wat2wasm").arg(&path).arg("-o").arg(&binary));
            run(Command::new("wasm-opt").args(["-all", "--metrics"]).arg(&binary));
        });
        [to_diagnostics, list, to_lenses, parsed, theirs * 1e3]
    });
    format!(
        "{:.0} MB | {} | {open:.0} ms | {to_diagnostics:.1} ms | {list:.1} ms | {to_lenses:.1} ms | {theirs:.0} ms | {:.0} | {parsed:.1} ms ({:.0})",
        text.len() as f64 / 1e6,
        grouped(shown.as_array().unwrap().len()),
        theirs / to_lenses,
        theirs / parsed
    )
}

/// Milliseconds until the last byte of the answer has come, and until the client has parsed it too.
fn timed<T>(client: &mut Client, work: impl FnOnce(&mut Client) -> T) -> ([f64; 2], T) {
    std::thread::sleep(PAUSE);
    client.unread.clear();
    let start = Instant::now();
    let result = work(client);
    ([client.last_arrival - start, start.elapsed()].map(|time| time.as_secs_f64() * 1e3), result)
}

fn assert_one_changed(shown: &mut Value, new: Value) {
    let pairs = shown.as_array().unwrap().iter().zip(new.as_array().unwrap());
    assert_eq!(pairs.filter(|(old, new)| old != new).count(), 1);
    *shown = new;
}

impl Excerpt {
    fn new(project: &Project) -> Self {
        let path = project.beside("whole.wat");
        run(Command::new("wasm2wat").arg(download("sql.js/package/dist/sql-wasm.wasm")).arg("-o").arg(&path));
        let whole = fs::read_to_string(path).unwrap();
        let field = |field: &str| match field.len() > MAX_FUNCTION_BYTES {
            true => format!("  ({}\n    unreachable)\n", field.lines().next().unwrap()),
            false => format!("  ({field}\n"),
        };
        let fields: Vec<String> = whole.split("\n  (").skip(1).map(field).collect();
        let is_function = |field: &String| field.starts_with("  (func ");
        let (first, last) =
            (fields.iter().position(is_function).unwrap(), fields.iter().rposition(is_function).unwrap());
        let mut size = 0;
        let kept = fields[first..=last].iter().rev().take_while(|function| {
            size += function.len();
            size <= SMALL_BYTES
        });
        let first_kept = last + 1 - kept.count();
        let as_import = |function: &String| {
            let header = function.lines().next().unwrap().trim();
            // An empty function is closed on its first line.
            format!("  (import \"\" \"\" {header}{}\n", if function.lines().count() == 1 { ")" } else { "))" })
        };
        let imports: String = fields[first..first_kept].iter().map(as_import).collect();
        // Without the data, the size is that of the functions.
        let declarations = fields[last + 1..].iter().filter(|field| !field.starts_with("  (data "));
        Self {
            head: format!("(module\n{}{imports}", fields[..first].concat()),
            functions: fields[first_kept..=last].to_vec(),
            tail: declarations.map(String::as_str).chain([")\n"]).collect(),
        }
    }

    /// The function whose size is nearest the mean.
    fn typical(&self) -> usize {
        let mean = SMALL_BYTES / self.functions.len();
        (0..self.functions.len()).min_by_key(|&at| self.functions[at].len().abs_diff(mean)).unwrap()
    }

    /// With the functions so many times over, and the first `local.get` of the typical one in the middle copy.
    fn text_and_line(&self, copies: usize) -> (String, u32) {
        let functions = self.functions.concat();
        let text = [&*self.head, &functions.repeat(copies), &self.tail].concat();
        let start = self.head.len() + functions.len() * (copies / 2) + self.functions[..self.typical()].concat().len();
        let line = text[..start + text[start..].find("local.get").unwrap()].matches('\n').count();
        (text, line as u32)
    }
}
