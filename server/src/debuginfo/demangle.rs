//! Symbol names as their authors wrote them, without the hashes that change from build to build.

use std::fmt;
use std::sync::LazyLock;

use cpp_demangle::DemangleOptions;
use regex::Regex;

/// A C++ symbol can refer back to itself, and so double its name with every few bytes.
const MAX_NAME_BYTES: usize = 1 << 20;

struct Bounded(String);

/// On Windows, each `catch` and each cleanup of a function has a body of its own.
pub struct Funclet<'a> {
    /// Such as `catch$2` or `dtor$4`.
    label: &'a str,
    function: &'a str,
}

/// Takes Rust's two manglings, C++'s two, and what linkers make of them. Any other name stays as it is.
pub fn demangle(symbol: &str) -> String {
    if let Some(Funclet { label, function }) = Funclet::of_symbol(symbol) {
        return format!("{} [clone .{}]", demangle_whole(function), label.replace('$', "."));
    }
    demangle_whole(symbol)
}

impl<'a> Funclet<'a> {
    pub fn of_symbol(symbol: &'a str) -> Option<Self> {
        let (label, function) = symbol.strip_prefix('?')?.strip_suffix("@4HA")?.split_once("@?0?")?;
        (label.starts_with("catch$") || label.starts_with("dtor$")).then_some(Self { label, function })
    }
}

fn demangle_whole(symbol: &str) -> String {
    let unescaped = escaped_by_binaryen(symbol);
    let symbol = unescaped.as_deref().unwrap_or(symbol);
    // Rust's older mangling looks like that of C++, and has a hash as its last part.
    let is_surely_cpp = symbol.starts_with("_Z") && !symbol.contains("17h") && !symbol.contains(['$', '.']);
    if is_surely_cpp && let Some(demangled) = cpp(symbol) {
        return demangled;
    }
    let demangled = rust(symbol).or_else(|| cpp(symbol)).or_else(|| microsoft(symbol));
    demangled.or_else(|| half_demangled_rust(symbol)).unwrap_or_else(|| symbol.to_owned())
}

/// Binaryen prints `f(int)` as `$f\28int\29`. It escapes only what an `$id` cannot hold.
fn escaped_by_binaryen(name: &str) -> Option<String> {
    let (start, rest) = name.split_once('\\')?;
    let mut bytes = start.as_bytes().to_vec();
    for piece in rest.split('\\') {
        let (digits, text) = piece.split_at_checked(2)?;
        let is_escaped = |byte: &u8| !byte.is_ascii() || b" \"(),;[]{}".contains(byte);
        bytes.push(u8::from_str_radix(digits, 16).ok().filter(is_escaped)?);
        bytes.extend_from_slice(text.as_bytes());
    }
    String::from_utf8(bytes).ok()
}

fn rust(symbol: &str) -> Option<String> {
    // rustc-demangle also takes symbols without the underscore, and so a C function named `RNvC1a1b`.
    let demangled = rustc_demangle::try_demangle(symbol).ok().filter(|_| symbol.starts_with('_'))?;
    Some(format!("{demangled:#}"))
}

fn cpp(symbol: &str) -> Option<String> {
    let capacity = 2 * symbol.len();
    // Without the prefix, `f` would be read as the type `float`.
    let symbol = symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol).ok())??;
    let mut name = Bounded(String::with_capacity(capacity));
    symbol.structured_demangle(&mut name, &DemangleOptions::new()).ok()?;
    Some(name.0)
}

/// Reads as the other mangling of C++ does: without the result's type or the calling convention.
fn microsoft(symbol: &str) -> Option<String> {
    use msvc_demangler::DemangleFlags as Flags;
    // The demangler recurses without a limit. MSVC itself replaces a longer symbol by a hash.
    if !symbol.starts_with('?') || symbol.len() > 4096 {
        return None;
    }
    let plain =
        Flags::NO_FUNCTION_RETURNS | Flags::NO_MS_KEYWORDS | Flags::NO_ACCESS_SPECIFIERS | Flags::NO_MEMBER_TYPE;
    let flags = plain | Flags::NO_CLASS_TYPE | Flags::SPACE_AFTER_COMMA | Flags::HUG_TYPE;
    Some(msvc_demangler::demangle(symbol, flags).ok()?.replace("(void)", "()"))
}

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_NAME_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

/// wasm-ld reads a legacy Rust symbol as C++, which leaves its escapes and hash in.
/// wasm-bindgen leaves the hash, or the crate disambiguators of a v0 symbol.
fn half_demangled_rust(name: &str) -> Option<String> {
    static HASH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"::h[0-9a-f]{16}( \(\.llvm\.\d+\)|\.llvm\.\d+)?$").expect("a valid pattern"));
    static DISAMBIGUATOR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[[0-9a-f]{12,16}\]::").expect("a valid pattern"));

    if !name.contains("::") {
        return None;
    }
    let Some(hash) = HASH.find(name) else {
        return Some(DISAMBIGUATOR.replace_all(name, "::").into_owned());
    };
    let path = &name[..hash.start()];
    if !path.contains(['$', '.']) {
        return Some(path.to_owned());
    }
    let segments: String = path.split("::").map(|segment| format!("{}{segment}", segment.len())).collect();
    rust(&format!("_ZN{segments}E")).or_else(|| Some(path.to_owned()))
}

/// The symbol or the name of the function that a compiler has split a part off, or made a special copy of.
pub fn without_clone_suffix(name: &str) -> &str {
    static SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
        let suffix = r"\.(cold|warm|catch|dtor|part|isra|constprop|lto_priv|localalias)(\.\d+)?";
        Regex::new(&format!(r"({suffix}| \[clone {suffix}\])+$")).expect("a valid pattern")
    });
    if let Some(funclet) = Funclet::of_symbol(name) {
        return funclet.function;
    }
    // Few names have a dot, and the pattern takes memory on each thread that uses it.
    if !name.contains('.') {
        return name;
    }
    SUFFIX.find(name).map_or(name, |suffix| &name[..suffix.start()])
}

/// Whether a user who writes `name`, with or without its parameters, can mean this symbol.
pub fn is_symbol_of(symbol: &str, name: &str) -> bool {
    let full = demangle(symbol);
    symbol == name || full == name || full.split('(').next() == Some(name)
}

#[cfg(test)]
mod tests;
