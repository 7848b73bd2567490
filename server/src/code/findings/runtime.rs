//! What the functions of the runtimes of Rust, C and C++ do, by their names.
//!
//! The details mark the same functions, more coarsely. This table refines those marks, and adds the functions of the
//! libraries that allocate and whose bodies an object does not hold.

use std::sync::LazyLock;

use super::FindingKind;
use super::names::Name;
use crate::base::name_table::NameTable;
use crate::code::details::{Identity, Mark};

/// What a call can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    BadIndex,
    Panic,
    Overflow,
    DivisionByZero,
    Assertion,
    Throw,
    Abort,
    Trap,
    SmashedStack,
    /// An allocation has failed, or would be too large.
    OutOfMemory,
    Allocation,
    /// It is reached only while another panic or exception is under way, and so is no finding.
    Unwinding,
}

/// The first that matches a name's path counts. The name of a WebAssembly import starts with its module's.
const KNOWN_PATHS: [(Effect, &str); 24] = [
    (Effect::Unwinding, r"^core::panicking::(panic_in_cleanup|panic_cannot_unwind)$"),
    (
        Effect::Unwinding,
        r"^(env\.)?(_Unwind_Resume|__clang_call_terminate|__std_terminate|__cxa_(end_cleanup|call_unexpected|call_terminate))$",
    ),
    (Effect::BadIndex, r"^core::(panicking::panic_bounds_check$|slice::index::\w+_fail(_rt)?(::|$))"),
    (Effect::BadIndex, r"^core::str::(slice_error_fail(_rt)?|traits::str_index_overflow_fail)$"),
    (Effect::BadIndex, r"^alloc::vec::Vec::(remove|insert(_mut)?|swap_remove|split_off)::assert_failed$"),
    (
        Effect::BadIndex,
        r"^(std::(.*::)?(__throw_out_of_range(_fmt)?|_Xran|_Xout_of_range)$|__ubsan_handle_out_of_bounds)",
    ),
    // These two hold a check, and an unoptimized build takes them from the library's own binary.
    (Effect::BadIndex, r"^std::(\w+::)?(basic_)?string::at$"),
    (Effect::Panic, r"^core::slice::copy_from_slice_impl$"),
    (Effect::DivisionByZero, r"^core::panicking::panic_const::panic_const_(div|rem)_by_zero$"),
    (Effect::Overflow, r"^(core::panicking::panic_const::panic_const_\w+_overflow|__(add|sub|mul|neg)v[sdt]i[23])$"),
    (Effect::OutOfMemory, r"^(alloc|hashbrown)::.*::(capacity_overflow|handle_error|handle_alloc_error)$"),
    (
        Effect::OutOfMemory,
        r"^(std::(.*::)?__throw_(length_error|bad_alloc|bad_array_new_length)|__cxa_throw_bad_array_new_length)$",
    ),
    (Effect::Assertion, r"^(env\.)?(__assert(_fail|_rtn|_func|_perror_fail)?|_w?assert)$"),
    (Effect::Assertion, r"^std::(\w+::)?(__glibcxx_assert_fail|__libcpp_verbose_abort)$"),
    (Effect::SmashedStack, r"^(env\.)?(__stack_chk_fail(_local)?|__report_gsfailure)$"),
    (Effect::Throw, r"^(env\.)?(__cxa_(throw|rethrow|bad_cast|bad_typeid)|_CxxThrowException)$"),
    (Effect::Throw, r"^std::((.*::)?__throw_\w+|rethrow_exception|_X[a-z_]+)$"),
    (Effect::Abort, r"^std::terminate$"),
    (Effect::Panic, r"^(core|alloc|std)::.*(_fail|_failed|::panic_[a-z_]+|::resume_unwind)$"),
    (
        Effect::Allocation,
        r"^alloc::(fmt::format(::format_inner)?|boxed::(box_new_uninit|Box::(clone|from))|ffi::c_str::CString::_from_vec_unchecked|string::String::(clone|clone_from|push|push_str|insert|insert_str|(try_)?reserve(_exact)?|from_utf8_lossy|from_utf16\w*))$",
    ),
    (
        Effect::Allocation,
        r"^((alloc::)?str::(to_lowercase|to_uppercase|repeat)|std::path::(Path::(_join|to_path_buf|_with_extension)|PathBuf::_push)|std::io::error::Error::_?new|std::env::_var(_os)?|std::fs::read(_to_string)?::inner)$",
    ),
    (
        Effect::Allocation,
        r"^std::(\w+::)?(basic_)?string::(_M_(create|append|assign|mutate|replace|replace_aux|construct)|reserve|append|assign|push_back|insert|replace|resize|__(grow_by|init|assign_)\w*)$",
    ),
    (Effect::Allocation, r"^(env\.)?((__)?v?asprintf(_chk)?|getline|(__)?getdelim|wcsdup|__strn?dup|sbrk)$"),
    (Effect::Allocation, r"^(mi|je|tc|_rjem)_(malloc|calloc|realloc|zalloc)\w*$"),
];

impl Effect {
    /// What a function does, as far as its name says.
    pub fn of_name(identity: &Identity, name: &Name) -> Option<Self> {
        // Placement new only returns its argument.
        if name.path.starts_with("operator new") && identity.name.ends_with(", void*)") {
            return None;
        }
        if let Some(effect) = Self::of_path(&name.path) {
            return Some(effect);
        }
        Some(match identity.named_mark? {
            Mark::Panics => Self::Panic,
            Mark::Traps => Self::Abort,
            Mark::Allocates => Self::Allocation,
        })
    }

    pub fn of_path(path: &str) -> Option<Self> {
        static EFFECTS: LazyLock<NameTable<Effect>> = LazyLock::new(|| NameTable::new(&KNOWN_PATHS));
        EFFECTS.get(path)
    }

    pub fn kind(self) -> FindingKind {
        match self {
            Self::BadIndex => FindingKind::BoundsCheck,
            Self::Allocation => FindingKind::Allocation,
            _ => FindingKind::Panic,
        }
    }

    /// Whether it is one of the ways to panic, abort or throw.
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Allocation | Self::Unwinding)
    }

    /// What stands before and after the names of the calls that lead to it.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::BadIndex => ("checks bounds", ""),
            Self::Panic | Self::Unwinding => ("can panic", ""),
            Self::Overflow => ("can panic", ", on overflow"),
            Self::DivisionByZero => ("can panic", ", on division by zero"),
            Self::Assertion => ("can abort", ", if an assertion fails"),
            Self::Throw => ("can throw", ""),
            Self::Abort => ("can abort", ""),
            Self::Trap => ("can trap", ""),
            Self::SmashedStack => ("can abort", ", if the stack is overwritten"),
            Self::OutOfMemory => ("can fail", ", if memory runs out"),
            Self::Allocation => ("allocates", ""),
        }
    }
}
