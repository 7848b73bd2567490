//! Reading a binary, against wasmparser's validator, its list of bodies, and waffle's blocks.

use std::sync::Arc;

use wasmparser::{Parser, Payload};

use super::{all_counts, check_presentable, has_errors, is_valid};
use crate::analysis::BinaryAnalysis;
use crate::base::text::Text;
use crate::code::wasm::details::FullDetails;
use crate::code::wasm::ssa;
use crate::debuginfo::archive;

pub fn binary(input: &[u8]) {
    let analysis = BinaryAnalysis::new(&Arc::new(input.to_vec()));
    check_presentable(&analysis.file, &Text::default());
    analysis.compiled_bodies();
    for instance in analysis.file.functions.iter().flat_map(|function| &function.instances) {
        if let Ok(lifted) = ssa::build(&instance.compiled.body) {
            let insts = lifted.blocks.iter().flat_map(|block| block.insts()).count();
            let counts = instance.compiled.counts;
            assert_eq!((counts.blocks, counts.insts), (lifted.blocks.len() as u64, insts as u64));
        }
        _ = FullDetails::of(instance.subject());
    }
    if archive::is_archive(input) {
        return;
    }
    assert_eq!(!has_errors(&analysis.file), is_valid(input), "{:?}", analysis.file.problems);
    if is_valid(input) {
        let sizes = Parser::new(0).parse_all(input).filter_map(|payload| match payload {
            Ok(Payload::CodeSectionEntry(body)) => Some(body.as_bytes().len() as u64),
            _ => None,
        });
        assert!(all_counts(&analysis.file).iter().flatten().map(|counts| counts.bytes).eq(sizes));
    }
}
