//! Compiling against WASI's headers, or against the host's where WASI's do not suffice.

use super::named_target;
use crate::toolchain::build::BuildInfo;
use crate::toolchain::c_family::Language;
use crate::toolchain::c_family::compile::{Compile, Kept};
use crate::toolchain::c_family::invocation::{Invocation, Platform, with_real_paths};
use crate::toolchain::c_family::stage::{Stage, write};
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure};
use crate::toolchain::install::{self, Package};
use crate::toolchain::{Callee, Job};

const HOST_NOTE: &str = "approximate: compiled against the host's headers, as WASI's do not suffice";

impl Invocation {
    /// Without the fallback on the host's headers.
    pub(super) fn compile_for_wasi(&self, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        job.cached(&(self, "wasi"), &self.expected_inputs(), |job| self.compile(Kept::Nothing, job))
    }

    /// Likewise, for an object that exports a function whatever its linkage is.
    pub(super) fn compile_exposing(&self, callee: &Callee, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        job.cached(&(self, callee), &self.expected_inputs(), |job| {
            self.leniently(|unit| unit.compile(Kept::Callee(callee), job))
        })
    }

    pub fn compile_with_any_headers(&self, kept: Kept, job: &Job) -> Result<Record<BuildInfo>, BuildError> {
        let stage = Stage::new(self, job)?;
        let compile_for = |platform: &Platform| Compile { invocation: self, platform, stage: &stage, job }.object(kept);
        let wasi = self.platform();
        let first = match compile_for(&wasi) {
            // An error with no place, as when clang is killed, says nothing of the headers.
            Err(BuildError::Failed(failure)) if named_target(job).is_none() && failure.line.is_some() => failure,
            result => return result,
        };
        let host = self.host(&stage, job)?;
        let second = match compile_for(&host) {
            Err(BuildError::Failed(failure)) => failure,
            result => return result,
        };
        // The attempt that came further is the one that met the user's own mistake.
        let progress = |failure: &Failure, platform: &Platform| {
            let is_users = failure.file.as_ref().is_some_and(|file| !platform.owns(file));
            (is_users && !failure.message.ends_with("file not found"), is_users, failure.line)
        };
        let mut failure = if progress(&second, &host) > progress(&first, &wasi) { second } else { first };
        if self.compiler.wasi_headers.is_none() && !progress(&failure, &host).0 {
            let package = if self.language == Language::C { Package::WasiForC } else { Package::WasiForCpp };
            let install = install::command_for(package, Some(&self.compiler.version));
            failure.message += &format!(". WASI's headers are missing. To install them: {install}");
        }
        Err(failure.into())
    }

    /// The one that a compile with this note has ended up with.
    pub fn platform_of(&self, note: Option<&str>, stage: &Stage, job: &Job) -> Result<Platform, BuildError> {
        if note == Some(HOST_NOTE) { self.host(stage, job) } else { Ok(self.platform()) }
    }

    /// Nothing is linked, so the host's declarations serve for what WASI lacks.
    fn host(&self, stage: &Stage, job: &Job) -> Result<Platform, BuildError> {
        let mut folders = self.compiler.host_folders(self.language, job)?;
        // A 64-bit glibc asks for this list of unimplemented functions, and does not ship it.
        let stubs = stage.folder().join("host");
        write(&stubs.join("gnu/stubs-32.h"), "").map_err(|error| job.cache.unusable(error))?;
        folders.push(stubs);
        let mut flags = vec!["-nostdlibinc".to_owned()];
        if cfg!(target_os = "linux") {
            flags.extend(["-D__linux__", "-D__unix__", "-D__regparm__(x)="].map(String::from));
        }
        if self.language == Language::Cpp {
            flags.push("-D_GNU_SOURCE".to_owned());
        }
        flags.extend(folders.iter().map(|folder| format!("-isystem{}", folder.display())));
        flags.push("-g".to_owned());
        let target = "wasm32-unknown-unknown";
        Ok(Platform {
            target: target.to_owned(),
            target_flag: Some(format!("--target={target}")),
            flags,
            system_folders: with_real_paths(&folders),
            note: Some(HOST_NOTE.to_owned()),
        })
    }
}
