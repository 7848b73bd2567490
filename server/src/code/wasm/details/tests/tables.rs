use serde_json::json;

use super::{assemble, case, check, check_in, program};

#[test]
fn kinds_cover_every_byte() {
    let row = |family, count, bytes| json!({"family": family, "count": count, "bytes": bytes});
    check(
        "(memory 1) (func $f (result i32) (local i64 i64)
          (return (i32.add (i32.const 1) (i32.load offset=200 (i32.const 1000)))) (drop (i32.const 0)))",
        json!({"opcodes": {
            "(local declarations)": row("overhead", 2, 3),
            "i32.const": row("constant", 2, 2 + 3),
            "i32.load": row("load", 1, 4),
            "i32.add": row("arithmetic", 1, 1),
            "return": row("branch", 1, 1),
            "(unreachable code)": row("overhead", 2, 3),
            "end": row("structure", 1, 1),
            "drop": null,
        }}),
    );
}

#[test]
fn scaling_by_a_constant_has_rows_of_its_own() {
    check(
        "(func $f (param i32) (result i32)
          (i32.rem_s (i32.div_u (i32.const 9) (i32.mul (i32.const 3) (i32.mul (local.get 0) (local.get 0)))) (i32.const 7)))",
        json!({"opcodes": {"i32.mul": {"count": 1}, "i32.mul by constant": {"count": 1, "bytes": 1},
            "i32.div_u": {"count": 1}, "i32.rem_s": null, "i32.rem_s by constant": {"count": 1}}}),
    );
}

#[test]
fn constants_by_size() {
    let constants = "i32.const 0, i32.const -1, i64.const 1, i32.const 255, i32.const 256, i32.const 0x80000000,
        i64.const 0x8000000000000000, f32.const -0, f64.const 1, f64.const -1, f32.const 2, f64.const 0.5,
        f32.const 0.25, f64.const 1024, f64.const 3, f32.const inf, f32.const nan, v128.const i64x2 0 0, ref.null func";
    check(
        &format!("(func $f {} drop)", constants.replace(',', " drop")),
        json!({"constants": {
            "integer_bits": {"0": 1, "1": 2, "8": 1, "9": 1, "32": 1, "64": 1},
            "floats": {"0": 1, "1": 2, "2": 1, "0.5": 1, "power_of_two": 2, "other": 3},
            "vectors_and_references": 2,
        }}),
    );
}

#[test]
fn the_module_s_own_table() {
    let module = assemble(
        r#"(module (import "" "f" (func)) (import "" "g" (global i32)) (func (export "a")) (func) (tag)
        (memory (export "m") 1) (memory 1) (table 1 funcref) (global i32 (i32.const 0)) (data "abc") (data (i32.const 0) "de"))"#,
    );
    assert_eq!(
        json!(program(&[module]).0.module_table()),
        json!({"functions": 2, "imports": 2, "exports": 2, "globals": 1, "memories": 2, "tables": 1, "tags": 1, "data_bytes": 5})
    );
}

#[test]
fn weval_s_intrinsics_and_output() {
    let intrinsics = json!({"stack_reads": 4, "stack_writes": 2, "local_reads": 1, "local_writes": 1});
    check_in(&[case("interp.wat")], "interp", json!({"weval": intrinsics, "specialized": null}));
    // Four constants and loads, the sum, and a constant and a store, in one block that returns.
    let specialized = json!({"functions": 1, "blocks": 1, "insts": 7});
    check_in(&[case("specialized.wat")], "interp", json!({"weval": null, "specialized": specialized}));
}
