//! Tests through the built binary that need nothing but Rust.

mod answer_first;
mod bad_input;
mod budgets;
mod clients;
mod completions;
mod counts;
mod deltas;
mod details;
mod diff;
mod documents;
mod file_sizes;
mod function_view;
mod hostile_names;
mod inputs;
mod layers;
mod limits;
mod listing_changes;
mod live_editing;
mod manual;
mod page;
mod protocol;
#[path = "../random/mod.rs"]
mod random;
mod random_series;
mod released_files;
mod report_formats;
mod running;
mod running_in_editor;
mod saved_reports;
mod set_target;
mod settings;
mod settings_file;
mod snapshots;
#[path = "../support/mod.rs"]
mod support;
mod test_support;
mod weval_log;
mod without_compilers;
mod workspace_metrics;
