//! The command `irlens.runTargets`: what a client can offer to run. It builds and runs nothing.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::Uri;

use super::commands::{failure, open_text, path_of, refuse_machine_code};
use crate::analysis::Runnable;
use crate::language::Language;
use crate::lsp::main_loop::SessionHandle;
use crate::lsp::{in_background, parse, show_function};
use crate::model::{Function, InstanceKind};

pub const TARGETS: &str = "irlens.runTargets";

#[derive(Deserialize)]
struct Options {
    uri: Uri,
    /// The function that the user is looking at.
    at: Option<show_function::FunctionAt>,
}

/// The default is the program itself.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Target {
    invoke: Option<String>,
    signature: Option<String>,
    parameters: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source_signature: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    preselected: bool,
}

pub async fn targets(session: &SessionHandle, argument: Value) -> Result<Value> {
    let Options { uri, at } = parse(argument)?;
    refuse_machine_code(session, &uri).await?;
    let at_in_source = at.clone();
    let in_source = session.read(&uri, move |view| {
        let language = view.document.language.language()?;
        let chosen = at_in_source.and_then(|at| at.find(view.analysis, view.text));
        Some(of_source(&view.analysis.functions, language, chosen))
    });
    if let Some(targets) = in_source.await?.flatten() {
        return Ok(json!(targets));
    }
    let text = open_text(session, &uri).await?;
    let targets = move || -> anyhow::Result<Vec<Target>> {
        let is_text = text.is_some();
        let subject = match text {
            Some(text) => Runnable::of_text(text)?,
            None => Runnable::of_module(&path_of(&uri)?)?,
        };
        let file = &subject.files[0];
        let chosen = at.and_then(|at| at.find(&file.analysis, &file.text));
        Ok(of_module(&subject, is_text, chosen.and_then(|position| file.analysis.functions[position].index())))
    };
    Ok(json!(in_background(targets).await?.map_err(failure)?))
}

/// A binary may have thousands of functions that only its own code can call rightly. `chosen` is a function's index.
fn of_module(subject: &Runnable, with_private: bool, chosen: Option<u32>) -> Vec<Target> {
    let (blocks, exports) = (&subject.blocks, subject.blocks.exports());
    let mut callable = exports.clone();
    callable.retain(|&export| Some(export) != blocks.entry());
    for body in subject.bodies() {
        let function = body.instance.wasm_index();
        if with_private && exports.iter().all(|&(_, export)| export != function) {
            callable.push((&body.instance.name, function));
        }
    }
    let mut targets = Vec::new();
    if blocks.entry().is_some() || blocks.has_start() {
        targets.push(Target::default());
    }
    for (name, function) in callable {
        targets.push(Target {
            invoke: Some(name.to_owned()),
            signature: Some(blocks.signature(function)),
            parameters: Some(blocks.parameter_count(function)),
            source_signature: None,
            preselected: chosen == Some(function),
        });
    }
    targets
}

/// Any file of a cargo package stands for its binary. `chosen` is a position among the functions.
fn of_source(functions: &[Function], language: Language, chosen: Option<usize>) -> Vec<Target> {
    let mut namesakes: HashMap<&str, usize> = HashMap::new();
    for function in functions {
        *namesakes.entry(&function.name).or_default() += 1;
    }
    let mut targets = Vec::new();
    if language == Language::Rust || namesakes.contains_key("main") {
        targets.push(Target::default());
    }
    for (position, function) in functions.iter().enumerate() {
        if let Some(target) = of_function(function, language, namesakes[&*function.name] > 1) {
            targets.push(Target { preselected: chosen == Some(position), ..target });
        }
    }
    targets
}

/// `None` unless the function has one body, to which a user can spell the arguments.
fn of_function(function: &Function, language: Language, is_overloaded: bool) -> Option<Target> {
    let source = function.source().filter(|source| !source.is_generic && source.name != "main")?;
    let mut bodies = function.instances().iter().filter(|instance| instance.kind == InstanceKind::Function);
    let (Some(only), None) = (bodies.next(), bodies.next()) else { return None };
    let (types, passed) = (source.parameter_types(), only.body.wasm()?.parameter_count());
    let mut target = Target { signature: only.body.signature(), parameters: Some(passed), ..Target::default() };
    // A body takes more than its source says if it is given an object, or a place for its result. It takes less if
    // the optimiser has removed a parameter, which it does not do to a function that is run.
    let is_as_written = passed <= types.len() && !types.contains(&"...");
    if is_as_written {
        target.parameters = Some(types.len());
        target.source_signature = Some(source.signature.clone());
    }
    target.invoke = Some(match &source.export_name {
        Some(name) => name.clone(),
        None if !is_as_written => return None,
        None if language == Language::Rust && !types.iter().all(|ty| language.is_scalar(ty)) => return None,
        None if is_overloaded => format!("{}{}", source.name, source.signature),
        None => source.name.clone(),
    });
    Some(target)
}
