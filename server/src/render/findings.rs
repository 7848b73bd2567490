//! A function's findings and trails in words, for the hover, the view and the report's table.
//!
//! Every name in these lines is a Markdown code span, which reads well as plain text too.

use indexmap::IndexSet;

use crate::base::wording::quantity;
use crate::code::findings::{DeepestChain, Finding, FindingKind, Findings, Gaps, Search, Trails};
use crate::model::Function;

pub const LOWER_BOUND_NOTE: &str = "Several checks can share one call, so these counts are lower bounds.";
pub const UNNAMED_NOTE: &str =
    "Some callees have no names, so a bounds check counts as a panic, and most allocations are missed.";

const MAX_TRAILS: usize = 3;
const MAX_NAMES_OF_GAP: usize = 3;

/// Those of some kinds, at most `limit` and a line that counts the rest.
pub fn finding_lines(findings: &Findings, kinds: &[FindingKind], limit: usize) -> Vec<String> {
    let wanted = findings.items.iter().filter(|finding| kinds.contains(&finding.kind));
    let mut lines: Vec<String> = wanted.map(finding_line).collect();
    if lines.len() > limit + 1 {
        let more = lines.len() - limit;
        lines.truncate(limit);
        lines.push(format!("and {more} more, which `irlens show` lists"));
    }
    lines
}

/// Such as ``line 4: checks bounds through `panic_bounds_check` (2 calls)``.
pub fn finding_line(finding: &Finding) -> String {
    let place = finding.line.map(|line| format!("line {line}: ")).unwrap_or_default();
    let is_loop = matches!(finding.kind, FindingKind::Vectorized | FindingKind::NotVectorized);
    let count = quantity(finding.count.into(), if is_loop { "loop" } else { "call" });
    let count = if finding.count > 1 { format!(" ({count})") } else { String::new() };
    format!("{place}{}{}{count}", if is_loop { "loop " } else { "" }, finding.message)
}

/// What a reader must know of the numbers.
pub fn notes(findings: &Findings) -> Vec<String> {
    let counts_calls = |finding: &Finding| finding.kind.counts_calls();
    let mut notes = Vec::from_iter(findings.items.iter().any(counts_calls).then_some(LOWER_BOUND_NOTE));
    notes.extend(findings.unnamed_callees.then_some(UNNAMED_NOTE));
    notes.into_iter().map(str::to_owned).collect()
}

/// What the function can do through its calls, and how deep its stack gets. This may read the whole program.
pub fn trail_lines(function: &Function, findings: &Findings) -> Vec<String> {
    let Trails { failures, allocations, deepest } = match trails_of(function) {
        Ok(Some(trails)) => trails,
        Ok(None) => return Vec::new(),
        Err(panic) => return vec![format!("its calls were not followed, because of {panic}")],
    };
    let mut lines = found_lines(&failures);
    lines.extend(found_lines(&allocations));
    // WebAssembly that is written by hand seldom has a runtime or a shadow stack, and need not be told so.
    let is_compiled = function.instances().iter().all(|instance| instance.text_range.is_none());
    if let Some(line) = unseen_part_line(function) {
        lines.push(line);
    } else if is_compiled {
        lines.extend(absence_lines(&failures, &allocations));
    }
    if is_compiled || deepest.bytes > 0 {
        lines.push(stack_line(findings, &deepest));
    }
    lines
}

/// The error is that of a bug in irlens.
pub fn trails_of(function: &Function) -> Result<Option<Trails>, String> {
    let bodies = Vec::from_iter(function.instances().iter().map(|instance| &instance.body));
    Trails::of(&bodies).map_err(|panic| panic.to_string())
}

pub fn unseen_part_line(function: &Function) -> Option<String> {
    function.part_without_body().map(|part| format!("{part} has no body in this build, so what it does was not seen"))
}

pub fn has_seen_all(search: &Search) -> bool {
    gap_phrases(&search.gaps).is_empty()
}

pub fn found_lines(search: &Search) -> Vec<String> {
    let mut lines: Vec<String> = search.trails.iter().take(MAX_TRAILS).cloned().collect();
    if let Some(last) = lines.last_mut()
        && search.trails.len() > MAX_TRAILS
    {
        last.push_str(&format!(", and through {}", quantity((search.trails.len() - MAX_TRAILS) as u64, "more callee")));
    }
    lines
}

/// Only a search that has seen all the code says that something cannot happen.
fn absence_lines(failures: &Search, allocations: &Search) -> Vec<String> {
    let line = |verb: &str, noun: &str, gaps: &Gaps| match gap_phrases(gaps) {
        phrases if phrases.is_empty() => format!("cannot {verb}: all that it calls was seen"),
        phrases => format!("no {noun} was found, but the trail ends at {}", phrases.join(", and at ")),
    };
    match (failures.has_found(), allocations.has_found()) {
        (true, true) => Vec::new(),
        (true, false) => vec![line("allocate unless it panics", "allocation", &allocations.gaps)],
        (false, true) => vec![line("panic", "panic", &failures.gaps)],
        (false, false) => vec![line("panic or allocate", "panic or allocation", &failures.gaps)],
    }
}

pub fn frame_words(findings: &Findings) -> String {
    match findings.stack_bytes {
        Some(bytes) if findings.stack_is_dynamic => format!("{} and more at run time", quantity(bytes, "byte")),
        Some(bytes) => quantity(bytes, "byte"),
        None => "of unknown size".to_owned(),
    }
}

fn stack_line(findings: &Findings, deepest: &DeepestChain) -> String {
    let mut line = format!("stack frame: {}", frame_words(findings));
    if deepest.length > 1 {
        line += &format!("; deepest chain of frames: {} ({})", quantity(deepest.bytes, "byte"), deepest.text);
    }
    let phrases = gap_phrases(&deepest.gaps);
    if !phrases.is_empty() {
        line += &format!("; it may get deeper at {}", phrases.join(", and at "));
    }
    line
}

fn gap_phrases(gaps: &Gaps) -> Vec<String> {
    let mut phrases = Vec::new();
    for (names, before, after) in [
        (&gaps.recursive, "recursion in ", ""),
        (&gaps.indirect, "an indirect call in ", ""),
        (&gaps.trapping, "a trap in ", ""),
        (&gaps.unknown_frames, "a frame of no fixed size in ", ""),
        (&gaps.unseen, "", ", whose code irlens cannot see"),
    ] {
        if !names.is_empty() {
            phrases.push(format!("{before}{}{after}", some_of(names)));
        }
    }
    phrases
}

fn some_of(names: &IndexSet<String>) -> String {
    let shown: Vec<&str> = names.iter().take(MAX_NAMES_OF_GAP).map(String::as_str).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
