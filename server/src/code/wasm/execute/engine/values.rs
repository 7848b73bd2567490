//! Arguments and results as text, in the spelling of WebAssembly's own constants.

use wasmi::{F32, F64, Nullable, V128, Val};
use wasmparser::ValType;
use wast::parser::{Parse, ParseBuffer};

pub fn parse(ty: ValType, text: &str) -> Option<Val> {
    fn constant<T: for<'a> Parse<'a>>(text: &str) -> Option<T> {
        wast::parser::parse(&ParseBuffer::new(text).ok()?).ok()
    }
    // WebAssembly has no `.5`.
    let text = &text.replacen('.', if text.trim_start_matches(['-', '+']).starts_with('.') { "0." } else { "." }, 1);
    Some(match ty {
        ValType::I32 => Val::I32(constant(text)?),
        ValType::I64 => Val::I64(constant(text)?),
        ValType::F32 => Val::F32(F32::from_bits(constant::<wast::token::F32>(text)?.bits)),
        ValType::F64 => Val::F64(F64::from_bits(constant::<wast::token::F64>(text)?.bits)),
        ValType::V128 => {
            Val::V128(V128::from(u128::from_le_bytes(constant::<wast::core::V128Const>(text)?.to_le_bytes())))
        }
        ValType::FUNCREF if text == "null" => Val::FuncRef(Nullable::Null),
        ValType::EXTERNREF if text == "null" => Val::ExternRef(Nullable::Null),
        ValType::Ref(_) => return None,
    })
}

pub fn show(value: &Val) -> String {
    match value {
        Val::I32(number) => number.to_string(),
        Val::I64(number) => number.to_string(),
        Val::F32(number) => format!("{:?}", number.to_float()).to_lowercase(),
        Val::F64(number) => format!("{:?}", number.to_float()).to_lowercase(),
        Val::V128(vector) => format!("i64x2 {:#x} {:#x}", vector.as_u128() as u64, vector.as_u128() >> 64),
        Val::FuncRef(Nullable::Null) | Val::ExternRef(Nullable::Null) => "null".to_owned(),
        Val::FuncRef(_) => "funcref".to_owned(),
        Val::ExternRef(_) => "externref".to_owned(),
    }
}
