//! The one lens of all the functions that macros generate on a line.

use super::{Shown, Title, doubts, findings, mir};
use crate::code::findings::FindingTotals;
use crate::code::{Counts, Metric};
use crate::compare::Pair;
use crate::model::{Function, Provenance, State};
use crate::render::run::Ran;

/// One of the functions of a shared lens.
pub struct Sharer<'a, 'v> {
    pub function: &'a Function,
    pub pair: Option<&'a Pair<'v>>,
    pub ran: Option<Ran<'a>>,
}

/// What a function's numbers are of. Only numbers of one basis are added, and a lens takes the first that it has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Basis {
    OwnCode,
    /// The standalone build, or the body of another function that it was merged with.
    OtherCode,
    Mir,
    Nothing,
}

impl Title {
    /// Such as `6 blocks · 3 insts · 0 calls · 0 addr ops · sum of 3 generated functions`.
    pub fn shared(all: &[Sharer], provenance: Option<&Provenance>, shown: Shown) -> Self {
        let basis = all.iter().map(Sharer::basis).min().unwrap_or(Basis::Nothing);
        let summed = Vec::from_iter(all.iter().filter(|sharer| sharer.basis() == basis));
        let mut title = Title::empty();
        match basis {
            Basis::OwnCode | Basis::OtherCode => title.say_sum(&summed, shown),
            Basis::Mir => title.say_mir_sum(&summed, shown.counts),
            Basis::Nothing => {}
        }
        let executed: u64 = all.iter().filter_map(|sharer| sharer.ran).map(Ran::insts).sum();
        title.say((executed > 0).then(|| format!("{executed} executed")));
        title.say([words_for_sum(basis, &summed, all.len())]);

        let is_new = |sharer: &&&Sharer| sharer.pair.is_some_and(|pair| pair.old.is_none() && pair.caveat.is_none());
        let new = summed.iter().filter(is_new).count();
        // The baseline knows what a macro wrote only once its own MIR is there.
        title.say((new > 0 && basis != Basis::Mir).then(|| format!("{new} new")));
        title.warn(provenance.into_iter().flat_map(doubts));
        title.warn_of_gaps(all.iter().any(|sharer| !sharer.function.outcome().gaps.is_empty()));
        let run_with_counts = all.iter().filter_map(|sharer| sharer.ran).find(|ran| ran.insts() > 0);
        title.warn(run_with_counts.into_iter().flat_map(Ran::notes));
        let functions = Vec::from_iter(summed.iter().map(|sharer| sharer.function));
        title.end(&functions, functions.iter().any(|function| function.has_stale_lens()));
        title
    }

    fn say_sum(&mut self, summed: &[&Sharer], shown: Shown) {
        let counts: Counts = summed.iter().filter_map(|sharer| sharer.function.counts()).sum();
        for &metric in shown.counts {
            let delta = sum_of_deltas(summed, |pair| pair.delta(metric));
            self.say_count(metric.of(&counts), metric.noun_for(&counts), delta);
        }
        if shown.findings {
            let totals = summed.iter().filter_map(|sharer| findings::totals_of(sharer.function));
            self.say(findings::notes(totals.fold(FindingTotals::default(), FindingTotals::plus), &[]));
        }
    }

    fn say_mir_sum(&mut self, summed: &[&Sharer], shown: &[Metric]) {
        for &metric in mir::metrics(shown) {
            let numbers = summed.iter().map(|sharer| sharer.function.mir.as_ref()?.tally().counts.of(metric));
            if let Some(number) = numbers.sum::<Option<u64>>() {
                self.say_mir_count(number, metric, sum_of_deltas(summed, |pair| pair.mir_delta(metric)));
            }
        }
    }
}

impl Sharer<'_, '_> {
    fn basis(&self) -> Basis {
        let function = self.function;
        if function.mir_for_lens().is_some() {
            Basis::Mir
        } else if function.instances().is_empty() {
            Basis::Nothing
        } else if *function.state() == State::Measured {
            Basis::OwnCode
        } else {
            Basis::OtherCode
        }
    }
}

/// Nothing unless every one of them has a delta, since a part of the change would pass for the whole.
fn sum_of_deltas(summed: &[&Sharer], delta: impl Fn(&Pair) -> Option<i64>) -> Option<i64> {
    summed.iter().map(|sharer| delta(sharer.pair.filter(|pair| pair.old.is_some())?)).sum()
}

fn words_for_sum(basis: Basis, summed: &[&Sharer], all: usize) -> String {
    let are_inlined = summed.iter().all(|sharer| matches!(sharer.function.state(), State::Inlined { .. }));
    let functions = match basis {
        Basis::Nothing => format!("{all} generated functions"),
        _ if summed.len() == all => format!("sum of {all} generated functions"),
        _ => format!("{} of {all} generated functions", summed.len()),
    };
    match basis {
        Basis::OwnCode => functions,
        _ if are_inlined => format!("{functions}, inlined into their callers"),
        Basis::OtherCode | Basis::Mir => format!("{functions}, with no code of their own"),
        Basis::Nothing => format!("{functions}, with no counts"),
    }
}
