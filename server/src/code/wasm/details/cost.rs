//! What a function's own details cost, against waffle's bare lift of it. `bench/run details` runs it.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use super::Details;
use super::tests::program;
use crate::code::wasm::ssa::bare::Bare;

#[test]
#[ignore = "a benchmark, which needs a release build and a large module"]
fn details_cost() {
    let path = std::env::var_os("IRLENS_BENCH_WASM").expect("IRLENS_BENCH_WASM names a module");
    let bytes = Arc::new(std::fs::read(path).unwrap());
    let (bare, (program, indices)) = (Bare::new(&bytes), program(std::slice::from_ref(&bytes)));
    let (mut ratios, mut sums) = (Vec::new(), (0.0, 0.0));
    for index in indices.into_iter().filter(|&index| bare.lift(index)) {
        let subject = program.subject(0, index).unwrap();
        let lift = fastest(|| _ = bare.lift(index));
        let details = fastest(|| _ = black_box(Details::of(subject).unwrap()));
        ratios.push(details / lift);
        sums = (sums.0 + details, sums.1 + lift);
    }
    ratios.sort_by(f64::total_cmp);
    println!("details_cost functions {}", ratios.len());
    println!("details_cost median_ratio {:.2}", ratios[ratios.len() / 2]);
    println!("details_cost total_ratio {:.2}", sums.0 / sums.1);
}

/// The best of three, which leaves out the call graph that the first question builds.
fn fastest(work: impl Fn()) -> f64 {
    let seconds = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    (0..3).map(seconds).fold(f64::INFINITY, f64::min)
}
