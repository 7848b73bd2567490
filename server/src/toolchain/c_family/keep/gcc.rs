//! Making gcc keep the functions that it would inline or drop.
//!
//! gcc has flags for static and inline functions. They pass over two kinds, which are kept by changing the
//! preprocessed text: a function that is `always_inline` is marked as used, and an instance of a template has its
//! address taken. No line moves.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::bytes::Regex;

use crate::code::{self, Symbols};
use crate::toolchain::Variant;
use crate::toolchain::c_family::Language;
use crate::toolchain::c_family::compile::Compile;
use crate::toolchain::error::BuildError;

const PREPROCESSED: &str = "out.i";

pub fn compile_keeping_functions(compile: &Compile) -> Result<(), BuildError> {
    let mut flags = vec!["-fkeep-static-functions", "-fkeep-inline-functions", "-fno-ipa-icf"];
    let (language, references) = match compile.invocation.language {
        Language::C => {
            // By the rules of C99, a function that is only `inline` never has a body.
            flags.push("-fgnu89-inline");
            ("cpp-output", String::new())
        }
        Language::Cpp => ("c++-cpp-output", references_to(&inlined_symbols(compile)?)),
    };
    compile.read_sources(&[&flags[..], &["-E"]].concat(), PREPROCESSED)?;
    let mut text = compile.output(PREPROCESSED)?;
    text.extend(references.as_bytes());
    let marked = with_always_inline_used(&text, |file| compile.is_users(&compile.stage.original(file.to_owned())));
    match compile.finish(&marked, PREPROCESSED, language, &flags) {
        // Some of these functions compile only where they are inlined, as when they need a constant argument.
        Err(BuildError::Failed(_)) if marked != text => compile.finish(&text, PREPROCESSED, language, &flags),
        result => result,
    }
}

/// Of the user's functions that the real build inlined and gave no body.
fn inlined_symbols(compile: &Compile) -> Result<BTreeSet<String>, BuildError> {
    let real = compile.invocation.compile_once(Variant::Real, compile.job)?;
    let bodies = code::read(&Arc::new(real.bytes), Symbols::Keep).symbols;
    let system_folders = &compile.platform.system_folders;
    let mut symbols = BTreeSet::new();
    for subprogram in bodies.iter().filter_map(|body| body.debug.as_ref()) {
        for call in subprogram.inlined.iter() {
            let file = call.declaration.file.as_deref();
            if file.is_some_and(|file| !system_folders.iter().any(|folder| file.starts_with(folder))) {
                symbols.extend(call.declaration.linkage_name.clone());
            }
        }
    }
    for symbol in bodies.iter().flat_map(|body| &body.symbols) {
        symbols.remove(symbol);
    }
    Ok(symbols)
}

/// A weak reference names a function by its symbol, so its type and its scope need not be spelled.
fn references_to(symbols: &BTreeSet<String>) -> String {
    let mut text = "\n# 1 \"<irlens>\"\n".to_owned();
    for (number, symbol) in symbols.iter().enumerate() {
        let name = format!("__irlens_kept_{number}");
        text += &format!("static void {name}() __attribute__((__weakref__(\"{symbol}\")));\n");
        text += &format!("__attribute__((__used__)) static void (*{name}_address)() = {name};\n");
    }
    text
}

/// The library's own, such as its thousands of intrinsics, stay as they are.
fn with_always_inline_used(text: &[u8], is_users: impl Fn(&Path) -> bool) -> Vec<u8> {
    static LINE_MARKER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(?-u)^# \d+ "(.*)""#).unwrap());
    static ATTRIBUTE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)([(\[,]\s*)(gnu::|__gnu__::)?(always_inline|__always_inline__)\b").unwrap());
    let mut marked = Vec::with_capacity(text.len());
    let mut is_in_users_file = false;
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        if let Some(marker) = LINE_MARKER.captures(line) {
            is_in_users_file = is_users(&PathBuf::from(&*String::from_utf8_lossy(&marker[1])));
        } else if is_in_users_file {
            marked.extend(ATTRIBUTE.replace_all(line, b"${1}${2}__used__, ${2}${3}").iter());
            continue;
        }
        marked.extend(line);
    }
    marked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_users_always_inline_functions_are_marked() {
        let check = |file: &str, before: &str, after: &str| {
            let text = |line: &str| format!("# 1 \"/p/a.c\"\n# 7 \"{file}\" 1\n{line} int f();\n");
            let marked = with_always_inline_used(text(before).as_bytes(), |file| file.starts_with("/p"));
            assert_eq!(String::from_utf8(marked).unwrap(), text(after));
        };
        check("/p/a.h", "__attribute__((always_inline))", "__attribute__((__used__, always_inline))");
        check("/p/a.h", "__attribute__((hot, __always_inline__))", "__attribute__((hot, __used__, __always_inline__))");
        check("/p/a.h", "[[gnu::always_inline]]", "[[gnu::__used__, gnu::always_inline]]");
        check("/p/a.h", "int g(always_inline_t);", "int g(always_inline_t);");
        check("/usr/include/a.h", "__attribute__((always_inline))", "__attribute__((always_inline))");
    }
}
