//! The statistics that explain a function's counts. `docs/details.md` is their manual.
//!
//! `program` holds what is true of a module, or of all the objects of one build, and takes it from the
//! linear walk. `function` holds the groups that need SSA, which is built for one function at a time.
//! The call graph and the statistics are worked out when first asked for, and then kept. Nothing here does I/O.

#[cfg(test)]
mod cost;
mod full;
mod function;
mod listing;
mod program;
mod shadow_stack;
mod stats;
mod survey;
#[cfg(test)]
mod tests;
mod weval_log;

pub use full::FullDetails;
pub use function::{Addresses, Details, Region, Tables, loop_control_offsets};
pub use listing::listing;
pub use program::{Fit, Joined, ProgramAnalysis, Subject, Unit, join_log};
pub use stats::Stats;
pub use survey::survey;
pub use weval_log::{Accesses, Logged, Size, parse_log};
