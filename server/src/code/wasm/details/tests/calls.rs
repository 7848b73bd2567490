use serde_json::json;

use super::{assemble, check, check_in};

#[test]
fn call_sites_by_target_and_arguments() {
    check(
        r#"(import "env" "log" (func $log (param i32 i32))) (table 1 funcref)
        (global $__stack_pointer (mut i32) (i32.const 0))
        (func $none) (func $one (param i32))
        (func $f (param $x i32)
          (call $none)
          (call $one (i32.const 1))
          (call $log (local.get $x) (i32.const 2))
          (call $log (i32.add (global.get $__stack_pointer) (i32.const 4)) (local.get $x))
          (call_indirect (param i32) (local.get $x) (i32.const 0)))"#,
        json!({
            "calls": {"direct": 4, "indirect": 1, "imported": 2, "const_arg": 2, "all_const_args": 2,
                "local_address_arg": 1, "effect_free": 2},
            "call_arguments": {"0": 1, "1": 2, "2": 2},
            "callees": [{"name": "log", "sites": 2, "imported": true}, {"name": "none"}, {"name": "one"}],
        }),
    );
}

#[test]
fn a_constant_stays_one_across_joins_and_loops() {
    check(
        "(func $g (param i32)) (func $f (param $x i32) (local $k i32) (local.set $k (i32.const 5))
          (loop (loop (if (local.get $x) (then (br 2))) (call $g (local.get $k)) (br_if 0 (local.get $x)))))",
        json!({"calls": {"const_arg": 1}}),
    );
}

#[test]
fn effects_are_transitive() {
    for (code, effect_free) in [
        ("(drop (i32.load (global.get 0)))", 1),
        ("(call $middle)", 1),
        ("(i32.store (i32.const 0) (i32.const 0))", 0),
        ("(global.set 0 (i32.const 0))", 0),
        ("(call_indirect (i32.const 0))", 0),
        ("(call $import)", 0),
        ("(unreachable)", 0),
        ("(throw 0)", 0),
        ("(return) (call $import)", 1),
    ] {
        let fields = format!(
            r#"(import "" "" (func $import)) (memory 1) (table 1 funcref) (tag) (global (mut i32) (i32.const 0))
            (func $last {code}) (func $middle (call $last)) (func $f (call $middle))"#
        );
        check(&fields, json!({"calls": {"effect_free": effect_free}}));
    }
}

#[test]
fn flags() {
    for (code, flags) in [
        ("", json!(["leaf"])),
        ("(call $leaf)", json!(["leaf_caller", "chain_call"])),
        ("(return_call $leaf)", json!(["leaf_caller", "chain_call"])),
        ("(if (local.get 0) (then (call $leaf)))", json!(["leaf_caller"])),
        ("(call $import)", json!(["chain_call"])),
        ("(call $f (i32.const 0))", json!(["recursive"])),
        ("(call $back)", json!(["in_cycle", "chain_call"])),
        ("(if (local.get 0) (then (unreachable))) (call $import)", json!(["chain_call"])),
        ("(if (local.get 0) (then (return))) (call $import)", json!([])),
        ("(if (local.get 0) (then (call $import) (unreachable)))", json!([])),
        ("(loop (call $import) (br_if 0 (local.get 0)))", json!(["chain_call"])),
        ("(loop (br_if 1 (local.get 0)) (call $import) (br 0))", json!([])),
        ("(call $import) try (call $import) catch_all end", json!(["chain_call"])),
        ("(block (try_table (catch_all 0) (call $import)))", json!(["chain_call"])),
        ("try (call $import) catch_all (call $import) end", json!([])),
        ("try (call $import) (block) (call $import) catch_all end", json!([])),
    ] {
        let fields = format!(
            r#"(import "" "" (func $import)) (func $leaf) (func $back (call $f (i32.const 0))) (func $f (param i32) {code})"#
        );
        check(&fields, json!({ "flags": flags }));
    }
}

