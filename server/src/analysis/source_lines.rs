//! The source line of each operator of a body: from the text that it was assembled from, or from DWARF.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::compiled_text::{CompiledLine, CompiledText};
use super::input_files::{InputKind, differs_from_file};
use crate::base::overlay::Overlay;
use crate::base::text::Text;
use crate::code::mir::BodyListing;
use crate::code::wasm::wat::operator_offsets;
use crate::debuginfo::dwarf::{InstructionSource, SourceLine, SourceMap};
use crate::inputs::modified;
use crate::model::{Function, Instance, InstanceKind, MeasuredMir, Place};

/// Debug information can name any file, and nobody writes source of this size.
const MAX_FILE_BYTES: u64 = 32 << 20;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourcePlace {
    /// `None` for the function's own file.
    pub file: Option<Arc<Path>>,
    /// Counted from 0.
    pub line: usize,
}

/// Where one operator came from.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct OperatorSource {
    pub place: Option<SourcePlace>,
    /// The function that it was inlined from.
    pub inlined_from: Option<String>,
    /// Where that function is written.
    pub inlined_from_line: Option<SourceLine>,
}

/// The texts that places refer to.
pub struct SourceTexts<'a> {
    own: &'a Text,
    overlay: &'a Overlay,
    others: HashMap<Arc<Path>, Option<Text>>,
    /// When the binary was written whose debug information names the others.
    built: Option<SystemTime>,
    /// What `own` was when a stale function was compiled.
    compiled: Option<CompiledText<'a>>,
}

pub enum SourceLines<'a> {
    /// Each operator's offset in the body, ascending, with its line.
    Text(Vec<(u32, usize)>),
    /// By offset, for code whose offsets only number its lines.
    Table(Vec<OperatorSource>),
    Dwarf {
        map: SourceMap<'a>,
        /// How the debug information spells the function's own file.
        own_file: Option<&'a Path>,
    },
}

impl<'a> SourceTexts<'a> {
    /// `own` is what the function's analysis was made from.
    pub fn new(own: &'a Text, overlay: &'a Overlay) -> Self {
        Self { own, overlay, others: HashMap::new(), built: None, compiled: None }
    }

    /// For a stale function, whose lines are those of `compiled`.
    pub fn compiled_from(self, compiled: Option<&'a Text>) -> Self {
        Self { compiled: compiled.map(|compiled| CompiledText::new(compiled, self.own)), ..self }
    }

    /// What a place of a stale function held and where it is now, if that is known.
    pub fn compiled_line(&self, place: &SourcePlace) -> Option<CompiledLine<'a>> {
        self.compiled.as_ref().filter(|_| place.file.is_none())?.line(place.line)
    }

    /// `path` is the file that was measured. A binary says nothing of what has been written since it was.
    pub fn measured_from(self, path: &Path) -> Self {
        let is_binary = path.is_file() && InputKind::of_named(path) == Ok(InputKind::Binary);
        Self { built: modified(path).filter(|_| is_binary), ..self }
    }

    pub fn own(&self) -> &'a Text {
        self.own
    }

    /// Whether a place's line may now hold other text than was compiled.
    pub fn is_outdated(&self, place: &SourcePlace) -> bool {
        let (Some(built), Some(file)) = (self.built, place.file.as_deref()) else { return false };
        modified(file) > Some(built) || self.overlay.get(file).is_some_and(|buffer| differs_from_file(buffer, file))
    }

    /// Nothing if its file cannot be read.
    pub fn line(&mut self, place: &SourcePlace) -> Option<&str> {
        let read = |path: &Arc<Path>| read_source(path, self.overlay);
        let text = match &place.file {
            Some(path) => self.others.entry(Arc::clone(path)).or_insert_with_key(read).as_ref()?,
            None => self.own,
        };
        Some(&text.as_str()[text.line_range(place.line)])
    }
}

impl<'a> SourceLines<'a> {
    /// Nothing without debug information, or if the body's text is not in `texts` as it was assembled.
    pub fn new(function: &Function, instance: &'a Instance, texts: &SourceTexts) -> Option<Self> {
        let Some(range) = instance.text_range.clone() else {
            let map = instance.body.source_map()?;
            let is_written_here =
                function.index().is_none() && (instance.kind != InstanceKind::Adapter || map.is_of_shim());
            return Some(Self::Dwarf { own_file: map.file().filter(|_| is_written_here), map });
        };
        if function.is_stale() || !matches!(function.place, Place::Name(_)) {
            return None;
        }
        let in_text = operator_offsets(texts.own.as_str().get(range.clone())?)?;
        let lines = in_text.into_iter().map(|offset| texts.own.line_of(range.start + offset));
        Some(Self::Text(instance.body.wasm()?.operator_offsets().into_iter().zip(lines).collect()))
    }

    /// `body` is one of those of `mir`.
    pub fn of_mir(body: &BodyListing, mir: &MeasuredMir) -> Self {
        let mut table = Vec::new();
        for source in &body.sources {
            let place = source.span.map(|span| SourcePlace {
                file: (*span.file != *mir.own_file).then(|| mir.folder.join(span.file).into()),
                line: span.line.saturating_sub(1) as usize,
            });
            let inlined_from = source.inlined_from.map(str::to_owned);
            table.push(OperatorSource { place, inlined_from, ..OperatorSource::default() });
        }
        Self::Table(table)
    }

    pub fn at(&self, offset: u32) -> OperatorSource {
        match self {
            Self::Text(lines) => {
                let found = lines.binary_search_by_key(&offset, |&(offset, _)| offset).ok();
                let place = found.map(|position| SourcePlace { file: None, line: lines[position].1 });
                OperatorSource { place, ..OperatorSource::default() }
            }
            Self::Table(table) => table[offset as usize].clone(),
            Self::Dwarf { map, own_file } => {
                let InstructionSource { line, inlined_from } = map.at(offset);
                let place = line.map(|line| SourcePlace {
                    file: (Some(&*line.file) != *own_file).then(|| Arc::clone(&line.file)),
                    line: line.line as usize - 1,
                });
                OperatorSource {
                    place,
                    inlined_from: inlined_from.map(|callee| callee.display_name()),
                    inlined_from_line: inlined_from
                        .and_then(|callee| Some(SourceLine { file: callee.file.clone()?, line: callee.line? })),
                }
            }
        }
    }
}

fn read_source(path: &Path, overlay: &Overlay) -> Option<Text> {
    let is_readable =
        overlay.get(path).is_some() || path.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_FILE_BYTES);
    if !is_readable {
        return None;
    }
    Some(Text::decode(&overlay.read(path).ok()?))
}
