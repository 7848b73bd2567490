//! Finds the files to measure.

use std::collections::HashSet;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use crate::base::paths::{folder_of, real_path};
use crate::base::text::Text;
use crate::code;
use crate::code::wasm::Binary;
use crate::config::Config;
use crate::debuginfo::archive;
use crate::inputs::{Checker, Recorder, is_foreign};
use crate::language::LanguageEntry;

/// Offsets in a module are 32 bits wide, and no engine loads a larger one.
const MAX_WEBASSEMBLY_BYTES: u64 = 1 << 30;
/// A linked program with its debug information can be this large. It is read into memory whole.
const MAX_NATIVE_BYTES: u64 = 4 << 30;
/// The start of a file that tells its format.
const MAGIC_BYTES: u64 = 64;
/// A syntax tree takes some fifty times the memory of its text.
const MAX_SOURCE_BYTES: u64 = 64 << 20;

pub struct InputFile {
    /// As it was named, or below the folder that was.
    pub path: PathBuf,
    /// Or why it cannot be measured.
    pub kind: Result<InputKind, String>,
    /// By itself, rather than found below a folder.
    pub is_named: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    Wat,
    Binary,
    /// Rust, C or C++.
    Source,
}

impl InputKind {
    /// The kinds that are picked up below a folder.
    pub fn from_extension(path: &Path) -> Option<Self> {
        if path.extension()?.eq_ignore_ascii_case("wasm") {
            return Some(Self::Binary);
        }
        LanguageEntry::of_file(path, "").map(Self::of_language)
    }

    pub fn of_language(entry: &LanguageEntry) -> Self {
        if entry.language().is_some() { Self::Source } else { Self::Wat }
    }

    pub fn check_size(self, bytes: u64) -> Result<Self, String> {
        match self {
            Self::Wat | Self::Binary => within(bytes, MAX_WEBASSEMBLY_BYTES, "WebAssembly")?,
            Self::Source => within(bytes, MAX_SOURCE_BYTES, "a source file")?,
        }
        Ok(self)
    }

    /// A file that cannot be found says so when it is read.
    pub fn check_size_of(self, path: &Path) -> Result<Self, String> {
        let bytes = path.metadata().map_or(0, |metadata| metadata.len());
        let is_native = |magic: Vec<u8>| code::is_object(&magic) && !magic.starts_with(Binary::MAGIC);
        if self == Self::Binary && bytes > MAX_WEBASSEMBLY_BYTES && magic_of(path).is_ok_and(is_native) {
            return within(bytes, MAX_NATIVE_BYTES, "machine code").map(|()| self);
        }
        self.check_size(bytes)
    }

    /// A file that is named may have any other extension, if it is a binary or an archive.
    pub fn of_named(path: &Path) -> Result<Self, String> {
        if let Some(kind) = Self::from_extension(path) {
            return kind.check_size_of(path);
        }
        let magic = magic_of(path).map_err(|error| cannot_read(&error))?;
        if code::is_object(&magic) || archive::is_archive(&magic) {
            return Self::Binary.check_size_of(path);
        }
        if archive::is_bitcode(&magic) {
            return Err(
                "it is LLVM bitcode, which is not compiled yet; build without link-time optimisation".to_owned()
            );
        }
        Err("not WebAssembly, Rust, C or C++ by its extension, and no object, archive or program by its content. \
            Name such a file, or the project's folder"
            .to_owned())
    }
}

pub(super) fn magic_of(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut magic = Vec::new();
    File::open(path)?.take(MAGIC_BYTES).read_to_end(&mut magic)?;
    Ok(magic)
}

fn within(bytes: u64, limit: u64, noun: &str) -> Result<(), String> {
    if bytes > limit {
        return Err(format!(
            "too large: it has {bytes} bytes, and the limit for {noun} is {} MiB; split it, or list it under `exclude` in irlens.toml",
            limit >> 20
        ));
    }
    Ok(())
}

/// Each file once, in the order of `paths` and then by name.
pub fn find_inputs(paths: &[PathBuf]) -> Vec<InputFile> {
    let mut inputs = Vec::new();
    for path in paths {
        if path.is_dir() {
            inputs.extend(walk(path));
        } else {
            inputs.push(InputFile { path: path.clone(), kind: InputKind::of_named(path), is_named: true });
        }
    }
    let mut seen = HashSet::new();
    inputs.retain(|input| seen.insert(dunce::canonicalize(&input.path).unwrap_or_else(|_| input.path.clone())));
    inputs
}

/// Whether the `irlens.toml` above an absolute path leaves it out. A faulty one is reported where it is built with.
pub fn is_excluded(path: &Path, checker: &Checker) -> bool {
    let config = Recorder::record(checker, |recorder| Config::of_folder(folder_of(path), recorder)).value;
    config.is_ok_and(|config| config.excludes(path))
}

/// Whether an editor's buffer holds other text than its file, or has no file.
pub fn differs_from_file(buffer: &str, path: &Path) -> bool {
    // Reading a pipe would wait for ever.
    !path.is_file()
        || std::fs::read(path).map_or(true, |saved| Text::decode(&saved).as_str() != Text::without_mark(buffer))
}

pub fn cannot_read(error: &std::io::Error) -> String {
    match error.kind() {
        ErrorKind::NotFound => "cannot read it: there is no such file or folder; check the path".to_owned(),
        ErrorKind::PermissionDenied => "cannot read it: permission is denied; check its owner and its mode".to_owned(),
        _ => format!("cannot read it: {error}"),
    }
}

/// Links to files count. Links to folders are not followed, so no loop can arise.
fn walk(folder: &Path) -> impl Iterator<Item = InputFile> {
    let mut builder = WalkBuilder::new(folder);
    builder.hidden(false).ignore(false).require_git(false).sort_by_file_name(Ord::cmp);
    let (named, real, checker) = (folder.to_owned(), real_path(folder), Checker::of_saved_files());
    // Naming a folder that is excluded asks for all of it.
    let may_exclude = !is_excluded(&real, &checker);
    builder.filter_entry(move |entry| {
        let path = real.join(entry.path().strip_prefix(&named).unwrap_or(entry.path()));
        !(is_left_out(entry) || may_exclude && is_excluded(&path, &checker))
    });
    builder.build().filter_map(|entry| match entry {
        Ok(entry) => {
            let kind = InputKind::from_extension(entry.path())?;
            // A pipe would block the read, but a dangling link is worth its message.
            let kind = match entry.path().metadata() {
                Ok(metadata) if !metadata.is_file() => return None,
                Ok(metadata) => kind.check_size(metadata.len()),
                Err(_) => Ok(kind),
            };
            Some(InputFile { path: entry.into_path(), kind, is_named: false })
        }
        Err(ignore::Error::WithPath { path, err }) => {
            Some(InputFile { path, kind: Err(cannot_read(err.io_error()?)), is_named: false })
        }
        Err(_) => None,
    })
}

fn is_left_out(entry: &DirEntry) -> bool {
    // CMake keeps the programs with which it tests the compiler in `CMakeFiles`.
    if entry.file_name() == ".git" || entry.file_name() == "CMakeFiles" {
        return true;
    }
    entry.file_type().is_some_and(|kind| kind.is_dir()) && is_foreign(entry.path())
}
