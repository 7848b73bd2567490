//! Finds a symbol's source function by its name alone.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::SourceFile;
use super::line_index::LineIndex;
use super::name::{Name, is_conversion, short_type, type_path};
use super::signature::{self, Agreement};
use crate::language::{Language, SourceFunction};

/// An outlined function, with its name taken apart as a symbol's is.
pub(super) struct Candidate<'a> {
    pub target: Target,
    pub function: &'a SourceFunction,
    pub file: &'a SourceFile<'a>,
    pub path: Vec<String>,
}

/// A function of a file. Those that only the debug information places follow the outlined ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Target {
    pub file: usize,
    pub function: usize,
}

pub(super) struct Functions<'a> {
    /// For each file, in the order of its outline.
    pub by_file: Vec<Vec<Candidate<'a>>>,
    by_last_name: FxHashMap<String, Vec<Target>>,
    /// One for each file.
    lines: Vec<FileLines>,
    /// For each file, the crates that it is known to be part of.
    pub crates: Vec<FxHashSet<String>>,
}

/// Where the functions of one file stand.
#[derive(Default)]
struct FileLines {
    all: LineIndex,
    by_last_name: FxHashMap<String, LineIndex>,
}

impl<'a> Functions<'a> {
    pub fn new(files: &'a [SourceFile<'a>]) -> Functions<'a> {
        let mut by_last_name: FxHashMap<String, Vec<Target>> = FxHashMap::default();
        let mut by_file = Vec::new();
        for (file_index, file) in files.iter().enumerate() {
            let mut candidates = Vec::new();
            for (index, function) in file.outline.functions.iter().enumerate() {
                let target = Target { file: file_index, function: index };
                let name = Name::parse(&function.name);
                let candidate = Candidate { target, function, file, path: name.path };
                for key in candidate.lookup_keys() {
                    by_last_name.entry(key.to_owned()).or_default().push(target);
                }
                candidates.push(candidate);
            }
            by_file.push(candidates);
        }
        let crates = files.iter().map(|file| file.crate_name.iter().map(|&n| n.to_owned()).collect());
        let lines = by_file.iter().map(|candidates| FileLines::new(candidates)).collect();
        Functions { by_file, by_last_name, lines, crates: crates.collect() }
    }

    /// The functions of all files whose names end like this.
    fn named(&self, last: &str) -> impl Iterator<Item = &Candidate<'a>> {
        let targets = self.by_last_name.get(lookup_key(last)).into_iter().flatten();
        targets.map(|target| &self.by_file[target.file][target.function])
    }

    /// The functions of one file whose names end like this.
    pub fn named_in(&self, file: usize, last: &str) -> Vec<&Candidate<'a>> {
        let Some(lines) = self.lines[file].by_last_name.get(lookup_key(last)) else { return Vec::new() };
        lines.all().map(|function| &self.by_file[file][function]).collect()
    }

    /// Likewise, but only those that stand on a line.
    pub fn named_around(&self, file: usize, last: &str, line: u32) -> Vec<&Candidate<'a>> {
        let Some(lines) = self.lines[file].by_last_name.get(lookup_key(last)) else { return Vec::new() };
        lines.around(line).map(|function| &self.by_file[file][function]).collect()
    }

    pub fn around(&self, file: usize, line: u32) -> impl Iterator<Item = &Candidate<'a>> {
        self.lines[file].all.around(line).map(move |function| &self.by_file[file][function])
    }

    /// The functions of a file that end on a line or later.
    pub fn at_or_after(&self, file: usize, line: u32) -> impl Iterator<Item = &Candidate<'a>> {
        self.lines[file].all.at_or_after(line).map(move |function| &self.by_file[file][function])
    }

    /// The functions that a symbol could stand for. More than one makes it ambiguous.
    pub fn matching(&self, name: &Name) -> Vec<&Candidate<'a>> {
        let is_plain = name.path.len() == 1 && name.signature.is_none();
        // clang renames `main` after the parameters that it takes.
        let last = match name.last() {
            "__original_main" | "__main_void" | "__main_argc_argv" => "main",
            last => last,
        };
        let matches = |candidate: &&Candidate| match candidate.file.outline.language {
            Language::Rust if is_plain => candidate.function.export_name.as_deref() == Some(last),
            Language::Rust => {
                name.signature.is_none() && candidate.has_trait_of(name) && self.has_full_path(candidate, name)
            }
            Language::C | Language::Cpp if is_plain => candidate.path.len() == 1,
            Language::C | Language::Cpp => {
                name.signature.is_some()
                    && candidate.path.len() == name.path.len()
                    && candidate.ends(&name.path)
                    && candidate.agreement(name) != Agreement::Different
            }
        };
        closest(self.named(last).filter(matches).collect(), name)
    }

    /// Whether a Rust symbol's whole path, from the crate on, is the candidate's.
    pub fn has_full_path(&self, candidate: &Candidate, name: &Name) -> bool {
        let mut paths = [&name.path].into_iter().chain(&name.trait_home);
        paths.any(|path| {
            candidate.ends(path)
                && matches!(&path[..path.len() - candidate.path.len()], [crate_name, modules @ ..]
                    if self.crates[candidate.target.file].contains(crate_name)
                        && is_module_file(candidate.file.path, crate_name, modules))
        })
    }
}

