//! Why a difference between two counts does not mean what it seems to.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use super::function::FunctionVersion;
use super::version::{Entry, FileVersion};
use super::{Both, Pair, build};
use crate::analysis::generic_name;
use crate::code::{CodeKind, Counts, Metric};
use crate::model::{State, StateKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caveat {
    /// A side could not be measured, for this reason.
    Unmeasured(String),
    /// The sides are different kinds of code.
    Code(Both<CodeKind>),
    /// The builds differ in this.
    Build(String),
    State {
        old: StateKind,
        new: StateKind,
        /// Its counts in the two standalone builds, which can be compared, if both are known.
        standalone: Option<Box<Both<Counts>>>,
    },
    /// It shrank, and calls these where it used to hold their code.
    NoLongerInlines(Vec<String>),
    /// It shrank, and calls these, which had no body before.
    NowCalls(Vec<String>),
    /// It shrank and has more calls, and a saved report does not say to what.
    MoreCalls,
    /// A build that may have instances of it has failed, on that side alone.
    NowIncomplete,
    WasIncomplete,
}

const MAX_NAMES: usize = 3;

/// The functions that have a body now and had none before.
#[derive(Default)]
struct NewBodies<'a> {
    /// The names of their bodies, as calls spell them.
    names: FxHashSet<&'a str>,
    /// For a function's or a body's name, the pairs of those that used to be inlined into it, by position.
    formerly_inlined: FxHashMap<&'a str, Vec<usize>>,
}

pub(super) fn add_to(pairs: &mut [Pair], old: &[FileVersion], new: &[FileVersion]) {
    let (damaged_before, damaged_now) = (damaged_files(old), damaged_files(new));
    // Most comparisons have no function that shrank, and so never need these.
    let new_bodies = OnceCell::new();
    for position in 0..pairs.len() {
        let pair = &pairs[position];
        let caveat = match (pair.old, pair.new) {
            (None, _) => without_partner(pair.entry(), &damaged_before),
            (_, None) => without_partner(pair.entry(), &damaged_now),
            (Some(old), Some(new)) => match incomparable(old, new) {
                None if has_shrunk_and_calls(pair) => {
                    moved_code(old.function, new.function, new_bodies.get_or_init(|| NewBodies::of(pairs)), pairs)
                }
                caveat => caveat,
            },
        };
        pairs[position].caveat = caveat;
    }
}

impl Caveat {
    /// Whether both sides measure the same thing, so that at least a rise is a rise.
    pub fn is_comparable(&self) -> bool {
        matches!(self, Self::NoLongerInlines(_) | Self::NowCalls(_) | Self::MoreCalls | Self::NowIncomplete)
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
            Self::Code(Both { old, new }) => write!(formatter, "not comparable: code {old} → {new}"),
            Self::Build(difference) => write!(formatter, "not comparable: {difference}"),
            Self::State { old, new, standalone } => {
                write!(formatter, "was {}, now {}", old.words(), new.words())?;
                match standalone.as_ref().map(|counts| counts.difference(|counts| Metric::Insts.of(counts))) {
                    None | Some(0) => Ok(()),
                    Some(by) => write!(formatter, "; {} in the standalone build", Metric::Insts.change_phrase(by)),
                }
            }
            Self::NoLongerInlines(callees) => write!(formatter, "{} no longer inlined", list(callees)),
            Self::NowCalls(callees) => write!(formatter, "now calls {}", list(callees)),
            Self::MoreCalls => formatter.write_str("more calls: a callee may no longer be inlined"),
            Self::NowIncomplete => formatter.write_str("incomplete: a crate that may use it does not build"),
            Self::WasIncomplete => formatter.write_str("was incomplete: a crate that may use it did not build"),
        }
    }
}

