//! irlens
mod count;
mod wasm;
