//! Which target a source file is compiled for, as far as that can be told before a build.

use std::path::Path;

use super::error::BuildError;
use super::{Settings, Toolchains};
use crate::base::cancel::Cancel;
use crate::base::paths::{folder_of, in_real_folder};
use crate::config::{Config, Target};
use crate::inputs::Recorder;
use crate::language::Driver;
use crate::model::TargetOrigin;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ChosenTarget {
    pub target: Target,
    pub origin: TargetOrigin,
}

/// A compiler, as set up for a target.
pub struct TargetCompiler {
    /// Such as `gcc 12.2.0`.
    pub compiler: String,
    pub triple: String,
}

impl ChosenTarget {
    /// Native code, in the place of WebAssembly that gives no numbers.
    pub fn fallback(reason: String) -> ChosenTarget {
        ChosenTarget { target: Target::Native, origin: TargetOrigin::Fallback { reason } }
    }
}

impl Toolchains {
    /// The target that is named for a file, and otherwise WebAssembly. May start cargo.
    pub fn target_for(&self, source: &Path, recorder: &Recorder, cancel: &Cancel) -> Result<ChosenTarget, BuildError> {
        let source = in_real_folder(source);
        let folder = folder_of(&source);
        if let Some(target) = self.settings.named_target(folder, recorder)? {
            return Ok(ChosenTarget { target, origin: TargetOrigin::Named });
        }
        let is_meant = self.sign_of_wasm(&source, recorder, cancel)?.is_some();
        let origin = if is_meant { TargetOrigin::MeantForWasm } else { TargetOrigin::Default };
        Ok(ChosenTarget { target: Target::Wasm, origin })
    }

    /// What shows that a file's project is meant for WebAssembly, if anything does.
    pub fn sign_of_wasm(
        &self,
        source: &Path,
        recorder: &Recorder,
        cancel: &Cancel,
    ) -> Result<Option<&'static str>, BuildError> {
        self.with_job(folder_of(source), &Target::Wasm, recorder, cancel, |job| {
            if job.config.clang.target.is_some() || job.config.cargo.target.is_some() {
                return Ok(Some("irlens.toml names a WebAssembly target"));
            }
            if Driver::of_file(source) == Some(Driver::Cargo) {
                return self.rust.sign_of_wasm(source, job);
            }
            let is_meant = self.clang.is_meant_for_wasm(source, job)?;
            Ok(is_meant.then_some("irlens.toml or the compile database names a WebAssembly compiler or target"))
        })
    }

    /// What would compile a file, which need not exist.
    pub fn compiler_for(
        &self,
        source: &Path,
        target: &Target,
        recorder: &Recorder,
        cancel: &Cancel,
    ) -> Result<TargetCompiler, BuildError> {
        self.with_job(folder_of(source), target, recorder, cancel, |job| match Driver::of_file(source) {
            Some(Driver::Cargo) => self.rust.describe(source, job),
            Some(Driver::Clang) | None => self.clang.describe(source, job),
        })
    }
}

impl Settings {
    /// That of these settings, else that of `irlens.toml`. The working tree chooses for a checkout too, since
    /// the builds of two targets cannot be compared.
    pub fn named_target(&self, folder: &Path, recorder: &Recorder) -> Result<Option<Target>, BuildError> {
        if self.target.is_some() {
            return Ok(self.target.clone());
        }
        let folder = self.relocation.as_ref().map_or_else(|| folder.to_owned(), |moved| moved.to_original(folder));
        Ok(Config::of_folder(&folder, recorder)?.target.clone())
    }
}
