//! What a linked native file says of the file that its debug information was split into.

use object::{BinaryFormat, Object, ObjectKind};

use super::format;
use crate::code::DebugLink;

/// Nothing for a file that holds its own debug information, or names none.
pub fn link_of(bytes: &[u8]) -> Option<DebugLink> {
    let file = format::parse(bytes).ok().filter(|file| file.kind() != ObjectKind::Relocatable)?;
    if file.format() == BinaryFormat::MachO {
        return Some(DebugLink::MachO { uuid: file.mach_uuid().ok()?? });
    }
    let (name, checksum) = file.gnu_debuglink().ok()?.filter(|_| !file.has_debug_symbols())?;
    Some(DebugLink::Elf { file_name: String::from_utf8_lossy(name).into_owned(), checksum })
}

pub fn uuid_of(bytes: &[u8]) -> Option<[u8; 16]> {
    format::parse(bytes).ok()?.mach_uuid().ok()?
}
