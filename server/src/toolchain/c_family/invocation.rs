//! How one unit is compiled.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::compiler::Compiler;
use super::{Language, flags};
use crate::base::paths::real_path;
use crate::toolchain::Relocation;
use crate::toolchain::build::BuildInfo;

/// All that decides the output, apart from the content of files.
#[derive(Debug, Clone)]
pub struct Invocation {
    pub compiler: Arc<Compiler>,
    pub language: Language,
    pub mode: Mode,
    /// Its flags come first.
    pub listed: Option<ListedCommand>,
    pub flags: Vec<String>,
    /// Where the relative paths among `flags` start.
    pub folder: PathBuf,
    pub root: PathBuf,
    /// Set if the paths among the flags are those of the working tree, and stand for those of a checkout.
    pub relocation: Option<Relocation>,
    /// Why the code may differ from that of the program that ships.
    pub note: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// For WASI, and with the host's headers where WASI's do not suffice.
    Wasm,
    /// By a clang that stands in for the project's compiler.
    ThroughClang,
    /// By the project's compiler.
    Own,
}

/// A command of the compile database, less what irlens must not pass on.
#[derive(Debug, Clone)]
pub struct ListedCommand {
    pub flags: Vec<String>,
    /// The real path of the folder that it runs in.
    pub folder: PathBuf,
    /// The root as the command spells it, which is what `__FILE__` gives.
    pub input: Option<PathBuf>,
}

pub struct FlagGroup<'a> {
    pub flags: &'a [String],
    /// Where their relative paths start.
    pub folder: &'a Path,
}

/// A target, and the library headers that go with it.
pub struct Platform {
    pub target: String,
    /// Unless the user's flags choose the target.
    pub target_flag: Option<String>,
    /// These follow the user's flags.
    pub flags: Vec<String>,
    pub system_folders: Vec<PathBuf>,
    pub note: Option<String>,
}

impl Invocation {
    pub fn flag_groups(&self) -> Vec<FlagGroup<'_>> {
        let listed = self.listed.iter().map(|listed| FlagGroup { flags: &listed.flags, folder: &listed.folder });
        listed.chain([FlagGroup { flags: &self.flags, folder: &self.folder }]).collect()
    }

    pub fn all_flags(&self) -> Vec<String> {
        self.flag_groups().iter().flat_map(|group| group.flags).cloned().collect()
    }

    /// Where the user would run the compiler.
    pub fn working_folder(&self) -> &Path {
        self.listed.as_ref().map_or(&self.folder, |listed| &listed.folder)
    }

    /// The compiler's own.
    pub fn platform(&self) -> Platform {
        let target = self.compiler.target.clone();
        let is_wasm = self.mode == Mode::Wasm;
        Platform {
            target_flag: is_wasm.then(|| format!("--target={target}")),
            target,
            // A plain `-g` gives CodeView for Windows, and whichever version the compiler prefers elsewhere.
            flags: vec![if is_wasm { "-g" } else { "-gdwarf-4" }.to_owned()],
            system_folders: with_real_paths(&self.compiler.system_folders),
            note: self.note.clone(),
        }
    }

    /// `scratch` is gone after the compile, so the flags that name it are left out.
    pub fn info(&self, platform: &Platform, scratch: &Path) -> BuildInfo {
        let flags = self.all_flags();
        let mut command = vec![self.compiler.path.display().to_string()];
        command.extend(self.compiler.subcommand.iter().cloned());
        command.extend(platform.arguments(&flags));
        command.retain(|argument| !argument.contains(&*scratch.to_string_lossy()));
        command.extend(["-c", "-x", self.language.name(), &self.root.to_string_lossy()].map(String::from));
        BuildInfo {
            compiler: self.compiler.name(),
            target: platform.target.clone(),
            optimization: flags::optimization(&flags).to_owned(),
            command,
            rustc_flags: Vec::new(),
            note: platform.note.clone(),
            stub_calls: Vec::new(),
            cfg: None,
            compile_time: Duration::ZERO,
        }
    }
}

impl Platform {
    pub fn arguments(&self, users_flags: &[String]) -> Vec<String> {
        self.target_flag.iter().chain(users_flags).chain(&self.flags).cloned().collect()
    }

    pub fn owns(&self, file: &Path) -> bool {
        self.system_folders.iter().any(|folder| file.starts_with(folder))
    }
}

/// A compiler spells a library header now with and now without the `..` and links of its folder.
pub fn with_real_paths(folders: &[PathBuf]) -> Vec<PathBuf> {
    folders.iter().flat_map(|folder| [folder.clone(), real_path(folder)]).collect()
}
