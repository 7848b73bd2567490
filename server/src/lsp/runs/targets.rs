//! The command `irlens.runTargets`: what a client can offer to run. It builds and runs nothing.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::Uri;

use super::commands::{failure, open_text, path_of};
use crate::analysis::Runnable;
use crate::language::Language;
use crate::lsp::main_loop::SessionHandle;
use crate::lsp::{in_background, parse};
use crate::model::{Function, State};

pub const TARGETS: &str = "irlens.runTargets";

#[derive(Deserialize)]
struct Options {
    uri: Uri,
}

/// The default is the program itself.
#[derive(Default, Serialize)]
struct Target {
    invoke: Option<String>,
    signature: Option<String>,
    parameters: Option<usize>,
}

pub async fn targets(session: &SessionHandle, argument: Value) -> Result<Value> {
    let Options { uri } = parse(argument)?;
    let in_source =
        session.read(&uri, |view| Some(of_source(&view.analysis.functions, view.document.language.language()?)));
    if let Some(targets) = in_source.await?.flatten() {
        return Ok(json!(targets));
    }
    let text = open_text(session, &uri).await?;
    let targets = move || -> anyhow::Result<Vec<Target>> {
        Ok(match text {
            Some(text) => of_module(&Runnable::of_text(text)?, true),
            None => of_module(&Runnable::of_module(&path_of(&uri)?)?, false),
        })
    };
    Ok(json!(in_background(targets).await?.map_err(failure)?))
}

/// A binary may have thousands of functions that only its own code can call rightly.
fn of_module(subject: &Runnable, with_private: bool) -> Vec<Target> {
    let (blocks, exports) = (&subject.blocks, subject.blocks.exports());
    let program = (blocks.entry().is_some() || blocks.has_start()).then(Target::default);
    let private = subject.bodies().map(|body| (&*body.instance.name, body.instance.wasm_index()));
    let private =
        private.filter(|&(_, function)| with_private && exports.iter().all(|&(_, export)| export != function));
    let callable = exports.iter().copied().filter(|&export| Some(export) != blocks.entry()).chain(private);
    let target = |(name, function)| Target::new(name, blocks.signature(function), blocks.parameter_count(function));
    program.into_iter().chain(callable.map(target)).collect()
}

/// Any file of a cargo package stands for its binary.
fn of_source(functions: &[Function], language: Language) -> Vec<Target> {
    let is_rust = language == Language::Rust;
    let export = |function: &Function| {
        let ([only], State::Measured) = (function.instances(), function.state()) else { return None };
        let exported = function.source()?.export_name.as_deref();
        let name = exported.or((!is_rust).then_some(&function.name)).filter(|&name| name != "main")?;
        Some(Target::new(name, only.body.signature(), only.body.parameter_count()))
    };
    let has_program = is_rust || functions.iter().any(|function| &*function.name == "main");
    has_program.then(Target::default).into_iter().chain(functions.iter().filter_map(export)).collect()
}

impl Target {
    fn new(name: &str, signature: String, parameters: usize) -> Self {
        Self { invoke: Some(name.to_owned()), signature: Some(signature), parameters: Some(parameters) }
    }
}
