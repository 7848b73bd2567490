//! Generated inputs for the property tests.

use proptest::prelude::*;

/// A valid binary that may use any of WebAssembly 3.0 and threads.
pub fn any_module() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(any::<u8>(), 2_000..12_000).prop_filter_map("too little entropy", |entropy| {
        let config = wasm_smith::Config {
            min_types: 4,
            max_types: 12,
            min_funcs: 3,
            max_funcs: 8,
            max_imports: 6,
            max_exports: 4,
            max_globals: 4,
            max_tags: 3,
            max_data_segments: 2,
            max_element_segments: 2,
            max_elements: 4,
            min_memories: 1,
            max_memories: 2,
            max_tables: 2,
            max_instructions: 300,
            ..wasm_smith::Config::default()
        };
        Some(wasm_smith::Module::new(config, &mut arbitrary::Unstructured::new(&entropy)).ok()?.to_bytes())
    })
}

/// A module whose addresses travel through locals, label values and handlers of both kinds.
/// wasm-smith seldom makes such code, and never makes a legacy `try`.
pub fn address_heavy_text() -> impl Strategy<Value = String> {
    prop::collection::vec(statement(), 1..8).prop_map(|statements| {
        format!(
            "(module (memory 1) (tag $e (param i32)) (func $g)
               (func (param i32) (local {}) block block block {} end end end))",
            "i32 ".repeat(70),
            statements.join(" ")
        )
    })
}

/// Locals on both sides of the 64 that the flood takes at a time.
fn local() -> impl Strategy<Value = u32> {
    prop::sample::select(vec![0, 1, 2, 65, 66])
}

/// Leaves one i32.
fn expression() -> impl Strategy<Value = String> {
    local().prop_map(|local| format!("local.get {local}")).prop_recursive(3, 8, 2, |inner| {
        (0..7, inner.clone(), inner, local()).prop_map(|(shape, a, b, local)| match shape {
            0 | 1 => format!("{a} {b} i32.add"),
            2 => format!("{a} i32.clz local.tee {local}"),
            3 => format!("{a} {b} local.get 0 select"),
            4 => format!("block (result i32) {a} local.get 0 br_if 0 drop {b} end"),
            5 => format!("{a} local.get 0 if (param i32) (result i32) {b} i32.xor end"),
            _ => format!("{a} loop (param i32) (result i32) {b} i32.sub local.get 0 br_if 0 end"),
        })
    })
}

/// Leaves nothing. The three innermost labels around it take no values.
fn statement() -> impl Strategy<Value = String> {
    let simple = (0..16, expression(), local(), 0..3).prop_map(|(shape, value, local, depth)| match shape {
        0..=4 => format!("{value} local.set {local}"),
        5..=8 => format!("{value} i32.load drop"),
        9 | 10 => "call $g".to_owned(),
        11 | 12 => format!("local.get 0 br_if {depth}"),
        13 => format!("local.get 0 if br {depth} end"),
        14 => format!("local.get 0 br_table 0 {depth}"),
        _ => format!("{value} throw $e"),
    });
    simple.prop_recursive(4, 40, 4, |inner| {
        let list = prop::collection::vec(inner, 0..4).prop_map(|statements| statements.join(" "));
        (0..7, list.clone(), list, 0..3).prop_map(|(shape, a, b, depth)| match shape {
            0 => format!("block {a} end {b}"),
            1 => format!("loop {a} end {b}"),
            2 => format!("local.get 0 if {a} else {b} end"),
            3 => format!("try {a} catch $e local.set 1 {b} catch_all end"),
            4 => format!("try {a} catch_all {b} rethrow 0 end"),
            5 => format!("try {a} delegate {depth} {b}"),
            _ => format!("try_table (catch_all {depth}) {a} end {b}"),
        })
    })
}
