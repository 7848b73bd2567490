//! What the fuzzers in `fuzz/` run. Each takes any bytes, and panics if irlens does or disagrees with its oracle.
//!
//! They stand here because they need the private layers, and so that the tests run them on their seeds.

mod binary;
mod edits;
mod machine;
mod mir;
mod source;
mod wat;

pub use binary::binary;
pub use edits::edits;
pub use machine::machine;
pub use mir::mir;
pub use source::source;
pub use wat::wat;

use crate::base::text::Text;
use crate::code::Counts;
use crate::code::wasm::FEATURES;
use crate::model::{FileAnalysis, Function, Location, Severity};
use crate::report::{File, Paths};

fn is_valid(binary: &[u8]) -> bool {
    wasmparser::Validator::new_with_features(FEATURES).validate_all(binary).is_ok()
}

fn has_errors(analysis: &FileAnalysis) -> bool {
    analysis.problems.iter().any(|problem| problem.severity == Severity::Error)
}

fn all_counts(analysis: &FileAnalysis) -> Vec<Option<Counts>> {
    analysis.functions.iter().map(Function::counts).collect()
}

/// Every place lies in the text, no function lacks its counts in silence, and a report can be made.
fn check_presentable(analysis: &FileAnalysis, text: &Text) {
    let underlined = analysis.problems.iter().filter_map(|problem| match &problem.location {
        Location::Text(range) => Some(range),
        _ => None,
    });
    for range in analysis.functions.iter().filter_map(|function| function.place.range()).chain(underlined) {
        assert!(text.as_str().get(range.clone()).is_some(), "{range:?} is no part of the text");
    }
    assert!(has_errors(analysis) || all_counts(analysis).iter().all(Option::is_some));
    File::new(String::new(), analysis, text, &Paths::new(&[]));
}

#[cfg(test)]
mod tests {
    use std::fs;

    use proptest::prelude::Rng;
    use proptest::test_runner::{RngAlgorithm, TestRng};

    /// The seeds include each input that once broke something.
    fn run_on_seeds(name: &str, target: fn(&[u8])) {
        let folder = fs::read_dir(format!("{}/fuzz/seeds/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let seeds: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
        assert!(!seeds.is_empty());
        for seed in seeds {
            println!("{}", seed.display());
            target(&fs::read(seed).unwrap());
        }
    }

    #[test]
    fn binary() {
        run_on_seeds("binary", super::binary);
    }

    #[test]
    fn edits() {
        run_on_seeds("edits", super::edits);
    }

    #[test]
    fn machine() {
        run_on_seeds("machine", |seed| {
            super::machine(seed);
            // A few hundred damaged copies are a first, quick fuzzing.
            let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]);
            for _ in 0..40 {
                let mut damaged = seed.to_vec();
                for _ in 0..4 {
                    damaged[random.next_u32() as usize % seed.len()] = random.next_u32() as u8;
                }
                super::machine(&damaged);
            }
        });
    }

    #[test]
    fn mir() {
        run_on_seeds("mir", |seed| {
            super::mir(seed);
            // Copies with brackets, quotes and line ends in the wrong places are a first, quick fuzzing.
            const MARKS: &[u8] = b"(){}[]<>'\"\\@_*:;, \n\xc3";
            let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]);
            for _ in 0..20 {
                let mut damaged = seed.to_vec();
                for _ in 0..seed.len() / 50 {
                    damaged[random.next_u32() as usize % seed.len()] = MARKS[random.next_u32() as usize % MARKS.len()];
                }
                super::mir(&damaged);
            }
        });
    }

    #[test]
    fn source() {
        run_on_seeds("source", super::source);
    }

    #[test]
    fn wat() {
        run_on_seeds("wat", super::wat);
    }
}
