//! How much fuel a run has really used.
//!
//! On entering a function, a loop or an arm of an `if`, wasmi charges for all the operators in that **region**,
//! however many of them a branch then skips. A large `switch` costs it many times what runs. The counters tell which
//! blocks were skipped, so their fuel can be given back.

use wasmparser::Operator;

use crate::code::wasm::Opcode;
use crate::code::wasm::count::Start;
use crate::code::wasm::execute::blocks::FunctionBlocks;
use crate::code::wasm::execute::{Blocks, Profile};

/// The operators that add one to a counter.
const PROBE_FUEL: u64 = 4;

/// For each defined function, the price of each of its blocks.
pub struct Prices(Vec<Vec<Price>>);

struct Price {
    fuel: u64,
    /// The position of the first block of its region.
    region: usize,
}

impl Prices {
    pub fn new(blocks: &Blocks) -> Self {
        Self(blocks.functions.iter().map(|function| prices_of(function).expect("the body was validated")).collect())
    }

    /// `charged` is what wasmi has taken. Code that the profile does not count stays charged in full.
    pub fn used(&self, charged: u64, blocks: &Blocks, profile: &Profile) -> u64 {
        let (mut executed, mut skipped) = (0u64, 0u64);
        for (function, prices) in blocks.functions.iter().zip(&self.0) {
            let entered: Vec<u64> = profile.entered(blocks, function.index).collect();
            for (price, &times) in prices.iter().zip(&entered) {
                executed += price.fuel * times;
                skipped += price.fuel * entered[price.region].saturating_sub(times);
            }
        }
        // wasmi does not charge for all that it can prove dead, so too much may have been given back.
        charged.saturating_sub(skipped).max(executed)
    }
}

fn prices_of(function: &FunctionBlocks) -> wasmparser::Result<Vec<Price>> {
    let body = function.body.reader();
    let mut prices: Vec<Price> = Vec::new();
    let mut upcoming = function.blocks.iter().peekable();
    let mut region = 0;
    // For each open construct, the region around it.
    let mut outer_regions = Vec::new();
    for operator in body.get_operators_reader()?.into_iter_with_offsets() {
        let (operator, offset) = operator?;
        let offset = (offset - body.range().start) as u32;
        while let Some(block) = upcoming
            .next_if(|block| matches!(block.start, Start::At(start) | Start::MissingElse(start) if start <= offset))
        {
            let is_missing_else = matches!(block.start, Start::MissingElse(_));
            if is_missing_else || matches!(block.opened_by, Some(Opcode::Loop | Opcode::If | Opcode::Else)) {
                region = prices.len();
            }
            prices.push(Price { fuel: PROBE_FUEL, region });
        }
        match operator {
            Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } => outer_regions.push(region),
            Operator::End => region = outer_regions.pop().unwrap_or(0),
            _ => {}
        }
        if let Some(current) = prices.last_mut() {
            current.fuel += u64::from(!is_free(&operator));
        }
    }
    // The exit, which stands after the last operator.
    prices.extend(upcoming.map(|_| Price { fuel: PROBE_FUEL, region: 0 }));
    Ok(prices)
}

fn is_free(operator: &Operator) -> bool {
    use Operator::{Block, Drop, Else, End, Loop, Nop, Return, Unreachable};
    matches!(operator, Nop | Drop | Block { .. } | Loop { .. } | Else | End | Return | Unreachable)
}
