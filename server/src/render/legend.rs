//! Explains the labels and the headings that a table uses, and no others.

use super::rows::{Row, Section};
use crate::code::findings::FindingKind;
use crate::report::Sort;

const STANDALONE: &str = "compiled alone, since it has no code of its own in the build. Not in the total.";

/// The labels that may follow a function's name.
const LABELS: [(&str, &str); 4] = [
    ("standalone", STANDALONE),
    ("stale", "the source has changed since this code was built. Build it again for current numbers."),
    ("by name", "the binary has no debug information, so its code was matched to the source by name."),
    ("incomplete", "a crate or file that may make more instances of it does not build."),
];

/// A sentence for each label that one of the rows has.
pub(super) fn labels<'a>(rows: impl Iterator<Item = &'a Row<'a>> + Clone) -> Vec<String> {
    let mut sentences = Vec::new();
    for (label, meaning) in LABELS {
        if rows.clone().any(|row| row.note.split(", ").any(|part| part == label)) {
            sentences.push(format!("{label}: {meaning}"));
        }
    }
    sentences
}

pub(super) fn standalone() -> String {
    format!("standalone: {STANDALONE}")
}

/// What the columns of findings count, and which kinds have no column because none was found.
pub(super) fn findings(section: &Section, sort: Sort) -> Vec<String> {
    let columns = section.finding_columns(sort);
    if columns.is_empty() {
        return Vec::new();
    }
    let mut meanings = Vec::new();
    for (heading, by) in &columns {
        meanings.extend(meaning(*by).map(|meaning| format!("{heading}: {meaning}.")));
    }
    let mut sentences = vec![meanings.join(" ")];

    let mut absent = Vec::new();
    for (kind, noun) in [
        (FindingKind::BoundsCheck, "bounds checks"),
        (FindingKind::Panic, "panics"),
        (FindingKind::Allocation, "allocations"),
        (FindingKind::Vectorized, "vectorized loops"),
    ] {
        if !section.has_finding(kind) {
            absent.push(noun);
        }
    }
    if !absent.is_empty() {
        sentences.push(format!(
            "Not found in these functions: {}. Calls through pointers may hide some.",
            absent.join(", ")
        ));
    }
    sentences
}

/// Nothing for a heading that explains itself.
fn meaning(column: Sort) -> Option<&'static str> {
    match column {
        Sort::Findings(FindingKind::BoundsCheck) => Some("bounds checks"),
        Sort::Findings(FindingKind::Allocation) => Some("heap allocations"),
        Sort::Findings(FindingKind::Vectorized) => Some("vectorized loops"),
        Sort::Findings(FindingKind::NotVectorized) => Some("loops that are not vectorized"),
        Sort::StackBytes => Some("bytes of the stack frame"),
        _ => None,
    }
}
