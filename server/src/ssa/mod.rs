//! A function in SSA form, built by waffle. This is the only layer that knows waffle.
//!
//! waffle lacks much of today's WebAssembly, so a body is first lowered to what it does have
//! (`lower`), then lifted, then read back with the real operators in place of the stand-ins (`lift`).

#[cfg(test)]
mod agreement;
mod emit;
mod ir;
mod lift;
mod listing;
mod lower;

pub use ir::Function;
pub use listing::listing;

use crate::wasm::ValidBody;

/// waffle's SSA builder recurses once for each block on a path, and is quadratic in blocks and locals.
const STACK_BYTES: usize = 64 << 20;
const MAX_BLOCKS: usize = 50_000;
const MAX_WORK: usize = 2_000_000;

/// Why a function has no SSA form. Its four counts do not depend on one.
#[derive(Debug, thiserror::Error)]
pub enum Unavailable {
    #[error("it has more than {MAX_BLOCKS} blocks")]
    TooManyBlocks,
    #[error("its edges times its locals, plus its operators, exceed {MAX_WORK}")]
    TooMuchWork,
    #[error("waffle could not lift it: {0}")]
    Failed(String),
}

pub fn build(body: &ValidBody) -> Result<Function<'_>, Unavailable> {
    let lowered = lower::lower(body)?;
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(scope, || lift::lift(lowered));
        let thread = thread.map_err(|error| Unavailable::Failed(error.to_string()))?;
        thread.join().unwrap_or_else(|_| Err(Unavailable::Failed("it panicked".to_owned())))
    })
}
