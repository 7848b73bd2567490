//! The document that a click on a lens opens.

use super::escape::printable;
use super::title::lens_title;
use crate::analysis::{Function, State};
use crate::ssa;

pub fn function_view(function: &Function) -> String {
    let signature = function.compiled.as_ref().map(|compiled| compiled.body.signature()).unwrap_or_default();
    let mut lines = vec![format!(";; {} {signature}", function.name), format!(";; {}", lens_title(function))];
    if let (State::Failed { reason }, true) = (&function.state, function.is_stale()) {
        lines.push(format!(";; This listing is from before this error: {reason}"));
    }
    if let Some(compiled) = &function.compiled {
        lines.push(String::new());
        match ssa::build(&compiled.body) {
            Ok(ssa) => lines.extend(ssa::listing(&ssa, &compiled.names)),
            Err(reason) => lines.push(format!(";; No SSA listing, since {reason}.")),
        }
    }
    lines.iter().map(|line| format!("{}\n", printable(line.trim_end()))).collect()
}
