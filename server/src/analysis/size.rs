//! Reads a linked file for its size.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::debug_file;
use super::gzip::gzip_size;
use super::input_files::{InputKind, cannot_read};
use super::reasons::Reasons;
use crate::base::panics::contain;
use crate::code::{self, BinaryFile, CodeKind, Inventory};

pub struct LinkedFile {
    pub bytes: u64,
    pub inventory: Inventory,
    /// Such as why its debug file is not used.
    pub warnings: Vec<String>,
    file: BinaryFile,
    /// What stood for the root of the file system, if it was built in a copy of the project.
    copy_root: Option<PathBuf>,
}

impl LinkedFile {
    pub fn read(path: &Path) -> Result<Self, String> {
        if path.is_dir() || InputKind::of_named(path)? != InputKind::Binary {
            return Err(
                "it is no linked file; build the project, and name the module or the program that you ship".to_owned()
            );
        }
        let bytes = Arc::new(std::fs::read(path).map_err(|error| cannot_read(&error))?);
        let file = debug_file::find_unrecorded(path, Arc::clone(&bytes));
        let inventory = contain(|| code::inventory(&file)).map_err(|panic| panic.to_string())??;
        let warnings = Vec::from_iter(file.warning.clone());
        Ok(Self { bytes: bytes.len() as u64, inventory, warnings, file, copy_root: None })
    }

    /// Compresses the whole file, which takes as long as its inventory did.
    pub fn gzip_bytes(&self) -> u64 {
        gzip_size(&self.file.bytes)
    }

    /// Reads all the code again, to find what refers to what.
    pub fn reasons(&self) -> Result<Reasons, String> {
        contain(|| Reasons::new(self.file.clone(), self.copy_root.clone())).map_err(|panic| panic.to_string())?
    }

    /// A build may end in a file that has a size and nothing else that irlens can read, such as a raw image.
    pub(super) fn read_any(path: &Path) -> Result<Self, String> {
        Self::read(path).or_else(|cause| {
            let bytes = Arc::new(std::fs::read(path).map_err(|error| cannot_read(&error))?);
            let (length, warnings) = (bytes.len() as u64, vec![format!("only its size is known: {cause}")]);
            let inventory = Inventory::of_unknown_format(length);
            Ok(Self { bytes: length, inventory, warnings, file: BinaryFile::from(&bytes), copy_root: None })
        })
    }

    pub fn code(&self) -> Option<CodeKind> {
        code::linked_code(&self.file.bytes)
    }

    /// Leads the places in its debug information from a copy of the project back to the user's files.
    pub(super) fn leave_copy(&mut self, copy_root: &Path) {
        self.copy_root = Some(copy_root.to_owned());
        for file in self.inventory.owners.iter_mut().filter_map(|owner| owner.file.as_mut()) {
            *file = original_of(file, copy_root);
        }
    }
}

pub(super) fn original_of(file: &Arc<Path>, copy_root: &Path) -> Arc<Path> {
    match (file.strip_prefix(copy_root), copy_root.ancestors().last()) {
        (Ok(rest), Some(root)) => root.join(rest).into(),
        _ => Arc::clone(file),
    }
}
