//! Rust for the host and for named triples.
