//! Bytes to function bodies: containers, names, and the table of what each operator is.

mod binary;
mod body;
pub mod count;
pub mod details;
pub mod execute;
#[cfg(test)]
pub mod generated;
mod module;
mod names;
mod opcode;
mod operator_text;
pub mod ssa;
#[cfg(test)]
pub mod tripwire;
mod validation;
pub mod wat;

pub use binary::Binary;
pub use body::{Body, ValidBody};
pub use module::{Function, Module};
pub use names::Names;
pub use opcode::{Opcode, Role};
pub use operator_text::operator_text;
pub use validation::{Listener, Validator};

use std::sync::Arc;

use wasmparser::WasmFeatures;

/// A file's content, shared by everything that points into it.
pub type Bytes = Arc<Vec<u8>>;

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
