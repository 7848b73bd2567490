//! The document that a click on a lens opens.

use super::escape::printable;
use super::title::{DEFAULT_LENS_COUNTS, lens_title};
use crate::analysis::{FileAnalysis, Function, State};
use crate::ssa;

pub fn function_view(function: &Function, file: &FileAnalysis) -> String {
    let mut lines = vec![
        format!(";; {} {}", function.name, function.signature().unwrap_or_default()),
        format!(";; {}", lens_title(function, file.provenance.as_deref(), &DEFAULT_LENS_COUNTS)),
    ];
    if let (State::Failed { reason }, true) = (&function.state, function.stale) {
        lines.push(format!(";; This listing is from before this error: {reason}"));
    }
    lines.extend(file.obstacle.iter().flat_map(|obstacle| obstacle.lines()).map(|line| format!(";; {line}")));
    for instance in &function.instances {
        lines.push(String::new());
        lines.extend((instance.name != function.name).then(|| format!(";; {}", instance.name)));
        match ssa::build(&instance.compiled.body) {
            Ok(ssa) => lines.extend(ssa::listing(&ssa, &instance.compiled.names)),
            Err(reason) => lines.push(format!(";; No SSA listing, since {reason}.")),
        }
    }
    lines.iter().map(|line| format!("{}\n", printable(line.trim_end()))).collect()
}
