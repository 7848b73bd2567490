//! Partial builds of Rust.
//!
//! `graph` reads from the last build what each function calls and inlines. `selection` chooses from that the functions
//! that keep their bodies, and `tables` the constant tables that keep their elements. `cut` gives the other functions
//! a stub. Every stub calls one foreign function, the **marker**, which the optimiser can neither see into nor remove.
//! So the compiled code shows whether a stub was reached.

mod cut;
mod functions;
mod graph;
mod selection;
mod tables;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::subject::{Subject, Width};
use crate::analysis::source::measurement::Measurement;
use crate::base::paths::real_path;
use crate::code::BodySymbols;
use crate::toolchain::{Cfg, PartialCrate, PartialFile, Variant};
use functions::Functions;
use graph::Graph;
use selection::Selection;

/// What is kept of a build for the sake of partial ones.
#[derive(Default)]
pub struct CrateFacts {
    /// The real paths of the files that rustc read for the crate itself. Only a real build has them.
    files: BTreeSet<PathBuf>,
    /// The functions that were private to their codegen unit while they were optimised, and got a global symbol only
    /// because a caller was then copied into another unit.
    promoted_symbols: FxHashSet<String>,
    hidden_symbols: FxHashSet<String>,
}

impl CrateFacts {
    pub fn new(cfg: Option<&Cfg>, bodies: &[BodySymbols]) -> Self {
        let mut facts = Self { files: cfg.map(|cfg| cfg.files.clone()).unwrap_or_default(), ..Self::default() };
        for body in bodies {
            for symbol in &body.symbols {
                let promoted = symbol.split_once(".llvm.").map(|(own, _)| own);
                facts.promoted_symbols.extend(promoted.map(str::to_owned));
                if body.is_hidden {
                    facts.hidden_symbols.insert(promoted.unwrap_or(symbol).to_owned());
                }
            }
        }
        facts
    }
}

/// `None` if it would not pay, if it fails, or if a wanted function reaches code that was cut out.
pub fn build_partial(subject: &Subject) -> Option<Measurement> {
    let functions = Functions::of(subject)?;
    let last = match subject.variant {
        Variant::Real => &subject.last.real,
        Variant::Standalone => subject.last.standalone.as_ref()?,
    };
    let graph = Graph::of(last, &functions)?;
    let mut selection = Selection::new(&functions, &graph, subject.variant, subject.width);
    // The second time, the stubs that were reached have their bodies back.
    for _ in 0..2 {
        if !selection.pays() {
            tracing::debug!("a partial build would have to keep too much of the crate");
            return None;
        }
        let partial = subject.compile_crate(&partial_crate(subject, &functions, &selection)?)?;
        let Some(reached) = Graph::of(&partial, &functions)?.reached_stubs(&functions.wanted) else {
            return Some(partial);
        };
        let names = Vec::from_iter(reached.iter().filter(|&&it| !selection.keeps(it)).map(|&it| functions.name(it)));
        tracing::debug!("a partial build has reached the stubs of {names:?}");
        if !selection.widen(&reached) {
            return None;
        }
    }
    None
}

fn partial_crate(subject: &Subject, functions: &Functions, selection: &Selection) -> Option<PartialCrate> {
    let root = real_path(subject.unit.root());
    let used_tables = tables::used_tables(&functions.files, |function| selection.keeps(function));
    let mut files = Vec::new();
    for path in &subject.last.real.crate_facts.files {
        let Some(index) = functions.files.iter().position(|file| file.path == path) else {
            files.push(PartialFile { path: path.clone(), content: subject.read(path)?, pins: BTreeMap::new() });
            continue;
        };
        let file = &functions.files[index];
        let keeps = |position| selection.keeps(file.first + position);
        let mut text = cut::cut(file.source, keeps, &used_tables[index]);
        if *path == root {
            text += cut::STUB_DEFINITION;
        }
        let mut pins = BTreeMap::new();
        for (position, function) in file.source.functions.iter().enumerate() {
            if let Some(pin) = selection.pin_of(file.first + position) {
                pins.insert(file.source.outline.line_of(function.body_start), pin);
            }
        }
        files.push(PartialFile { path: path.clone(), content: text.into_bytes(), pins });
    }
    Some(PartialCrate {
        variant: subject.variant,
        files,
        never_inlined: selection.never_inlined(),
        // In one unit with all its callers, a function is fitted to them. The standalone build's pins prevent that.
        keeps_modules_apart: subject.variant == Variant::Real || subject.width == Width::Wide,
        may_be_module: subject.width == Width::Narrow,
    })
}
