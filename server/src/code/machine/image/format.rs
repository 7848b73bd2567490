//! Recognises a file and its architecture, or says why it cannot be measured.

use disc_v::{Decoder, Extension, Isa};
use object::{Architecture, FileKind, Object, ObjectSection};

use super::File;
use crate::code::machine::arch::Arch;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ImageError {
    #[error("the file is damaged or cut short: {0}; build or copy it again")]
    Damaged(String),
    #[error("the file is cut short: a section reaches beyond its end; build or copy it again")]
    CutShort,
    #[error("its architecture is {0}; irlens measures x86-64, x86, AArch64, Thumb, RISC-V and WebAssembly")]
    Architecture(String),
    #[error("it is a universal binary with several architectures; take out one with `lipo -thin`")]
    Universal,
    #[error("it is stripped, so nothing says where its functions are; name the file as it was before `strip`")]
    Stripped,
    #[error(
        "its symbols are in a PDB file, which irlens does not read; name its objects, or link with `/debug:symtab`"
    )]
    SymbolsInPdb,
    #[error("it holds only debug information; name the file that it belongs to")]
    OnlyDebugInformation,
    #[error("it holds gcc's intermediate code and no machine code; build without link-time optimisation")]
    IntermediateCode,
}

/// The start of a file is enough, even if the file ends there.
pub fn is_object(bytes: &[u8]) -> bool {
    match bytes {
        [0x7f, b'E', b'L', b'F', ..] | [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] | [0xca, 0xfe, 0xba, 0xbe | 0xbf, ..] => {
            true
        }
        // A text may start with `MZ` too.
        [b'M', b'Z', rest @ ..] => rest.iter().take(64).any(|&byte| byte == 0),
        _ => matches!(FileKind::parse(bytes), Ok(FileKind::Coff | FileKind::CoffBig)),
    }
}

pub fn parse(bytes: &[u8]) -> Result<File<'_>, ImageError> {
    if matches!(FileKind::parse(bytes), Ok(FileKind::MachOFat32 | FileKind::MachOFat64)) {
        return Err(ImageError::Universal);
    }
    File::parse(bytes).map_err(|error| ImageError::Damaged(error.to_string()))
}

pub fn arch_of(file: &File) -> Result<Arch, ImageError> {
    let architecture = file.architecture();
    match architecture {
        Architecture::Unknown => Err(ImageError::Architecture("unknown".to_owned())),
        _ if !file.is_little_endian() => Err(ImageError::Architecture(format!("big-endian {architecture:?}"))),
        Architecture::X86_64 | Architecture::X86_64_X32 => Ok(Arch::X86_64),
        Architecture::I386 => Ok(Arch::X86),
        Architecture::Aarch64 => Ok(Arch::Aarch64),
        Architecture::Arm if matches!(file, File::Elf32(_)) => Ok(Arch::Thumb),
        Architecture::Arm => Err(ImageError::Architecture("32-bit Arm outside ELF".to_owned())),
        Architecture::Riscv32 => Ok(Arch::Riscv(riscv_decoder(file, Isa::Rv32))),
        Architecture::Riscv64 => Ok(Arch::Riscv(riscv_decoder(file, Isa::Rv64))),
        _ => Err(ImageError::Architecture(format!("{architecture:?}"))),
    }
}

/// Some extensions reuse the encodings of others, so those that the file names come first. It may use more than it
/// names, in functions that are chosen at run time.
fn riscv_decoder(file: &File, isa: Isa) -> Decoder {
    let attributes = file.section_by_name(".riscv.attributes").and_then(|section| section.data().ok());
    let mut decoder = Decoder::with_only(isa, disc_v::Extensions::EMPTY).unwrap_or(Decoder::new(isa));
    // The section holds a text such as `rv32i2p1_m2p0_zcmp1p0`.
    for word in String::from_utf8_lossy(attributes.unwrap_or_default()).split(['_', '\0']) {
        let without_version =
            word.rsplit_once('p').map(|(name, _)| name.trim_end_matches(|c: char| c.is_ascii_digit()));
        if let Some(extension) = without_version.and_then(Extension::from_name) {
            decoder = decoder.try_with(extension);
        }
    }
    Decoder::new(isa).extensions().iter().fold(decoder, Decoder::try_with)
}
