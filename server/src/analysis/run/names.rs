//! The body that a user means by a name.

use anyhow::{bail, ensure};

use super::Runnable;
use crate::code::FunctionName;
use crate::debuginfo::is_symbol_of;
use crate::model::{Function, Instance, is_index, is_short_for};

/// Whether a body, with the function that it is listed under, is the one that is meant.
type Fits<'a> = &'a dyn Fn(Option<&Function>, &Instance) -> bool;

impl Runnable {
    /// By an export's name, the body's own, its function's, the end of either, or `func[INDEX]`.
    pub fn body_named(&self, wanted: &str) -> anyhow::Result<u32> {
        let functions = self.files.iter().flat_map(|file| &file.analysis.functions);
        let listed =
            functions.clone().flat_map(|function| function.instances().iter().map(move |body| (Some(function), body)));
        let all: Vec<_> = listed.chain(self.external.iter().map(|body| (None, body))).collect();
        let bare = wanted.strip_prefix('$').unwrap_or(wanted);
        let ends_with = |name: &str| is_short_for(bare, name);
        let exported = self.export_named(wanted);
        // The closer kinds of match hide the looser. An export may be a wrapper that the linker made.
        let ways: [Fits; 4] = [
            &|function, _| function.is_some_and(|function| *function.name == *bare),
            &|_, body| *body.name == *bare || is_index(bare, body.wasm_index()),
            &|_, body| Some(body.wasm_index()) == exported,
            &|function, body| function.is_some_and(|function| ends_with(&function.name)) || ends_with(&body.name),
        ];
        for fits in ways {
            let mut found: Vec<&Instance> =
                all.iter().filter(|&&(function, body)| fits(function, body)).map(|&(_, body)| body).collect();
            found.sort_by_key(|body| body.wasm_index());
            found.dedup_by_key(|body| body.wasm_index());
            let choice = |body: &&Instance| {
                let file = body.body.source_map().and_then(|map| map.file()?.file_name());
                let place = file.map(|file| format!(" in {}", file.display())).unwrap_or_default();
                format!("{} (`{}`{place})", FunctionName::unnamed(body.wasm_index()), body.name)
            };
            match found[..] {
                [] => {}
                [only] => return Ok(only.wasm_index()),
                _ => bail!(
                    "`{wanted}` has several bodies; choose one of {}",
                    found.iter().map(choice).collect::<Vec<_>>().join(", ")
                ),
            }
        }
        ensure!(
            !functions.into_iter().any(|function| ends_with(&function.name)),
            "`{wanted}` has no body of its own in the program, since it was inlined, merged with its twin or is never called; \
            mark it `noinline`, or choose its caller"
        );
        bail!("{} defines no function `{wanted}`; {}", self.path.display(), self.blocks.choices())
    }

    /// What to call for a name: an export before all else, and `None` for the `main` of a program.
    pub(super) fn callee_named(&self, wanted: &str) -> anyhow::Result<Option<u32>> {
        match self.export_named(wanted) {
            Some(export) => Ok(Some(export)),
            None if wanted == "main" && self.blocks.entry().is_some() => Ok(None),
            None => self.body_named(wanted).map(Some),
        }
    }

    /// A C++ function is exported under its symbol.
    fn export_named(&self, wanted: &str) -> Option<u32> {
        let exports = self.blocks.exports();
        let exact = exports.iter().find(|&&(name, _)| name == wanted);
        let mut symbols = exports.iter().filter(|(name, _)| is_symbol_of(name, wanted));
        exact.or_else(|| symbols.next().filter(|_| symbols.next().is_none())).map(|&(_, function)| function)
    }
}
