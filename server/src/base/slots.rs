//! A map with a lock for each key, so that work on one key is done once and delays no other key.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

pub struct Slots<K, V>(Mutex<HashMap<K, Arc<Mutex<V>>>>);

/// Past this, the slots that are not in use are dropped, so that a long session does not grow for ever.
const MAX_SLOTS: usize = 50_000;

impl<K: Clone + Eq + Hash, V: Default> Slots<K, V> {
    /// Waits while another thread works on the same key.
    pub fn with<T>(&self, key: &K, work: impl FnOnce(&mut V) -> T) -> T {
        let slot = {
            let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            if slots.len() >= MAX_SLOTS {
                slots.retain(|_, slot| Arc::strong_count(slot) > 1);
            }
            Arc::clone(slots.entry(key.clone()).or_default())
        };
        work(&mut slot.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Whether another thread is working on the key just now.
    pub fn is_busy(&self, key: &K) -> bool {
        let slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        slots.get(key).is_some_and(|slot| Arc::strong_count(slot) > 1)
    }
}

impl<K, V> Default for Slots<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}
