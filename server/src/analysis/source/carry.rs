//! Carries the functions of a measurement from the text that was compiled to the text as it is now.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::builds::Measurements;
use super::measurement::{GeneratedFunction, Measurement};
use super::text::SourceText;
use crate::base::text::{Change, Text};
use crate::inputs::Checker;
use crate::model::{Definition, Function, Groups, Matcher, Outcome, Place, Side, State};

/// What one or more builds know of a file, with places in its current text.
pub(super) struct CarriedFile {
    /// One for each function of the current outline.
    pub outlined: Vec<Option<Function>>,
    /// The functions that the current outline lacks.
    pub others: Vec<Function>,
}

/// Finds the lines of the compiled text in the current one.
pub(super) struct LineTracker<'a> {
    compiled: &'a SourceText,
    current: &'a Text,
    change: Change,
    /// The first line with each content, among those that the change touches. It is made on demand.
    lines_by_content: OnceCell<FxHashMap<&'a str, usize>>,
}

impl CarriedFile {
    pub fn empty(source: &SourceText) -> Self {
        Self { outlined: vec![None; source.functions.len()], others: Vec::new() }
    }

    /// `None` if the measurement does not cover the file.
    pub fn new(measurement: &Measurement, path: &Path, source: &SourceText, checker: &Checker) -> Option<Self> {
        let file = measurement.files.get(path)?;
        let compiled = &*file.source;
        let is_same_text = Text::without_mark(source.text.as_str()) == Text::without_mark(compiled.text.as_str());
        let stale = !is_same_text || !measurement.is_current(path, checker);
        let carry = |outcome: &Outcome| Outcome { stale, ..outcome.clone() };

        let mut matcher = Matcher::new(&compiled.functions, &source.functions);
        matcher.pair_by_identity(Groups::All, |_| Some(()));
        let mut outlined = Vec::with_capacity(source.functions.len());
        for (definition, partner) in source.functions.iter().zip(matcher.partners(Side::New)) {
            outlined.push(partner.map(|position| Function::of_source(definition, carry(&file.outlined[position]))));
        }

        let lines = LineTracker::new(compiled, &source.text);
        let mut others = Vec::new();
        for GeneratedFunction { name, line, outcome } in &file.generated {
            if let Some(range) = lines.place_on_line(*line, name) {
                others.push(Function::new(name.clone(), Definition::Generated, Place::Name(range), carry(outcome)));
            }
        }

        // A typo can hide its neighbours from the grammar. One whose name still stands keeps its lens.
        for (position, definition) in compiled.functions.iter().enumerate() {
            if matcher.partners(Side::Old)[position].is_none()
                && let Some(range) = lines.change.carry(&definition.name_range)
                && !overlaps_a_name(source, &range)
            {
                let (name, outcome) = (definition.name.as_str().into(), carry(&file.outlined[position]));
                others.push(Function::new(
                    name,
                    Definition::Source(Arc::clone(definition)),
                    Place::Name(range),
                    outcome,
                ));
            }
        }
        Some(Self { outlined, others })
    }

    /// Likewise for a real build together with its standalone one.
    pub fn of_builds(builds: &Measurements, path: &Path, source: &SourceText, checker: &Checker) -> Option<Self> {
        let mut carried = Self::new(&builds.real, path, source, checker)?;
        if let Some(standalone) = &builds.standalone
            && let Some(standalone) = Self::new(standalone, path, source, checker)
        {
            carried.fill_from_standalone(&standalone);
        }
        Some(carried)
    }

    /// Gives each function without a body the bodies that the standalone build has for it.
    pub fn fill_from_standalone(&mut self, standalone: &Self) {
        for (function, alone) in self.outlined.iter_mut().zip(&standalone.outlined) {
            if let (Some(function), Some(alone)) = (function, alone) {
                function.outcome_mut().fill_from_standalone(alone.outcome());
            }
        }
        let partners = match_by_place(&standalone.others, &self.others, Groups::Single);
        for (function, partner) in self.others.iter_mut().zip(partners) {
            if let Some(position) = partner {
                function.outcome_mut().fill_from_standalone(standalone.others[position].outcome());
            }
        }
    }

