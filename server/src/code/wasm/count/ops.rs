//! Arithmetic operations by width, as Clava counts them.
//!
//! An op is an add, sub, mul, div, rem, shift, and, or or xor. Comparisons, conversions and rotations
//! are not. A vector instruction is one op, whatever its lanes.

use super::class::Class;
use crate::code::counters::counters;
use crate::code::wasm::Opcode;

counters! {
    pub struct Ops {
        pub iops_32: u64,
        pub iops_64: u64,
        pub flops_32: u64,
        pub flops_64: u64,
        pub simd_128: u64,
    }
}

#[derive(Clone, Copy)]
pub enum OpKind {
    Integer32,
    Integer64,
    Float32,
    Float64,
    Vector,
}

impl Ops {
    #[inline]
    pub fn count(&mut self, opcode: Opcode) {
        self.count_times(opcode, 1);
    }

    #[inline]
    pub fn count_times(&mut self, opcode: Opcode, times: u64) {
        match Class::of(opcode).op {
            Some(OpKind::Integer32) => self.iops_32 += times,
            Some(OpKind::Integer64) => self.iops_64 += times,
            Some(OpKind::Float32) => self.flops_32 += times,
            Some(OpKind::Float64) => self.flops_64 += times,
            Some(OpKind::Vector) => self.simd_128 += times,
            None => {}
        }
    }
}
