//! The source function that a user asks to have called. All this is known before anything is built.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{bail, ensure};

use crate::analysis::input_files::{InputKind, find_inputs};
use crate::analysis::source::SourceText;
use crate::analysis::workspace::Workspace;
use crate::base::paths::{folder_of, module_of, real_path};
use crate::base::wording::quantity;
use crate::language::{Driver, Language, SourceFunction};
use crate::model::is_short_for;
use crate::toolchain::{Callee, CalleeDefinition};

/// A function to call, in place of the program's entry.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub name: &'a str,
    pub arguments: &'a [String],
}

/// A function of the outline of a file.
struct Candidate {
    file: PathBuf,
    source: Arc<SourceText>,
    position: usize,
}

const WRAP_IT: &str = "write a function that takes numbers and calls it, and run that";

/// `source` is the file or the manifest that is run, and `others` are linked with it.
pub fn find(workspace: &Workspace, source: &Path, others: &[PathBuf], call: Call) -> anyhow::Result<Callee> {
    let name = call.name;
    if name == "main" {
        return Ok(Callee { name: name.to_owned(), definitions: Vec::new() });
    }
    let mut found = candidates(workspace, &[source.to_owned()], name);
    if found.is_empty() {
        found = candidates(workspace, &[others, &package_files(source)].concat(), name);
    }
    let is_known = !found.is_empty();
    found.retain(|candidate| !candidate.function().is_generic);
    ensure!(!is_known || !found.is_empty(), "`{name}` is generic, so it has no one body to call; {WRAP_IT}");

    if let Some(fewest) = found.iter().map(Candidate::least_arguments).min() {
        let (signature, given) = (&found[0].function().signature, call.arguments.len());
        let needed = quantity(found[0].function().parameter_types().len() as u64, "argument");
        ensure!(given >= fewest, "`{name}` is {signature}, so it takes {needed}, and got {given}");
    }
    // The build need not expose a function that its source exports.
    if found.iter().any(|candidate| candidate.function().export_name.is_some()) {
        found.clear();
    }
    if found.first().is_some_and(|first| first.language() == Language::Rust) {
        check_rust(&found, name)?;
    }
    Ok(Callee { name: name.to_owned(), definitions: found.iter().map(Candidate::definition).collect() })
}

/// Those with exactly this name hide those whose name only ends with it.
fn candidates(workspace: &Workspace, files: &[PathBuf], name: &str) -> Vec<Candidate> {
    let (mut exact, mut short) = (Vec::new(), Vec::new());
    for file in files.iter().map(|file| real_path(file)) {
        let content = workspace.overlay.read(&file).ok();
        let Some(source) = content.and_then(|content| workspace.builder.outline(&file, &content)) else { continue };
        let module = module_of(&file);
        for (position, function) in source.outline.functions.iter().enumerate() {
            let candidate = || Candidate { file: file.clone(), source: Arc::clone(&source), position };
            let is_exact = function.name == name
                || function.export_name.as_deref() == Some(name)
                || name.strip_prefix(&function.name) == Some(&function.signature);
            if is_exact {
                exact.push(candidate());
            } else if is_short_for(name, &format!("{module}::{}", function.name)) {
                short.push(candidate());
            }
        }
    }
    if exact.is_empty() { short } else { exact }
}

/// The Rust files of the package, if `source` is a manifest or the root of a crate.
fn package_files(source: &Path) -> Vec<PathBuf> {
    let folder = if source.ends_with("Cargo.toml") {
        folder_of(source).join("src")
    } else if source.ends_with("src/lib.rs") || source.ends_with("src/main.rs") {
        folder_of(source).to_owned()
    } else {
        return Vec::new();
    };
    let mut files = Vec::new();
    for input in find_inputs(&[folder]) {
        if input.kind == Ok(InputKind::Source) && Driver::of_file(&input.path) == Some(Driver::Cargo) {
            files.push(input.path);
        }
    }
    files
}

/// Only one function can be given the export's name, and only one with a stable way to pass its arguments should be.
fn check_rust(found: &[Candidate], name: &str) -> anyhow::Result<()> {
    let first = &found[0];
    // Twins in one file are those that a `cfg` chooses among.
    let is_twin = |other: &Candidate| {
        let (one, another) = (first.function(), other.function());
        first.file == other.file && one.name == another.name && one.implementation() == another.implementation()
    };
    if !found.iter().all(is_twin) {
        let mut choices = Vec::new();
        for candidate in found {
            choices.push(format!("`{}` in {}", candidate.function().name, candidate.file.display()));
        }
        bail!("`{name}` is ambiguous; name the file and the whole name of one of {}", choices.join(", "));
    }
    for ty in first.function().parameter_types() {
        let is_compound = ty.contains(['&', '<', '[', '(']) || ty == "self" || ty == "String";
        ensure!(!is_compound || ty.starts_with('*'), "`{name}` takes `{ty}`, which no argument can spell; {WRAP_IT}");
    }
    Ok(())
}

impl Candidate {
    fn function(&self) -> &SourceFunction {
        &self.source.outline.functions[self.position]
    }

    fn language(&self) -> Language {
        self.source.outline.language
    }

    /// A parameter of another type may be an empty struct, for which nothing is passed.
    fn least_arguments(&self) -> usize {
        let types = self.function().parameter_types();
        types.into_iter().filter(|ty| self.language().is_scalar(ty)).count()
    }

    fn definition(&self) -> CalleeDefinition {
        let (function, outline) = (self.function(), &self.source.outline);
        CalleeDefinition {
            file: self.file.clone(),
            offset: function.range.start,
            header_lines: outline.line_of(function.range.start)..=outline.line_of(function.body_start),
        }
    }
}
