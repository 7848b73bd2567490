//! A document's problems as the protocol's diagnostics.

use tower_lsp_server::ls_types::{Diagnostic, DiagnosticSeverity, Position, Range};

use super::analyser::DocumentView;
use crate::model::{Location, Problem, Severity};

pub fn diagnostics(view: &DocumentView) -> Vec<Diagnostic> {
    view.analysis.problems.iter().map(|problem| diagnostic(problem, view)).collect()
}

pub fn diagnostic(problem: &Problem, view: &DocumentView) -> Diagnostic {
    let range = if let Location::Text(range) = &problem.location { range } else { &(0..0) };
    in_range(problem, view.encoding().range(view.text, range))
}

/// For a file that is not open. `line` counts from 1.
pub fn on_line(problem: &Problem, line: u32) -> Diagnostic {
    in_range(problem, Range::new(Position::new(line.saturating_sub(1), 0), Position::new(line, 0)))
}

fn in_range(problem: &Problem, range: Range) -> Diagnostic {
    Diagnostic {
        range,
        severity: Some(match problem.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
        }),
        source: Some("irlens".to_owned()),
        message: problem.message.clone(),
        ..Diagnostic::default()
    }
}
