//! The compilers' reasons in plain words.

use crate::code::findings::remarks::{Reason, RemarkPlace};
use crate::toolchain::build::BuildInfo;

/// One thing that a vectoriser has against a loop.
pub struct Complaint {
    pub text: String,
    pub place: Option<RemarkPlace>,
}

/// The one complaint that explains most.
pub struct Verdict {
    pub reason: Reason,
    pub cause: Option<RemarkPlace>,
}

/// What to say where a compiler's message contains one of some phrases.
struct Wording {
    phrases: &'static [&'static str],
    words: &'static str,
    is_routine: bool,
}

const DOES_NOT_PAY: &str = "the compiler expects no gain from it";
const NO_VECTOR_FORM: &str = "the compiler found no vector form for an operation or a type in it";

/// LLVM's limit for a call that rarely runs is 45, and 50 or less where it optimises for size.
const HIGHEST_LOW_THRESHOLD: i64 = 50;

/// A vectoriser often has several complaints, of which the later ones here follow from the earlier.
const LOOPS: [Wording; 15] = [
    routine(&["explicitly disabled", "simd if(0)"], "vectorizing is switched off for it"),
    routine(
        &["call instruction cannot", "library call cannot", "clobbers memory", "function calls", "dr in a call"],
        "it calls a function, or a built-in that has no vector form",
    ),
    routine(&["volatile", "atomic"], "it has a volatile or atomic access"),
    routine(
        &["number of loop iterations", "number of iterations cannot", "exit condition", "uncountable loop"],
        "the number of its iterations is not known when it starts, as when it ends on the data or a store may change its bound",
    ),
    notable(&["early exit"], "it can end early, at a `break`, a `return`, a bounds check or another panic"),
    routine(&["multiple exits", "can throw"], "it can end early, at a `break`, a `return` or a throw"),
    routine(
        &["control flow", "switch statement", "latch block", "incoming edges"],
        "it has a branch or a second exit that vector code cannot follow",
    ),
    notable(&["reorder floating-point"], "that would reorder floating-point operations, which can change the result"),
    notable(
        &["dependent memory", "dependence between", "bad data dependence"],
        "an iteration may read or write memory that another one writes",
    ),
    notable(
        &["array bounds", "reorder memory", "alias", "memory dependencies at runtime"],
        "its pointers may overlap, and the compiler cannot check that cheaply",
    ),
    routine(
        &["identified as reduction", "unsupported use in stmt", "dependence cycle", "phi not supported", "recurrence"],
        "each iteration needs a value from the one before it",
    ),
    notable(
        &["data ref", "access pattern", "gather", "scatter", "strided", "loop invariant address"],
        "its accesses to memory are not next to each other",
    ),
    routine(&["-os/-oz", "for size"], "that would add code, and the build optimizes for size"),
    notable(&["not beneficial", "profitable", "not worthwhile", "iteration count", "trip count"], DOES_NOT_PAY),
    notable(
        &["no vectype", "unsupported data-type", "stmt not supported", "cannot be vectorized", "invalid costs"],
        NO_VECTOR_FORM,
    ),
];

const CALLS: [Wording; 13] = [
    routine(&["noinline"], "it is marked never to be inlined"),
    routine(&["function not inlinable"], "it is marked never to be inlined, or uses a feature such as `va_start`"),
    routine(&["recursive"], "it is recursive"),
    routine(&["varargs"], "it takes a variable number of arguments"),
    routine(&["optnone", "optimization level"], "it is compiled at another level of optimization"),
    routine(&["unlikely", "never executed"], "the call rarely runs, and the code would grow"),
    routine(&["code size would grow"], "the code would grow, and this level of optimization avoids that"),
    notable(&["max-inline-insns-auto"], "it is too large for a function that is not declared `inline`"),
    notable(&["max-inline-insns-single"], "it is too large, even for a function that is declared `inline`"),
    notable(&["stack"], "the caller's stack frame would grow too much"),
    notable(&["growth limit", "increases the cost"], "the caller or its file would grow too much"),
    notable(
        &["interposable", "overwritten at link time"],
        "another definition may replace it, as it is weak or exported from a shared library",
    ),
    notable(&["conflicting attributes", "mismatch"], "it has other target features or attributes than its caller"),
];

