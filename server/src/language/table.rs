//! The languages that irlens knows. Nothing outside this table tells them apart by name or by extension.

use std::path::Path;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use tree_sitter_language::LanguageFn;

use super::prepare;

/// A language that is compiled to be measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Rust,
    C,
    Cpp,
}

/// The part of `toolchain` that compiles a language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Driver {
    Cargo,
    Clang,
}

/// A row of the table.
pub struct LanguageEntry {
    /// As the setting `languages` spells it.
    pub name: &'static str,
    /// What editors call it.
    editor_ids: &'static [&'static str],
    /// In lower case.
    extensions: &'static [(&'static str, Role)],
    /// `None` for WebAssembly text, which irlens assembles itself.
    source: Option<Source>,
}

struct Source {
    language: Language,
    grammar: LanguageFn,
    driver: Driver,
}

/// What a compiler does with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is given the file, or finds it as a module.
    Source,
    /// It includes the file.
    Header,
    /// It includes the file, which may be no whole declarations and so is not measured by itself.
    Fragment,
}

/// What a file is by its extension.
#[derive(Clone, Copy)]
pub struct FileType {
    pub entry: &'static LanguageEntry,
    pub role: Role,
}

pub static LANGUAGES: [LanguageEntry; 4] = [
    LanguageEntry {
        name: "wat",
        editor_ids: &["wat", "wast"],
        extensions: &[("wat", Role::Source), ("wast", Role::Source)],
        source: None,
    },
    LanguageEntry {
        name: "rust",
        editor_ids: &["rust"],
        extensions: &[("rs", Role::Source)],
        source: Some(Source { language: Language::Rust, grammar: tree_sitter_rust::LANGUAGE, driver: Driver::Cargo }),
    },
    LanguageEntry {
        name: "c",
        editor_ids: &["c"],
        extensions: &[("c", Role::Source), ("h", Role::Header), ("inc", Role::Fragment), ("def", Role::Fragment)],
        source: Some(Source { language: Language::C, grammar: tree_sitter_c::LANGUAGE, driver: Driver::Clang }),
    },
    LanguageEntry {
        name: "cpp",
        editor_ids: &["cpp"],
        extensions: &[
            ("cc", Role::Source),
            ("cp", Role::Source),
            ("cpp", Role::Source),
            ("cxx", Role::Source),
            ("c++", Role::Source),
            ("hh", Role::Header),
            ("hpp", Role::Header),
            ("hxx", Role::Header),
            ("h++", Role::Header),
            ("inl", Role::Header),
            ("ipp", Role::Header),
            ("tpp", Role::Header),
            ("tcc", Role::Fragment),
        ],
        source: Some(Source { language: Language::Cpp, grammar: tree_sitter_cpp::LANGUAGE, driver: Driver::Clang }),
    },
];

impl LanguageEntry {
    pub fn of_editor_id(id: &str) -> Option<&'static LanguageEntry> {
        LANGUAGES.iter().find(|entry| entry.editor_ids.contains(&id))
    }

    /// `None` unless the file is one to measure. A `.h` is C++ if its text uses something that C lacks.
    pub fn of_file(path: &Path, text: &str) -> Option<&'static LanguageEntry> {
        let FileType { entry, role } = FileType::of(path)?;
        if role == Role::Fragment {
            return None;
        }
        // Compilers take `.C` for C++, but it is also how some file systems spell `.c`.
        let may_be_cpp = entry.language() == Some(Language::C) && path.extension()? != "c";
        if may_be_cpp && prepare::looks_like_cpp(text) { Some(Language::Cpp.entry()) } else { Some(entry) }
    }

    /// `None` for WebAssembly text.
    pub fn language(&self) -> Option<Language> {
        self.source.as_ref().map(|source| source.language)
    }
}

impl PartialEq for LanguageEntry {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl<'de> Deserialize<'de> for &'static LanguageEntry {
    fn deserialize<D: Deserializer<'de>>(value: D) -> Result<Self, D::Error> {
        let name = String::deserialize(value)?;
        LANGUAGES.iter().find(|entry| entry.name == name).ok_or_else(|| {
            let known: Vec<String> = LANGUAGES.iter().map(|entry| format!("`{}`", entry.name)).collect();
            D::Error::custom(format!("unknown language `{name}`, expected one of {}", known.join(", ")))
        })
    }
}

impl FileType {
    pub fn of(path: &Path) -> Option<FileType> {
        let extension = path.extension()?;
        for entry in &LANGUAGES {
            for &(known, role) in entry.extensions {
                if extension.eq_ignore_ascii_case(known) {
                    return Some(FileType { entry, role });
                }
            }
        }
        None
    }
}

impl Driver {
    /// The one that compiles a file, or that includes it in others.
    pub fn of_file(path: &Path) -> Option<Driver> {
        FileType::of(path)?.entry.language().map(Language::driver)
    }
}

impl Role {
    pub fn of_file(path: &Path) -> Option<Role> {
        FileType::of(path).map(|file_type| file_type.role)
    }
}

impl Language {
    /// See [`LanguageEntry::of_file`].
    pub fn of_file(path: &Path, text: &str) -> Option<Language> {
        LanguageEntry::of_file(path, text)?.language()
    }

    pub fn driver(self) -> Driver {
        self.source().driver
    }

    pub(super) fn grammar(self) -> LanguageFn {
        self.source().grammar
    }

    fn entry(self) -> &'static LanguageEntry {
        LANGUAGES.iter().find(|entry| entry.language() == Some(self)).expect("every language has a row")
    }

    fn source(self) -> &'static Source {
        self.entry().source.as_ref().expect("the row was found by its source language")
    }
}
