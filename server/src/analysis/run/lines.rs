//! What ran on each source line.
//!
//! Code that was inlined from the user's own files goes to the line where it is written, so that a hot loop shows
//! wherever the compiler put it. Code from libraries goes to the user's line that called it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{BodyRun, Runnable};
use crate::analysis::source_lines::{SourceLines, SourceTexts};
use crate::analysis::workspace::AnalysedFile;
use crate::base::overlay::Overlay;
use crate::base::paths::real_path;
use crate::code::wasm::execute::Work;
use crate::debuginfo::dwarf::SourceLine;
use crate::model::{Function, Instance, InstanceKind, State};

pub struct Line {
    pub path: Arc<Path>,
    /// Counted from 0.
    pub line: usize,
    /// The index of the function whose body ran it.
    pub body: u32,
    /// Its blocks are those that have an inst on the line.
    pub work: Work,
}

type Place = (Arc<Path>, usize);

/// The listed files, by each way in which debug information spells them.
struct Spellings {
    listed: FxHashSet<Arc<Path>>,
    known: FxHashMap<Arc<Path>, Option<Arc<Path>>>,
}

pub(super) fn all(subject: &Runnable, bodies: &FxHashMap<u32, BodyRun>) -> Vec<Line> {
    let mut spellings = Spellings::new(&subject.files);
    let mut lines = Vec::new();
    for (owner, instance) in subject.bodies() {
        let (index, body) = (instance.wasm_index(), &bodies[&instance.wasm_index()]);
        let blocks = subject.blocks.of(index).iter().zip(&body.entered);
        let ran = blocks.filter(|&(_, &times)| times > 0);
        let offsets: Vec<u32> = ran.clone().flat_map(|(block, _)| &block.insts).map(|inst| inst.offset).collect();
        if offsets.is_empty() {
            continue;
        }
        let mut places = places(owner, instance, &offsets, &mut spellings).into_iter();
        // Each with the last block that was counted for it.
        let mut works: BTreeMap<Place, (Work, Option<usize>)> = BTreeMap::new();
        for (number, (block, &times)) in ran.enumerate() {
            for (inst, place) in block.insts.iter().zip(places.by_ref()) {
                let Some((work, last_block)) = place.map(|place| works.entry(place).or_default()) else { continue };
                work.add_inst(inst, times, body.not_ops.binary_search(&inst.offset).is_err());
                work.blocks += times * u64::from(last_block.replace(number) != Some(number));
            }
        }
        lines.extend(works.into_iter().map(|((path, line), (work, _))| Line { path, line, body: index, work }));
    }
    lines.sort_by(|a, b| (&a.path, a.line, a.body).cmp(&(&b.path, b.line, b.body)));
    lines
}

/// For each function of a source file, the insts on its lines that bodies other than its own executed.
pub(super) fn inline_insts(files: &[AnalysedFile], lines: &[Line]) -> FxHashMap<(usize, usize), u64> {
    let mut insts = FxHashMap::default();
    for (file_position, file) in files.iter().enumerate() {
        let mut written: Vec<_> = (file.analysis.functions.iter().enumerate())
            .filter_map(|(position, function)| Some((position, function, function.source()?)))
            .collect();
        // A nested function takes its lines from the one around it.
        written.sort_by_key(|(.., source)| std::cmp::Reverse(source.range.len()));
        let mut owners = FxHashMap::default();
        for (position, function, source) in written {
            let owner = (!source.shares_line && !function.is_stale()).then_some((position, function));
            owners.extend(
                (file.text.line_of(source.range.start)..=file.text.line_of(source.range.end)).map(|line| (line, owner)),
            );
        }
        for line in lines.iter().filter(|line| *line.path == *file.path) {
            if let Some(Some((position, function))) = owners.get(&line.line)
                && function.instances().iter().all(|instance| instance.wasm_index() != line.body)
            {
                *insts.entry((file_position, *position)).or_default() += line.work.insts;
            }
        }
    }
    insts
}

fn places(
    owner: Option<(&AnalysedFile, &Function)>,
    instance: &Instance,
    offsets: &[u32],
    spellings: &mut Spellings,
) -> Vec<Option<Place>> {
    if let (Some((file, function)), Some(_)) = (owner, &instance.text_range) {
        let (path, overlay) = (Arc::<Path>::from(&*file.path), Overlay::default());
        let lines = SourceLines::new(function, instance, &SourceTexts::new(&file.text, &overlay));
        return offsets.iter().map(|&offset| Some((Arc::clone(&path), lines.as_ref()?.at(offset).0?.line))).collect();
    }
    let Some(map) = instance.body.source_map() else { return Vec::new() };
    let listed = map.innermost(offsets, |line| spellings.listed_as(&line.file).is_some());
    let own = map.innermost(offsets, |line| Some(&*line.file) == map.file());
    let mut place = |line: &SourceLine| {
        (spellings.listed_as(&line.file).unwrap_or_else(|| Arc::clone(&line.file)), line.line as usize - 1)
    };
    listed.into_iter().zip(own).map(|(listed, own)| listed.or(own).map(&mut place)).collect()
}

impl Spellings {
    /// A module that was built in another folder names its files as they were there.
    fn new(files: &[AnalysedFile]) -> Self {
        let mut spellings = Self { listed: FxHashSet::default(), known: FxHashMap::default() };
        for file in files {
            let path = Arc::<Path>::from(&*file.path);
            let written = file.analysis.functions.iter().filter(|function| function.source().is_some());
            let own = written.filter(|function| *function.state() == State::Measured);
            let bodies =
                own.flat_map(|function| function.instances()).filter(|body| body.kind == InstanceKind::Function);
            let declared = bodies.filter_map(|instance| instance.body.source_map()?.file());
            let is_namesake = |declared: &&Path| declared.file_name() == path.file_name();
            spellings
                .known
                .extend(declared.filter(is_namesake).map(|declared| (declared.into(), Some(Arc::clone(&path)))));
            spellings.listed.insert(path);
        }
        spellings
    }

    fn listed_as(&mut self, spelled: &Arc<Path>) -> Option<Arc<Path>> {
        let find = || self.listed.get(&*real_path(spelled)).cloned();
        self.known.entry(Arc::clone(spelled)).or_insert_with(find).clone()
    }
}
