//! What `irlens show` prints unless it is asked for more. It should fit on a screen or two.

use super::code::ListingWriter;
use super::{FunctionView, largest_first, tables};
use crate::analysis::{SourceLines, SourceTexts};
use crate::base::wording::grouped_quantity;
use crate::model::{Cause, Function};

const MAX_INSTANCES: usize = 3;
/// A longer listing would push the answer out of a terminal.
const MAX_LISTED_INSTS: u64 = 60;
const HOW_TO_INSTANTIATE: &str = "For compiled counts, name its types under `instantiate` in irlens.toml. In Rust, --mir gives rough counts without them.";

impl FunctionView {
    pub(super) fn add_brief_instances(&mut self, function: &Function, texts: &mut SourceTexts) {
        let Some(counts) = function.counts() else {
            if function.outcome().cause == Some(Cause::NoInstance) {
                self.section([HOW_TO_INSTANTIATE.to_owned()]);
            }
            return;
        };
        let instances = largest_first(function.instances());
        let is_short = counts.insts <= MAX_LISTED_INSTS && instances.len() <= MAX_INSTANCES;
        for instance in instances.iter().take(MAX_INSTANCES) {
            self.add_instance_heading(function, instance);
            let (listing, lines) = (instance.body.listing(), SourceLines::new(function, instance, texts));
            let mut code = match &listing {
                Ok(listing) => Ok(ListingWriter::new(listing, lines.as_ref(), texts, function.is_stale(), None)),
                Err(reason) => Err(format!("No listing, since {reason}.")),
            };
            if let Ok(code) = &mut code {
                code.add_costliest_lines(self);
            }
            match instance.body.full_details() {
                Ok(details) => self.section(tables::calls(&details)),
                Err(reason) => self.section([format!("No details, since {reason}.")]),
            }
            match code {
                Ok(code) if is_short => _ = code.add_listing(self, &instance.name),
                Ok(_) => {}
                Err(reason) => self.section([reason]),
            }
        }
        let mut last = Vec::new();
        if instances.len() > MAX_INSTANCES {
            let left_out = (instances.len() - MAX_INSTANCES) as u64;
            last.push(format!("Not shown: {}.", grouped_quantity(left_out, "smaller instance")));
        }
        let listing = if is_short { "" } else { "--ir for the instructions, or " };
        last.push(format!("Add {listing}--details for all the statistics, and a glossary."));
        self.section(last);
    }
}
