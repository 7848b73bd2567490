//! Cuts down the text of a Rust file. Every line that is left keeps its number.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::analysis::source::text::SourceText;
use crate::language::SourceFunction;
use crate::language::rust_text::{Head, mentions};

/// The foreign function that every stub calls.
pub const MARKER: &str = "irlens_cut_out";

/// It goes at the end of the crate's root. It names no library, so it suits any edition and `no_std`.
pub const STUB_DEFINITION: &str = r#"
#[inline]
fn irlens_stub<T>() -> T {
    unsafe extern "C" {
        fn irlens_cut_out() -> *mut u8;
    }
    unsafe { (irlens_cut_out() as *mut T).read() }
}
"#;

const STUB_BODY: &str = "{crate::irlens_stub()}";

struct Replacement {
    range: Range<usize>,
    text: &'static str,
}

/// `keeps` is asked with positions in the text's outline. All but the `used_tables` are emptied.
pub fn cut(source: &SourceText, keeps: impl Fn(usize) -> bool, used_tables: &FxHashSet<&str>) -> String {
    let text = source.text.as_str();
    let mut replacements = Vec::new();
    let mut passed = 0;
    for (position, function) in source.functions.iter().enumerate() {
        // A function within another shares its fate.
        if function.range.start < passed {
            continue;
        }
        passed = function.range.end;
        let head = Head::of(text, function);
        if keeps(position) || head.needs_body || holds_implementation(source, position) {
            continue;
        }
        // rustc makes no code for an inline function that nothing calls, even if it is public.
        if !head.has_inline_attribute {
            replacements.push(Replacement { range: function.range.start..function.range.start, text: "#[inline]" });
        }
        replacements.push(Replacement { range: function.body_start..function.range.end, text: STUB_BODY });
    }
    let bulk = source.bulk();
    let unused_tables = bulk.tables.iter().filter(|table| !used_tables.contains(table.name.as_str()));
    for range in unused_tables.map(|table| &table.elements).chain(&bulk.comments) {
        replacements.push(Replacement { range: range.clone(), text: "" });
    }
    replace(text, replacements)
}

/// An `impl` within a body counts outside it too, unless it is for a type of that body.
fn holds_implementation(source: &SourceText, position: usize) -> bool {
    let (text, outer) = (source.text.as_str(), &source.functions[position]);
    let is_for_outer_type = |inner: &SourceFunction| {
        let Some(name) = inner.name.rsplit("::").nth(1).filter(|_| inner.self_type != outer.self_type) else {
            return false;
        };
        let words = mentions(text, outer.body_start..outer.range.end);
        !words.windows(2).any(|pair| ["struct", "enum", "union"].contains(&pair[0].name) && pair[1].name == name)
    };
    let mut within = source.functions[position + 1..].iter().take_while(|inner| inner.range.start < outer.range.end);
    within.any(|inner| is_for_outer_type(inner.as_ref()))
}

fn replace(text: &str, mut replacements: Vec<Replacement>) -> String {
    replacements.sort_by_key(|replacement| (replacement.range.start, replacement.range.end));
    let (mut result, mut copied) = (String::new(), 0);
    for Replacement { range, text: new } in replacements {
        result += &text[copied..range.start];
        result += new;
        result.extend(text[range.clone()].matches('\n'));
        copied = range.end;
    }
    result + &text[copied..]
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::base::text::Text;
    use crate::language::{Language, Outliner};

    /// Keeps the functions called `kept` and the tables called `USED`. In `expected`, `STUB` stands for a stub's body.
    fn check(text: &str, expected: &str) {
        let source = SourceText::new(Arc::new(Text::new(text.to_owned())), &mut Outliner::new(Language::Rust));
        let keeps = |position: usize| source.functions[position].name.ends_with("kept");
        assert_eq!(cut(&source, keeps, &FxHashSet::from_iter(["USED"])), expected.replace("STUB", STUB_BODY));
    }

    fn check_whole(text: &str) {
        check(text, text);
    }

    #[test]
    fn stubs_leave_every_line_in_place() {
        check("pub fn a() {\r\n b();\r\n}\r\nfn kept() {}", "#[inline]pub fn a() STUB\n\n\r\nfn kept() {}");
        check("impl T { #[inline(never)] fn a() { \"}\" } }", "impl T { #[inline(never)] fn a() STUB }");
        check("async fn a(x: impl Copy) -> u8 { fn b() {} 1 }", "#[inline]async fn a(x: impl Copy) -> u8 STUB");
        check("fn a() { struct L; impl L { fn b() {} } }", "#[inline]fn a() STUB");
    }

    #[test]
    fn a_body_stays_if_other_code_depends_on_it() {
        check_whole("pub const fn a() -> u8 { 1 }");
        check_whole("fn a() -> Option<impl Copy> { Some(1) }");
        check_whole("fn a() { impl Outer { fn b() {} } }");
        check_whole("fn kept() { fn inner() { 1; } }");
        check_whole("macro_rules! make { () => { fn a() { 1; } } }");
    }

    #[test]
    fn long_slices_that_nothing_names_are_emptied() {
        let table = |head: &str| format!("{head} = &[\n{}];", "(1, 2), ".repeat(9));
        check(&table("pub const A: &'static [(u8, u8)]"), "pub const A: &'static [(u8, u8)] = &[\n];");
        check(&table("static A: &[(u8, u8)]"), "static A: &[(u8, u8)] = &[\n];");
        check_whole(&table("const USED: &[(u8, u8)]"));
        check_whole(&table("const A: &[(u8, u8); 9]"));
    }

    #[test]
    fn a_run_of_comments_keeps_its_first_line() {
        check("/// One.\n/// Two.\nstruct A;", "/// One.\n\nstruct A;");
        check_whole("const A: &str = \"\n// One.\n// Two.\n\";");
        check_whole("/* // One.\n*/ struct A;");
    }
}
