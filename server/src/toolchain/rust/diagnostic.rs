//! The errors that rustc prints as JSON.

use std::path::Path;

use serde::Deserialize;

use super::mirror::Mirror;
use crate::base::paths::real_path;
use crate::toolchain::error::Failure;

#[derive(Deserialize)]
pub struct Diagnostic {
    level: String,
    message: String,
    spans: Vec<Span>,
    children: Vec<Diagnostic>,
}

#[derive(Deserialize)]
struct Span {
    file_name: String,
    line_start: u32,
    is_primary: bool,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Expansion {
    span: Span,
}

impl Diagnostic {
    /// Nothing for a warning. `folder` is where rustc ran, in the mirror, which is asked for any missing file.
    pub fn failure(&self, folder: &Path, mirror: &mut Mirror) -> Option<Failure> {
        if !self.level.starts_with("error") {
            return None;
        }
        for part in self.children.iter().chain([self]) {
            mirror.request_those_in_message(&part.message, folder);
        }
        let mut span = self.spans.iter().find(|span| span.is_primary);
        // An error within a macro is shown where the macro is called.
        while let Some(expansion) = span.and_then(|span| span.expansion.as_deref()) {
            span = Some(&expansion.span);
        }
        Some(Failure {
            awaited: Vec::new(),
            file: span.map(|span| real_path(&mirror.original_of(&folder.join(&span.file_name)))),
            line: span.map(|span| span.line_start),
            message: mirror.with_original_paths(&self.message),
        })
    }
}
