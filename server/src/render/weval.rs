//! What a log of weval says, as tables, JSON and lines of a hover or a function's view.

use std::sync::Arc;

use serde::Serialize;

use super::grid::{Tally, grid, row};
use crate::analysis::WevalNote;
use crate::base::escape::{code_span, printable};
use crate::base::wording::quantity;
use crate::code::wasm::details::{Accesses, Fit, Joined, Logged, Size};

/// A function of a log that fits.
#[derive(Serialize)]
pub struct WevalRow {
    name: Arc<str>,
    /// `current` or `unconfirmed`
    state: &'static str,
    reason: Option<String>,
    #[serde(flatten)]
    logged: Logged,
}

impl WevalRow {
    /// Or why the log does not fit.
    pub fn new(joined: &Joined) -> Result<Self, String> {
        let name = joined.name().cloned();
        let (state, reason) = match &joined.fit {
            Fit::Current => ("current", None),
            Fit::Unconfirmed(reason) => ("unconfirmed", Some(reason.clone())),
            Fit::Stale(cause) => return Err(name.map_or_else(|| cause.clone(), |name| format!("{cause} (`{name}`)"))),
        };
        Ok(Self { name: name.unwrap_or_default(), state, reason, logged: joined.logged })
    }

    /// A CSV row has no room for a reason, but it has for a mark.
    fn label(&self) -> String {
        format!("{}{}", self.name, if self.reason.is_some() { " (unconfirmed)" } else { "" })
    }
}

pub(super) fn tables(rows: &[WevalRow]) -> Vec<Vec<String>> {
    let table = |headings: &[&str], cells: fn(&Logged) -> Vec<String>| {
        grid(headings, rows.iter().map(|function| row(format!("  {}", function.label()), cells(&function.logged))))
    };
    let accesses = |title| [title, "reads", "from memory", "writes", "to memory"];
    let caveats = rows.iter().filter_map(|function| {
        let reason = function.reason.as_ref()?;
        Some(printable(&format!("The log of {} may be from another version: {reason}.", function.name)).into_owned())
    });
    vec![
        table(
            &["weval's log: size", "generic blocks", "insts", "specialisations", "their blocks", "insts"],
            |Logged { generic, specializations, specialized, .. }| {
                cells([generic.blocks, generic.insts, *specializations, specialized.blocks, specialized.insts])
            },
        ),
        table(&accesses("weval's log: virtual stack"), |logged| access_cells(logged.stack)),
        table(&accesses("weval's log: locals"), |logged| access_cells(logged.locals)),
        table(&["weval's log: live values", "at block starts", "per block"], |logged| {
            let mean = logged.mean_live_at_block_starts.map_or_else(|| "-".to_owned(), |mean| format!("{mean:.2}"));
            vec![logged.live_at_block_starts.to_string(), mean]
        }),
        caveats.collect(),
    ]
}

/// For CSV: a table for each number, named by its path in the JSON.
pub(super) fn tallies(rows: &[WevalRow]) -> Vec<Tally> {
    let tally = |key, number: fn(&Logged) -> u64| {
        Tally::new(key, "", rows.iter().map(|function| (function.label(), number(&function.logged))))
    };
    vec![
        tally("weval_log.generic.blocks", |logged| logged.generic.blocks),
        tally("weval_log.generic.insts", |logged| logged.generic.insts),
        tally("weval_log.specializations", |logged| logged.specializations),
        tally("weval_log.specialized.blocks", |logged| logged.specialized.blocks),
        tally("weval_log.specialized.insts", |logged| logged.specialized.insts),
        tally("weval_log.stack.reads", |logged| logged.stack.reads),
        tally("weval_log.stack.memory_reads", |logged| logged.stack.memory_reads),
        tally("weval_log.stack.writes", |logged| logged.stack.writes),
        tally("weval_log.stack.memory_writes", |logged| logged.stack.memory_writes),
        tally("weval_log.locals.reads", |logged| logged.locals.reads),
        tally("weval_log.locals.memory_reads", |logged| logged.locals.memory_reads),
        tally("weval_log.locals.writes", |logged| logged.locals.writes),
        tally("weval_log.locals.memory_writes", |logged| logged.locals.memory_writes),
        tally("weval_log.live_at_block_starts", |logged| logged.live_at_block_starts),
    ]
}

/// In Markdown.
pub fn weval_paragraph(note: &WevalNote) -> String {
    lines(note, code_span, |text| format!("**{text}**")).join("  \n")
}

/// In plain text, not yet escaped.
pub(super) fn weval_lines(note: &WevalNote) -> Vec<String> {
    lines(note, str::to_owned, str::to_owned)
}

/// Only the file's name is a user's text: no cause quotes the log or a function's name.
fn lines(note: &WevalNote, name: fn(&str) -> String, strong: fn(&str) -> String) -> Vec<String> {
    let title = format!("weval's log {}", name(&note.log.file_name().unwrap_or_default().to_string_lossy()));
    let (logged, fit) = match &note.finding {
        Ok(finding) => finding,
        Err(fault) => return vec![format!("{title} is not used: {fault}.")],
    };
    let heading = match fit {
        Fit::Current => format!("{title}:"),
        Fit::Unconfirmed(reason) => format!("{title} {} {reason}.", strong("may be from another version:")),
        Fit::Stale(cause) => format!("{title} {} {cause}.", strong("is stale, from another version:")),
    };
    let size = |Size { blocks, insts }| format!("{}, {}", quantity(blocks, "block"), quantity(insts, "inst"));
    let accesses = |Accesses { reads, memory_reads, writes, memory_writes }| {
        let (reads, writes) = (quantity(reads, "read"), quantity(writes, "write"));
        format!("{reads} ({memory_reads} from memory), {writes} ({memory_writes} to memory)")
    };
    let mut lines = vec![heading, format!("Generic: {}", size(logged.generic))];
    let Some(mean) = logged.mean_live_at_block_starts else {
        lines.push("No specialisation succeeded.".to_owned());
        return lines;
    };
    lines.extend([
        format!("{}: {}", quantity(logged.specializations, "specialisation"), size(logged.specialized)),
        format!("Virtual stack: {}", accesses(logged.stack)),
        format!("Locals: {}", accesses(logged.locals)),
        format!("Live values at block starts: {} ({mean:.2} per block)", logged.live_at_block_starts),
    ]);
    lines
}

fn access_cells(accesses: Accesses) -> Vec<String> {
    cells([accesses.reads, accesses.memory_reads, accesses.writes, accesses.memory_writes])
}

fn cells<const N: usize>(numbers: [u64; N]) -> Vec<String> {
    numbers.iter().map(u64::to_string).collect()
}
