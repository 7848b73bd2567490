use serde_json::json;

use super::{case, check, check_in};

#[test]
fn ops_by_width() {
    check(
        "(func $f (param $i i32) (param $l i64) (param $s f32) (param $d f64) (param $v v128)
          (drop (i32.eqz (i32.rotl (i32.rem_u (i32.shr_s (local.get $i) (local.get $i)) (local.get $i)) (local.get $i))))
          (drop (i64.xor (local.get $l) (i64.extend_i32_u (local.get $i))))
          (drop (f32.sqrt (f32.div (local.get $s) (local.get $s))))
          (drop (f64.min (f64.sub (f64.mul (local.get $d) (local.get $d)) (local.get $d)) (local.get $d)))
          (drop (v128.and (i32x4.add (local.get $v) (local.get $v)) (i8x16.eq (local.get $v) (local.get $v)))))",
        json!({"ops": {"iops_32": 2, "iops_64": 1, "flops_32": 1, "flops_64": 2, "simd_128": 2}}),
    );
}

#[test]
fn net_ops_leave_out_addresses_and_loop_control() {
    let module = [case("counts.wat")];
    // Of the sum, the pointer's step and the countdown, the sum is left.
    let counts = json!({"ops": {"iops_32": 3}, "net_ops": {"iops_32": 1}});
    check_in(&module, "sum", counts.clone());
    check_in(&module, "sum", json!({ "loops": [counts] }));
    check_in(&module, "fill", json!({"ops": {"iops_32": 3}, "net_ops": {"iops_32": 0}}));

    let step = "(local.set $i (i32.add (local.get $i) (i32.const 1)))";
    for (code, net) in [
        (format!("(br_if 1 (i32.eq (local.get $i) (local.get $n))) {step} (br 0)"), 0),
        (format!("{step} (br_if 0 (local.get $n))"), 1),
        (format!("(if (local.get $i) (then (nop))) {step} (br 0)"), 1),
        ("(br_if 0 (local.tee $i (i32.add (local.get $i) (local.get $i))))".to_owned(), 1),
        ("(br_if 0 (local.tee $i (i32.sub (local.get $i) (local.get $n))))".to_owned(), 0),
    ] {
        check(&format!("(func $f (param $i i32) (param $n i32) (loop {code}))"), json!({"net_ops": {"iops_32": net}}));
    }
}

#[test]
fn a_loop_includes_those_inside_it() {
    check(
        "(func $f (param $i i32) (param $j i32) (param $x f64)
          (loop
            (loop
              (local.set $x (f64.mul (local.get $x) (local.get $x)))
              (br_if 0 (local.tee $j (i32.sub (local.get $j) (i32.const 1)))))
            (br_if 0 (local.tee $i (i32.sub (local.get $i) (i32.const 1))))))",
        json!({"loops": [
            {"header": 1, "depth": 1, "blocks": 4, "ops": {"iops_32": 2, "flops_64": 1}, "net_ops": {"iops_32": 0, "flops_64": 1}},
            {"header": 2, "depth": 2, "blocks": 1, "ops": {"iops_32": 1, "flops_64": 1}, "net_ops": {"iops_32": 0}},
        ]}),
    );
}

#[test]
fn each_callee_is_summed_once() {
    let op = "(drop (i32.add (i32.const 1) (i32.const 2)))";
    for (last, complete) in
        [("", true), ("(call $f)", true), ("(call $import)", false), ("(call_indirect (i32.const 0))", false)]
    {
        let fields = format!(
            r#"(import "" "" (func $import)) (table 1 funcref) (func $apart {op})
            (func $f {op} (call $a) (call $a) (call $b)) (func $a {op} (call $b)) (func $b {op} {last})"#
        );
        check(&fields, json!({"ops_with_callees": {"iops_32": 3, "complete": complete}}));
    }
}

#[test]
fn a_long_chain_of_calls_needs_no_deep_stack() {
    let link = |index: usize| format!("(func (drop (i64.add (i64.const 1) (i64.const 2))) (call {}))", index + 1);
    let fields = format!(r#"(func $f (export "f") (call 1)) {} (func)"#, (1..=20_000).map(link).collect::<String>());
    check(&fields, json!({"ops_with_callees": {"iops_64": 20_000, "complete": true}, "flags": ["chain_call"]}));
}
