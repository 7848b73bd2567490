//! Finds by name the function of a closure that a macro has put on a line outside that function.

use rustc_hash::FxHashMap;

use super::by_name::Target;
use super::name::Name;

/// `None` marks a name that several functions have.
#[derive(Default)]
pub(super) struct Parents(FxHashMap<Key, Option<Target>>);

/// The parts of a name that a closure shares with its function.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    path: Vec<String>,
    trait_name: Option<String>,
    self_type: Option<String>,
    signature: Option<String>,
}

impl Parents {
    pub fn add(&mut self, name: &Name, function: Target) {
        let known = self.0.entry(key_of(name)).or_insert(Some(function));
        if *known != Some(function) {
            *known = None;
        }
    }

    pub fn of(&self, closure: &Name) -> Option<Target> {
        *self.0.get(&key_of(closure))?
    }
}

fn key_of(name: &Name) -> Key {
    let Name { path, trait_name, self_type, signature, .. } = name.clone();
    Key { path, trait_name, self_type, signature }
}
