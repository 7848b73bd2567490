//! Results that are kept in memory for as long as their inputs hold.

use std::hash::Hash;
use std::sync::Arc;

use super::{Recorded, Recorder};
use crate::base::slots::Slots;

pub struct Memo<K, V, E> {
    slots: Slots<K, Option<Outcome<V, E>>>,
}

type Outcome<V, E> = Recorded<Result<Arc<V>, E>>;

impl<K: Clone + Eq + Hash, V, E: Clone> Memo<K, V, E> {
    /// Either way, the caller comes to rest on the inputs of the result. A failure is reused only within one
    /// pass, since its cause may be one that no input shows, such as a cancellation or a full disk.
    pub fn get(
        &self,
        key: &K,
        caller: &Recorder,
        mut work: impl FnMut(&Recorder) -> Result<V, E>,
    ) -> Result<Arc<V>, E> {
        let checker = caller.checker();
        let holds = |known: &Outcome<V, E>| match known.value {
            Ok(_) => checker.is_current(&known.inputs),
            Err(_) => checker.has_vouched_for(&known.inputs),
        };
        let outcome = self.slots.with(key, |slot| {
            let known = slot.take().filter(holds);
            let outcome = known.unwrap_or_else(|| {
                let made = Recorder::record_steadily(checker, &[], |recorder| work(recorder).map(Arc::new));
                checker.vouch_for(&made.inputs);
                made
            });
            slot.insert(outcome).clone()
        });
        caller.add(&outcome.inputs);
        outcome.value
    }
}

impl<K, V, E> Default for Memo<K, V, E> {
    fn default() -> Self {
        Self { slots: Slots::default() }
    }
}
