//! The text of a hint at the end of a line.

use super::PREVIEW_NOTE;
use super::digest::sentence;
use crate::base::wording::quantity;
use crate::code::findings::{Finding, FindingKind, Findings, LineCost};
use crate::model::Function;

const SEPARATOR: &str = " · ";
const NEIGHBOURS_NOTE: &str =
    "Nearby insts that have no source line count here too. The listing's *Costliest lines* leave those out.";

/// What is said of one line. Several functions may stand on it.
#[derive(Default)]
pub struct LineHint {
    findings: Findings,
    cost: Option<LineCost>,
    is_stale: bool,
    is_preview: bool,
    is_standalone: bool,
    /// The most that one of its functions has.
    instances: usize,
}

impl LineHint {
    pub fn add_finding(&mut self, finding: Finding, function: &Function) {
        self.findings.items.push(finding);
        self.findings.merge_lines();
        self.note_origin(function);
    }

    pub fn add_cost(&mut self, cost: LineCost, function: &Function) {
        let sum = self.cost.get_or_insert(LineCost { insts: 0, bytes: 0, ..cost });
        sum.insts += cost.insts;
        sum.bytes += cost.bytes;
        self.note_origin(function);
    }

    /// For a part that is older than its function's numbers.
    pub fn mark_stale(&mut self) {
        self.is_stale = true;
    }

    /// An editor may cut off the end of a hint, so `stale` comes first.
    pub fn label(&self) -> String {
        let mut parts = Vec::from_iter(self.is_stale.then(|| "stale".to_owned()));
        parts.extend(self.is_preview.then(|| "preview".to_owned()));
        parts.extend(self.cost.map(|cost| quantity(cost.insts, "inst")));
        parts.extend(self.findings.items.iter().map(label_of));
        parts.join(SEPARATOR)
    }

    pub fn tooltip_markdown(&self) -> String {
        let mut paragraphs = Vec::new();
        if let Some(LineCost { insts, bytes, .. }) = self.cost {
            let (insts, bytes) = (quantity(insts, "inst"), quantity(bytes, "byte"));
            paragraphs.push(format!("This line compiles to {insts} in {bytes}, with all that is inlined here."));
            paragraphs.push(NEIGHBOURS_NOTE.to_owned());
        }
        for finding in &self.findings.items {
            paragraphs.push(match finding.kind {
                kind if kind.counts_calls() => {
                    format!("**{}**: {}.", kind.phrase(finding.count.into()), finding.message)
                }
                _ => sentence(&finding.message),
            });
        }
        if self
            .findings
            .items
            .iter()
            .any(|finding| matches!(finding.kind, FindingKind::BoundsCheck | FindingKind::Panic))
        {
            paragraphs.push("Several checks can share one call, so there may be more.".to_owned());
        }
        if self.instances > 1 {
            paragraphs.push(format!("This is the sum over the {} instances or parts of the function.", self.instances));
        }
        if self.is_standalone {
            paragraphs
                .push("The function is compiled on its own here. Where it is inlined, this may differ.".to_owned());
        }
        if self.is_stale {
            paragraphs.push("Stale: the source has changed since it was compiled.".to_owned());
        }
        if self.is_preview {
            paragraphs.push(PREVIEW_NOTE.to_owned());
        }
        paragraphs.join("\n\n")
    }

    fn note_origin(&mut self, function: &Function) {
        self.is_stale |= function.is_stale();
        self.is_preview |= function.is_preview();
        self.is_standalone |= function.outcome().standalone;
        self.instances = self.instances.max(function.instances().len());
    }
}

fn label_of(finding: &Finding) -> String {
    if finding.count > 1 && finding.kind.counts_calls() {
        return finding.kind.phrase(finding.count.into());
    }
    finding.kind.key().replace('_', " ")
}
