//! The hover on a line whose generated functions share a lens.

use super::summary::doubts;
use super::{LINE_BREAK, SHOW_DETAILS, build_line, name};
use crate::base::wording::quantity;
use crate::code::Metric;
use crate::model::{Provenance, State};
use crate::render::title::Sharer;

const MAX_FUNCTIONS: usize = 10;

/// The largest function comes first in `all`.
pub fn shared_hover(all: &[Sharer], provenance: Option<&Provenance>) -> String {
    let mut top = vec![format!("**Macros generate {} functions on this line**", all.len())];
    if all.iter().any(|sharer| sharer.function.has_stale_lens()) {
        top.push("**Stale:** these numbers are from an older text.".to_owned());
    }
    top.extend(provenance.into_iter().flat_map(doubts));
    let mut list = top.join(LINE_BREAK);
    for sharer in all.iter().take(MAX_FUNCTIONS) {
        list += &format!("\n- {}: {}", name(&sharer.function.name), describe(sharer));
    }
    if all.len() > MAX_FUNCTIONS {
        list += &format!("\n- {} more, which `irlens report` lists", all.len() - MAX_FUNCTIONS);
    }
    let mut footer = Vec::from_iter(provenance.map(build_line));
    footer.push(format!("A click on the lens shows the first one, and the code action *{SHOW_DETAILS}* any of them."));
    format!("{list}\n\n{}", footer.join(LINE_BREAK))
}

fn describe(sharer: &Sharer) -> String {
    let function = sharer.function;
    if let Some(mir) = function.mir_for_lens() {
        return format!("no code of its own; {} of MIR", quantity(mir.tally().counts.insts, "instruction"));
    }
    let Some(counts) = function.counts() else { return "no counts".to_owned() };
    let mut text = quantity(counts.insts, "instruction");
    let compared = sharer.pair.filter(|pair| pair.old.is_some());
    if let Some(delta) = compared.and_then(|pair| pair.delta(Metric::Insts)).filter(|&delta| delta != 0) {
        text += &format!(" ({delta:+})");
    }
    match function.state() {
        State::Merged { same_as } => format!("{text}, shared with {}", name(same_as)),
        State::Inlined { .. } => format!("{text} when compiled on its own, but inlined in this build"),
        State::NotEmitted => format!("{text} when compiled on its own, but no code in this build"),
        _ => text,
    }
}
