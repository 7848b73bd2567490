//! The size of a function's frame on the shadow stack, which compilers keep in linear memory.
//!
//! A prologue subtracts the size from the global that holds the stack pointer. A leaf never writes that back, so this
//! follows the values themselves. It goes through the code in order, which is enough for what compilers write.

use rustc_hash::FxHashMap;
use wasmparser::Operator;

use crate::code::findings::FrameSize;
use crate::code::wasm::Opcode;

/// How compilers keep the stack pointer aligned.
const STACK_ALIGNMENT: i64 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Value {
    Constant(i64),
    /// This many bytes below where the stack pointer was at the entry.
    Stack {
        depth: i64,
    },
    /// A number that was rounded to the stack's alignment, as the size of an `alloca` is.
    Rounded,
    Unknown,
}

pub struct ShadowStack {
    global: Option<u32>,
    operands: Vec<Value>,
    locals: FxHashMap<u32, Value>,
    deepest: i64,
    is_dynamic: bool,
}

impl ShadowStack {
    pub fn new(global: Option<u32>) -> Self {
        Self { global, operands: Vec::new(), locals: FxHashMap::default(), deepest: 0, is_dynamic: false }
    }

    pub fn size(&self) -> FrameSize {
        FrameSize { bytes: Some(self.deepest as u64), is_dynamic: self.is_dynamic, is_shared: false }
    }

    pub fn step(&mut self, opcode: Opcode, operator: &Operator) {
        let result = match *operator {
            Operator::I32Const { value } => Value::Constant(value.into()),
            Operator::I64Const { value } => Value::Constant(value),
            Operator::GlobalGet { global_index } if Some(global_index) == self.global => Value::Stack { depth: 0 },
            Operator::GlobalSet { global_index } if Some(global_index) == self.global => {
                if let Value::Stack { depth } = self.pop() {
                    self.deepest = self.deepest.max(depth);
                }
                return;
            }
            Operator::LocalGet { local_index } => self.locals.get(&local_index).copied().unwrap_or(Value::Unknown),
            Operator::LocalSet { local_index } | Operator::LocalTee { local_index } => {
                let value = self.pop();
                self.locals.insert(local_index, value);
                if opcode == Opcode::LocalSet {
                    return;
                }
                value
            }
            Operator::I32Add | Operator::I64Add => self.combine(Self::add),
            Operator::I32Sub | Operator::I64Sub => self.combine(Self::subtract),
            Operator::I32And | Operator::I64And => self.combine(Self::mask),
            _ => {
                // Operands that are not on the list are unknown.
                let (pops, pushes) = opcode.fixed_arity().unwrap_or((u8::MAX, 0));
                self.operands.truncate(self.operands.len().saturating_sub(pops.into()));
                self.operands.extend((0..pushes).map(|_| Value::Unknown));
                return;
            }
        };
        self.operands.push(result);
    }

    fn pop(&mut self) -> Value {
        self.operands.pop().unwrap_or(Value::Unknown)
    }

    fn combine(&mut self, operation: fn(&mut Self, Value, Value) -> Value) -> Value {
        let (right, left) = (self.pop(), self.pop());
        operation(self, left, right)
    }

    /// `wasm-opt` turns some subtractions into additions.
    fn add(&mut self, left: Value, right: Value) -> Value {
        match right {
            Value::Constant(step) => self.subtract(left, Value::Constant(step.wrapping_neg())),
            _ => Value::Unknown,
        }
    }

    fn subtract(&mut self, left: Value, right: Value) -> Value {
        match (left, right) {
            (Value::Stack { depth }, Value::Constant(size)) => {
                // Later steps down may be mere addresses, such as the one before an array.
                if depth == 0 && self.deepest == 0 {
                    self.deepest = size.max(0);
                }
                Value::Stack { depth: depth.wrapping_add(size) }
            }
            (Value::Stack { .. }, Value::Rounded) => {
                self.is_dynamic = true;
                Value::Unknown
            }
            _ => Value::Unknown,
        }
    }

    /// Masking the stack pointer lowers it. This gives the lowest that it can get.
    fn mask(&mut self, left: Value, right: Value) -> Value {
        match (left, right) {
            (Value::Stack { depth }, Value::Constant(mask @ -0x10_0000..0)) if depth == self.deepest && depth > 0 => {
                self.deepest = depth.saturating_add((-mask - STACK_ALIGNMENT).max(0));
                Value::Stack { depth: self.deepest }
            }
            (_, Value::Constant(mask)) if mask % STACK_ALIGNMENT == 0 => Value::Rounded,
            _ => Value::Unknown,
        }
    }
}
