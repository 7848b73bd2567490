//! The findings in a hover: as many as there is room for, and only what was found.

use super::{Hover, rows};
use crate::base::wording::quantity;
use crate::code::findings::{FindingKind, Findings};
use crate::render::findings::{
    UNNAMED_NOTE, finding_line, found_lines, frame_words, has_seen_all, trails_of, unseen_part_line,
};

/// These are shown however long the rest of the hover is.
const MIN_FINDINGS: usize = 2;

impl Hover<'_> {
    /// `room` is in rows.
    pub(super) fn findings_paragraph(&self, findings: &Findings, room: usize) -> Option<String> {
        // What nobody would have expected otherwise is the first to be left out.
        let mut on_lines = Vec::from_iter(&findings.items);
        on_lines.sort_by_key(|finding| finding.is_routine);
        let mut items = Vec::from_iter(on_lines.into_iter().map(finding_line));
        items.extend(self.lines_on_calls());
        if findings.stack_is_dynamic || findings.stack_bytes.is_some_and(|bytes| bytes > 0) {
            items.push(format!("stack frame: {}", frame_words(findings)));
        }
        items.extend(findings.unnamed_callees.then(|| UNNAMED_NOTE.to_owned()));
        if items.is_empty() {
            return None;
        }

        let is_check = |kind| matches!(kind, FindingKind::BoundsCheck | FindingKind::Panic);
        let has_checks = findings.items.iter().any(|finding| is_check(finding.kind));
        let mut paragraph = "**Findings**".to_owned();
        if has_checks {
            paragraph += " (lower bounds, since several checks can share one call)";
        }
        let shown = fitting(&items, room.saturating_sub(1));
        for item in &items[..shown] {
            paragraph += &format!("\n- {item}");
        }
        if shown < items.len() {
            paragraph += &format!("\n- {} in the details", quantity((items.len() - shown) as u64, "more finding"));
        }
        Some(paragraph)
    }

    /// What it can do through its callees, or that it certainly cannot. Where a search gave up, the view tells.
    fn lines_on_calls(&self) -> Vec<String> {
        // A partial build has only stubs of the other functions.
        if self.function.is_preview() {
            return Vec::new();
        }
        let Ok(Some(trails)) = trails_of(self.function) else { return Vec::new() };
        let mut lines = [found_lines(&trails.failures), found_lines(&trails.allocations)].concat();
        // WebAssembly that is written by hand seldom has a runtime, and need not be told so.
        let is_compiled = self.function.index().is_none();
        let has_found = trails.failures.has_found() || trails.allocations.has_found();
        if let Some(line) = unseen_part_line(self.function) {
            lines.push(line);
        } else if is_compiled && !has_found && has_seen_all(&trails.failures) {
            let fail = if self.is_rust { "panic" } else { "abort, throw" };
            lines.push(format!("cannot {fail} or allocate"));
        }
        lines
    }
}

/// How many of the items to show, so that they and a row that counts the rest fit the room.
fn fitting(items: &[String], room: usize) -> usize {
    let mut used = 0;
    for (position, item) in items.iter().enumerate() {
        let is_last = position + 1 == items.len();
        used += rows(item);
        // The last one takes no more room than the row that would count it.
        if position >= MIN_FINDINGS && !is_last && used + 1 > room {
            return position;
        }
    }
    items.len()
}
