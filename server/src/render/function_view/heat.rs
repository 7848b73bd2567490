//! The marks of a run in a function's view.

use std::collections::HashMap;

use serde::Serialize;

use super::FunctionView;
use super::code::quote;
use crate::analysis::{SourceLines, SourcePlace, SourceTexts};
use crate::base::wording::grouped;
use crate::code::Listing;
use crate::render::run::{HotLine, Ran};

/// Editors highlight it.
pub const HOT_LINE: &str = "  ◆ hot";
/// A block or a line is hot if it has this share of its function's executed insts.
const HOT_SHARE: f64 = 0.1;
const MAX_HOT_LINES: usize = 10;

/// What one instance executed, by block and by the lines that its listing quotes.
pub struct Heat<'a> {
    entered: &'a [u64],
    insts: u64,
    by_line: HashMap<SourcePlace, u64>,
}

#[derive(Clone, Copy, Serialize)]
pub struct BlockHeat {
    entered: u64,
    executed: u64,
    pub hot: bool,
}

impl<'a> Heat<'a> {
    pub fn new(listing: &Listing, lines: Option<&SourceLines>, entered: &'a [u64]) -> Self {
        let mut heat = Self { entered, insts: 0, by_line: HashMap::new() };
        for (block, times) in listing.blocks.iter().zip(entered) {
            for line in &block.lines {
                heat.insts += line.cost.insts * times;
                if let Some(place) = lines.zip(line.offset).and_then(|(lines, offset)| lines.at(offset).place) {
                    *heat.by_line.entry(place).or_default() += line.cost.insts * times;
                }
            }
        }
        heat
    }

    pub fn of_block(&self, block: usize, insts: u64) -> BlockHeat {
        let entered = self.entered[block];
        BlockHeat { entered, executed: entered * insts, hot: is_hot(entered * insts, self.insts) }
    }

    pub fn is_hot(&self, place: &SourcePlace) -> bool {
        self.by_line.get(place).is_some_and(|&insts| is_hot(insts, self.insts))
    }
}

impl BlockHeat {
    pub fn mark(self) -> String {
        let Self { entered, executed, hot } = self;
        match entered {
            0 => "  ;; never ran".to_owned(),
            _ => format!(
                "  ;; ran {}× · {} executed{}",
                grouped(entered),
                grouped(executed),
                if hot { HOT_LINE } else { "" }
            ),
        }
    }
}

impl FunctionView {
    pub(super) fn add_run(&mut self, ran: Ran, texts: &mut SourceTexts) {
        if ran.is_stale {
            return self.comment("The last run was of an older text, so no block or line is marked.");
        }
        ran.caveats().iter().for_each(|note| self.comment(note));
        let lines = ran.lines();
        if lines.is_empty() {
            return;
        }
        self.section(["Hottest lines".to_owned(), format!("{:>14}  {:>6}  line", "executed insts", "share")]);
        let unplaced = ran.insts_without_line();
        let all = unplaced + lines.iter().map(|line| line.work.insts).sum::<u64>();
        for HotLine { place, work } in lines.iter().take(MAX_HOT_LINES) {
            let (text, place) = quote(texts, place, false);
            let (share, mark) =
                (100.0 * work.insts as f64 / all as f64, if is_hot(work.insts, all) { HOT_LINE } else { "" });
            self.push(&format!(";; {:>14}  {share:>5.1}%  {text}{mark}", grouped(work.insts)), place);
        }
        if unplaced > 0 {
            self.comment(format!("The debug information gives no line for {} of them.", grouped(unplaced)));
        }
    }
}

fn is_hot(insts: u64, of: u64) -> bool {
    insts > 0 && insts as f64 >= HOT_SHARE * of as f64
}
