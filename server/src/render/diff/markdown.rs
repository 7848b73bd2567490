//! A diff as Markdown for a pull request.

use std::io::{self, Write};

use super::{DiffSummary, MAX_NAME_WIDTH, Number, TotalRow};
use crate::base::escape::{code_span, shorten};
use crate::base::wording::grouped;
use crate::code::Metric;
use crate::compare::{Diff, FindingChange};
use crate::render::finding_change::change_phrase;
use crate::render::markdown::cell;

pub fn write_diff_markdown(mut out: impl Write, diff: &Diff, summary: &DiffSummary) -> io::Result<()> {
    writeln!(out, "**irlens:** {}", summary.headline.join(" "))?;
    for note in &diff.notes {
        // What follows a colon may quote flags.
        match note.split_once(": ").filter(|_| note.contains('→')) {
            Some((lead, rest)) => writeln!(out, "\n{lead}: {}.", code_span(rest.trim_end_matches('.')))?,
            None => writeln!(out, "\n{note}")?,
        }
    }
    if diff.has_rows() {
        writeln!(out)?;
        write_functions(&mut out, diff)?;
    }
    for footnote in summary.without_numbers.sentence(code_span).into_iter().chain(diff.legend()) {
        writeln!(out, "\n{footnote}")?;
    }
    let rows = diff.opcode_rows();
    if !rows.is_empty() {
        let heading = diff.opcode_heading();
        writeln!(out, "\n<details><summary>By opcode</summary>\n\n| {heading} | count | bytes |\n| --- | --: | --: |")?;
        rows.iter().try_for_each(|(name, numbers)| writeln!(out, "| {} | {} |", cell(name), cells(numbers)))?;
        writeln!(out, "\n</details>")?;
    }
    Ok(())
}

fn write_functions(out: &mut impl Write, diff: &Diff) -> io::Result<()> {
    writeln!(out, "| function | file | {} | note |", Metric::ALL.map(Metric::plural).join(" | "))?;
    writeln!(out, "| --- | --- | {} | --- |", Metric::ALL.map(|_| "--:").join(" | "))?;
    for function in &diff.functions {
        let name = cell(&shorten(&function.label, MAX_NAME_WIDTH));
        let mut notes = Vec::new();
        if let Some(remarks) = function.remarks(diff) {
            // Only a note can quote the user.
            notes.push(if function.note.is_some() { cell(&remarks) } else { remarks });
        }
        let mark = |change: &FindingChange| format!("{}{}", function.sign_of(*change).mark(), change_phrase(*change));
        notes.extend(function.finding_changes.iter().map(mark));
        notes.extend(function.opcode_list(|name, by| format!("{} {by:+}", cell(name))));
        let (place, numbers) = (cell(&function.place()), cells(&function.numbers()));
        writeln!(out, "| {name} | {place} | {numbers} | {} |", notes.join("<br>"))?;
    }
    if diff.hidden > 0 {
        writeln!(out, "| … and {} more |{}", grouped(diff.hidden as u64), " |".repeat(7))?;
    }
    for TotalRow { label, numbers } in diff.total_rows() {
        writeln!(out, "| **{label}** | | {} | |", cells(&numbers))?;
    }
    Ok(())
}

fn cells(numbers: &[Number]) -> String {
    Vec::from_iter(numbers.iter().map(|number| number.marked())).join(" | ")
}
