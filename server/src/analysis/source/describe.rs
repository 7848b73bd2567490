//! Lays what builds have found over a file's text as it is now.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::builder::Absence;
use super::measurement::{MeasuredFile, Measurement};
use super::text::SourceText;
use crate::base::overlay::Overlay;
use crate::base::text::{Change, Text};
use crate::language::{Language, MAX_SCOPES, SourceFunction};
use crate::model::{FileAnalysis, Function, Location, Place, Problem, State};
use crate::toolchain::BuildError;

/// A real build, and the standalone one that goes with it. Either may be from an older text.
#[derive(Clone)]
pub struct Evidence {
    pub real: Arc<Measurement>,
    pub standalone: Option<Arc<Measurement>>,
}

/// `path` is the file's real one. A header may be known to several builds, of which the first is its own.
/// `absence` says why what they lack, or have only from an older text, is not there.
pub fn describe(
    path: &Path,
    source: &SourceText,
    evidence: &[Evidence],
    absence: Option<&Absence>,
    overlay: &Overlay,
) -> FileAnalysis {
    let mut known: Vec<Option<Function>> = vec![None; source.functions.len()];
    let mut placed: Vec<Function> = Vec::new();
    for Evidence { real, standalone } in evidence {
        let Some(mut view) = View::new(real, path, source, overlay) else { continue };
        if let Some(standalone) =
            standalone.as_ref().and_then(|standalone| View::new(standalone, path, source, overlay))
        {
            view.add_standalone(standalone);
        }
        for (known, found) in known.iter_mut().zip(view.outlined) {
            match (known.as_mut(), found) {
                (Some(known), Some(found)) => combine(known, found),
                (None, found) => *known = found,
                (Some(_), None) => {}
            }
        }
        let from_earlier_builds = placed.len();
        for found in view.placed {
            match placed[..from_earlier_builds].iter_mut().find(|known| is_same_placed(known, &found)) {
                Some(known) => combine(known, found),
                None => placed.push(found),
            }
        }
    }

    let unknown = match absence {
        Some(absence @ Absence::Build(BuildError::Failed(_))) => State::Failed { reason: absence.reason().into() },
        Some(absence) => State::Unbuilt { reason: absence.reason().into() },
        // The build did not read the file, as when a `cfg` leaves its module out.
        None if evidence.iter().all(|evidence| evidence.real.is_current(path, overlay)) => State::NotEmitted,
        None => State::Unbuilt { reason: "not in the last build".into() },
    };
    let outlined = source.functions.iter().zip(known).map(|(function, known)| Function {
        name: function.name.as_str().into(),
        place: Place::Name(function.name_range.clone()),
        source: Some(Arc::clone(function)),
        ..known.unwrap_or_else(|| Function::new(Arc::default(), unknown.clone()))
    });
    let mut functions: Vec<Function> = outlined.chain(placed).collect();
    functions.sort_by_key(|function| function.place.range().map(|range| range.start));
    FileAnalysis {
        functions,
        problems: line_end_warning(source).into_iter().chain(nesting_error(source)).collect(),
        modules: 1,
        provenance: evidence.iter().find_map(|evidence| Some(Arc::clone(&evidence.real.files.get(path)?.provenance))),
        obstacle: if let Some(Absence::Build(error)) = absence { Some(error.to_string()) } else { None },
        ..FileAnalysis::default()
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

/// One measurement's functions, carried over to the current text.
struct View {
    /// One for each function of the current outline.
    outlined: Vec<Option<Function>>,
    /// Those that the current outline lacks.
    placed: Vec<Function>,
}

impl View {
    fn new(measurement: &Measurement, path: &Path, source: &SourceText, overlay: &Overlay) -> Option<Self> {
        let file = measurement.files.get(path)?;
        let is_same_text = Text::without_mark(source.text.as_str()) == Text::without_mark(file.source.text.as_str());
        let stale = !is_same_text || !measurement.is_current(path, overlay);
        let carried = |position: usize| Function { stale, ..file.outlined[position].clone() };
        let found: Vec<Option<usize>> = counterparts(&source.functions, &file.source.functions).collect();
        let change = Change::between(file.source.text.as_str(), source.text.as_str());
        let placed = file.placed.iter().filter_map(|(line, function)| {
            let place = Place::Name(place_on_line(*line, &function.name, file, source, change)?);
            Some(Function { stale, place, ..function.clone() })
        });
        // A typo can hide its neighbours from the grammar. One whose name still stands keeps its lens.
        let kept: HashSet<usize> = found.iter().flatten().copied().collect();
        let hidden = file.source.functions.iter().enumerate().filter(|(position, _)| !kept.contains(position));
        let hidden = hidden.filter_map(|(position, function)| {
            let name = change.carry(&function.name_range)?;
            let is_taken = source
                .functions
                .iter()
                .any(|other| other.name_range.start < name.end && name.start < other.name_range.end);
            (!is_taken).then(|| Function {
                place: Place::Name(name),
                source: Some(Arc::clone(function)),
                ..carried(position)
            })
        });
        Some(Self {
            placed: placed.chain(hidden).collect(),
            outlined: found.into_iter().map(|found| found.map(carried)).collect(),
        })
    }

    fn add_standalone(&mut self, standalone: Self) {
        for (function, alone) in self.outlined.iter_mut().zip(&standalone.outlined) {
            function.iter_mut().zip(alone).for_each(|(function, alone)| take_standalone(function, alone));
        }
        for function in &mut self.placed {
            let mut namesakes = standalone.placed.iter().filter(|alone| is_same_placed(function, alone));
            if let (Some(alone), None) = (namesakes.next(), namesakes.next()) {
                take_standalone(function, alone);
            }
        }
    }
}

fn take_standalone(function: &mut Function, alone: &Function) {
    if matches!(function.state, State::Inlined { .. } | State::NotEmitted) && !alone.instances.is_empty() {
        function.instances.clone_from(&alone.instances);
        function.instances.iter_mut().for_each(|instance| instance.home.is_standalone = true);
        function.standalone = true;
        function.stale |= alone.stale;
    }
}

fn is_same_placed(a: &Function, b: &Function) -> bool {
    a.name == b.name && a.place == b.place
}

/// Adds what another build made of the same function. Instances of one name are one to the linker.
fn combine(known: &mut Function, other: Function) {
    let rank = |state: &State| match state {
        State::Measured => 3,
        State::Merged { .. } => 2,
        State::Inlined { .. } => 1,
        _ => 0,
    };
    let (mut best, rest) = match rank(&other.state) > rank(&known.state) {
        true => (other, known.clone()),
        false => (known.clone(), other),
    };
    match (&mut best.state, &rest.state) {
        (State::Measured, State::Measured) => {
            let own = best.instances.clone();
            best.instances
                .extend(rest.instances.iter().filter(|new| own.iter().all(|old| old.name != new.name)).cloned());
            best.stale |= rest.stale;
        }
        (State::Inlined { into }, State::Inlined { into: more }) => {
            *into = into.iter().chain(more.iter().filter(|host| !into.contains(host))).cloned().collect();
        }
        _ => {}
    }
    if best.instances.is_empty() && rest.standalone {
        take_standalone(&mut best, &rest);
    }
    *known = best;
}

/// For each current function, its position in an older outline: that of the one with the same name, trait
/// and signature, or, while its signature is being typed, of the only one with its name.
fn counterparts<'a>(
    current: &'a [Arc<SourceFunction>],
    older: &'a [Arc<SourceFunction>],
) -> impl Iterator<Item = Option<usize>> {
    fn by_name(functions: &[Arc<SourceFunction>]) -> HashMap<&str, Vec<usize>> {
        let mut positions: HashMap<&str, Vec<usize>> = HashMap::new();
        functions
            .iter()
            .enumerate()
            .for_each(|(position, function)| positions.entry(&function.name).or_default().push(position));
        positions
    }
    let (now, then) = (by_name(current), by_name(older));
    current.iter().enumerate().map(move |(position, function)| {
        let (now, then) = (&now[function.name.as_str()], then.get(function.name.as_str())?);
        if let ([_], &[only]) = (&now[..], &then[..]) {
            return Some(only);
        }
        let is_twin = |other: &SourceFunction| {
            (&other.signature, &other.trait_name, &other.self_type)
                == (&function.signature, &function.trait_name, &function.self_type)
        };
        // Twins, as in the branches of an `#if`, go in order.
        let earlier_twins = now.iter().filter(|&&other| other < position && is_twin(&current[other])).count();
        then.iter().copied().filter(|&other| is_twin(&older[other])).nth(earlier_twins)
    })
}

/// Where a function that a macro made is shown: on its name if its line has that, else on the whole line.
fn place_on_line(
    line: u32,
    name: &str,
    compiled: &MeasuredFile,
    current: &SourceText,
    change: Change,
) -> Option<Range<usize>> {
    let (old_text, text) = (&compiled.source.text, &current.text);
    let old_line = old_text.line_range(old_text.line_of(compiled.source.outline.line_start(line).unwrap_or(0)));
    let moved = change.carry(&old_line).map(|range| range.start).or_else(|| {
        let from = text.line_range(text.line_of(change.start)).start;
        Some(from + text.as_str()[from..].find(&old_text.as_str()[old_line.clone()])?)
    });
    // A line that is being edited is still there. One of many that were replaced is not.
    let is_within_line = old_line.start <= change.start && change.old_end <= old_line.end;
    let line = text.line_range(text.line_of(moved.or(is_within_line.then_some(old_line.start))?));
    let content = &text.as_str()[line.clone()];
    let last_name = name.rsplit("::").next().unwrap_or(name);
    Some(match content.find(last_name) {
        Some(at) => line.start + at..line.start + at + last_name.len(),
        None => line.end - content.trim_start().len()..line.end,
    })
}
