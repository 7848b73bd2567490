//! What an instruction does with vectors, from its text. Only the instructions of loops are asked.

use super::arch::Arch;
use crate::code::findings::{Lane, Width, Work};

/// Without the `v` of AVX. An SSE instruction that is in none of these lists computes, in one lane or in all.
const X86_WHOLE_MOVES: [&str; 6] = ["movup", "movap", "movdq", "movnt", "lddqu", "maskmov"];
const X86_BITWISE: [&str; 9] = ["and", "or", "xor", "pand", "por", "pxor", "pternlog", "blend", "pblend"];
#[rustfmt::skip]
const X86_SHUFFLES: [&str; 24] = [
    "shuf", "pshuf", "unpck", "punpck", "pack", "palign", "align", "perm", "broadcast", "pbroadcast", "insert",
    "extract", "pmov", "pmaskmov", "movmsk", "movhl", "movlh", "movddup", "movshdup", "movsldup", "pslldq", "psrldq",
    "ptest", "cvt",
];
/// These move one number, or treat the register as one.
const X86_NEUTRAL: [&str; 7] = ["mov", "pinsr", "pextr", "aes", "sha1", "sha256", "pclmul"];

#[rustfmt::skip]
const ARM_MOVEMENTS: [&str; 29] = [
    "ld", "st", "dup", "ext", "zip", "uzp", "trn", "tbl", "tbx", "rev", "xtn", "ushll", "sshll", "uunpk", "sunpk",
    "and", "orr", "orn", "eor", "bic", "bsl", "bit", "bif", "mvn", "not", "sel", "movl", "movn", "cvt",
];
/// Scalar code counts bits with `cnt` and `addv`.
const ARM_NEUTRAL: [&str; 10] = ["mov", "fmov", "umov", "smov", "mvni", "ins", "cnt", "addv", "uaddlv", "aes"];

pub fn work_of(arch: Arch, text: &str) -> Work {
    let (mnemonic, operands) = text.split_once([' ', '\t']).unwrap_or((text, ""));
    match arch {
        Arch::X86_64 | Arch::X86 => x86(mnemonic, operands),
        Arch::Aarch64 => aarch64(mnemonic, operands),
        Arch::Thumb => thumb(mnemonic, operands),
        Arch::Riscv(_) => riscv(mnemonic, operands),
    }
}

fn x86(mnemonic: &str, operands: &str) -> Work {
    let widths = [("zmm", 512), ("ymm", 256), ("xmm", 128)];
    let Some((_, bits)) = widths.into_iter().find(|(register, _)| operands.contains(register)) else {
        return if mnemonic.starts_with('f') { Work::ScalarFloat } else { Work::General };
    };
    let name = mnemonic.strip_prefix('v').unwrap_or(mnemonic);
    let width = Width { bits: Some(bits), lane: None };
    let mut sources = operands.rsplit(", ");
    // `pxor` of a register with itself makes zeros, and `pcmpeqd` makes ones.
    let is_constant = sources.next() == sources.next() && (name.contains("xor") || name.starts_with("pcmpeq"));
    let is_integer = name.starts_with('p');
    let is_scalar =
        !is_integer && !name.starts_with("broadcast") && ends_with_any(name, &["ss", "sd", "sh", "2si", "2usi"]);
    if is_constant || starts_with_any(name, &X86_WHOLE_MOVES) && !operands.contains('[') {
        Work::Neutral
    } else if is_scalar && !name.starts_with("mov") {
        Work::ScalarFloat
    } else if [&X86_WHOLE_MOVES[..], &X86_BITWISE, &X86_SHUFFLES].iter().any(|list| starts_with_any(name, list)) {
        Work::Movement(width)
    } else if starts_with_any(name, &X86_NEUTRAL) {
        Work::Neutral
    } else {
        let lane = match (is_integer, name.chars().last()) {
            // It widens its products, and is how SSE2 multiplies 32-bit lanes.
            _ if name == "pmuludq" => Some(Lane { bits: 32, is_float: false }),
            (true, Some(letter)) => lane_of(letter, "bwdq", false),
            (false, Some(letter)) => lane_of(letter, "-hsd", true),
            (_, None) => None,
        };
        Work::Arithmetic(Width { lane, ..width })
    }
}

