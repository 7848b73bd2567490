//! Demangled names without their type arguments and parameters, and whether they are the standard library's.

use crate::debuginfo::dwarf::Declaration;
use crate::debuginfo::without_clone_suffix;

/// The crates and namespaces of the standard libraries. Rust's hash maps are those of hashbrown.
const LIBRARIES: [&str; 6] = ["core", "alloc", "std", "hashbrown", "__gnu_cxx", "__rustc"];

/// Every type has these, so a trail names the type too.
const COMMON_METHODS: [&str; 6] = ["new", "default", "from", "clone", "drop", "fmt"];

pub struct Name {
    /// Such as `alloc::vec::Vec::push` or `std::vector::operator[]`.
    pub path: String,
    pub is_library: bool,
}

impl Name {
    pub fn of_symbol(demangled: &str) -> Self {
        let name = without_clone_suffix(demangled);
        let Some((self_type, trait_name, rest)) = split_qualified(name) else {
            let path = plain_path(name);
            return Self { is_library: is_in_library(&path), path };
        };
        // A type without a path is a primitive or a type parameter.
        let self_type = plain_path(self_type);
        let is_library =
            (is_in_library(&self_type) || !self_type.contains("::")) && trait_name.is_none_or(is_in_library);
        Self { path: plain_path(&format!("{self_type}{rest}")), is_library }
    }

    pub fn of_inlined(declaration: &Declaration) -> Self {
        let Some(name) = &declaration.name else { return Self::of_symbol(&declaration.display_name()) };
        // The scope is where it was written, also for a method of a trait.
        let (scope, name) = (plain_path(&declaration.scope), plain_path(name));
        let path = if scope.is_empty() { name } else { format!("{scope}::{name}") };
        let mut own = Self { is_library: is_in_library(&declaration.scope), path };
        if COMMON_METHODS.contains(&own.last()) {
            own.path = Self::of_symbol(&declaration.display_name()).path;
        }
        own
    }

    pub fn last(&self) -> &str {
        self.path.rsplit("::").next().unwrap_or_default()
    }

    /// As a trail spells it: `push`, but `Box::new`.
    pub fn short(&self) -> &str {
        let mut separators = self.path.rmatch_indices("::").map(|(position, separator)| position + separator.len());
        let start = separators.nth(usize::from(COMMON_METHODS.contains(&self.last())));
        &self.path[start.unwrap_or(0)..]
    }

    /// It cleans up, as Rust's `drop_in_place` does.
    pub fn is_destructor(&self) -> bool {
        self.last().starts_with('~') || self.last().starts_with("drop_")
    }

    /// A closure, a lambda or the body of an async function. Its name tells a reader nothing.
    pub fn is_anonymous(&self) -> bool {
        self.last().starts_with('{') || self.last() == "operator()" || self.last().is_empty()
    }
}

fn is_in_library(path: &str) -> bool {
    path.split("::").next().is_some_and(|first| LIBRARIES.contains(&first))
}

/// The three parts of Rust's `<Type as Trait>::rest`, in which the trait may be missing.
fn split_qualified(name: &str) -> Option<(&str, Option<&str>, &str)> {
    let inside = name.strip_prefix('<')?;
    let (mut depth, mut keyword) = (0, None);
    for (position, letter) in inside.char_indices() {
        match letter {
            '<' => depth += 1,
            '>' if inside[..position].ends_with('-') => {}
            '>' if depth > 0 => depth -= 1,
            '>' => {
                let trait_name = keyword.map(|start: usize| &inside[start + " as ".len()..position]);
                return Some((&inside[..keyword.unwrap_or(position)], trait_name, &inside[position + 1..]));
            }
            ' ' if depth == 0 && inside[position..].starts_with(" as ") => keyword = Some(position),
            _ => {}
        }
    }
    None
}

/// Leaves out all that stands in brackets, a C++ function's result, and the qualifiers after its parameters.
fn plain_path(name: &str) -> String {
    let name = name.replace("(anonymous namespace)::", "");
    let mut path = String::new();
    let mut depth = 0u32;
    for (position, letter) in name.char_indices() {
        let starts_segment = depth == 0 && (path.is_empty() || path.ends_with(':'));
        if starts_segment && let Some(operator) = operator_at(&name[position..]) {
            path.push_str(operator);
            break;
        }
        match letter {
            '(' if depth == 0 && !path.is_empty() => break,
            '<' | '[' | '(' => depth += 1,
            '>' if name[..position].ends_with('-') => {}
            '>' | ']' | ')' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            ' ' | '&' | '*' => path.clear(),
            _ => path.push(letter),
        }
    }
    path.split("::").filter(|segment| !segment.is_empty()).collect::<Vec<_>>().join("::")
}

/// The name of the C++ operator that a text starts with.
fn operator_at(text: &str) -> Option<&str> {
    let symbol = text.strip_prefix("operator")?;
    if symbol.is_empty() || symbol.starts_with(|letter: char| letter.is_alphanumeric() || matches!(letter, '_' | ':')) {
        return None;
    }
    if symbol.starts_with("()") {
        return Some("operator()");
    }
    let end = [text.find('('), text.find("[abi:")].into_iter().flatten().min().unwrap_or(text.len());
    let operator = &text[..end];
    // Type arguments follow its symbol, which may have a `<` itself.
    let symbol_length = symbol.find(|letter| letter != '<').unwrap_or(symbol.len()).min(2);
    let after_symbol = ("operator".len() + symbol_length).min(end);
    Some(operator[after_symbol..].find('<').map_or(operator, |start| &operator[..after_symbol + start]).trim_end())
}

#[cfg(test)]
mod tests {
    use super::Name;

    #[test]
    fn names_lose_their_arguments_and_keep_their_owner() {
        for (symbol, path, is_library) in [
            ("alloc::raw_vec::RawVec<T,A>::grow_one", "alloc::raw_vec::RawVec::grow_one", true),
            ("<alloc::raw_vec::RawVec<u8>>::grow_one", "alloc::raw_vec::RawVec::grow_one", true),
            ("<alloc::string::String as core::clone::Clone>::clone", "alloc::string::String::clone", true),
            ("<T as alloc::string::ToString>::to_string", "T::to_string", true),
            ("<app::Tree as core::clone::Clone>::clone", "app::Tree::clone", false),
            ("<alloc::vec::Vec<fn() -> u8> as app::Load>::load", "alloc::vec::Vec::load", false),
            ("core::slice::<impl [T]>::sort::<u8>", "core::slice::sort", true),
            (
                "void std::vector<int>::_M_realloc_insert<int const&>(int const&)",
                "std::vector::_M_realloc_insert",
                true,
            ),
            ("std::vector<int> app::load<int>(int) [clone .cold]", "app::load", false),
            ("std::__2::vector<int>::operator[][abi:ne19](unsigned long)", "std::__2::vector::operator[]", true),
            ("std::ostream& std::operator<< <char>(std::ostream&)", "std::operator<<", true),
            ("operator new[](unsigned long)", "operator new[]", false),
            ("(anonymous namespace)::operators(int)", "operators", false),
            ("check.part.0", "check", false),
        ] {
            let name = Name::of_symbol(symbol);
            assert_eq!((name.path.as_str(), name.is_library), (path, is_library), "{symbol}");
        }
    }
}
