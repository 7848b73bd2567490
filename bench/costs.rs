//! How irlens's own CPU and memory grow with its work, without the compiler's. Each figure stands beside a plainer case.

use std::fs;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::process::PATIENCE;
use crate::support::{Client, Project, assemble, functions};
use crate::usage::{Usage, measure, settle};
use crate::{download, grouped, medians, print_table, run, seconds};

/// Fewer than elsewhere, since CPU time varies less than wall time.
const RUNS: usize = 3;
const KEYSTROKES: usize = 10;
/// Between keystrokes, so that the server cannot take several as one.
const PAUSE: Duration = Duration::from_millis(50);

/// The smaller of two sizes. The other is ten times as large.
const MODULES: usize = 100;
const HEADERS: usize = 60;
const FUNCTIONS: usize = 500;
const OPEN_FILES: usize = 10;

const IGNORED_FILES: usize = 5_000;
const SQLITE: &str = "better-sqlite3/package/deps/sqlite3/sqlite3.c";
/// Of the usual size, and a third of the way through the file.
const EDITED_IN_SQLITE: &str = "SQLITE_PRIVATE int sqlite3BtreeCommit(Btree *p){";

/// When an edit starts a build, as the setting `build.debounceMs`.
const AT_ONCE: u64 = 0;
const NOT_WHILE_TYPING: u64 = 60_000;

pub fn compare() {
    let rows = [
        tenfold("a warm report on", "modules", MODULES, |count| warm_report(&crate_of(count), count)),
        tenfold("a warm report on", "headers", HEADERS, |count| warm_report(&headers(count), count)),
        tenfold("a keystroke among", "macro-written functions", FUNCTIONS, among_macro_written_functions),
        tenfold("a keystroke among", "overloads", FUNCTIONS, among_overloads),
        tenfold("an edit and its build with", "files of a crate open", OPEN_FILES, edit_with_open_files),
        row(
            &format!("a keystroke beside a build script, with 0 and {} ignored files", grouped(IGNORED_FILES)),
            &beside_ignored_files(0),
            &beside_ignored_files(IGNORED_FILES),
        ),
    ];
    print_table(
        "Work | CPU, small | CPU, large | Ratio | Memory, small | Memory, large | Threads, small | Threads, large",
        &rows,
    );
    print_table("In `sqlite3.c` | CPU | Share of opening | Memory", &in_sqlite());
    print_table("Wall time | Idle server | While a crate builds | Ratio", &beside_a_build());
}

fn tenfold(work: &str, things: &str, count: usize, usage_at: impl Fn(usize) -> Usage) -> String {
    let name = format!("{work} {} and {} {things}", grouped(count), grouped(10 * count));
    row(&name, &usage_at(count), &usage_at(10 * count))
}

fn row(name: &str, small: &Usage, large: &Usage) -> String {
    let cpu = format!("{:.1} ms | {:.1} ms | {:.1}", small.cpu_ms, large.cpu_ms, large.cpu_ms / small.cpu_ms);
    format!(
        "{name} | {cpu} | {:.0} MB | {:.0} MB | {} | {}",
        small.peak_mb, large.peak_mb, small.threads, large.threads
    )
}

/// In a new server, after another has filled the cache.
fn warm_report(project: &Project, function_count: usize) -> Usage {
    median_usage(|| {
        measure(&mut trusting_server(project, AT_ONCE), |client| {
            let report = client.execute("irlens.workspaceMetrics", json!([]));
            let measured = functions(&report).into_iter().filter(|function| function["state"] == "measured");
            assert_eq!(measured.count(), function_count);
        })
    })
}

fn among_macro_written_functions(count: usize) -> Usage {
    let mut text = String::from("\n#define SCALE(name, factor) int name(int x) { return x * factor; }\n");
    for number in 0..count {
        text += &format!("SCALE(scale{number}, {})\n", number + 2);
    }
    keystroke_after_build(&Project::new(&[("scales.c", &text)]), "scales.c", count)
}

fn among_overloads(count: usize) -> Usage {
    let mut text = String::from("\n");
    for number in 0..count {
        text += &format!("struct Tag{number}; int scale(Tag{number} *, int x) {{ return x * {}; }}\n", number + 2);
    }
    keystroke_after_build(&Project::new(&[("scales.cpp", &text)]), "scales.cpp", count)
}

