//! Groups bytes by what a user can do about them. A function is known by its name alone.

use std::sync::LazyLock;

use rayon::prelude::*;
use regex::RegexSet;
use rustc_hash::FxHashMap;

use super::Label;
use crate::analysis::{generic_name, type_arguments};
use crate::code::{ByteKind, Inventory, Ownership, Piece};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Panics,
    Unwinding,
    Formatting,
    Allocation,
    CopiesOfGenerics,
    OtherCode,
    Data,
    Debug,
    Rest,
}

pub struct Causes<'a> {
    inventory: &'a Inventory,
    /// For each owner, the cause that its name gives.
    named: Vec<Option<Cause>>,
}

/// The first that matches wins. Rust's standard library has the crates after `std::backtrace` only to print one.
const NAMES: [(Cause, &str); 9] = [
    (
        Cause::Panics,
        r"^<?(core|std)::(panicking|panic|backtrace|backtrace_rs|sys::backtrace)::|rust_(begin_unwind|panic)",
    ),
    (
        Cause::Panics,
        r"^<?(gimli|addr2line|rustc_demangle)::|^(core|alloc)::.*(_fail|_failed|_fail_rt|::capacity_overflow)$",
    ),
    (Cause::Panics, r"^(__assert_fail|__assert_func|abort|std::(__\w+::)?__throw_.*)$"),
    (
        Cause::Unwinding,
        r"^(_*(gnu_)?[Uu]nwind_|uw_|__cxa_.*(throw|catch|exception|demangle)|d_print_|<?panic_unwind::)",
    ),
    (Cause::Unwinding, r"personality|^libunwind::|^__aeabi_unwind"),
    (
        Cause::Formatting,
        r"^<?(core|alloc)::(fmt|num::(imp::)?(fmt|flt2dec|bignum|diy_float))::| as core::fmt::\w+>::|::<impl core::fmt::\w+ for ",
    ),
    (
        Cause::Formatting,
        r"^[_a-z]*printf[_a-z]*($|\.)|^(_*l?dtoa(_r)?|fmt_fp)$|^(\S+ )?(fmt::v\d+|std::(__\w+::)?(basic_ostream|num_put|__format))",
    ),
    (Cause::Allocation, r"^<?(alloc::(alloc|raw_vec)|dlmalloc)::|__(rust|rdl)_(de|re)?alloc|^operator (new|delete)"),
    (Cause::Allocation, r"^(_+|dl|_int_|__libc_)?(malloc|calloc|realloc|free|memalign|sbrk)(_r)?$"),
];

const UNWINDING_SECTIONS: [&str; 7] =
    [".eh_frame", "__eh_frame", "gcc_except_tab", ".ARM.ex", "__unwind_info", ".pdata", ".xdata"];

impl<'a> Causes<'a> {
    pub fn of(inventory: &'a Inventory) -> Self {
        let mut named: Vec<Option<Cause>> =
            inventory.owners.par_iter().map(|owner| Cause::of_name(&owner.name)).collect();
        // The largest instance of each generic would stay in any case.
        let mut largest: FxHashMap<String, usize> = FxHashMap::default();
        let size = |owner: usize| inventory.owners[owner].range.end.saturating_sub(inventory.owners[owner].range.start);
        for (position, owner) in inventory.owners.iter().enumerate() {
            if named[position].is_some() || owner.kind != ByteKind::Code || !owner.name.contains(['<', ':']) {
                continue;
            }
            let kept = largest.entry(instance_family(&owner.name)).or_insert(position);
            if *kept != position {
                let copy = if size(position) > size(*kept) { std::mem::replace(kept, position) } else { position };
                named[copy] = Some(Cause::CopiesOfGenerics);
            }
        }
        Self { inventory, named }
    }

