//! Reads a linked file for its size.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::debug_file;
use super::gzip::gzip_size;
use super::input_files::{InputKind, cannot_read, magic_of};
use super::reading::read_file;
use super::reasons::Reasons;
use crate::base::panics::contain;
use crate::base::parts::{OpenFile, Parts};
use crate::code::wasm::Binary;
use crate::code::{self, BinaryFile, CodeKind, Inventory};

pub struct LinkedFile {
    pub bytes: u64,
    pub inventory: Inventory,
    /// Such as why its debug file is not used.
    pub warnings: Vec<String>,
    /// `None` for a WebAssembly module that was read a part at a time.
    content: Option<BinaryFile>,
    gzip_bytes: OnceLock<u64>,
    /// What stood for the root of the file system, if it was built in a copy of the project.
    copy_root: Option<PathBuf>,
}

/// What will be asked of a linked file. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Inventory,
    /// Compressing takes as long as the inventory, so the two run side by side.
    GzipSize,
    /// The whole file stays in memory for these.
    Reasons,
}

impl LinkedFile {
    pub fn read(path: &Path, wanted: Wanted) -> Result<Self, String> {
        if path.is_dir() || InputKind::of_named(path)? != InputKind::Binary {
            return Err("it is not a linked file; build the project, and name the module or the program that you ship"
                .to_owned());
        }
        if let Some(file) = Self::read_in_parts(path, wanted) {
            return Ok(file);
        }
        let bytes = Arc::new(read_file(path).map_err(|error| cannot_read(&error))?);
        let content = debug_file::find_unrecorded(path, Arc::clone(&bytes));
        let (inventory, gzip_bytes) = beside_gzip(&*bytes, wanted, || contain(|| code::inventory(&content)));
        let inventory = inventory.map_err(|panic| panic.to_string())??;
        Ok(Self { gzip_bytes, ..Self::in_memory(content, inventory) })
    }

    /// A build may end in a file that has a size and nothing else that irlens can read, such as a raw image.
    pub(super) fn read_any(path: &Path) -> Result<Self, String> {
        Self::read(path, Wanted::Reasons).or_else(|cause| {
            let bytes = Arc::new(read_file(path).map_err(|error| cannot_read(&error))?);
            let file = Self::in_memory(BinaryFile::from(&bytes), Inventory::of_unknown_format(bytes.length()));
            Ok(Self { warnings: vec![format!("only its size is known: {cause}")], ..file })
        })
    }

    /// Nothing if the file has to be read whole, which also tells what is wrong with it.
    fn read_in_parts(path: &Path, wanted: Wanted) -> Option<Self> {
        if wanted == Wanted::Reasons || !is_module(path) {
            return None;
        }
        let file = OpenFile::new(path).ok()?;
        let (inventory, gzip_bytes) = beside_gzip(&file, wanted, || contain(|| code::inventory_on_disk(&file)));
        let inventory = inventory.ok()??;
        let is_complete = file.is_unchanged() && (wanted == Wanted::Inventory || gzip_bytes.get().is_some());
        let (bytes, warnings) = (file.length(), Vec::new());
        is_complete.then_some(Self { bytes, inventory, warnings, content: None, gzip_bytes, copy_root: None })
    }

    fn in_memory(content: BinaryFile, inventory: Inventory) -> Self {
        Self {
            bytes: content.bytes.length(),
            inventory,
            warnings: Vec::from_iter(content.warning.clone()),
            content: Some(content),
            gzip_bytes: OnceLock::new(),
            copy_root: None,
        }
    }

    /// It may be absent if only the inventory was wanted.
    pub fn gzip_bytes(&self) -> Option<u64> {
        // No lock is held meanwhile, since a waiting rayon thread runs other jobs, which may ask too.
        if self.gzip_bytes.get().is_none() {
            _ = self.gzip_bytes.set(gzip_size(&*self.content.as_ref()?.bytes).ok()?);
        }
        self.gzip_bytes.get().copied()
    }

    /// Reads all the code again, to find what refers to what.
    pub fn reasons(&self) -> Result<Reasons, String> {
        let content = self.content.clone().ok_or("it was read only for its size")?;
        contain(|| Reasons::new(content, self.copy_root.clone())).map_err(|panic| panic.to_string())?
    }

    pub fn code(&self) -> Option<CodeKind> {
        match &self.content {
            Some(content) => code::linked_code(&content.bytes),
            None => Some(CodeKind::Wasm),
        }
    }

    /// Leads the places in its debug information from a copy of the project back to the user's files.
    pub(super) fn leave_copy(&mut self, copy_root: &Path) {
        self.copy_root = Some(copy_root.to_owned());
        let Inventory { owners, zeroed, .. } = &mut self.inventory;
        let zeroed_owners = zeroed.iter_mut().flat_map(|zeroed| &mut zeroed.owners);
        for file in owners.iter_mut().chain(zeroed_owners).filter_map(|owner| owner.file.as_mut()) {
            *file = original_of(file, copy_root);
        }
    }
}

fn is_module(path: &Path) -> bool {
    magic_of(path).is_ok_and(|magic| magic.starts_with(Binary::MAGIC))
}

/// Gives the size with gzip too, if just that is wanted. Where the reasons are, it may never be asked for.
///
/// `work` stays on this thread. An allocator keeps what a thread has freed for that thread, and this one goes on.
fn beside_gzip<T>(file: &dyn Parts, wanted: Wanted, work: impl FnOnce() -> T) -> (T, OnceLock<u64>) {
    let gzip_bytes = OnceLock::new();
    let result = rayon::in_place_scope(|scope| {
        if wanted == Wanted::GzipSize {
            scope.spawn(|_| _ = gzip_size(file).map(|bytes| gzip_bytes.set(bytes)));
        }
        work()
    });
    (result, gzip_bytes)
}

pub(super) fn original_of(file: &Arc<Path>, copy_root: &Path) -> Arc<Path> {
    match (file.strip_prefix(copy_root), copy_root.ancestors().last()) {
        (Ok(rest), Some(root)) => root.join(rest).into(),
        _ => Arc::clone(file),
    }
}
