//! Results as users see them: the report's data model and its writers, lens titles and hovers.

mod csv;
mod escape;
mod function_view;
mod group;
mod hover;
mod html;
mod listing;
mod markdown;
mod message;
mod metric;
mod model;
mod paths;
mod table;
mod title;

pub use csv::{write_csv, write_groups_csv};
pub use escape::printable;
pub use function_view::function_view;
pub use group::GroupBy;
pub use hover::hover;
pub use html::html_page;
pub use listing::Listing;
pub use markdown::write_markdown;
pub use message::Message;
pub use metric::Metric;
pub use model::{File, Report, rank};
pub use paths::Paths;
pub use table::{TableOptions, write_table};
pub use title::{DEFAULT_LENS_COUNTS, lens_title};
