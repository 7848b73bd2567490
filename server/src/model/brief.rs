//! All that a plain report needs of a binary's function, in a third of its row's memory and without the binary's bytes.

use std::sync::Arc;

use super::{Function, Origin, State};
use crate::code::Counts;

pub struct Brief {
    name: Arc<str>,
    module: usize,
    index: Option<u32>,
    origin: Option<Origin>,
    body: Result<BriefBody, State>,
}

pub struct BriefBody {
    /// As in [`Compiled`](super::Compiled).
    pub id: u64,
    pub counts: Counts,
    pub signature: String,
}

impl Brief {
    pub fn new(function: Function) -> Self {
        let Function { name, module, index, origin, state, instances, .. } = function;
        let body = instances.first().map(|instance| &instance.compiled);
        let body = body.map(|body| BriefBody { id: body.id, counts: body.counts, signature: body.body.signature() });
        Self { name, module, index, origin, body: body.ok_or(state) }
    }

    /// The function without its instance, and what is left of that.
    pub fn into_parts(self) -> (Function, Option<BriefBody>) {
        let Self { name, module, index, origin, body } = self;
        let state = body.as_ref().err().cloned().unwrap_or(State::Measured);
        (Function { module, index, origin, ..Function::new(name, state) }, body.ok())
    }
}
