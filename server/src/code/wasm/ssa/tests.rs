//! Holds the linear walk against the same definitions taken on waffle's IR.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use proptest::prelude::*;

use super::ir::{SsaFunction, Value};
use crate::base::seeded::seeded;
use crate::code::Counts;
use crate::code::wasm::count::count;
use crate::code::wasm::{Binary, Role, generated};

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn on_any_module(module in generated::any_module()) {
        check(module);
    }

    #[test]
    fn on_addresses_that_cross_branches_and_handlers(text in generated::address_heavy_text()) {
        let buffer = wast::parser::ParseBuffer::new(&text).unwrap();
        check(wast::parser::parse::<wast::Wat>(&buffer).unwrap().encode().unwrap());
    }
}

fn check(bytes: Vec<u8>) {
    let binary = Binary::decode(&Arc::new(bytes));
    assert_eq!(binary.errors, []);
    for function in binary.modules.iter().flat_map(|module| &module.functions) {
        let body = function.body.clone().unwrap().validate().unwrap();
        let ssa = super::build(&body).unwrap();
        // A run's counters are laid over the listing's blocks by their order.
        let in_ssa = ssa.blocks.iter().map(|block| block.insts().map(|inst| inst.bytes.start).collect::<Vec<_>>());
        let in_walk = crate::code::wasm::count::blocks(&body).unwrap();
        assert!(in_ssa.eq(in_walk.iter().map(|block| block.insts.iter().map(|inst| inst.offset).collect::<Vec<_>>())));
        let on_ssa = Counts { bytes: body.size() as u64, ..counts_on_ssa(&ssa) };
        assert_eq!(count(&body).unwrap(), on_ssa, "in func[{}]", function.index);
    }
}

fn counts_on_ssa(function: &SsaFunction) -> Counts {
    let mut counts = Counts { blocks: function.blocks.len() as u64, ..Counts::default() };
    let mut inputs: HashMap<Value, Vec<Value>> = HashMap::new();
    let mut carriers = HashSet::new();
    let mut pending = Vec::new();
    for block in &function.blocks {
        for inst in block.insts() {
            counts.insts += 1;
            match inst.opcode.role() {
                Role::Call => counts.calls += 1,
                Role::Access { addresses } => pending.extend(&inst.args[..addresses.into()]),
                Role::Carrier { operands } => {
                    carriers.insert(inst.results[0]);
                    inputs.insert(inst.results[0], inst.args[..operands.into()].to_vec());
                }
                _ => {}
            }
        }
        for edge in block.edges() {
            let params = &function.blocks[edge.block.0 as usize].params;
            assert_eq!(params.len(), edge.args.len());
            for (&param, &arg) in params.iter().zip(&edge.args) {
                inputs.entry(param).or_default().push(arg);
            }
        }
    }
    while let Some(value) = pending.pop() {
        counts.address_ops += u64::from(carriers.remove(&value));
        pending.extend(inputs.remove(&value).unwrap_or_default());
    }
    counts
}
