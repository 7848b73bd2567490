//! The separate file that a module's section `external_debug_info` names.
//!
//! That file is a copy of the module from before it was stripped, or holds only its custom sections. It may
//! declare functions and lack their code, which a validating parser refuses. So this reads no more than the sections.

use wasmparser::{BinaryReader, CustomSectionReader, Parser};

use crate::code::Bytes;

const HEADER_BYTES: usize = 8;
const CUSTOM_SECTION: u8 = 0;
const CODE_SECTION: u8 = 10;

pub struct DebugFile(pub Bytes);

impl DebugFile {
    /// The content of a section of names or of debug information, and its offset in this file.
    pub fn section(&self, name: &str) -> Option<(&[u8], usize)> {
        if name != "name" && !name.starts_with(".debug_") {
            return None;
        }
        custom_section(&self.0, name).map(|section| (section.data(), section.data_offset() as usize))
    }
}

/// Nothing for a module that holds its own debug information.
pub fn url_of(module: &[u8]) -> Option<String> {
    let section = custom_section(module, "external_debug_info")?;
    let url = BinaryReader::new(section.data(), 0).read_unlimited_string().ok()?;
    custom_section(module, ".debug_info").is_none().then(|| url.to_owned())
}

pub fn contradiction(module: &[u8], debug_file: &[u8]) -> Option<&'static str> {
    let build_id = |file| custom_section(file, "build_id").map(|section| section.data());
    let code =
        |file| sections(file, CODE_SECTION).next().and_then(|mut code| code.read_bytes(code.bytes_remaining()).ok());
    let differ = |one: Option<&[u8]>, other: Option<&[u8]>| one.is_some() && other.is_some() && one != other;
    if !Parser::is_core_wasm(debug_file) {
        Some("it is no WebAssembly module")
    } else if differ(build_id(module), build_id(debug_file)) {
        Some("its build id differs")
    } else if differ(code(module), code(debug_file)) {
        Some("its code differs")
    } else {
        None
    }
}

fn custom_section<'a>(file: &'a [u8], name: &str) -> Option<CustomSectionReader<'a>> {
    let mut all = sections(file, CUSTOM_SECTION).filter_map(|section| CustomSectionReader::new(section).ok());
    all.find(|section| section.name() == name)
}

/// The payloads of the sections with one id, up to any damage.
fn sections(file: &[u8], wanted_id: u8) -> impl Iterator<Item = BinaryReader<'_>> {
    let content = if Parser::is_core_wasm(file) { &file[HEADER_BYTES..] } else { &[] };
    let mut reader = BinaryReader::new(content, HEADER_BYTES as u64);
    std::iter::from_fn(move || {
        loop {
            let (id, payload) = (reader.read_u8().ok()?, reader.read_reader().ok()?);
            if id == wanted_id {
                return Some(payload);
            }
        }
    })
}
