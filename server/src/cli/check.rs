//! `irlens check`

mod files;

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::ensure;

use super::inputs::{Inputs, Messages, working_paths};
use super::versions::{Revisions, Side, key_of, read_file};
use super::{help, write_json, write_results};
use crate::analysis::{StandalonePolicy, find_inputs};
use crate::base::escape::printable;
use crate::base::paths::real_path;
use crate::compare::{Base, Comparison, FileVersion, Verdict};
use crate::config::{self, Budget, Config};
use crate::render;
use crate::render::Check;
use crate::toolchain::Fallback;
use files::LinkedSizes;

const BROKEN_BUDGET: u8 = 1;
const EXAMPLE: &str = "\n  [[budget]]\n  insts = 400  # the most instructions that any one function may have";

#[derive(clap::Args)]
#[command(after_help = help::CHECK)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Measure growth against this git revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Measure growth against the saved JSON of `irlens report`, or of `irlens size` for a budget on a file
    #[arg(long, value_name = "FILE", conflicts_with = "base")]
    base_report: Option<PathBuf>,
    /// Measure growth even if the base was built with another compiler, target or flags
    #[arg(long)]
    allow_other_build: bool,
    /// How to print the limits that are broken
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    #[value(alias = "table")]
    Text,
    Json,
    Sarif,
}

/// The `irlens.toml` of each folder that was asked about.
#[derive(Default)]
struct Configs {
    by_folder: HashMap<PathBuf, Option<PathBuf>>,
    by_file: BTreeMap<PathBuf, Arc<Config>>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    // A mistake in the settings is said before anything is built.
    let mut configs = Configs::default();
    for folder in arguments.inputs.paths.iter().filter(|path| path.is_dir()) {
        configs.add(&real_path(folder))?;
    }
    for input in find_inputs(&arguments.inputs.paths) {
        configs.add(folder_of(&key_of(&input.path)))?;
    }
    let budgets = || configs.by_file.values().flat_map(|config| &config.budgets);
    let name = config::FILE_NAME;
    ensure!(
        !configs.by_file.is_empty(),
        "found no {name} at or above the inputs, so no budgets. Create it at the project's root, with a limit such as:{EXAMPLE}"
    );
    ensure!(budgets().next().is_some(), "{name} has no [[budget]]. Add a limit such as:{EXAMPLE}");

    // A project whose budgets are all on files need not compile in any way but its own.
    let (mut base, mut new) = if budgets().any(Budget::limits_functions) {
        let needs_base = budgets().any(Budget::needs_base);
        // The base of files is what `irlens size` saved, which has no functions.
        let is_of_files = !needs_base && budgets().any(|budget| !budget.file_growth.is_empty());
        measure(arguments, arguments.base_report.as_ref().filter(|_| !is_of_files), needs_base)?
    } else {
        (None, Side::of(Vec::new()))
    };
    let mut linked = Vec::new();
    for config in configs.by_file.values() {
        linked.push(LinkedSizes::measure(config, arguments)?);
    }
    if let Some((_, old)) = base.as_mut().filter(|_| arguments.allow_other_build) {
        old.version.files.iter_mut().chain(&mut new.version.files).for_each(FileVersion::forget_how_it_was_built);
    }
    let mut old_files = base.iter().flat_map(|(_, old)| &old.version.files);
    // A file that is gone may have lain in a folder that is gone too.
    old_files.try_for_each(|file| configs.add_known(folder_of(&file.key)))?;
    let comparison = base.as_ref().map(|(name, old)| (name, Comparison::new(&old.version.files, &new.version.files)));
    let growth_base = comparison.as_ref().map(|(name, comparison)| Base { pairs: &comparison.pairs, name });
    let mut check = configs.check(&new.version.files, growth_base, &linked)?;

    let messages = base.into_iter().fold(new.messages, |messages, (_, old)| messages.and(old.messages));
    let messages = linked.into_iter().fold(messages, |messages, sizes| messages.and(sizes.messages));
    let messages = messages.and(Messages { errors: check.errors, warnings: check.warnings, ..Messages::default() });
    (check.errors, check.warnings) = (messages.errors.clone(), messages.warnings.clone());
    write_results(|out| match arguments.format {
        Format::Text => render::write_check_text(out, &check),
        Format::Json => write_json(out, &check),
        Format::Sarif => write_json(out, &render::sarif(&check)),
    })?;
    let status = messages.print();
    Ok(if check.errors.is_empty() && check.has_breaches() { ExitCode::from(BROKEN_BUDGET) } else { status })
}

