//! Reading MIR. No other tool reads its text, so the two passes are held against each other.

use std::sync::Arc;

use crate::code::{Cost, mir};

/// A function's listings add up to its counts, and each edge and source of a listing exists.
pub fn mir(input: &[u8]) {
    let text = Arc::new(String::from_utf8_lossy(input).into_owned());
    for function in mir::read(&text) {
        let (mut tally, mut cost, mut blocks) = (mir::Tally::default(), Cost::default(), 0);
        for body in function.code.listings() {
            tally.add(&body.tally);
            blocks += body.listing.blocks.len() as u64;
            for line in body.listing.blocks.iter().flat_map(|block| &block.lines) {
                cost = cost.plus(line.cost);
                assert!(line.offset.is_some_and(|offset| (offset as usize) < body.sources.len()));
            }
            assert!(body.listing.edges.iter().all(|edge| edge.from.max(edge.to) < body.listing.blocks.len()));
        }
        assert_eq!(tally, function.code.tally);
        assert_eq!([blocks, cost.insts, cost.calls, cost.address_ops], tally.counts.numbers());
        let in_families: u64 = tally.families().iter().map(|family| family.count).sum();
        assert_eq!(in_families, tally.kinds().values().sum::<u64>());
    }
}
