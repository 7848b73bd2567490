//! Rewrites a valid body into the part of WebAssembly that waffle lifts correctly.
//!
//! - Scalar arithmetic stays. Any other inst becomes a call to a stub, whose type the validator supplies.
//! - Every reference becomes a `funcref`, so that it is still told from a number.
//! - Unreachable code is left out.
//! - A `try` becomes blocks, and each place that may throw gets a branch to every enclosing handler.

use std::ops::Range;

use rustc_hash::FxHashMap;
use waffle::{SignatureData, Type};
use wasmparser::{BlockType, Catch, FuncValidator, Operator, ValType, ValidatorResources, WasmModuleResources};

use super::Unavailable;
use super::emit::{Emitter, Lowered, Origin};
use crate::code::wasm::{Opcode, Role, ValidBody};

const VALID: &str = "the body was validated";

pub fn lower(body: &ValidBody) -> Result<Lowered<'_>, Unavailable> {
    let mut validator = body.validator();
    let mut reader = body.reader().get_binary_reader();
    validator.read_locals(&mut reader).expect(VALID);
    let mut operators = wasmparser::OperatorsReader::new(reader);

    let mut lowering = Lowering::new(body, validator);
    while !operators.eof() {
        let (operator, start) = operators.read_with_offset().expect(VALID);
        lowering.operator(operator, start, operators.original_position())?;
    }
    Ok(lowering.out.finish())
}

struct Lowering<'a> {
    body: &'a ValidBody,
    body_start: u64,
    validator: FuncValidator<&'a ValidatorResources>,
    out: Emitter<'a>,
    frames: Vec<Frame>,
    /// The catch clauses of every `try` whose body is open.
    handlers: Vec<Handler>,
    /// The tags that each legacy `try` catches, by its offset. Found when the first is met.
    legacy_catches: Option<FxHashMap<u64, Vec<Option<u32>>>>,
    /// Holds the reference that a `br_on_*` tests and also passes on.
    scratch: u32,
    reachable: bool,
    /// How many open constructs began in unreachable code.
    dead_depth: u32,
}

struct Frame {
    label: usize,
    is_loop: bool,
    /// Whether its end is reachable other than by falling out of its last arm.
    end_reached: bool,
    outer_handlers: usize,
    is_if_without_else: bool,
}

struct Handler {
    label: usize,
    payload: Vec<Type>,
}

impl<'a> Lowering<'a> {
    fn new(body: &'a ValidBody, validator: FuncValidator<&'a ValidatorResources>) -> Self {
        let signature = signature(body.func_type().params(), body.func_type().results());
        let scratch = validator.len_locals();
        let declared = signature.params.len() as u32..scratch;
        let mut locals: Vec<Type> =
            declared.clone().map(|index| lower_type(validator.get_local_type(index).expect(VALID))).collect();
        locals.push(Type::FuncRef);

        let mut out = Emitter::new(&signature, &locals, body.size());
        // waffle can make up a zero for an unset local, but not a null.
        for (index, _) in declared.zip(&locals).filter(|(_, ty)| **ty == Type::FuncRef) {
            out.stub(Origin::Null, &SignatureData { params: Vec::new(), returns: vec![Type::FuncRef] });
            out.plain().local_set(index);
        }
        let mut lowering = Self {
            body,
            body_start: body.reader().range().start,
            validator,
            out,
            frames: Vec::new(),
            handlers: Vec::new(),
            legacy_catches: None,
            scratch,
            reachable: true,
            dead_depth: 0,
        };
        lowering.push_frame();
        lowering
    }

    fn operator(&mut self, operator: Operator<'a>, start: u64, end: u64) -> Result<(), Unavailable> {
        let opcode = Opcode::of(&operator);
        let bytes = (start - self.body_start) as u32..(end - self.body_start) as u32;
        if !self.reachable && opcode.skip_unreachable(&mut self.dead_depth) {
            self.validator.op(start, &operator).expect(VALID);
        } else if opcode.role() == Role::Free {
            self.validator.op(start, &operator).expect(VALID);
            use Opcode::{Br, BrIf, BrTable, If, Return, Unreachable};
            if matches!(opcode, Br | BrIf | BrTable | If | Return | Unreachable) {
                self.out.place_terminator(bytes.start);
            }
            self.structure(&operator, start);
        } else if is_native(opcode) {
            self.validator.op(start, &operator).expect(VALID);
            self.out.native(Origin::Operator(operator, bytes), self.body.encoded(start as usize..end as usize));
        } else {
            self.stand_in(opcode, operator, start, bytes);
        }
        self.out.check_limits()
    }

