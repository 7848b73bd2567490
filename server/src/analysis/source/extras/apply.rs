//! Lays what an extra build has found over the functions that it concerns.

use std::path::Path;

use super::{Causes, Extra, ExtraBuilds, FileExtra, is_unexplained, may_be_test_code, may_have_instances};
use crate::analysis::source::carry::CarriedFile;
use crate::analysis::source::text::SourceText;
use crate::inputs::Checker;
use crate::model::{Copies, Function, Groups, Location, Matcher, Outcome, Problem, Side, State};

impl FileExtra {
    /// `known` has an outcome for every function of the outline.
    pub(in crate::analysis::source) fn apply(
        &self,
        known: &mut CarriedFile,
        path: &Path,
        source: &SourceText,
        checker: &Checker,
    ) {
        let is_own_current = !known.outlined.iter().flatten().any(Function::is_stale);
        let mut concerned = Vec::new();
        for (position, function) in known.outlined.iter().enumerate() {
            if function.as_ref().is_some_and(|function| self.extra.concerns(function)) {
                concerned.push(position);
            }
        }
        let Some(builds) = &self.builds else {
            return for_each(known, &concerned, |_, outcome| self.extra.mark_as_awaited(outcome));
        };
        let is_stale = !checker.is_current(&builds.inputs);
        for measurements in &builds.measurements {
            let Some(mut found) = CarriedFile::of_builds(measurements, path, source, checker) else { continue };
            for_each(known, &concerned, |position, outcome| {
                if let Some(function) = &found.outlined[position] {
                    self.extra.add(outcome, function.outcome().clone());
                }
            });
            // Of the functions that macros write, only the instances of generics are taken.
            let is_instance = |function: &Function| function.instances().iter().any(|one| !one.made_by.is_empty());
            found.others.retain(|function| function.source().is_none() && is_instance(function));
            if matches!(self.extra, Extra::Requested(_)) {
                known.add_requested_of_macros(found.others);
            } else {
                known.add(CarriedFile { outlined: Vec::new(), others: found.others });
            }
        }
        if let Some(Causes { source: compiled, of_functions }) = &builds.causes {
            let mut matcher = Matcher::new(&compiled.functions, &source.functions);
            matcher.pair_by_identity(Groups::All, |_| Some(()));
            for_each(known, &concerned, |position, outcome| {
                outcome.cause = matcher.partners(Side::New)[position].map(|partner| of_functions[partner].clone());
            });
        }
        for_each(known, &concerned, |_, outcome| {
            self.extra.mark_failures(outcome, builds);
            // An old reason is as misleading as an old number, and a lens with current MIR would not call it stale.
            if is_stale && (is_own_current || !outcome.instances.is_empty()) {
                self.extra.mark_as_awaited(outcome);
            }
        });
    }

    pub(in crate::analysis::source) fn problems(&self) -> Vec<Problem> {
        let Some(builds) = &self.builds else { return Vec::new() };
        let mut problems = Vec::new();
        // Without the preprocessor's answer, only a reason is missing.
        for failure in builds.failures.iter().filter(|_| !matches!(self.extra, Extra::Branches(_))) {
            problems.push(Problem::warning(Location::Elsewhere, failure.message()));
        }
        problems.extend(builds.bad_entries.iter().map(|entry| Problem::error(Location::Elsewhere, entry.to_string())));
        problems
    }
}

impl Extra {
    fn concerns(&self, function: &Function) -> bool {
        let outcome = function.outcome();
        let is_generic = function.source().is_some_and(|source| source.is_generic) && may_have_instances(outcome);
        match self {
            Extra::Users | Extra::Requested(_) => is_generic,
            Extra::UnitTests => is_generic || is_test_code(outcome),
            Extra::Branches(_) => is_unexplained(outcome),
        }
    }

    /// What is known so far must not pass for the whole.
    fn mark_as_awaited(&self, outcome: &mut Outcome) {
        if !outcome.instances.is_empty() {
            outcome.stale = true;
            return;
        }
        let reason = match self {
            Extra::UnitTests => "building tests",
            Extra::Users | Extra::Requested(_) => "building instances",
            Extra::Branches(_) => "building",
        };
        (outcome.state, outcome.cause) = (State::Unbuilt { reason: reason.into() }, None);
    }

    fn add(&self, outcome: &mut Outcome, found: Outcome) {
        let was_stale = outcome.stale;
        match self {
            Extra::UnitTests if is_test_code(outcome) => *outcome = found,
            // That build makes the crate's own instances once more.
            Extra::UnitTests => outcome.combine(found, Copies::AreOneByName),
            Extra::Users => outcome.combine(found, Copies::AreOneIfEqual),
            Extra::Requested(_) => outcome.add_requested(found),
            Extra::Branches(_) => {}
        }
        outcome.stale |= was_stale;
    }

    fn mark_failures(&self, outcome: &mut Outcome, builds: &ExtraBuilds) {
        if builds.failures.is_empty() || matches!(self, Extra::Branches(_)) {
            return;
        }
        outcome.gaps.extend(builds.failures.iter().map(|failure| failure.message()));
        if *self == Extra::UnitTests && is_test_code(outcome) {
            (outcome.state, outcome.cause) = (State::Unbuilt { reason: "tests did not build".into() }, None);
        }
    }
}

fn is_test_code(outcome: &Outcome) -> bool {
    outcome.cause.as_ref().is_some_and(may_be_test_code)
}

fn for_each(known: &mut CarriedFile, positions: &[usize], mut change: impl FnMut(usize, &mut Outcome)) {
    for &position in positions {
        if let Some(function) = &mut known.outlined[position] {
            change(position, function.outcome_mut());
        }
    }
}
