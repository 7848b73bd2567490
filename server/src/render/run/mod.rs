//! Executed counts as users see them.

mod marks;
mod writers;

pub use marks::{HotLine, Ran};
pub use writers::{RunListing, write_run_csv, write_run_markdown, write_run_table};

use crate::analysis::{AnalysedFile, LoopControl, Run};
use crate::base::escape::printable;
use crate::base::wording::{grouped_quantity, quantity};
use crate::code::wasm::execute::Ending;

/// Such as `app.wat executed 90 insts in 2 functions. It returned 45.`
pub fn run_headline(run: &Run) -> String {
    let name = run.subject.path.file_name().unwrap_or_default().display();
    let functions = run.subject.bodies().filter(|body| run.executed(body.instance).entries > 0).count() as u64;
    let insts = grouped_quantity(run.total().work.insts, "inst");
    let counts = format!("{name} executed {insts} in {}.", quantity(functions, "function"));
    printable(&[vec![counts], run_notes(run)].concat().join(" ")).into_owned()
}

/// What it returned, and its [`caveats`].
fn run_notes(run: &Run) -> Vec<String> {
    let result = match &run.ending {
        Some(Ending::Returned(results)) if !results.is_empty() => {
            let texts: Vec<&str> = results.iter().map(|value| value.text.as_str()).collect();
            Some(format!("It returned {}.", texts.join(", ")))
        }
        _ => None,
    };
    result.into_iter().chain(caveats(run)).collect()
}

/// What the reader must know of any of a run's numbers, a sentence each. They may hold the user's text.
fn caveats(run: &Run) -> Vec<String> {
    let ending = run.ending.as_ref().and_then(|ending| match ending {
        Ending::Returned(_) => None,
        Ending::Exited(status) => {
            Some(format!("The program exited with status {status}. Blocks that were waiting for a call count whole."))
        }
        Ending::CutShort(cause) => {
            Some(format!("Partial: {cause}. Blocks left half-way count whole, so these are upper bounds."))
        }
    });
    let within = run.within.as_ref().map(|name| format!("Counted only during calls of {name}."));
    let control =
        (run.loop_control == LoopControl::LeftOut).then(|| "The iops and flops leave out loop control.".to_owned());
    let stale = run
        .subject
        .files
        .iter()
        .any(AnalysedFile::is_stale)
        .then(|| "Stale: the source has changed since the module was built.".to_owned());
    [stale, ending, within, control].into_iter().flatten().collect()
}
