//! The command `irlens.locateFunction`: the line on which a function of an older page stands now.

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::Uri;

use crate::analysis::generic_name;
use crate::base::text::Text;
use crate::lsp::main_loop::SessionHandle;
use crate::lsp::parse;
use crate::model::Function;

pub const LOCATE_COMMAND: &str = "irlens.locateFunction";

/// A function as a page knows it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wanted {
    uri: Uri,
    name: String,
    /// Where it stood, from 1.
    line: usize,
    /// The name is a binary's symbol, and not the one that the source has.
    #[serde(default)]
    is_symbol: bool,
    signature: Option<String>,
    implementation: Option<String>,
    #[serde(default)]
    module: usize,
    /// How many functions before it were alike in all of the above.
    #[serde(default)]
    twin: usize,
}

/// Gives null for a document that is not open, and a null `line` for a function that is not in it.
pub async fn locate(handle: &SessionHandle, argument: Value) -> Result<Value> {
    let wanted: Wanted = parse(argument)?;
    let uri = wanted.uri.clone();
    let found = handle.read(&uri, move |view| json!({ "line": wanted.line_in(&view.analysis.functions, view.text) }));
    Ok(found.await?.unwrap_or_default())
}

impl Wanted {
    fn line_in(&self, functions: &[Function], text: &Text) -> Option<usize> {
        let mut candidates: Vec<&Function> = Vec::new();
        if self.is_symbol {
            let plain = generic_name(&self.name);
            // A closure has the name of the function around it, but not its line.
            let is_closure = ["{closure", "{{closure", "{async", "lambda"].iter().any(|mark| self.name.contains(mark));
            candidates.extend(functions.iter().filter(|function| !is_closure && is_symbol_of(&plain, function)));
        } else {
            let is_namesake = |function: &&Function| *function.name == self.name && function.module() == self.module;
            candidates.extend(functions.iter().filter(is_namesake));
            candidates.retain(|function| function.implementation() == self.implementation);
            let mut twins = candidates.iter().filter(|function| function.signature() == self.signature);
            if let Some(twin) = twins.nth(self.twin) {
                return twin.line(text);
            }
        }
        candidates.iter().filter_map(|function| function.line(text)).min_by_key(|line| line.abs_diff(self.line))
    }
}

/// `symbol` has no type arguments. It names the function's scopes and its trait, unless it is a bare name.
fn is_symbol_of(symbol: &str, function: &Function) -> bool {
    if symbol.rsplit("::").next() != function.name.rsplit("::").next() {
        return false;
    }
    let implementation = function.implementation().unwrap_or_default();
    let trait_name =
        implementation.split_once(" for ").and_then(|(name, _)| name.split('<').next()?.rsplit("::").next());
    let words = Vec::from_iter(symbol.split([':', '<', '>', ' ']));
    words.len() == 1 || function.name.split("::").chain(trait_name).all(|word| words.contains(&word))
}