impl FileLines {
    fn new(candidates: &[Candidate]) -> Self {
        let mut in_order: Vec<&Candidate> = candidates.iter().collect();
        in_order.sort_by_key(|candidate| candidate.function.range.start);
        let mut index = Self::default();
        for candidate in in_order {
            let (range, outline) = (&candidate.function.range, candidate.file.outline);
            let lines = outline.line_of(range.start)..=outline.line_of(range.end);
            for key in candidate.lookup_keys() {
                index.by_last_name.entry(key.to_owned()).or_default().push(candidate.target.function, lines.clone());
            }
            index.all.push(candidate.target.function, lines);
        }
        index
    }
}

impl Candidate<'_> {
    /// The end of its name, and the symbol that it is exported under if that differs.
    fn lookup_keys(&self) -> impl Iterator<Item = &str> {
        let last = lookup_key(self.path.last().map_or("", String::as_str));
        [last].into_iter().chain(self.function.export_name.as_deref().filter(|&export| export != last))
    }

    /// Whether a path ends in the candidate's.
    pub fn ends(&self, path: &[String]) -> bool {
        let mut pairs = path.iter().rev().zip(self.path.iter().rev());
        path.len() >= self.path.len() && pairs.all(|(a, b)| lookup_key(a) == lookup_key(b))
    }

    pub fn has_trait_of(&self, name: &Name) -> bool {
        let last = |text: &Option<String>| text.as_deref().and_then(|text| type_path(text).pop());
        last(&self.function.trait_name) == last(&name.trait_name)
    }

    /// How well what is not in the path agrees: C++ parameters, or a Rust `impl`'s arguments.
    pub fn agreement(&self, name: &Name) -> Agreement {
        let function = self.function;
        if let Some(signature) = &name.signature {
            if name.has_type_arguments && !function.is_generic && self.path.len() == 1 {
                return Agreement::Different;
            }
            return signature::compare(signature, &function.signature);
        }
        let short = |text: &Option<String>| text.as_deref().map(short_type);
        let is_same = name.self_type.is_some()
            && short(&function.self_type) == short(&name.self_type)
            && short(&function.trait_name) == short(&name.trait_name);
        if is_same { Agreement::Same } else { Agreement::Possible }
    }
}

/// Narrows namesakes down to those that agree best with a symbol.
pub(super) fn closest<'c, 'a>(candidates: Vec<&'c Candidate<'a>>, name: &Name) -> Vec<&'c Candidate<'a>> {
    let is_cpp = name.signature.is_some();
    let candidates =
        keep_best(candidates, |candidate| is_cpp && candidate.function.is_generic == name.has_type_arguments);
    let candidates = keep_best(candidates, |candidate| candidate.agreement(name));
    let spelling = |text: &str| signature::compare(&format!("({text})"), &format!("({})", name.last()));
    keep_best(candidates, |candidate| candidate.path.last().map(|last| spelling(last)))
}

pub(super) fn keep_best<T, Rank: Ord>(mut items: Vec<T>, rank: impl Fn(&T) -> Rank) -> Vec<T> {
    if items.len() > 1 {
        let best = items.iter().map(&rank).max();
        items.retain(|item| Some(rank(item)) == best);
    }
    items
}

/// Whether cargo's layout puts the module `crate_name::modules` in this file.
pub(super) fn is_module_file(file: &Path, crate_name: &str, modules: &[String]) -> bool {
    let stem = file.with_extension("");
    let mut parts: Vec<String> = stem.iter().map(|p| p.to_string_lossy().replace('-', "_")).collect();
    let last = parts.last().map_or("", |last| last);
    if modules.is_empty() {
        let is_in_source_folder = parts.iter().rev().nth(1).is_some_and(|parent| parent == "src");
        return matches!(last, "lib" | "main") || (last == crate_name && !is_in_source_folder);
    }
    if last == "mod" {
        parts.pop();
    }
    parts.strip_suffix(modules).is_some_and(|root| {
        let has_source_folder = root.iter().any(|part| part == "src");
        !has_source_folder || root.last().is_some_and(|last| last == "src" || last == crate_name)
    })
}

fn lookup_key(last: &str) -> &str {
    if is_conversion(last) { "operator type" } else { last }
}
