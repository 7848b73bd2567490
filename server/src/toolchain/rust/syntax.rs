//! Parsing Rust without overflowing the stack.

use std::thread;

/// The parser recurses on nested code.
const STACK_BYTES: usize = 256 << 20;
pub const MAX_OPEN_BRACKETS: usize = 2000;

/// What `examine` finds in each text. Nothing is found in one that does not parse, or would overflow that stack.
pub fn examine_all<T: Send>(texts: &[&str], examine: fn(&str, &syn::File) -> Vec<T>) -> Vec<Vec<T>> {
    let examine_one = |text: &&str| {
        if deepest_nesting(text) > MAX_OPEN_BRACKETS {
            return Vec::new();
        }
        syn::parse_file(text).map(|file| examine(text, &file)).unwrap_or_default()
    };
    // The thread also takes with it the table of source text that the parser keeps for each thread.
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        let parser = builder.spawn_scoped(scope, || texts.iter().map(examine_one).collect());
        parser.expect("a thread can start").join().expect("the parser does not panic")
    })
}

/// Brackets in strings and comments count too, which is near enough.
fn deepest_nesting(text: &str) -> usize {
    let depths = text.bytes().scan(0, |depth: &mut usize, byte| {
        *depth = (*depth + usize::from(b"([{".contains(&byte))).saturating_sub(usize::from(b")]}".contains(&byte)));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}
