//! `irlens check`

mod configs;
mod files;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::ensure;

use super::inputs::{Inputs, Messages};
use super::versions::{Revisions, Side, read_file};
use super::{help, write_json, write_results};
use crate::analysis::{StandalonePolicy, find_inputs};
use crate::base::escape::printable_path;
use crate::base::paths::{folder_of, in_real_folder, real_path};
use crate::compare::{Base, Comparison, FileVersion};
use crate::config::{self, Budget};
use crate::render;
use crate::toolchain::Fallback;
use configs::Configs;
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

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    // A mistake in the settings is said before anything is built.
    let mut configs = Configs::default();
    for folder in arguments.inputs.paths.iter().filter(|path| path.is_dir()) {
        configs.add(&real_path(folder))?;
    }
    for input in find_inputs(&arguments.inputs.paths) {
        configs.add(folder_of(&in_real_folder(&input.path)))?;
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
    // A file that is gone may have lain in a folder that is gone too.
    for file in base.iter().flat_map(|(_, old)| &old.version.files) {
        configs.add_known(folder_of(Path::new(&file.key)))?;
    }
    let comparison = base.as_ref().map(|(name, old)| (name, Comparison::new(&old.version.files, &new.version.files)));
    let growth_base = comparison.as_ref().map(|(name, comparison)| Base { pairs: &comparison.pairs, name });
    let mut check = configs.check(&new.version.files, growth_base, &linked)?;

    let mut messages = new.messages;
    if let Some((_, old)) = base {
        messages = messages.and(old.messages);
    }
    for sizes in linked {
        messages = messages.and(sizes.messages);
    }
    messages = messages.and(Messages { errors: check.errors, warnings: check.warnings, ..Messages::default() });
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
            printable_path(path)
        );
        Ok((path.to_string_lossy().into_owned(), old))
    };
    let standalone = if needs_base { StandalonePolicy::Always } else { StandalonePolicy::IfNeeded };
    Ok((base_report.map(read).transpose()?.filter(|_| needs_base), Side::measure(inputs, standalone)?))
}
