//! The body that a user means by a name.

use std::collections::BTreeMap;

use anyhow::{bail, ensure};

use super::Runnable;
use crate::code::FunctionName;
use crate::code::wasm::execute;
use crate::debuginfo::is_symbol_of;
use crate::model::{Function, Instance, is_index, is_short_for};
use crate::toolchain::Callee;

/// The ways in which a name can mean a body.
#[derive(Clone, Copy)]
enum NameMatch {
    Function,
    BodyOrIndex,
    /// An export may be a wrapper that the linker made, so the function's own name goes first.
    Export,
    Short,
}

/// A closer match hides the looser ones.
const CLOSEST_FIRST: [NameMatch; 4] =
    [NameMatch::Function, NameMatch::BodyOrIndex, NameMatch::Export, NameMatch::Short];

impl Runnable {
    /// By an export's name, the body's own, its function's, the end of either, or `func[INDEX]`.
    pub fn body_named(&self, wanted: &str) -> anyhow::Result<u32> {
        let functions = || self.files.iter().flat_map(|file| &file.analysis.functions);
        // A merged body stands here once for each of its functions.
        let mut all: Vec<(Option<&Function>, &Instance)> = Vec::new();
        for function in functions() {
            all.extend(function.instances().iter().map(|instance| (Some(function), instance)));
        }
        all.extend(self.external.iter().map(|instance| (None, instance)));

        let bare = wanted.strip_prefix('$').unwrap_or(wanted);
        let exported = self.export_named(wanted);
        for way in CLOSEST_FIRST {
            let mut found: BTreeMap<u32, &Instance> = BTreeMap::new();
            for &(function, instance) in &all {
                let index = instance.wasm_index();
                let fits = match way {
                    NameMatch::Function => function.is_some_and(|function| *function.name == *bare),
                    NameMatch::BodyOrIndex => *instance.name == *bare || is_index(bare, index),
                    NameMatch::Export => Some(index) == exported,
                    NameMatch::Short => {
                        is_short_for(bare, &instance.name)
                            || function.is_some_and(|function| is_short_for(bare, &function.name))
                    }
                };
                if fits {
                    found.entry(index).or_insert(instance);
                }
            }
            if found.len() > 1 {
                let choices: Vec<String> = found.into_values().map(as_choice).collect();
                bail!("`{wanted}` has several bodies; choose one of {}", choices.join(", "));
            }
            if let Some((index, _)) = found.pop_first() {
                return Ok(index);
            }
        }
        ensure!(
            !functions().any(|function| is_short_for(bare, &function.name)),
            "`{wanted}` has no body of its own in the program, since it was inlined, merged with its twin or is never called; \
            mark it `noinline`, or choose its caller"
        );
        bail!("{} defines no function `{wanted}`; {}", self.path.display(), self.blocks.choices())
    }

    /// What to call for a name: an export before all else, and `None` for the `main` of a program.
    pub(super) fn callee_named(&self, wanted: &str) -> anyhow::Result<Option<execute::Callee>> {
        let index = match self.exposed(wanted).or_else(|| self.export_named(wanted)) {
            Some(export) => export,
            None if wanted == "main" && self.blocks.entry().is_some() => return Ok(None),
            None => self.body_named(wanted)?,
        };
        Ok(Some(execute::Callee { index, name: wanted.to_owned() }))
    }

    /// The function that the build has exported for this name, though its source does not.
    pub(super) fn exposed(&self, wanted: &str) -> Option<u32> {
        self.export_named(&Callee::export_name(wanted))
    }

    /// A C++ function is exported under its symbol.
    fn export_named(&self, wanted: &str) -> Option<u32> {
        let exports = self.blocks.exports();
        if let Some(&(_, function)) = exports.iter().find(|&&(name, _)| name == wanted) {
            return Some(function);
        }
        let mut symbols = exports.iter().filter(|(name, _)| is_symbol_of(name, wanted));
        let &(_, function) = symbols.next()?;
        symbols.next().is_none().then_some(function)
    }
}

/// Such as ``func[3] (`step` in a.c)``.
fn as_choice(instance: &Instance) -> String {
    let file = instance.body.source_map().and_then(|map| map.file()?.file_name());
    let place = file.map(|file| format!(" in {}", file.display())).unwrap_or_default();
    format!("{} (`{}`{place})", FunctionName::unnamed(instance.wasm_index()), instance.name)
}
