//! Why a difference between two counts does not mean what it seems to.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashSet;

use super::version::{Entry, FileVersion};
use super::{Pair, build};
use crate::analysis::generic_name;
use crate::code::Metric;
use crate::model::{State, StateKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caveat {
    /// A side could not be measured, for this reason.
    Unmeasured(String),
    /// The builds differ in this.
    Build(String),
    State {
        old: StateKind,
        new: StateKind,
    },
    /// It shrank, and calls these where it used to hold their code.
    NoLongerInlines(Vec<String>),
    /// It shrank, and calls these, which had no body before.
    NowCalls(Vec<String>),
    /// It shrank and has more calls, and a saved report does not say to what.
    MoreCalls,
}

const MAX_NAMES: usize = 3;

pub(super) fn add_to(pairs: &mut [Pair], old: &[FileVersion], new: &[FileVersion]) {
    let caveats: Vec<_> = {
        let all = &*pairs;
        let new_bodies = LazyCell::new(|| new_bodies(all));
        let inlined = LazyCell::new(|| formerly_inlined(all));
        let damaged = [old, new].map(|files| Vec::from_iter(files.iter().filter(|file| file.is_damaged)));
        let caveat = |pair: &Pair| match (pair.old, pair.new) {
            (Some(old), Some(new)) => incomparable(old, new).or_else(|| {
                let has_shrunk = Metric::ALL.iter().any(|&metric| pair.difference(metric).is_some_and(|by| by < 0));
                let has_calls = new.function.counts?.calls > 0;
                (has_shrunk && has_calls).then(|| moved_code(old, new, &new_bodies, &inlined))?
            }),
            _ => {
                let Entry { file, function } = pair.entry();
                let may_be_hidden = damaged[usize::from(pair.new.is_none())].iter().any(|other| other.key == file.key);
                let reason = function.obstacle().or(may_be_hidden.then_some("the other version is damaged"));
                reason.map(|reason| Caveat::Unmeasured(reason.to_owned()))
            }
        };
        all.iter().map(caveat).collect()
    };
    pairs.iter_mut().zip(caveats).for_each(|(pair, caveat)| pair.caveat = caveat);
}

impl Caveat {
    /// Whether both sides measure the same thing, so that at least a rise is a rise.
    pub fn is_comparable(&self) -> bool {
        matches!(self, Self::NoLongerInlines(_) | Self::NowCalls(_) | Self::MoreCalls)
    }
}

impl fmt::Display for Caveat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |names: &[String]| match names.len().saturating_sub(MAX_NAMES) {
            0 => names.join(", "),
            more => format!("{} and {more} more", names[..MAX_NAMES].join(", ")),
        };
        match self {
            Self::Unmeasured(reason) => write!(formatter, "not measured: {reason}"),
            Self::Build(difference) => write!(formatter, "not comparable: {difference}"),
            Self::State { old, new } => write!(formatter, "was {}, now {}", old.words(), new.words()),
            Self::NoLongerInlines(callees) => write!(formatter, "{} no longer inlined", list(callees)),
            Self::NowCalls(callees) => write!(formatter, "now calls {}", list(callees)),
            Self::MoreCalls => formatter.write_str("more calls: a callee may no longer be inlined"),
        }
    }
}

fn incomparable(old: Entry, new: Entry) -> Option<Caveat> {
    if let Some(reason) = new.function.obstacle().or(old.function.obstacle()) {
        return Some(Caveat::Unmeasured(reason.to_owned()));
    }
    if let Some(difference) = build::difference(old.file, new.file) {
        return Some(Caveat::Build(difference));
    }
    let (old, new) = (old.function.state.kind(), new.function.state.kind());
    (old != new).then_some(Caveat::State { old, new })
}

/// For a function that has shrunk: whether its code has only gone behind a call.
fn moved_code(old: Entry, new: Entry, new_bodies: &FxHashSet<&str>, inlined: &[(&str, &[String])]) -> Option<Caveat> {
    let (old, new) = (old.function, new.function);
    let has_more_calls = new.counts?.calls > old.counts?.calls;
    let is_host = |host: &String| *host == *old.name || old.body_names().contains(&host.as_str());
    let mut once_held = inlined.iter().filter(|(_, hosts)| hosts.iter().any(is_host)).map(|&(name, _)| name);
    let Some((before, after)) = old.callees().zip(new.callees()) else {
        let callees: Vec<String> = once_held.map(str::to_owned).collect();
        let guess = (has_more_calls && new.is_source()).then_some(Caveat::MoreCalls);
        return if callees.is_empty() { guess } else { Some(Caveat::NoLongerInlines(callees)) };
    };
    let gained = after.iter().filter(|&(name, sites)| before.get(name).is_none_or(|before| before < sites));
    let held: BTreeSet<String> = old.inlined().iter().map(|name| generic_name(name)).collect();
    let callees: Vec<String> =
        gained.map(|(name, _)| name.clone()).filter(|name| held.contains(&generic_name(name))).collect();
    if !callees.is_empty() {
        return Some(Caveat::NoLongerInlines(callees));
    }
    let callees: Vec<String> = after.into_keys().filter(|name| new_bodies.contains(name.as_str())).collect();
    match once_held.next() {
        _ if callees.is_empty() => None,
        Some(_) => Some(Caveat::NoLongerInlines(callees)),
        None => has_more_calls.then_some(Caveat::NowCalls(callees)),
    }
}

/// The names of the bodies of functions that had none.
fn new_bodies<'a>(pairs: &[Pair<'a>]) -> FxHashSet<&'a str> {
    pairs.iter().filter(|pair| has_new_body(pair)).flat_map(|pair| pair.entry().function.body_names()).collect()
}

/// The functions that lived only inside others and now have a body, each with those others.
fn formerly_inlined<'a>(pairs: &[Pair<'a>]) -> Vec<(&'a str, &'a [String])> {
    let hosts = |pair: &Pair<'a>| match &pair.old?.function.state {
        State::Inlined { into } => Some((&*pair.entry().function.name, &**into)),
        _ => None,
    };
    pairs.iter().filter(|pair| has_new_body(pair)).filter_map(hosts).collect()
}

fn has_new_body(pair: &Pair) -> bool {
    pair.new.is_some_and(|new| new.function.state == State::Measured)
        && pair.old.is_none_or(|old| old.function.state.is_bodiless())
}
