use serde_json::json;

use super::{case, check, check_in};

#[test]
fn the_worked_examples() {
    let module = [case("counts.wat")];
    for (name, [pure, mixed], folded_offsets, [global, local, param, other]) in [
        ("field", [1, 0], 1, [0, 0, 2, 0]),
        ("table", [1, 1], 0, [1, 0, 0, 0]),
        ("sum", [1, 0], 0, [0, 0, 1, 0]),
        ("frame", [1, 0], 2, [0, 2, 0, 0]),
        ("virt", [0, 0], 1, [0, 0, 1, 1]),
        ("bulk", [2, 0], 1, [2, 0, 2, 1]),
        ("fill", [2, 1], 0, [0, 0, 1, 0]),
    ] {
        let address = json!({"pure": pure, "mixed": mixed, "folded_offsets": folded_offsets,
            "global": global, "local": local, "this": 0, "param": param, "other": other});
        check_in(&module, name, json!({ "address": address }));
    }
}

#[test]
fn only_uses_that_pass_no_anchor_make_an_op_mixed() {
    for (code, pure, mixed) in [
        // The sum is returned too, but it is an anchor, and it shields the shift.
        (
            "(drop (i32.load (local.tee 0 (i32.add (local.get 0) (i32.shl (local.get 1) (i32.const 2)))))) (local.get 0)",
            2,
            0,
        ),
        // The shift is stored.
        (
            "(i32.store (i32.add (local.get 0) (local.tee 1 (i32.shl (local.get 1) (i32.const 2)))) (local.get 1)) (i32.const 0)",
            1,
            1,
        ),
        // The mask is the condition of the select as well as an arm.
        ("(i32.load (select (local.tee 1 (i32.and (local.get 1) (i32.const 7))) (local.get 0) (local.get 1)))", 1, 1),
        // The sum reaches the load only in the handler.
        (
            "(block (try_table (catch_all 0) (local.set 0 (i32.add (local.get 0) (i32.const 4))) (call $g) (return (i32.const 0)))) (i32.load (local.get 0))",
            1,
            0,
        ),
    ] {
        let fields = format!("(memory 1) (func $g) (func $f (param i32 i32) (result i32) {code})");
        check(&fields, json!({"address": {"pure": pure, "mixed": mixed}}));
    }
}

#[test]
fn each_base_has_its_class() {
    for (address, offset, class) in [
        ("(global.get $fixed)", 0, "global"),
        ("(global.get $__tls_base)", 0, "global"),
        ("(i32.add (global.get $memory) (local.get $p))", 0, "global"),
        ("(global.get $variable)", 0, "other"),
        ("(i32.const 8)", 0, "global"),
        ("(i32.add (local.get $p) (global.get $__stack_pointer))", 0, "local"),
        ("(i32.and (i32.sub (global.get $__stack_pointer) (local.get $p)) (i32.const -16))", 0, "local"),
        ("(i32.and (local.get $p) (i32.const 255))", 0, "other"),
        ("(i32.wrap_i64 (i64.extend_i32_u (local.get $p)))", 0, "param"),
        ("(i32.add (local.get $p) (i32.const 4096))", 4096, "param"),
        ("(i32.add (local.get $p) (call $g))", 0, "other"),
        ("(i32.add (local.get $p) (i32.eqz (call $g)))", 0, "param"),
        // Data starts at 2000.
        ("(i32.mul (local.get $p) (i32.const 4))", 2000, "global"),
        ("(i32.mul (local.get $p) (i32.const 4))", 1999, "other"),
        ("(i32.add (i32.clz (local.get $p)) (i32.const 2000))", 0, "global"),
        ("(i32.add (i32.clz (local.get $p)) (i32.const -4))", 0, "other"),
        ("(if (result i32) (local.get $p) (then (i32.const 2000)) (else (global.get $fixed)))", 0, "global"),
        ("(if (result i32) (local.get $p) (then (local.get $p)) (else (global.get $fixed)))", 0, "other"),
        // The second time round, it is the call's result.
        (
            "(local.get $p) (loop (param i32) (result i32) (local.set $p) (br_if 0 (call $g) (call $g)) (drop) (local.get $p))",
            0,
            "other",
        ),
    ] {
        let fields = format!(
            r#"(import "env" "__memory_base" (global $memory (mut i32))) (memory 1) (data (i32.const 2000) "")
            (global $fixed i32 (i32.const 0)) (global $variable (mut i32) (i32.const 0))
            (global $__tls_base (mut i32) (i32.const 0)) (global $__stack_pointer (mut i32) (i32.const 0))
            (func $g (result i32) (i32.const 0))
            (func $f (param $p i32) (result i32) {address} i32.load offset={offset})"#
        );
        check(&fields, json!({"address": {"accesses": 1, class: 1}}));
    }
}

#[test]
fn a_narrow_load_is_an_index_and_a_wide_one_a_base() {
    let through =
        |load| format!("(memory 1) (func $f (param i32) (result i32) (i32.load offset=1024 ({load} (local.get 0))))");
    check(&through("i32.load8_u"), json!({"address": {"param": 1, "global": 1}}));
    check(&through("i32.load"), json!({"address": {"param": 1, "other": 1}}));
}

#[test]
fn a_nameless_stack_pointer_is_known_by_another_function_s_prologue() {
    check(
        "(memory 1) (global (mut i32) (i32.const 0)) (global (mut i32) (i32.const 0))
        (func (drop (i32.sub (global.get 1) (i32.const 16))))
        (func $f (i32.store (global.get 1) (i32.load (global.get 0))))",
        json!({"address": {"local": 1, "other": 1}}),
    );
}

#[test]
fn in_an_object_only_a_relocation_makes_an_address() {
    // The code section's payload is a count, a size, no locals and `i32.const`, so its operand is at 4.
    check(
        r#"(memory 1) (func $f (i32.store (i32.const 0) (i32.load (i32.const 4096))))
        (@custom "linking" (after code) "\02") (@custom "reloc.CODE" (after code) "\03\01\04\04\00\00")"#,
        json!({"address": {"global": 1, "other": 1}}),
    );
}
