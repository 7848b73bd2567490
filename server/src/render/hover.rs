//! The Markdown of a hover.

use super::digest::{NameStyle, digest};
use super::function_view::largest_first;
use super::instances::{explain_cause, instance_paragraphs};
use super::title::{FALLBACK_LABEL, explain_fallback, explain_stubs, source_counts};
use crate::base::escape::{code_span, shorten};
use crate::base::wording::quantity;
use crate::code::details::Details;
use crate::code::{CodeKind, Metric};
use crate::language::{ClosureKind, SourceFunction};
use crate::model::{FileAnalysis, Function, Instance, Provenance, State};

const NAMES: NameStyle = NameStyle { write: name, limit: 8 };
const MAX_OPCODES: usize = 5;
const MAX_NAME_WIDTH: usize = 100;

/// `more` follows the counts: the paragraphs on what ran and on what has changed.
pub fn hover(function: &Function, file: &FileAnalysis, more: impl Iterator<Item = String>) -> String {
    let signature = function.signature().map(|signature| format!(" {}", code_span(&signature))).unwrap_or_default();
    let mut paragraphs = vec![format!("**{}**{signature}", code_span(&function.name))];
    paragraphs.extend(caveat(function, file));
    paragraphs.extend(state_paragraph(function));
    if let Some(counts) = function.counts() {
        paragraphs.extend(stubs_paragraph(function));
        paragraphs.extend(file.provenance.as_deref().and_then(fallback_paragraph));
        let code = function.code().unwrap_or_default();
        let count = |metric: Metric| format!("- **{}**: {}", metric.phrase(&counts), meaning(metric, code));
        paragraphs.push(Metric::ALL.map(count).join("\n"));
    }
    paragraphs.extend(more);
    paragraphs.extend(instance_paragraphs(function, NAMES));
    match &largest_first(function.instances())[..] {
        [] => {}
        [only] => paragraphs.push(details_paragraph(only)),
        several => {
            let aside = if several.iter().any(|instance| instance.is_cold_part()) { ", cold parts aside" } else { "" };
            paragraphs.push(format!("The largest{aside}:  \n{}", details_paragraph(several[0])));
        }
    }
    paragraphs.extend(function.source().map(source_paragraph));
    paragraphs.extend(file.provenance.as_deref().into_iter().flat_map(provenance_paragraphs));
    paragraphs.join("\n\n")
}

/// Why the numbers are old or missing.
fn caveat(function: &Function, file: &FileAnalysis) -> Option<String> {
    let reason = function.state().obstacle().map(|reason| &**reason);
    let cause = file.obstacle.as_deref().or(reason).map(quoted_lines);
    Some(match (function.is_stale(), cause) {
        (true, Some(cause)) => format!("**Stale:** these numbers are from before this error: {cause}"),
        (true, None) => "**Stale:** the source has changed since it was compiled.".to_owned(),
        (false, Some(cause)) if function.instances().is_empty() => format!("**No compiled counts:** {cause}"),
        (false, _) => return None,
    })
}

fn state_paragraph(function: &Function) -> Option<String> {
    let sentence = match function.state() {
        State::Merged { same_as } => format!("Merged with {}: the compiler kept one body for both.", name(same_as)),
        State::Inlined { into } => {
            format!("Inlined into {}.", NAMES.list(into, |host, name| name(host)).join(", "))
        }
        State::NotEmitted => explain_cause(function),
        _ if function.outcome().has_only_closures() => {
            "Only its closures have bodies, and these are their counts.".to_owned()
        }
        _ => return None,
    };
    Some(if function.outcome().standalone {
        format!("{sentence} These counts are from a standalone build that keeps it.")
    } else {
        sentence
    })
}

fn stubs_paragraph(function: &Function) -> Option<String> {
    let stubbed = &function.outcome().stubbed;
    let callees = NAMES.list(stubbed, |callee, name| name(callee)).join(", ");
    (!stubbed.is_empty()).then(|| format!("**std stubbed:** {}", explain_stubs(&callees)))
}

fn fallback_paragraph(provenance: &Provenance) -> Option<String> {
    let explanation = explain_fallback(&quoted_lines(provenance.fallback()?));
    Some(format!("**{FALLBACK_LABEL}:** {explanation}"))
}

fn quoted_lines(text: &str) -> String {
    text.lines().map(code_span).collect::<Vec<_>>().join("  \n")
}

fn meaning(metric: Metric, code: CodeKind) -> String {
    match metric {
        Metric::Blocks if code.is_wasm() => "reachable basic blocks, entry and exit included".to_owned(),
        Metric::Blocks => "basic blocks, which a call does not end".to_owned(),
        Metric::Insts if code.is_wasm() => "operators that compute or have an effect".to_owned(),
        Metric::Insts => format!("{code} instructions, except no-ops"),
        Metric::Calls if code.is_wasm() => "call sites, direct and indirect".to_owned(),
        Metric::Calls => "call sites, direct and indirect, and tail calls".to_owned(),
        Metric::AddressOps => "integer arithmetic that flows into a memory address".to_owned(),
        Metric::Bytes if code.is_wasm() => "the encoded body".to_owned(),
        Metric::Bytes => "the body, with any padding and data inside it".to_owned(),
    }
}

fn details_paragraph(instance: &Instance) -> String {
    let details = match instance.body.details() {
        Ok(details) => details,
        Err(reason) => return format!("No details, since {reason}."),
    };
    let mut lines: Vec<String> =
        digest(&details, NAMES).iter().map(|(label, text)| format!("{label}: {text}")).collect();
    let opcodes = details.opcodes().commonest_insts();
    if !opcodes.is_empty() {
        let shown = opcodes.iter().take(MAX_OPCODES).map(|(opcode, count)| format!("`{opcode}` ×{count}"));
        lines.push(format!("Commonest opcodes: {}", shown.collect::<Vec<_>>().join(", ")));
    }
    if let Details::Wasm(own) = &details {
        lines.push(format!("waffle SSA: {}, {}", quantity(own.ssa.blocks, "block"), quantity(own.ssa.insts, "inst")));
    }
    lines.join("  \n")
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
