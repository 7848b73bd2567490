//! A module's declarations, assembled and validated without the bodies.

use std::sync::Arc;

use wasmparser::{FromReader, Parser, Payload, SectionLimited};
use wast::Wat;
use wast::core::{HeapType, InnerTypeKind, ModuleField, ModuleKind, RefType, Type, ValType};
use wast::token::{Index, Span};

use super::declaration::{Declaration, Role};
use super::skeleton::{PartId, Skeleton};
use super::symbols::Symbols;
use super::{Fault, parse_buffer};
use crate::code::FunctionName;
use crate::code::wasm::{Binary, EncodedBody, Module};

/// Each faulty part costs one more pass over the skeleton. Past both limits the whole module is given up.
const MIN_PASSES: usize = 16;
const MAX_BYTES_OF_ALL_PASSES: usize = 8 << 20;

pub struct Context {
    /// One for each field that defines a function, in order.
    pub functions: Vec<DeclaredFunction>,
    /// With empty bodies. There is none after a fatal fault.
    pub module: Option<Arc<Module>>,
    /// A fault that could not be taken out, so that no function can be assembled.
    pub fatal: Option<String>,
    pub(super) symbols: Symbols,
    skeleton: String,
    /// The parts that were taken out, each with its fault at an offset in the part.
    faults: Vec<(PartId, Fault)>,
}

pub struct DeclaredFunction {
    pub index: u32,
    pub name: FunctionName,
    /// An empty body that carries the declarations.
    pub(super) body: Option<EncodedBody>,
}

struct SkeletonFault {
    fault: Fault,
    /// The kind of part to blame if the fault is put on a whole function.
    suspect: Role,
}

impl Context {
    /// Takes one declaration for each field.
    pub fn new(declarations: &[Arc<Declaration>]) -> Self {
        let mut skeleton = Skeleton::new(declarations);
        let mut faults: Vec<(PartId, Fault)> = Vec::new();
        let mut passes_left = MIN_PASSES.max(MAX_BYTES_OF_ALL_PASSES / skeleton.text.len());
        let outcome = loop {
            let is_damaged = |span: Span| {
                faults.iter().any(|&(id, _)| {
                    matches!(skeleton.part(id).role, Role::WholeField | Role::Signature)
                        && skeleton.field_at(span.offset()) == Some(id.field)
                })
            };
            let SkeletonFault { fault, suspect } = match assemble(&skeleton.text, is_damaged) {
                Ok(assembled) => break Ok(assembled),
                Err(failure) => failure,
            };
            let Some((id, offset)) = skeleton.blame(fault.offset, suspect) else { break Err(fault.message) };
            if passes_left == 0 {
                break Err("its declarations have too many errors; fix some of them".to_owned());
            }
            passes_left -= 1;
            if skeleton.demote(id) {
                faults.push((id, Fault { offset, ..fault }));
            }
        };

        let (module, symbols, fatal) = match outcome {
            Ok((module, symbols)) => (Some(Arc::new(module)), symbols, None),
            Err(message) => (None, Symbols::default(), Some(message)),
        };
        let mut context = Self { functions: Vec::new(), module, fatal, symbols, skeleton: skeleton.text, faults };
        context.functions = context.declared_functions(declarations);
        context
    }

    fn declared_functions(&self, declarations: &[Arc<Declaration>]) -> Vec<DeclaredFunction> {
        let names = self.module.as_ref().map_or_else(Arc::default, |module| Arc::clone(&module.names));
        let mut assembled = self.module.iter().flat_map(|module| &module.functions);
        let mut functions = Vec::new();
        for (field, declaration) in declarations.iter().enumerate().filter(|(_, field)| field.defines_function) {
            let function = assembled.next();
            let index = function.map_or(functions.len() as u32, |function| function.index);
            let body = function.and_then(|function| function.body.clone());
            // An `$id` that the skeleton could not take, such as a duplicate, still names its function.
            let is_lost = body.is_none() || self.faults.iter().any(|(id, _)| *id == PartId { field, part: 0 });
            let name = match declaration.parts.first() {
                Some(id) if id.role == Role::Id && is_lost => id.text[1..].into(),
                _ => names.function(index).into(),
            };
            functions.push(DeclaredFunction { index, name, body });
        }
        functions
    }

    pub(super) fn is_whole(&self) -> bool {
        self.faults.is_empty() && self.fatal.is_none()
    }

    /// The module's fields as text, with empty bodies.
    pub(super) fn skeleton_fields(&self) -> &str {
        &self.skeleton["(module".len()..self.skeleton.len() - ")".len()]
    }

    /// The first fault in a field's declaration, at an offset from the field's start, and whether it
    /// leaves a function without its meaning. `declaration` is the field's current one.
    pub fn fault(&self, field: usize, declaration: &Declaration) -> Option<(Fault, bool)> {
        let is_vital = |id: &PartId| matches!(declaration.parts[id.part].role, Role::Signature | Role::BodyType);
        let own = self.faults.iter().filter(|(id, _)| id.field == field);
        let (id, fault) = own.min_by_key(|(id, _)| !is_vital(id))?;
        let part = &declaration.parts[id.part];
        let offset = part.offset + fault.offset.saturating_sub(part.prefix);
        Some((Fault { offset, message: fault.message.clone() }, is_vital(id)))
    }
}