    fn stand_in(&mut self, opcode: Opcode, operator: Operator<'a>, offset: u64, bytes: Range<u32>) {
        if let Operator::BrOnNull { relative_depth }
        | Operator::BrOnNonNull { relative_depth }
        | Operator::BrOnCast { relative_depth, .. }
        | Operator::BrOnCastFail { relative_depth, .. } = operator
        {
            self.validator.op(offset, &operator).expect(VALID);
            self.out.place_terminator(bytes.start);
            return self.branch_on(opcode, Origin::Operator(operator, bytes), relative_depth);
        }
        let (pops, pushes) = operator.operator_arity(&self.validator).expect(VALID);
        let params = self.top_types(pops);
        self.validator.op(offset, &operator).expect(VALID);
        let returns = self.top_types(pushes);
        self.out.stub(Origin::Operator(operator, bytes), &SignatureData { params, returns });

        if matches!(opcode.role(), Role::Call | Role::Throw) {
            self.unwind(false);
        }
        if opcode.role() == Role::Throw || opcode.is_tail_call() {
            self.out.plain().unreachable();
            self.reachable = false;
        }
    }

    fn branch_on(&mut self, opcode: Opcode, origin: Origin<'a>, depth: u32) {
        self.out.plain().local_tee(self.scratch);
        if opcode != Opcode::BrOnNull {
            self.out.plain().local_get(self.scratch);
        }
        let test = SignatureData { params: vec![Type::FuncRef], returns: vec![Type::I32] };
        self.out.stub(origin, &test);
        let label = self.target(depth);
        self.out.br_if(label);
        match opcode {
            Opcode::BrOnNull => _ = self.out.plain().local_get(self.scratch),
            Opcode::BrOnNonNull => _ = self.out.plain().drop(),
            _ => {}
        }
    }

    fn structure(&mut self, operator: &Operator, offset: u64) {
        match *operator {
            Operator::LocalGet { local_index } => _ = self.out.plain().local_get(local_index),
            Operator::LocalSet { local_index } => _ = self.out.plain().local_set(local_index),
            Operator::LocalTee { local_index } => _ = self.out.plain().local_tee(local_index),
            Operator::Drop => _ = self.out.plain().drop(),
            Operator::Return => _ = self.out.plain().return_(),
            Operator::Unreachable => _ = self.out.plain().unreachable(),
            Operator::Block { blockty } => {
                self.out.open_block(&self.block_signature(blockty));
                self.push_frame();
            }
            Operator::Loop { blockty } => {
                self.out.open_loop(&self.block_signature(blockty));
                self.push_frame().is_loop = true;
            }
            Operator::If { blockty } => {
                self.out.open_if(&self.block_signature(blockty));
                self.push_frame().is_if_without_else = true;
            }
            Operator::Else => {
                self.out.start_else();
                self.start_arm().is_if_without_else = false;
            }
            Operator::Try { blockty } => self.open_legacy_try(blockty, offset),
            Operator::TryTable { ref try_table } => self.open_try_table(try_table.ty, &try_table.catches),
            Operator::Catch { .. } | Operator::CatchAll => self.start_catch(),
            Operator::End | Operator::Delegate { .. } => self.close(),
            Operator::Br { relative_depth } => {
                let label = self.target(relative_depth);
                self.out.br(label);
            }
            Operator::BrIf { relative_depth } => {
                let label = self.target(relative_depth);
                self.out.br_if(label);
            }
            Operator::BrTable { ref targets } => {
                let labels: Vec<usize> = targets.targets().map(|depth| self.target(depth.expect(VALID))).collect();
                let default = self.target(targets.default());
                self.out.br_table(&labels, default);
            }
            _ => {}
        }
        if matches!(operator, Operator::Br { .. } | Operator::BrTable { .. } | Operator::Return | Operator::Unreachable)
        {
            self.reachable = false;
        }
    }

    fn open_try_table(&mut self, ty: BlockType, catches: &[Catch]) {
        let mut handlers = Vec::with_capacity(catches.len());
        for &catch in catches {
            let (tag, label) = match catch {
                Catch::One { tag, label } | Catch::OneRef { tag, label } => (Some(tag), label),
                Catch::All { label } | Catch::AllRef { label } => (None, label),
            };
            let mut payload = self.payload(tag);
            if matches!(catch, Catch::OneRef { .. } | Catch::AllRef { .. }) {
                payload.push(Type::FuncRef);
            }
            handlers.push(Handler { label: self.target(label), payload });
        }
        self.out.open_block(&self.block_signature(ty));
        self.push_frame();
        self.enter_try(handlers);
    }

    /// Each clause gets a block around the body, the first innermost, and starts at that block's end.
    fn open_legacy_try(&mut self, ty: BlockType, offset: u64) {
        let signature = self.block_signature(ty);
        self.out.open_block(&signature);
        self.push_frame();
        let tags = self.legacy_catches.get_or_insert_with(|| legacy_catches(self.body)).remove(&offset);
        let mut handlers = Vec::new();
        for tag in tags.unwrap_or_default().into_iter().rev() {
            let payload = self.payload(tag);
            self.out.open_block(&SignatureData { params: signature.params.clone(), returns: payload.clone() });
            handlers.push(Handler { label: self.out.label(), payload });
        }
        handlers.reverse();
        self.enter_try(handlers);
    }

