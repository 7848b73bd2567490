//! A measured body, and all that can be asked of one.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering};

use super::details::{Details, FullDetails, Member};
use super::findings::Survey;
use super::wasm::ssa::Unavailable;
use super::{CodeKind, Counts, Kinds, Listing, machine, wasm};
use crate::debuginfo::dwarf::{Receiver, SourceMap};

/// The code of one function, together with the program that it stands in. It is cheap to clone.
#[derive(Clone)]
pub enum Body {
    Wasm(wasm::ProgramBody),
    Machine(machine::ProgramBody),
}

/// No two bodies share one, so a body that serves several functions can be counted once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BodyId(u64);

/// What a body of any kind can tell.
///
/// The methods up to `callees` read only the body itself, so they may be on the path of a keystroke. The first
/// call of any other may analyse the whole program.
pub trait Code {
    fn id(&self) -> BodyId;

    fn kind(&self) -> CodeKind;

    fn counts(&self) -> Counts;

    /// The body as it is encoded.
    fn bytes(&self) -> &[u8];

    /// Such as `(i32, i32) -> i64`. Machine code has none.
    fn signature(&self) -> Option<String>;

    fn opcodes(&self) -> Kinds;

    /// The targets of its direct calls.
    fn callees(&self) -> Vec<CallSites>;

    /// Its blocks with their instructions, and the graph of its control flow.
    fn listing(&self) -> Result<Listing, Unavailable>;

    /// Nothing if no debug information covers the body.
    fn source_map(&self) -> Option<SourceMap<'_>>;

    /// The body among the other functions of its program.
    fn member(&self) -> Member<'_>;

    /// The statistics of its own code.
    fn details(&self) -> Result<Details, Unavailable>;

    /// The details, and what the rest of the program adds to them.
    fn full_details(&self) -> Result<FullDetails, Unavailable>;

    /// What findings are made from, for the function at any node of its program. Nothing if that has no body.
    fn survey(&self, node: usize) -> Option<Survey>;

    /// Builds the program's call graph on all cores. Without this, the first question builds it on one.
    fn prepare_call_graph(&self);

    /// Says where a method's `self` arrives, for builds whose debug information has no parameters.
    fn set_receiver(&mut self, receiver: Receiver);

    /// Says that its program is the standalone build, whose call graph is not that of the real one.
    fn set_standalone(&mut self);
}

/// The direct calls of one callee.
pub struct CallSites {
    pub callee: String,
    pub count: u32,
}

impl Body {
    /// For the features that only WebAssembly has.
    pub fn wasm(&self) -> Option<&wasm::ProgramBody> {
        if let Self::Wasm(body) = self { Some(body) } else { None }
    }

    pub fn wasm_mut(&mut self) -> Option<&mut wasm::ProgramBody> {
        if let Self::Wasm(body) = self { Some(body) } else { None }
    }

    pub fn machine(&self) -> Option<&machine::ProgramBody> {
        if let Self::Machine(body) = self { Some(body) } else { None }
    }
}

impl Deref for Body {
    type Target = dyn Code;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Wasm(body) => body,
            Self::Machine(body) => body,
        }
    }
}

impl DerefMut for Body {
    fn deref_mut(&mut self) -> &mut Self::Target {
        match self {
            Self::Wasm(body) => body,
            Self::Machine(body) => body,
        }
    }
}

impl BodyId {
    pub(super) fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}
