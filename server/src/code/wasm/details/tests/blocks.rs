use serde_json::json;

use super::{case, check, check_in};

/// ```text
/// block0(a, b):  if a, block1, block2
/// block1:        c = const; d = add b, c; br block3(d, a)
/// block2:        br block3(b, a)
/// block3(e, k):  g = mul e, k; br block4(g)
/// block4(h):     return h
/// ```
/// waffle gives a join a parameter for each local that is read after it.
const DIAMOND: &str = "(func $f (param $a i32) (param $b i32) (result i32)
    (if (result i32) (local.get $a) (then (i32.add (local.get $b) (i32.const 1))) (else (local.get $b)))
    (i32.mul (local.get $a)))";

#[test]
fn weval_prints_the_same_size() {
    check_in(&[case("interp.wat")], "interp", json!({"ssa": {"blocks": 7, "insts": 29}}));
}

#[test]
fn raw_insts_include_zeros_and_picks() {
    let fields = "(func $two (result i32 i32) (i32.const 0) (i32.const 0))
        (func $f (result i32 i32 i32) (local i32) (call $two) (local.get 0))";
    check(fields, json!({"ssa": {"insts": 4, "per_block": {"nodes": [1, 0]}}}));
}

#[test]
fn data_flow_by_block() {
    let per_block = json!({"nodes": [0, 2, 0, 1, 0], "inner_edges": [1, 2, 0, 3, 1], "edges_in": [0, 2, 2, 0, 0],
        "edges_out": [4, 0, 0, 0, 0], "phis": [0, 0, 0, 2, 1]});
    check(DIAMOND, json!({"ssa": {"per_block": per_block, "dataflow_edges": 11, "phis": 3, "merged_blocks": 4}}));
}

#[test]
fn data_flow_by_extended_block() {
    let paths = json!({"first_block": [0, 2, 3], "blocks": [2, 1, 2], "nodes": [2, 0, 1], "inner_edges": [5, 0, 4],
        "edges_in": [0, 2, 0], "edges_out": [2, 0, 0], "phis": [0, 0, 3]});
    check(DIAMOND, json!({"ssa": {"per_extended_block": paths, "extended_blocks": 3}}));
    // Three ways extend nothing. Block 1 has the one predecessor, and the exit has two.
    check("(func $f (param i32) (block (br_table 0 0 1 (local.get 0))))", json!({"ssa": {"extended_blocks": 3}}));
}

#[test]
fn live_values_and_pressure() {
    let per_block = json!({"live_at_start": [0, 2, 2, 0, 0], "pressure_i32": [2, 3, 2, 2, 1]});
    check(
        DIAMOND,
        json!({"ssa": {"per_block": per_block, "live_at_block_starts": 4, "mean_live_at_block_starts": 0.8}}),
    );
    check(
        "(func $f (param f64 f64 i64 i64) (result i64) (i64.add (i64.trunc_f64_s (f64.add (local.get 0) (local.get 1))) (local.get 2)))",
        json!({"ssa": {"pressure": {"i32": 0, "i64": 2, "f64": 2}}}),
    );
    // Only the handler reads the parameter, so the unwind edge keeps it live in the body of the `try`.
    check(
        "(func $g) (func $f (param i32) (result i32) (block (try_table (catch_all 0) (call $g) (unreachable)) (unreachable)) (local.get 0))",
        json!({"ssa": {"per_block": {"live_at_start": [0, 1, 0, 0]}}}),
    );
}

#[test]
fn loop_depth() {
    // Entry, two headers, after the inner branch, after the inner loop, after the outer branch and loop, exit.
    check(
        "(func $f (param i32) (loop (loop (br_if 0 (local.get 0))) (br_if 0 (local.get 0))))",
        json!({"ssa": {"loop_depth": 2, "per_block": {"loop_depth": [0, 1, 2, 1, 1, 0, 0, 0]}}}),
    );
    check("(func $f (loop))", json!({"ssa": {"loop_depth": 0}, "loops": []}));
}

#[test]
fn ready_instructions() {
    for (code, histogram, mean) in [
        // Both constants, the second, the sum.
        ("(drop (i32.add (i32.const 1) (i32.const 2)))", [2, 1, 0, 0, 0], json!(4.0 / 3.0)),
        // The second load waits for the first.
        ("(drop (i32.load (local.get 0))) (drop (i32.load (local.get 0)))", [2, 0, 0, 0, 0], json!(1.0)),
        (&"(drop (i32.const 0))".repeat(6), [1, 1, 1, 1, 2], json!(20.0 / 6.0)),
        ("", [0; 5], json!(null)),
    ] {
        let [one, two, three, four, five] = histogram;
        let histogram = json!({"1": one, "2": two, "3": three, "4": four, "5": five});
        check(
            &format!("(memory 1) (func $f (param i32) {code})"),
            json!({"ready": {"histogram": histogram, "mean": mean}}),
        );
    }
}

#[test]
fn moves() {
    // The edge into the loop makes three separate copies, and the edge back passes these for a, b and c.
    for (back, real_size, chains, cycles) in [
        ("(local.get $b) (local.get $a) (local.get $c)", 5, json!({"1": 3}), json!({"2": 1})),
        ("(local.get $b) (local.get $c) (local.get $a)", 6, json!({"1": 3}), json!({"3": 1})),
        ("(local.get $b) (local.get $c) (i32.const 0)", 6, json!({"1": 3, "3": 1}), json!({})),
        ("(local.get $b) (local.get $a) (local.get $a)", 6, json!({"1": 4}), json!({"2": 1})),
    ] {
        let fields = format!(
            "(func $f (param $a i32) (param $b i32) (param $c i32) (local.get $a) (local.get $b) (local.get $c)
              (loop (param i32 i32 i32) (local.set $c) (local.set $b) (local.set $a) {back} (br 0)))"
        );
        check(
            &fields,
            json!({"moves": {"edges": 2, "size": 6, "real_size": real_size, "chains": chains, "cycles": cycles}}),
        );
    }
}

#[test]
fn what_the_optimiser_would_remove() {
    // The sum folds to a constant, and its dead operands stay.
    check(
        "(func $f (result i32) (i32.add (i32.const 1) (i32.const 7)))",
        json!({"optimize": {"before": 3, "after": 3,
            "opcodes": {"i32.add": {"before": 1, "after": 0}, "i32.const": {"before": 2, "after": 3}}}}),
    );
    let large = format!("(func $f {})", "(block)".repeat(4_000));
    check(&large, json!({"optimize": null, "optimize_reason": "it has more than 4000 blocks or 50000 operators"}));
}
