//! Finds the source function of each function in a crate's MIR.
//!
//! MIR has no place for a definition, only for its parts. A function of the outline must have the same name and hold
//! a parameter or the return type in its header. An attribute macro may have replaced those, so a function that is
//! left over takes a namesake with any place inside it. All others were written by a macro.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{GeneratedMir, MirFile, names};
use crate::analysis::source::text::SourceText;
use crate::base::paths::real_path;
use crate::base::text::Text;
use crate::code::mir::{self, PrintedFunction, Span};
use crate::model::MeasuredMir;

/// Those that wasm-bindgen writes around an export, which are no functions of the user's.
const HIDDEN_PREFIXES: [&str; 2] = ["__wbindgen_describe", "__wasm_bindgen_generated_"];

struct Placer<'s> {
    files: Vec<File<'s>>,
    /// The position in `files` of each file that the MIR names, if it is the user's.
    by_spelling: FxHashMap<&'s str, Option<usize>>,
    folder: Arc<Path>,
}

struct File<'s> {
    path: &'s Path,
    source: &'s Arc<SourceText>,
    is_ascii: bool,
    /// The positions in the outline, ascending, by the last part of the name.
    namesakes: FxHashMap<&'s str, Vec<usize>>,
    /// As the MIR spells its path.
    spelling: Arc<str>,
    outlined: Vec<Option<mir::Function>>,
    generated: Vec<GeneratedMir>,
}

/// A span in one of the user's files.
#[derive(Clone, Copy)]
struct Anchor {
    file: usize,
    offset: usize,
}

/// A function in the outline of one of the user's files.
struct Outlined {
    file: usize,
    position: usize,
}

/// `sources` are by real path, and `folder` is where the MIR's relative paths start.
pub(super) fn place(
    functions: Vec<PrintedFunction>,
    sources: HashMap<PathBuf, Arc<SourceText>>,
    folder: &Path,
) -> HashMap<PathBuf, MirFile> {
    let mut placer = Placer::new(&functions, &sources, folder);
    let mut left_over = Vec::new();
    for function in functions {
        match placer.declared_by_header(&function) {
            // A file that is a module twice has two bodies for each of its functions.
            Some(Outlined { file, position }) => match &mut placer.files[file].outlined[position] {
                Some(known) => known.add(function.code),
                empty => *empty = Some(function.code),
            },
            None => left_over.push(function),
        }
    }
    for function in left_over {
        placer.place_left_over(function);
    }
    let Placer { files, folder, .. } = placer;
    files.into_iter().map(|file| (file.path.to_owned(), file.finish(&folder))).collect()
}

