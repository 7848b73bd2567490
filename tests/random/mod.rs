//! Drives the server through random series of steps, and compares its lenses with fresh reports.
//! `README.md` in this folder says how to run more seeds and how to read a failure.
#![allow(dead_code, reason = "each test program uses its own part")]

pub mod c_project;
// The stand-in is a program of its own. It is a module too, so that rustfmt and clippy see it.
#[path = "compiler/main.rs"]
mod compiler;
mod compilers;
mod dice;
mod editor;
mod gates;
mod oracle;
mod rules;
pub mod rust_project;
mod series;
mod template;
mod world;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::thread;

use dice::Dice;
use editor::{Editor, Tally};
use series::Series;
use template::Template;

/// A series mostly waits, so a few run side by side.
const SERIES_AT_ONCE: usize = 3;

pub struct Plan {
    pub template: &'static Template,
    pub changes: Changes,
    /// The number of changes in a series.
    pub length: usize,
    /// The seeds to run unless `IRLENS_SEEDS` names others.
    pub seeds: Range<u64>,
    /// The clang to run behind the gates. Without one, the stand-in compiles.
    pub real_clang: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Changes {
    /// Opens, edits, saves and closes.
    InTheEditor,
    /// Also changes of settings and changes on disk.
    Everywhere,
}

impl Plan {
    /// Runs every seed, and then fails if any of them did.
    pub fn run(&self) {
        let seeds = match std::env::var("IRLENS_SEEDS") {
            Ok(list) => parse_seeds(&list),
            Err(_) => self.seeds.clone().collect(),
        };
        let waiting = Mutex::new(seeds.iter());
        let outcomes = Mutex::new(Vec::new());
        thread::scope(|scope| {
            for _ in 0..SERIES_AT_ONCE {
                scope.spawn(|| {
                    loop {
                        let Some(&seed) = waiting.lock().unwrap().next() else { break };
                        let outcome = self.run_seed(seed);
                        outcomes.lock().unwrap().push(outcome);
                    }
                });
            }
        });

        let (mut confirmed, mut previews) = (0, 0);
        let mut failures = Vec::new();
        for outcome in outcomes.into_inner().unwrap() {
            match outcome {
                Ok(tally) => {
                    confirmed += tally.confirmed;
                    previews += tally.previews;
                }
                Err(failure) => failures.push(failure),
            }
        }
        assert!(failures.is_empty(), "{} of {} seeds failed:\n{}", failures.len(), seeds.len(), failures.join("\n"));
        println!("{confirmed} lenses had the numbers of a fresh report, and {previews} were previews");
        assert!(confirmed > 0, "no lens ever had numbers, so nothing was compared");
        assert_eq!(previews > 0, self.template.has_previews, "{previews} lenses were previews");
    }

    /// On a failure, prints the steps and returns a summary.
    fn run_seed(&self, seed: u64) -> Result<Tally, String> {
        let series = Series::new(self, seed);
        let mut variables = Vec::new();
        if let Some(clang) = &self.real_clang {
            variables.push(("STAND_IN_REAL_CLANG".to_owned(), clang.clone()));
        }
        let mut editor = Editor::start(&series.first_files, self.template.has_previews, variables, Dice::new(!seed));

        let mut story = format!("---- seed {seed} ----\n");
        for (path, text) in &series.first_files {
            story += &format!("     {path}: {text:?}\n");
        }
        for (number, step) in series.steps.iter().enumerate() {
            story += &format!("{number:3}. {step:?}\n");
            let outcome = catch_unwind(AssertUnwindSafe(|| editor.play(step)));
            if let Err(breach) = outcome.unwrap_or_else(|_| Err("the client panicked, as printed above".to_owned())) {
                println!("{story}{breach}\nThe server's standard error:\n{}", editor.log());
                return Err(format!("IRLENS_SEEDS={seed}, step {number}: {breach}"));
            }
        }
        Ok(editor.tally)
    }
}

/// Reads a list such as `3,17,100..200`.
fn parse_seeds(list: &str) -> Vec<u64> {
    let number = |text: &str| text.trim().parse::<u64>().expect("IRLENS_SEEDS is a list such as `3,17,100..200`");
    let mut seeds = Vec::new();
    for item in list.split(',') {
        match item.split_once("..") {
            Some((start, end)) => seeds.extend(number(start)..number(end)),
            None => seeds.push(number(item)),
        }
    }
    seeds
}
