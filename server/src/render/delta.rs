//! A function's change against its baseline, as a hover tells it.

use std::cmp::Reverse;

use super::finding_change::change_phrase;
use crate::base::escape::{code_span, shorten};
use crate::code::Metric;
use crate::compare::{Caveat, Changes, Comparison, Pair};

const MAX_OPCODES: usize = 5;
const MAX_CALLEES: usize = 2;
const MAX_NAME_WIDTH: usize = 48;

/// Markdown, or nothing if the function is as it was. `since` names the baseline, such as `the last save`.
pub fn delta_paragraph<'a>(comparison: &Comparison<'a>, pair: &Pair<'a>, since: &str) -> Option<String> {
    let since = escaped(since);
    if matches!(pair.caveat, Some(Caveat::Unmeasured(_))) {
        return None;
    }
    if pair.old.is_none() {
        return Some(format!("**New** since {since}."));
    }
    let mut changes: Vec<String> = Metric::ALL
        .into_iter()
        .filter_map(|metric| pair.delta(metric).filter(|&delta| delta != 0).map(|delta| metric.change_phrase(delta)))
        .collect();
    changes.extend(pair.finding_changes().into_iter().map(change_phrase));
    changes.extend(pair.caveat.as_ref().map(caveat_words));
    let mut lines = Vec::new();
    if pair.caveat.as_ref().is_none_or(Caveat::is_comparable) {
        // The rows in parentheses only make the bytes add up.
        let opcodes =
            pair.opcode_changes().map(|rows| rows.into_iter().filter(|(name, _)| !name.starts_with('(')).collect());
        lines.extend(came_and_went("Changed instructions", opcodes, MAX_OPCODES, |usage| usage.count));
        lines.extend(came_and_went("Changed calls", comparison.callee_changes()(pair), MAX_CALLEES, |&sites| sites));
    }
    if changes.is_empty() && lines.is_empty() {
        return None;
    }
    let summary = if changes.is_empty() { "the same counts".to_owned() } else { changes.join(", ") };
    lines.insert(0, format!("**Since {since}:** {summary}"));
    Some(lines.join("  \n"))
}

/// The rows whose number differs, each with the difference, the largest first.
pub(super) fn largest_first<T>(changes: &Changes<T>, number: impl Fn(&T) -> u64) -> Vec<(&str, i64)> {
    let rows = changes.iter().map(|(name, both)| (name.as_str(), both.difference(&number)));
    let mut rows: Vec<_> = rows.filter(|&(_, difference)| difference != 0).collect();
    rows.sort_by_key(|&(_, difference)| Reverse((difference.unsigned_abs(), difference)));
    rows
}

/// A revision's name is the user's text, and none starts as ours do, with an article and a space.
pub(super) fn escaped(since: &str) -> String {
    if since.starts_with("the ") { since.to_owned() } else { code_span(since) }
}

fn caveat_words(caveat: &Caveat) -> String {
    match caveat {
        Caveat::State { old, standalone: Some(_), .. } => {
            format!("it {}, so both versions were compiled on their own to compare them", old.past_words())
        }
        Caveat::State { old, .. } => format!("it {}, so the counts cannot be compared", old.past_words()),
        // These may quote the user's names.
        _ => code_span(&caveat.to_string()),
    }
}

fn came_and_went<T>(
    label: &str,
    changes: Option<Changes<T>>,
    limit: usize,
    number: impl Fn(&T) -> u64,
) -> Option<String> {
    let changes = changes?;
    let rows = largest_first(&changes, number);
    let item =
        |(name, difference): &(&str, i64)| format!("{} {difference:+}", code_span(&shorten(name, MAX_NAME_WIDTH)));
    let mut items: Vec<String> = rows.iter().take(limit).map(item).collect();
    items.extend((rows.len() > limit).then(|| format!("{} more", rows.len() - limit)));
    (!items.is_empty()).then(|| format!("{label}: {}", items.join(", ")))
}
