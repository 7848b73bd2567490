//! Finds the functions that a log of weval speaks of, and says how well it fits them.
//!
//! The log has no names. It numbers the functions of weval's input, which wizening leaves as they are, and gives
//! each one's size in SSA. So against the input it can be checked.
//!
//! The output has lost the imports from `weval`, which lowers every index by the same unknown amount, and the calls
//! of them, which shrinks the generic functions. There a function is found by its specialisations, which bear its
//! name, and the log can be refuted but not confirmed.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{ProgramAnalysis, Specialized, Subject};
use crate::code::Counts;
use crate::code::wasm::count::count;
use crate::code::wasm::details::weval_log::{Logged, Size};

pub struct Joined<'p> {
    pub logged: Logged,
    /// What stands where the log points. With a stale log it may be another function than weval saw.
    pub subject: Option<Subject<'p>>,
    pub fit: Fit,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fit {
    Current,
    /// Nothing refutes it, but it may be of another version.
    Unconfirmed(String),
    Stale(String),
}

/// One module of a program.
#[derive(Clone, Copy)]
struct Candidate<'p> {
    program: &'p ProgramAnalysis,
    unit: usize,
}

/// In the order in which they are preferred.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Input,
    Output,
    Unknown,
}

/// In the order of the log. weval goes through a component's modules in turn, so each function is sought in all.
pub fn join_log<'p>(log: &[Logged], programs: &[&'p ProgramAnalysis]) -> Vec<Joined<'p>> {
    let mut modules = Vec::new();
    for &program in programs {
        for unit in 0..program.parts.len() {
            let module = Candidate { program, unit };
            modules.push((module.role(), module));
        }
    }
    let best_role = modules.iter().map(|&(role, _)| role).min();
    let mut findings: Vec<Vec<Joined>> = log.iter().map(|_| Vec::new()).collect();
    for (role, module) in modules.into_iter().filter(|&(role, _)| Some(role) == best_role) {
        let shift = if role == Role::Output { module.shift(log) } else { None };
        for (&logged, found) in log.iter().zip(&mut findings) {
            found.push(if role == Role::Output { module.in_output(logged, shift) } else { module.in_input(logged) });
        }
    }
    let mut joined: Vec<Joined> = log.iter().zip(findings).map(|(&logged, found)| best(logged, found)).collect();
    refuse_repeats(&mut joined);
    if joined.iter().any(is_stale) {
        let doubt = Fit::Unconfirmed("another function of the log does not fit".to_owned());
        joined.iter_mut().for_each(|function| function.fit.lower_to(&doubt));
    }
    joined
}

impl Fit {
    /// Of two that are as bad, the first reason stays.
    pub fn lower_to(&mut self, other: &Self) {
        if matches!((&*self, other), (Self::Current, _) | (Self::Unconfirmed(_), Self::Stale(_))) {
            *self = other.clone();
        }
    }
}

impl<'p> Joined<'p> {
    pub fn name(&self) -> Option<&'p Arc<str>> {
        self.subject.map(Subject::name)
    }

    fn stale(logged: Logged, subject: Option<Subject<'p>>, fault: &str) -> Self {
        Self { logged, subject, fit: Fit::Stale(format!("func{} {fault}", logged.log_index)) }
    }
}

impl<'p> Candidate<'p> {
    fn role(self) -> Role {
        if self.program.parts[self.unit].layout.imports_weval {
            Role::Input
        } else if self.subjects().any(|subject| Specialized::generic_name(subject.name()).is_some()) {
            Role::Output
        } else {
            Role::Unknown
        }
    }

