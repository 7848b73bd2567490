//! The table of the kinds of code.

use super::binary::Reader;
use super::wasm::WasmReader;

/// Counts of different kinds are never added or compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CodeKind {
    #[default]
    Wasm,
}

const READERS: &[&dyn Reader] = &[&WasmReader];

impl CodeKind {
    /// The kind of the code in a module or an object, by its content.
    pub fn of_object(bytes: &[u8]) -> Option<Self> {
        READERS.iter().find(|reader| reader.recognizes(bytes)).map(|reader| reader.kind())
    }

    pub(super) fn reader(self) -> &'static dyn Reader {
        *READERS.iter().find(|reader| reader.kind() == self).expect("each kind has a reader")
    }
}
