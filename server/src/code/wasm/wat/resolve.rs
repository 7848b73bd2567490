//! Turns a body's references to its module into numbers. Locals and labels are left to `wast`.

use rustc_hash::FxHashMap;
use wast::core::{BlockType, Expression, FunctionType, HeapType, Instruction, Local, MemArgTarget, TypeUse, ValType};
use wast::token::{Index, Span};

use super::Fault;
use super::symbols::{Query, Space, Symbols, encoded};

pub struct Resolver<'s> {
    symbols: &'s Symbols,
    /// What it asked of the module, with the answers.
    pub answers: FxHashMap<Query, u32>,
    /// Whether the body uses something whose declaration has a fault.
    pub uses_damaged: bool,
    /// The instruction at hand.
    span: Span,
}

type Result<T = ()> = std::result::Result<T, Fault>;

impl<'s> Resolver<'s> {
    pub fn new(symbols: &'s Symbols) -> Self {
        Self { symbols, answers: FxHashMap::default(), uses_damaged: false, span: Span::from_offset(0) }
    }

    /// Leaves the function with a signature that needs no module: of the header, a body's encoding
    /// depends only on the parameters' number and names.
    pub fn header<'a>(&mut self, ty: &mut TypeUse<'a, FunctionType<'a>>) -> Result {
        let mut params = ty.inline.take().map(|signature| signature.params);
        if let Some(mut index) = ty.index.take() {
            let type_index = self.index(&mut index, Space::Type)?;
            if params.is_none() {
                let count = self.ask(Query::ParamCount(type_index), index.span(), || {
                    format!("type {type_index} is not a function type")
                })?;
                params = Some(vec![(None, None, ValType::I32); count as usize].into());
            }
        }
        let mut params = params.unwrap_or_default();
        params.iter_mut().for_each(|param| param.2 = ValType::I32);
        ty.inline = Some(FunctionType { params, results: Box::default() });
        Ok(())
    }

    pub fn body(&mut self, locals: &mut [Local], expression: &mut Expression) -> Result {
        locals.iter_mut().try_for_each(|local| self.value_type(&mut local.ty))?;
        for (instruction, &span) in expression.instrs.iter_mut().zip(expression.instr_spans.iter().flatten()) {
            self.span = span;
            self.instruction(instruction)?;
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: &mut Instruction) -> Result {
        use Instruction as I;
        use Space::{Data, Elem, Func, Global, Memory, Table, Tag, Type};

        if let Some(MemArgTarget::Memory(memory)) = instruction.memarg_mut().map(|memarg| &mut memarg.target) {
            return self.all([(memory, Memory)]);
        }
        match instruction {
            I::call(index) | I::return_call(index) | I::ref_func(index) => self.all([(index, Func)]),
            I::global_get(index) | I::global_set(index) => self.all([(index, Global)]),
            I::throw(index) | I::catch(index) => self.all([(index, Tag)]),
            I::data_drop(index) => self.all([(index, Data)]),
            I::elem_drop(index) => self.all([(index, Elem)]),
            I::memory_size(it) | I::memory_grow(it) | I::memory_fill(it) => self.all([(&mut it.mem, Memory)]),
            I::memory_copy(it) => self.all([(&mut it.dst, Memory), (&mut it.src, Memory)]),
            I::memory_init(it) => self.all([(&mut it.mem, Memory), (&mut it.data, Data)]),
            I::table_get(it) | I::table_set(it) | I::table_size(it) | I::table_grow(it) | I::table_fill(it) => {
                self.all([(&mut it.dst, Table)])
            }
            I::table_copy(it) => self.all([(&mut it.dst, Table), (&mut it.src, Table)]),
            I::table_init(it) => self.all([(&mut it.table, Table), (&mut it.elem, Elem)]),

            I::block(it) | I::loop_(it) | I::if_(it) | I::try_(it) => self.block_type(it),
            I::try_table(it) => {
                let mut tags = it.catches.iter_mut().filter_map(|catch| catch.kind.tag_index_mut());
                tags.try_for_each(|tag| self.all([(tag, Tag)]))?;
                self.block_type(&mut it.block)
            }
            I::call_indirect(it) | I::return_call_indirect(it) => {
                self.all([(&mut it.table, Table)])?;
                self.type_use(&mut it.ty)
            }
            I::select(it) => it.tys.iter_mut().flatten().try_for_each(|ty| self.value_type(ty)),
            I::ref_null(heap) => self.heap_type(heap),
            I::ref_test(it) => self.heap_type(&mut it.r#type.heap),
            I::ref_cast(it) => self.heap_type(&mut it.r#type.heap),
            I::br_on_cast(it) => self.heap_type(&mut it.from_type.heap).and(self.heap_type(&mut it.to_type.heap)),
            I::br_on_cast_fail(it) => self.heap_type(&mut it.from_type.heap).and(self.heap_type(&mut it.to_type.heap)),

            I::call_ref(index)
            | I::return_call_ref(index)
            | I::struct_new(index)
            | I::struct_new_default(index)
            | I::array_new(index)
            | I::array_new_default(index)
            | I::array_get(index)
            | I::array_get_s(index)
            | I::array_get_u(index)
            | I::array_set(index) => self.all([(index, Type)]),
            I::struct_get(it) | I::struct_get_s(it) | I::struct_get_u(it) | I::struct_set(it) => {
                let record = self.index(&mut it.r#struct, Type)?;
                self.all([(&mut it.field, Space::FieldOf(record))])
            }
            I::array_new_fixed(it) => self.all([(&mut it.array, Type)]),
            I::array_fill(it) => self.all([(&mut it.array, Type)]),
            I::array_copy(it) => self.all([(&mut it.dest_array, Type), (&mut it.src_array, Type)]),
            I::array_new_data(it) => self.all([(&mut it.array, Type), (&mut it.data_idx, Data)]),
            I::array_new_elem(it) => self.all([(&mut it.array, Type), (&mut it.elem_idx, Elem)]),
            I::array_init_data(it) => self.all([(&mut it.array, Type), (&mut it.segment, Data)]),
            I::array_init_elem(it) => self.all([(&mut it.array, Type), (&mut it.segment, Elem)]),
            _ => Ok(()),
        }
    }

    fn block_type(&mut self, block: &mut BlockType) -> Result {
        match (&block.ty.index, &mut block.ty.inline) {
            (None, None) => Ok(()),
            // The short form, which needs no type.
            (None, Some(signature)) if signature.params.is_empty() && signature.results.len() <= 1 => {
                self.signature(signature)
            }
            _ => self.type_use(&mut block.ty),
        }
    }

    fn type_use<'a>(&mut self, ty: &mut TypeUse<'a, FunctionType<'a>>) -> Result {
        let mut signature = ty.inline.take();
        signature.iter_mut().try_for_each(|signature| self.signature(signature))?;
        let Some(index) = &mut ty.index else {
            let query = Query::TypeWith(encoded(&signature.unwrap_or_default()));
            let index = self.ask(query, self.span, || "this signature is not valid".to_owned())?;
            ty.index = Some(Index::Num(index, self.span));
            return Ok(());
        };
        let type_index = self.index(index, Space::Type)?;
        if let Some(signature) = signature {
            let query = Query::TypeIs(type_index, encoded(&signature));
            self.ask(query, index.span(), || "the signature written out does not match this type".to_owned())?;
        }
        Ok(())
    }

    fn signature(&mut self, signature: &mut FunctionType) -> Result {
        let params = signature.params.iter_mut().map(|param| &mut param.2);
        params.chain(&mut signature.results).try_for_each(|ty| self.value_type(ty))
    }

    fn value_type(&mut self, ty: &mut ValType) -> Result {
        if let ValType::Ref(reference) = ty { self.heap_type(&mut reference.heap) } else { Ok(()) }
    }

    fn heap_type(&mut self, ty: &mut HeapType) -> Result {
        match ty {
            HeapType::Concrete(index) | HeapType::Exact(index) => self.all([(index, Space::Type)]),
            HeapType::Abstract { .. } => Ok(()),
        }
    }

    fn all<const N: usize>(&mut self, indices: [(&mut Index, Space); N]) -> Result {
        indices.into_iter().try_for_each(|(index, space)| self.index(index, space).map(drop))
    }

    fn index(&mut self, index: &mut Index, space: Space) -> Result<u32> {
        let number = match *index {
            Index::Num(number, _) => number,
            Index::Id(id) => {
                let query = Query::Named(space, id.name().to_owned());
                self.ask(query, id.span(), || format!("unknown {} `${}`", space.noun(), id.name()))?
            }
        };
        *index = Index::Num(number, index.span());
        self.uses_damaged |= self.symbols.is_damaged(space, number);
        Ok(number)
    }

    fn ask(&mut self, query: Query, span: Span, message: impl FnOnce() -> String) -> Result<u32> {
        let answer = self.symbols.answer(&query).ok_or_else(|| Fault { offset: span.offset(), message: message() })?;
        self.answers.insert(query, answer);
        Ok(answer)
    }
}