/// The base with its name, if a budget needs it, and the inputs as they are.
fn measure(
    arguments: &Arguments,
    base_report: Option<&PathBuf>,
    needs_base: bool,
) -> anyhow::Result<(Option<(String, Side)>, Side)> {
    let Arguments { inputs, base, .. } = arguments;
    // Limits that were set for WebAssembly say nothing of native code.
    let inputs = &Inputs { fallback: Fallback::Never, ..inputs.clone() };
    if let Some(name) = base {
        let revisions = Revisions::find(name, &inputs.paths)?;
        if needs_base {
            return revisions.measure(inputs).map(|(old, new)| (Some((name.clone(), old)), new));
        }
    }
    let read = |path: &PathBuf| {
        let mut old = Side::read(path, &read_file(path)?)?;
        // The report may be of more than what is checked.
        let named: Vec<PathBuf> = inputs.paths.iter().map(|path| real_path(path)).collect();
        old.version.files.retain(|file| named.iter().any(|path| real_path(Path::new(&file.key)).starts_with(path)));
        ensure!(
            !old.version.files.is_empty(),
            "{} has none of the inputs: a report's paths start at the working directory, so run `irlens check` where it was saved",
            printable(&path.to_string_lossy())
        );
        Ok((path.to_string_lossy().into_owned(), old))
    };
    let standalone = if needs_base { StandalonePolicy::Always } else { StandalonePolicy::IfNeeded };
    Ok((base_report.map(read).transpose()?.filter(|_| needs_base), Side::measure(inputs, standalone)?))
}

impl Configs {
    fn add(&mut self, folder: &Path) -> anyhow::Result<()> {
        if !self.by_folder.contains_key(folder) {
            let config = Config::find(folder)?;
            self.by_folder.insert(folder.to_owned(), config.file.clone());
            self.by_file.extend(config.file.clone().map(|file| (file, config)));
        }
        Ok(())
    }

    /// Notes which settings a folder has, without making their budgets due.
    fn add_known(&mut self, folder: &Path) -> anyhow::Result<()> {
        if !self.by_folder.contains_key(folder) {
            self.by_folder.insert(folder.to_owned(), Config::find(folder)?.file.clone());
        }
        Ok(())
    }

    /// `linked` has the linked files of each `irlens.toml`, in their order.
    fn check<'a>(
        &self,
        files: &'a [FileVersion],
        base: Option<Base<'a, '_>>,
        linked: &[LinkedSizes],
    ) -> anyhow::Result<Check> {
        let (paths, mut check) = (working_paths()?, Check::new());
        for ((file, config), linked) in self.by_file.iter().zip(linked) {
            let (shown, root) = (paths.show(file), file.parent().unwrap_or(file));
            let unnamed = LazyCell::new(|| unnamed_files(file, root, files));
            for budget in &config.budgets {
                let is_covered =
                    |key: &str| Path::new(key).strip_prefix(root).is_ok_and(|path| budget.covers_file(path));
                let is_own =
                    |key: &str| self.by_folder.get(folder_of(key)).is_some_and(|own| own.as_ref() == Some(file));
                let covers = |version: &FileVersion| is_own(&version.key) && is_covered(&version.key);
                let say = |text: &str| printable(&format!("{shown}:{}: {budget} {text}", budget.line)).into_owned();
                let has_unnamed = || unnamed.iter().any(|key| is_covered(key));
                let of_files = linked.verdict(budget, root);
                check.errors.extend(of_files.errors.iter().map(|error| say(error)));
                check.warnings.extend(of_files.warnings.iter().map(|warning| say(warning)));
                let lacks_inputs = budget.limits_functions() && !files.iter().any(covers) && has_unnamed();
                check.warnings.extend(lacks_inputs.then(|| say("was not checked: its files are not among the inputs")));
                if lacks_inputs || !budget.limits_functions() {
                    if budget.limits_files() {
                        check.add_budget(&shown, budget.line, of_files.breaches.into_iter());
                    }
                    continue;
                }
                let Verdict { breaches, matched, errors, warnings, .. } = Verdict::new(budget, files, base, covers);
                check.add_budget(
                    &shown,
                    budget.line,
                    breaches.into_iter().map(|(_, breach)| breach).chain(of_files.breaches),
                );
                check.errors.extend((matched == 0).then(|| {
                    say("matches nothing; compare its `files` and `functions` with what `irlens report --all` lists")
                }));
                check.errors.extend(errors.iter().map(|error| say(error)));
                check.warnings.extend(warnings.iter().map(|warning| say(warning)));
                if !(budget.total.is_empty() && budget.total_growth.is_empty()) && has_unnamed() {
                    check.warnings.push(say("has a total of only those of its files that are among the inputs"));
                }
            }
        }
        check.errors.extend(
            (!check.has_budgets())
                .then(|| "no budget matches the inputs; name the files that the budgets cover, or none".to_owned()),
        );
        Ok(check)
    }
}

/// The keys of the files that these settings apply to and that were not measured.
fn unnamed_files(settings: &Path, root: &Path, measured: &[FileVersion]) -> Vec<String> {
    let measured: HashSet<&String> = measured.iter().map(|file| &file.key).collect();
    let is_own = |key: &str| Config::places(Path::new(key)).find(|file| file.is_file()).as_deref() == Some(settings);
    let keys = find_inputs(&[root.to_owned()]).into_iter().map(|input| key_of(&input.path));
    keys.filter(|key| !measured.contains(key) && is_own(key)).collect()
}

fn folder_of(key: &str) -> &Path {
    Path::new(key).parent().unwrap_or(Path::new(key))
}
