//! Plays steps against a server as an editor would, and checks each lens that the editor gets.
//!
//! The editor asks for a document's lenses when it opens or edits the document, and for all lenses when the server
//! sends a refresh. It never asks otherwise, so a refresh that the server forgets fails the test.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::compilers::COMPILERS;
use super::dice::Dice;
use super::gates::Gates;
use super::oracle::{Oracle, with_compiler};
use super::rules::{Lens, check_current, check_no_late_preview, check_settled};
use super::world::{Files, Settings, Step, World};
use crate::support::{Client, Project};

/// A server that has been silent for this long, with no compile at a gate, is not going to mend a wrong lens.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
/// This bound catches a server that builds for ever.
const LONGEST_SETTLING: Duration = Duration::from_secs(180);
/// How often the gates are looked at.
const POLL: Duration = Duration::from_millis(4);
/// How long `Step::OpenGates` waits for a compile, since there may be none. No check depends on this time.
const WAIT_FOR_A_COMPILE: Duration = Duration::from_millis(150);
/// Likewise for `Step::OpenPartialGates`, which has the debounce to wait for too.
const WAIT_FOR_A_PREVIEW: Duration = Duration::from_millis(500);

pub struct Editor {
    // The gates are dropped first, so that no compile holds up the server's exit.
    gates: Gates,
    client: Client,
    project: Project,
    oracle: Oracle,
    world: World,
    /// The lenses on the screen, for each open document.
    shown: BTreeMap<&'static str, Vec<Lens>>,
    /// The documents whose lenses have been asked for since the last change of any kind.
    asked_since_change: BTreeSet<&'static str>,
    has_previews: bool,
    /// The `building` of the server's last status.
    building: u64,
    pub tally: Tally,
}

/// What a series has got to check.
#[derive(Default, Clone, Copy)]
pub struct Tally {
    /// The lenses that had current numbers when the server settled.
    pub confirmed: usize,
    pub previews: usize,
}

impl Editor {
    /// `variables` are for the server and the fresh reports alike.
    pub fn start(files: &Files, has_previews: bool, variables: Vec<(String, String)>, gate_dice: Dice) -> Self {
        let mut project = Project::new(&[]);
        for (path, text) in files {
            write(&project, path, text);
        }
        let gates = Gates::new(project.beside("gates"), gate_dice);
        project.variables.clone_from(&variables);
        project.variables.push(("STAND_IN_GATES".to_owned(), project.beside("gates").display().to_string()));

        let world = World { disk: files.clone(), ..World::default() };
        let options = json!({ "trusted": true, "status": true, "settings": to_json(&world.settings, has_previews) });
        Self {
            gates,
            client: Client::start_with(&project, json!({ "initializationOptions": options })),
            project,
            oracle: Oracle::new(variables),
            world,
            shown: BTreeMap::new(),
            asked_since_change: BTreeSet::new(),
            has_previews,
            building: 0,
            tally: Tally::default(),
        }
    }

    pub fn log(&self) -> String {
        self.client.log()
    }

    pub fn play(&mut self, step: &Step) -> Result<(), String> {
        self.world.apply(step);
        if !matches!(step, Step::OpenGates(_) | Step::OpenPartialGates | Step::Settle) {
            self.asked_since_change.clear();
        }
        match step {
            Step::Open { path, text } => {
                self.client.open(&self.project.uri(path), text);
                self.ask_for_lenses(path)?;
            }
            Step::Edit { path, text } => {
                self.client.set_text(&self.project.uri(path), text);
                self.ask_for_lenses(path)?;
            }
            Step::Save { path } => {
                let text = &self.world.buffers[path];
                self.client.save(&self.project, path, text);
            }
            Step::Close { path } => {
                self.client.close(&self.project.uri(path));
                self.shown.remove(path);
            }
            Step::Configure(settings) => self.client.configure(to_json(settings, self.has_previews)),
            Step::Write { path, text } => write(&self.project, path, text),
            Step::Delete { path } => fs::remove_file(self.project.root.join(path)).unwrap(),
            Step::OpenGates(count) => self.open_gates(*count)?,
            Step::OpenPartialGates => self.open_partial_gates()?,
            Step::Settle => self.settle()?,
        }
        self.listen()?;
        Ok(())
    }

