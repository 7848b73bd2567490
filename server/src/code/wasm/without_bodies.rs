//! Reads a module from its file, and leaves the bodies of its functions there. They are most of a large module.

use std::ops::Range;
use std::sync::Arc;

use wasm_encoder::{CodeSection, Section};
use wasmparser::{Chunk, Encoding, Parser, Payload};

use super::FEATURES;
use crate::base::parts::{OpenFile, Parts};
use crate::code::Bytes;

const BYTES_PER_READ: u64 = 1 << 16;

pub struct WithoutBodies {
    /// A module with the same sections, in which every body is empty.
    pub bytes: Bytes,
    pub code: CodeLayout,
}

/// Where a module's code stands in its file.
#[derive(Default)]
pub struct CodeLayout {
    /// The payload of the code section.
    pub section: Range<u64>,
    pub bodies: Vec<Range<u64>>,
    /// By how much the module in memory is shorter, since it lacks the bodies.
    pub left_out: u64,
}

impl WithoutBodies {
    /// Nothing for any other file than a core module whose sections can all be read.
    pub fn read(file: &OpenFile) -> Option<Self> {
        let mut parser = Parser::new(0);
        parser.set_features(FEATURES);
        let mut code = CodeLayout::default();
        let mut code_position = None;
        // `bytes` holds the sections up to `kept`, then code that can go up to `parsed`, and then what is unparsed.
        let (mut bytes, mut kept, mut parsed) = (Vec::new(), 0, 0);
        let mut read = 0;
        loop {
            let (consumed, is_code) = match parser.parse(&bytes[parsed..], read == file.length()).ok()? {
                Chunk::NeedMoreData(wanted) => {
                    bytes.drain(kept..parsed);
                    parsed = kept;
                    let end = file.length().min(read.saturating_add(BYTES_PER_READ.max(wanted as u64)));
                    file.append_part(read..end, &mut bytes).ok()?;
                    read = end;
                    continue;
                }
                Chunk::Parsed { consumed, payload } => match payload {
                    Payload::Version { encoding: Encoding::Component, .. } => return None,
                    Payload::End(_) => break,
                    Payload::CodeSectionStart { unchecked_range, .. } => {
                        (code.section, code_position) = (unchecked_range, Some(kept));
                        (consumed, true)
                    }
                    Payload::CodeSectionEntry(body) => {
                        code.bodies.push(body.range());
                        (consumed, true)
                    }
                    _ => (consumed, false),
                },
            };
            if is_code {
                parsed += consumed;
            } else {
                bytes.drain(kept..parsed);
                kept += consumed;
                parsed = kept;
            }
        }
        bytes.truncate(kept);
        if let Some(position) = code_position {
            bytes.splice(position..position, empty_code_section(code.bodies.len()));
        }
        code.left_out = file.length() - bytes.len() as u64;
        Some(Self { bytes: Arc::new(bytes), code })
    }
}

impl CodeLayout {
    /// For an offset in the module in memory, which must not lie inside its code section.
    pub fn offset_in_file(&self, offset: u64) -> u64 {
        if offset + self.left_out < self.section.end { offset } else { offset + self.left_out }
    }
}

fn empty_code_section(bodies: usize) -> Vec<u8> {
    let mut section = CodeSection::new();
    for _ in 0..bodies {
        section.raw(&[]);
    }
    let mut bytes = Vec::new();
    section.append_to(&mut bytes);
    bytes
}
