//! Validation that hands on each operator as it passes, so that a body is decoded once.

use std::mem::ManuallyDrop;

use wasmparser::{
    FrameKind, FrameStack, FuncValidator, FunctionBody, Operator, Result, ValidatorResources, VisitOperator,
    VisitSimdOperator,
};

use super::Opcode;

pub type Validator<'a> = FuncValidator<&'a ValidatorResources>;

/// Hears of a body for as long as it is valid.
pub trait Listener {
    /// The validator has read the locals.
    fn begin(&mut self, validator: &Validator);

    /// Each common operator has a call of its own. Inlined there, a `match` on it costs nothing.
    fn operator(&mut self, opcode: Opcode, operator: &Operator, validator: &Validator);
}

pub(super) fn validate(validator: &mut Validator, body: &FunctionBody, listener: &mut impl Listener) -> Result<()> {
    let mut reader = body.get_binary_reader();
    validator.read_locals(&mut reader)?;
    listener.begin(validator);
    let mut visitor = Visitor { validator, listener, offset: 0 };
    while !reader.eof() {
        visitor.offset = reader.original_position();
        reader.visit_operator(&mut visitor)??;
    }
    reader.finish_expression(&visitor)
}

struct Visitor<'v, 'r, L> {
    validator: &'v mut Validator<'r>,
    listener: &'v mut L,
    offset: u64,
}

impl<L: Listener> Visitor<'_, '_, L> {
    /// The hundreds of later operators share one copy of the listener's code.
    #[inline(never)]
    fn pass_on_rare(&mut self, opcode: Opcode, operator: Operator) {
        self.listener.operator(opcode, &operator, self.validator);
    }
}

macro_rules! pass_on {
    (mvp, $visitor:ident, $opcode:expr, $operator:expr) => {
        // None of these owns anything, and a call to drop it would force it into memory.
        $visitor.listener.operator($opcode, &ManuallyDrop::new($operator), $visitor.validator)
    };
    ($later:ident, $visitor:ident, $opcode:expr, $operator:expr) => {
        $visitor.pass_on_rare($opcode, $operator)
    };
}

macro_rules! define_visits {
    ($checker:ident $(@$proposal:ident $op:ident $({ $($field:ident: $ty:ty),* })? => $visit:ident $arity:tt)*) => {$(
        #[inline]
        fn $visit(&mut self $($(, $field: $ty)*)?) -> Result<()> {
            self.validator.$checker(self.offset).$visit($($($field.clone()),*)?)?;
            pass_on!($proposal, self, Opcode::$op, Operator::$op $({ $($field),* })?);
            Ok(())
        }
    )*};
}

macro_rules! define_scalar_visits {
    ($($operators:tt)*) => { define_visits!(visitor $($operators)*); };
}

macro_rules! define_simd_visits {
    ($($operators:tt)*) => { define_visits!(simd_visitor $($operators)*); };
}

impl<'a, L: Listener> VisitOperator<'a> for Visitor<'_, '_, L> {
    type Output = Result<()>;

    fn simd_visitor(&mut self) -> Option<&mut dyn VisitSimdOperator<'a, Output = Result<()>>> {
        Some(self)
    }

    wasmparser::for_each_visit_operator!(define_scalar_visits);
}

impl<L: Listener> VisitSimdOperator<'_> for Visitor<'_, '_, L> {
    wasmparser::for_each_visit_simd_operator!(define_simd_visits);
}

impl<L> FrameStack for Visitor<'_, '_, L> {
    #[inline]
    fn current_frame(&self) -> Option<FrameKind> {
        self.validator.get_control_frame(0).map(|frame| frame.kind)
    }
}
