//! Symbol names as their authors wrote them, without the hashes that change from build to build.

use std::sync::LazyLock;

use regex::Regex;

/// Takes Rust's two manglings, C++'s, and what linkers make of them. Any other name stays as it is.
pub fn demangle(symbol: &str) -> String {
    rust(symbol).or_else(|| cpp(symbol)).or_else(|| half_demangled_rust(symbol)).unwrap_or_else(|| symbol.to_owned())
}

fn rust(symbol: &str) -> Option<String> {
    // rustc-demangle also takes symbols without the underscore, and so a C function named `RNvC1a1b`.
    let demangled = rustc_demangle::try_demangle(symbol).ok().filter(|_| symbol.starts_with('_'))?;
    Some(format!("{demangled:#}"))
}

fn cpp(symbol: &str) -> Option<String> {
    // Without the prefix, `f` would be read as the type `float`.
    symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok())?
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

#[cfg(test)]
mod tests {
    use super::demangle;

    #[test]
    fn symbols_read_as_in_the_source() {
        for (symbol, expected) in [
            ("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"),
            ("_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write"),
            ("_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar"),
            ("core::fmt::write::h0123456789abcdef", "core::fmt::write"),
            ("core::fmt::write::h0123456789abcdef (.llvm.77)", "core::fmt::write"),
            ("_$LT$T$u20$as$u20$core..any..Any$GT$::type_id::h0123456789abcdef", "<T as core::any::Any>::type_id"),
            ("<T as core::any::Any>::type_id::h0123456789abcdef", "<T as core::any::Any>::type_id"),
            ("core[0123456789abcdef]::fmt::write", "core::fmt::write"),
            ("_ZNK1W3outEi", "W::out(int) const"),
            ("std::vector<int>::operator[](unsigned long)", "std::vector<int>::operator[](unsigned long)"),
            ("f", "f"),
            ("RNvC1a1b", "RNvC1a1b"),
            ("_Zbroken", "_Zbroken"),
        ] {
            assert_eq!(demangle(symbol), expected);
        }
    }
}
