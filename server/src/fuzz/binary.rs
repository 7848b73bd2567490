//! Reading a binary, against wasmparser's validator, its list of bodies, and waffle's blocks.

use std::sync::Arc;

use wasmparser::{Parser, Payload};

use super::{all_counts, check_presentable, has_errors, is_valid};
use crate::analysis::analyse_binary;
use crate::base::text::Text;
use crate::code::wasm::ssa;
use crate::code::{self, Symbols};
use crate::debuginfo::archive;

pub fn binary(input: &[u8]) {
    let bytes = Arc::new(input.to_vec());
    let analysis = analyse_binary(&bytes);
    check_presentable(&analysis, &Text::default());
    assert_eq!(code::read(&bytes, Symbols::Keep).symbols.len(), analysis.functions.len());
    for instance in analysis.functions.iter().flat_map(|function| function.instances()) {
        if let Some(Ok(lifted)) = instance.body.wasm().map(|body| ssa::build(body.valid())) {
            let insts = lifted.blocks.iter().flat_map(|block| block.insts()).count();
            let counts = instance.body.counts();
            assert_eq!((counts.blocks, counts.insts), (lifted.blocks.len() as u64, insts as u64));
        }
        _ = instance.body.full_details();
    }
    if let Ok(inventory) = code::inventory(&(&bytes).into()) {
        assert_eq!(inventory.pieces.iter().map(|piece| piece.bytes).sum::<u64>(), input.len() as u64);
    }
    if archive::is_archive(input) || code::is_object(input) && !input.starts_with(b"\0asm") {
        return;
    }
    assert_eq!(!has_errors(&analysis), is_valid(input), "{:?}", analysis.problems);
    if is_valid(input) {
        let sizes = Parser::new(0).parse_all(input).filter_map(|payload| match payload {
            Ok(Payload::CodeSectionEntry(body)) => Some(body.as_bytes().len() as u64),
            _ => None,
        });
        assert!(all_counts(&analysis).iter().flatten().map(|counts| counts.bytes).eq(sizes));
    }
}
