//! The diagnostics of the `irlens.toml` files that apply to the open documents.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use tower_lsp_server::ls_types::{Diagnostic, Uri};

use super::Session;
use crate::lsp::budgets::BudgetPlace;
use crate::lsp::diagnostics::on_line;
use crate::model::{Location, Problem};

impl Session {
    pub(super) fn diagnose_settings(&mut self) {
        // An open document may have functions that its file does not show: unsaved ones, and those that a macro writes.
        let matched: HashSet<&BudgetPlace> = self.documents.values().flat_map(|open| &open.matched_budgets).collect();
        let mut diagnosed: BTreeMap<PathBuf, Vec<Diagnostic>> = BTreeMap::new();
        for found in self.builds.settings_problems() {
            let mut diagnostics = Vec::new();
            for problem in &found.problems {
                if let Location::Line(line) = problem.location
                    && !matched.contains(&BudgetPlace { file: found.file.clone(), line })
                {
                    diagnostics.push(on_line(problem, line));
                }
            }
            if !diagnostics.is_empty() {
                diagnosed.insert(found.file.clone(), diagnostics);
            }
        }
        for entry in self.builds.bad_entries() {
            if let (Some(file), Some(line)) = (&entry.file, entry.line) {
                let problem = Problem::error(Location::Line(line), entry.message.clone());
                diagnosed.entry(file.clone()).or_default().push(on_line(&problem, line));
            }
        }
        for file in self.diagnosed_settings.keys().chain(diagnosed.keys()).collect::<HashSet<_>>() {
            if self.diagnosed_settings.get(file) != diagnosed.get(file)
                && let Some(uri) = Uri::from_file_path(file)
            {
                self.updates.publish(uri, diagnosed.get(file).cloned().unwrap_or_default(), None);
            }
        }
        self.diagnosed_settings = diagnosed;
    }
}
