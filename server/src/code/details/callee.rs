//! Callees by name, with those marked that panic, trap or allocate.
//!
//! The runtimes of Rust, C and C++ are known by their names, and a C++ throw counts as a panic. Beyond
//! those, a function *traps* if it can end only in a trap, *panics* if it calls a known panic on
//! the way, and *allocates* if it has a `memory.grow`. Marks do not pass on to callers that can return.

use std::cmp::Reverse;
use std::sync::{Arc, LazyLock, OnceLock};

use serde::{Serialize, Serializer};

use super::Member;
use crate::base::name_table::NameTable;
use crate::code::findings::Memo;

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

/// What is known of a function without reading its body.
pub struct Identity {
    pub name: Arc<str>,
    pub is_import: bool,
    /// What its name alone says.
    pub(in crate::code) named_mark: Option<Mark>,
    /// Filled when findings are first asked for.
    pub(in crate::code) findings: OnceLock<Box<Memo>>,
}

/// The name of a WebAssembly import starts with its module's. C++ names end with their parameters.
const KNOWN_NAMES: [(Mark, &str); 11] = [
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
    // The native runtimes: glibc, Apple's, newlib, Microsoft's, libstdc++ and FreeRTOS.
    (
        Mark::Panics,
        r"^(__assert(_rtn|_func|_perror_fail)?|_w?assert|_CxxThrowException|__cxa_(bad_cast|bad_typeid|throw_bad_array_new_length)|__clang_call_terminate|__std_terminate)$",
    ),
    (Mark::Panics, r"^std::(__glibcxx_assert_fail|rethrow_exception|_X[a-z_]+)\("),
    (Mark::Traps, r"^(__stack_chk_fail_local|__chk_fail|__fortify_fail|__report_gsfailure|__cxa_pure_virtual)$"),
    (
        Mark::Allocates,
        r"^(__libc_(malloc|calloc|realloc|memalign)|_(malloc|calloc|realloc|memalign)_r|reallocarray|reallocf|p?valloc|_aligned_(malloc|realloc)|Heap(Re)?Alloc|pvPortMalloc)$",
    ),
];

/// These leave without a fault, and so have no mark.
const OTHERS_THAT_NEVER_RETURN: [&str; 10] = [
    "exit",
    "_exit",
    "_Exit",
    "pthread_exit",
    "longjmp",
    "_longjmp",
    "siglongjmp",
    "__longjmp_chk",
    "_Unwind_Resume",
    "__cxa_end_cleanup",
];

impl Callee {
    /// The marked ones first, then those with the most call sites.
    pub fn all_of(member: Member) -> Vec<Self> {
        let new = |(callee, sites): (Member, u32)| Self {
            name: Arc::clone(callee.name()),
            sites,
            imported: callee.identity().is_import,
            mark: callee.mark(),
        };
        let mut callees: Vec<_> = member.direct_callees().map(new).collect();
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

impl Member<'_> {
    /// False if that is not known.
    pub fn never_returns(self) -> bool {
        matches!(self.mark(), Some(Mark::Panics | Mark::Traps)) || OTHERS_THAT_NEVER_RETURN.contains(&&**self.name())
    }

    pub fn mark(self) -> Option<Mark> {
        self.identity().named_mark.or_else(|| {
            let body = self.in_graph().body.as_ref()?;
            if !body.always_traps {
                return body.grows_memory.then_some(Mark::Allocates);
            }
            let panics = self.direct_callees().any(|(callee, _)| callee.identity().named_mark == Some(Mark::Panics));
            Some(if panics { Mark::Panics } else { Mark::Traps })
        })
    }
}

impl Identity {
    /// `imported_as` is the name under which it is imported, if it is. A text module gives its imports other names.
    pub fn new(name: Arc<str>, imported_as: Option<&str>) -> Self {
        static MARKS: LazyLock<NameTable<Mark>> = LazyLock::new(|| NameTable::new(&KNOWN_NAMES));
        let named_mark = imported_as.and_then(|imported| MARKS.get(imported)).or_else(|| MARKS.get(&name));
        Self { name, is_import: imported_as.is_some(), named_mark, findings: OnceLock::new() }
    }
}
