//! Everything that looks inside a body. The layers above see only what this module exports.
//!
//! [`read`] turns a file's bytes into functions with their bodies. A [`Body`] answers the questions of [`Code`],
//! whatever its [`CodeKind`]. Each kind has a folder that implements [`Code`] and `Reader`.
//!
//! The features that only WebAssembly has (its text format, runs, weval and the statistics on SSA) use [`wasm`] directly.

mod binary;
mod body;
mod counters;
mod counts;
mod debug_link;
pub mod details;
pub mod findings;
mod inventory;
mod kind;
mod kinds;
mod listing;
pub mod machine;
mod metric;
pub mod mir;
mod name;
pub mod references;
mod scratch;
pub mod wasm;

pub use binary::{
    BinaryFile, BinaryFunction, BinaryInfo, BodySummary, BodySymbols, Bytes, MeasuredBinary, Symbols, declarations,
    defined_symbols, inventory, inventory_on_disk, is_object, linked_code, read, summarize,
};
pub use body::{Body, BodyId, Code};
pub use counts::{Counts, Totals, TotalsByCode};
pub use debug_link::DebugLink;
pub use inventory::{ByteKind, Inventory, Owner, Ownership, Piece};
pub use kind::CodeKind;
pub use kinds::{Family, FamilyRows, Kind, Kinds};
pub use listing::{Cost, EdgeKind, Listing, ListingBlock, ListingEdge};
pub use metric::Metric;
pub use name::FunctionName;
pub use scratch::ScratchProgram;
