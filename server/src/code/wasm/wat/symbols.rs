//! All that assembling a body may need to know of its module, as one table of questions and answers.
//!
//! A body remembers the answers that it was given. While they hold, it need not be assembled again.

use rustc_hash::{FxHashMap, FxHashSet};
use wast::core::{FunctionType, InnerTypeKind, ItemKind, ModuleField, Type};
use wast::token::{Id, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Type,
    Func,
    Table,
    Memory,
    Global,
    Tag,
    Elem,
    Data,
    /// The fields of the struct type at this index.
    FieldOf(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    /// The index of an `$id`.
    Named(Space, String),
    /// The type that a signature written out stands for.
    TypeWith(wasm_encoder::FuncType),
    /// Has an answer if the type at this index has this signature.
    TypeIs(u32, wasm_encoder::FuncType),
    ParamCount(u32),
}

#[derive(Default)]
pub struct Symbols {
    answers: FxHashMap<Query, u32>,
    /// What was declared by a field with a fault, and so may not be what its author means.
    damaged: FxHashSet<(Space, u32)>,
    sizes: FxHashMap<Space, u32>,
}

impl Symbols {
    /// Takes fields that `wast` has resolved, so inline imports and implicit types have become fields too.
    pub fn new(fields: &[ModuleField], is_damaged: impl Fn(Span) -> bool) -> Self {
        let mut symbols = Self::default();
        for field in fields {
            let mut add = |space, id, span| symbols.add(space, id, is_damaged(span));
            match field {
                ModuleField::Type(ty) => symbols.add_type(ty, true, is_damaged(ty.span)),
                ModuleField::Rec(group) => {
                    group.types.iter().for_each(|ty| symbols.add_type(ty, false, is_damaged(ty.span)));
                }
                ModuleField::Import(imports) => {
                    for item in imports.item_sigs() {
                        let space = match item.kind {
                            ItemKind::Func(_) | ItemKind::FuncExact(_) => Space::Func,
                            ItemKind::Table(_) => Space::Table,
                            ItemKind::Memory(_) => Space::Memory,
                            ItemKind::Global(_) => Space::Global,
                            ItemKind::Tag(_) => Space::Tag,
                        };
                        add(space, item.id, imports.span);
                    }
                }
                ModuleField::Func(item) => _ = add(Space::Func, item.id, item.span),
                ModuleField::Table(item) => _ = add(Space::Table, item.id, item.span),
                ModuleField::Memory(item) => _ = add(Space::Memory, item.id, item.span),
                ModuleField::Global(item) => _ = add(Space::Global, item.id, item.span),
                ModuleField::Tag(item) => _ = add(Space::Tag, item.id, item.span),
                ModuleField::Elem(item) => _ = add(Space::Elem, item.id, item.span),
                ModuleField::Data(item) => _ = add(Space::Data, item.id, item.span),
                ModuleField::Export(_) | ModuleField::Start(_) | ModuleField::Custom(_) => {}
            }
        }
        symbols
    }

    pub fn answer(&self, query: &Query) -> Option<u32> {
        self.answers.get(query).copied()
    }

    pub fn is_damaged(&self, space: Space, index: u32) -> bool {
        !self.damaged.is_empty() && self.damaged.contains(&(space, index))
    }

    fn add(&mut self, space: Space, id: Option<Id>, damaged: bool) -> u32 {
        let size = self.sizes.entry(space).or_default();
        let index = std::mem::replace(size, *size + 1);
        // `wast` names what has no name `gensym`, with a number that only its equality sees.
        if let Some(id) = id.filter(|id| *id == Id::new(id.name(), id.span())) {
            self.answers.insert(Query::Named(space, id.name().to_owned()), index);
        }
        if damaged {
            self.damaged.insert((space, index));
        }
        index
    }

    fn add_type(&mut self, ty: &Type, stands_alone: bool, damaged: bool) {
        let index = self.add(Space::Type, ty.id, damaged);
        match &ty.def.kind {
            InnerTypeKind::Func(signature) => {
                self.answers.insert(Query::ParamCount(index), signature.params.len() as u32);
                self.answers.insert(Query::TypeIs(index, encoded(signature)), index);
                if stands_alone && !ty.def.shared && ty.def.parents.is_empty() && ty.def.final_type != Some(false) {
                    self.answers.entry(Query::TypeWith(encoded(signature))).or_insert(index);
                }
            }
            InnerTypeKind::Struct(record) => {
                record.fields.iter().for_each(|field| _ = self.add(Space::FieldOf(index), field.id, false));
            }
            InnerTypeKind::Array(_) | InnerTypeKind::Cont(_) => {}
        }
    }
}

/// Its type references must be numbers by now.
pub fn encoded(signature: &FunctionType) -> wasm_encoder::FuncType {
    signature.into()
}

impl Space {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Type => "type",
            Self::Func => "function",
            Self::Table => "table",
            Self::Memory => "memory",
            Self::Global => "global",
            Self::Tag => "tag",
            Self::Elem => "element segment",
            Self::Data => "data segment",
            Self::FieldOf(_) => "field",
        }
    }
}
