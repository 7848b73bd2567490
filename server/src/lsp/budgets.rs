//! The breaches of `irlens.toml`'s budgets in one document, as warnings.

use std::slice;

use tower_lsp_server::ls_types::{Diagnostic, NumberOrString};

use super::analyser::DocumentView;
use super::baseline::current_version;
use super::diagnostics::diagnostic;
use crate::base::escape::printable;
use crate::base::paths::folder_of;
use crate::compare::{Base, BreachKind, Entry, Verdict};
use crate::config::{Budget, Config, ConfigError, FILE_NAME};
use crate::inputs::Recorder;
use crate::model::{Location, Problem};

/// Growth is measured against the baseline of the lenses.
pub fn warnings(view: &DocumentView, recorder: &Recorder) -> Result<Vec<Diagnostic>, ConfigError> {
    let Some(path) = view.document.path() else { return Ok(Vec::new()) };
    let config = Config::of_folder(folder_of(path), recorder)?;
    let relative = config.folder().and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
    let budgets: Vec<&Budget> = config.budgets.iter().filter(|budget| budget.covers_file(relative)).collect();
    if budgets.is_empty() || config.excludes(path) {
        return Ok(Vec::new());
    }
    let current = current_version(view);
    let files = slice::from_ref(&current);
    let baseline = if budgets.iter().any(|budget| budget.needs_base()) { view.baseline() } else { None };
    let comparison = baseline.as_ref().map(|baseline| (baseline.compare(&current), &baseline.name));
    let base = comparison.as_ref().map(|(comparison, name)| Base { pairs: &comparison.pairs, name });

    let mut warnings = Vec::new();
    for budget in budgets {
        let first = || Entry::all(files).find(|entry| budget.covers_function(&entry.function.name));
        for (entry, breach) in Verdict::new(budget, files, base, |_| true).breaches {
            let (entry, scope) = match breach.kind {
                BreachKind::Function | BreachKind::Growth => (entry, ""),
                // Other files can only add to a total, but they may make up for its growth.
                BreachKind::Total => (first(), "in this file alone, "),
                BreachKind::TotalGrowth => continue,
            };
            let Some(name) = entry.and_then(|entry| entry.function.name_range()) else { continue };
            let message = format!("{scope}{} ({FILE_NAME}:{})", printable(&breach.message), budget.line);
            let warning = diagnostic(&Problem::warning(Location::Text(name), message), view);
            warnings.push(Diagnostic { code: Some(NumberOrString::String("budget".to_owned())), ..warning });
        }
    }
    Ok(warnings)
}
