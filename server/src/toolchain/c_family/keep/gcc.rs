//! Making gcc keep the functions that it would inline or drop.
//!
//! gcc has flags for static and inline functions. They pass over two kinds, which are kept by changing the
//! preprocessed text: a function that is `always_inline` is marked as used, and an instance of a template has its
//! address taken. No line moves.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use object::{Object, ObjectSection};
use regex::bytes::Regex;

use crate::code;
use crate::debuginfo::demangle;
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
        Language::Cpp => ("c++-cpp-output", references_to(&instances_without_body(compile)?)),
    };
    compile.read_sources(&[&flags[..], &["-E"]].concat(), PREPROCESSED)?;
    let plain = compile.output(PREPROCESSED)?;
    let referring = [&plain, references.as_bytes()].concat();
    let marked = with_always_inline_used(&referring, |file| compile.is_users(&compile.stage.original(file.to_owned())));
    // Some functions compile only where they are inlined, as when they need a constant argument.
    let mut attempts = vec![marked, referring, plain];
    attempts.dedup();
    let mut result = Ok(());
    for text in attempts {
        result = compile.finish(&text, PREPROCESSED, language, &flags);
        if !matches!(result, Err(BuildError::Failed(_))) {
            break;
        }
    }
    result
}

/// The instances of templates that the real build gave no body. Its debug information still has their symbols.
fn instances_without_body(compile: &Compile) -> Result<BTreeSet<String>, BuildError> {
    let real = Arc::new(compile.invocation.compile_once(Variant::Real, compile.job)?.bytes);
    let strings = object::File::parse(&real[..])
        .ok()
        .and_then(|file| file.section_by_name(".debug_str")?.uncompressed_data().ok());
    let mut symbols = BTreeSet::new();
    for symbol in String::from_utf8_lossy(&strings.unwrap_or_default()).split('\0') {
        if is_instance(symbol) {
            symbols.insert(symbol.to_owned());
        }
    }
    for symbol in code::defined_symbols(&real) {
        symbols.remove(&symbol);
    }
    Ok(symbols)
}

/// Whether a symbol is that of a function of a template outside the standard library.
fn is_instance(symbol: &str) -> bool {
    // The kinds 4 and 5 of a constructor or destructor stand for the others, and gcc crashes on a reference to one.
    static PASSED_OVER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^_ZZ?N?[KVRO]*(S[tabsiod]|9__gnu_cxx)|[CD][45][EIB]").unwrap());
    static INSTANCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"<.*>.*\(.*\)( const| volatile| &| &&)*$").unwrap());
    symbol.starts_with("_Z")
        && !PASSED_OVER.is_match(symbol.as_bytes())
        && INSTANCE.is_match(demangle(symbol).as_bytes())
}

/// A weak reference names a function by its symbol, so its type and its scope need not be spelled.
fn references_to(symbols: &BTreeSet<String>) -> String {
    let mut text = String::new();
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
    fn instances_are_told_from_variables_and_from_the_library() {
        for (symbol, expected) in [
            ("_Z5twiceIiET_S0_", true),
            ("_ZNK3BoxIiE3getEv", true),
            ("_ZN3BoxIiE5countE", false),
            ("_ZZ5twiceIiET_S0_E5count", false),
            ("_ZN1S6methodE3BoxIiE", false),
            ("_ZN3BoxIiEC2Ei", true),
            ("_ZN3BoxIiEC4Ei", false),
            ("_ZNKSt6vectorIiSaIiEE4sizeEv", false),
        ] {
            assert_eq!(is_instance(symbol), expected, "{symbol}");
        }
    }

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
