//! Why each function and each piece of data is in a linked file.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::size::original_of;
use crate::code::details::Member;
use crate::code::references::{Arrival, Edge, References};
use crate::code::{self, BinaryFile, Body, Owner, Symbols};
use crate::debuginfo::dwarf::SourceLine;

/// The folders in which cargo, rustup and C toolchains keep the sources and the headers of libraries.
const LIBRARY_FOLDERS: [&str; 7] =
    ["/registry/src/", "/git/checkouts/", "/lib/rustlib/", "/usr/include/", "/usr/lib/", "/include/c++/", "sysroot/"];

const NO_FUNCTIONS: &str = "it names no functions, so it may be stripped; name the file as it was before `strip`";

pub struct Reasons {
    /// By node. It is never empty.
    bodies: FxHashMap<usize, Body>,
    copy_root: Option<PathBuf>,
}

impl Reasons {
    pub const NAMELESS_DATA: &str = "[data without a name]";

    pub(super) fn new(file: BinaryFile, copy_root: Option<PathBuf>) -> Result<Self, String> {
        let binary = code::read(file, Symbols::Skip);
        let mut bodies = FxHashMap::default();
        for body in binary.functions.into_iter().filter_map(|function| function.body.ok()) {
            bodies.insert(body.member().node, body);
        }
        let any = bodies.values().next().ok_or(NO_FUNCTIONS)?;
        any.prepare_call_graph();
        match any.member().obstacle_to_references() {
            Some(obstacle) => Err(obstacle.to_owned()),
            None => Ok(Self { bodies, copy_root }),
        }
    }

    pub fn graph(&self) -> &References {
        self.any_member().references()
    }

    pub fn vertex_of(&self, owner: &Owner) -> Option<usize> {
        self.graph().vertex_of(owner)
    }

    pub fn retained_bytes(&self, vertex: usize) -> u64 {
        self.graph().retained_bytes(vertex)
    }

    pub fn arrival(&self, vertex: usize) -> Arrival {
        self.graph().arrival(vertex)
    }

    pub fn name(&self, vertex: usize) -> String {
        if self.graph().is_function(vertex) {
            return self.any_member().other(vertex).name().to_string();
        }
        self.graph().variable(vertex).map_or(Self::NAMELESS_DATA, |variable| &variable.name).to_owned()
    }

    /// The user's own line at which a vertex refers to another. Inlined library code counts for the line of its call.
    pub fn line_of(&self, vertex: usize, edge: Edge) -> Option<SourceLine> {
        if let Some(variable) = self.graph().variable(vertex) {
            let declared = self.in_users_tree(&SourceLine { file: variable.file.clone()?, line: variable.line? });
            return is_users_own(&declared.file).then_some(declared);
        }
        let mut known: FxHashMap<_, bool> = FxHashMap::default();
        let is_own = |line: &SourceLine| {
            *known.entry(line.file.clone()).or_insert_with(|| is_users_own(&self.in_users_tree(line).file))
        };
        self.bodies.get(&vertex)?.source_map()?.innermost(&[edge.offset], is_own)[0]
            .map(|line| self.in_users_tree(line))
    }

    fn in_users_tree(&self, line: &SourceLine) -> SourceLine {
        let file = self.copy_root.as_ref().map_or_else(|| line.file.clone(), |root| original_of(&line.file, root));
        SourceLine { file, line: line.line }
    }

    fn any_member(&self) -> Member<'_> {
        self.bodies.values().next().expect("it is never empty").member()
    }
}

/// The sources of a library that came compiled are not on this machine, or not where it was built.
fn is_users_own(file: &Path) -> bool {
    let spelled = file.to_string_lossy().replace('\\', "/");
    !LIBRARY_FOLDERS.iter().any(|folder| spelled.contains(folder)) && file.is_file()
}
