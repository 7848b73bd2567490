//! The number in an operator that may be an address.

use wasmparser::{Operator, VisitOperator, VisitSimdOperator};

#[derive(Clone, Copy)]
pub enum Number {
    Constant(u64),
    LoadOffset(u64),
    StoreOffset(u64),
}

/// Visits operators for their numbers. That is several times as quick as reading each into an `Operator`.
pub struct Numbers;

macro_rules! define_visits {
    ($(@$proposal:ident $op:ident $({ $($argument:ident: $type:ty),* })? => $visit:ident ($($annotation:tt)*))*) => {$(
        #[inline]
        fn $visit(&mut self $($(, $argument: $type)*)?) -> Self::Output {
            number_in(&Operator::$op $({ $($argument),* })?)
        }
    )*};
}

impl<'a> VisitOperator<'a> for Numbers {
    type Output = Option<Number>;

    fn simd_visitor(&mut self) -> Option<&mut dyn VisitSimdOperator<'a, Output = Self::Output>> {
        Some(self)
    }

    wasmparser::for_each_visit_operator!(define_visits);
}

impl VisitSimdOperator<'_> for Numbers {
    wasmparser::for_each_visit_simd_operator!(define_visits);
}

#[inline]
pub fn constant_of(operator: &Operator) -> Option<u64> {
    match *operator {
        Operator::I32Const { value } => Some(value.cast_unsigned().into()),
        Operator::I64Const { value } => Some(value.cast_unsigned()),
        _ => None,
    }
}

#[inline]
fn number_in(operator: &Operator) -> Option<Number> {
    use Operator::*;
    match operator {
        I32Load { memarg }
        | I64Load { memarg }
        | F32Load { memarg }
        | F64Load { memarg }
        | V128Load { memarg }
        | V128Load8Splat { memarg }
        | V128Load16Splat { memarg }
        | V128Load32Splat { memarg }
        | V128Load64Splat { memarg }
        | V128Load32Zero { memarg }
        | V128Load64Zero { memarg }
        | I32Load8S { memarg }
        | I32Load8U { memarg }
        | I32Load16S { memarg }
        | I32Load16U { memarg }
        | I64Load8S { memarg }
        | I64Load8U { memarg }
        | I64Load16S { memarg }
        | I64Load16U { memarg }
        | I64Load32S { memarg }
        | I64Load32U { memarg } => Some(Number::LoadOffset(memarg.offset)),
        I32Store { memarg }
        | I64Store { memarg }
        | F32Store { memarg }
        | F64Store { memarg }
        | V128Store { memarg }
        | I32Store8 { memarg }
        | I32Store16 { memarg }
        | I64Store8 { memarg }
        | I64Store16 { memarg }
        | I64Store32 { memarg } => Some(Number::StoreOffset(memarg.offset)),
        _ => constant_of(operator).map(Number::Constant),
    }
}

#[cfg(test)]
mod tests {
    use wasmparser::{BinaryReader, OperatorsReader};

    use super::*;

    #[test]
    fn every_scalar_access_gives_its_offset() {
        // The loads are 0x28 to 0x35, and the stores follow them. An alignment and an offset come next.
        for opcode in 0x28..=0x3e {
            match OperatorsReader::new(BinaryReader::new(&[opcode, 0, 7], 0)).visit_operator(&mut Numbers).unwrap() {
                Some(Number::LoadOffset(7)) => assert!(opcode <= 0x35),
                Some(Number::StoreOffset(7)) => assert!(opcode > 0x35),
                _ => panic!("no offset in {opcode:#x}"),
            }
        }
    }
}
