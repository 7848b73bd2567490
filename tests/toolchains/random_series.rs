//! Random series of steps with the real compilers. See `tests/random/README.md`.

use crate::random::{Changes, Plan, c_project, rust_project};
use crate::tool;

#[test]
fn c_with_headers() {
    let real_clang = Some(tool("clang"));
    Plan { template: &c_project::C, changes: Changes::Everywhere, length: 16, seeds: 0..2, real_clang }.run();
}

#[test]
fn a_template_that_two_files_instantiate() {
    let real_clang = Some(tool("clang"));
    Plan { template: &c_project::CPP, changes: Changes::Everywhere, length: 16, seeds: 0..2, real_clang }.run();
}

#[test]
fn a_crate_with_several_modules() {
    Plan { template: &rust_project::CRATE, changes: Changes::Everywhere, length: 16, seeds: 0..2, real_clang: None }
        .run();
}
