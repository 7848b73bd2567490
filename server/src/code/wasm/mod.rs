//! WebAssembly: containers, names, the table of what each operator is, and all that is built on them.
//!
//! There are two tiers. waffle defines the counts, but lifting a body costs many times as much as validating it, and
//! its SSA builder recurses and is quadratic. So `count` feeds the lenses and reports, and `ssa` feeds hovers and
//! details, behind limits. A property test holds the two against each other on generated modules.
//!
//! `reader` and `program` implement the interface that every kind of code has.

mod addresses;
mod binary;
mod body;
pub mod count;
pub(super) mod debug_file;
pub mod details;
pub mod execute;
#[cfg(test)]
pub mod generated;
pub(super) mod inventory;
mod linking;
mod module;
mod names;
mod numbers;
mod opcode;
mod operator_text;
mod program;
mod reader;
pub mod ssa;
#[cfg(test)]
pub mod tripwire;
mod validation;
pub mod wat;
mod without_bodies;

pub use binary::Binary;
pub use body::{EncodedBody, ValidBody};
pub use module::Module;
pub use names::Names;
pub use opcode::{Opcode, Role};
pub use operator_text::operator_text;
pub use program::{BodyList, MeasuredBody, ModuleBodies, Program, ProgramBody};
pub(super) use reader::WasmReader;
pub use validation::{Listener, Validator};

use wasmparser::WasmFeatures;

/// Everything that wasmparser knows, less the proposals whose operators the metrics do not define.
pub const FEATURES: WasmFeatures = WasmFeatures::all()
    .difference(WasmFeatures::STACK_SWITCHING)
    .difference(WasmFeatures::CUSTOM_DESCRIPTORS)
    .difference(WasmFeatures::SHARED_EVERYTHING_THREADS)
    .difference(WasmFeatures::MEMORY_CONTROL)
    .difference(WasmFeatures::MULTIBYTE_ARRAY_ACCESS);

/// Something wrong with a binary, and the byte at which it shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BinaryError {
    pub offset: usize,
    pub message: String,
}

impl From<wasmparser::Error> for BinaryError {
    fn from(error: wasmparser::Error) -> Self {
        Self { offset: error.offset() as usize, message: error.message().to_owned() }
    }
}
