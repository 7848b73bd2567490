//! Holds the files that a project ships against its budgets.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde::Deserialize;

use super::Arguments;
use crate::analysis::Detail;
use crate::base::escape::printable;
use crate::base::paths::{in_real_folder, real_path};
use crate::cli::inputs::Messages;
use crate::cli::shipping::{Linker, is_binary};
use crate::cli::versions::read_file;
use crate::compare::{FilePair, FileSize, FileVerdict, pair_files};
use crate::config::{Budget, Config};
use crate::toolchain::Fallback;

/// The files that one `irlens.toml` limits.
#[derive(Default)]
pub struct LinkedSizes {
    /// `None` if they could not be linked, which `messages` explains.
    new: Option<Vec<FileSize>>,
    base: Option<Base>,
    pub messages: Messages,
}

struct Base {
    name: String,
    files: Vec<FileSize>,
}

/// What `irlens size --format json` wrote.
#[derive(Deserialize)]
struct SavedSizes {
    files: Vec<SavedSize>,
}

#[derive(Deserialize)]
struct SavedSize {
    path: String,
    target: Option<String>,
    bytes: u64,
    gzip_bytes: u64,
    flash_bytes: Option<u64>,
    ram_bytes: Option<u64>,
}

impl LinkedSizes {
    /// Links nothing unless a budget limits a file.
    pub fn measure(config: &Config, arguments: &Arguments) -> anyhow::Result<Self> {
        let Some(root) = config.folder().filter(|_| config.budgets.iter().any(Budget::limits_files)) else {
            return Ok(Self::default());
        };
        // Limits that were set for WebAssembly say nothing of native code.
        let linker = Linker::new(arguments.inputs.target.clone(), Fallback::Never, Detail::Size)?;
        let paths = what_to_ship(root, &arguments.inputs.paths, &linker);
        if arguments.inputs.no_build && paths.iter().any(|path| linker.is_project(path)) {
            let errors =
                vec!["a budget limits a linked file, which --no-build does not make; name the file".to_owned()];
            return Ok(Self { messages: Messages { errors, ..Messages::default() }, ..Self::default() });
        }
        let shipped = linker.ship(&paths);
        let new = shipped.messages.errors.is_empty().then(|| linker.sizes(&shipped));
        let mut sizes = Self { new, base: None, messages: shipped.messages };
        if sizes.new.is_none() || config.budgets.iter().all(|budget| budget.file_growth.is_empty()) {
            return Ok(sizes);
        }
        if let Some(name) = &arguments.base {
            let old = linker.ship_revision(name, &paths);
            sizes.base = old.messages.errors.is_empty().then(|| Base { name: name.clone(), files: linker.sizes(&old) });
            sizes.messages = sizes.messages.and(old.messages);
        } else if let Some(report) = &arguments.base_report {
            let target = shipped.files.iter().find_map(|file| file.triple.as_deref());
            let files = read_saved_sizes(report, target.filter(|_| !arguments.allow_other_build))?;
            sizes.base = Some(Base { name: report.display().to_string(), files });
        }
        Ok(sizes)
    }

    /// `root` is the folder of the budget's `irlens.toml`.
    pub fn verdict(&self, budget: &Budget, root: &Path) -> FileVerdict {
        let Some(new) = self.new.as_ref().filter(|_| budget.limits_files()) else { return FileVerdict::default() };
        let mut pairs = pair_files(self.base.as_ref().map_or(&[], |base| &base.files), new);
        let is_covered = |pair: &FilePair| pair.new.is_some_and(|file| covers(budget, root, Path::new(&file.path)));
        // Beside limits on functions, the glob may be meant for their sources alone.
        if pairs.iter().any(is_covered) || !budget.limits_functions() {
            pairs.retain(is_covered);
        }
        let mut verdict = FileVerdict::new(budget, &pairs, self.base.as_ref().map(|base| base.name.as_str()));
        if pairs.is_empty() {
            let linked = Vec::from_iter(new.iter().map(|file| file.path.as_str())).join(", ");
            verdict.errors.push(format!("matches none of the linked files: {linked}; name one of them in its `files`"));
        }
        if !budget.file_growth.is_empty() && self.base.is_none() && self.messages.errors.is_empty() {
            verdict.errors.push("limits growth, so it needs --base REV or --base-report FILE".to_owned());
        }
        verdict
    }
}

/// The linked files that are named, if nothing else is. Otherwise the project of the settings, or those below them.
fn what_to_ship(root: &Path, named: &[PathBuf], linker: &Linker) -> Vec<PathBuf> {
    let mut below = Vec::from_iter(named.iter().filter(|path| real_path(path).starts_with(root)).cloned());
    if below.is_empty() || linker.is_project(root) && !below.iter().all(|path| is_binary(path)) {
        return vec![root.to_owned()];
    }
    if below.iter().any(|path| is_binary(path)) {
        below.retain(|path| is_binary(path) || linker.is_project(path));
    }
    below
}

/// A build's folders are long and depend on the target, so a file also goes by its name alone.
fn covers(budget: &Budget, root: &Path, file: &Path) -> bool {
    in_real_folder(file).strip_prefix(root).is_ok_and(|relative| budget.covers_file(relative))
        || budget.covers_file(Path::new(file.file_name().unwrap_or_default()))
}

/// Refuses sizes that were saved for another target than `target`.
fn read_saved_sizes(path: &Path, target: Option<&str>) -> anyhow::Result<Vec<FileSize>> {
    let (content, name) = (read_file(path)?, path.to_string_lossy());
    // PowerShell saves what a command prints as UTF-16.
    let saved: SavedSizes = serde_json::from_str(&encoding_rs::UTF_8.decode(&content).0).ok().with_context(|| {
        format!("{}: `file_growth` needs what `irlens size --format json` prints, or --base REV", printable(&name))
    })?;
    // That is what `irlens size` prints if the link fails. Every file would count as new, and pass.
    ensure!(
        !saved.files.is_empty(),
        "{} has no files, so it cannot tell their growth; save the output of `irlens size --format json` again",
        printable(&name)
    );
    for old in saved.files.iter().filter_map(|file| file.target.as_deref()) {
        if let Some(new) = target.filter(|&new| new != old) {
            bail!(
                "{} is for {} and the project is linked for {new}; save it again, or use --allow-other-build",
                printable(&name),
                printable(old)
            );
        }
    }
    let size = |SavedSize { path, bytes, gzip_bytes, flash_bytes, ram_bytes, .. }| FileSize {
        path,
        bytes,
        gzip_bytes: Some(gzip_bytes),
        flash_bytes,
        ram_bytes,
        ..FileSize::default()
    };
    Ok(saved.files.into_iter().map(size).collect())
}
