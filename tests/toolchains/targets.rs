//! Which target is measured, and when native code stands in for WebAssembly.
