//! What must hold of any function's details.

use std::sync::Arc;

use proptest::prelude::*;

use super::{assemble, program};
use crate::base::seeded::seeded;
use crate::code::wasm::count::count;
use crate::code::wasm::details::FullDetails;
use crate::code::wasm::details::listing;
use crate::code::wasm::generated;
use crate::code::{Bytes, Cost};

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn on_any_module(module in generated::any_module()) {
        check(Arc::new(module));
    }

    #[test]
    fn on_addresses_that_cross_branches_and_handlers(text in generated::address_heavy_text()) {
        check(assemble(&text));
    }
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    for depth in [130, 5_000] {
        let loops = format!("{} {}", "loop ".repeat(depth), "local.get 0 br_if 0 end ".repeat(depth));
        check(assemble(&format!("(module (func (param i32) {loops}))")));
    }
    check(assemble(&format!("(module (func (param i32) {} (drop (local.get 0))))", "(block)".repeat(397))));
}

fn check(module: Bytes) {
    let (program, indices) = program(&[module]);
    for subject in indices.into_iter().map(|index| program.subject(0, index).unwrap()) {
        let counts = count(subject.body()).unwrap();
        let full = FullDetails::of(subject).unwrap();
        let (address, shape) = (&full.own.address, &full.own.ssa);
        assert_eq!(address.pure + address.mixed, counts.address_ops);
        assert_eq!(address.classes().iter().map(|(_, accesses)| accesses).sum::<u64>(), address.accesses);
        assert_eq!(full.own.tables.opcodes.bytes(), counts.bytes);
        assert_eq!(full.own.calls.direct + full.own.calls.indirect, counts.calls);
        assert_eq!(full.own.tables.call_arguments.values().sum::<u64>(), counts.calls);
        assert_eq!(full.own.ready.histogram.values().sum::<u64>(), counts.insts);
        assert!(full.relations.retained_bytes >= Some(counts.bytes));

        assert_eq!(shape.blocks, counts.blocks);
        assert_eq!(shape.per_block[0].1.at_start, 0, "every value is defined before it is used");
        for regions in [shape.per_block.iter().map(|(block, _)| *block).collect(), shape.per_extended_block.clone()] {
            let sum = |column: usize| regions.iter().map(|region| u64::from(region.cells()[column])).sum::<u64>();
            let [nodes, inner_edges, edges_in, edges_out] = std::array::from_fn(sum);
            assert_eq!((nodes, edges_in, inner_edges + edges_in), (counts.insts, edges_out, shape.dataflow_edges));
        }
        let moves = &full.own.moves;
        let moved: u64 = moves.chains.iter().chain(&moves.cycles).map(|(length, number)| length * number).sum();
        assert_eq!(moved, moves.real_size);

        let blocks = listing(subject).unwrap().blocks;
        let Cost { insts, calls, address_ops } =
            blocks.iter().fold(Cost::default(), |sum, block| sum.plus(block.cost()));
        assert_eq!(
            (blocks.len() as u64, insts, calls, address_ops),
            (counts.blocks, counts.insts, counts.calls, counts.address_ops)
        );
    }
}
