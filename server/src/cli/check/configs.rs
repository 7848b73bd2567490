//! The `irlens.toml` files of the inputs, and which files the budgets of each apply to.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::LinkedSizes;
use crate::analysis::find_inputs;
use crate::base::escape::printable;
use crate::base::paths::folder_of;
use crate::cli::inputs::working_paths;
use crate::cli::versions::key_of;
use crate::compare::{Base, FileVersion, Verdict};
use crate::config::Config;
use crate::render::Check;

#[derive(Default)]
pub struct Configs {
    /// The `irlens.toml` of each folder that was asked about, if it has one.
    by_folder: HashMap<PathBuf, Option<PathBuf>>,
    /// Those whose budgets are checked.
    pub by_file: BTreeMap<PathBuf, Arc<Config>>,
}

impl Configs {
    pub fn add(&mut self, folder: &Path) -> anyhow::Result<()> {
        if !self.by_folder.contains_key(folder) {
            let config = Config::find(folder)?;
            self.by_folder.insert(folder.to_owned(), config.file.clone());
            if let Some(file) = config.file.clone() {
                self.by_file.insert(file, config);
            }
        }
        Ok(())
    }

    /// Notes which settings a folder has, without making their budgets due.
    pub fn add_known(&mut self, folder: &Path) -> anyhow::Result<()> {
        if !self.by_folder.contains_key(folder) {
            self.by_folder.insert(folder.to_owned(), Config::find(folder)?.file.clone());
        }
        Ok(())
    }

    /// `linked` has the linked files of each `irlens.toml`, in their order.
    pub fn check<'a>(
        &self,
        files: &'a [FileVersion],
        base: Option<Base<'a, '_>>,
        linked: &[LinkedSizes],
    ) -> anyhow::Result<Check> {
        let (paths, mut check) = (working_paths()?, Check::new());
        for ((settings, config), linked) in self.by_file.iter().zip(linked) {
            let (shown, root) = (paths.show(settings), folder_of(settings));
            let unnamed = LazyCell::new(|| unnamed_files(settings, files));
            for budget in &config.budgets {
                let is_covered =
                    |key: &str| Path::new(key).strip_prefix(root).is_ok_and(|path| budget.covers_file(path));
                let covers = |file: &FileVersion| self.settings_of(file) == Some(settings) && is_covered(&file.key);
                let covers_unnamed = || unnamed.iter().any(|key| is_covered(key));

                let of_files = linked.verdict(budget, root);
                let (mut errors, mut warnings) = (of_files.errors, of_files.warnings);
                let lacks_inputs = budget.limits_functions() && !files.iter().any(covers) && covers_unnamed();
                if lacks_inputs {
                    warnings.push("was not checked: its files are not among the inputs".to_owned());
                }
                if budget.limits_functions() && !lacks_inputs {
                    let verdict = Verdict::new(budget, files, base, covers);
                    let breaches = verdict.breaches.into_iter().map(|(_, breach)| breach);
                    check.add_budget(&shown, budget.line, breaches.chain(of_files.breaches));
                    if verdict.matched == 0 {
                        errors.push(MATCHES_NOTHING.to_owned());
                    }
                    errors.extend(verdict.errors);
                    warnings.extend(verdict.warnings);
                    let limits_total = !budget.total.is_empty() || !budget.total_growth.is_empty();
                    if limits_total && covers_unnamed() {
                        warnings.push("has a total of only those of its files that are among the inputs".to_owned());
                    }
                } else if budget.limits_files() {
                    check.add_budget(&shown, budget.line, of_files.breaches.into_iter());
                }

                let say = |text: String| printable(&format!("{shown}:{}: {budget} {text}", budget.line)).into_owned();
                check.errors.extend(errors.into_iter().map(say));
                check.warnings.extend(warnings.into_iter().map(say));
            }
        }
        if !check.has_budgets() {
            check
                .errors
                .push("no budget matches the inputs; name the files that the budgets cover, or none".to_owned());
        }
        Ok(check)
    }

    fn settings_of(&self, file: &FileVersion) -> Option<&PathBuf> {
        self.by_folder.get(folder_of(Path::new(&file.key)))?.as_ref()
    }
}

const MATCHES_NOTHING: &str =
    "matches nothing; compare its `files` and `functions` with what `irlens report --all` lists";

/// The keys of the files that these settings apply to and that were not measured.
fn unnamed_files(settings: &Path, measured: &[FileVersion]) -> Vec<String> {
    let measured: HashSet<&String> = measured.iter().map(|file| &file.key).collect();
    let is_own = |key: &str| Config::places(Path::new(key)).find(|file| file.is_file()).as_deref() == Some(settings);
    let keys = find_inputs(&[folder_of(settings).to_owned()]).into_iter().map(|input| key_of(&input.path));
    keys.filter(|key| !measured.contains(key) && is_own(key)).collect()
}
