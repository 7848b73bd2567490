//! What the spelling of a function's parameters says of them.

use super::{Language, SourceFunction};

const RUST_SCALARS: &str = "bool char f32 f64 i8 i16 i32 i64 isize u8 u16 u32 u64 usize";
const C_SCALARS: &str = "_Bool bool char double float int long short signed unsigned size_t \
    int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t";

impl SourceFunction {
    /// As its signature spells them.
    pub fn parameter_types(&self) -> Vec<&str> {
        let mut types = Vec::new();
        let (mut brackets, mut angles, mut start) = (0, 0, 1);
        for (offset, character) in self.signature.char_indices() {
            match character {
                '(' | '[' | '{' => brackets += 1,
                ')' | ']' | '}' => brackets -= 1,
                // Within other brackets an angle may be a shift, as in `[u8; 1 << 4]`.
                '<' if brackets == 1 => angles += 1,
                '>' if brackets == 1 && !self.signature[..offset].ends_with('-') => angles -= 1,
                _ => {}
            }
            if brackets == 0 || (brackets == 1 && angles <= 0 && character == ',') {
                types.push(self.signature[start..offset].trim());
                start = offset + 1;
            }
            if brackets == 0 {
                break;
            }
        }
        types.retain(|ty| !ty.is_empty());
        types
    }
}

impl Language {
    /// Whether a type is surely a number, a truth value, a character or an address. An alias of one is not known to be.
    pub fn is_scalar(self, ty: &str) -> bool {
        let is_among = |names: &str, word: &str| names.split(' ').any(|name| name == word);
        match self {
            Language::Rust => ty.starts_with('*') || is_among(RUST_SCALARS, ty),
            _ => ty.ends_with(['*', '&']) || is_among(C_SCALARS, ty.rsplit(' ').next().unwrap_or(ty)),
        }
    }
}
