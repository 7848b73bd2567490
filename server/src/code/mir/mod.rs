//! MIR, the form in which rustc holds a function before its generics are instantiated.
//!
//! rustc prints it as text, and promises nothing about that text. So the reader never fails: a node that it does not
//! know counts as its family's `Other`. It makes one pass, and keeps only the counts and the place of each body in the
//! text. `lines` cuts the text up, `node`, `rvalue` and `operand` read one statement, and `reader` gathers
//! the functions.
//!
//! MIR has types of its own for its counts, so that nothing can add them to those of compiled code.

mod kind;
mod lines;
mod listing;
mod node;
mod operand;
mod reader;
mod rvalue;
mod tally;
#[cfg(test)]
mod tests;

pub use lines::Span;
pub use listing::BodyListing;
pub use reader::{Function, PrintedFunction, read};
pub use tally::{Counts, FamilyRows, Tally};
