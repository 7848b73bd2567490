//! Partial builds of C and C++.
//!
//! A compiler spends little on a static, inline or template function that nothing uses. So only the functions that
//! had a body of their own are cut out, and the compiler finds the others by itself. `graph` knows which functions
//! use which, `selection` chooses those that stay, and `preamble` finds the headers that can be precompiled.

mod graph;
mod preamble;
mod selection;

use rustc_hash::FxHashSet;

use super::subject::{CutText, Subject};
use crate::analysis::source::measurement::Measurement;
use crate::debuginfo::{demangle, without_clone_suffix};
use crate::toolchain::PartialUnit;
use graph::Graph;
use preamble::Precompiled;
use selection::Selection;

/// How often a text is compiled while the wanted functions turn out to call more of what was cut out.
const MAX_ATTEMPTS: usize = 3;

/// `None` if it would not pay, if it fails, or if a wanted function reaches code that was cut out.
pub fn build_partial(subject: &Subject) -> Option<Measurement> {
    let graph = Graph::new(subject);
    let note = subject.provenance()?.note.as_deref();
    let unit = PartialUnit { unit: subject.unit, note };
    let mut selection = Selection::new(&graph, subject, &[]);
    if !selection.pays() {
        return None;
    }
    let precompiled = Precompiled::new(subject, &graph, unit);
    let mut also_needed = Vec::new();
    for _ in 0..MAX_ATTEMPTS {
        let cuts = cut_texts(subject, &selection, precompiled.as_ref());
        let partial = subject.compile_by(cuts, |toolchains, recorder| {
            let preamble = precompiled.as_ref().map(|precompiled| &precompiled.preamble);
            toolchains.compile_cut_text(unit, subject.variant, preamble, recorder, subject.cancel)
        })?;
        let missed = cut_functions_reached(subject, &graph, &selection, &partial);
        if missed.is_empty() {
            return Some(partial);
        }
        tracing::debug!("a partial build calls `{}`, which was cut out", graph.functions[missed[0]].source.name);
        also_needed.extend(missed);
        selection = Some(Selection::new(&graph, subject, &also_needed)).filter(Selection::pays)?;
    }
    None
}

fn cut_texts(subject: &Subject, selection: &Selection, precompiled: Option<&Precompiled>) -> Vec<CutText> {
    let mut cuts = Vec::new();
    for (index, file) in subject.files.iter().enumerate() {
        let mut replacements = selection.replacements_in(index);
        if let Some(precompiled) = precompiled {
            replacements.extend(precompiled.removals_in(index));
        }
        if replacements.is_empty() || precompiled.is_some_and(|precompiled| precompiled.preamble.has_read(file.path)) {
            continue;
        }
        let text = file.source.skeleton().replace(file.source.text.as_str(), replacements);
        cuts.push(CutText { path: file.path.to_owned(), text });
    }
    cuts
}

/// An edit can add a call, and debug information leaves out some of what was inlined. Either way the partial build
/// calls a function that it does not define.
fn cut_functions_reached(subject: &Subject, graph: &Graph, selection: &Selection, partial: &Measurement) -> Vec<usize> {
    let mut undefined = FxHashSet::default();
    let outcomes = subject.wanted.iter().filter_map(|id| id.outcome_in(partial));
    for instance in outcomes.flat_map(|outcome| &outcome.instances) {
        let member = instance.body.member();
        let calls = member.program.call_graph();
        for node in calls.with_callees(&[member.node]) {
            if calls.nodes[node].body.is_none() {
                // WebAssembly imports it from this module.
                let name = member.other(node).name();
                undefined.insert(demangle(name.strip_prefix("env.").unwrap_or(name)));
            }
        }
    }
    let mut reached = Vec::new();
    for (index, function) in graph.functions.iter().enumerate() {
        if selection.is_cut(index) && function.symbols().any(|name| undefined.contains(without_clone_suffix(name))) {
            reached.push(index);
        }
    }
    reached
}
