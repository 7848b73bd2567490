//! Finds the file that a linked program's symbols and debug information were split into.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;

use crate::base::paths::{folder_of, real_path};
use crate::code::{BinaryFile, Bytes, DebugLink};
use crate::inputs::Recorder;

/// `bytes` is the content of `path`. A debug file from another build is refused, since its lines would be wrong.
pub fn find(path: &Path, bytes: Bytes, recorder: &Recorder) -> BinaryFile {
    let mut file = BinaryFile::from(&bytes);
    let Some(link) = DebugLink::of(&bytes) else { return file };
    for candidate in candidates(path, &link) {
        recorder.stamp(&candidate);
        // Reading a pipe would wait for ever. A stripped program may name a debug file that has its own name.
        if !candidate.is_file() || real_path(&candidate) == real_path(path) {
            continue;
        }
        let cause = match std::fs::read(&candidate) {
            Err(error) => error.to_string(),
            Ok(content) => match link.contradiction(&bytes, &content) {
                Some(contradiction) => format!("{contradiction}, so it is from another build"),
                None => return BinaryFile { debug_file: Some(Arc::new(content)), warning: None, ..file },
            },
        };
        file.warning.get_or_insert(format!("the debug file {} is not used: {cause}", candidate.display()));
    }
    BinaryFile { warning: file.warning.take().or_else(|| say_missing(&link)), ..file }
}

/// For a command that reads the file once.
pub fn find_unrecorded(path: &Path, bytes: Bytes) -> BinaryFile {
    Recorder::unrecorded(|recorder| find(path, bytes, recorder))
}

/// Where debuggers look.
fn candidates(path: &Path, link: &DebugLink) -> Vec<PathBuf> {
    let real = real_path(path);
    let folder = folder_of(&real);
    match link {
        DebugLink::Wasm { url } => {
            let named = PathBuf::from(&*percent_decode_str(url.trim_start_matches("file://")).decode_utf8_lossy());
            // Nothing is fetched, but a build often leaves the file that it will publish beside the module.
            let beside = folder.join(named.file_name().unwrap_or_default());
            if is_remote(url) { vec![beside] } else { vec![folder.join(named), beside] }
        }
        DebugLink::MachO { .. } => {
            // cargo copies a program to another name, but not the file inside its `.dSYM`.
            let folder = path.with_added_extension("dSYM").join("Contents/Resources/DWARF");
            let mut candidates = vec![folder.join(path.file_name().unwrap_or_default())];
            for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
                candidates.push(entry.path());
            }
            candidates
        }
        DebugLink::Elf { file_name, .. } => {
            let system = Path::new("/usr/lib/debug").join(folder.strip_prefix("/").unwrap_or(folder));
            let file_name = Path::new(file_name).file_name().unwrap_or_default();
            vec![folder.join(file_name), folder.join(".debug").join(file_name), system.join(file_name)]
        }
    }
}

/// On Windows, even a look at a path that starts with two slashes goes to another machine.
fn is_remote(url: &str) -> bool {
    let path = url.trim_start_matches("file://");
    path.contains("://") || path.replace('\\', "/").starts_with("//")
}

/// Every Mach-O file has a UUID, so only the others promise a debug file.
fn say_missing(link: &DebugLink) -> Option<String> {
    match link {
        DebugLink::Wasm { url } if is_remote(url) => {
            Some(format!("its debug information is at {url}, and irlens fetches nothing; put that file beside it"))
        }
        DebugLink::Wasm { url: name } | DebugLink::Elf { file_name: name, .. } => {
            Some(format!("its debug file {name} was not found; put that file beside it"))
        }
        DebugLink::MachO { .. } => None,
    }
}
