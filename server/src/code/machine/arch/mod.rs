//! The architectures. Each file turns what a library decodes into [`Inst`]s.

mod aarch64;
mod arm_syntax;
mod memo;
mod riscv;
mod thumb;
mod x86;
mod x86_usage;

pub use self::aarch64::may_jump_to_register;
pub use self::thumb::decode_a32_stub;

use super::inst::{Inst, Register, Registers};
use crate::code::CodeKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arch {
    X86_64,
    X86,
    Aarch64,
    Thumb,
    /// The decoder knows the width and the extensions, some of which give the same bytes different meanings.
    Riscv(disc_v::Decoder),
}

/// Instructions that follow each other without any data between them.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub bytes: &'a [u8],
    pub address: u64,
    /// From the start of the body.
    pub offset: u32,
}

/// The bytes at this offset from the start of the body are no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undecodable {
    pub offset: u32,
}

impl Arch {
    pub fn kind(self) -> CodeKind {
        match self {
            Self::X86_64 => CodeKind::X86_64,
            Self::X86 => CodeKind::X86,
            Self::Aarch64 => CodeKind::Aarch64,
            Self::Thumb => CodeKind::Thumb,
            Self::Riscv(_) => CodeKind::Riscv,
        }
    }

    pub fn is_x86(self) -> bool {
        matches!(self, Self::X86_64 | Self::X86)
    }

    /// Appends the instructions of a run, no-ops included.
    pub fn decode(self, run: Run, insts: &mut Vec<Inst>) -> Result<(), Undecodable> {
        match self {
            Self::X86_64 => x86::decode(64, run, insts),
            Self::X86 => x86::decode(32, run, insts),
            Self::Aarch64 => aarch64::decode(run, insts),
            Self::Thumb => thumb::decode(run, insts),
            Self::Riscv(decoder) => riscv::decode(decoder, run, insts),
        }
    }

    /// One line for each instruction that `decode` gives.
    pub fn print(self, run: Run) -> Vec<String> {
        match self {
            Self::X86_64 => x86::print(64, run),
            Self::X86 => x86::print(32, run),
            Self::Aarch64 => aarch64::print(run),
            Self::Thumb => thumb::print(run),
            Self::Riscv(decoder) => riscv::print(decoder, run),
        }
    }

    pub fn stack_pointer(self) -> Register {
        match self {
            Self::X86_64 | Self::X86 => x86::STACK_POINTER,
            Self::Aarch64 => aarch64::STACK_POINTER,
            Self::Thumb => thumb::STACK_POINTER,
            Self::Riscv(_) => riscv::STACK_POINTER,
        }
    }

    /// The registers that the calling convention lets a call overwrite.
    pub fn caller_saved(self, is_windows: bool) -> Registers {
        match self {
            Self::X86_64 if is_windows => x86::CALLER_SAVED_ON_WINDOWS,
            Self::X86_64 => x86::CALLER_SAVED,
            Self::X86 => x86::CALLER_SAVED_IN_32_BITS,
            Self::Aarch64 => aarch64::CALLER_SAVED,
            Self::Thumb => thumb::CALLER_SAVED,
            Self::Riscv(_) => riscv::CALLER_SAVED,
        }
    }

    pub fn pointer_bytes(self) -> u8 {
        match self {
            Self::X86_64 | Self::Aarch64 => 8,
            Self::X86 | Self::Thumb => 4,
            Self::Riscv(decoder) => (decoder.isa().xlen() / 8) as u8,
        }
    }

    /// Cuts a computed address to the width of a pointer.
    pub fn wrap(self, address: u64) -> u64 {
        if self.pointer_bytes() == 4 { address & u64::from(u32::MAX) } else { address }
    }

    /// Where a pointer to code leads. A pointer to Thumb code has its lowest bit set.
    pub fn code_address(self, pointer: u64) -> u64 {
        if self == Self::Thumb { self.wrap(pointer) & !1 } else { self.wrap(pointer) }
    }
}

/// Reads a number as the decoders print it: `12`, `-0x10` or `0xfffffffffffffff0`.
pub fn number(text: &str) -> Option<i64> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let magnitude = match digits.strip_prefix("0x") {
        Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16).ok()? as i64,
        None => digits.parse::<u64>().ok()? as i64,
    };
    Some(if text.starts_with('-') { magnitude.wrapping_neg() } else { magnitude })
}
