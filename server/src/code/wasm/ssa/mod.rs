//! A function in SSA form, built by waffle. This is the only layer that knows waffle.
//!
//! waffle lacks much of today's WebAssembly, so a body is first lowered to what it does have
//! (`lower`), then lifted, then read back with the real operators in place of the stand-ins (`lift`).

#[cfg(test)]
pub mod bare;
mod emit;
mod ir;
mod lift;
mod listing;
mod lower;
mod optimize;
#[cfg(test)]
mod tests;

pub use ir::{Block, Edge, Inst, SsaFunction, Step, Terminator, Type, Value};
pub use listing::{header_text, step_text, terminator_text};
pub use optimize::{Optimized, optimize};

use self::emit::Lowered;
use crate::base::panics::{Panic, contain};
use crate::code::wasm::ValidBody;

/// waffle's SSA builder recurses once for each block on a path, and is quadratic in blocks and locals.
const STACK_BYTES: usize = 64 << 20;
const MAX_BLOCKS_ON_ANY_STACK: usize = 400;
const MAX_BLOCKS: usize = 50_000;
const MAX_WORK: usize = 2_000_000;

/// Why a function has no SSA form, or no statistics on it. Its four counts do not depend on one.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unavailable {
    #[error("it has more than {MAX_BLOCKS} blocks")]
    TooManyBlocks,
    #[error("its edges times its locals, plus its operators, exceed {MAX_WORK}")]
    TooMuchWork,
    #[error("too many of its values are live across too many blocks and loops")]
    TooDense,
    #[error("it has more than {} blocks or {} operators", optimize::MAX_BLOCKS, optimize::MAX_OPERATORS)]
    TooLargeToOptimize,
    #[error("waffle could not lift it: {0}")]
    Failed(String),
    #[error(transparent)]
    Bug(#[from] Panic),
}

pub fn build(body: &ValidBody) -> Result<SsaFunction<'_>, Unavailable> {
    let lowered = lower::lower(body)?;
    with_enough_stack(&lowered, || lift::lift(&lowered))
}

/// Starting a thread costs more than lifting a typical function, so only large ones get their own.
fn with_enough_stack<T: Send>(
    lowered: &Lowered,
    work: impl FnOnce() -> Result<T, Unavailable> + Send,
) -> Result<T, Unavailable> {
    let outcome = if lowered.blocks <= MAX_BLOCKS_ON_ANY_STACK {
        contain(work)
    } else {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
            thread.map_or_else(
                |error| Ok(Err(Unavailable::Failed(error.to_string()))),
                |thread| thread.join().map_err(Panic::from),
            )
        })
    };
    outcome.unwrap_or_else(|panic| Err(panic.into()))
}