    fn ask_for_lenses(&mut self, path: &'static str) -> Result<(), String> {
        let lenses: Vec<Lens> = self.client.lenses(&self.project.uri(path)).iter().map(Lens::new).collect();
        check_current(path, &lenses, &self.world, &mut self.oracle)?;
        if !self.asked_since_change.insert(path) {
            check_no_late_preview(path, &self.shown[path], &lenses)?;
        }
        self.tally.previews += lenses.iter().filter(|lens| lens.is_preview()).count();
        self.shown.insert(path, lenses);
        Ok(())
    }

    /// Acts on what the server has sent, and returns whether it has sent anything.
    fn listen(&mut self) -> Result<bool, String> {
        let deadline = Instant::now() + POLL;
        while self.client.receive(deadline) {}
        let messages = std::mem::take(&mut self.client.unread);
        let mut is_refresh_due = false;
        for message in &messages {
            if message["method"] == "workspace/codeLens/refresh" {
                is_refresh_due = true;
            } else if message["method"] == "irlens/status" {
                self.building = message["params"]["building"].as_u64().unwrap();
            }
        }
        if is_refresh_due {
            for path in self.world.buffers.clone().into_keys() {
                self.ask_for_lenses(path)?;
            }
        }
        Ok(!messages.is_empty())
    }

    fn open_gates(&mut self, count: usize) -> Result<(), String> {
        for _ in 0..count {
            let deadline = Instant::now() + WAIT_FOR_A_COMPILE;
            while !self.gates.open_one() {
                if Instant::now() > deadline {
                    return Ok(());
                }
                self.listen()?;
            }
        }
        Ok(())
    }

    fn open_partial_gates(&mut self) -> Result<(), String> {
        let (previews_before, mut deadline) = (self.tally.previews, Instant::now() + WAIT_FOR_A_PREVIEW);
        while self.tally.previews == previews_before && Instant::now() < deadline {
            if self.gates.open_one_partial() {
                deadline = Instant::now() + WAIT_FOR_A_PREVIEW;
            }
            self.listen()?;
        }
        Ok(())
    }

    /// Opens gates until the server is idle and every lens is right.
    fn settle(&mut self) -> Result<(), String> {
        let start = Instant::now();
        let mut last_activity = start;
        loop {
            let has_opened = self.gates.open_one();
            let has_heard = self.listen()?;
            let verdict = self.check_all();
            if has_opened || has_heard {
                last_activity = Instant::now();
            } else if verdict.is_ok() {
                break;
            } else if last_activity.elapsed() > LONGEST_SILENCE {
                return verdict;
            }
            if start.elapsed() > LONGEST_SETTLING {
                return verdict.and(Err("the server does not come to rest".to_owned()));
            }
        }
        self.tally.confirmed += self.shown.values().flatten().filter(|lens| lens.has_current_numbers()).count();
        Ok(())
    }

    fn check_all(&mut self) -> Result<(), String> {
        for (path, lenses) in &self.shown {
            check_settled(path, lenses, &self.world, &mut self.oracle)?;
        }
        if self.building > 0 {
            return Err(format!("the status keeps saying that {} documents are building", self.building));
        }
        Ok(())
    }
}

fn write(project: &Project, path: &str, text: &str) {
    if path == "irlens.toml" {
        project.write(path, with_compiler(text, &COMPILERS.usual));
    } else {
        project.write(path, text);
    }
}

fn to_json(settings: &Settings, has_previews: bool) -> Value {
    json!({
        "lens": { "counts": ["blocks", "insts", "calls", "address_ops", "bytes"] },
        "build": {
            "trigger": if settings.builds_on_save { "save" } else { "change" },
            "debounceMs": settings.debounce_ms,
            "preview": has_previews,
            "previewAboveMs": 0,
        },
        "languages": if settings.serves_only_wat { vec!["wat"] } else { vec!["wat", "rust", "c", "cpp"] },
        "delta": { "base": if settings.hides_deltas { "off" } else { "save" } },
        "clang": { "path": if settings.uses_other_compiler { COMPILERS.other.to_str().unwrap() } else { "" } },
    })
}
