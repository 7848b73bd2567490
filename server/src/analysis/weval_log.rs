//! A log of weval on disk, and the one that `irlens.toml` names for a module.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::input_files::cannot_read;
use crate::base::paths::{in_real_folder, real_path};
use crate::base::text::Text;
use crate::code::wasm::details::{Fit, Joined, Logged, ProgramAnalysis, join_log, parse_log};
use crate::config::Config;
use crate::inputs::modified;
use crate::model::{FileAnalysis, Function};

/// A checkout or a copy writes files in any order, and some file systems round their times.
const SAME_MOMENT: Duration = Duration::from_secs(2);

pub struct WevalLog {
    functions: Vec<Logged>,
    written: Option<SystemTime>,
}

/// The log of a function's module, not yet read.
pub struct ConfiguredLog {
    path: PathBuf,
    module: PathBuf,
    /// The best that the function can be, given its unsaved text.
    fit: Fit,
}

/// What a log has to say of one function.
pub struct WevalNote {
    pub log: PathBuf,
    /// Or why the log is of no use.
    pub finding: Result<(Logged, Fit), String>,
}

impl WevalLog {
    pub fn read(path: &Path) -> Result<Self, String> {
        let bytes = fs::read(path).map_err(|error| cannot_read(&error))?;
        let functions = parse_log(Text::decode(&bytes).as_str()).map_err(|error| error.to_string())?;
        Ok(Self { functions, written: modified(path) })
    }

    /// Each program comes with the file that it was read from.
    pub fn join<'p>(&self, modules: &[(&Path, &'p ProgramAnalysis)]) -> Vec<Joined<'p>> {
        let mut joined = join_log(&self.functions, &Vec::from_iter(modules.iter().map(|&(_, program)| program)));
        // Sizes do not show a changed constant, nor a change in the data that weval specialises on.
        let doubt = Fit::Unconfirmed("the sizes fit, but the module was written after the log".to_owned());
        for (_, program) in modules.iter().filter(|(path, _)| self.is_older_than(path)) {
            let own = joined.iter_mut().filter(|function| function.subject.is_some_and(|found| found.is_in(program)));
            own.for_each(|function| function.fit.lower_to(&doubt));
        }
        joined
    }

    fn is_older_than(&self, module: &Path) -> bool {
        let age = modified(module).zip(self.written).and_then(|(module, log)| module.duration_since(log).ok());
        age.is_some_and(|age| age > SAME_MOMENT)
    }
}

impl ConfiguredLog {
    /// `text` is what `file` was made from. A source file's module is the artifact that its numbers come from.
    pub fn find(path: &Path, text: &Text, file: &FileAnalysis, function: &Function) -> Option<Self> {
        // A faulty `irlens.toml` is reported where builds and budgets read it.
        let config = Config::find(&in_real_folder(path)).ok()?;
        let artifact = file.provenance.as_ref().and_then(|provenance| provenance.artifact.as_deref());
        let module = real_path(artifact.unwrap_or(path));
        let log = config.weval.iter().find(|entry| real_path(&entry.module) == module)?.log.clone();
        let fit = if function.is_stale() {
            Fit::Stale("the function has changed".to_owned())
        } else if artifact.is_none() && !text.as_str().is_empty() {
            fit_of_unsaved(path, text, function)
        } else {
            Fit::Current
        };
        Some(Self { path: log, module, fit })
    }

    /// Empty for a function that a sound log does not mention. This builds SSA, which can take a while.
    pub fn notes(&self, file: &FileAnalysis, function: &Function) -> Vec<WevalNote> {
        let note = |finding| WevalNote { log: self.path.clone(), finding };
        // A pipe would block the read.
        if self.path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return vec![note(Err("it is not a file".to_owned()))];
        }
        let log = match WevalLog::read(&self.path) {
            Ok(log) => log,
            Err(fault) => return vec![note(Err(fault))],
        };
        let mut notes = Vec::new();
        for instance in function.instances() {
            let Some(body) = instance.body.wasm() else { continue };
            // A broken function's body is in an older program than its file's.
            let own = body.program.analysis();
            let others =
                file.wasm_programs.iter().map(|program| program.analysis()).filter(|&other| !std::ptr::eq(other, own));
            let programs = [own].into_iter().chain(others.filter(|_| !function.is_stale()));
            let joined = log.join(&Vec::from_iter(programs.map(|program| (self.module.as_path(), program))));
            if let Some(found) = joined.iter().rfind(|found| found.subject == Some(body.subject())) {
                let mut fit = found.fit.clone();
                fit.lower_to(&self.fit);
                notes.push(note(Ok((found.logged, fit))));
            } else if notes.is_empty() {
                // The log may have meant this one, before an edit moved it.
                notes.extend(joined.iter().find_map(|other| match &other.fit {
                    Fit::Stale(cause) => Some(note(Err(format!("it does not fit this module: {cause}")))),
                    _ => None,
                }));
            }
        }
        notes
    }
}

fn fit_of_unsaved(path: &Path, buffer: &Text, function: &Function) -> Fit {
    let saved = fs::read(path).map(|bytes| Text::decode(&bytes)).unwrap_or_default();
    let mut own = function.instances().iter().filter_map(|instance| buffer.as_str().get(instance.text_range.clone()?));
    if saved.as_str() == Text::without_mark(buffer.as_str()) {
        Fit::Current
    } else if own.all(|text| saved.as_str().contains(text)) {
        Fit::Unconfirmed("the module has unsaved changes".to_owned())
    } else {
        Fit::Stale("the function has been edited".to_owned())
    }
}
