//! The report, which is serialised as it stands. Its JSON form is public: see `docs/report-json.md`.

mod document;
mod explanation;
mod file;
mod findings;
mod function;
mod generics;
mod group;
mod mir;
mod paths;
mod run;
mod selection;
mod size;
mod sort;

pub use document::Report;
pub use file::{Build, File};
pub use function::{FunctionRow, InstanceRow};
pub use generics::Generics;
pub use group::{Group, GroupBy};
pub use mir::MirRow;
pub use paths::Paths;
pub use run::RunLine;
pub use size::{ChainStep, Cut, SizeBy, SizeItem, SizedFile, SizedSymbol, Sizes, Why, file_size};
pub use sort::{Figures, Sort};