/// A build script without a `rerun-if` line depends on all the files of its package that git does not ignore.
fn beside_ignored_files(count: usize) -> Usage {
    let project = crate_of(1);
    project.write("build.rs", "fn main() {}\n");
    project.write(".gitignore", "/site\n");
    for number in 0..count {
        project.write(&format!("site/{}/{number}.html", number / 100), "page");
    }
    run(Command::new("git").args(["init", "--quiet"]).current_dir(&project.root));
    run(Command::new("git").args(["add", "--all"]).current_dir(&project.root));
    keystroke_after_build(&project, &module_path(0), 1)
}

fn edit_with_open_files(count: usize) -> Usage {
    let project = crate_of(10 * OPEN_FILES);
    let mut client = trusting_server(&project, AT_ONCE);
    let uris: Vec<String> = (0..count).map(|number| open(&mut client, &project, &module_path(number))).collect();
    await_numbers(&mut client, &uris[0], 1);
    settle(&mut client);
    median_usage(|| {
        measure(&mut client, |client| {
            client.edit(&uris[0], (1, 0), (1, 0), "let x = x.rotate_left(x) + 1; ");
            await_numbers(client, &uris[0], 1);
        })
    })
}

/// With no compiler, so that opening is the outline and the lenses alone.
fn in_sqlite() -> Vec<String> {
    let text = fs::read_to_string(download(SQLITE)).unwrap();
    let line = text.lines().position(|line| line == EDITED_IN_SQLITE).unwrap() as u32 + 1;
    let project = Project::new(&[("sqlite3.c", &text)]);
    let uri = project.uri("sqlite3.c");
    let opened = |client: &mut Client| {
        client.open(&uri, &text);
        assert!(!client.lenses(&uri).is_empty());
    };
    let opening = median_usage(|| measure(&mut Client::start(&project), opened));

    let mut client = Client::start(&project);
    opened(&mut client);
    settle(&mut client);
    let plain = keystroke(&mut client, &uri, line, ";");
    let bracket = keystroke(&mut client, &uri, line, "{");

    let mut rows = Vec::new();
    for (name, usage) in [("opening it", &opening), ("a keystroke", &plain), ("an unpaired bracket", &bracket)] {
        let share = 100.0 * usage.cpu_ms / opening.cpu_ms;
        rows.push(format!("{name} | {:.0} ms | {share:.1}% | {:.0} MB", usage.cpu_ms, usage.peak_mb));
    }
    rows
}

/// The crate's build lasts until the others are done, and uses no CPU. So all that can differ is waiting for it.
fn beside_a_build() -> Vec<String> {
    // More than the server builds at once, in case each were to take up a place.
    let modules = 2 * thread::available_parallelism().unwrap().get();
    let project = crate_of(modules);
    let (started, released) = (project.beside("started"), project.beside("released"));
    let script = format!(
        r#"fn main() {{
            std::fs::write({started:?}, "").unwrap();
            while !std::path::Path::new({released:?}).exists() {{
                std::thread::sleep(std::time::Duration::from_millis(100));
            }}
        }}"#
    );
    project.write("build.rs", script);
    let mut client = trusting_server(&project, AT_ONCE);
    let idle = c_file_and_page(&mut client, &project, "idle");

    for number in 0..modules {
        open(&mut client, &project, &module_path(number));
    }
    let start = Instant::now();
    while !started.exists() {
        assert!(start.elapsed() < PATIENCE, "the build script does not start");
        client.receive(Instant::now() + PAUSE);
    }
    let busy = c_file_and_page(&mut client, &project, "busy");
    fs::write(released, "").unwrap();
    await_numbers(&mut client, &project.uri(&module_path(0)), 1);

    let mut rows = Vec::new();
    for (name, (idle, busy)) in ["the lens of a C file", "the page of a `.wasm`"].iter().zip(idle.iter().zip(busy)) {
        rows.push(format!("{name} | {:.1} ms | {:.1} ms | {:.1}", idle * 1e3, busy * 1e3, busy / idle));
    }
    rows
}

