//! The breaches of `irlens.toml`'s budgets in one document, as warnings.

use std::slice;

use tower_lsp_server::ls_types::{Diagnostic, NumberOrString};

use super::baseline::{Baseline, current_version};
use super::diagnostics::diagnostic;
use super::document::{Document, Snapshot};
use super::session::Session;
use crate::base::escape::printable;
use crate::base::paths::in_real_folder;
use crate::compare::{Base, BreachKind, Entry, Verdict};
use crate::config::{Budget, Config, FILE_NAME};
use crate::model::{Location, Problem};

/// Growth is measured against the baseline of the lenses.
pub fn warnings(
    session: &Session,
    document: &Document,
    snapshot: &Snapshot,
    baseline: Option<&Baseline>,
) -> Vec<Diagnostic> {
    let Some(path) = document.path.as_deref().map(in_real_folder) else { return Vec::new() };
    let config = Config::find(&path).unwrap_or_else(|error| {
        session.say_once(&error.to_string());
        Config::default()
    });
    let relative = config.folder().and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(&path);
    let budgets: Vec<&Budget> = config.budgets.iter().filter(|budget| budget.covers_file(relative)).collect();
    if budgets.is_empty() {
        return Vec::new();
    }
    let current = current_version(snapshot);
    let files = slice::from_ref(&current);
    let baseline = baseline.filter(|_| budgets.iter().any(|budget| budget.needs_base()));
    let comparison = baseline.map(|baseline| (baseline.compare(&current), &baseline.name));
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
            let warning = diagnostic(&Problem::warning(Location::Text(name), message), snapshot);
            warnings.push(Diagnostic { code: Some(NumberOrString::String("budget".to_owned())), ..warning });
        }
    }
    warnings
}
