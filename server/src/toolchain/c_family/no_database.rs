//! What to tell the user of a project that has no `compile_commands.json`.

use std::path::Path;

use crate::inputs::{FileKind, Recorder};
use crate::toolchain::error::Failure;

/// The file that marks a build system, and the command with which that writes a database where irlens looks for one.
const BUILD_SYSTEMS: [(&str, &str); 3] = [
    ("CMakeLists.txt", "cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"),
    ("meson.build", "meson setup build"),
    ("Makefile", "bear -- make -B"),
];

/// `None` if no folder from this one up to the top of its repository has a build system that irlens knows.
pub fn command_that_writes_database(folder: &Path, recorder: &Recorder) -> Option<&'static str> {
    for folder in folder.ancestors() {
        for (marker, command) in BUILD_SYSTEMS {
            if recorder.kind(&folder.join(marker)).is_file() {
                return Some(command);
            }
        }
        if recorder.kind(&folder.join(".git")) != FileKind::Absent {
            break;
        }
    }
    None
}

/// As clang and as gcc say it.
pub fn is_missing_header(failure: &Failure) -> bool {
    let message = &failure.message;
    failure.file.is_some() && (message.contains("' file not found") || message.ends_with(": No such file or directory"))
}

/// The advice has a line of its own, since the reason for a native fallback quotes only an error's first line.
pub fn add_advice(failure: &mut Failure, folder: &Path, recorder: &Recorder) {
    failure.message += ".\nNo compile_commands.json was found, so irlens does not know the project's include folders. ";
    failure.message += &match command_that_writes_database(folder, recorder) {
        Some(command) => format!("To write one, run `{command}` in the project's top folder."),
        None => "Name them in irlens.toml, as in `clang.flags = [\"-Iinclude\"]`.".to_owned(),
    };
}
