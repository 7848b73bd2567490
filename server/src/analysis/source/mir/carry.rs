//! Lays a unit's MIR over a file's functions as they are now. A keystroke waits for this, so it takes linear time.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::names::last_part;
use super::{MirBuild, MirFile};
use crate::analysis::source::builds::FileBuilds;
use crate::analysis::source::carry::LineTracker;
use crate::analysis::source::text::SourceText;
use crate::base::text::Text;
use crate::base::wording::quantity;
use crate::inputs::Checker;
use crate::model::{
    Definition, FileAnalysis, Function, FunctionMir, Groups, Location, Matcher, MeasuredMir, MirStatus, Outcome, Place,
    Problem, Side, State,
};

/// A function that a macro wrote, as either the debug information or the MIR knows it.
struct Generated<'a> {
    /// In the list that it comes from.
    position: usize,
    name: &'a str,
    place: Range<usize>,
}

impl FileBuilds {
    /// `analysis` has the compiled counts, and keeps them as they are.
    pub(in crate::analysis::source) fn add_mir(
        &self,
        analysis: &mut FileAnalysis,
        path: &Path,
        source: &SourceText,
        checker: &Checker,
    ) {
        let Some(build) = &self.mir else { return };
        analysis.mir = match &build.error {
            Some(error) => MirStatus::Failed { message: error.to_string() },
            None => MirStatus::Asked,
        };
        let Some((measurement, file)) = build.file(path) else { return };
        let is_same_text = Text::without_mark(source.text.as_str()) == Text::without_mark(file.source.text.as_str());
        let real = self.measurements.first().map(|built| &built.real).filter(|real| real.artifact().is_none());
        let is_same_target = real.is_none_or(|real| real.target_origin == measurement.target_origin);
        let stale = !is_same_text || !is_same_target || !checker.is_current(&measurement.inputs);
        let carried =
            |measured: &Arc<MeasuredMir>| FunctionMir { measured: Arc::clone(measured), stale, replaces_stub: false };

        let (mut written, mut definitions) = (Vec::new(), Vec::new());
        for function in &mut analysis.functions {
            if let Definition::Source(definition) = &function.definition {
                definitions.push(Arc::clone(definition));
                written.push(function);
            }
        }
        let mut matcher = Matcher::new(&file.source.functions, &definitions);
        matcher.pair_by_identity(Groups::All, |_| Some(()));
        for ((function, definition), partner) in written.into_iter().zip(&definitions).zip(matcher.partners(Side::New))
        {
            let replaces_stub = function.outcome().is_only_async_stub(definition);
            let measured = partner.and_then(|position| file.outlined[position].as_ref());
            function.mir = measured.map(|measured| FunctionMir { replaces_stub, ..carried(measured) });
        }
        add_generated(analysis, build, file, source, carried);
        analysis.problems.extend(unknown_nodes_warning(&analysis.functions));
    }
}

/// Gives MIR to the functions that the debug information knows, and adds those that only the MIR does.
fn add_generated(
    analysis: &mut FileAnalysis,
    build: &MirBuild,
    file: &MirFile,
    source: &SourceText,
    carried: impl Fn(&Arc<MeasuredMir>) -> FunctionMir,
) {
    if file.generated.is_empty() {
        return;
    }
    let lines = LineTracker::new(&file.source, &source.text);
    let mut in_mir = Vec::new();
    for (position, function) in file.generated.iter().enumerate() {
        let place = lines.place_on_line(function.line, &function.name);
        in_mir.extend(place.map(|place| Generated { position, name: &function.name, place }));
    }
    let mut compiled = Vec::new();
    for (position, function) in analysis.functions.iter().enumerate() {
        if let (Definition::Generated, Place::Name(place)) = (&function.definition, &function.place) {
            compiled.push(Generated { position, name: &function.name, place: place.clone() });
        }
    }
    let mut matcher = Matcher::new(&compiled, &in_mir);
    matcher.pair(Groups::Single, |function| Some(function.site()));
    matcher.pair(Groups::Single, |function| Some((function.site(), function.name)));
    // Where a compiled function has found no partner, any of its namesakes there may be it.
    let single = compiled.iter().zip(matcher.partners(Side::Old)).filter(|(_, partner)| partner.is_none());
    let in_doubt: FxHashSet<_> = single.map(|(function, _)| function.site()).collect();

    // `compiled` borrows the functions, so they are changed only afterwards.
    let (mut joined, mut added) = (Vec::new(), Vec::new());
    for (found, partner) in in_mir.iter().zip(matcher.partners(Side::New)) {
        let generated = &file.generated[found.position];
        let mir = Some(carried(&generated.mir));
        if let Some(partner) = *partner {
            joined.push((compiled[partner].position, mir));
        } else if !in_doubt.contains(&found.site()) {
            // Nobody reads what a `derive` writes, so it gets a lens only once it has compiled code.
            if !build.is_for_report && !generated.is_spelled_out {
                continue;
            }
            let outcome = Outcome::new(analysis.code.unwrap_or_default(), State::NotEmitted, Vec::new());
            let place = Place::Name(found.place.clone());
            let mut function = Function::new(generated.name.clone(), Definition::Generated, place, outcome);
            function.mir = mir;
            added.push(function);
        }
    }
    for (position, mir) in joined {
        analysis.functions[position].mir = mir;
    }
    analysis.functions.extend(added);
    analysis.functions.sort_by_key(|function| function.place.range().map(|range| range.start));
}

impl<'a> Generated<'a> {
    /// What the functions from several calls of one macro may have in common.
    fn site(&self) -> (usize, &'a str) {
        (self.place.start, last_part(self.name))
    }
}

fn unknown_nodes_warning(functions: &[Function]) -> Option<Problem> {
    let unknown: u64 =
        functions.iter().filter_map(|function| function.mir.as_ref()).map(|mir| mir.tally().unknown()).sum();
    (unknown > 0).then(|| {
        let nodes = quantity(unknown, "node");
        let message =
            format!("{nodes} of its MIR not recognised, and counted as `Other`; rustc may be newer than irlens");
        Problem::warning(Location::File, message)
    })
}
