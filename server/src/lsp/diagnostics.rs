//! A document's problems as the protocol's diagnostics.

use tower_lsp_server::ls_types::{Diagnostic, DiagnosticSeverity};

use super::document::Snapshot;
use crate::model::{Location, Problem, Severity};

pub fn diagnostics(snapshot: &Snapshot) -> Vec<Diagnostic> {
    snapshot.analysis.problems.iter().map(|problem| diagnostic(problem, snapshot)).collect()
}

pub fn diagnostic(problem: &Problem, snapshot: &Snapshot) -> Diagnostic {
    let range = if let Location::Text(range) = &problem.location { range } else { &(0..0) };
    Diagnostic {
        range: snapshot.encoding.range(snapshot.text, range),
        severity: Some(match problem.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
        }),
        source: Some("irlens".to_owned()),
        message: problem.message.clone(),
        ..Diagnostic::default()
    }
}