impl<'s> Placer<'s> {
    fn new(functions: &[PrintedFunction<'s>], sources: &'s HashMap<PathBuf, Arc<SourceText>>, folder: &Path) -> Self {
        let mut files = Vec::from_iter(sources.iter().map(|(path, source)| File::new(path, source)));
        let positions: HashMap<&Path, usize> = files.iter().enumerate().map(|(at, file)| (file.path, at)).collect();
        let mut by_spelling = FxHashMap::default();
        for span in functions.iter().flat_map(|function| function.spans().chain(function.impl_span)) {
            by_spelling.entry(span.file).or_insert_with(|| {
                let position = *positions.get(&*real_path(&folder.join(span.file)))?;
                files[position].spelling = span.file.into();
                Some(position)
            });
        }
        Self { files, by_spelling, folder: folder.into() }
    }

    fn anchor(&self, span: Span) -> Option<Anchor> {
        let file = (*self.by_spelling.get(span.file)?)?;
        Some(Anchor { file, offset: self.files[file].offset_of(span)? })
    }

    /// The namesake whose header holds a parameter or the return type of the function.
    fn declared_by_header(&self, function: &PrintedFunction) -> Option<Outlined> {
        for anchor in function.header_spans.iter().filter_map(|&span| self.anchor(span)) {
            let file = &self.files[anchor.file];
            if let Some(position) = file.namesake_around(function.name(), anchor.offset)
                && anchor.offset <= file.source.functions[position].body_start
            {
                return Some(Outlined { file: anchor.file, position });
            }
        }
        None
    }

    fn place_left_over(&mut self, function: PrintedFunction) {
        let anchors = Vec::from_iter(function.spans().filter_map(|span| self.anchor(span)));
        for anchor in &anchors {
            let file = &mut self.files[anchor.file];
            if let Some(position) = file.namesake_around(function.name(), anchor.offset)
                && file.outlined[position].is_none()
            {
                file.outlined[position] = Some(function.code);
                return;
            }
        }
        if HIDDEN_PREFIXES.iter().any(|prefix| function.name().starts_with(prefix)) {
            return;
        }

        // The debug information has such a function at its `fn`, or else at the attribute that derives it.
        let keyword = self.keyword_of(&function);
        let of_impl = function.impl_span.and_then(|span| self.anchor(span));
        let Some(anchor) = keyword.or(of_impl).or(anchors.first().copied()) else { return };
        let text_from = |anchor: Anchor| &self.files[anchor.file].source.text.as_str()[anchor.offset..];
        let path = self.files[anchor.file].path;
        let name = names::of_generated(&function, path, of_impl.map(text_from), keyword.map(text_from));
        let file = &mut self.files[anchor.file];
        file.generated.push(GeneratedMir {
            name: name.into(),
            line: file.source.outline.line_of(anchor.offset),
            is_spelled_out: keyword.is_some(),
            mir: measured(function.code, &file.spelling, &self.folder),
        });
    }

    /// Where the `fn` of a function stands in a macro, or in the call of one.
    fn keyword_of(&self, function: &PrintedFunction) -> Option<Anchor> {
        let text = |anchor: Anchor| &self.files[anchor.file].source.text.as_str()[..anchor.offset];
        let end = function.end_span.and_then(|span| self.anchor(span));
        let body_start = end.and_then(|end| Some(Anchor { offset: names::opening_brace(text(end))?, ..end }));
        let mut in_header = function.header_spans.iter().filter_map(|&span| self.anchor(span)).chain(body_start);
        in_header.find_map(|anchor| Some(Anchor { offset: names::keyword(text(anchor), function.name())?, ..anchor }))
    }
}

impl<'s> File<'s> {
    fn new(path: &'s Path, source: &'s Arc<SourceText>) -> Self {
        let mut namesakes: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (position, function) in source.functions.iter().enumerate() {
            namesakes.entry(names::last_part(&function.name)).or_default().push(position);
        }
        Self {
            path,
            source,
            is_ascii: source.text.as_str().is_ascii(),
            namesakes,
            spelling: "".into(),
            outlined: source.functions.iter().map(|_| None).collect(),
            generated: Vec::new(),
        }
    }

    fn offset_of(&self, span: Span) -> Option<usize> {
        let text = self.source.text.as_str();
        let mark = text.len() - Text::without_mark(text).len();
        let (start, column) = (self.source.outline.line_start(span.line)?.max(mark), span.column.checked_sub(1)?);
        if self.is_ascii {
            return Some(start + column as usize).filter(|&offset| offset <= text.len());
        }
        let mut starts = text[start..].char_indices().map(|(at, _)| start + at).chain([text.len()]);
        starts.nth(column as usize)
    }

    /// The position of the function of this name that starts last before the offset, if it reaches that far.
    fn namesake_around(&self, name: &str, offset: usize) -> Option<usize> {
        let (namesakes, functions) = (self.namesakes.get(name)?, &self.source.functions);
        let after = namesakes.partition_point(|&position| functions[position].range.start <= offset);
        namesakes[..after].last().copied().filter(|&position| offset <= functions[position].range.end)
    }

    fn finish(self, folder: &Arc<Path>) -> MirFile {
        let outlined = self.outlined.into_iter().map(|code| Some(measured(code?, &self.spelling, folder))).collect();
        MirFile { source: Arc::clone(self.source), outlined, generated: self.generated }
    }
}

fn measured(code: mir::Function, own_file: &Arc<str>, folder: &Arc<Path>) -> Arc<MeasuredMir> {
    Arc::new(MeasuredMir { code, own_file: Arc::clone(own_file), folder: Arc::clone(folder) })
}
