//! Finds the file that a linked program's symbols and debug information were split into.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::paths::{folder_of, real_path};
use crate::code::{BinaryFile, Bytes, DebugLink};
use crate::inputs::Recorder;

/// `bytes` is the content of `path`. A debug file from another build is passed over, since its lines would be wrong.
pub fn find(path: &Path, bytes: Bytes, recorder: &Recorder) -> BinaryFile {
    let mut file = BinaryFile::from(&bytes);
    let Some(link) = DebugLink::of(&bytes) else { return file };
    for candidate in candidates(path, &link) {
        recorder.stamp(&candidate);
        // Reading a pipe would wait for ever.
        if candidate.is_file()
            && let Ok(content) = std::fs::read(&candidate)
            && link.leads_to(&content)
        {
            file.debug_file = Some(Arc::new(content));
            break;
        }
    }
    file
}

/// Where `gdb` and `lldb` look.
fn candidates(path: &Path, link: &DebugLink) -> Vec<PathBuf> {
    match link {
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
            let real = real_path(path);
            let folder = folder_of(&real);
            let system = Path::new("/usr/lib/debug").join(folder.strip_prefix("/").unwrap_or(folder));
            let file_name = Path::new(file_name).file_name().unwrap_or_default();
            vec![folder.join(file_name), folder.join(".debug").join(file_name), system.join(file_name)]
        }
    }
}
