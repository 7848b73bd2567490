//! The breaches of `irlens.toml`'s budgets in one document, as warnings.

use std::ops::Range;
use std::path::PathBuf;
use std::slice;

use tower_lsp_server::ls_types::{Diagnostic, DiagnosticSeverity, NumberOrString};

use super::analyser::DocumentView;
use super::baseline::current_version;
use super::diagnostics::diagnostic;
use crate::base::escape::printable;
use crate::base::paths::folder_of;
use crate::base::text::Text;
use crate::compare::{Base, BreachKind, Entry, Verdict};
use crate::config::{Budget, Config, ConfigError, FILE_NAME};
use crate::inputs::Recorder;
use crate::model::{Location, Problem};

#[derive(Default)]
pub struct Checked {
    pub diagnostics: Vec<Diagnostic>,
    /// The budgets that have a function in the document.
    pub matched: Vec<BudgetPlace>,
}

#[derive(PartialEq, Eq, Hash)]
pub struct BudgetPlace {
    pub file: PathBuf,
    pub line: u32,
}

/// Growth is measured against the baseline of the lenses.
pub fn check(view: &DocumentView, recorder: &Recorder) -> Result<Checked, ConfigError> {
    let Some(path) = view.document.path() else { return Ok(Checked::default()) };
    let config = Config::of_folder(folder_of(path), recorder)?;
    let relative = config.folder().and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
    let budgets: Vec<&Budget> =
        config.budgets.iter().filter(|budget| budget.limits_functions() && budget.covers_file(relative)).collect();
    // The limits were written for WebAssembly, so they say nothing of the native code that stands in for it.
    let is_fallback = view.analysis.provenance.as_ref().is_some_and(|provenance| provenance.fallback().is_some());
    if budgets.is_empty() || config.excludes(path) || is_fallback {
        return Ok(Checked::default());
    }
    let current = current_version(view);
    let files = slice::from_ref(&current);
    let baseline = if budgets.iter().any(|budget| budget.needs_base()) { view.baseline() } else { None };
    let comparison = baseline.as_ref().map(|baseline| (baseline.compare(&current), &baseline.name));
    let base = comparison.as_ref().map(|(comparison, name)| Base { pairs: &comparison.pairs, name });

    let mut checked = Checked::default();
    for budget in budgets {
        let verdict = Verdict::new(budget, files, base, |_| true);
        if verdict.matched > 0 {
            checked.matched.push(BudgetPlace { file: config.file.clone().unwrap_or_default(), line: budget.line });
        }
        for (entry, breach) in verdict.breaches {
            let (entry, scope) = match breach.kind {
                BreachKind::Function | BreachKind::Growth => (entry, ""),
                // Other files can only add to a total, but they may make up for its growth.
                BreachKind::Total => (
                    Entry::all(files).find(|entry| budget.covers_function(&entry.function.name)),
                    "in this file alone, ",
                ),
                BreachKind::TotalGrowth | BreachKind::File | BreachKind::FileGrowth => continue,
            };
            let message = format!("{scope}{}", breach.message);
            if breach.lines.is_empty() {
                checked.diagnostics.extend(entry.and_then(|entry| on_function(entry, &message, budget, view)));
            }
            for line in breach.lines {
                checked.diagnostics.push(warning(code_on_line(view.text, line - 1), &message, budget, view));
            }
        }
        for (entry, reason) in verdict.unchecked {
            let note = on_function(entry, &format!("its growth is not checked: {reason}"), budget, view);
            checked
                .diagnostics
                .extend(note.map(|note| Diagnostic { severity: Some(DiagnosticSeverity::INFORMATION), ..note }));
        }
    }
    Ok(checked)
}

fn on_function(entry: Entry, message: &str, budget: &Budget, view: &DocumentView) -> Option<Diagnostic> {
    Some(warning(entry.function.name_range()?, message, budget, view))
}

/// Without its indentation.
fn code_on_line(text: &Text, line: usize) -> Range<usize> {
    let range = text.line_range(line);
    range.end - text.as_str()[range.clone()].trim_start().len()..range.end
}

fn warning(range: Range<usize>, message: &str, budget: &Budget, view: &DocumentView) -> Diagnostic {
    let message = format!("{} ({FILE_NAME}:{})", printable(message), budget.line);
    let warning = diagnostic(&Problem::warning(Location::Text(range), message), view);
    Diagnostic { code: Some(NumberOrString::String("budget".to_owned())), ..warning }
}
