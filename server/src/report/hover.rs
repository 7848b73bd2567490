//! The Markdown of a hover.

use super::escape::{code_span, shorten};
use super::metric::{Metric, quantity};
use crate::analysis::{Compiled, Function, State};
use crate::count::Summary;
use crate::ssa;

const MAX_CALLEES: usize = 8;
const MAX_OPCODES: usize = 5;
const MAX_NAME_WIDTH: usize = 100;

pub fn hover(function: &Function) -> String {
    let mut paragraphs = vec![format!("**{}**", code_span(&function.name))];
    if let State::Failed { reason } = &function.state {
        let lead =
            if function.is_stale() { "**Stale:** these numbers are from before this error" } else { "**No counts**" };
        paragraphs.push(format!("{lead}: {}", code_span(reason)));
    }
    if let Some(compiled) = &function.compiled {
        paragraphs[0].push_str(&format!(" {}", code_span(&compiled.body.signature())));
        let count = |metric: Metric| format!("- **{}**: {}", metric.phrase(&compiled.counts), meaning(metric));
        paragraphs.push(Metric::ALL.map(count).join("\n"));
        paragraphs.extend(body_paragraphs(compiled));
    }
    paragraphs.join("\n\n")
}

fn meaning(metric: Metric) -> &'static str {
    match metric {
        Metric::Blocks => "reachable basic blocks, entry and exit included",
        Metric::Insts => "operators that compute or have an effect",
        Metric::Calls => "call sites, direct and indirect",
        Metric::AddressOps => "integer arithmetic that flows into a memory address",
        Metric::Bytes => "the encoded body",
    }
}

fn body_paragraphs(compiled: &Compiled) -> Vec<String> {
    let summary = Summary::of(&compiled.body);
    let named = summary.callees.iter().map(|&(index, sites)| (compiled.names.function(index), sites));
    let mut callees = list(named, MAX_CALLEES);
    callees.extend((summary.indirect_calls > 0).then(|| format!("{} indirect", summary.indirect_calls)));
    let opcodes = list(summary.opcodes.iter().map(|&(name, count)| (name.to_owned(), count)), MAX_OPCODES);

    let labelled =
        [("Callees", callees), ("Commonest opcodes", opcodes)].into_iter().filter(|(_, items)| !items.is_empty());
    let mut paragraphs: Vec<String> = labelled.map(|(label, items)| format!("{label}: {}", items.join(", "))).collect();
    paragraphs.push(match ssa::build(&compiled.body) {
        Ok(ssa) => {
            let (blocks, insts) = (ssa.blocks.len() as u64, ssa.raw_inst_count() as u64);
            format!("waffle SSA: {}, {}", quantity(blocks, "block"), quantity(insts, "inst"))
        }
        Err(reason) => format!("waffle SSA: not built, since {reason}"),
    });
    paragraphs
}

fn list(items: impl ExactSizeIterator<Item = (String, u64)>, limit: usize) -> Vec<String> {
    let more = items.len().saturating_sub(limit);
    let item = |(name, count): (String, u64)| format!("{} ×{count}", code_span(&shorten(&name, MAX_NAME_WIDTH)));
    items.take(limit).map(item).chain((more > 0).then(|| format!("{more} more"))).collect()
}
