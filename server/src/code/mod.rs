//! Everything that looks inside a body.

mod counts;
mod metric;
pub mod wasm;

pub use counts::{Counts, Totals};
pub use metric::Metric;
