//! The rules that keep the source in shape. `docs/architecture.md` explains them.

use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Lowest first. A module may use its own layer and those before it.
const LAYERS: [&str; 14] = [
    "base",
    "language",
    "inputs",
    "config",
    "debuginfo",
    "code",
    "model",
    "toolchain",
    "analysis",
    "compare",
    "report",
    "render",
    "lsp",
    "cli",
];

/// These stand above all layers, and no layer may use them.
const ENTRY_POINTS: [&str; 3] = ["lib", "main", "fuzz"];

const WASM_FOLDERS: [&str; 3] = ["wasm", "wat", "fuzz"];
/// The libraries that read WebAssembly, and the types through which they show a body.
const WASM_WORDS: [&str; 5] = ["wasmparser", "waffle", "FunctionBody", "EncodedBody", "ValidBody"];
const MAX_FILES_WITH_WASM_WORDS: usize = 2;

struct SourceFile {
    /// Below `server/src`.
    path: PathBuf,
    text: String,
}

#[test]
fn no_module_uses_a_layer_above_it() {
    let violations: Vec<String> = source_files().iter().flat_map(violations).collect();
    assert!(violations.is_empty(), "{}", violations.join("\n"));
}

#[test]
fn few_files_outside_the_wasm_folders_name_its_libraries() {
    let mut files = source_files();
    files.retain(|file| WASM_WORDS.iter().any(|word| file.text.contains(word)));
    assert!(!files.is_empty(), "the words are no longer in use");
    files.retain(|file| !file.path.iter().any(|part| WASM_FOLDERS.iter().any(|&folder| part == folder)));
    let paths: Vec<&Path> = files.iter().map(|file| file.path.as_path()).collect();
    assert!(paths.len() <= MAX_FILES_WITH_WASM_WORDS, "{paths:?} name one of {WASM_WORDS:?}");
}

#[test]
fn every_way_to_name_a_higher_layer_is_found() {
    let count = |path: &str, text: &str| violations(&SourceFile { path: path.into(), text: text.into() }).len();
    assert_eq!(count("code/mod.rs", "use crate::base::text; use crate::code::Body;"), 0);
    assert_eq!(count("code/mod.rs", "// crate::model\nconst TEXT: &str = \"crate::model\";"), 0);
    assert_eq!(count("code/mod.rs", "use crate::model::Function;"), 1);
    assert_eq!(count("code/mod.rs", "use crate::{base::{lsp, text}, model, cli::main};"), 2);
    assert_eq!(count("code/mod.rs", "fn f() { assert!(crate::lsp::is_up()); }"), 1);
    assert_eq!(count("code/mod.rs", "use super::model;"), 1);
    assert_eq!(count("code/body.rs", "use super::model;"), 0);
    assert_eq!(count("code/body.rs", "use super::super::model;"), 1);
    assert_eq!(count("config.rs", "mod tests { use super::*; use super::super::model; }"), 1);
    assert_eq!(count("cli/mod.rs", "use crate::fuzz;"), 1);
    assert_eq!(count("unlisted/mod.rs", ""), 1);
}

fn source_files() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("server/src");
    let mut files = Vec::new();
    for entry in ignore::WalkBuilder::new(&root).standard_filters(false).build() {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            files.push(SourceFile { path: path.strip_prefix(&root).unwrap().to_owned(), text });
        }
    }
    assert!(!files.is_empty(), "{} has no source", root.display());
    files
}

fn violations(file: &SourceFile) -> Vec<String> {
    let module = file.path.with_extension("");
    let module: Vec<&str> = module.iter().map(|part| part.to_str().unwrap()).filter(|&part| part != "mod").collect();
    let (path, layer) = (file.path.display(), module[0]);
    if ENTRY_POINTS.contains(&layer) {
        return Vec::new();
    }
    let Some(rank) = LAYERS.iter().position(|&known| known == layer) else {
        return vec![format!("{path} is in no layer: add `{layer}` to LAYERS")];
    };
    let mut used = Vec::new();
    add_used_layers(file.text.parse().unwrap(), module.len(), &mut used);
    used.retain(|name| !LAYERS[..=rank].contains(&name.as_str()));
    used.iter().map(|name| format!("{path} uses `{name}`, which is not below `{layer}`")).collect()
}

/// Adds the first name of each path that starts at the crate's root. `depth` steps of `super` lead there too.
fn add_used_layers(tokens: TokenStream, depth: usize, used: &mut Vec<String>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let is = |position: usize, text: &str| match tokens.get(position) {
        Some(TokenTree::Group(_)) | None => false,
        Some(token) => token.to_string() == text,
    };
    let is_step = |position: usize, name: &str| is(position, name) && is(position + 1, ":") && is(position + 2, ":");
    for (position, token) in tokens.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            let is_module = group.delimiter() == Delimiter::Brace && position >= 2 && is(position - 2, "mod");
            add_used_layers(group.stream(), depth + usize::from(is_module), used);
        } else if is_step(position, "crate") {
            add_first_names(&tokens[position + 3], used);
        } else if (0..depth).all(|step| is_step(position + 3 * step, "super")) {
            add_first_names(&tokens[position + 3 * depth], used);
        }
    }
}

/// `token` is a name, a `*`, or a list of paths in braces.
fn add_first_names(token: &TokenTree, used: &mut Vec<String>) {
    let TokenTree::Group(list) = token else { return used.push(token.to_string()) };
    let mut starts_a_path = true;
    for token in list.stream() {
        if starts_a_path {
            add_first_names(&token, used);
        }
        starts_a_path = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ',');
    }
}
