//! Results as users see them: tables, CSV, JSON, the HTML page, lens titles, hovers and listings.

mod check;
mod columns;
mod csv;
mod delta;
mod diff;
mod digest;
mod explanation;
mod finding_change;
mod findings;
mod function_view;
mod generics;
mod glossary;
mod grid;
mod hover;
mod html;
mod json;
mod legend;
mod line_hint;
mod markdown;
mod mir;
mod plain_text;
mod rows;
mod run;
#[cfg(test)]
mod schemas;
mod size;
mod size_diff;
mod stats;
mod table;
mod title;
mod weval;
mod why;
mod without_numbers;

pub use check::{Check, sarif, write_check_text};
pub use csv::{write_csv, write_groups_csv};
pub use delta::delta_paragraph;
pub use diff::{DiffSummary, DiffTableOptions, write_diff_csv, write_diff_markdown, write_diff_table};
pub use findings::trail_lines;
pub use function_view::{
    CostlyLine, Extent, FunctionView, Graph, ListingChanges, TargetView, ViewLine, dot, why_no_mir,
};
pub use generics::{write_generics_csv, write_generics_text};
pub use hover::{Hover, SHOW_DETAILS, shared_hover};
pub use html::{Page, PageOptions, Selection, Whole};
pub use json::write_compact_json;
pub use line_hint::LineHint;
pub use markdown::write_markdown;
pub use mir::{MirStats, MirTable, SHOW_MIR, mir_paragraph};
pub use plain_text::to_plain_text;
pub use rows::ReportRows;
pub use run::{Ran, RunListing, run_headline, write_run_csv, write_run_markdown, write_run_table};
pub use size::{write_size_csv, write_size_table};
pub use size_diff::{write_size_changes_csv, write_size_changes_markdown, write_size_changes_table};
pub use stats::{StatsDocument, write_stats_csv, write_stats_text};
pub use table::{TableOptions, write_table};
pub use title::{DEFAULT_LENS_COUNTS, Sharer, Shown, Title};
pub use weval::{WevalRow, weval_paragraph};
pub use why::write_why;

/// What the label `preview` means.
pub const PREVIEW_NOTE: &str = "This is a preview from a partial build. The real build is running and will replace it.";
