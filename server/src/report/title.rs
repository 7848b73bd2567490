//! The text of a lens.

use super::escape::{printable, shorten};
use super::metric::Metric;
use crate::analysis::{Function, State};

const SHOWN: [Metric; 4] = [Metric::Blocks, Metric::Insts, Metric::Calls, Metric::AddressOps];
const MAX_REASON_WIDTH: usize = 80;

pub fn lens_title(function: &Function) -> String {
    let mut parts: Vec<String> = match (&function.compiled, &function.state) {
        (Some(compiled), _) => SHOWN.iter().map(|metric| metric.phrase(&compiled.counts)).collect(),
        (None, State::Failed { reason }) => vec!["no counts".to_owned(), as_title_text(reason)],
        (None, State::Measured) => vec!["no counts".to_owned()],
    };
    if function.is_stale() {
        parts.push("stale".to_owned());
    }
    parts.join(" · ")
}

/// A reason may quote the user's text, and VS Code would draw `$(name)` as an icon.
fn as_title_text(reason: &str) -> String {
    shorten(&printable(reason), MAX_REASON_WIDTH).replace("$(", "$ (")
}