#[test]
fn self_tail_calls_and_selects() {
    for (code, self_tail, selects) in [
        ("(return_call $f (local.get 0))", 1, 0),
        ("(if (result i32) (local.get 0) (then (call $f (i32.const 0))) (else (i32.const 1)))", 1, 0),
        ("(i32.eqz (call $f (local.get 0)))", 0, 0),
        ("(drop (call $f (local.get 0))) (local.get 0)", 0, 0),
        ("(select (i32.const 1) (i32.const 2) (local.get 0))", 0, 1),
    ] {
        let fields = format!("(func $f (param i32) (result i32) {code})");
        check(&fields, json!({"calls": {"self_tail": self_tail}, "selects": selects}));
    }
}

#[test]
fn callees_that_panic_trap_or_allocate_are_marked() {
    for (callee, mark) in [
        (r#"(import "env" "malloc" (func $g))"#, json!("allocates")),
        (r#"(func $g (@name "_Znwm"))"#, json!("allocates")),
        ("(func $g (drop (memory.grow (i32.const 1))))", json!("allocates")),
        (r#"(func $g (@name "_ZN4core9panicking18panic_bounds_check17h0123456789abcdefE"))"#, json!("panics")),
        (r#"(func $g (@name "core::option::unwrap_failed"))"#, json!("panics")),
        ("(func $g (call $__assert_fail) (unreachable)) (func $__assert_fail)", json!("panics")),
        ("(func $g (unreachable))", json!("traps")),
        ("(func $g (br_if 0 (i32.const 1)) (unreachable))", json!(null)),
        (r#"(func $g (@name "no_panic_or_malloc"))"#, json!(null)),
    ] {
        check(&format!("{callee} (memory 1) (func $f (call $g))"), json!({"callees": [{"mark": mark}]}));
    }
}

#[test]
fn callers_and_the_shortest_path() {
    let module = [assemble(
        r#"(module (table funcref (elem $stored))
        (func $main (export "main") (call $long) (call $short)) (func $long (call $longer)) (func $longer (call $f))
        (func $short (call $f) (call $f)) (func $f) (func $stored (call $f) (call $helper)) (func $helper) (func $unused))"#,
    )];
    let callers =
        json!([{"name": "short", "sites": 2}, {"name": "longer", "sites": 1}, {"name": "stored", "sites": 1}]);
    check_in(
        &module,
        "f",
        json!({"callers": callers, "path": {"root": "export", "functions": ["main", "short", "f"]}}),
    );
    check_in(&module, "helper", json!({"path": {"root": "table", "functions": ["stored", "helper"]}}));
    check_in(&module, "unused", json!({"callers": [], "path": null}));
}

/// A body takes 2 bytes, and 2 more for each call.
#[test]
fn a_function_retains_what_only_it_keeps_alive() {
    let module = [assemble(
        r#"(module (table funcref (elem $stored))
        (func $main (export "main") (call $a) (call $b))
        (func $a (call $own) (call $shared) (call $stored)) (func $b (call $shared))
        (func $own) (func $shared) (func $stored)
        (func $unused (call $own) (call $also_unused)) (func $also_unused))"#,
    )];
    for (name, bytes) in [("main", 6 + 8 + 4 + 2 + 2), ("a", 8 + 2), ("b", 4), ("stored", 2), ("unused", 6 + 2)] {
        check_in(&module, name, json!({ "retained_bytes": bytes }));
    }
}

#[test]
fn calls_between_objects_follow_their_symbols() {
    // Each symbol table has one function: undefined in the first object, and defined as `g` in the second.
    let caller = r#"(module (import "env" "g" (func)) (func $f (call 0)) (@custom "linking" "\02\08\04\01\00\10\00"))"#;
    let callee = r#"(module (func (drop (i32.add (i32.const 1) (i32.const 2)))) (@custom "linking" "\02\08\06\01\00\00\00\01g"))"#;
    check_in(
        &[assemble(caller), assemble(callee)],
        "f",
        json!({"calls": {"imported": 0, "effect_free": 1}, "flags": ["leaf_caller", "chain_call"],
            "ops_with_callees": {"iops_32": 1, "complete": true}}),
    );
}
