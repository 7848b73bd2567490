//! Findings in code that the compiler has moved into the library, turned into a loop, or left in the library.

use serde_json::Value;

use super::placed;
use crate::support::{Project, function};

const RUST: &str = "pub fn checked(order: &mut [usize], keys: &[u32]) {
    order.sort_unstable_by_key(|&i| {
        keys[i]
    });
}
pub fn unchecked(order: &mut [usize], keys: &[u32; 256]) {
    order.sort_unstable_by_key(|&i| keys[i % 256]);
}
pub fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
";

/// The function in `std` has an allocation of its own, which is not the lambda's.
const CPP: &str = r#"extern "C" [[noreturn]] void abort();
extern "C" void *malloc(unsigned long), use(void *);
namespace std {
template <class F> [[gnu::noinline]] int apply(F f, int n) { use(malloc(2)); return f(n); }
}
int outer(int n, int *keys) {
    return std::apply([keys](int i) {
        if (keys[i] < 0) abort();
        return keys[i + 1];
    }, n);
}
struct Node { Node *next, *child; };
#define EACH(n, first) for (Node *n = first; n; n = n->next)
void walk(Node *node) {
    use(node);
    EACH(child, node->child) walk(child);
    use(node);
}
unsigned gcd(unsigned a, unsigned b) { return b ? gcd(b, a % b) : a; }
"#;

fn is_from_recursion(function: &Value) -> bool {
    let findings = function["findings"].as_array().unwrap();
    let loops = Vec::from_iter(findings.iter().filter(|finding| finding["kind"] == "not_vectorized"));
    assert_eq!(loops.len(), 1, "{function}");
    loops[0]["message"].as_str().unwrap().contains("recursion")
}

#[test]
fn a_rust_closure_in_a_sort_and_recursion_as_a_loop() {
    let budget = "[[budget]]\nfunctions = \"*checked\"\nbounds_checks = 0\n";
    let project = Project::new(&[("a.rs", RUST), ("irlens.toml", budget)]);
    for target in ["native", "wasm"] {
        let report = project.report(&["a.rs", "--findings", "--target", target]);
        let checks =
            |name| Vec::from_iter(placed(function(&report, name)).into_iter().filter(|f| f.contains("bounds")));
        assert_eq!(checks("checked"), ["3 bounds_check"], "{target}");
        assert!(checks("unchecked").is_empty(), "{target}");
        assert!(is_from_recursion(function(&report, "gcd")), "{target}");
    }
    let output = project.run(&["check", "a.rs"]);
    let said = output.stdout + &output.stderr;
    assert!(output.status == 1 && said.contains("a.rs:3") && !said.contains("unchecked"), "{said}");
}

#[test]
fn a_lambda_has_only_its_own_calls_and_a_macros_loop_is_no_recursion() {
    let project = Project::new(&[("a.cpp", CPP)]);
    for target in ["native", "aarch64-linux-gnu"] {
        let report = project.report(&["a.cpp", "--findings", "--target", target]);
        let outer = function(&report, "outer");
        let calls = Vec::from_iter(placed(outer).into_iter().filter(|finding| !finding.contains("not_inlined")));
        assert_eq!(calls, ["7 allocation", "8 panic"], "{target}: {outer}");
        assert!(is_from_recursion(function(&report, "gcd")), "{target}");
        assert!(!is_from_recursion(function(&report, "walk")), "{target}");
    }
}

#[test]
fn the_checks_of_slices_are_found_without_optimization() {
    let text = "pub fn copy(to: &mut [u8], from: &[u8]) { to.copy_from_slice(from) }
pub fn copy_pairs(to: &mut [(u8, u16)], from: &[(u8, u16)]) { to.copy_from_slice(from) }
pub fn clone(to: &mut [u8], from: &[u8]) { to.clone_from_slice(from) }
pub fn exchange(to: &mut [u8], from: &mut [u8]) { to.swap_with_slice(from) }
pub fn shift(all: &mut [u8], from: usize) { all.copy_within(from.., 0) }
pub fn swap(all: &mut [u8]) { all.swap(0, 5) }
pub fn swap_values(one: &mut u8, other: &mut u8) { std::mem::swap(one, other) }
";
    let manifest = "[package]\nname = \"a\"\nedition = \"2021\"\n[profile.release]\nopt-level = 0\n";
    let project = Project::new(&[("Cargo.toml", manifest), ("src/lib.rs", text)]);
    let report = project.report(&["src/lib.rs", "--findings", "--target", "native"]);
    let found = ["copy", "copy_pairs", "clone", "exchange", "shift", "swap", "swap_values"]
        .map(|name| placed(function(&report, name)).join(", "));
    assert_eq!(found, ["1 panic", "2 panic", "3 panic", "4 panic", "5 panic", "6 bounds_check", ""]);
}
