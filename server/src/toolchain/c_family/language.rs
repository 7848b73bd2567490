//! Whether a file is compiled as C or as C++.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::database::Entry;
use crate::language::{self, FileType, Role};
use crate::toolchain::Job;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    C,
    Cpp,
}

impl Language {
    /// Nothing for a header.
    pub(super) fn of_source(path: &Path) -> Option<Language> {
        let FileType { entry, role } = FileType::of(path)?;
        match entry.language()? {
            _ if role != Role::Source => None,
            // Compilers take `.C` for C++.
            language::Language::C if path.extension()? == "c" => Some(Language::C),
            language::Language::C | language::Language::Cpp => Some(Language::Cpp),
            language::Language::Rust => None,
        }
    }

    /// `listed` is what the command of `entry` says, which holds only for the entry's own file.
    pub(super) fn of_unit(root: &Path, entry: Option<&Entry>, listed: Option<Language>, job: &Job) -> Language {
        let is_listed = entry.is_some_and(|entry| entry.file == root);
        (listed.filter(|_| is_listed))
            .or(Language::of_source(root))
            .unwrap_or_else(|| Language::of_header(root, entry.map(|entry| &*entry.file), job))
    }

    /// The reverse of [`Language::name`].
    pub(super) fn named(name: &str) -> Option<Language> {
        [Language::C, Language::Cpp].into_iter().find(|language| language.name() == name)
    }

    fn of_header(path: &Path, neighbour: Option<&Path>, job: &Job) -> Language {
        static CPP: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^\s*(template\s*<|namespace\s|class\s|using\s|#\s*include\s*<\w+>)").unwrap()
        });
        let is_plain = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("h"));
        if !is_plain || CPP.is_match(&job.inputs.source(path)) {
            return Language::Cpp;
        }
        neighbour.and_then(Language::of_source).unwrap_or(Language::C)
    }

    /// As `-x` takes it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Language::C => "c",
            Language::Cpp => "c++",
        }
    }
}
