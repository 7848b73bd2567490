//! The errors that rustc prints as JSON.

use std::path::Path;

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};

use super::mirror::Mirror;
use crate::base::paths::real_path;
use crate::toolchain::error::Failure;

/// Nothing for a warning. `folder` is where rustc ran, in the mirror, which is asked for any missing file.
pub fn failure_of(diagnostic: &Diagnostic, folder: &Path, mirror: &mut Mirror) -> Option<Failure> {
    if !matches!(diagnostic.level, DiagnosticLevel::Error | DiagnosticLevel::Ice) {
        return None;
    }
    for part in diagnostic.children.iter().chain([diagnostic]) {
        mirror.request_those_in_message(&part.message, folder);
    }
    let mut span = diagnostic.spans.iter().find(|span| span.is_primary);
    // Such as "expected `u32`, found `&str`", where the message is only "mismatched types".
    let label = span.and_then(|span| span.label.as_ref()).filter(|label| label.contains(", found "));
    let label = label.map(|label| format!(": {label}")).unwrap_or_default();
    // An error within a macro is shown where the macro is called.
    while let Some(expansion) = span.and_then(|span| span.expansion.as_deref()) {
        span = Some(&expansion.span);
    }
    Some(Failure {
        file: span.map(|span| real_path(&mirror.original_of(&folder.join(&span.file_name)))),
        line: span.and_then(|span| span.line_start.try_into().ok()),
        message: mirror.with_original_paths(&(diagnostic.message.clone() + &label + &linkers_words(diagnostic))),
    })
}

/// What a linker that failed has said. rustc's first note is only the long command.
fn linkers_words(diagnostic: &Diagnostic) -> String {
    const MOST_LINES: usize = 20;
    let mut words = String::new();
    if diagnostic.message.starts_with("linking with ") {
        let notes = diagnostic.children.iter().skip(1).map(|note| &note.message);
        let lines = notes.filter(|note| !note.starts_with("some arguments are omitted")).flat_map(|note| note.lines());
        for line in lines.filter(|line| !line.trim().is_empty()).take(MOST_LINES) {
            words += &format!("\n  {line}");
        }
    }
    words
}
