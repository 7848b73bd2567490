//! The sizes of a file that a project ships, for `irlens size` and for comparisons.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::{SizeBy, SizedFile};
use crate::analysis::{Detail, LinkedFile, ShippedFile};
use crate::code::FunctionName;
use crate::compare::{Breakdown, FileSize, SizeShare};
use crate::report::Paths;

/// The file as it was before a step that drops the names.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SizedBefore {
    /// The step's program, such as `wasm-opt`. Null if the linker drops the names.
    pub step: Option<String>,
    #[serde(skip)]
    pub note: String,
    #[serde(flatten)]
    pub file: SizedFile,
}

impl SizedFile {
    pub fn of_shipped(shipped: &ShippedFile, by: SizeBy, paths: &Paths) -> Self {
        let path = paths.show(&shipped.path);
        let mut sized = Self::new(path.clone(), &shipped.file, by, paths);
        sized.target.clone_from(&shipped.triple);
        // Sections need no names, so those of the shipped file say most, if it has any.
        let has_own_rows = by == SizeBy::Section && shipped.file.code().is_some();
        if let Some(before) = shipped.before.as_ref().filter(|_| !has_own_rows) {
            let file = Self::new(path, &before.file, by, paths);
            sized.flash_bytes = sized.flash_bytes.or(file.flash_bytes);
            sized.ram_bytes = sized.ram_bytes.or(file.ram_bytes);
            sized.before = Some(Box::new(SizedBefore { step: before.step.clone(), note: before.note(), file }));
        }
        sized
    }

    /// `shipped` is what it was made from.
    pub fn add_gzip_bytes(&mut self, shipped: &ShippedFile) {
        self.gzip_bytes = shipped.file.gzip_bytes();
        if let Some((sized, before)) = self.before.as_mut().zip(shipped.before.as_ref()) {
            sized.file.gzip_bytes = before.file.gzip_bytes();
        }
    }

    /// The file whose items have names.
    pub fn breakdown(&self) -> &Self {
        self.before.as_ref().map_or(self, |before| &before.file)
    }
}

/// It has a breakdown only with [`Detail::Owners`].
pub fn file_size(shipped: &ShippedFile, detail: Detail, paths: &Paths) -> FileSize {
    let named = shipped.breakdown();
    let memory = shipped.file.inventory.memory.or(named.inventory.memory);
    let step = |step: &Option<String>| step.clone().unwrap_or_else(|| "the link's stripping".to_owned());
    FileSize {
        path: paths.show(&shipped.path),
        code: named.code(),
        bytes: shipped.file.bytes,
        gzip_bytes: shipped.file.gzip_bytes(),
        flash_bytes: memory.map(|memory| memory.flash_bytes),
        ram_bytes: memory.map(|memory| memory.ram_bytes),
        breakdown: (detail == Detail::Owners).then(|| Breakdown {
            bytes: named.bytes,
            before: shipped.before.as_ref().map(|before| step(&before.step)),
            crates: shares(named, SizeBy::Crate, paths),
            symbols: shares(named, SizeBy::Symbol, paths),
        }),
    }
}

/// Without the parts of names that change from build to build. So several may have one name.
fn shares(file: &LinkedFile, by: SizeBy, paths: &Paths) -> Vec<SizeShare> {
    // Compilers number the private symbols that would otherwise clash, as link-time optimisation does.
    static NUMBERING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"((\.llvm)?\.\d+| \[clone (\.llvm)?\.\d+\])+$").expect("a valid pattern"));
    let mut shares = Vec::new();
    for item in SizedFile::new(String::new(), file, by, paths).items {
        // One new function shifts the indices of all that follow it.
        let is_index = FunctionName::index_in(&item.name).is_some();
        let name = if is_index {
            "[functions without names]".to_owned()
        } else {
            NUMBERING.replace(&item.name, "").into_owned()
        };
        shares.push(SizeShare { name, kind: item.kind, bytes: item.bytes });
    }
    shares
}
