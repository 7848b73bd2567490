//! The lens of a function that shows its MIR.

use super::{Title, note_on_change, why_no_counts};
use crate::base::wording::quantity;
use crate::code::{Metric, mir};
use crate::compare::{Caveat, Pair};
use crate::model::{Function, FunctionMir};
use crate::render::run::Ran;

impl Title {
    /// Such as `MIR: 5 blocks · 9 insts · 1 call · 0 addr ops`, and then why there are no compiled counts.
    pub fn of_mir(
        function: &Function,
        mir: &FunctionMir,
        shown: &[Metric],
        pair: Option<&Pair>,
        ran: Option<Ran>,
    ) -> Self {
        let mut title = Title::empty();
        for &metric in metrics(shown) {
            if let Some(number) = mir.tally().counts.of(metric) {
                title.say_mir_count(number, metric, pair.and_then(|pair| pair.mir_delta(metric)));
            }
        }
        title.say(ran.into_iter().flat_map(Ran::counts));
        if mir.replaces_stub {
            title.say(["async, compiled where it is awaited"]);
        } else if function.instances().is_empty() {
            title.say(why_no_counts(function));
            title.warn_of_gaps(!function.outcome().gaps.is_empty());
        }
        // The baseline knows what a macro wrote only once its own MIR is there.
        let is_telling = |pair: &&Pair| match pair.caveat {
            Some(Caveat::State { .. }) => !mir.replaces_stub,
            _ => pair.old.is_some() || function.source().is_some(),
        };
        title.say(pair.filter(is_telling).and_then(note_on_change));
        title.warn(ran.into_iter().flat_map(Ran::notes));
        let unknown = mir.tally().unknown();
        title.warn((unknown > 0).then(|| quantity(unknown, "unrecognised MIR node")));
        title.warn(mir.stale.then(|| "stale".to_owned()));
        title
    }

    pub(super) fn say_mir_count(&mut self, number: u64, metric: Metric, delta: Option<i64>) {
        let label = if self.parts.is_empty() { "MIR: " } else { "" };
        let delta = delta.filter(|&delta| delta != 0).map(|delta| format!(" ({delta:+})")).unwrap_or_default();
        self.say([format!("{label}{}{delta}", quantity(number, metric.singular()))]);
    }
}

/// MIR has no bytes, so a lens that is to show only those shows the other counts.
pub(super) fn metrics(shown: &[Metric]) -> &[Metric] {
    if shown == [Metric::Bytes] { &mir::Counts::METRICS } else { shown }
}
