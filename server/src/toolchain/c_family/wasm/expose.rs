//! Making clang export a function that the linker could not be asked for, such as a `static` or an inline one.
//!
//! As for the standalone build, the LLVM IR of the front end is changed, and the source is left alone.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::base::paths::real_path;
use crate::debuginfo::{demangle, is_symbol_of};
use crate::toolchain::Callee;
use crate::toolchain::c_family::keep::clang::{id_after, unescape};
use crate::toolchain::error::Failure;

/// A string, or the name of a global. A string is matched so that what it holds is not taken for a name.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"@?"[^"\n]*"|@[-\w$.]+"#).unwrap());

/// A function that the IR defines.
struct Defined<'a> {
    /// The line that starts with `define`.
    header: &'a str,
    /// With its `@`, and with quotes if it needs them.
    global: &'a str,
    symbol: String,
    source: Option<SourceLine>,
}

#[derive(Clone)]
struct SourceLine {
    file: PathBuf,
    line: u32,
}

/// Rewrites LLVM IR with debug information.
pub fn expose(ir: &str, callee: &Callee) -> Result<String, Failure> {
    let function = choose(defined_functions(ir), callee)?;
    let ir = ir.replacen(function.header, &exporting(function.header, callee), 1);
    // In C, another file or the library may have a function of the same name. A C++ symbol says that it is local.
    let is_local =
        ["define internal ", "define available_externally "].iter().any(|start| function.header.starts_with(start));
    if !is_local || function.symbol.starts_with("_Z") {
        return Ok(ir);
    }
    let renamed = format!("@\"{}.local\"", escape(&function.symbol));
    let rename = |token: &Captures| if token[0] == *function.global { renamed.clone() } else { token[0].to_owned() };
    Ok(TOKEN.replace_all(&ir, rename).into_owned())
}

fn choose<'a>(mut functions: Vec<Defined<'a>>, callee: &Callee) -> Result<Defined<'a>, Failure> {
    let name = &callee.name;
    functions.retain(|function| match &function.source {
        _ if callee.definitions.is_empty() => is_symbol_of(&function.symbol, name),
        Some(SourceLine { file, line }) => {
            callee.definitions.iter().any(|wanted| wanted.file == *file && wanted.header_lines.contains(line))
        }
        None => false,
    });
    // One line can hold several functions.
    let without_parameters = name.split('(').next().unwrap_or(name);
    for wanted in [name, without_parameters] {
        if functions.iter().any(|function| is_symbol_of(&function.symbol, wanted)) {
            functions.retain(|function| is_symbol_of(&function.symbol, wanted));
        }
    }
    match functions.len() {
        1 => Ok(functions.remove(0)),
        0 => Err(Failure::new(format!(
            "`{name}` has no code to call: it must be defined in a file that is linked, and in no `#if` that is false"
        ))),
        _ => Err(ambiguous(name, functions.iter().map(|function| function.symbol.as_str()))),
    }
}

pub fn ambiguous<'a>(name: &str, symbols: impl Iterator<Item = &'a str>) -> Failure {
    let choices: Vec<String> = symbols.map(|symbol| format!("`{}`", demangle(symbol))).collect();
    Failure::new(format!("`{name}` is ambiguous; choose one of {}", choices.join(", ")))
}

fn defined_functions(ir: &str) -> Vec<Defined<'_>> {
    let sources = sources_by_id(ir);
    let mut functions = Vec::new();
    for header in ir.lines().filter(|line| line.starts_with("define ")) {
        let mut tokens = TOKEN.find_iter(header).map(|token| token.as_str());
        if let Some(global) = tokens.find(|token| token.starts_with('@')) {
            let symbol = unescape(global[1..].trim_matches('"')).to_string_lossy().into_owned();
            let source = id_after(header, " !dbg !").and_then(|id| sources.get(id)).cloned();
            functions.push(Defined { header, global, symbol, source });
        }
    }
    functions
}

/// Where each function is declared, by the number of its metadata.
fn sources_by_id(ir: &str) -> HashMap<&str, SourceLine> {
    static FILE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?m)^!(\d+) = !DIFile\(filename: "([^"]*)", directory: "([^"]*)""#).unwrap());
    static FUNCTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^!(\d+) = distinct !DISubprogram\(.* file: !(\d+), line: (\d+)").unwrap());
    let mut files = HashMap::new();
    for (_, [id, name, folder]) in FILE.captures_iter(ir).map(|found| found.extract()) {
        files.insert(id, real_path(&unescape(folder).join(unescape(name))));
    }
    let mut sources = HashMap::new();
    for (_, [id, file, line]) in FUNCTION.captures_iter(ir).map(|found| found.extract()) {
        if let (Some(file), Ok(line)) = (files.get(file), line.parse()) {
            sources.insert(id, SourceLine { file: file.clone(), line });
        }
    }
    sources
}

/// The header with a linkage that is never discarded, and with the attribute that has the linker export it.
fn exporting(header: &str, callee: &Callee) -> String {
    static ATTRIBUTES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r" #\d+").unwrap());
    let end = ATTRIBUTES.find_iter(header).last().map_or(header.len(), |group| group.end());
    let name = escape(&Callee::export_name(&callee.name));
    format!("{} \"wasm-export-name\"=\"{name}\"{}", &header[..end], &header[end..])
        .replacen("define internal ", "define ", 1)
        .replacen("define available_externally ", "define ", 1)
        .replacen("define linkonce_odr ", "define weak_odr ", 1)
}

/// For use between quotes.
fn escape(text: &str) -> String {
    text.bytes().map(|byte| format!("\\{byte:02X}")).collect()
}
