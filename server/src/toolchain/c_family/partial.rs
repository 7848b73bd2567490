//! Compiling a text with bodies cut out, and precompiling the headers that it starts with.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::compile::{Compile, Kept};
use super::compiler::Family;
use super::invocation::{Invocation, Mode};
use super::stage::Stage;
use super::{Driver, Language};
use crate::base::cancel::Cancel;
use crate::base::paths::folder_of;
use crate::inputs::{Aspect, Checker, Inputs, Recorder};
use crate::toolchain::cache::LockedFolder;
use crate::toolchain::error::BuildError;
use crate::toolchain::{Build, Job, Toolchains, Unit, Variant};

/// A C or C++ unit, to be compiled as its last real build was.
#[derive(Clone, Copy)]
pub struct PartialUnit<'a> {
    pub unit: &'a Unit,
    /// That build's note, which tells whose headers it ended up with.
    pub note: Option<&'a str>,
}

/// Precompiled headers, made from saved files. No other build can use or replace them until this is dropped.
pub struct Preamble {
    folder: LockedFolder,
    inputs: Arc<Inputs>,
}

/// What came of precompiling. A failure is kept too, or every keystroke would pay for it again.
#[derive(Serialize, Deserialize)]
struct Attempt {
    has_succeeded: bool,
    inputs: Arc<Inputs>,
}

const HEADER: &str = "preamble.h";
/// gcc looks for this name, and clang is told it.
const PRECOMPILED: &str = "preamble.h.gch";
const ATTEMPT: &str = "attempt.json";

impl Toolchains {
    /// Precompiles some directives for a C++ unit, unless the cache has them. `None` for C, whose headers take
    /// little time, and if they do not compile.
    pub fn preamble(
        &self,
        partial: PartialUnit,
        directives: &str,
        cancel: &Cancel,
    ) -> Result<Option<Preamble>, BuildError> {
        let Unit { root, chosen, .. } = partial.unit;
        Recorder::unrecorded(|recorder| {
            self.with_job(folder_of(root), &chosen.target, recorder, cancel, |job| {
                self.clang.partial_invocation(root, job)?.preamble(directives, partial.note, job)
            })
        })
    }

    /// Compiles the recorder's buffers in one run, and stores nothing. For the standalone variant, the text itself
    /// must mark the functions that are to be kept.
    pub fn compile_cut_text(
        &self,
        partial: PartialUnit,
        variant: Variant,
        preamble: Option<&Preamble>,
        recorder: &Recorder,
        cancel: &Cancel,
    ) -> Result<Build, BuildError> {
        let Unit { root, chosen, .. } = partial.unit;
        let compiled = recorder.part(|recorder| {
            self.with_job(folder_of(root), &chosen.target, recorder, cancel, |job| {
                let mut invocation = self.clang.partial_invocation(root, job)?;
                if variant == Variant::Standalone {
                    invocation.add_standalone_flags();
                }
                let mut stage = Stage::new(&invocation, job)?;
                if let Some(preamble) = preamble {
                    stage.flags.splice(0..0, preamble.flags(invocation.compiler.family));
                }
                let platform = invocation.platform_of(partial.note, &stage, job)?;
                Compile { invocation: &invocation, platform: &platform, stage: &stage, job }.object(Kept::Nothing)
            })
        });
        Ok(Build::new(compiled.value?, compiled.inputs))
    }
}

impl Driver {
    /// It is lenient from the start, to spare a second run.
    fn partial_invocation(&self, root: &Path, job: &Job) -> Result<Invocation, BuildError> {
        let mut invocation = self.invocation(root, job)?;
        if invocation.mode != Mode::Own {
            invocation.flags.push("-Wno-everything".to_owned());
        }
        Ok(invocation)
    }
}

impl Invocation {
    fn add_standalone_flags(&mut self) {
        if self.compiler.family == Family::Gcc {
            self.flags.push("-fno-ipa-icf".to_owned());
        }
        // By the rules of C99, a function that is only `inline` never has a body.
        if self.language == Language::C {
            self.flags.push("-fgnu89-inline".to_owned());
        }
    }

