//! Reads an entry of `instantiate`, just far enough to tell which generic it means. The rest is the compiler's job.

use crate::analysis::attribution::outside_brackets;
use crate::language::SourceFunction;

pub(super) struct Entry<'a> {
    text: &'a str,
    /// The `<Stack<u32> as Debug>` that a Rust path may start with.
    qualifier: Option<&'a str>,
    /// The parts of its path, without their arguments.
    names: Vec<&'a str>,
    /// It is a C++ declaration with a result and parameters, which picks one of several overloads.
    is_declaration: bool,
}

impl<'a> Entry<'a> {
    pub fn parse(text: &'a str) -> Self {
        let outside = || outside_brackets(text);
        let end = outside().find(|&at| text[at..].starts_with('(') || text[at..].starts_with(" as "));
        let is_declaration = end.is_some_and(|end| text[end..].starts_with('('));
        let end = end.unwrap_or(text.len());
        let after_result = outside().filter(|&at| is_declaration && at < end && text[at..].starts_with(' ')).last();
        let mut start = after_result.map_or(0, |space| space + 1);

        let mut entry = Self { text, qualifier: None, names: Vec::new(), is_declaration };
        for separator in outside().filter(|&at| at < end && text[at..].starts_with("::")).chain([end]) {
            let Some(segment) = text.get(start..separator) else { continue };
            let name = segment.split('<').next().unwrap_or_default().trim_matches([' ', '*', '&']);
            if !name.is_empty() {
                entry.names.push(name.trim_start_matches("r#"));
            } else if start == 0 && !segment.is_empty() {
                entry.qualifier = Some(segment);
            }
            start = separator + 2;
        }
        entry
    }

    /// The name of the function, or of the C++ class.
    pub fn last_name(&self) -> &'a str {
        self.names.last().copied().unwrap_or_default()
    }

    /// The entry as it is written next to a Rust function, if it means that one. `modules` lead to its file.
    pub fn beside_rust(&self, function: &SourceFunction, crate_name: &str, modules: &[String]) -> Option<&'a str> {
        let path = Vec::from_iter(modules.iter().map(String::as_str).chain(function.name.split("::")));
        if let Some(qualifier) = self.qualifier {
            let has_word = |word: &str| words(qualifier).any(|own| own == word);
            let own_trait = function.trait_name.as_deref().and_then(|name| words(name.split('<').next()?).last());
            let has_trait =
                !qualifier.contains(" as ") || function.self_type.is_none() || own_trait.is_some_and(has_word);
            let is_meant = matches!(path[..], [.., owner, last] if last == self.last_name() && has_word(owner));
            return (is_meant && has_trait).then_some(self.text);
        }
        let (first, rest) = self.names.split_first()?;
        let is_whole_path = (*first == "crate" || *first == crate_name) && path == rest;
        if !is_whole_path && !path.ends_with(&self.names) {
            return None;
        }
        // Beside the function, the modules that lead to it are not needed, and may be private.
        let mut text = self.text;
        for module in self.names[..self.names.len() - 1].iter().take_while(|name| name.starts_with(char::is_lowercase))
        {
            text = text.strip_prefix(module).and_then(|rest| rest.strip_prefix("::")).unwrap_or(text);
        }
        Some(text)
    }

    /// The entry as it is written in the root of a crate.
    pub fn in_rust_root(&self, crate_name: &str) -> String {
        match self.text.strip_prefix(crate_name).and_then(|rest| rest.strip_prefix("::")) {
            Some(rest) if self.names.len() > 1 => format!("crate::{rest}"),
            _ => self.text.to_owned(),
        }
    }

    /// The C++ that makes the instance, if the entry means this function or its class. `number` makes names unique.
    pub fn cpp_for(&self, function: &SourceFunction, number: usize) -> Option<String> {
        let path = Vec::from_iter(function.name.split("::"));
        // The entry may leave out namespaces.
        let in_full = |scopes: &[&str]| [scopes, &[self.text]].concat().join("::");
        if self.is_declaration || self.names.is_empty() {
            return (path.last() == self.names.last()).then(|| self.in_cpp(number));
        }
        if let Some(scopes) = path[..path.len() - 1].strip_suffix(&self.names[..]) {
            return Some(format!("template class {};", in_full(scopes)));
        }
        Some(address_in_cpp(&in_full(path.strip_suffix(&self.names[..])?), number))
    }

    /// The same for an entry that means no function that we know of.
    pub fn in_cpp(&self, number: usize) -> String {
        if self.is_declaration { format!("template {};", self.text) } else { address_in_cpp(self.text, number) }
    }
}

/// Unlike an explicit instantiation, this needs no signature.
fn address_in_cpp(function: &str, number: usize) -> String {
    format!("__attribute__((__used__)) static auto irlens_instance_{number} = &{function};")
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}