const fn routine(phrases: &'static [&'static str], words: &'static str) -> Wording {
    Wording { phrases, words, is_routine: true }
}

const fn notable(phrases: &'static [&'static str], words: &'static str) -> Wording {
    Wording { phrases, words, is_routine: false }
}

/// `None` without a complaint.
pub fn of_loop(complaints: &[Complaint], info: &BuildInfo) -> Option<Verdict> {
    for wording in &LOOPS {
        if let Some(complaint) = complaints.iter().find(|complaint| wording.fits(&complaint.text)) {
            let mut reason = wording.reason();
            if [DOES_NOT_PAY, NO_VECTOR_FORM].contains(&wording.words)
                && let Some(words) = cause_among_flags(info)
            {
                reason.words = words.to_owned();
            }
            return Some(Verdict { reason, cause: complaint.place.clone() });
        }
    }
    let first = complaints.first()?;
    Some(Verdict { reason: as_the_compiler_says(&first.text), cause: first.place.clone() })
}

/// Where the flags rule vectors out, a compiler blames its cost model, or the last width that it has tried.
fn cause_among_flags(info: &BuildInfo) -> Option<&'static str> {
    let has_flag = |part: &str| info.command.iter().chain(&info.rustc_flags).any(|flag| flag.contains(part));
    if info.target.starts_with("wasm") && !["simd128", "relaxed-simd", "bleeding-edge"].into_iter().any(has_flag) {
        return Some(if info.compiler.starts_with("rustc") {
            "SIMD is off in this build, and `-C target-feature=+simd128` switches it on"
        } else {
            "SIMD is off in this build, and `-msimd128` switches it on"
        });
    }
    let is_cautious = info.optimization == "O2" && !has_flag("-fvect-cost-model") && !has_flag("-ftree-vectorize");
    (info.compiler.starts_with("gcc") && is_cautious)
        .then_some("at `-O2` gcc takes only the simplest loops, and `-O3` may vectorize it")
}

pub fn of_call(message: &str) -> Reason {
    CALLS.iter().find(|wording| wording.fits(message)).map_or_else(|| as_the_compiler_says(message), Wording::reason)
}

/// LLVM may stop counting once it is over the limit.
pub fn too_costly(cost: i64, threshold: i64) -> Reason {
    let words = format!("it is too large, with a cost of at least {cost} where the limit is {threshold}");
    Reason { words, is_routine: threshold <= HIGHEST_LOW_THRESHOLD }
}

/// For a call that is in the real build, and not in the one that gave the remarks.
pub fn in_another_codegen_unit() -> Reason {
    let words = "the compiler inlines it only with `codegen-units = 1`, and `#[inline]` may do the same";
    Reason { words: words.to_owned(), is_routine: false }
}

/// For a message that is new to us. Its start repeats the verdict, and gcc ends some with a statement of its own.
fn as_the_compiler_says(message: &str) -> Reason {
    let mut rest = message;
    for verdict in ["not vectorized: ", "not vectorized, ", "): "] {
        rest = rest.split_once(verdict).map_or(rest, |(_, after)| after);
    }
    let words = rest.split(": ").next().unwrap_or(rest).trim_end_matches('.');
    Reason { words: words.to_owned(), is_routine: true }
}

impl Wording {
    fn fits(&self, message: &str) -> bool {
        let message = message.to_lowercase();
        self.phrases.iter().any(|phrase| message.contains(phrase))
    }

    fn reason(&self) -> Reason {
        Reason { words: self.words.to_owned(), is_routine: self.is_routine }
    }
}
