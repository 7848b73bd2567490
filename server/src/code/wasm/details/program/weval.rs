//! Specialisation, after weval.
//!
//! In a module that imports from `weval`, the call sites of its intrinsics for the virtual stack and for
//! locals. These are the interpreted program's locals, not WebAssembly's.
//!
//! In weval's output, the functions named `NAME (specialized)` are grouped under `NAME`. There the generic
//! function's intrinsic calls have become traps, so that one is to be measured on the input.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Subject;
use crate::code::Counts;
use crate::code::counters::counters;
use crate::code::wasm::count::count;
use crate::debuginfo::demangle;

const SUFFIX: &str = " (specialized)";

counters! {
    pub struct Intrinsics {
        pub stack_reads: u64,
        pub stack_writes: u64,
        pub local_reads: u64,
        pub local_writes: u64,
    }
}

#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Specialized {
    pub functions: u64,
    pub blocks: u64,
    pub insts: u64,
}

/// By the generic function's name.
pub(super) type Specializations = BTreeMap<String, Specialized>;

impl Intrinsics {
    pub fn of(subject: Subject) -> Option<Self> {
        if !subject.layout().imports_weval {
            return None;
        }
        let mut intrinsics = Self::default();
        for sites in subject.program.graph().calls.nodes[subject.node].callees() {
            let callee = subject.program.at(sites.node);
            let import = callee.layout().imports.get(callee.index()).filter(|import| import.module == "weval");
            *match import.map(|import| import.name.as_str()) {
                Some("pop.stack" | "read.stack") => &mut intrinsics.stack_reads,
                Some("push.stack" | "write.stack") => &mut intrinsics.stack_writes,
                Some("read.local") => &mut intrinsics.local_reads,
                Some("write.local") => &mut intrinsics.local_writes,
                _ => continue,
            } += u64::from(sites.count);
        }
        Some(intrinsics)
    }
}

impl Specialized {
    /// What weval made of a generic function, if anything.
    pub fn of(generic: Subject) -> Option<Self> {
        let program = generic.program;
        let groups = program.specializations.get_or_init(|| {
            let mut groups = Specializations::new();
            for subject in program.subjects() {
                if let Some(name) = Self::generic_name(subject.name())
                    && let Some(Ok(counts)) = subject.code().map(count)
                {
                    groups.entry(name).or_default().add(&counts);
                }
            }
            groups
        });
        groups.get(&**generic.name()).copied()
    }

    /// Tools that need unique names put a number after the suffix, which also keeps a symbol from being demangled.
    pub fn generic_name(name: &str) -> Option<String> {
        let (generic, rest) = name.rsplit_once(SUFFIX)?;
        rest.trim_start_matches(['.', '_']).bytes().all(|byte| byte.is_ascii_digit()).then(|| demangle(generic))
    }

    pub fn add(&mut self, counts: &Counts) {
        self.functions += 1;
        self.blocks += counts.blocks;
        self.insts += counts.insts;
    }
}
