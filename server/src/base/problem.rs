//! An error or a warning about a file, and where it applies.

use std::ops::Range;
use std::sync::Arc;

use super::text::Change;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub severity: Severity,
    pub location: Location,
    pub function: Option<Arc<str>>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    /// No number that the file holds is missing because of it.
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    Text(Range<usize>),
    /// Counted from 1, as a compiler reports it.
    Line(u32),
    Byte(usize),
    File,
    /// Outside the file, such as a missing compiler. Other files may have the same problem.
    Elsewhere,
}

impl Problem {
    pub fn error(location: Location, message: String) -> Self {
        Self { severity: Severity::Error, location, function: None, message }
    }

    pub fn warning(location: Location, message: String) -> Self {
        Self { severity: Severity::Warning, ..Self::error(location, message) }
    }

    /// Follows a change that lies before it.
    pub fn shift(&mut self, change: Change) {
        if let Location::Text(range) = &mut self.location {
            *range = change.follow(range.start)..change.follow(range.end);
        }
    }
}
