//! Lays what builds have found over a file's text as it is now. A keystroke waits for this, so it takes linear time.

use std::path::Path;
use std::sync::Arc;

use super::builds::{FileBuilds, NoBuild};
use super::carry::CarriedFile;
use super::text::SourceText;
use crate::base::wording::quantity;
use crate::inputs::Checker;
use crate::language::{Language, MAX_SCOPES};
use crate::model::{Cause, FileAnalysis, Function, Location, Outcome, Problem, Provenance, State};
use crate::toolchain::BuildError;

impl FileBuilds {
    /// `path` is the file's real one.
    pub fn analyse(&self, path: &Path, source: &SourceText, checker: &Checker) -> FileAnalysis {
        let mut known = CarriedFile::empty(source);
        let mut problems: Vec<Problem> = line_end_warning(source).into_iter().chain(nesting_error(source)).collect();
        let mut is_current = !self.is_superseded;
        for builds in &self.measurements {
            is_current &= builds.real.is_current(path, checker);
            if let Some(carried) = CarriedFile::of_builds(builds, path, source, checker) {
                known.add(carried);
                problems.extend(builds.real.warnings.iter().cloned());
            }
        }
        // Any one of a header's builds can change what all of them add up to.
        if !is_current {
            for function in known.outlined.iter_mut().flatten().chain(&mut known.others) {
                function.outcome_mut().stale = true;
            }
        }
        problems.extend(undecoded_error(known.outlined.iter().flatten().chain(&known.others)));

        let code = self.measurements.first().map(|built| built.real.kind);
        let mut unknown = Outcome::new(code.unwrap_or_default(), self.state_of_unknown(is_current), Vec::new());
        if unknown.state == State::NotEmitted && source.outline.language == Language::Rust {
            unknown.cause = self.measurements.first().map(|own| own.real.cause_of_unread(path));
        }
        for (definition, function) in source.functions.iter().zip(&mut known.outlined) {
            let function = function.get_or_insert_with(|| Function::of_source(definition, unknown.clone()));
            if definition.is_test && !self.measures_tests && function.instances().is_empty() {
                function.outcome_mut().cause = Some(Cause::Test);
            }
        }
        for extra in &self.extras {
            extra.apply(&mut known, path, source, checker);
            problems.extend(extra.problems());
        }
        let mut functions = Vec::with_capacity(known.outlined.len() + known.others.len());
        functions.extend(known.outlined.into_iter().flatten().chain(known.others));
        functions.sort_by_key(|function| function.place.range().map(|range| range.start));

        let mut analysis = FileAnalysis {
            code,
            functions,
            problems,
            modules: 1,
            provenance: self.provenance(path),
            obstacle: self.error().map(BuildError::to_string),
            ..FileAnalysis::default()
        };
        self.add_mir(&mut analysis, path, source, checker);
        analysis
    }

    /// The state of a function that no build knows.
    fn state_of_unknown(&self, is_current: bool) -> State {
        match &self.no_build {
            Some(failed @ NoBuild::Error(BuildError::Failed(_))) => State::Failed { reason: failed.reason().into() },
            Some(no_build) => State::Unbuilt { reason: no_build.reason().into() },
            // The build did not read the file, as when a `cfg` leaves its module out.
            None if is_current => State::NotEmitted,
            None => State::Unbuilt { reason: "not in the last build".into() },
        }
    }

    fn provenance(&self, path: &Path) -> Option<Arc<Provenance>> {
        let own = &self.measurements.iter().find_map(|built| built.real.files.get(path))?.provenance;
        let Some(note) = &self.note else { return Some(Arc::clone(own)) };
        let note = own.note.as_ref().map_or_else(|| note.clone(), |first| format!("{first}; {note}"));
        Some(Arc::new(Provenance { note: Some(note), ..Provenance::clone(own) }))
    }
}

/// A build may succeed and still hold bodies that irlens cannot read. One cause mostly explains them all.
fn undecoded_error<'a>(built: impl Iterator<Item = &'a Function>) -> Option<Problem> {
    let mut failed = built.filter(|function| matches!(function.state(), State::Failed { .. }) && !function.is_stale());
    let first = failed.next()?;
    let others = match failed.count() {
        0 => String::new(),
        count => format!(" and {}", quantity(count as u64, "other function")),
    };
    let message = format!("`{}`{others} cannot be measured: {}", first.name, first.state().obstacle()?);
    Some(Problem::error(Location::File, message))
}

/// Editors show such a file as lines, but to rustc its first comment runs on to the end.
fn line_end_warning(source: &SourceText) -> Option<Problem> {
    let text = source.text.as_str();
    let message = "its lines end in a lone carriage return, which rustc does not take for a line end";
    (source.outline.language == Language::Rust && text.contains('\r') && !text.contains('\n'))
        .then(|| Problem::warning(Location::File, message.to_owned()))
}

fn nesting_error(source: &SourceText) -> Option<Problem> {
    let line = source.outline.line_of(source.outline.too_deep?);
    let message = format!("nested too deeply: a function inside more than {MAX_SCOPES} scopes is left out");
    Some(Problem::error(Location::Line(line), message))
}
