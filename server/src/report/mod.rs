//! Results as users see them: the report's data model and its writers, lens titles and hovers.

mod csv;
mod escape;
mod function_view;
mod hover;
mod markdown;
mod metric;
mod model;
mod table;
mod title;

pub use csv::write_csv;
pub use escape::printable;
pub use function_view::function_view;
pub use hover::hover;
pub use markdown::write_markdown;
pub use metric::Metric;
pub use model::{File, Report, display_path};
pub use table::{TableOptions, write_table};
pub use title::lens_title;