    /// Adds the generics that macros write, from a standalone build with the instances that the user asks for.
    pub fn add_requested_of_macros(&mut self, generics: Vec<Function>) {
        let partners = match_by_place(&self.others, &generics, Groups::All);
        for (mut generic, partner) in generics.into_iter().zip(partners) {
            let without_body = Outcome::new(generic.outcome().kind, State::NotEmitted, Vec::new());
            let standalone = std::mem::replace(generic.outcome_mut(), without_body);
            let position = partner.unwrap_or_else(|| {
                self.others.push(generic);
                self.others.len() - 1
            });
            let outcome = self.others[position].outcome_mut();
            outcome.stale |= standalone.stale;
            outcome.add_requested(standalone);
        }
    }

    /// Adds what another build knows of the same file.
    pub fn add(&mut self, more: Self) {
        for (known, function) in self.outlined.iter_mut().zip(more.outlined) {
            match (known.as_mut(), function) {
                (Some(known), Some(function)) => known.add_outcomes_of(function),
                (Some(_), None) => {}
                (None, function) => *known = function,
            }
        }
        let partners = match_by_place(&self.others, &more.others, Groups::All);
        for (function, partner) in more.others.into_iter().zip(partners) {
            match partner {
                Some(position) => self.others[position].add_outcomes_of(function),
                None => self.others.push(function),
            }
        }
    }
}

/// For each of `functions`, the position in `known` of the one with its name and place.
fn match_by_place(known: &[Function], functions: &[Function], groups: Groups) -> Vec<Option<usize>> {
    let mut matcher = Matcher::new(known, functions);
    matcher.pair(groups, |function| Some((&function.name, &function.place)));
    matcher.into_old_positions()
}

/// An outline is in the order of its names, so a binary search finds the only one that could overlap.
fn overlaps_a_name(source: &SourceText, range: &Range<usize>) -> bool {
    let next = source.functions.partition_point(|function| function.name_range.end <= range.start);
    source.functions.get(next).is_some_and(|function| function.name_range.start < range.end)
}

impl<'a> LineTracker<'a> {
    pub fn new(compiled: &'a SourceText, current: &'a Text) -> Self {
        let change = Change::between(compiled.text.as_str(), current.as_str());
        Self { compiled, current, change, lines_by_content: OnceCell::new() }
    }

    /// Where a function that a macro made is shown: on its name if its line has that, else on the whole line.
    pub fn place_on_line(&self, compiled_line: u32, name: &str) -> Option<Range<usize>> {
        let line = self.current.line_range(self.current_line(compiled_line)?);
        let content = &self.current.as_str()[line.clone()];
        let last_name = name.rsplit("::").next().unwrap_or(name);
        Some(match content.find(last_name) {
            Some(at) => line.start + at..line.start + at + last_name.len(),
            None => line.end - content.trim_start().len()..line.end,
        })
    }

    /// `compiled_line` is as the compiler numbers lines, and the result counts from 0.
    fn current_line(&self, compiled_line: u32) -> Option<usize> {
        let SourceText { text, outline, .. } = self.compiled;
        let old = text.line_range(text.line_of(outline.line_start(compiled_line).unwrap_or(0)));
        if let Some(moved) = self.change.carry(&old) {
            return Some(self.current.line_of(moved.start));
        }
        let lines_by_content = self.lines_by_content.get_or_init(|| self.index_lines());
        if let Some(&line) = lines_by_content.get(text.as_str()[old.clone()].trim()) {
            return Some(line);
        }
        // A line that is being edited is still there. One of many that were replaced is not.
        let is_edited = old.start <= self.change.start && self.change.old_end <= old.end;
        is_edited.then(|| self.current.line_of(old.start))
    }

    fn index_lines(&self) -> FxHashMap<&'a str, usize> {
        let mut lines = FxHashMap::default();
        for line in self.current.line_of(self.change.start)..=self.current.line_of(self.change.new_end) {
            lines.entry(self.current.as_str()[self.current.line_range(line)].trim()).or_insert(line);
        }
        lines
    }
}