/// The seconds until each is shown. Every run has files of its own, so that none is cached.
fn c_file_and_page(client: &mut Client, project: &Project, prefix: &str) -> [f64; 2] {
    medians(crate::RUNS, |number| {
        let name = format!("{prefix}{number}");
        let (source, binary) = (format!("other/{name}.c"), format!("other/{name}.wasm"));
        project.write(&source, format!("int {name}(int x) {{ return x + 1; }}\n"));
        project.write(&binary, assemble(&format!("(module (func ${name}))")));
        let lens = seconds(|| {
            let uri = open(client, project, &source);
            await_numbers(client, &uri, 1);
        });
        let page = seconds(|| {
            let options = json!([{ "format": "html", "uris": [project.uri(&binary)] }]);
            assert!(client.execute("irlens.workspaceMetrics", options).as_str().unwrap().contains(&name));
        });
        client.close(&project.uri(&source));
        [lens, page]
    })
}

/// At the start of a file that has this many functions, all of which then move.
fn keystroke_after_build(project: &Project, path: &str, function_count: usize) -> Usage {
    let mut client = trusting_server(project, NOT_WHILE_TYPING);
    let uri = open(&mut client, project, path);
    await_numbers(&mut client, &uri, function_count);
    settle(&mut client);
    keystroke(&mut client, &uri, 0, " ")
}

/// The mean of several at the start of a line, each with the list of lenses that an editor then asks for.
fn keystroke(client: &mut Client, uri: &str, line: u32, key: &str) -> Usage {
    let all = measure(client, |client| {
        for _ in 0..KEYSTROKES {
            client.edit(uri, (line, 0), (line, 0), key);
            assert!(!client.lenses(uri).is_empty());
            thread::sleep(PAUSE);
        }
    });
    Usage { cpu_ms: all.cpu_ms / KEYSTROKES as f64, ..all }
}

fn median_usage(mut sample: impl FnMut() -> Usage) -> Usage {
    let [cpu_ms, peak_mb, threads] = medians(RUNS, |_| {
        let usage = sample();
        [usage.cpu_ms, usage.peak_mb, usage.threads as f64]
    });
    Usage { cpu_ms, peak_mb, threads: threads as usize }
}

fn trusting_server(project: &Project, debounce_ms: u64) -> Client {
    // The log of a thousand builds would bury the tables.
    let settings = json!({ "build": { "debounceMs": debounce_ms }, "log": { "level": "warn" } });
    let options = json!({ "trusted": true, "settings": settings });
    Client::start_with(project, json!({ "initializationOptions": options }))
}

/// Returns the file's URI.
fn open(client: &mut Client, project: &Project, path: &str) -> String {
    let uri = project.uri(path);
    client.open(&uri, &fs::read_to_string(project.root.join(path)).unwrap());
    uri
}

fn await_numbers(client: &mut Client, uri: &str, function_count: usize) {
    let is_current = |title: &String| title.contains(" inst") && !title.contains("stale");
    client.titles_when(uri, |titles| titles.len() == function_count && titles.iter().all(is_current));
}

/// With one function in each module, whose body starts on its second line.
fn crate_of(modules: usize) -> Project {
    let project = Project::new(&[("Cargo.toml", "[package]\nname = \"scales\"\nedition = \"2021\"\n")]);
    let mut root = String::new();
    for number in 0..modules {
        root += &format!("pub mod scale{number};\n");
        let function = format!("#[inline(never)] pub fn scale(x: u32) -> u32 {{\nx * {}\n}}\n", number + 2);
        project.write(&module_path(number), function);
    }
    project.write("src/lib.rs", root);
    project
}

fn module_path(number: usize) -> String {
    format!("src/scale{number}.rs")
}

/// Each has one function, and a source file of its own that includes it.
fn headers(count: usize) -> Project {
    let project = Project::new(&[("irlens.toml", "")]);
    for number in 0..count {
        let (folder, name) = (number / 20, format!("scale{number}"));
        project.write(&format!("{folder}/{name}.h"), format!("int {name}(int x) {{ return x * {}; }}\n", number + 2));
        project.write(&format!("{folder}/{name}.c"), format!("#include \"{name}.h\"\n"));
    }
    project
}
