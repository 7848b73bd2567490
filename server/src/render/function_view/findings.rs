//! The findings and the trails in a function's view.

use std::sync::Arc;

use super::FunctionView;
use crate::analysis::{SourcePlace, findings_of};
use crate::base::text::Text;
use crate::model::Function;
use crate::render::findings::{finding_line, notes, trail_lines};

impl FunctionView {
    /// `text` is what the function's analysis was made from.
    pub(super) fn add_findings(&mut self, function: &Function, text: &Text) {
        let Some(findings) = findings_of(function, text) else { return };
        let trails = trail_lines(function, &findings);
        if findings.items.is_empty() && trails.is_empty() {
            return;
        }
        self.section(["Findings".to_owned()]);
        let file = function.origin().map(|origin| Arc::clone(&origin.place.file));
        for finding in &findings.items {
            let place = finding.line.map(|line| SourcePlace { file: file.clone(), line: line as usize - 1 });
            self.push(&format!(";;   {}", finding_line(finding)), place);
        }
        for line in trails.into_iter().chain(notes(&findings)) {
            self.comment(format!("  {line}"));
        }
    }
}
