//! The report's data model, which is serialised as it stands, and its grouping and sorting.

mod explanation;
mod group;
mod model;
mod paths;
mod run;
mod sort;

pub use group::{Group, GroupBy};
pub use model::{File, Function, Instance, Report};
pub use paths::Paths;
pub use run::RunLine;
pub use sort::Sort;