    /// The job must see no buffers.
    fn preamble(&self, directives: &str, note: Option<&str>, job: &Job) -> Result<Option<Preamble>, BuildError> {
        if self.language != Language::Cpp {
            return Ok(None);
        }
        let folder = job.cache.lock(&("preamble", self, note, directives), job.cancel)?;
        let stored = fs::read(folder.path.join(ATTEMPT)).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let attempt = match stored.filter(|stored: &Attempt| job.inputs.checker().is_current(&stored.inputs)) {
            Some(stored) => stored,
            None => self.attempt_preamble(directives, note, &folder, job)?,
        };
        Ok(attempt.has_succeeded.then_some(Preamble { folder, inputs: attempt.inputs }))
    }

    fn attempt_preamble(
        &self,
        directives: &str,
        note: Option<&str>,
        folder: &LockedFolder,
        job: &Job,
    ) -> Result<Attempt, BuildError> {
        let unusable = |error| job.cache.unusable(error);
        // Whatever cuts this short must not leave the old record beside a new file.
        _ = fs::remove_file(folder.path.join(ATTEMPT));
        let mut header = Invocation { root: folder.path.join(HEADER), ..self.clone() };
        if let Some(listed) = &mut header.listed {
            listed.input = None;
        }
        fs::write(&header.root, directives).map_err(unusable)?;
        let made = Recorder::record_steadily(job.inputs.checker(), &header.expected_inputs(), |inputs| {
            header.precompile(note, &Job { inputs, ..*job })
        });
        let has_succeeded = match made.value {
            Ok(()) => true,
            Err(BuildError::Failed(_)) => false,
            Err(error) => return Err(error),
        };
        let attempt = Attempt { has_succeeded, inputs: made.inputs };
        let json = serde_json::to_vec(&attempt).map_err(|error| unusable(error.into()))?;
        job.cache.write(&folder.path.join(ATTEMPT), &json).map_err(unusable)?;
        job.cache.measure(folder).map_err(unusable)?;
        Ok(attempt)
    }

    /// Leaves the result beside the root.
    fn precompile(&self, note: Option<&str>, job: &Job) -> Result<(), BuildError> {
        let mut stage = Stage::new(self, job)?;
        stage.arguments = vec!["-x".to_owned(), "c++-header".to_owned(), self.root.display().to_string()];
        let platform = self.platform_of(note, &stage, job)?;
        let action: &[&str] = match self.compiler.family {
            // Templates that the headers use are then instantiated once, and not for every edit.
            Family::Clang => &["-c", "-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"],
            Family::Gcc => &["-c"],
        };
        Compile { invocation: self, platform: &platform, stage: &stage, job }.read_sources(action, PRECOMPILED)?;
        let renamed = fs::rename(stage.folder().join(PRECOMPILED), self.root.with_file_name(PRECOMPILED));
        Ok(renamed.map_err(|error| job.cache.unusable(error))?)
    }
}

impl Preamble {
    /// Whether it holds the file at a real path, so that a change to that file's text would go unseen.
    pub fn has_read(&self, path: &Path) -> bool {
        self.inputs.has(path, Aspect::Source)
    }

    /// Whether no buffer differs from the files that it was made from.
    pub fn is_current(&self, checker: &Checker) -> bool {
        checker.is_current(&self.inputs)
    }

    fn flags(&self, family: Family) -> Vec<String> {
        let path = |name: &str| self.folder.path.join(name).display().to_string();
        match family {
            // Our own record of the inputs decides whether it holds. Clang's would refuse the next scratch folder.
            Family::Clang => ["-Xclang", "-include-pch", "-Xclang", &path(PRECOMPILED), "-Xclang", "-fno-validate-pch"]
                .map(String::from)
                .into(),
            Family::Gcc => vec![format!("-include{}", path(HEADER))],
        }
    }
}