fn assemble(skeleton: &str, is_damaged: impl Fn(Span) -> bool) -> Result<(Module, Symbols), SkeletonFault> {
    let in_text = |fault: Fault| SkeletonFault { fault, suspect: Role::Signature };
    let buffer = parse_buffer(skeleton).map_err(in_text)?;
    let mut wat = wast::parser::parse::<Wat>(&buffer).map_err(|error| in_text(error.into()))?;
    let bytes = Arc::new(wat.encode().map_err(|error| in_text(error.into()))?);
    let Wat::Module(wast::core::Module { kind: ModuleKind::Text(fields), .. }) = &wat else {
        unreachable!("a skeleton is a module of fields")
    };
    let mut binary = Binary::decode(&bytes);
    if let Some(error) = binary.errors.into_iter().next() {
        let field = field_at(&bytes, error.offset as u64, fields);
        let suspect = if matches!(field, Some(ModuleField::Export(_))) { Role::Export } else { Role::Signature };
        let offset = field.map_or(0, place);
        return Err(SkeletonFault { fault: Fault { offset, message: error.message }, suspect });
    }
    Ok((binary.modules.remove(0), Symbols::new(fields, is_damaged)))
}

/// The field from which a byte of the binary came. Each section has its fields' items in their order.
fn field_at<'f, 'a>(bytes: &[u8], offset: u64, fields: &'f [ModuleField<'a>]) -> Option<&'f ModuleField<'a>> {
    fn item_at<'a, T: FromReader<'a>>(section: SectionLimited<'a, T>, offset: u64) -> usize {
        let starts = section.into_iter_with_offsets().map_while(Result::ok);
        starts.take_while(|(start, _)| *start <= offset).count().saturating_sub(1)
    }
    macro_rules! nth {
        ($position:expr, $kind:pat) => {
            fields.iter().filter(|field| matches!(field, $kind)).nth($position)
        };
    }
    let mut payloads = Parser::new(0).parse_all(bytes).map_while(Result::ok);
    let section = payloads.find(|payload| payload.as_section().is_some_and(|(_, range)| range.contains(&offset)));
    match section {
        Some(Payload::TypeSection(items)) => nth!(item_at(items, offset), ModuleField::Type(_) | ModuleField::Rec(_)),
        Some(Payload::ImportSection(items)) => nth!(item_at(items, offset), ModuleField::Import(_)),
        Some(Payload::FunctionSection(items)) => nth!(item_at(items, offset), ModuleField::Func(_)),
        Some(Payload::TableSection(items)) => nth!(item_at(items, offset), ModuleField::Table(_)),
        Some(Payload::MemorySection(items)) => nth!(item_at(items, offset), ModuleField::Memory(_)),
        Some(Payload::TagSection(items)) => nth!(item_at(items, offset), ModuleField::Tag(_)),
        Some(Payload::GlobalSection(items)) => nth!(item_at(items, offset), ModuleField::Global(_)),
        Some(Payload::ExportSection(items)) => nth!(item_at(items, offset), ModuleField::Export(_)),
        Some(Payload::ElementSection(items)) => nth!(item_at(items, offset), ModuleField::Elem(_)),
        Some(Payload::DataSection(items)) => nth!(item_at(items, offset), ModuleField::Data(_)),
        // Also where the parser stopped at a second start section.
        _ => fields.iter().rfind(|field| matches!(field, ModuleField::Start(_))),
    }
}

/// Where a field stands in the skeleton.
fn place(field: &ModuleField) -> usize {
    let span = match field {
        // An implicit type has no place, but the type references in it keep theirs.
        ModuleField::Type(ty) if ty.span.offset() == 0 => largest_reference(ty).unwrap_or(ty.span),
        ModuleField::Type(item) => item.span,
        ModuleField::Rec(item) => item.span,
        ModuleField::Import(item) => item.span,
        ModuleField::Func(item) => item.span,
        ModuleField::Table(item) => item.span,
        ModuleField::Memory(item) => item.span,
        ModuleField::Global(item) => item.span,
        ModuleField::Export(item) => item.span,
        ModuleField::Start(index) => index.span(),
        ModuleField::Elem(item) => item.span,
        ModuleField::Data(item) => item.span,
        ModuleField::Tag(item) => item.span,
        ModuleField::Custom(_) => Span::from_offset(0),
    };
    span.offset()
}

/// The one most likely to be out of bounds.
fn largest_reference(ty: &Type) -> Option<Span> {
    let InnerTypeKind::Func(signature) = &ty.def.kind else { return None };
    let types = signature.params.iter().map(|param| &param.2).chain(&signature.results);
    let references = types.filter_map(|ty| match ty {
        ValType::Ref(RefType { heap: HeapType::Concrete(Index::Num(index, span)), .. }) => Some((*index, *span)),
        _ => None,
    });
    references.max().map(|(_, span)| span)
}
