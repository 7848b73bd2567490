//! The result of a compile, and what it was made from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::PartialCrate;
use super::cache::Record;
use crate::base::digest::Digest;
use crate::base::paths::real_path;
use crate::inputs::{Aspect, Input, Inputs};

pub struct Build {
    /// A WebAssembly object, or an archive of them such as an rlib.
    pub output: Vec<u8>,
    pub info: BuildInfo,
    /// Sources, headers, manifests, settings and the compiler.
    pub inputs: Arc<Inputs>,
    sources: BTreeMap<PathBuf, Digest>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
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
    #[serde(default)]
    pub stub_calls: Vec<StubCall>,
    /// Of the real build of a Rust unit.
    #[serde(default)]
    pub cfg: Option<Cfg>,
    /// How long the compiler ran, without the builds of dependencies.
    #[serde(default)]
    pub compile_time: Duration,
}

/// What conditional compilation came to in a crate.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cfg {
    /// As rustc prints them, such as `unix` and `feature="simd"`.
    pub options: Vec<String>,
    /// The real paths of the files that rustc read. A build's sources have those of its dependencies too, and all
    /// that a build script may have read.
    pub files: BTreeSet<PathBuf>,
}

/// A call of a part of the standard library that does nothing, or only fails, on the target.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StubCall {
    /// A real path.
    pub file: PathBuf,
    /// The last part of the calling function's name, and the line of that name, counted from 1.
    pub caller: String,
    pub line: u32,
    /// Such as `std::env::args`.
    pub callee: String,
}

impl Build {
    /// The real paths of the user's files that went into the build.
    pub fn sources(&self) -> impl Iterator<Item = &Path> {
        self.sources.keys().map(PathBuf::as_path)
    }

    pub fn has_read(&self, path: &Path) -> bool {
        self.sources.contains_key(&real_path(path))
    }

    /// Whether this is the content that the compiler saw at a real path, a byte-order mark aside.
    pub fn has_compiled(&self, real_path: &Path, content: Option<&[u8]>) -> bool {
        self.sources.get(real_path) == Some(&content.map_or(Digest::ABSENT, Digest::of))
    }

    /// It has no inputs, since it is used only once.
    pub(super) fn of_partial_crate(record: Record<BuildInfo>, partial: &PartialCrate) -> Build {
        let sources = partial.files.iter().map(|file| (file.path.clone(), Digest::of(&file.content))).collect();
        Build { output: record.bytes, info: record.value, inputs: Arc::default(), sources }
    }

    pub(super) fn new(record: Record<BuildInfo>, inputs: Arc<Inputs>) -> Build {
        let mut sources = BTreeMap::new();
        for (input, digest) in inputs.all() {
            if let Input::Path(path, Aspect::Source) = input {
                sources.insert(path.clone(), digest);
            }
        }
        Build { output: record.bytes, info: record.value, inputs, sources }
    }
}
