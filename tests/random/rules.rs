//! What a lens may show, at any moment and once the server has settled. An error describes the first breach.

use std::collections::BTreeMap;

use serde_json::Value;

use super::oracle::{Oracle, Reported};
use super::world::World;
use crate::support::LensNumbers;

pub struct Lens {
    name: String,
    line: u64,
    title: String,
    numbers: LensNumbers,
}

impl Lens {
    pub fn new(lens: &Value) -> Self {
        Self {
            name: lens["command"]["arguments"][0]["name"].as_str().unwrap().to_owned(),
            line: lens["range"]["start"]["line"].as_u64().unwrap(),
            title: lens["command"]["title"].as_str().unwrap().to_owned(),
            numbers: LensNumbers::of(lens),
        }
    }

    pub fn has_current_numbers(&self) -> bool {
        !self.numbers.stale && !self.numbers.counts.is_empty()
    }

    pub fn is_preview(&self) -> bool {
        self.numbers.preview
    }

    fn function_in<'a>(&self, path: &str, report: &'a [Reported]) -> Option<&'a Reported> {
        report.iter().find(|function| function.path == path && self.is_on(function))
    }

    fn is_on(&self, function: &Reported) -> bool {
        self.name == function.name && self.line == function.line
    }

    fn has_counts_of(&self, function: &Reported) -> bool {
        let counts = &self.numbers.counts;
        counts.len() == function.counts.len() && counts.iter().all(|(key, count)| function.counts[*key] == *count)
    }

    fn breach(&self, path: &str, rule: &str, function: Option<&Reported>) -> String {
        let right = match function {
            Some(function) => format!("{} with {:?}", function.state, function.counts),
            None => "no such function".to_owned(),
        };
        format!("{rule}\n  {path}, {}: {}\n  a fresh report has: {right}", self.name, self.title)
    }
}

/// At any moment, numbers that are not marked stale must be those of the present text.
pub fn check_current(path: &str, lenses: &[Lens], world: &World, oracle: &mut Oracle) -> Result<(), String> {
    for lens in lenses {
        if !lens.has_current_numbers() {
            continue;
        }
        let report = oracle.report(&world.present_files(), &world.settings);
        let function = lens.function_in(path, &report);
        // A partial build does not see a mistake in a body that it has cut out.
        if lens.is_preview() && function.is_some_and(Reported::did_not_build) {
            continue;
        }
        if !function.is_some_and(|function| lens.has_counts_of(function)) {
            return Err(lens.breach(path, "wrong numbers are not marked stale", function));
        }
    }
    Ok(())
}

/// While nothing changes, a preview must not take the place of exact numbers.
pub fn check_no_late_preview(path: &str, before: &[Lens], after: &[Lens]) -> Result<(), String> {
    for lens in after.iter().filter(|lens| lens.is_preview()) {
        if before.iter().any(|old| old.name == lens.name && old.has_current_numbers() && !old.is_preview()) {
            return Err(lens.breach(path, "a preview has replaced exact numbers", None));
        }
    }
    Ok(())
}

/// Once the server has settled, a document has a lens for each function of the report, with its numbers.
pub fn check_settled(path: &str, lenses: &[Lens], world: &World, oracle: &mut Oracle) -> Result<(), String> {
    if !world.is_served(path) {
        return match lenses.first() {
            Some(lens) => Err(lens.breach(path, "a language that is turned off has a lens", None)),
            None => Ok(()),
        };
    }
    let report = oracle.report(&world.present_files(), &world.settings);
    for function in report.iter() {
        if function.path == path && !lenses.iter().any(|lens| lens.is_on(function)) {
            return Err(format!("a function has no lens\n  {path}, {}", function.name));
        }
    }

    let may_wait = world.may_await_save(path);
    for lens in lenses {
        let function = lens.function_in(path, &report);
        if lens.is_preview() {
            return Err(lens.breach(path, "a preview outlasts the real build", function));
        }
        let may_lack_numbers = may_wait || function.is_some_and(Reported::did_not_build);
        if may_lack_numbers && !lens.has_current_numbers() {
            continue;
        }
        let Some(function) = function.filter(|function| !lens.numbers.stale && lens.has_counts_of(function)) else {
            return Err(lens.breach(path, "a lens does not come to equal the report", function));
        };
        if !may_wait {
            check_deltas(lens, function, world, oracle)?;
        }
    }
    Ok(())
}

/// Deltas are the differences from a report on the saved files, where the two builds can be compared.
fn check_deltas(lens: &Lens, function: &Reported, world: &World, oracle: &mut Oracle) -> Result<(), String> {
    let mut expected = BTreeMap::new();
    if !world.settings.hides_deltas {
        let saved_report = oracle.report(&world.disk, &world.settings);
        let saved = saved_report.iter().find(|saved| saved.path == function.path && saved.name == function.name);
        if let Some(saved) = saved.filter(|saved| !saved.counts.is_empty()) {
            if saved.state != function.state || saved.command != function.command {
                return Ok(());
            }
            for (&key, &count) in &lens.numbers.counts {
                if count != saved.counts[key] {
                    expected.insert(key, count as i64 - saved.counts[key] as i64);
                }
            }
        }
    }
    if lens.numbers.deltas == expected {
        return Ok(());
    }
    Err(lens.breach(&function.path, &format!("the deltas do not come to be {expected:?}"), Some(function)))
}
