//! The entry of `instantiate` for a generic, with its own parameters where the user is to put types.

use super::entry::words;
use crate::analysis::attribution::outside_brackets;
use crate::language::{Driver, SourceFunction};

/// Such as `largest::<T>` or `total<T>`. `text` is that of the function's file.
pub fn placeholder_entry(function: &SourceFunction, text: &str, driver: Driver) -> String {
    match driver {
        Driver::Cargo => for_rust(function, text),
        Driver::Clang => for_cpp(function, text),
    }
}

fn for_rust(function: &SourceFunction, text: &str) -> String {
    let (scopes, name) = function.name.rsplit_once("::").unwrap_or(("", &function.name));
    let owner = scopes.rsplit("::").next().unwrap_or_default();
    let mut entry = match (&function.self_type, &function.trait_name) {
        (Some(own), Some(implemented)) => format!("<{own} as {implemented}>::{name}"),
        (Some(own), None) => format!("<{own}>::{name}"),
        // A default method of a trait.
        _ if owner.starts_with(char::is_uppercase) => format!("<Self as {owner}>::{name}"),
        _ => function.name.clone(),
    };
    let mut parameters = Vec::new();
    let after_name = text.get(function.name_range.end..function.body_start).unwrap_or_default().trim_start();
    for declared in items_of_list(after_name) {
        if after_name.starts_with('<') && !declared.starts_with('\'') {
            parameters.extend(words(declared).find(|&word| word != "const"));
        }
    }
    if !parameters.is_empty() {
        entry += &format!("::<{}>", parameters.join(", "));
    }
    // Only the type of a pointer to the function can say what an `impl Trait` is.
    if words(&function.signature).any(|word| word == "impl") {
        let mut types = items_of_list(&function.signature);
        if let Some(receiver) = types.first_mut().filter(|_| function.method.is_some()) {
            *receiver = "_";
        }
        entry += &format!(" as fn({}) -> _", types.join(", "));
    }
    entry
}

fn for_cpp(function: &SourceFunction, text: &str) -> String {
    let header = text.get(function.range.start..function.name_range.start).unwrap_or_default();
    let mut parameters = Vec::new();
    for declared in items_of_list(header.rsplit_once("template").map_or("", |(_, rest)| rest)) {
        parameters.extend(words(declared.split('=').next().unwrap_or_default()).last());
    }
    // The parameters are the class's if the function has none, or is defined outside as `Box<T>::get`.
    let is_outside_class = header.trim_end().ends_with(">::");
    let is_of_class = parameters.is_empty() || is_outside_class;
    let arguments = if parameters.is_empty() { "T".to_owned() } else { parameters.join(", ") };
    match function.name.rsplit_once("::") {
        Some((class, name)) if is_of_class && class.ends_with(name.trim_start_matches('~')) => {
            format!("{class}<{arguments}>")
        }
        Some((class, name)) if is_of_class => format!("{class}<{arguments}>::{name}"),
        _ => format!("{}<{arguments}>", function.name),
    }
}

/// What stands between the commas of the `<a, b>` or `(a, b)` that a text starts with.
fn items_of_list(text: &str) -> Vec<&str> {
    let text = text.trim_start();
    let end = outside_brackets(text).nth(1).unwrap_or(text.len());
    let Some(inside) = text.get(1..end.saturating_sub(1)) else { return Vec::new() };
    let (mut items, mut start) = (Vec::new(), 0);
    for comma in outside_brackets(inside).filter(|&at| inside[at..].starts_with(',')).chain([inside.len()]) {
        items.push(inside[start..comma].trim());
        start = comma + 1;
    }
    items.retain(|item| !item.is_empty());
    items
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::{Language, Outliner};

    #[test]
    fn the_entry_has_the_parameters_of_the_generic() {
        let check = |language, driver, text: &str, expected: &str| {
            let outline = Outliner::new(language).outline(text);
            assert_eq!(placeholder_entry(&outline.functions[0], text, driver), expected);
        };
        for (text, expected) in [
            ("mod m { fn f<'a, T: Fn() -> u8, const N: usize>(a: T) {} }", "m::f::<T, N>"),
            ("impl<T> Stack<T> { fn push(&self, a: T) {} }", "<Stack<T>>::push"),
            ("impl<T> Debug for Stack<T> { fn fmt(&self) {} }", "<Stack<T> as Debug>::fmt"),
            ("trait Shape { fn twice(&self) {} }", "<Self as Shape>::twice"),
            ("impl P { fn show(&self, a: impl Copy) {} }", "<P>::show as fn(_, impl Copy) -> _"),
        ] {
            check(Language::Rust, Driver::Cargo, text, expected);
        }
        for (text, expected) in [
            ("namespace n { template <class T, int N = 2> T total(T a) {} }", "n::total<T, N>"),
            ("template <class T> struct Box { T get() {} };", "Box<T>::get"),
            ("template <class U> U Box<U>::get() {}", "Box<U>::get"),
            ("template <class T> struct Box { Box() {} };", "Box<T>"),
        ] {
            check(Language::Cpp, Driver::Clang, text, expected);
        }
    }
}
