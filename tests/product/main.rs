//! Tests through the built binary that need nothing but Rust.

mod bad_input;
mod counts;
mod details;
mod function_view;
mod inputs;
mod live_editing;
mod protocol;
mod report_formats;
mod settings;
#[path = "../support/mod.rs"]
mod support;
mod without_compilers;
mod workspace_metrics;
