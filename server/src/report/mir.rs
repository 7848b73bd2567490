//! What `--mir` adds to a report.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{File, FunctionRow, Report};
use crate::code::mir;
use crate::model::FunctionMir;

/// Every Rust function has this key in a report with MIR, and no function in any other.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct MirKey {
    /// Null if the function is not in the crate as it is configured, or the crate does not build.
    pub mir: Option<MirRow>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Mir"))]
pub struct MirRow {
    pub counts: mir::Counts,
    /// Those of the blocks that run only while a panic unwinds.
    pub cleanup_blocks: u64,
    /// How many nodes there are of each kind, such as `TerminatorKind::Assert`.
    pub kinds: BTreeMap<&'static str, u64>,
    /// How many nodes were not recognised, and so count as their family's `Other`.
    pub unknown: u64,
    /// It comes from an older text.
    pub stale: bool,
    #[serde(skip)]
    pub tally: mir::Tally,
}

impl MirKey {
    pub(super) fn new(mir: Option<&FunctionMir>) -> Self {
        Self { mir: mir.map(|mir| MirRow::new(mir.tally().clone(), mir.stale)) }
    }
}

impl MirRow {
    fn new(tally: mir::Tally, stale: bool) -> Self {
        let (kinds, unknown) = (tally.kinds(), tally.unknown());
        Self { counts: tally.counts, cleanup_blocks: tally.cleanup_blocks, kinds, unknown, stale, tally }
    }
}

impl FunctionRow {
    pub fn mir(&self) -> Option<&MirRow> {
        self.mir.as_ref()?.mir.as_ref()
    }
}

impl Report {
    /// Whether MIR was asked for, and some function is in Rust.
    pub fn has_mir_keys(&self) -> bool {
        self.functions().any(|(_, function)| function.mir.is_some())
    }

    pub fn functions_with_mir(&self) -> impl Iterator<Item = (&File, &FunctionRow, &MirRow)> {
        self.functions().filter_map(|(file, function)| Some((file, function, function.mir()?)))
    }

    /// The sum over the functions that are listed. It is no part of the totals.
    pub fn mir_sum(&self) -> MirRow {
        let (mut tally, mut stale) = (mir::Tally::default(), false);
        for (_, _, mir) in self.functions_with_mir() {
            tally.add(&mir.tally);
            stale |= mir.stale;
        }
        MirRow::new(tally, stale)
    }
}
