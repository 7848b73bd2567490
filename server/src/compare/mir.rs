//! A function's MIR against its earlier MIR. It is never compared with compiled code.

use super::{Both, Entry, Pair, build};
use crate::code::{Metric, mir};

impl Pair<'_> {
    /// `None` unless both sides have current MIR, from builds with the same settings.
    pub fn mir_delta(&self, metric: Metric) -> Option<i64> {
        let (old, new) = self.old.zip(self.new)?;
        let counts = Both { old: current_counts(old)?.of(metric)?, new: current_counts(new)?.of(metric)? };
        build::difference(old.file, new.file).is_none().then(|| counts.difference(|&count| count))
    }
}

fn current_counts(entry: Entry) -> Option<mir::Counts> {
    let mir = entry.function.measured()?.mir.as_ref()?;
    (!mir.stale).then(|| mir.tally().counts)
}
