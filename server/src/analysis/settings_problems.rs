//! The mistakes in an `irlens.toml` that can be found without a compiler.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use super::input_files::{InputFile, InputKind};
use super::source::Builder;
use super::workspace::analyse_webassembly;
use crate::base::cancel::Cancel;
use crate::base::paths::folder_of;
use crate::config::{Budget, Config};
use crate::inputs::{Aspect, Ignored, Memo, Names, Recorder, Walk};
use crate::model::{Location, Problem};

#[derive(Clone)]
pub struct SettingsProblems {
    /// The `irlens.toml`.
    pub file: PathBuf,
    /// Each is at a line. The error is why the file cannot be read, and each warning is about a budget.
    pub problems: Vec<Problem>,
}

#[derive(Clone)]
struct Cancelled;

/// In a larger project, nothing is said of the budgets.
const WALK: Walk = Walk { names: Names::Visible, ignored: Ignored::LeftOut, max_entries: 20_000 };

impl SettingsProblems {
    /// Of the `irlens.toml` that applies in a folder, if there is one.
    pub fn find(folder: &Path, builder: &Builder, recorder: &Recorder, cancel: &Cancel) -> Option<Self> {
        static UNMATCHED: LazyLock<Memo<PathBuf, Vec<Problem>, Cancelled>> = LazyLock::new(Memo::default);
        let file = match Config::of_folder(folder, recorder) {
            Ok(config) => config.file.clone()?,
            Err(error) => {
                let problem = Problem::error(Location::Line(error.line.unwrap_or(1)), error.message);
                return Some(Self { file: error.file, problems: vec![problem] });
            }
        };
        let problems = UNMATCHED.get(&file, recorder, |recorder| match Config::of_folder(folder_of(&file), recorder) {
            Ok(config) => unmatched_budgets(&config, builder, recorder, cancel),
            Err(_) => Ok(Vec::new()),
        });
        Some(Self { file, problems: Arc::unwrap_or_clone(problems.ok()?) })
    }
}

/// Reads only as many files as it takes to find a function for each budget.
fn unmatched_budgets(
    config: &Config,
    builder: &Builder,
    recorder: &Recorder,
    cancel: &Cancel,
) -> Result<Vec<Problem>, Cancelled> {
    let mut unmatched: Vec<&Budget> =
        config.budgets.iter().filter(|budget| budget.has_globs() && budget.limits_functions()).collect();
    let Some(root) = config.folder().filter(|_| !unmatched.is_empty()) else { return Ok(Vec::new()) };
    let tree = WALK.below(root, recorder);
    if tree.files.len() + tree.folders.len() >= WALK.max_entries {
        return Ok(Vec::new());
    }
    for file in tree.files.iter().filter(|file| !config.excludes(file)) {
        let relative = file.strip_prefix(root).unwrap_or(file);
        if cancel.is_cancelled() {
            return Err(Cancelled);
        }
        if unmatched.iter().any(|budget| budget.covers_file(relative)) {
            let names = function_names(file, builder, recorder);
            unmatched.retain(|budget| {
                !(budget.covers_file(relative) && names.iter().any(|name| budget.covers_function(name)))
            });
        }
    }
    let warning = |budget: &Budget| Problem::warning(Location::Line(budget.line), format!("{budget} matches nothing"));
    Ok(unmatched.into_iter().map(warning).collect())
}

fn function_names(path: &Path, builder: &Builder, recorder: &Recorder) -> Vec<String> {
    let Some(kind) = InputKind::from_extension(path) else { return Vec::new() };
    recorder.observe(path, Aspect::Stamp);
    let input = InputFile { path: path.to_owned(), kind: kind.check_size_of(path), is_named: false };
    match input.kind {
        _ if !path.is_file() => Vec::new(),
        Ok(InputKind::Source) => {
            let source = std::fs::read(path).ok().and_then(|content| builder.outline(path, &content));
            source.iter().flat_map(|source| &source.outline.functions).map(|function| function.name.clone()).collect()
        }
        _ => analyse_webassembly(&input).1.functions.iter().map(|function| function.name.to_string()).collect(),
    }
}
