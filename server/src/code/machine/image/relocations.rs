//! Applies an object's relocations, as a linker would.
//!
//! Data and x86 code hold plain numbers, which are written in place. The other architectures spread an address over
//! the bits of their instructions. Their [`Reference`] is applied after decoding.

use object::{
    Object, ObjectKind, ObjectSection, Relocation, RelocationFlags, RelocationKind, RelocationTarget, SectionKind, elf,
    macho,
};

use super::layout::Layout;
use super::{File, little_endian};
use crate::code::machine::arch::Arch;

/// The code at `place` refers to `target`. On x86 the place is a field inside an instruction.
#[derive(Clone, Copy)]
pub struct Reference {
    pub place: u64,
    pub target: u64,
}

pub struct Relocator<'a> {
    file: &'a File<'a>,
    layout: &'a Layout,
    arch: Arch,
    references: Vec<Reference>,
}

/// What a relocation does with its target.
#[derive(Clone, Copy)]
enum Action {
    Set {
        bits: u8,
    },
    SetRelative {
        bits: u8,
    },
    /// RISC-V writes each difference of two labels as a pair of these, since its linker may move them.
    Add {
        bits: u8,
    },
    Subtract {
        bits: u8,
    },
    SetLeb128,
    SubtractLeb128,
    Refer,
    Ignore,
}

impl<'a> Relocator<'a> {
    pub fn new(file: &'a File<'a>, layout: &'a Layout, arch: Arch) -> Self {
        Self { file, layout, arch, references: Vec::new() }
    }

    /// Nothing if the content stays as it is.
    pub fn relocate(&mut self, section: &impl ObjectSection<'a>, content: &[u8]) -> Option<Vec<u8>> {
        // A linked file may keep the relocations that were applied to it.
        if self.file.kind() != ObjectKind::Relocatable {
            return None;
        }
        let is_code = section.kind() == SectionKind::Text;
        let mut relocated: Option<Vec<u8>> = None;
        for (offset, relocation) in section.relocations() {
            let Some(target) = self.target(&relocation) else { continue };
            let place = self.layout.section(section.index()).wrapping_add(offset);
            let action = self.action(&relocation);
            match action {
                Action::Ignore => {}
                Action::Refer if is_code => self.references.push(Reference { place, target }),
                Action::Refer => {}
                _ => {
                    let relocated = relocated.get_or_insert_with(|| content.to_vec());
                    let Some(field) = relocated.get_mut(offset as usize..) else { continue };
                    let written = apply(action, field, target, place, relocation.has_implicit_addend());
                    if is_code {
                        // An x86 displacement counts from the end of its four bytes.
                        let is_relative = matches!(action, Action::SetRelative { .. });
                        let target = if is_relative { written.wrapping_add(place).wrapping_add(4) } else { written };
                        self.references.push(Reference { place, target });
                    }
                }
            }
        }
        relocated
    }

    /// Sorted by place.
    pub fn finish(mut self) -> Vec<Reference> {
        self.references.sort_by_key(|reference| reference.place);
        self.references
    }

    fn target(&self, relocation: &Relocation) -> Option<u64> {
        let address_of = |index| Some(self.layout.symbol(&self.file.symbol_by_index(index).ok()?));
        let address = match relocation.target() {
            RelocationTarget::Symbol(index) if self.is_through_slot(relocation) => Layout::slot(index),
            RelocationTarget::Symbol(index) if relocation.kind() == RelocationKind::SectionOffset => {
                object::ObjectSymbol::address(&self.file.symbol_by_index(index).ok()?)
            }
            RelocationTarget::Symbol(index) => address_of(index)?,
            // Mach-O has filled in what is right for its own layout, so distances need no change.
            RelocationTarget::Section(index) if relocation.kind() == RelocationKind::Absolute => {
                self.layout.shift_of(index)
            }
            _ => return None,
        };
        let subtracted = relocation.subtractor().map_or(Some(0), address_of)?;
        Some(address.wrapping_sub(subtracted).wrapping_add_signed(relocation.addend()))
    }

    fn is_through_slot(&self, relocation: &Relocation) -> bool {
        match (self.arch, relocation.flags()) {
            (Arch::X86, RelocationFlags::Elf { r_type: elf::R_386_GOT32X }) => true,
            (Arch::X86_64, RelocationFlags::Elf { r_type: elf::R_X86_64_GOT64 }) => true,
            (Arch::Aarch64, RelocationFlags::Elf { r_type }) => {
                matches!(r_type, elf::R_AARCH64_ADR_GOT_PAGE | elf::R_AARCH64_GOT_LD_PREL19)
            }
            (Arch::Aarch64, RelocationFlags::MachO { r_type: macho::ARM64_RELOC_GOT_LOAD_PAGE21, .. }) => true,
            (Arch::Riscv(_), RelocationFlags::Elf { r_type: elf::R_RISCV_GOT_HI20 }) => true,
            _ => matches!(relocation.kind(), RelocationKind::Got | RelocationKind::GotRelative),
        }
    }

