//! What a build shows of one function, and what follows about how it was emitted.

use std::collections::BTreeSet;

use super::{BodyIndex, Emission, MatchedBody};
use crate::model::InstanceKind;

#[derive(Clone, Default)]
pub(super) struct Traces {
    pub own: Vec<MatchedBody>,
    /// Bodies that carry one of its symbols but were compiled from another function.
    pub shared: Vec<MatchedBody>,
    /// The bodies that it was inlined into.
    pub hosts: Vec<BodyIndex>,
    pub is_ambiguous: bool,
}

impl Traces {
    /// `owner` gives the name of the function that a body was compiled from.
    pub fn emission(mut self, owner: impl Fn(BodyIndex) -> String) -> Emission {
        let function = |instances: &[MatchedBody]| {
            instances.iter().find(|found| found.kind == InstanceKind::Function).map(|f| f.body)
        };
        let merged_into = function(&self.shared).filter(|_| function(&self.own).is_none());
        let mut instances = self.own;
        // A closure that is the same as another is too little to call its function measured.
        if merged_into.is_some() || !instances.is_empty() {
            instances.append(&mut self.shared);
        }
        instances.sort_by_key(|instance| instance.body);
        instances.dedup_by_key(|instance| instance.body);
        instances.sort_by_key(|instance| (instance.kind, instance.is_clone()));
        match merged_into {
            Some(body) => Emission::Merged { same_as: owner(body), instances },
            None if !instances.is_empty() => Emission::Measured { instances },
            None if self.is_ambiguous => Emission::Ambiguous,
            None if self.hosts.is_empty() => Emission::NotEmitted,
            None => {
                let names: BTreeSet<String> = self.hosts.into_iter().map(owner).collect();
                Emission::Inlined { into: names.into_iter().collect() }
            }
        }
    }
}
