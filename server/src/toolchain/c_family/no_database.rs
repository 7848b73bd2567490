//! What to tell the user of a file that no `compile_commands.json` lists.

use std::path::Path;

use crate::inputs::{FileKind, Recorder};
use crate::toolchain::error::Failure;

/// The file that marks a build system, and the command with which that writes a database where irlens looks for one.
const BUILD_SYSTEMS: [(&str, &str); 3] = [
    ("CMakeLists.txt", "cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"),
    ("meson.build", "meson setup build"),
    ("Makefile", "bear -- make -B"),
];

/// `None` if no folder from this one up to the top of its repository has a build system that irlens knows.
pub fn command_that_writes_database(folder: &Path, recorder: &Recorder) -> Option<&'static str> {
    let mut commands = Vec::new();
    for folder in folder.ancestors() {
        let found = BUILD_SYSTEMS.iter().find(|(marker, _)| recorder.kind(&folder.join(marker)).is_file());
        commands.extend(found.map(|(_, command)| *command));
        // The topmost builds the project. One further down is often that of a copied library.
        if recorder.kind(&folder.join(".git")) != FileKind::Absent {
            return commands.pop();
        }
    }
    commands.first().copied()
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

/// Likewise for a project that has a database.
pub fn add_advice_for_unlisted_file(failure: &mut Failure) {
    failure.message += ".\ncompile_commands.json has no entry for such a file, so irlens borrows the flags of a neighbour. \
        If the file is no part of your build, leave it out in irlens.toml, as with `exclude = [\"tests\"]`.";
}
