//! Previews of Rust, held against the real build of the same edits.

use std::fs::{self, File};

use serde_json::json;

use crate::rust::manifest;
use crate::support::{Client, Project};
use crate::{settled, tree, trusted};

/// Each edit is the only one that bears on its function.
struct Edit {
    function: &'static str,
    from: &'static str,
    to: &'static str,
}

const SHAPES: &str = r#"
pub static STEPS: &[u32] = &[3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4];

pub struct Sum(pub u32);

impl core::ops::Add<u32> for Sum {
    type Output = u32;

    fn add(self, other: u32) -> u32 {
        let first_round = self.0.wrapping_mul(2654435761).rotate_left(other) ^ other.wrapping_mul(40503);
        let second_round = first_round.wrapping_mul(2246822519).rotate_right(self.0) ^ (first_round >> 13);
        second_round.wrapping_mul(3266489917) ^ (second_round >> 16)
    }
}

#[inline(never)]
pub fn named_callee(x: u32) -> u32 { x.wrapping_mul(x) ^ 11 }

#[inline(never)]
pub fn calls_by_name(x: u32) -> u32 { x ^ 1 }

#[inline(never)]
pub fn calls_by_operator(x: u32) -> u32 { x ^ 2 }

#[inline(never)]
pub fn reads_table(x: u32) -> u32 { x ^ 3 }

fn inlined(x: u32) -> u32 { x ^ 4 }

#[inline(always)]
fn always_inlined(x: u32) -> u32 { x + 6 }

#[inline(never)]
fn generic<T: Into<u64>>(x: T) -> u64 { x.into() ^ 5 }

#[inline(never)]
pub fn user(x: u32) -> u64 { generic(inlined(always_inlined(x))) + generic(x as u8) + include_str!("data.txt").len() as u64 }

#[inline(never)]
pub fn never_returns(x: u32) -> ! { panic!("{x}") }
"#;

const EDITS: [Edit; 6] = [
    Edit { function: "fn calls_by_name", from: "x ^ 1 ", to: "named_callee(x) / (x | 1) " },
    // No word of the edit names the callee, so the first partial build reaches its stub.
    Edit { function: "fn calls_by_operator", from: "x ^ 2", to: "Sum(x) + (x >> 3)" },
    Edit { function: "fn reads_table", from: "x ^ 3", to: "STEPS[x as usize % 20]" },
    Edit { function: "fn inlined", from: "x ^ 4", to: "x.wrapping_mul(x >> 3) ^ 4" },
    Edit { function: "fn always_inlined", from: "x + 6", to: "x.wrapping_mul(x >> 5) + 6" },
    Edit { function: "fn generic", from: "x.into() ^ 5", to: "x.into().wrapping_mul(977) ^ 5" },
];

#[test]
fn a_library_for_webassembly() {
    let project = Project::new(&[
        ("Cargo.toml", &manifest("demo", "[dependencies]\nother = { path = 'other' }")),
        ("other/Cargo.toml", &manifest("other", "")),
        ("other/src/lib.rs", "#![no_std]\npub struct Other;"),
        (
            "src/lib.rs",
            "#![no_std]\n#![deny(warnings)]\n#![forbid(unsafe_code)]\npub mod shapes;\npub use other::Other;",
        ),
        ("src/data.txt", "data"),
    ]);
    check_edits(&project, "src/shapes.rs", &SHAPES.replace('\n', "\r\n"));
}

#[test]
fn a_lone_program_for_this_machine() {
    let project = Project::new(&[("irlens.toml", "target = 'native'"), ("data.txt", "data")]);
    let main = "fn main() { let x = std::process::id(); let all = [named_callee, calls_by_name, calls_by_operator, \
        reads_table]; std::hint::black_box((all, user(x), Sum(x) + x, Sum(1) + x, STEPS)); }";
    check_edits(&project, "main.rs", &format!("\u{feff}{SHAPES}{main}"));
}

fn check_edits(project: &Project, file: &str, text: &str) {
    project.write(file, text);
    let files_before = tree(&project.root);
    let settings = json!({ "build": { "debounceMs": 0, "previewAboveMs": 0 }, "delta": { "base": "off" } });
    let (mut client, uri) = (trusted(project, settings), project.uri(file));
    client.open(&uri, text);
    let before = settled(&mut client, &uri);

    let locks = hold_real_builds(project);
    let mut previews = Vec::new();
    let mut with_all_edits = text.to_owned();
    for edit in &EDITS {
        client.set_text(&uri, &text.replacen(edit.from, edit.to, 1));
        previews.push(wait_for_preview(&mut client, &uri, line_of(edit, text)));
        with_all_edits = with_all_edits.replacen(edit.from, edit.to, 1);
    }
    client.set_text(&uri, &with_all_edits);
    drop(locks);

    let exact = settled(&mut client, &uri);
    for (edit, preview) in EDITS.iter().zip(previews) {
        let line = line_of(edit, text);
        assert_eq!(preview, format!("{} · preview", title_at(&exact, line)), "{}", edit.function);
        assert_ne!(title_at(&exact, line), title_at(&before, line), "{}", edit.function);
    }
    assert_eq!(tree(&project.root), files_before);
}

/// Takes the locks of the mirrors, as another irlens does while it builds. A partial build needs none.
fn hold_real_builds(project: &Project) -> Vec<File> {
    let mut locks = Vec::new();
    for entry in fs::read_dir(project.beside("cache/builds/locks")).unwrap() {
        let lock = File::open(entry.unwrap().path()).unwrap();
        lock.lock().unwrap();
        locks.push(lock);
    }
    locks
}

fn wait_for_preview(client: &mut Client, uri: &str, line: usize) -> String {
    let titles = client.titles_when(uri, |titles| title_at(titles, line).ends_with("preview"));
    title_at(&titles, line).to_owned()
}

/// That of the function's name, counted from 0.
fn line_of(edit: &Edit, text: &str) -> usize {
    text.lines().position(|line| line.contains(edit.function)).unwrap()
}

/// A function's lens stands on its first attribute if it has one.
fn title_at(titles: &[String], line: usize) -> &str {
    let on = |line: usize| titles.iter().find_map(|title| title.strip_prefix(&format!("{line}: ")));
    on(line).or_else(|| on(line - 1)).unwrap()
}
