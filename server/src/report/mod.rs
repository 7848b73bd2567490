//! Results as users see them: the report's data model and its writers, lens titles and hovers.

mod budget;
mod compare;
mod csv;
mod delta;
mod diff;
mod digest;
mod escape;
mod explanation;
mod function_view;
mod grid;
mod group;
mod hover;
mod html;
mod listing;
mod markdown;
mod message;
mod metric;
mod model;
mod paths;
#[cfg(test)]
mod schemas;
mod sort;
mod stats;
mod table;
mod title;

pub use budget::{Base, Check, Kind as BreachKind, Verdict, sarif, write_check_text};
pub use compare::{Comparison, Entry, FileVersion, SavedReport, Version};
pub use csv::{write_csv, write_groups_csv};
pub use delta::delta_paragraph;
pub use diff::{Diff, write_diff_csv, write_diff_markdown, write_diff_table};
pub use escape::printable;
pub use function_view::{CostlyLine, Extent, FunctionView, Graph, ViewLine, dot};
pub use group::GroupBy;
pub use hover::hover;
pub use html::html_page;
pub use listing::Listing;
pub use markdown::write_markdown;
pub use message::Message;
pub use metric::Metric;
pub use model::{File, Function, Report};
pub use paths::Paths;
pub use sort::Sort;
pub use stats::{StatsDocument, write_stats_csv, write_stats_text};
pub use table::{TableOptions, write_table};
pub use title::{DEFAULT_LENS_COUNTS, lens_title};
