//! A document's problems as the protocol's diagnostics.

use tower_lsp_server::ls_types::{Diagnostic, DiagnosticSeverity};

use super::analyser::DocumentView;
use crate::model::{Location, Problem, Severity};

pub fn diagnostics(view: &DocumentView) -> Vec<Diagnostic> {
    view.analysis.problems.iter().map(|problem| diagnostic(problem, view)).collect()
}

pub fn diagnostic(problem: &Problem, view: &DocumentView) -> Diagnostic {
    let range = if let Location::Text(range) = &problem.location { range } else { &(0..0) };
    Diagnostic {
        range: view.encoding().range(view.text, range),
        severity: Some(match problem.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
        }),
        source: Some("irlens".to_owned()),
        message: problem.message.clone(),
        ..Diagnostic::default()
    }
}
