//! Follows the guide and the README as their reader does, in a copy of `examples/`.
//!
//! | Block | What the test does |
//! |---|---|
//! | `console` | Runs each `$ command`, and compares what it prints. A last line `...` stands for the rest. |
//! | `diff FILE` | Makes the edit. |
//! | `LANGUAGE FILE` | Checks that the file has this text. |
//!
//! `UPDATE_GUIDE=1 cargo test --test toolchains guide` writes the present output into the pages.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag};
use regex::Regex;

use crate::support::Project;
use crate::support::process::{PATIENCE, output_within};
use crate::{commit, git};

/// The release whose output the pages show. Each release has a standard library of a slightly different size, so with
/// another one the words must be the same, and the numbers close.
const SHOWN_RUSTC: &str = "rustc 1.95.";
const TOLERANCE: f64 = 0.2;

const REST: &str = "...\n";

#[test]
fn the_guide_shows_what_its_commands_print() {
    follow("docs/guide.md");
}

#[test]
fn the_readme_shows_what_its_commands_print() {
    follow("README.md");
}

#[test]
fn another_release_may_move_a_size_but_not_a_word_or_a_small_count() {
    assert!(is_close(" 9,731  54.7%  code", "10,002  53.1%  code"));
    assert!(!is_close("23,715  46.6%  code", "7,701  15.0%  code"));
    assert!(!is_close("9,731 formatting", "9,731 allocation"));
    assert!(!is_close("0 calls", "1 calls"));
}

fn follow(page: &str) {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    let text = fs::read_to_string(repository.join(page)).unwrap();
    let is_shown_release = Command::new("rustc").arg("-V").output().unwrap().stdout.starts_with(SHOWN_RUSTC.as_bytes());
    let is_update = std::env::var_os("UPDATE_GUIDE").is_some();
    assert!(is_shown_release || !is_update, "the pages show the output with {SHOWN_RUSTC}x");

    let mut reader = Reader::new(repository);
    let mut sessions: Vec<(Range<usize>, String)> = Vec::new();
    for (event, range) in Parser::new(&text).into_offset_iter() {
        match event {
            // Each task starts at the root of the repository.
            Event::Start(Tag::Heading { level: HeadingLevel::H2, .. }) => reader.folder = reader.project.root.clone(),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(label))) => {
                let inside = inside_fences(&text, range);
                let block = &text[inside.clone()];
                match label.split_once(' ') {
                    Some(("diff", file)) => reader.edit(file, block),
                    Some((_, file)) => assert!(reader.read(file).contains(block), "{file} does not have:\n{block}"),
                    None if &*label == "console" => sessions.push((inside, reader.replay(block))),
                    None => assert_eq!(&*label, "yaml", "nothing checks this block of {page}:\n{block}"),
                }
            }
            _ => {}
        }
    }
    assert!(!sessions.is_empty(), "{page} has no commands");

    if is_update {
        let mut updated = text.clone();
        for (range, printed) in sessions.into_iter().rev() {
            updated.replace_range(range, &printed);
        }
        fs::write(repository.join(page), updated).unwrap();
        return;
    }
    for (range, printed) in sessions {
        let shown = &text[range];
        let agrees = if is_shown_release { shown == printed } else { is_close(shown, &printed) };
        assert!(agrees, "{page} shows:\n{shown}\nbut this is printed (UPDATE_GUIDE=1 takes it):\n{printed}");
    }
}

/// A fenced block without its first and last line.
fn inside_fences(text: &str, block: Range<usize>) -> Range<usize> {
    let fenced = text[block.clone()].trim_end();
    block.start + fenced.find('\n').unwrap() + 1..block.start + fenced.rfind('\n').unwrap() + 1
}

/// Whether two outputs have the same words, and numbers that are within the tolerance.
fn is_close(shown: &str, printed: &str) -> bool {
    let number = Regex::new(r"\d+(,\d{3})*(\.\d+)?").unwrap();
    let words = |text: &str| number.replace_all(text, "N").split_whitespace().collect::<Vec<_>>().join(" ");
    let value = |found: regex::Match| found.as_str().replace(',', "").parse::<f64>().unwrap();
    let mut pairs = number.find_iter(shown).map(value).zip(number.find_iter(printed).map(value));
    words(shown) == words(printed) && pairs.all(|(a, b)| (a - b).abs() <= TOLERANCE * a.max(b))
}

/// Someone with a shell in a fresh clone.
struct Reader {
    project: Project,
    folder: PathBuf,
    /// The exit status of the last command.
    status: i32,
}

impl Reader {
    fn new(repository: &Path) -> Self {
        let project = Project::new(&[(".gitignore", include_str!("../../.gitignore"))]);
        project.copy_from(&repository.join("examples"), "examples");
        commit(&project);
        // A clone has no build folders, but this checkout may.
        git(&project, "clean -d -X --force");
        Self { folder: project.root.clone(), project, status: 0 }
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap()
    }

    fn edit(&self, file: &str, difference: &str) {
        let (mut old, mut new) = (String::new(), String::new());
        for line in difference.split_inclusive('\n') {
            // An empty line of context has no space before it.
            let content = if line == "\n" { line } else { &line[1..] };
            if !line.starts_with('+') {
                old.push_str(content);
            }
            if !line.starts_with('-') {
                new.push_str(content);
            }
        }
        let text = self.read(file);
        assert_eq!(text.matches(&old).count(), 1, "{file} must have this once:\n{old}");
        fs::write(self.folder.join(file), text.replace(&old, &new)).unwrap();
    }

    /// Runs the commands of a `console` block, and returns the block with what they printed.
    fn replay(&mut self, block: &str) -> String {
        let prompt = Regex::new(r"(?m)^\$ ").unwrap();
        let mut replayed = String::new();
        for step in prompt.split(block).skip(1) {
            let (command, shown) = step.split_once('\n').unwrap();
            let printed = self.run(command);
            let is_status_shown = block.contains(&format!("{step}$ echo $?\n"));
            assert!(self.status == 0 || is_status_shown, "`{command}` ends with {}:\n{printed}", self.status);

            replayed.push_str(&format!("$ {command}\n"));
            if let Some(start) = shown.strip_suffix(REST) {
                replayed.extend(printed.split_inclusive('\n').take(start.lines().count()));
                replayed.push_str(REST);
            } else {
                replayed.push_str(&printed);
            }
        }
        replayed
    }

    /// Returns standard output and standard error together, as a terminal shows them.
    fn run(&mut self, command: &str) -> String {
        if let Some(folder) = command.strip_prefix("cd ") {
            self.folder.push(folder);
            return String::new();
        }
        let command = command.replace("cargo run --release --", "irlens").replace("$?", &self.status.to_string());
        let programs = Path::new(env!("CARGO_BIN_EXE_irlens")).parent().unwrap();
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("exec 2>&1; {command}")).current_dir(&self.folder);
        // The reader has none of the settings of this test run, such as RUSTFLAGS or CFLAGS.
        shell.env_clear();
        for name in ["HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "TMPDIR"] {
            if let Some(value) = std::env::var_os(name) {
                shell.env(name, value);
            }
        }
        shell.env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()));
        shell.env("IRLENS_CACHE_DIR", self.project.beside("cache"));
        let output = output_within(PATIENCE, &mut shell);
        self.status = output.status.code().unwrap();
        String::from_utf8(output.stdout).unwrap()
    }
}
