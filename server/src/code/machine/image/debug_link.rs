//! What a linked file says of the file that its debug information was split into.

use object::{BinaryFormat, Object, ObjectKind};

use super::format;

pub enum DebugLink {
    /// A `.dSYM` folder beside the file holds one with the same identity.
    MachO { uuid: [u8; 16] },
    /// From `.gnu_debuglink`.
    Elf { file_name: String, checksum: u32 },
}

impl DebugLink {
    /// Nothing for a file that holds its own debug information, or names none.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let file = format::parse(bytes).ok().filter(|file| file.kind() != ObjectKind::Relocatable)?;
        if file.format() == BinaryFormat::MachO {
            return Some(Self::MachO { uuid: file.mach_uuid().ok()?? });
        }
        let (name, checksum) = file.gnu_debuglink().ok()?.filter(|_| !file.has_debug_symbols())?;
        Some(Self::Elf { file_name: String::from_utf8_lossy(name).into_owned(), checksum })
    }

    /// Whether a file is from the same build.
    pub fn leads_to(&self, bytes: &[u8]) -> bool {
        match self {
            Self::MachO { uuid } => format::parse(bytes).is_ok_and(|file| file.mach_uuid() == Ok(Some(*uuid))),
            Self::Elf { checksum, .. } => crc32fast::hash(bytes) == *checksum,
        }
    }
}
