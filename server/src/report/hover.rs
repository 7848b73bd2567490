//! The Markdown of a hover.

use std::cmp::Reverse;

use super::escape::{code_span, shorten};
use super::metric::{Metric, quantity};
use super::title::source_counts;
use crate::analysis::{Compiled, FileAnalysis, Function, Instance, Provenance, State};
use crate::count::Summary;
use crate::ssa;
use crate::syntax::{ClosureKind, SourceFunction};

const MAX_NAMES: usize = 8;
const MAX_OPCODES: usize = 5;
const MAX_NAME_WIDTH: usize = 100;

pub fn hover(function: &Function, file: &FileAnalysis) -> String {
    let signature = function.signature().map(|signature| format!(" {}", code_span(&signature))).unwrap_or_default();
    let mut paragraphs = vec![format!("**{}**{signature}", code_span(&function.name))];
    paragraphs.extend(caveat(function, file));
    paragraphs.extend(fate(function));
    if let Some(counts) = function.counts() {
        let count = |metric: Metric| format!("- **{}**: {}", metric.phrase(&counts), meaning(metric));
        paragraphs.push(Metric::ALL.map(count).join("\n"));
    }
    match &function.instances[..] {
        [] => {}
        [only] => paragraphs.extend(body_paragraphs(&only.compiled)),
        several => paragraphs.push(instance_list(several)),
    }
    paragraphs.extend(function.source.as_deref().map(source_paragraph));
    paragraphs.extend(file.provenance.as_deref().into_iter().flat_map(provenance_paragraphs));
    paragraphs.join("\n\n")
}

/// Why the numbers are old or missing.
fn caveat(function: &Function, file: &FileAnalysis) -> Option<String> {
    let reason = match &function.state {
        State::Unbuilt { reason } | State::Failed { reason } => Some(&**reason),
        _ => None,
    };
    let cause =
        file.obstacle.as_deref().or(reason).map(|cause| cause.lines().map(code_span).collect::<Vec<_>>().join("  \n"));
    Some(match (function.stale, cause) {
        (true, Some(cause)) => format!("**Stale:** these numbers are from before this error: {cause}"),
        (true, None) => "**Stale:** the source has changed since it was compiled.".to_owned(),
        (false, Some(cause)) if function.instances.is_empty() => format!("**No compiled counts:** {cause}"),
        (false, _) => return None,
    })
}

fn fate(function: &Function) -> Option<String> {
    let fate = match &function.state {
        State::Merged { same_as } => format!("Merged with {}: the compiler kept one body for both.", name(same_as)),
        State::Inlined { into } => {
            format!("Inlined into {}.", list(into.iter().map(|host| name(host)), MAX_NAMES).join(", "))
        }
        State::NotEmitted => "Not emitted: unused, never instantiated, or configured out.".to_owned(),
        _ if function.has_only_closures() => "Only its closures have bodies, and these are their counts.".to_owned(),
        _ => return None,
    };
    Some(if function.standalone {
        format!("{fate} These counts are from a standalone build that keeps it.")
    } else {
        fate
    })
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
    let callee = |&(index, sites): &(u32, u64)| format!("{} ×{sites}", name(&compiled.names.function(index)));
    let mut callees = list(summary.callees.iter().map(callee), MAX_NAMES);
    callees.extend((summary.indirect_calls > 0).then(|| format!("{} indirect", summary.indirect_calls)));
    let opcodes = list(summary.opcodes.iter().map(|(opcode, count)| format!("`{opcode}` ×{count}")), MAX_OPCODES);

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

fn instance_list(instances: &[Instance]) -> String {
    let mut instances: Vec<&Instance> = instances.iter().collect();
    instances.sort_by_key(|instance| Reverse(instance.compiled.counts.insts));
    let item =
        |instance: &&Instance| format!("{}: {}", name(&instance.name), Metric::Insts.phrase(&instance.compiled.counts));
    format!("The sum of {} instances:\n- {}", instances.len(), list(instances.iter().map(item), MAX_NAMES).join("\n- "))
}

fn source_paragraph(source: &SourceFunction) -> String {
    let mut parts = vec![source_counts(&source.counts).replacen("source", "Source", 1)];
    let in_headers = source.counts.loop_header_ops;
    parts.extend((in_headers > 0).then(|| format!("{} in loop headers", quantity(in_headers.into(), "more op"))));
    for (kind, noun) in
        [(ClosureKind::Closure, "closure"), (ClosureKind::Lambda, "lambda"), (ClosureKind::AsyncBlock, "async block")]
    {
        let count = source.closures.iter().filter(|closure| closure.kind == kind).count();
        parts.extend((count > 0).then(|| quantity(count as u64, noun)));
    }
    parts.join(" · ")
}

fn provenance_paragraphs(provenance: &Provenance) -> impl Iterator<Item = String> {
    let facts = [&provenance.target, &provenance.optimization, &provenance.compiler];
    let mut facts: Vec<String> = facts.into_iter().flatten().map(|fact| name(fact)).collect();
    if let Some(artifact) = &provenance.artifact {
        let matched = if provenance.is_by_name { ", matched by name" } else { "" };
        facts.insert(0, format!("{}{matched}", name(&artifact.file_name().unwrap_or_default().to_string_lossy())));
    }
    [format!("Build: {}", facts.join(" · "))].into_iter().chain(provenance.note.clone())
}

fn name(name: &str) -> String {
    code_span(&shorten(name, MAX_NAME_WIDTH))
}

fn list(items: impl ExactSizeIterator<Item = String>, limit: usize) -> Vec<String> {
    let more = items.len().saturating_sub(limit);
    items.take(limit).chain((more > 0).then(|| format!("{more} more"))).collect()
}
