//! Callees by name, with those marked that panic, trap or allocate.
//!
//! The runtimes of Rust, C and C++ are known by their names, and a C++ throw counts as a panic. Beyond
//! those, a function *traps* if it can end only in an `unreachable`, *panics* if it calls a known panic on
//! the way, and *allocates* if it has a `memory.grow`. Marks do not pass on to callers that can return.

use std::cmp::Reverse;
use std::sync::{Arc, LazyLock};

use regex::RegexSet;
use serde::{Serialize, Serializer};

use super::Subject;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Callee {
    pub name: Arc<str>,
    pub sites: u32,
    pub imported: bool,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub mark: Option<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Panics,
    Traps,
    Allocates,
}

pub(super) struct Identity {
    pub name: Arc<str>,
    /// What its name alone says.
    named_mark: Option<Mark>,
}

/// An import's name starts with its module's. C++ names end with their parameters.
const KNOWN_NAMES: [(Mark, &str); 7] = [
    (Mark::Panics, r"^(core::panicking::|std::panicking::(begin_panic|rust_panic|panic_with_hook))"),
    (
        Mark::Panics,
        r"^(core|alloc|std)::.*(_fail|_failed|_fail_rt|::panic_[a-z_]+|::do_panic::runtime|::capacity_overflow|::handle_error|::handle_alloc_error)$",
    ),
    (
        Mark::Panics,
        r"^([^:]*\.|__rustc::)?(rust_begin_unwind|rust_panic|__wbindgen_throw|__assert_fail|__cxa_throw|__cxa_rethrow)$",
    ),
    (Mark::Panics, r"^std::(__[a-z0-9]+::)?(__throw_|__libcpp_verbose_abort|terminate\()"),
    (Mark::Traps, r"^([^:]*\.|std::process::)?(abort|__stack_chk_fail)$"),
    (
        Mark::Allocates,
        r"^([^:]*\.|__rustc::)?((dl|emscripten_builtin_)?(malloc|calloc|realloc|memalign)|aligned_alloc|posix_memalign|strn?dup|__(rust|rdl|rg)_(alloc|alloc_zeroed|realloc)|__wbindgen_(malloc|realloc)|__cxa_allocate_exception)$",
    ),
    (Mark::Allocates, r"^(operator new|<?alloc::(alloc::exchange_malloc|raw_vec::.*(grow|reserve|allocate_in)))"),
];

impl Callee {
    /// The marked ones first, then those with the most call sites.
    pub fn all_of(subject: Subject) -> Vec<Self> {
        let new = |(callee, sites): (Subject, u32)| Self {
            name: Arc::clone(callee.name()),
            sites,
            imported: callee.is_import(),
            mark: callee.mark(),
        };
        let mut callees: Vec<_> = subject.direct_callees().map(new).collect();
        callees.sort_by_key(|callee| (callee.mark.is_none(), Reverse(callee.sites)));
        callees
    }
}

impl Mark {
    pub fn name(self) -> &'static str {
        match self {
            Self::Panics => "panics",
            Self::Traps => "traps",
            Self::Allocates => "allocates",
        }
    }
}

impl Serialize for Mark {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Subject<'_> {
    pub(in crate::code::wasm::details) fn mark(self) -> Option<Mark> {
        self.identity().named_mark.or_else(|| {
            let summary = self.program.graph().summaries[self.node].as_ref()?;
            if !summary.always_traps {
                return summary.grows_memory.then_some(Mark::Allocates);
            }
            let panics = self.direct_callees().any(|(callee, _)| callee.identity().named_mark == Some(Mark::Panics));
            Some(if panics { Mark::Panics } else { Mark::Traps })
        })
    }
}

impl Identity {
    pub fn of(subject: Subject) -> Self {
        static PATTERNS: LazyLock<RegexSet> =
            LazyLock::new(|| RegexSet::new(KNOWN_NAMES.map(|(_, pattern)| pattern)).expect("valid patterns"));
        let name = subject.module().names.function(subject.index() as u32);
        // Text modules give their imports names of their own.
        let imported = subject.layout().imports.get(subject.index()).map(|(_, name)| name);
        let known = imported.into_iter().chain([&name]).find_map(|name| PATTERNS.matches(name).into_iter().next());
        Self { name: name.into(), named_mark: known.map(|position| KNOWN_NAMES[position].0) }
    }
}
