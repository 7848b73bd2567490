//! Random series of steps with a stand-in compiler. See `tests/random/README.md`.

use crate::random::{Changes, Plan, c_project};

#[test]
fn edits_of_independent_files() {
    let template = &c_project::INDEPENDENT_FILES;
    Plan { template, changes: Changes::InTheEditor, length: 20, seeds: 0..3, real_clang: None }.run();
}

#[test]
fn edits_of_sources_and_headers() {
    Plan { template: &c_project::C, changes: Changes::InTheEditor, length: 20, seeds: 0..4, real_clang: None }.run();
}

#[test]
fn edits_settings_and_changes_on_disk() {
    Plan { template: &c_project::C, changes: Changes::Everywhere, length: 30, seeds: 0..12, real_clang: None }.run();
}

#[test]
fn previews_that_end_before_and_after_their_builds() {
    let template = &c_project::LONG_FILES;
    Plan { template, changes: Changes::Everywhere, length: 18, seeds: 0..3, real_clang: None }.run();
}
