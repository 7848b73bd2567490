//! The type arguments in the name of an instance.

use super::name::{outside_brackets, segments, split_head};

/// Such as `<u32>`, or `<int>, <char>` for a template in a class template. Nothing if the name has none.
pub fn type_arguments(name: &str) -> Option<String> {
    let mut lists = Vec::new();
    for (position, segment) in segments(name).into_iter().enumerate() {
        let after_name = match segment.strip_prefix('<') {
            // The arguments of a type, as in `<Stack<u32> as Debug>::fmt`.
            Some(inside) if position == 0 || inside.starts_with("impl ") => inside.find('<').map(|at| &inside[at..]),
            Some(_) => Some(segment),
            None => Some(split_head(segment).1).filter(|rest| rest.starts_with('<')),
        };
        let Some(rest) = after_name else { continue };
        let end = outside_brackets(rest).nth(1).unwrap_or(rest.len());
        // rustc's debug information puts all arguments last, where its older symbols have only the parameters' names.
        if !segment.starts_with('<') && name.ends_with(segment) && end == rest.len() {
            lists.clear();
        }
        lists.push(&rest[..end]);
    }
    (!lists.is_empty()).then(|| lists.join(", "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn arguments_are_found_in_every_mangling() {
        for (name, expected) in [
            ("a::largest<u32>", Some("<u32>")),
            ("a::largest::<alloc::vec::Vec<u8>>", Some("<alloc::vec::Vec<u8>>")),
            ("a::Stack<T>::map<u32, fn() -> u8>", Some("<u32, fn() -> u8>")),
            ("<a::Stack<u32> as core::fmt::Debug>::fmt", Some("<u32>")),
            ("<a::Plain as core::fmt::Debug>::fmt", None),
            ("int total<int>(std::vector<int> const&)", Some("<int>")),
            ("Box<int>::map<char>() const", Some("<int>, <char>")),
            ("operator<(Box<int>, Box<int>)", None),
        ] {
            assert_eq!(super::type_arguments(name).as_deref(), expected, "{name}");
        }
    }
}
