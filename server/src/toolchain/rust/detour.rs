//! Keeps the files that the user's flags make rustc write out of the user's tree.
//!
//! Rustc runs in the mirror, so a relative path leads there anyway. This sends an absolute one there too.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::base::paths::folder_of;
use crate::toolchain::links::below;

#[derive(Serialize, Deserialize)]
pub struct Detour {
    pub projects: Vec<PathBuf>,
    /// It may lie within a project.
    pub cache: PathBuf,
    /// The mirror's stand-in for the root of the file system.
    pub tree: PathBuf,
}

/// The options that can name a file to write. Each may have its value in the next argument.
const OPTIONS: [&str; 5] = ["--emit", "--print", "--codegen", "-C", "-Z"];

impl Detour {
    /// Also makes the folders that the new paths lie in.
    pub fn apply(&self, mut arguments: Vec<String>) -> io::Result<Vec<String>> {
        let mut is_value = false;
        for argument in &mut arguments {
            let names_program = argument.trim_start_matches("-C").starts_with("linker=");
            if !names_program && (is_value || OPTIONS.iter().any(|option| argument.starts_with(option))) {
                *argument = self.redirect_all(argument)?;
            }
            is_value = OPTIONS.contains(&argument.as_str());
        }
        Ok(arguments)
    }

    /// For an argument such as `--emit=asm=PATH,link` or `link-arg=-Map=PATH`.
    fn redirect_all(&self, argument: &str) -> io::Result<String> {
        let mut redirected = String::new();
        let mut rest = argument;
        while let Some(separator) = rest.find(['=', ',']) {
            redirected += &rest[..=separator];
            rest = &rest[separator + 1..];
            let path = Path::new(rest.split(',').next().unwrap_or(rest));
            if self.projects.iter().any(|project| path.starts_with(project)) && !path.starts_with(&self.cache) {
                let copy = below(&self.tree, path);
                fs::create_dir_all(folder_of(&copy))?;
                // The path may be one to read.
                if path.is_file() && !copy.exists() {
                    fs::write(&copy, fs::read(path)?)?;
                }
                redirected += &copy.to_string_lossy();
                rest = &rest[path.as_os_str().len()..];
            }
        }
        Ok(redirected + rest)
    }
}
