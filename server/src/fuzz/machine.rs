//! Reading machine code, against its own listing and its own summary.

use std::sync::Arc;

use super::{all_counts, check_presentable};
use crate::analysis::{analyse_binary, summarize_binary};
use crate::base::text::Text;
use crate::code::{self, Cost, Symbols};

pub fn machine(input: &[u8]) {
    let bytes = Arc::new(input.to_vec());
    let analysis = analyse_binary(&bytes);
    check_presentable(&analysis, &Text::default());
    // The reader turns a panic into a problem.
    assert!(
        analysis.problems.iter().all(|problem| !problem.message.contains("bug in irlens")),
        "{:?}",
        analysis.problems
    );
    assert_eq!(code::read(&bytes, Symbols::Keep).symbols.len(), analysis.functions.len());
    let summaries = summarize_binary(&bytes).1.into_iter().map(|function| function.body.ok().map(|body| body.counts));
    assert_eq!(summaries.collect::<Vec<_>>(), all_counts(&analysis));

    if let Ok(inventory) = code::inventory(&(&bytes).into()) {
        assert_eq!(inventory.pieces.iter().map(|piece| piece.bytes).sum::<u64>(), input.len() as u64);
    }

    let bodies = analysis.functions.iter().flat_map(|function| function.instances()).map(|instance| &instance.body);
    for body in bodies.filter(|body| body.wasm().is_none()) {
        let (counts, listing) = (body.counts(), body.listing().expect("machine code has a listing"));
        let cost = listing.blocks.iter().fold(Cost::default(), |sum, block| sum.plus(block.cost()));
        assert_eq!(
            [listing.blocks.len() as u64, cost.insts, cost.calls, cost.address_ops, body.opcodes().bytes()],
            [counts.blocks, counts.insts, counts.calls, counts.address_ops, counts.bytes]
        );
        assert!(listing.blocks.iter().flat_map(|block| &block.lines).all(|line| !line.text.is_empty()));
        _ = body.source_map().map(|map| map.at(0).line);
        _ = body.full_details();
    }
}
