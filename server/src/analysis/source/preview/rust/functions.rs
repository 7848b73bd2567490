//! The functions of a crate, numbered through all its files, and the names by which they may call each other.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::source::preview::edit::positions_in;
use crate::analysis::source::preview::subject::Subject;
use crate::analysis::source::text::SourceText;
use crate::language::SourceFunction;
use crate::language::rust_text::{Mention, mentions};
use crate::model::{Cause, Outcome};

/// A position in [`Functions::all`].
pub type FunctionNumber = usize;

pub struct Functions<'a> {
    pub files: Vec<CrateFile<'a>>,
    pub all: Vec<Function<'a>>,
    pub wanted: Vec<FunctionNumber>,
    /// By the last part of the name.
    namesakes: FxHashMap<&'a str, Vec<FunctionNumber>>,
}

pub struct CrateFile<'a> {
    pub path: &'a Path,
    pub source: &'a SourceText,
    /// The number of its first function.
    pub first: FunctionNumber,
}

pub struct Function<'a> {
    pub definition: &'a SourceFunction,
    text: &'a str,
    /// The function that it stands in, or else itself. Only that one is cut or kept.
    pub outermost: FunctionNumber,
    /// What the last real build made of it.
    pub real: Option<&'a Outcome>,
    /// Set if it is new or edited since that build. These are the words that it did not have then.
    pub new_mentions: Option<Vec<Mention<'a>>>,
}

impl<'a> Functions<'a> {
    /// `None` if a file of another crate has changed, since a partial build does not build dependencies.
    pub fn of(subject: &'a Subject) -> Option<Self> {
        let mut functions =
            Self { files: Vec::new(), all: Vec::new(), wanted: Vec::new(), namesakes: FxHashMap::default() };
        for file in &subject.files {
            let before = &subject.last.real.files.get(file.path)?.source;
            if subject.last.real.crate_facts.files.contains(file.path) {
                functions.add_file(file.path, &file.source, before, &file.real);
            } else if before.text.as_str() != file.source.text.as_str() {
                return None;
            }
        }
        for id in &subject.wanted {
            let first = functions.files.iter().find(|file| file.path == id.path)?.first;
            functions.wanted.push(first + id.position);
        }
        Some(functions)
    }

    pub fn name(&self, function: FunctionNumber) -> &str {
        &self.all[function].definition.name
    }

    /// The functions that a word may stand for. Without types, a method's name stands for all that have it.
    pub fn meant_by(&self, mention: Mention) -> Vec<FunctionNumber> {
        let mut meant = self.namesakes.get(mention.name).cloned().unwrap_or_default();
        if let Some(named_type) = mention.named_type() {
            meant.retain(|&function| {
                let SourceFunction { name, trait_name, .. } = self.all[function].definition;
                name.rsplit("::").nth(1) == Some(named_type)
                    || trait_name.as_ref().is_some_and(|name| name.contains(named_type))
            });
        }
        meant
    }

    fn add_file(&mut self, path: &'a Path, source: &'a SourceText, before: &SourceText, real: &[Option<&'a Outcome>]) {
        let first = self.all.len();
        self.files.push(CrateFile { path, source, first });
        let mut outermost = first;
        for (position, old_position) in positions_in(before, source).into_iter().enumerate() {
            let (definition, number) = (&*source.functions[position], first + position);
            if position > 0 && definition.range.start >= self.all[outermost].definition.range.end {
                outermost = number;
            }
            let text = source.text.as_str();
            let mut function = Function { definition, text, outermost, real: real[position], new_mentions: None };
            let old_text = old_position.map_or("", |old| &before.text.as_str()[before.functions[old].range.clone()]);
            if *old_text != text[definition.range.clone()] {
                let known: FxHashSet<Mention> = mentions(old_text, 0..old_text.len()).into_iter().collect();
                function.new_mentions =
                    Some(function.mentions().into_iter().filter(|it| !known.contains(it)).collect());
            }
            if !function.is_configured_out() {
                self.namesakes.entry(&text[definition.name_range.clone()]).or_default().push(number);
            }
            self.all.push(function);
        }
    }
}

impl<'a> Function<'a> {
    /// The words in its body.
    pub fn mentions(&self) -> Vec<Mention<'a>> {
        mentions(self.text, self.definition.body_start..self.definition.range.end)
    }

    pub fn is_configured_out(&self) -> bool {
        self.real.and_then(|outcome| outcome.cause.as_ref()).is_some_and(Cause::is_left_out)
    }

    /// Whether a static can hold its address, which gets it compiled without any caller.
    pub fn can_be_pinned(&self) -> bool {
        !self.definition.is_generic && !self.definition.trait_name.as_ref().is_some_and(|name| name.ends_with("Drop"))
    }

    /// Such a function can be inlined without a record of it in the debug information.
    pub fn is_small(&self) -> bool {
        const MAX_BYTES: usize = 200;
        let body = &self.text[self.definition.body_start..self.definition.range.end];
        let code = body.lines().map(str::trim).filter(|line| !line.starts_with("//"));
        code.map(str::len).sum::<usize>() <= MAX_BYTES
    }
}
