//! What a diff says before and after its rows.

use std::collections::BTreeMap;

use crate::base::wording::{grouped, grouped_quantity};
use crate::code::{CodeKind, Totals};
use crate::compare::{Both, Caveat, Change, Diff, FunctionChange};
use crate::render::size_diff::signed;
use crate::render::without_numbers::WithoutNumbers;

const NOT_COMPARED: &str = "could not be compared";

/// It is of all the functions that changed, so it must be made before the list is cut.
pub struct DiffSummary {
    /// Such as `2 functions changed, 1 added.`, and then what that did to each total.
    pub(super) headline: Vec<String>,
    pub(super) without_numbers: WithoutNumbers,
}

impl DiffSummary {
    pub fn new(diff: &Diff) -> Self {
        let mut headline = vec![count_changes(diff)];
        // The notes say why other totals cannot be taken at their word.
        if diff.comparable && !diff.functions.is_empty() {
            headline.extend(total_sentences(&diff.totals_by_code));
        }
        Self { headline, without_numbers: WithoutNumbers::default() }
    }

    /// Moves the functions whose rows would hold only dashes from the diff into the summary.
    pub fn take_rows_without_numbers(&mut self, diff: &mut Diff) {
        for function in diff.functions.iter().filter(|function| !function.has_numbers()) {
            let remarks = function.remarks(diff).unwrap_or_else(|| function.change.name().to_owned());
            self.without_numbers.add(&function.label, &remarks);
        }
        diff.functions.retain(|function| function.has_numbers());
    }
}

fn count_changes(diff: &Diff) -> String {
    let mut parts = Vec::new();
    for words in [Change::Changed.name(), Change::Added.name(), Change::Removed.name(), NOT_COMPARED] {
        let count = diff.functions.iter().filter(|function| what_happened(function) == words).count() as u64;
        if count > 0 {
            let number = if parts.is_empty() { grouped_quantity(count, "function") } else { grouped(count) };
            parts.push(format!("{number} {words}"));
        }
    }
    if parts.is_empty() { "No function changed.".to_owned() } else { format!("{}.", parts.join(", ")) }
}

/// A build that fails does not change the functions that it leaves without numbers.
fn what_happened(function: &FunctionChange) -> &'static str {
    let is_unmeasured = matches!(function.caveat, Some(Caveat::Unmeasured(_)));
    if is_unmeasured && function.change == Change::Changed { NOT_COMPARED } else { function.change.name() }
}

fn total_sentences(totals_by_code: &BTreeMap<CodeKind, Both<Totals>>) -> Vec<String> {
    let mut sentences = Vec::new();
    for (code, Both { old, new }) in totals_by_code {
        let of_code = if totals_by_code.len() > 1 { format!(" of {code}") } else { String::new() };
        let insts = change(old.counts.insts, new.counts.insts, "instruction");
        let bytes = change(old.counts.bytes, new.counts.bytes, "byte");
        sentences.push(format!("In total{of_code}: {insts}, {bytes}."));
    }
    sentences
}

/// Such as `+53 instructions (+1.3%)`.
fn change(old: u64, new: u64, noun: &str) -> String {
    let difference = new.wrapping_sub(old).cast_signed();
    if difference == 0 {
        return format!("the same number of {noun}s");
    }
    let amount = format!("{} {noun}{}", signed(difference), if difference.abs() == 1 { "" } else { "s" });
    let percent = 100.0 * difference as f64 / old.max(1) as f64;
    // A share of nothing has no meaning, and one that rounds to zero would deny the change.
    if old == 0 || percent.abs() < 0.05 { amount } else { format!("{amount} ({percent:+.1}%)") }
}
