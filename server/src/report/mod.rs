//! The report's data model, which is serialised as it stands, and its grouping and sorting.

mod explanation;
mod group;
mod message;
mod model;
mod paths;
mod run;
mod sort;

pub use group::{Group, GroupBy};
pub use message::Message;
pub use model::{File, Function, Instance, Report, VERSION};
pub use paths::Paths;
pub use run::RunLine;
pub use sort::Sort;
