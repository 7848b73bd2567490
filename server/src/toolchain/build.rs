//! The result of a compile, and what it was made from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::cache::Record;
use super::inputs::{Digest, Inputs, Places};
use crate::base::overlay::Overlay;
use crate::base::paths::real_path;

pub struct Build {
    /// A WebAssembly object, or an archive of them such as an rlib.
    pub output: Vec<u8>,
    pub info: BuildInfo,
    inputs: Inputs,
    sources: BTreeMap<PathBuf, Digest>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildInfo {
    /// Such as `clang 19.1.7`.
    pub compiler: String,
    pub target: String,
    /// Such as `O2`.
    pub optimization: String,
    /// What a user would type for the same code, without irlens's own plumbing.
    pub command: Vec<String>,
    /// The code generation options that cargo gave rustc, from the profile and `RUSTFLAGS`.
    #[serde(default)]
    pub rustc_flags: Vec<String>,
    /// Why the numbers may differ from those of the program that ships.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Build {
    /// Whether sources, headers, manifests and settings are still what was compiled.
    /// Costs a `stat` for each, and reads only those that changed lately.
    pub fn is_current(&self, overlay: &Overlay) -> bool {
        self.inputs.are_current(overlay)
    }

    pub fn add_places(&self, places: &mut Places) {
        self.inputs.add_places(places);
    }

    /// The real paths of the user's files that went into the build.
    pub fn sources(&self) -> impl Iterator<Item = &Path> {
        self.sources.keys().map(PathBuf::as_path)
    }

    pub fn has_read(&self, path: &Path) -> bool {
        self.sources.contains_key(&real_path(path))
    }

    /// Whether this is the content that the compiler saw, a byte-order mark aside.
    pub fn has_compiled(&self, path: &Path, content: &[u8]) -> bool {
        self.sources.get(&real_path(path)) == Some(&Digest::of(content))
    }

    pub(super) fn new(record: Record<BuildInfo>) -> Build {
        let Record { value, bytes, inputs } = record;
        let sources = inputs.sources().map(|(path, digest)| (real_path(path), digest)).collect();
        Build { output: bytes, info: value, inputs, sources }
    }
}
