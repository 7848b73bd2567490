//! The lens of a function that shows its MIR.

use smallvec::SmallVec;

use super::{Title, note_on_change, state_note};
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
        let mut title = Title { text: String::new(), parts: SmallVec::new() };
        let shown = if shown == [Metric::Bytes] { &mir::Counts::METRICS[..] } else { shown };
        for &metric in shown {
            let Some(number) = mir.tally().counts.of(metric) else { continue };
            let label = if title.parts.is_empty() { "MIR: " } else { "" };
            let delta = pair.and_then(|pair| pair.mir_delta(metric)).filter(|&delta| delta != 0);
            let delta = delta.map(|delta| format!(" ({delta:+})")).unwrap_or_default();
            title.say([format!("{label}{}{delta}", quantity(number, metric.singular()))]);
        }
        title.say(ran.into_iter().flat_map(Ran::counts));
        if mir.replaces_stub {
            title.say(["async body not emitted"]);
        } else if let Some(note) = function.note_on_macro() {
            title.say([note]);
        } else if function.instances().is_empty() {
            title.say(state_note(function.outcome()));
            title.warn((!function.outcome().gaps.is_empty()).then(|| "incomplete".to_owned()));
        }
        // The baseline knows what a macro wrote only once its own MIR is there.
        let is_telling = |pair: &&Pair| match pair.caveat {
            Some(Caveat::State { .. }) => !mir.replaces_stub,
            _ => pair.old.is_some() || function.source().is_some(),
        };
        title.say(pair.filter(is_telling).and_then(note_on_change));
        title.warn(ran.into_iter().flat_map(Ran::notes));
        let unknown = mir.tally().unknown();
        title.warn((unknown > 0).then(|| quantity(unknown, "unknown node")));
        title.warn(mir.stale.then(|| "stale".to_owned()));
        title
    }
}