    pub fn of_piece(&self, piece: &Piece) -> Cause {
        let named = match piece.ownership {
            Ownership::Own(owner) | Ownership::UsedBy(owner) => self.named[owner],
            Ownership::Nobody => None,
        };
        let section = &self.inventory.sections[piece.section].name;
        match (named, piece.kind) {
            (Some(Cause::CopiesOfGenerics) | None, ByteKind::Data) => Cause::Data,
            (Some(cause), _) => cause,
            (None, ByteKind::Code) => Cause::OtherCode,
            (None, ByteKind::Debug) => Cause::Debug,
            (None, ByteKind::Other) if UNWINDING_SECTIONS.iter().any(|name| section.contains(name)) => Cause::Unwinding,
            (None, ByteKind::Other) => Cause::Rest,
        }
    }
}

/// What the instances of one generic function have in common. Closures and overloads are not copies of each other.
fn instance_family(name: &str) -> String {
    let is_overload = name.contains('(') && type_arguments(name).is_none();
    if is_overload || name.contains(" [clone ") {
        return name.to_owned();
    }
    let closures: String = name.split("::").filter(|part| part.starts_with('{')).collect();
    generic_name(name) + &closures
}

impl Cause {
    pub(super) fn of_name(name: &str) -> Option<Self> {
        static PATTERNS: LazyLock<RegexSet> =
            LazyLock::new(|| RegexSet::new(NAMES.map(|(_, pattern)| pattern)).expect("valid patterns"));
        PATTERNS.matches(name).into_iter().next().map(|position| NAMES[position].0)
    }

    pub(super) fn label(self) -> Label<'static> {
        let (name, advice) = match self {
            Self::Panics => (
                "panics",
                "Use `get` and `?` in place of indexing and `unwrap`, or a panic handler that prints nothing.",
            ),
            Self::Unwinding => {
                ("unwinding", "Set `panic = \"abort\"`, or use `-fno-exceptions -fno-asynchronous-unwind-tables`.")
            }
            Self::Formatting => ("formatting", "Avoid `{:?}` and the printing of floats, or use a smaller `printf`."),
            Self::Allocation => ("allocation", "Use a smaller allocator, or buffers of a fixed size."),
            Self::CopiesOfGenerics => {
                ("copies of generics", "Move the body into a function that is not generic, or use `dyn`.")
            }
            Self::OtherCode => (
                "other code",
                "Optimise for size, turn on link-time optimisation, and drop features that you do not use.",
            ),
            Self::Data => {
                ("data", "Find the large tables and strings with `--by symbol`, and compute or compress them.")
            }
            Self::Debug => {
                ("debug information and names", "Strip the file that you ship, and keep the full one for debugging.")
            }
            Self::Rest => return Label::plain("headers and tables"),
        };
        Label { name, advice: Some(advice) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_runtimes_are_known_by_their_names() {
        for (name, expected) in [
            ("core::panicking::panic_bounds_check", Some(Cause::Panics)),
            ("core::slice::index::slice_index_fail", Some(Cause::Panics)),
            ("_Unwind_RaiseException", Some(Cause::Unwinding)),
            ("<app::Point as core::fmt::Debug>::fmt", Some(Cause::Formatting)),
            ("core::num::flt2dec::strategy::dragon::format_exact", Some(Cause::Formatting)),
            ("<core::num::imp::bignum::Big32x40>::mul_pow2", Some(Cause::Formatting)),
            ("_vfprintf_r", Some(Cause::Formatting)),
            ("_malloc_r", Some(Cause::Allocation)),
            ("operator new(unsigned long)", Some(Cause::Allocation)),
            ("app::free_slot", None),
            ("app::parse", None),
        ] {
            assert_eq!(Cause::of_name(name), expected, "{name}");
        }
    }

    #[test]
    fn only_instances_of_one_generic_are_copies() {
        assert_eq!(instance_family("app::largest::<u8>"), instance_family("app::largest::<u32>"));
        assert_eq!(instance_family("int total<int>(int*)"), instance_family("long total<long>(long*)"));
        assert_ne!(instance_family("app::run::{closure#0}"), instance_family("app::run::{closure#1}"));
        assert_ne!(instance_family("W::put(int)"), instance_family("W::put(char) const"));
        assert_ne!(instance_family("W::put(Box<int>)"), instance_family("W::put(Box<char>)"));
        assert_ne!(instance_family("operator<<(Out&, A)"), instance_family("operator<<(Out&, B)"));
    }
}
