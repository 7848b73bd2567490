//! Finds the directives at the start of a C++ unit that can be precompiled.
//!
//! The preamble ends before the first `#include` that leads to a file whose text a partial build changes. It then
//! goes on with the directives at the start of that file, so an edit to a header does not cost its own includes.

use std::ffi::OsStr;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::graph::{Graph, Linkage};
use crate::analysis::source::preview::subject::{Subject, SubjectFile};
use crate::base::paths::{folder_of, real_path};
use crate::inputs::Checker;
use crate::language::skeleton::{DirectiveLine, Replacement};
use crate::toolchain::{PartialUnit, Preamble};

pub struct Precompiled {
    pub preamble: Preamble,
    /// For each file of the subject, what takes out the directives that have moved into the preamble.
    removals: Vec<Vec<Replacement>>,
}

/// The preamble's text, while it is gathered.
struct Gathering<'a> {
    files: &'a [SubjectFile<'a>],
    /// For each file, whether it changes or includes one that does.
    is_open: Vec<bool>,
    is_entered: Vec<bool>,
    text: String,
    removals: Vec<Vec<Replacement>>,
}

impl Precompiled {
    /// `None` if the unit must be compiled without one.
    pub fn new(subject: &Subject, graph: &Graph, unit: PartialUnit) -> Option<Precompiled> {
        let root = real_path(subject.unit.root());
        let root = subject.files.iter().position(|file| file.path == root)?;
        let mut changes: Vec<bool> = subject.files.iter().map(|file| subject.differs_from_disk(file)).collect();
        changes[root] = true;
        for (index, file) in subject.files.iter().enumerate() {
            changes[index] |= subject.wanted.iter().any(|id| id.path == file.path);
        }
        for function in &graph.functions {
            changes[function.file] |= function.linkage == Linkage::Global && function.is_worth_cutting();
        }
        let mut gathering = Gathering::new(&subject.files, &changes);
        gathering.add_start_of(root);
        if !gathering.text.contains("#include") {
            return None;
        }
        let preamble = subject.toolchains()?.preamble(unit, &gathering.text, subject.cancel).ok()??;
        // Includes were followed by their names, so only the compiler's own list is sure.
        let hides_a_change =
            subject.files.iter().zip(changes).any(|(file, changes)| changes && preamble.has_read(file.path));
        let is_usable = !hides_a_change && preamble.is_current(&Checker::new(subject.buffers.clone()));
        is_usable.then_some(Precompiled { preamble, removals: gathering.removals })
    }

    pub fn removals_in(&self, file: usize) -> Vec<Replacement> {
        self.removals[file].clone()
    }
}

impl<'a> Gathering<'a> {
    fn new(files: &'a [SubjectFile<'a>], changes: &[bool]) -> Self {
        Gathering {
            files,
            is_open: with_includers(files, changes),
            is_entered: vec![false; files.len()],
            text: String::new(),
            removals: vec![Vec::new(); files.len()],
        }
    }

    fn add_start_of(&mut self, file: usize) {
        if std::mem::replace(&mut self.is_entered[file], true) {
            return;
        }
        let SubjectFile { path, source, .. } = &self.files[file];
        let skeleton = source.skeleton();
        let leading =
            &skeleton.directives[..skeleton.directives.partition_point(|it| it.range.start < skeleton.code_start)];
        let end = leading.iter().position(|line| !self.can_move(line)).unwrap_or(leading.len());
        let unclosed = unclosed_conditionals(&leading[..end]);
        let is_tested = |name: &str| unclosed.iter().flatten().any(|&index| leading[index].operand.contains(name));
        for (index, line) in leading[..end].iter().enumerate() {
            // The file still has to pass its include guard.
            let is_guard =
                line.name == "define" && is_tested(line.operand.split([' ', '(']).next().unwrap_or_default());
            if is_guard || line.name == "pragma" {
                continue;
            }
            self.text += &for_preamble(line, &source.text.as_str()[line.range.clone()], folder_of(path));
            self.text.push('\n');
            if !unclosed.iter().flatten().any(|&unclosed| unclosed == index) {
                self.removals[file].push(Replacement::remove(line));
            }
        }
        if let Some(&[included]) = leading.get(end).map(|line| self.open_files_named_by(line)).as_deref() {
            self.add_start_of(included);
        }
        self.text += &"#endif\n".repeat(unclosed.len());
    }

    /// Whether the preamble can go on past a directive.
    fn can_move(&self, line: &DirectiveLine) -> bool {
        match line.name.as_str() {
            "include" => included_name(line).is_some() && self.open_files_named_by(line).is_empty(),
            "if" | "ifdef" | "ifndef" | "elif" | "else" | "endif" | "define" | "undef" | "error" | "warning" => true,
            // These change no code, and stay where they are.
            "pragma" => ["once", "diagnostic", "warning", "comment"].iter().any(|word| line.operand.contains(word)),
            _ => false,
        }
    }

    fn open_files_named_by(&self, line: &DirectiveLine) -> Vec<usize> {
        (0..self.files.len())
            .filter(|&index| self.is_open[index] && may_include(line, self.files[index].path))
            .collect()
    }
}

/// For each file, whether it is chosen or may include one that is, directly or not.
fn with_includers(files: &[SubjectFile], chosen: &[bool]) -> Vec<bool> {
    let mut by_file_name: FxHashMap<Option<&OsStr>, Vec<(usize, &DirectiveLine)>> = FxHashMap::default();
    for (includer, file) in files.iter().enumerate() {
        for line in &file.source.skeleton().directives {
            if let Some(name) = included_name(line) {
                by_file_name.entry(Path::new(name).file_name()).or_default().push((includer, line));
            }
        }
    }
    let mut found = chosen.to_vec();
    let mut pending: Vec<usize> = (0..files.len()).filter(|&index| chosen[index]).collect();
    while let Some(index) = pending.pop() {
        let path = files[index].path;
        for &(includer, line) in by_file_name.get(&path.file_name()).into_iter().flatten() {
            if !found[includer] && may_include(line, path) {
                found[includer] = true;
                pending.push(includer);
            }
        }
    }
    found
}

/// For each `#if` that does not end among the lines, its own index and those of its other branches.
fn unclosed_conditionals(lines: &[DirectiveLine]) -> Vec<Vec<usize>> {
    let mut unclosed: Vec<Vec<usize>> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        match (line.name.as_str(), unclosed.last_mut()) {
            ("if" | "ifdef" | "ifndef", _) => unclosed.push(vec![index]),
            ("elif" | "else", Some(branches)) => branches.push(index),
            ("endif", _) => _ = unclosed.pop(),
            _ => {}
        }
    }
    unclosed
}

/// The preamble lies in another folder, so a header beside the file needs its whole path.
fn for_preamble(line: &DirectiveLine, written: &str, folder: &Path) -> String {
    match included_name(line).map(|name| folder.join(name)) {
        Some(beside) if line.operand.starts_with('"') && beside.is_file() => {
            format!("#include \"{}\"", beside.display())
        }
        Some(_) => format!("#include {}", line.operand),
        None => written.to_owned(),
    }
}

/// `None` for another directive, and if a macro spells the name.
fn included_name(line: &DirectiveLine) -> Option<&str> {
    let name = line.operand.strip_prefix(['"', '<'])?.strip_suffix(['"', '>'])?;
    (line.name == "include").then_some(name)
}

fn may_include(line: &DirectiveLine, file: &Path) -> bool {
    included_name(line).is_some_and(|name| file.ends_with(name.rsplit("./").next().unwrap_or(name)))
}
