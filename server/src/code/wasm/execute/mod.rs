//! Executed counts: a counter in each block of a module, an engine to run it on, and the counters read back.
//!
//! [`Blocks`] numbers the blocks of a module. [`instrument`] gives each a mutable `i64` global: a second memory
//! would shut out older hosts, and the guest's own memory would change what it does. Every host, ours too, takes
//! the counters out through one exported function, and they come back as a [`Profile`].

mod blocks;
mod engine;
mod executed;
mod exports;
mod instrument;
mod profile;
#[cfg(test)]
mod tests;

pub use blocks::Blocks;
pub use engine::{Callee, Ending, Grants, Invocation, Limits, OUT_OF_FUEL, OUT_OF_MEMORY, Outcome, run};
pub use executed::{Executed, Work};
pub use instrument::{Host, instrument};
pub use profile::Profile;
