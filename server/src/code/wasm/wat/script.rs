//! What surrounds the modules' fields: a script's commands, a component's wiring, embedded modules.

use std::sync::Arc;

use wast::{QuoteWat, QuoteWatTest, Wast, WastDirective, Wat};

use super::context::Context;
use super::field::Enclosure;
use super::outline::{Content, ModuleOutline};
use super::patched::Patched;
use super::tokens::Tokens;
use super::unfold::unfold_legacy_try;
use super::{Fault, parse_buffer};
use crate::base::text::Text;
use crate::code::Bytes;
use crate::code::wasm::Binary;

pub enum Embedded {
    Binary(Bytes),
    Quote(Text),
}

/// The content of a `(module binary ...)` or `(module quote ...)`, given its whole text.
pub fn read_embedded(text: &str) -> Result<Embedded, Fault> {
    // Inside a component it starts with `(core module`.
    let core = Tokens::new(text, 0).nth(1).filter(|token| token.text == "core");
    let patched = Patched::new(text, core.map(|core| (core.range(), String::new())).into_iter().collect());
    let read = || {
        let buffer = parse_buffer(&patched.text)?;
        match wast::parser::parse::<Wast>(&buffer)?.directives.first_mut() {
            Some(WastDirective::Module(module) | WastDirective::ModuleDefinition(module)) => Ok(module.to_test()?),
            _ => Err(Fault { offset: 0, message: "expected a module".to_owned() }),
        }
    };
    Ok(match read().map_err(|fault| patched.to_source(fault))? {
        QuoteWatTest::Binary(bytes) => Embedded::Binary(Arc::new(bytes)),
        QuoteWatTest::Text(bytes) => Embedded::Quote(Text::decode(&bytes)),
    })
}

/// The one module of a text, assembled whole.
pub fn assemble_module(text: &str) -> Result<Vec<u8>, Fault> {
    let text = Text::without_mark(text);
    let patched = Patched::new(text, unfold_legacy_try(text, 0..text.len()));
    let buffer = parse_buffer(&patched.text)?;
    let mut modules =
        wast::parser::parse::<Wast>(&buffer)?.directives.into_iter().filter_map(|directive| match directive {
            WastDirective::Module(module) | WastDirective::ModuleDefinition(module) => Some(module),
            _ => None,
        });
    let refusal = |message: &str| Fault { offset: 0, message: message.to_owned() };
    match (modules.next(), modules.next()) {
        (Some(mut only), None) => Ok(only.encode()?),
        (None, _) => Err(refusal("it holds no module")),
        (Some(_), Some(_)) => {
            Err(refusal("it holds several modules, and only a file with one can be run or instrumented"))
        }
    }
}

/// The first fault outside the modules' fields. Each module comes with its context, if it has fields.
pub fn check_script<'a>(
    text: &str,
    modules: impl Iterator<Item = (&'a ModuleOutline, Option<&'a Context>)>,
) -> Option<Fault> {
    let mut checked = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    let mut edits = vec![(0..checked, String::new())];
    let mut modules_are_whole = true;
    for (module, context) in modules.filter(|(module, _)| module.content != Content::Embedded) {
        // A component's wiring depends on what its modules import and export.
        let fields = match (module.enclosure, context) {
            (Enclosure::Component { .. }, Some(context)) if context.is_whole() => context.skeleton_fields(),
            (Enclosure::Component { .. }, _) => {
                modules_are_whole = false;
                ""
            }
            (Enclosure::TopLevel, _) => "",
            (Enclosure::None, _) => "(func)",
        };
        edits.extend(unfold_legacy_try(text, checked..module.range.start));
        edits.push((module.range.clone(), format!(" {fields}{}", if module.closed { "" } else { ")" })));
        checked = module.range.end;
    }
    edits.extend(unfold_legacy_try(text, checked..text.len()));
    let patched = Patched::new(text, edits);
    Tokens::new(&patched.text, 0).next()?;
    check(&patched.text, modules_are_whole).err().map(|fault| patched.to_source(fault))
}

fn check(text: &str, check_wiring: bool) -> Result<(), Fault> {
    let buffer = parse_buffer(text)?;
    for directive in wast::parser::parse::<Wast>(&buffer)?.directives {
        let (WastDirective::Module(module) | WastDirective::ModuleDefinition(module)) = directive else { continue };
        if let (QuoteWat::Wat(Wat::Component(mut component)), true) = (module, check_wiring)
            && matches!(component.kind, wast::component::ComponentKind::Text(_))
            && let Some(error) = Binary::decode(&Arc::new(component.encode()?)).errors.into_iter().next()
        {
            return Err(Fault { offset: component.span.offset(), message: error.message });
        }
    }
    Ok(())
}
