//! Source paths as a compiler wrote them, perhaps on another kind of system.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::unit::{Dwarf, Unit};

/// The path of a file of a unit's line table.
pub(super) fn of_file<'a>(dwarf: &Dwarf<'a>, unit: &Unit<'a>, index: u64) -> gimli::Result<Option<Arc<Path>>> {
    let Some(table) = unit.line_program.as_ref().map(|program| program.header()) else { return Ok(None) };
    // Before DWARF 5, file 0 means that there is none.
    let Some(file) = table.file(index).filter(|_| index != 0 || table.version() >= 5) else { return Ok(None) };
    // Directory 0 is the compiler's own, which must not be joined to itself.
    let directory = file.directory(table).filter(|_| file.directory_index() != 0);
    let directory = directory.map(|value| dwarf.attr_string(unit, value)).transpose()?;
    let parts = [unit.comp_dir, directory, Some(dwarf.attr_string(unit, file.path_name())?)];
    let parts = parts.map(|part| part.map(|text| text.to_string_lossy()).unwrap_or_default());
    Ok(Some(join(&[&parts[0], &parts[1], &parts[2]]).into()))
}

/// Joins the parts, starting afresh at each absolute one, and removes `.` and `..`.
fn join(parts: &[&str]) -> PathBuf {
    let first = parts.iter().rposition(|part| is_absolute(part)).unwrap_or(0);
    let parts: Vec<&str> = parts[first..].iter().copied().filter(|part| !part.is_empty()).collect();
    let mut joined = parts.join("/");
    if has_drive(&joined) {
        joined = joined.replace('\\', "/");
    }
    let is_rooted = joined.starts_with('/');
    let mut components: Vec<&str> = Vec::new();
    for component in joined.split('/') {
        match component {
            "" | "." => {}
            ".." if components.last().is_some_and(|&last| last != "..") => {
                components.pop();
            }
            ".." if is_rooted => {}
            _ => components.push(component),
        }
    }
    PathBuf::from(format!("{}{}", if is_rooted { "/" } else { "" }, components.join("/")))
}

fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || has_drive(path)
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

#[cfg(test)]
mod tests {
    #[test]
    fn joins_and_normalises() {
        for (parts, expected) in [
            (["/project", "src", "a.c"], "/project/src/a.c"),
            (["/project", "/usr/include", "a.h"], "/usr/include/a.h"),
            (["/project/build", "./../src", "./a.c"], "/project/src/a.c"),
            (["/", "..", "a.c"], "/a.c"),
            ([".", "", "../../a.c"], "../../a.c"),
            (["", "", "src/lib.rs"], "src/lib.rs"),
            (["/project", "C:\\app\\src", "..\\a.c"], "C:/app/a.c"),
        ] {
            assert_eq!(super::join(&parts).to_str(), Some(expected));
        }
    }
}