fn aarch64(mnemonic: &str, operands: &str) -> Work {
    let is_float = mnemonic.starts_with('f') || mnemonic.ends_with("cvtf");
    let mut width = None;
    for word in operands.split([' ', ',', '{', '}']) {
        let (register, arrangement) = word.split_once('.').unwrap_or((word, ""));
        let lane = arrangement.chars().last().and_then(|letter| lane_of(letter, "bhsd", is_float));
        let lanes = arrangement.trim_end_matches(char::is_alphabetic).parse::<u16>().ok();
        width = width.or(match (register_file(register), lanes.zip(lane)) {
            (Some('q'), _) => Some(Width { bits: Some(128), lane: None }),
            (Some('z'), _) => Some(Width { bits: None, lane }),
            (Some('v'), Some((lanes, lane))) => Some(Width { bits: Some(lanes * lane.bits), lane: Some(lane) }),
            _ => None,
        });
    }
    let first = operands.trim_start_matches(['{', ' ']).split([',', '.']).next().and_then(register_file);
    match width {
        Some(_) if starts_with_any(mnemonic, &ARM_NEUTRAL) => Work::Neutral,
        Some(width) if starts_with_any(mnemonic, &ARM_MOVEMENTS) => Work::Movement(width),
        Some(width) => Work::Arithmetic(width),
        None if is_float && mnemonic != "fmov" => Work::ScalarFloat,
        None if matches!(first, Some('b' | 'h' | 's' | 'd' | 'v' | 'p')) => Work::Neutral,
        None => Work::General,
    }
}

/// NEON has the type after a dot, as in `vadd.i32 q8, q8, q9`.
fn thumb(mnemonic: &str, operands: &str) -> Work {
    let Some(name) = mnemonic.strip_prefix('v') else { return Work::General };
    let lane_type = name.rsplit_once('.').map_or("", |(_, lane_type)| lane_type);
    let lane_bits = lane_type.trim_start_matches(char::is_alphabetic).parse().ok();
    let lane = lane_bits.map(|bits| Lane { bits, is_float: lane_type.starts_with('f') });
    let files = Vec::from_iter(operands.split([' ', ',', '{', '}']).filter_map(register_file));
    let doubles = files.iter().filter(|&&file| file == 'd').count();
    let is_list = starts_with_any(name, &["ld1", "ld2", "ld3", "ld4", "st1", "st2", "st3", "st4"]);
    let bits = match doubles {
        _ if files.contains(&'q') => 128,
        2.. if is_list => 128,
        1.. if !files.contains(&'s') && lane.is_some_and(|lane| lane.bits < 64) => 64,
        _ if starts_with_any(name, &["ld", "st", "mov", "push", "pop", "mrs"]) => return Work::Neutral,
        _ => return Work::ScalarFloat,
    };
    let width = Width { bits: Some(bits), lane };
    if starts_with_any(name, &ARM_MOVEMENTS) {
        Work::Movement(width)
    } else if starts_with_any(name, &ARM_NEUTRAL) {
        Work::Neutral
    } else {
        Work::Arithmetic(width)
    }
}

/// The type of the lanes is set by another instruction, and their number by the processor.
fn riscv(mnemonic: &str, operands: &str) -> Work {
    let width = Width { bits: None, lane: None };
    if starts_with_any(mnemonic, &["vset", "vmv", "vfmv", "fl", "fsw", "fsd", "fmv"]) {
        Work::Neutral
    } else if mnemonic.starts_with('v') {
        if operands.contains('(') { Work::Movement(width) } else { Work::Arithmetic(width) }
    } else if mnemonic.starts_with('f') {
        Work::ScalarFloat
    } else {
        Work::General
    }
}

/// `letters` are those for 8, 16, 32 and 64 bits.
fn lane_of(letter: char, letters: &str, is_float: bool) -> Option<Lane> {
    letters.find(letter).map(|position| Lane { bits: 8 << position, is_float })
}

/// The letter of a register such as `q8`.
fn register_file(word: &str) -> Option<char> {
    let mut letters = word.chars();
    letters.next().filter(|_| letters.as_str().parse::<u8>().is_ok())
}

fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

fn ends_with_any(text: &str, suffixes: &[&str]) -> bool {
    suffixes.iter().any(|suffix| text.ends_with(suffix))
}
