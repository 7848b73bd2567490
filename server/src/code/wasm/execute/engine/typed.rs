//! Arguments and results as the source types them. WebAssembly passes all of these as `i32` or `i64`.

use anyhow::{Context, ensure};
use wasmi::Val;
use wasmparser::ValType;

use super::values;
use crate::debuginfo::dwarf::{Integer, SourceType};

/// One of the values that a function has returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Returned {
    /// With the sign of its type, such as `4000000000`, `1` or `97`.
    pub number: String,
    /// As the source would write it, such as `4000000000`, `true` or `'a'`.
    pub text: String,
}

/// The error completes "the argument".
pub fn parse(ty: ValType, source: SourceType, text: &str) -> anyhow::Result<Val> {
    let plain = || {
        values::parse(ty, text)
            .with_context(|| format!("is no {ty}; write a number such as 7, -1, 0xff or 2.5 that fits the type"))
    };
    let number = match source {
        _ if !matches!(ty, ValType::I32 | ValType::I64) => return plain(),
        SourceType::Bool if text == "true" => 1,
        SourceType::Bool if text == "false" => 0,
        SourceType::Bool => {
            let number = plain().ok().and_then(|value| number_of(&value));
            number.filter(|number| matches!(number, 0 | 1)).context("is neither `true` nor `false`")?
        }
        SourceType::Pointer if matches!(text, "null" | "NULL" | "nullptr") => 0,
        SourceType::Character(integer) if let Some(character) = character_in(text) => {
            // In one byte, the source has no other characters than ASCII's.
            ensure!(integer.bits > 8 || character.is_ascii(), "does not fit in 8 bits");
            narrowed(i128::from(u32::from(character)), integer)?
        }
        SourceType::Character(integer) | SourceType::Integer(integer) if integer.bits < 32 => {
            narrowed(number_of(&plain()?).expect("it was read as an integer"), integer)?
        }
        _ => return plain(),
    };
    Ok(if ty == ValType::I32 { Val::I32(number as i32) } else { Val::I64(number as i64) })
}

pub fn show(value: &Val, source: SourceType) -> Returned {
    let plain = values::show(value);
    let Some(raw) = number_of(value) else { return Returned { number: plain.clone(), text: plain } };
    let number = match source {
        SourceType::Bool => raw & 1,
        SourceType::Character(integer) | SourceType::Integer(integer) => wrapped(raw, integer),
        SourceType::Pointer => {
            let bits = if matches!(value, Val::I32(_)) { 32 } else { 64 };
            wrapped(raw, Integer { bits, is_signed: false })
        }
        SourceType::Other => raw,
    };
    let text = match source {
        SourceType::Bool => (number == 1).to_string(),
        SourceType::Character(integer) if integer.bits == 8 => format!("'{}'", (number as u8).escape_ascii()),
        SourceType::Character(_) if let Some(character) = char::from_u32(number as u32) => format!("{character:?}"),
        SourceType::Pointer if number == 0 => "null".to_owned(),
        SourceType::Pointer => format!("{number:#x}"),
        _ => number.to_string(),
    };
    Returned { number: number.to_string(), text }
}

fn number_of(value: &Val) -> Option<i128> {
    match *value {
        Val::I32(number) => Some(number.into()),
        Val::I64(number) => Some(number.into()),
        _ => None,
    }
}

/// `'a'`, or the `a` that a shell leaves of it. A digit without quotes is a number.
fn character_in(text: &str) -> Option<char> {
    let characters: Vec<char> = text.chars().collect();
    match characters[..] {
        ['\'', character, '\''] => Some(character),
        [character] if !character.is_ascii_digit() => Some(character),
        _ => None,
    }
}

/// Like a constant of WebAssembly, it may be written with either sign.
fn narrowed(number: i128, integer: Integer) -> anyhow::Result<i128> {
    let values = 1i128 << integer.bits;
    ensure!((-values / 2..values).contains(&number), "does not fit in {} bits", integer.bits);
    Ok(wrapped(number, integer))
}

/// What the type makes of a number's lowest bits.
fn wrapped(number: i128, integer: Integer) -> i128 {
    let values = 1i128 << integer.bits;
    let unsigned = number.rem_euclid(values);
    if integer.is_signed && unsigned >= values / 2 { unsigned - values } else { unsigned }
}
