//! Assembles and validates one function against its module's context.

use std::sync::Arc;

use wasmparser::{Parser, Payload};
use wast::Wat;
use wast::core::{Func, FuncKind, Module, ModuleField, ModuleKind};
use wast::token::Span;

use super::context::{Context, DeclaredFunction};
use super::field::Balance;
use super::patched::Patched;
use super::resolve::Resolver;
use super::symbols::Query;
use super::unfold::unfold_legacy_try;
use super::{Fault, parse_buffer};
use crate::code::Bytes;
use crate::code::wasm::{BinaryError, EncodedBody, Opcode, ValidBody};

/// A body's encoding, and what it rests on.
pub struct Assembled {
    code: Bytes,
    answers: Vec<(Query, u32)>,
}

/// Why a function has no body.
#[derive(Clone)]
pub enum Failure {
    /// At an offset from the function's start.
    Own(Fault),
    /// It cannot be judged until a fault elsewhere in the module is mended.
    Declarations,
}

impl Assembled {
    /// The body in another context, if its encoding is the same there and valid.
    pub fn reuse(&self, context: &Context, function: &DeclaredFunction) -> Option<ValidBody> {
        let holds = self.answers.iter().all(|(query, answer)| context.symbols.answer(query) == Some(*answer));
        function.body.as_ref().filter(|_| holds)?.with_code(&self.code).validate().ok()
    }
}

/// `text` is the function's own.
pub fn assemble(
    text: &str,
    balance: Balance,
    context: &Context,
    function: &DeclaredFunction,
) -> Result<(Assembled, ValidBody), Failure> {
    let patched = Patched::new(text, unfold_legacy_try(text, 0..text.len()));
    assemble_unfolded(&patched.text, context, function).map_err(|failure| match failure {
        Failure::Own(fault) => Failure::Own(explain(patched.to_source(fault), text, balance)),
        Failure::Declarations => failure,
    })
}

/// Where each operator stands in a function's own text, in the order of the encoding and less the last `end`.
pub fn operator_offsets(text: &str) -> Option<Vec<usize>> {
    let patched = Patched::new(text, unfold_legacy_try(text, 0..text.len()));
    let mut buffer = parse_buffer(&patched.text).ok()?;
    buffer.track_instr_spans(true);
    let wat = wast::parser::parse::<Wat>(&buffer).ok()?;
    let Wat::Module(Module { kind: ModuleKind::Text(fields), .. }) = &wat else { return None };
    let ModuleField::Func(Func { kind: FuncKind::Inline { expression, .. }, .. }) = fields.first()? else {
        return None;
    };
    Some(expression.instr_spans.as_ref()?.iter().map(|span| patched.source_offset(span.offset())).collect())
}

fn assemble_unfolded(
    text: &str,
    context: &Context,
    function: &DeclaredFunction,
) -> Result<(Assembled, ValidBody), Failure> {
    let mut buffer = parse_buffer(text).map_err(Failure::Own)?;
    buffer.track_instr_spans(true);
    let mut wat = wast::parser::parse::<Wat>(&buffer).map_err(|error| Failure::Own(error.into()))?;
    let Wat::Module(Module { kind: ModuleKind::Text(fields), .. }) = &mut wat else {
        return Err(Failure::Declarations);
    };
    let (Some(ModuleField::Func(func)), Some(declared)) = (fields.first_mut(), &function.body) else {
        return Err(Failure::Declarations);
    };
    let FuncKind::Inline { locals, expression } = &mut func.kind else { return Err(Failure::Declarations) };

    let mut resolver = Resolver::new(&context.symbols);
    let resolved = resolver.header(&mut func.ty).and_then(|()| resolver.body(locals, expression));
    resolved.map_err(Failure::Own)?;
    let (keyword, spans) = (func.span, expression.instr_spans.take().unwrap_or_default());
    let code = only_body(&wat.encode().map_err(|error| Failure::Own(error.into()))?);

    let body = declared.with_code(&code);
    match body.clone().validate() {
        Ok(valid) => Ok((Assembled { code, answers: resolver.answers.into_iter().collect() }, valid)),
        Err(_) if resolver.uses_damaged => Err(Failure::Declarations),
        Err(error) => Err(Failure::Own(locate(error, &body, &spans, keyword, text))),
    }
}

fn only_body(module: &[u8]) -> Bytes {
    let body = Parser::new(0).parse_all(module).find_map(|payload| match payload {
        Ok(Payload::CodeSectionEntry(body)) => Some(body.as_bytes().to_vec()),
        _ => None,
    });
    Arc::new(body.expect("the module was assembled from one function"))
}

/// Finds the instruction that validation stopped at. The function's own `end` is its last parenthesis.
fn locate(error: BinaryError, body: &EncodedBody, spans: &[Span], keyword: Span, text: &str) -> Fault {
    let at = |offset| Fault { offset, message: error.message.clone() };
    let Some(operators) =
        body.reader().get_operators_reader().ok().filter(|reader| reader.original_position() <= error.offset as u64)
    else {
        return at(keyword.offset());
    };
    let mut open = Vec::new();
    for ((operator, start), span) in operators.into_iter_with_offsets().map_while(Result::ok).zip(spans) {
        if start >= error.offset as u64 {
            return at(span.offset());
        }
        match Opcode::of(&operator) {
            Opcode::End | Opcode::Delegate => _ = open.pop(),
            opcode => open.extend(opcode.opens_construct().then_some(span.offset())),
        }
    }
    // A construct that is left open takes the function's `end`, and only there does anything seem wrong.
    open.pop().map_or_else(
        || at(text.len() - 1),
        |offset| Fault { offset, message: "missing `end`: this is not closed".to_owned() },
    )
}

/// Names the parenthesis at fault, where `wast` only says what it expected next.
fn explain(fault: Fault, text: &str, balance: Balance) -> Fault {
    match balance {
        Balance::Unclosed(_) if fault.offset >= text.len() => Fault {
            offset: text.floor_char_boundary(text.len() - 1),
            message: "missing `)`: the function is not closed".to_owned(),
        },
        Balance::ClosedEarly(offset) if fault.offset > offset => {
            let message = "this `)` closes the function, but its text goes on: a `)` too many, or a `(` missing";
            Fault { offset, message: message.to_owned() }
        }
        _ if text[super::token_at(text, fault.offset)].starts_with("tuple") => {
            Fault { message: "tuples are Binaryen's own syntax; measure the binary instead".to_owned(), ..fault }
        }
        _ if fault.message == "unknown operator or unexpected token" => {
            let token = &text[super::token_at(text, fault.offset)];
            Fault { message: format!("unknown instruction `{token}`"), ..fault }
        }
        _ => fault,
    }
}
