//! Source paths as a compiler wrote them, perhaps on another kind of system.

use std::path::PathBuf;

/// Joins the parts, starting afresh at each absolute one, and removes `.` and `..`.
pub(super) fn join(parts: &[&str]) -> PathBuf {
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
            (["/work", "src", "a.c"], "/work/src/a.c"),
            (["/work", "/usr/include", "a.h"], "/usr/include/a.h"),
            (["/work/build", "./../src", "./a.c"], "/work/src/a.c"),
            (["/", "..", "a.c"], "/a.c"),
            ([".", "", "../../a.c"], "../../a.c"),
            (["", "", "src/lib.rs"], "src/lib.rs"),
            (["/work", "C:\\app\\src", "..\\a.c"], "C:/app/a.c"),
        ] {
            assert_eq!(super::join(&parts).to_str(), Some(expected));
        }
    }
}