fn incomparable(old: Entry, new: Entry) -> Option<Caveat> {
    if let Some(reason) = new.function.obstacle().or(old.function.obstacle()) {
        return Some(Caveat::Unmeasured(reason.to_owned()));
    }
    if let Some((old, new)) = old.function.code.zip(new.function.code).filter(|(old, new)| old != new) {
        return Some(Caveat::Code(Both { old, new }));
    }
    if let Some(difference) = build::difference(old.file, new.file) {
        return Some(Caveat::Build(difference));
    }
    let (old, new) = (old.function, new.function);
    if old.is_incomplete != new.is_incomplete {
        return Some(if new.is_incomplete { Caveat::NowIncomplete } else { Caveat::WasIncomplete });
    }
    if old.state.kind() == new.state.kind() {
        return None;
    }
    let standalone = old.standalone_counts().zip(new.standalone_counts()).map(|(old, new)| Box::new(Both { old, new }));
    Some(Caveat::State { old: old.state.kind(), new: new.state.kind(), standalone })
}

fn damaged_files(files: &[FileVersion]) -> FxHashSet<&str> {
    files.iter().filter(|file| file.is_damaged).map(|file| file.key.as_str()).collect()
}

/// `damaged` are the other version's files that may hide a partner.
fn without_partner(entry: Entry, damaged: &FxHashSet<&str>) -> Option<Caveat> {
    if let Some(reason) = entry.function.obstacle() {
        return Some(Caveat::Unmeasured(reason.to_owned()));
    }
    damaged.contains(entry.file.key.as_str()).then(|| Caveat::Unmeasured("the other version is damaged".to_owned()))
}

fn has_shrunk_and_calls(pair: &Pair) -> bool {
    let has_shrunk = Metric::ALL.iter().any(|&metric| pair.difference(metric).is_some_and(|by| by < 0));
    has_shrunk && pair.counts().new.is_some_and(|counts| counts.calls > 0)
}

/// For a function that has shrunk: whether its code has only gone behind a call.
fn moved_code(old: &FunctionVersion, new: &FunctionVersion, new_bodies: &NewBodies, pairs: &[Pair]) -> Option<Caveat> {
    let has_more_calls = new.counts?.calls > old.counts?.calls;
    let once_held = new_bodies.once_held_by(old);
    let (Some(calls_before), Some(calls_now)) = (old.callees(), new.callees()) else {
        if once_held.is_empty() {
            return (has_more_calls && new.is_source()).then_some(Caveat::MoreCalls);
        }
        let names = once_held.into_iter().map(|position| pairs[position].entry().function.name.to_string());
        return Some(Caveat::NoLongerInlines(names.collect()));
    };

    let inlined_before: BTreeSet<String> = old.inlined().iter().map(|name| generic_name(name)).collect();
    let mut no_longer_inlined = Vec::new();
    for (name, sites) in &calls_now {
        let has_more_sites = calls_before.get(name).is_none_or(|before| before < sites);
        if has_more_sites && inlined_before.contains(&generic_name(name)) {
            no_longer_inlined.push(name.clone());
        }
    }
    if !no_longer_inlined.is_empty() {
        return Some(Caveat::NoLongerInlines(no_longer_inlined));
    }

    let new_callees: Vec<String> = calls_now.into_keys().filter(|name| new_bodies.names.contains(&**name)).collect();
    if new_callees.is_empty() {
        None
    } else if once_held.is_empty() {
        has_more_calls.then_some(Caveat::NowCalls(new_callees))
    } else {
        Some(Caveat::NoLongerInlines(new_callees))
    }
}

impl<'a> NewBodies<'a> {
    fn of(pairs: &[Pair<'a>]) -> Self {
        let mut bodies = Self::default();
        for (position, pair) in pairs.iter().enumerate() {
            let Some(new) = pair.new.filter(|new| new.function.state == State::Measured) else { continue };
            let old_state = pair.old.map(|old| &old.function.state);
            if old_state.is_none_or(State::is_bodiless) {
                bodies.names.extend(new.function.body_names());
            }
            if let Some(State::Inlined { into }) = old_state {
                for host in into.iter() {
                    bodies.formerly_inlined.entry(host).or_default().push(position);
                }
            }
        }
        bodies
    }

    /// The positions of the pairs whose old side was inlined into `host`.
    fn once_held_by(&self, host: &FunctionVersion) -> BTreeSet<usize> {
        let names = host.body_names().into_iter().chain([&*host.name]);
        names.filter_map(|name| self.formerly_inlined.get(name)).flatten().copied().collect()
    }
}