    fn action(&self, relocation: &Relocation) -> Action {
        use RelocationKind::*;
        let bits = relocation.size();
        match (self.arch, relocation.flags(), relocation.kind()) {
            (Arch::Riscv(_), RelocationFlags::Elf { r_type }, Unknown) => riscv_action(r_type),
            (Arch::X86, RelocationFlags::Elf { r_type: elf::R_386_GOT32X }, _) => Action::Set { bits: 32 },
            (Arch::X86_64, RelocationFlags::Elf { r_type }, Unknown) => match r_type {
                elf::R_X86_64_GOT64 | elf::R_X86_64_GOTOFF64 | elf::R_X86_64_PLTOFF64 => Action::Set { bits: 64 },
                elf::R_X86_64_GOTPC64 | elf::R_X86_64_PC64 => Action::SetRelative { bits: 64 },
                _ => Action::Ignore,
            },
            (Arch::Thumb, RelocationFlags::Elf { r_type: elf::R_ARM_REL32 }, _) => Action::SetRelative { bits: 32 },
            // An object's global offset table and its image both count as starting at 0.
            (.., Absolute | Got | GotBaseOffset | ImageOffset | SectionOffset) => Action::Set { bits },
            (.., Relative | PltRelative | GotRelative) if bits.is_multiple_of(8) => Action::SetRelative { bits },
            (Arch::X86 | Arch::X86_64, ..) | (.., None) => Action::Ignore,
            _ => Action::Refer,
        }
    }
}

fn riscv_action(kind: elf::RelocationType) -> Action {
    match kind {
        elf::R_RISCV_ADD8 => Action::Add { bits: 8 },
        elf::R_RISCV_ADD16 => Action::Add { bits: 16 },
        elf::R_RISCV_ADD32 => Action::Add { bits: 32 },
        elf::R_RISCV_ADD64 => Action::Add { bits: 64 },
        elf::R_RISCV_SUB8 => Action::Subtract { bits: 8 },
        elf::R_RISCV_SUB16 => Action::Subtract { bits: 16 },
        elf::R_RISCV_SUB32 => Action::Subtract { bits: 32 },
        elf::R_RISCV_SUB64 => Action::Subtract { bits: 64 },
        elf::R_RISCV_SET8 => Action::Set { bits: 8 },
        elf::R_RISCV_SET16 => Action::Set { bits: 16 },
        elf::R_RISCV_SET32 => Action::Set { bits: 32 },
        elf::R_RISCV_32_PCREL => Action::SetRelative { bits: 32 },
        elf::R_RISCV_SET_ULEB128 => Action::SetLeb128,
        elf::R_RISCV_SUB_ULEB128 => Action::SubtractLeb128,
        // This one only marks an `add` for the linker.
        elf::R_RISCV_TPREL_ADD => Action::Ignore,
        _ => Action::Refer,
    }
}

/// Changes the field at the start of `bytes`, and returns its new value.
fn apply(action: Action, bytes: &mut [u8], target: u64, place: u64, has_implicit_addend: bool) -> u64 {
    let bits = match action {
        Action::Set { bits } | Action::SetRelative { bits } | Action::Add { bits } | Action::Subtract { bits } => bits,
        Action::SetLeb128 => return change_leb128(bytes, |_| target),
        Action::SubtractLeb128 => return change_leb128(bytes, |old| old.wrapping_sub(target)),
        Action::Refer | Action::Ignore => return target,
    };
    let Some(field) = bytes.get_mut(..usize::from(bits / 8)).filter(|field| (1..=8).contains(&field.len())) else {
        return target;
    };
    let unused_bits = 64 - 8 * field.len();
    let old = ((little_endian(field) << unused_bits) as i64 >> unused_bits) as u64;
    let addend = if has_implicit_addend { old } else { 0 };
    let new = match action {
        Action::Add { .. } => old.wrapping_add(target),
        Action::Subtract { .. } => old.wrapping_sub(target),
        Action::SetRelative { .. } => target.wrapping_add(addend).wrapping_sub(place),
        _ => target.wrapping_add(addend),
    };
    field.copy_from_slice(&new.to_le_bytes()[..field.len()]);
    new
}

/// The number keeps its length. Bits that do not fit cancel out between the two relocations of a pair.
fn change_leb128(bytes: &mut [u8], change: impl FnOnce(u64) -> u64) -> u64 {
    let length = bytes.iter().take(9).position(|byte| byte & 0x80 == 0).map_or(0, |last| last + 1);
    let new = change(bytes[..length].iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)));
    for (position, byte) in bytes[..length].iter_mut().enumerate() {
        *byte = *byte & 0x80 | (new >> (7 * position)) as u8 & 0x7f;
    }
    new
}
