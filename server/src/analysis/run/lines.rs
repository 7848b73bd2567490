//! What ran on each source line.
//!
//! Code that was inlined from the user's own files goes to the line where it is written, so that a hot loop shows
//! wherever the compiler put it. Code from libraries goes to the user's line that called it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::runnable::{ListedBody, Owner};
use super::{BodyRun, Runnable};
use crate::analysis::source_lines::{SourceLines, SourceTexts};
use crate::analysis::workspace::AnalysedFile;
use crate::base::overlay::Overlay;
use crate::base::paths::real_path;
use crate::code::wasm::execute::Work;
use crate::debuginfo::dwarf::SourceLine;
use crate::model::{InstanceKind, State};

pub struct Line {
    pub path: Arc<Path>,
    /// Counted from 0.
    pub line: usize,
    /// The index of the function whose body ran it.
    pub body: u32,
    /// Its blocks are those that have an inst on the line.
    pub work: Work,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FileLine {
    path: Arc<Path>,
    /// Counted from 0.
    line: usize,
}

/// What one body has done on one line so far.
#[derive(Default)]
struct Tally {
    work: Work,
    /// A block counts once for a line, however many of its insts are there.
    last_block: Option<usize>,
}

/// The listed files, by each way in which debug information spells them.
struct Spellings {
    listed: FxHashSet<Arc<Path>>,
    known: FxHashMap<Arc<Path>, Option<Arc<Path>>>,
}

pub(super) fn all(subject: &Runnable, bodies: &FxHashMap<u32, BodyRun>) -> Vec<Line> {
    let mut spellings = Spellings::new(&subject.files);
    let mut lines = Vec::new();
    for body in subject.bodies() {
        let index = body.instance.wasm_index();
        let tallies = tally_by_line(subject, body, &bodies[&index], &mut spellings);
        for (FileLine { path, line }, Tally { work, .. }) in tallies {
            lines.push(Line { path, line, body: index, work });
        }
    }
    lines.sort_by(|a, b| (&a.path, a.line, a.body).cmp(&(&b.path, b.line, b.body)));
    lines
}

fn tally_by_line(
    subject: &Runnable,
    body: ListedBody,
    run: &BodyRun,
    spellings: &mut Spellings,
) -> BTreeMap<FileLine, Tally> {
    let mut tallies: BTreeMap<FileLine, Tally> = BTreeMap::new();
    let blocks = subject.blocks.of(body.instance.wasm_index()).iter().zip(&run.entered);
    let entered_blocks = blocks.filter(|&(_, &times)| times > 0);
    let offsets: Vec<u32> =
        entered_blocks.clone().flat_map(|(block, _)| &block.insts).map(|inst| inst.offset).collect();
    if offsets.is_empty() {
        return tallies;
    }
    let mut lines = lines_at(body, &offsets, spellings).into_iter();
    for (number, (block, &times)) in entered_blocks.enumerate() {
        for (inst, line) in block.insts.iter().zip(lines.by_ref()) {
            let Some(line) = line else { continue };
            let tally = tallies.entry(line).or_default();
            tally.work.add_inst(inst, times, run.not_ops.binary_search(&inst.offset).is_err());
            if tally.last_block != Some(number) {
                tally.work.blocks += times;
                tally.last_block = Some(number);
            }
        }
    }
    tallies
}

/// For each function of a source file, the insts on its lines that bodies other than its own executed.
pub(super) fn inline_insts(files: &[AnalysedFile], lines: &[Line]) -> FxHashMap<(usize, usize), u64> {
    let mut insts = FxHashMap::default();
    for (file_position, file) in files.iter().enumerate() {
        let owners = owners_by_line(file);
        for line in lines.iter().filter(|line| *line.path == *file.path) {
            let Some(&position) = owners.get(&line.line) else { continue };
            let own_bodies = file.analysis.functions[position].instances();
            if own_bodies.iter().all(|instance| instance.wasm_index() != line.body) {
                *insts.entry((file_position, position)).or_default() += line.work.insts;
            }
        }
    }
    insts
}

/// For each line that is surely one function's, that function's position.
fn owners_by_line(file: &AnalysedFile) -> FxHashMap<usize, usize> {
    let functions = &file.analysis.functions;
    let mut written = Vec::new();
    for (position, function) in functions.iter().enumerate() {
        written.extend(function.source().map(|source| (position, source)));
    }
    // A nested function takes its lines from the one around it.
    written.sort_by_key(|(_, source)| std::cmp::Reverse(source.range.len()));
    let mut owners = FxHashMap::default();
    for (position, source) in written {
        for line in file.text.line_of(source.range.start)..=file.text.line_of(source.range.end) {
            if source.shares_line || functions[position].is_stale() {
                owners.remove(&line);
            } else {
                owners.insert(line, position);
            }
        }
    }
    owners
}

/// The line of each of some ascending offsets in a body. Empty if the body has no lines.
fn lines_at(
    ListedBody { owner, instance }: ListedBody,
    offsets: &[u32],
    spellings: &mut Spellings,
) -> Vec<Option<FileLine>> {
    if let Some(Owner { file, function }) = owner
        && instance.text_range.is_some()
    {
        let (path, overlay) = (Arc::<Path>::from(&*file.path), Overlay::default());
        let Some(lines) = SourceLines::new(function, instance, &SourceTexts::new(&file.text, &overlay)) else {
            return Vec::new();
        };
        let line_at = |&offset: &u32| Some(FileLine { path: Arc::clone(&path), line: lines.at(offset).place?.line });
        return offsets.iter().map(line_at).collect();
    }
    let Some(map) = instance.body.source_map() else { return Vec::new() };
    let in_listed_file = map.innermost(offsets, |line| spellings.listed_as(&line.file).is_some());
    let in_own_file = map.innermost(offsets, |line| Some(&*line.file) == map.file());
    let mut lines = Vec::new();
    for (listed, own) in in_listed_file.into_iter().zip(in_own_file) {
        lines.push(listed.or(own).map(|SourceLine { file, line }| FileLine {
            path: spellings.listed_as(file).unwrap_or_else(|| Arc::clone(file)),
            line: *line as usize - 1,
        }));
    }
    lines
}

impl Spellings {
    /// A module that was built in another folder names its files as they were there.
    fn new(files: &[AnalysedFile]) -> Self {
        let mut spellings = Self { listed: FxHashSet::default(), known: FxHashMap::default() };
        for file in files {
            let path = Arc::<Path>::from(&*file.path);
            let functions = file.analysis.functions.iter();
            let written =
                functions.filter(|function| function.source().is_some() && *function.state() == State::Measured);
            for instance in written.flat_map(|function| function.instances()) {
                if instance.kind == InstanceKind::Function
                    && let Some(declared) = instance.body.source_map().and_then(|map| map.file())
                    && declared.file_name() == path.file_name()
                {
                    spellings.known.insert(declared.into(), Some(Arc::clone(&path)));
                }
            }
            spellings.listed.insert(path);
        }
        spellings
    }

    fn listed_as(&mut self, spelled: &Arc<Path>) -> Option<Arc<Path>> {
        let find = || self.listed.get(&*real_path(spelled)).cloned();
        self.known.entry(Arc::clone(spelled)).or_insert_with(find).clone()
    }
}
