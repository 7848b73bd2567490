//! Partial builds of C and C++.

use super::subject::Subject;
use crate::analysis::source::measurement::Measurement;

/// `None` if it would not pay, if it fails, or if a wanted function reaches code that was cut out.
pub fn build_partial(_subject: &Subject) -> Option<Measurement> {
    None
}
