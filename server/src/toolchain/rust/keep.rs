//! Making rustc emit the functions that it would inline, leave to other crates, or drop.
//!
//! Each function that is not generic gets a `#[used]` static that points to it. The static goes
//! inside the function's body, on the line of its opening brace: there it shares the function's
//! `cfg` attributes and scope, and no line moves. Unlike `-Clink-dead-code`, this leaves the
//! optimiser's treatment of library code alone.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};

use super::syntax;

/// A static, and the place for it.
pub struct Keeper {
    /// 1-based.
    pub line: u32,
    offset: usize,
    path: String,
}

/// How a static holds a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pin {
    /// A library then exports the function.
    Exporting,
    /// The static holds a helper that returns the address. rustc exports that helper, and does not look into it.
    Hiding,
}

/// The keepers for each text. One that cannot be parsed has none.
pub fn find_all(texts: Vec<&str>) -> Vec<Vec<Keeper>> {
    syntax::examine_all(&texts, find)
}

/// `keepers` are in the order of the text.
pub fn insert<'a>(text: &str, keepers: impl Iterator<Item = (&'a Keeper, Pin)>) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for (Keeper { offset, path, .. }, pin) in keepers {
        result += &text[copied..*offset];
        result += &match pin {
            Pin::Exporting => format!("#[used] static mut IRLENS_KEEP: *const () = {path} as *const ();"),
            Pin::Hiding => format!(
                "#[used] static IRLENS_KEEP: fn() -> *const () = irlens_address; \
                 #[inline(never)] fn irlens_address() -> *const () {{ {path} as *const () }}"
            ),
        };
        copied = *offset;
    }
    result + &text[copied..]
}

fn find(text: &str, file: &syn::File) -> Vec<Keeper> {
    let mark = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    let skipped = mark + file.shebang.as_ref().map_or(0, String::len);
    let mut finder = Finder { keepers: Vec::new(), skipped, is_in_block: false };
    finder.visit_file(file);
    finder.keepers.sort_by_key(|keeper| keeper.offset);
    finder.keepers
}

struct Finder {
    keepers: Vec<Keeper>,
    /// The bytes before the first that the parser counts.
    skipped: usize,
    is_in_block: bool,
}

impl Finder {
    fn keep(&mut self, owner: &str, signature: &syn::Signature, attributes: &[syn::Attribute], body: &syn::Block) {
        let takes_impl_trait = words(signature.inputs.to_token_stream(), "").split(' ').any(|word| word == "impl");
        if is_generic(&signature.generics) || takes_impl_trait {
            return;
        }
        let last_inner = attributes.iter().rfind(|attribute| matches!(attribute.style, syn::AttrStyle::Inner(_)));
        let before = last_inner.map_or(body.brace_token.span.open(), |attribute| attribute.bracket_token.span.close());
        let offset = self.skipped + before.byte_range().end;
        // An inner doc comment runs to the end of its line, and has no bracket to follow.
        if last_inner.is_none_or(|attribute| !attribute.path().is_ident("doc")) {
            self.keepers.push(Keeper {
                line: before.end().line as u32,
                offset,
                path: format!("{owner}{}", signature.ident),
            });
        }
    }
}

impl<'ast> Visit<'ast> for Finder {
    fn visit_item_fn(&mut self, function: &'ast syn::ItemFn) {
        // `self::` gets past a parameter of the same name, but does not reach into a block.
        let owner = if self.is_in_block { "" } else { "self::" };
        self.keep(owner, &function.sig, &function.attrs, &function.block);
        visit::visit_item_fn(self, function);
    }

    fn visit_item_impl(&mut self, block: &'ast syn::ItemImpl) {
        let own_type = words(block.self_ty.to_token_stream(), "");
        let of_trait = block.trait_.as_ref().map(|(path, _)| path);
        // Nothing may name a destructor.
        let is_drop = of_trait.and_then(|path| path.segments.last()).is_some_and(|last| last.ident == "Drop");
        if !is_generic(&block.generics) && !is_drop {
            let owner = match of_trait {
                Some(path) => format!("<{own_type} as {}>::", words(path.to_token_stream(), &own_type)),
                None => format!("<{own_type}>::"),
            };
            for item in &block.items {
                if let syn::ImplItem::Fn(method) = item {
                    self.keep(&owner, &method.sig, &method.attrs, &method.block);
                }
            }
        }
        visit::visit_item_impl(self, block);
    }

    fn visit_item_mod(&mut self, module: &'ast syn::ItemMod) {
        let outer = std::mem::replace(&mut self.is_in_block, false);
        visit::visit_item_mod(self, module);
        self.is_in_block = outer;
    }

    fn visit_block(&mut self, block: &'ast syn::Block) {
        let outer = std::mem::replace(&mut self.is_in_block, true);
        visit::visit_block(self, block);
        self.is_in_block = outer;
    }
}

fn is_generic(generics: &syn::Generics) -> bool {
    generics.params.iter().any(|parameter| !matches!(parameter, syn::GenericParam::Lifetime(_)))
}

/// Prints tokens on one line for use in a static, which sees neither `Self` nor outer lifetimes.
fn words(tokens: TokenStream, own_type: &str) -> String {
    let mut text = String::new();
    for token in tokens {
        match token {
            TokenTree::Ident(_) if text.ends_with('\'') => text += "static ",
            TokenTree::Ident(name) if name == "Self" => text += &format!("{own_type} "),
            TokenTree::Punct(mark) if mark.spacing() == proc_macro2::Spacing::Joint => text.push(mark.as_char()),
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Bracket => ('[', ']'),
                    Delimiter::Brace => ('{', '}'),
                    Delimiter::Parenthesis | Delimiter::None => ('(', ')'),
                };
                text += &format!("{open} {} {close} ", words(group.stream(), own_type));
            }
            other => text += &format!("{other} "),
        }
    }
    text.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::syntax::MAX_OPEN_BRACKETS;
    use super::*;

    /// `«PATH»` marks where a keeper is expected.
    fn check(marked: &str) {
        let plain: String = marked.split(['«', '»']).step_by(2).collect();
        let expected =
            marked.replace('«', "#[used] static mut IRLENS_KEEP: *const () = ").replace('»', " as *const ();");
        let keepers = find_all(vec![&plain]).swap_remove(0);
        assert_eq!(insert(&plain, keepers.iter().map(|keeper| (keeper, Pin::Exporting))), expected);
    }

    #[test]
    fn functions_that_can_be_named_are_kept() {
        check("\u{feff}/* é */ fn a() {«self::a» fn b() {«b»} }\r\nmod m { fn c<'a>(c: &'a u8) {«self::c»} }");
        check("#!/bin/run\nfn a() { #![allow(unused)]«self::a» }");
        check("impl<'a> P<'a> { fn a(&self) {«<P < 'static >>::a»} fn b<T>() {} }");
        check("impl Add<Self> for P { fn add(self, _: P) {«<P as Add < P >>::add»} }");
    }

    #[test]
    fn no_nesting_overflows_the_stack() {
        let nested = |depth| format!("fn f() {{ {}1{}; }}", "(".repeat(depth), ")".repeat(depth));
        let found = find_all(vec![&nested(MAX_OPEN_BRACKETS - 1), &nested(500_000)]);
        assert_eq!([found[0].len(), found[1].len()], [1, 0]);
    }

    #[test]
    fn the_others_are_left_alone() {
        check("fn a<T>() {} fn b(x: &[impl Copy]) {} impl<T> P<T> { fn c() {} }");
        check("impl Drop for P { fn drop(&mut self) {} } trait T { fn d() {} }");
        check("fn broken( {");
    }
}
