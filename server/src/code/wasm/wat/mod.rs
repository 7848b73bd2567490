//! WebAssembly text to function bodies, one function at a time.
//!
//! `wast` assembles only whole modules and stops at the first error. So the text is first cut into
//! fields (`outline`). All that the fields declare is assembled once, with empty bodies (`context`).
//! Each body is then assembled on its own against that context (`assemble`). An edit inside a body
//! costs that body, and an error in it costs nothing else.
//!
//! A declaration with an error is replaced by a placeholder that keeps its index. The context is built again only when
//! a declaration or a function's header changes, and a body then only if something that it looked up differs. Nothing
//! on the path of a keystroke may copy or scan the whole text, as `Text::as_str` would.

mod assemble;
mod context;
mod declaration;
mod field;
mod outline;
mod patched;
mod resolve;
mod script;
mod skeleton;
mod symbols;
mod tokens;
mod unfold;

pub use assemble::{Assembled, Failure, assemble, operator_offsets};
pub use context::{Context, DeclaredFunction};
pub use declaration::Declaration;
pub use field::{Balance, Field, FieldKind};
pub use outline::{Content, ModuleOutline, Outline, Reread};
pub use script::{Embedded, assemble_module, check_script, read_embedded};
pub use tokens::token_at;

use wast::lexer::{LexError, Lexer};
use wast::parser::ParseBuffer;

/// Something wrong with a text, at an offset from the start of that text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub offset: usize,
    pub message: String,
}

impl From<wast::Error> for Fault {
    fn from(error: wast::Error) -> Self {
        let message = match error.lex_error() {
            Some(LexError::InvalidStringElement('\n' | '\r')) => "this string is not closed on its line".to_owned(),
            _ => error.message(),
        };
        Self { offset: error.span().offset(), message }
    }
}

fn lexer(text: &str) -> Lexer<'_> {
    let mut lexer = Lexer::new(text);
    // Direction marks in names and comments are valid, and in the specification's tests.
    lexer.allow_confusing_unicode(true);
    lexer
}

fn parse_buffer(text: &str) -> Result<ParseBuffer<'_>, Fault> {
    Ok(ParseBuffer::new_with_lexer(lexer(text))?)
}
