//! The lines by which a source file names other files.
//!
//! This scans rather than parses, so that it works on text that is half typed and sees into macros such as
//! `cfg_if!`. It ignores conditions, and so may name a file that the compiler will not read.

use std::sync::LazyLock;

use regex::Regex;

use super::Driver;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Directive {
    /// `#include "NAME"`
    Include(String),
    /// `__has_include("NAME")`, or a macro that spells such a name.
    Probe(String),
    /// `mod NAME;`
    Module(String),
    /// `mod NAME {`
    InlineModule(String),
    /// `#[path = "NAME"]` or `include!("NAME")`
    ModuleFile(String),
}

/// In the order of the text.
pub fn scan(text: &str, driver: Driver) -> Vec<Directive> {
    match driver {
        Driver::Cargo => scan_rust(text),
        Driver::Clang => scan_c(text),
    }
}

fn scan_c(text: &str) -> Vec<Directive> {
    static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
        let include = r"(?<include>#[ \t]*(?:include(?:_next)?|import|embed))";
        let probe = r"__has_(?:include(?:_next)?|embed)[ \t]*\(|(?<define>#[ \t]*define[ \t]+[0-9A-Za-z_]+[ \t])";
        Regex::new(&format!(r#"(?:{include}|{probe})[ \t]*["<](?<name>[^">\r\n]+)"#)).expect("a valid pattern")
    });
    let mut directives = Vec::new();
    for found in DIRECTIVE.captures_iter(text) {
        let name = found["name"].to_owned();
        if found.name("include").is_some() {
            directives.push(Directive::Include(name));
        } else if found.name("define").is_none() || looks_like_file_name(&name) {
            directives.push(Directive::Probe(name));
        }
    }
    directives
}

/// Most strings that a macro stands for are messages.
pub fn looks_like_file_name(text: &str) -> bool {
    let has_extension = text.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
    has_extension && !text.contains([' ', '%', ':', '\\'])
}

fn scan_rust(text: &str) -> Vec<Directive> {
    static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
        let module = r"(?-u:\b)mod[ \t\r\n]+(?:r#)?(?<name>[0-9A-Za-z_]+)[ \t\r\n]*(?<end>[;{])";
        let path = r#"(?:path[ \t]*=|include!\()[ \t\r\n]*"(?<path>[^"\n]+\.rs)""#;
        Regex::new(&format!("{module}|{path}")).expect("a valid pattern")
    });
    let mut directives = Vec::new();
    for found in DIRECTIVE.captures_iter(text) {
        // Not part of the pattern, which is many times as fast while it starts with one of a few words.
        let line_so_far = text[..found.get_match().start()].rsplit('\n').next().unwrap_or_default();
        if line_so_far.trim_start().starts_with("//") {
            continue;
        }
        directives.push(match found.name("path") {
            Some(path) => Directive::ModuleFile(path.as_str().to_owned()),
            None if &found["end"] == "{" => Directive::InlineModule(found["name"].to_owned()),
            None => Directive::Module(found["name"].to_owned()),
        });
    }
    directives
}

#[cfg(test)]
mod tests {
    use super::Directive::*;
    use super::*;

    #[test]
    fn c_names_files_by_includes_probes_and_macros() {
        let text = "# include <a/b.h>\r\n#if __has_include( \"c.h\")\n#define D \"d.h\"\n#define E \"version 1.0\"\n";
        let expected = [Include("a/b.h".into()), Probe("c.h".into()), Probe("d.h".into())];
        assert_eq!(scan(text, Driver::Clang), expected);
    }

    #[test]
    fn rust_names_files_by_modules() {
        let text = "pub mod r#a;\n// mod b;\nmod c { #[path = \"d.rs\"] mod e; }";
        let expected = [Module("a".into()), InlineModule("c".into()), ModuleFile("d.rs".into()), Module("e".into())];
        assert_eq!(scan(text, Driver::Cargo), expected);
    }
}
