//! Reads a linked file for its size.

use std::path::Path;
use std::sync::Arc;

use super::debug_file;
use super::gzip::gzip_size;
use super::input_files::{InputKind, cannot_read};
use super::reasons::Reasons;
use crate::base::panics::contain;
use crate::code::{self, BinaryFile, Inventory};

pub struct LinkedFile {
    pub bytes: u64,
    pub gzip_bytes: u64,
    pub inventory: Inventory,
    /// Such as why its debug file is not used.
    pub warnings: Vec<String>,
    file: BinaryFile,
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
        let (gzip_bytes, inventory) = rayon::join(|| gzip_size(&bytes), || contain(|| code::inventory(&file)));
        let inventory = inventory.map_err(|panic| panic.to_string())??;
        let warnings = Vec::from_iter(file.warning.clone());
        Ok(Self { bytes: bytes.len() as u64, gzip_bytes, inventory, warnings, file })
    }

    /// Reads all the code again, to find what refers to what.
    pub fn reasons(&self) -> Result<Reasons, String> {
        contain(|| Reasons::new(self.file.clone())).map_err(|panic| panic.to_string())?
    }
}
