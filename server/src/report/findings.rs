//! What `--findings` adds to a report.

use rayon::prelude::*;

use super::{File, FunctionRow, Report};
use crate::analysis::findings_of;
use crate::base::text::Text;
use crate::code::findings::{FindingKind, FindingTotals, Findings};
use crate::model::FileAnalysis;

impl File {
    /// `analysis` and `text` are what it was made from. Call this for one file at a time, since it uses all cores.
    pub fn with_findings(mut self, analysis: &FileAnalysis, text: &Text) -> Self {
        // What bodies share is read first, so that the jobs below do not wait for each other.
        for instance in analysis.functions.iter().flat_map(|function| function.instances()) {
            instance.body.prepare_call_graph();
            instance.body.source_map();
        }
        self.functions.par_iter_mut().zip(&analysis.functions).for_each(|(row, function)| {
            if row.counts.is_some() {
                row.findings = findings_of(function, text).map(Box::new);
            }
        });
        self
    }
}

impl Report {
    /// Keeps the functions that have a finding of one of these kinds, and lists only such findings in a table.
    pub fn with_any_of(mut self, kinds: &[FindingKind]) -> Self {
        for file in &mut self.files {
            file.functions.retain(|function| {
                function.finding_totals().is_some_and(|totals| kinds.iter().any(|&kind| totals.of(kind) > 0))
            });
        }
        self.external.clear();
        self.listed_findings = kinds.to_vec();
        self.with_totals()
    }
}

impl FunctionRow {
    pub fn finding_totals(&self) -> Option<FindingTotals> {
        self.findings.as_deref().map(Findings::totals)
    }
}
