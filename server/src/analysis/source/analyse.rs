//! Lays what builds have found over a file's text as it is now. A keystroke waits for this, so it takes linear time.

use std::path::Path;
use std::sync::Arc;

use super::builder::Absence;
use super::carry::CarriedFile;
use super::measurement::Measurement;
use super::text::SourceText;
use crate::base::overlay::Overlay;
use crate::language::{Language, MAX_SCOPES};
use crate::model::{FileAnalysis, Function, Location, Outcome, Problem, State};
use crate::toolchain::BuildError;

/// A real build, and the standalone one that goes with it. Either may be from an older text.
#[derive(Clone)]
pub struct Evidence {
    pub real: Arc<Measurement>,
    pub standalone: Option<Arc<Measurement>>,
}

/// `path` is the file's real one. A header may be known to several builds, of which the first is its own.
/// `absence` says why what the builds lack, or have only from an older text, is not there.
pub fn analyse_source(
    path: &Path,
    source: &SourceText,
    evidence: &[Evidence],
    absence: Option<&Absence>,
    overlay: &Overlay,
) -> FileAnalysis {
    let mut known = CarriedFile::empty(source);
    for Evidence { real, standalone } in evidence {
        let Some(mut carried) = CarriedFile::new(real, path, source, overlay) else { continue };
        if let Some(standalone) = standalone
            && let Some(standalone) = CarriedFile::new(standalone, path, source, overlay)
        {
            carried.fill_from_standalone(&standalone);
        }
        known.add(carried);
    }

    let kind = evidence.first().map(|evidence| evidence.real.kind).unwrap_or_default();
    let unknown = Outcome::new(kind, state_of_unknown(path, evidence, absence, overlay), Vec::new());
    let mut functions = Vec::with_capacity(known.outlined.len() + known.others.len());
    for (definition, function) in source.functions.iter().zip(known.outlined) {
        functions.push(function.unwrap_or_else(|| Function::of_source(definition, unknown.clone())));
    }
    functions.extend(known.others);
    functions.sort_by_key(|function| function.place.range().map(|range| range.start));

    let measured_file = evidence.iter().find_map(|evidence| evidence.real.files.get(path));
    FileAnalysis {
        functions,
        problems: line_end_warning(source).into_iter().chain(nesting_error(source)).collect(),
        modules: 1,
        provenance: measured_file.map(|file| Arc::clone(&file.provenance)),
        obstacle: if let Some(Absence::Build(error)) = absence { Some(error.to_string()) } else { None },
        ..FileAnalysis::default()
    }
}

/// The state of a function that no build knows.
fn state_of_unknown(path: &Path, evidence: &[Evidence], absence: Option<&Absence>, overlay: &Overlay) -> State {
    match absence {
        Some(absence @ Absence::Build(BuildError::Failed(_))) => State::Failed { reason: absence.reason().into() },
        Some(absence) => State::Unbuilt { reason: absence.reason().into() },
        // The build did not read the file, as when a `cfg` leaves its module out.
        None if evidence.iter().all(|evidence| evidence.real.is_current(path, overlay)) => State::NotEmitted,
        None => State::Unbuilt { reason: "not in the last build".into() },
    }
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
