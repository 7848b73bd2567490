//! What the commands that measure files share.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;

use super::progress::with_progress;
use super::{FAILURE, print_error, print_note, print_warning};
use crate::analysis::{Analysed, AnalysedFile, Builder, InputFile, StandalonePolicy, Workspace, find_inputs};
use crate::base::escape::printable;
use crate::base::overlay::Overlay;
use crate::config::Target;
use crate::model::Message;
use crate::report::{File, Paths};
use crate::toolchain::{Fallback, Settings};

pub const TARGET_HELP: &str = "What to compile source for: `wasm`, `native` (the project's own build), or a triple such as \
    aarch64-linux-gnu [default: `target` in irlens.toml, or else wasm]";

#[derive(Clone, Default, clap::Args)]
pub struct Inputs {
    /// Files or folders with Rust, C, C++ or WebAssembly. Native objects, libraries and executables are read only if you name them
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Start no compiler. Source then has compiled counts only if one of the `artifacts` of irlens.toml covers it
    #[arg(long)]
    pub no_build: bool,
    #[arg(long, help = TARGET_HELP)]
    pub target: Option<Target>,
    #[arg(skip)]
    pub fallback: Fallback,
    #[arg(skip)]
    pub with_mir: bool,
    #[arg(skip)]
    pub with_remarks: bool,
}

/// Said after the results, where a long table does not push them off the screen.
#[derive(Default)]
pub struct Messages {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    /// Why native code stands in for WebAssembly, in the first file where it does.
    pub fallback_reason: Option<String>,
    /// Some file got WebAssembly only because no target is named.
    pub has_default_target: bool,
}

impl Inputs {
    pub fn of_file(path: &Path, no_build: bool, target: Option<Target>) -> Self {
        Self { paths: vec![path.to_owned()], no_build, target, ..Self::default() }
    }
}

/// Hands `keep` each file's analysis and its entry for a report.
pub fn analyse<T: Send>(named: &Inputs, keep: impl Fn(AnalysedFile, File) -> T + Sync) -> anyhow::Result<Analysed<T>> {
    analyse_with(StandalonePolicy::IfNeeded, named, keep)
}

pub fn analyse_with<T: Send>(
    standalone: StandalonePolicy,
    named: &Inputs,
    keep: impl Fn(AnalysedFile, File) -> T + Sync,
) -> anyhow::Result<Analysed<T>> {
    with_inputs(named, |workspace, inputs, paths| {
        Workspace { standalone, ..*workspace }.analyse(inputs, |file| {
            let listed = File::new(paths.show(&file.path), &file.analysis, &file.text, paths);
            keep(file, listed)
        })
    })
}

/// Only the entries, which takes less time and memory.
pub fn list(named: &Inputs) -> anyhow::Result<Analysed<File>> {
    with_inputs(named, |workspace, inputs, paths| File::list(workspace, inputs, paths, |_, file| file))
}

fn with_inputs<T>(
    named: &Inputs,
    work: impl FnOnce(&Workspace, &[InputFile], &Paths) -> Option<T>,
) -> anyhow::Result<T> {
    let paths = working_paths()?;
    let inputs = find_inputs(&named.paths);
    if inputs.is_empty() {
        print_warning(
            "found no WebAssembly, Rust, C or C++ files; name a native binary, or a file that git ignores, by its path",
        );
    }
    with_workspace(Some(inputs.len()), named, |workspace| work(workspace, &inputs, &paths)).context("cancelled")
}

/// `files` is how many there are to measure, if that is known.
pub fn with_workspace<T>(files: Option<usize>, named: &Inputs, work: impl FnOnce(&Workspace) -> T) -> T {
    let settings = Settings { target: named.target.clone(), fallback: named.fallback, ..Settings::default() };
    let (builder, overlay) = (&Builder::new(settings), &Overlay::default());
    with_progress(files, |monitor| {
        work(&Workspace {
            builder,
            overlay,
            no_build: named.no_build.then_some("not built"),
            standalone: StandalonePolicy::IfNeeded,
            with_mir: named.with_mir,
            with_remarks: named.with_remarks,
            last_good: &HashMap::new(),
            monitor,
        })
    })
}

pub fn working_paths() -> anyhow::Result<Paths> {
    Ok(Paths::new(&[
        std::env::current_dir().context("cannot find the working directory; change to a folder that exists")?
    ]))
}

impl Messages {
    /// What holds for many files, such as a missing compiler, is said once.
    pub fn of(files: &[File]) -> Self {
        let texts = |of: fn(&File) -> &[Message]| {
            let mut said = HashSet::new();
            let all = files.iter().flat_map(|file| of(file).iter().map(|message| message.text(&file.path)));
            all.filter(|text| said.insert(text.clone())).collect()
        };
        let builds = || files.iter().filter_map(|file| file.build.as_ref());
        Self {
            errors: texts(|file| &file.errors),
            warnings: texts(|file| &file.warnings),
            fallback_reason: builds().find_map(|build| build.fallback.clone()),
            has_default_target: builds().any(|build| build.is_default_target),
        }
    }

    /// For results that have no place to mark each function as stale or approximate.
    pub fn with_caveats(self, files: &[File]) -> Self {
        let stale = files.iter().filter(|file| file.is_stale());
        let stale = stale.map(|file| {
            format!(
                "{}: it has changed since its artifact was built, so its numbers are stale; build the artifact again",
                printable(&file.path)
            )
        });
        let notes = files.iter().filter_map(|file| file.build.as_ref()?.note.clone());
        self.and(Self { warnings: stale.chain(notes).collect(), ..Self::default() })
    }

    /// Says which revision or saved report they are of.
    pub fn about(self, name: &str) -> Self {
        let label = |texts: Vec<String>| texts.iter().map(|text| format!("in {name}: {text}")).collect();
        Self { errors: label(self.errors), warnings: label(self.warnings), ..self }
    }

    pub fn and(mut self, more: Self) -> Self {
        for (texts, more) in [(&mut self.errors, more.errors), (&mut self.warnings, more.warnings)] {
            let mut said: HashSet<String> = texts.iter().cloned().collect();
            texts.extend(more.into_iter().filter(|text| said.insert(text.clone())));
        }
        self.fallback_reason = self.fallback_reason.or(more.fallback_reason);
        self.has_default_target |= more.has_default_target;
        self
    }

    pub fn print(&self) -> ExitCode {
        const HOW: &str = "use `--target native`, or `target = \"native\"` in irlens.toml";
        if let Some(reason) = &self.fallback_reason {
            let reason = printable(reason);
            print_note(format!(
                "native code stands in where WebAssembly gives no numbers ({reason}). To choose it, {HOW}"
            ));
        } else if self.has_default_target {
            print_note(format!("no target is named, so this is WebAssembly. To measure your own build, {HOW}"));
        }
        self.warnings.iter().for_each(print_warning);
        without_repeated_advice(&self.errors).into_iter().for_each(print_error);
        if self.errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::from(FAILURE) }
    }
}

/// Advice follows an error's first line. Of the errors that share it, only the last keeps it, which stays on the screen.
fn without_repeated_advice(errors: &[String]) -> Vec<&str> {
    let (mut shortened, mut given) = (Vec::new(), HashSet::new());
    for error in errors.iter().rev() {
        match error.split_once('\n') {
            Some((first_line, advice)) if !given.insert(advice) => shortened.push(first_line),
            _ => shortened.push(error),
        }
    }
    shortened.reverse();
    shortened
}