    fn enter_try(&mut self, handlers: Vec<Handler>) {
        self.handlers.extend(handlers.into_iter().rev());
        self.unwind(true);
        // The body starts a block of its own.
        self.out.open_block(&SignatureData { params: Vec::new(), returns: Vec::new() });
        self.out.end();
    }

    fn start_catch(&mut self) {
        let falls = self.reachable;
        let &mut Frame { label, outer_handlers, .. } = self.start_arm();
        if falls {
            self.out.br(label);
        }
        self.out.end();
        self.handlers.truncate(outer_handlers);
    }

    fn start_arm(&mut self) -> &mut Frame {
        let frame = self.frames.last_mut().expect(VALID);
        frame.end_reached |= std::mem::replace(&mut self.reachable, true);
        frame
    }

    fn close(&mut self) {
        self.out.end();
        let frame = self.frames.pop().expect(VALID);
        self.handlers.truncate(frame.outer_handlers);
        self.reachable |= frame.end_reached || frame.is_if_without_else;
    }

    /// In the order in which an exception tries them.
    fn unwind(&mut self, on_entry: bool) {
        for handler in self.handlers.iter().rev() {
            self.out.unwind(handler.label, &handler.payload, on_entry);
        }
    }

    fn push_frame(&mut self) -> &mut Frame {
        self.frames.push(Frame {
            label: self.out.label(),
            is_loop: false,
            end_reached: false,
            outer_handlers: self.handlers.len(),
            is_if_without_else: false,
        });
        self.frames.last_mut().expect("just pushed")
    }

    /// The label at a depth of the original body, which is hereby branched to.
    fn target(&mut self, depth: u32) -> usize {
        let position = self.frames.len() - 1 - depth as usize;
        let frame = &mut self.frames[position];
        frame.end_reached |= !frame.is_loop;
        frame.label
    }

    fn top_types(&self, count: u32) -> Vec<Type> {
        let at = |depth| self.validator.get_operand_type(depth).flatten().expect("reachable code has known types");
        (0..count as usize).rev().map(|depth| lower_type(at(depth))).collect()
    }

    fn payload(&self, tag: Option<u32>) -> Vec<Type> {
        let params = tag.map_or(&[][..], |tag| self.body.declarations().tag_at(tag).expect(VALID).params());
        params.iter().copied().map(lower_type).collect()
    }

    fn block_signature(&self, ty: BlockType) -> SignatureData {
        match ty {
            BlockType::Empty => signature(&[], &[]),
            BlockType::Type(result) => signature(&[], &[result]),
            BlockType::FuncType(index) => {
                let ty = self.body.func_type_at(index);
                signature(ty.params(), ty.results())
            }
        }
    }
}

/// Whether waffle has the operator and needs no declaration for it. Its types for SIMD are wrong in places.
fn is_native(opcode: Opcode) -> bool {
    let touches_state =
        matches!(opcode, Opcode::GlobalGet | Opcode::GlobalSet | Opcode::MemorySize | Opcode::MemoryGrow)
            || matches!(opcode.role(), Role::Access { .. } | Role::Call);
    matches!(opcode.proposal(), "mvp" | "sign_extension" | "saturating_float_to_int") && !touches_state
}

fn legacy_catches(body: &ValidBody) -> FxHashMap<u64, Vec<Option<u32>>> {
    let mut catches: FxHashMap<u64, Vec<Option<u32>>> = FxHashMap::default();
    let mut open = Vec::new();
    for item in body.reader().get_operators_reader().expect(VALID).into_iter_with_offsets() {
        let (operator, offset) = item.expect(VALID);
        let mut add = |tag| catches.entry(*open.last().expect(VALID)).or_default().push(tag);
        match operator {
            Operator::Catch { tag_index } => add(Some(tag_index)),
            Operator::CatchAll => add(None),
            Operator::End | Operator::Delegate { .. } => _ = open.pop(),
            _ if Opcode::of(&operator).opens_construct() => open.push(offset),
            _ => {}
        }
    }
    catches
}

fn signature(params: &[ValType], results: &[ValType]) -> SignatureData {
    let lower = |types: &[ValType]| types.iter().copied().map(lower_type).collect();
    SignatureData { params: lower(params), returns: lower(results) }
}

fn lower_type(ty: ValType) -> Type {
    match ty {
        ValType::I32 => Type::I32,
        ValType::I64 => Type::I64,
        ValType::F32 => Type::F32,
        ValType::F64 => Type::F64,
        ValType::V128 => Type::V128,
        ValType::Ref(_) => Type::FuncRef,
    }
}
