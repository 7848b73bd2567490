//! One record of everything that a result rests on.
//!
//! Work reads the outside world through a [`Recorder`], and so ends with its [`Inputs`], whether it succeeded or
//! failed. That record alone decides three things:
//!
//! - whether the result is still current, which a [`Checker`] tells;
//! - when it is reused, by a [`Memo`] in memory and by the cache on disk;
//! - where the server watches the disk, which is at the paths of the inputs.

mod checker;
mod disk;
mod input;
mod memo;
mod recorder;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use checker::{Changes, Checker};
pub use disk::{FileKind, Stamp, digest_of_file, is_build_output, is_foreign, modified};
pub use input::{Aspect, Input, Names};
pub use memo::Memo;
pub use recorder::Recorder;
pub use walk::{Ignored, Walk};

use crate::base::digest::Digest;

/// Each input with the state in which it was seen.
#[derive(Debug, Default)]
pub struct Inputs {
    own: BTreeMap<Input, Digest>,
    /// Those of the results that were used. Many records share them, so they are stored and checked once.
    parts: Vec<Arc<Inputs>>,
}

/// A result, or a failure, with what it rests on.
#[derive(Clone)]
pub struct Recorded<T> {
    pub value: T,
    pub inputs: Arc<Inputs>,
}

impl Inputs {
    /// Those of the parts too.
    pub fn all(&self) -> BTreeMap<&Input, Digest> {
        let mut all = BTreeMap::new();
        Inputs::visit([self], |input, digest| insert(&mut all, input, digest));
        all
    }

    /// The same for two records of the same state.
    pub fn digest(&self) -> Digest {
        let mut listing = Vec::new();
        for (input, digest) in self.all() {
            let (name, aspect) = input.key();
            listing.extend_from_slice(name);
            writeln!(listing, "\0{aspect:?} {digest}").expect("memory can be written to");
        }
        Digest::of(&listing)
    }

    /// Visits the inputs of several records, and a part that they share only once.
    pub fn visit<'a>(records: impl IntoIterator<Item = &'a Inputs>, mut visit: impl FnMut(&'a Input, Digest)) {
        let mut pending: Vec<&Inputs> = records.into_iter().collect();
        let mut seen = FxHashSet::default();
        while let Some(inputs) = pending.pop() {
            if seen.insert(std::ptr::from_ref(inputs)) {
                for (input, digest) in &inputs.own {
                    visit(input, *digest);
                }
                pending.extend(inputs.parts.iter().map(Arc::as_ref));
            }
        }
    }

    /// Whether one aspect of the file at a real path is among them.
    pub fn has(&self, path: &Path, aspect: Aspect) -> bool {
        self.has_input(&Input::Path(path.to_owned(), aspect))
    }

    /// Whether both were made by reading the same things and using the very same results.
    pub fn is_same(&self, other: &Inputs) -> bool {
        self.own == other.own && self.parts.iter().map(Arc::as_ptr).eq(other.parts.iter().map(Arc::as_ptr))
    }

    /// False if a file changed under the program that read it.
    pub fn are_known(&self) -> bool {
        self.all().values().all(|digest| *digest != Digest::UNKNOWN)
    }

    /// False if a program may have read more. The result is right when it is made, and must not be stored.
    pub fn are_complete(&self) -> bool {
        !self.has_input(&Input::Unlisted)
    }

    fn has_input(&self, input: &Input) -> bool {
        self.own.contains_key(input) || self.parts.iter().any(|part| part.has_input(input))
    }
}

impl FromIterator<(Input, Digest)> for Inputs {
    fn from_iter<I: IntoIterator<Item = (Input, Digest)>>(pairs: I) -> Inputs {
        Inputs { own: pairs.into_iter().collect(), parts: Vec::new() }
    }
}

/// As a list, since JSON has only strings for keys.
impl Serialize for Inputs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.all())
    }
}

impl<'de> Deserialize<'de> for Inputs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Inputs, D::Error> {
        Ok(Vec::<(Input, Digest)>::deserialize(deserializer)?.into_iter().collect())
    }
}

/// An input that is seen in two states is in neither for sure.
fn insert<K: Ord>(states: &mut BTreeMap<K, Digest>, input: K, digest: Digest) {
    let known = states.entry(input).or_insert(digest);
    if *known != digest {
        *known = Digest::UNKNOWN;
    }
}