    fn in_input(self, logged: Logged) -> Joined<'p> {
        let part = &self.program.parts[self.unit];
        let imports = part.layout.imports.len() as u64;
        let all = imports + part.unit.bodies.len() as u64;
        let Some(subject) = self.subject(logged.log_index) else {
            let fault = match logged.log_index {
                index if index < imports => "is an import".to_owned(),
                index if index < all => "has an error".to_owned(),
                _ => format!("is out of range: the module's functions and imported functions number {all}"),
            };
            return Joined::stale(logged, None, &fault);
        };
        let Size { blocks, insts } = logged.generic;
        let differs = |here: Size| {
            let sizes = format!("{blocks} blocks and {insts} insts in the log, but {} and {}", here.blocks, here.insts);
            Joined::stale(logged, Some(subject), &format!("has {sizes} in the module"))
        };
        let fit = match ssa_size(subject) {
            Ok(here) if here == logged.generic => Fit::Current,
            Ok(here) => return differs(here),
            // The counts have the same blocks, and only some of the insts.
            Err(reason) => match counts(subject) {
                Some(here) if here.blocks != blocks || here.insts > insts => {
                    return differs(Size { blocks: here.blocks, insts: here.insts });
                }
                _ => Fit::Unconfirmed(format!("its insts cannot be checked, since {reason}")),
            },
        };
        Joined { logged, subject: Some(subject), fit }
    }

    fn in_output(self, logged: Logged, shift: Option<u64>) -> Joined<'p> {
        let found = shift.and_then(|shift| self.subject(logged.log_index.checked_sub(shift)?));
        let Some(subject) = found.filter(|&subject| may_have_become(logged, subject)) else {
            let fault = "cannot be told among the functions of weval's output by its specialisations";
            return Joined::stale(logged, None, fault);
        };
        // A function that calls no intrinsic comes through as it was.
        let fit = if shift == Some(0) && ssa_size(subject).is_ok_and(|here| here == logged.generic) {
            Fit::Current
        } else {
            Fit::Unconfirmed("this is weval's output, and only its input has the sizes that check the log".to_owned())
        };
        Joined { logged, subject: Some(subject), fit }
    }

    /// How many imports weval removed: the one number by which most of the log fits, if there is one.
    fn shift(self, log: &[Logged]) -> Option<u64> {
        let mut votes: BTreeMap<u64, usize> = BTreeMap::new();
        for generic in self.subjects().filter(|&subject| Specialized::of(subject).is_some()) {
            let fitting = log.iter().filter(|&&logged| may_have_become(logged, generic));
            for shift in fitting.filter_map(|logged| logged.log_index.checked_sub(generic.index() as u64)) {
                *votes.entry(shift).or_default() += 1;
            }
        }
        let most = *votes.values().max()?;
        votes.retain(|_, count| *count == most);
        votes.pop_first().filter(|_| votes.is_empty()).map(|(shift, _)| shift)
    }

    fn subject(self, index: u64) -> Option<Subject<'p>> {
        self.program.subject(self.unit, index.try_into().ok()?)
    }

    fn subjects(self) -> impl Iterator<Item = Subject<'p>> {
        let part = &self.program.parts[self.unit];
        (0..part.layout.imports.len() + part.unit.bodies.len()).filter_map(move |index| self.subject(index as u64))
    }
}

/// Calls of intrinsics became traps or nothing, so the generic function cannot have grown.
fn may_have_become(logged: Logged, generic: Subject) -> bool {
    Specialized::of(generic).map_or(0, |made| made.functions) == logged.specializations
        && counts(generic)
            .is_some_and(|here| here.blocks <= logged.generic.blocks && here.insts <= logged.generic.insts)
}

/// Of modules that fit, the first. They may be copies, but must not disagree on the name.
fn best<'p>(logged: Logged, mut found: Vec<Joined<'p>>) -> Joined<'p> {
    found.sort_by_key(|function| (function.subject.is_none(), function.fit != Fit::Current, is_stale(function)));
    let mut found = found.into_iter();
    let Some(first) = found.next() else { return Joined::stale(logged, None, "has no module to stand in") };
    if !is_stale(&first) && found.any(|other| other.fit == first.fit && other.name() != first.name()) {
        return Joined::stale(logged, None, "fits functions of several modules");
    }
    first
}

/// Nothing says which of two runs in one log is of this module's data.
fn refuse_repeats(joined: &mut [Joined]) {
    let place = |function: &Joined| function.subject.map(|subject| (std::ptr::from_ref(subject.program), subject.node));
    let mut times: BTreeMap<_, usize> = BTreeMap::new();
    joined.iter().filter_map(place).for_each(|place| *times.entry(place).or_default() += 1);
    for function in joined.iter_mut().filter(|function| place(function).is_some_and(|place| times[&place] > 1)) {
        *function = Joined::stale(function.logged, function.subject, "stands in the log more than once; keep one run");
    }
}

fn is_stale(function: &Joined) -> bool {
    matches!(function.fit, Fit::Stale(_))
}

fn ssa_size(subject: Subject) -> Result<Size, crate::code::wasm::ssa::Unavailable> {
    subject.details().map(|details| Size { blocks: details.ssa.blocks, insts: details.ssa.insts })
}

fn counts(subject: Subject) -> Option<Counts> {
    count(subject.body()).ok()
}
