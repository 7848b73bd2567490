//! The sizes of the linked files in a diff.

use std::path::{Path, PathBuf};
use std::slice;
use std::sync::Arc;

use super::Arguments;
use crate::analysis::{Detail, ShippedFile};
use crate::cli::inputs::{Messages, working_paths};
use crate::cli::shipping::{Linker, Shipped, is_binary};
use crate::code;
use crate::compare::{Both, FileChange, FileSize, pair_files};
use crate::toolchain::Fallback;

/// Links both sides. There are no changes if a side fails, since its files would seem to be new or gone.
pub fn link_and_compare(arguments: &Arguments) -> anyhow::Result<(Vec<FileChange>, Messages)> {
    let mut linker = Linker::new(arguments.target.clone(), Fallback::Allowed, Detail::Owners)?;
    let mut sides = ship_both(&linker, arguments);
    if hides_broken_build(&sides.old, &sides.new) || hides_broken_build(&sides.new, &sides.old) {
        linker = Linker::new(arguments.target.clone(), Fallback::Never, Detail::Owners)?;
        sides = ship_both(&linker, arguments);
    }
    let (old, new) = (linker.sizes(&sides.old), linker.sizes(&sides.new));
    let messages = sides.old.messages.and(sides.new.messages);
    let changes = if messages.errors.is_empty() { changes(&old, &new) } else { Vec::new() };
    Ok((changes, messages))
}

/// Whether no linked file is named.
pub fn are_projects(arguments: &Arguments) -> bool {
    !arguments.paths.iter().any(|path| is_binary(path))
}

/// Only the sizes, if OLD and NEW are linked files.
pub fn compare_named_files(arguments: &Arguments) -> anyhow::Result<Option<Vec<FileChange>>> {
    let (None, [old, new]) = (&arguments.base, &arguments.paths[..]) else { return Ok(None) };
    let paths = working_paths()?;
    let size_of = |path: &Path| {
        let bytes = Arc::new(is_binary(path).then(|| std::fs::read(path).ok())??);
        let code = Some(code::linked_code(&bytes)?);
        Some(FileSize { path: paths.show(path), code, bytes: bytes.len() as u64, ..FileSize::default() })
    };
    Ok(size_of(old).zip(size_of(new)).map(|(old, new)| changes(&[old], &[new])))
}

fn changes(old: &[FileSize], new: &[FileSize]) -> Vec<FileChange> {
    pair_files(old, new).into_iter().map(FileChange::new).collect()
}

fn ship_both(linker: &Linker, arguments: &Arguments) -> Both<Shipped> {
    let Some(base) = &arguments.base else {
        let side = |position: usize| linker.ship(slice::from_ref(&arguments.paths[position]));
        return Both { old: side(0), new: side(1) };
    };
    let mut paths = if arguments.paths.is_empty() { vec![PathBuf::from(".")] } else { arguments.paths.clone() };
    let old = linker.ship_revision(base, &paths);
    // What is named may have been deleted since.
    paths.retain(|path| path.exists());
    Both { old, new: linker.ship(&paths) }
}

/// Whether native code stands in on `side`, although the other side links for WebAssembly.
fn hides_broken_build(side: &Shipped, other: &Shipped) -> bool {
    let is_wasm = |file: &ShippedFile| file.breakdown().code().is_some_and(|code| code.is_wasm());
    side.messages.fallback_reason.is_some() && other.files.iter().any(is_wasm)
}
