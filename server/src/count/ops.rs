//! Arithmetic operations by width, as Clava counts them.
//!
//! An op is an add, sub, mul, div, rem, shift, and, or or xor. Comparisons, conversions and rotations
//! are not. A vector instruction is one op, whatever its lanes.

use std::ops::AddAssign;

use serde::Serialize;

use super::class::Class;
use crate::wasm::Opcode;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Ops {
    pub iops_32: u64,
    pub iops_64: u64,
    pub flops_32: u64,
    pub flops_64: u64,
    pub simd_128: u64,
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
    pub const NAMES: [&str; 5] = ["iops_32", "iops_64", "flops_32", "flops_64", "simd_128"];

    /// In the order of [`Self::NAMES`].
    pub fn values(&self) -> [u64; 5] {
        [self.iops_32, self.iops_64, self.flops_32, self.flops_64, self.simd_128]
    }

    #[inline]
    pub fn count(&mut self, opcode: Opcode) {
        match Class::of(opcode).op {
            Some(OpKind::Integer32) => self.iops_32 += 1,
            Some(OpKind::Integer64) => self.iops_64 += 1,
            Some(OpKind::Float32) => self.flops_32 += 1,
            Some(OpKind::Float64) => self.flops_64 += 1,
            Some(OpKind::Vector) => self.simd_128 += 1,
            None => {}
        }
    }
}

impl AddAssign for Ops {
    fn add_assign(&mut self, other: Self) {
        self.iops_32 += other.iops_32;
        self.iops_64 += other.iops_64;
        self.flops_32 += other.flops_32;
        self.flops_64 += other.flops_64;
        self.simd_128 += other.simd_128;
    }
}
