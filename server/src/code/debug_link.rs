//! What a linked file says of the file that its debug information was split into.

use super::machine::debug_link as native;
use super::wasm::debug_file as wasm;

pub enum DebugLink {
    /// From the section `external_debug_info`.
    Wasm { url: String },
    /// A `.dSYM` folder beside the file holds one with the same identity.
    MachO { uuid: [u8; 16] },
    /// From `.gnu_debuglink`.
    Elf { file_name: String, checksum: u32 },
}

impl DebugLink {
    /// Nothing for a file that holds its own debug information, or names none.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        wasm::url_of(bytes).map(|url| Self::Wasm { url }).or_else(|| native::link_of(bytes))
    }

    /// What shows that a debug file is not from the build that made `binary`, if anything does.
    pub fn contradiction(&self, binary: &[u8], debug_file: &[u8]) -> Option<&'static str> {
        match self {
            Self::Wasm { .. } => wasm::contradiction(binary, debug_file),
            Self::MachO { uuid } => (native::uuid_of(debug_file) != Some(*uuid)).then_some("its UUID differs"),
            Self::Elf { checksum, .. } => (crc32fast::hash(debug_file) != *checksum).then_some("its checksum differs"),
        }
    }
}
