//! Operators with their immediates, close to the text format.

use wasmparser::{HeapType, MemArg, MemArgTarget, Operator, ValType};

use super::{Names, Opcode};

/// Such as `i32.load offset=4` or `call $sum`. Labels are left out: a listing shows them as edges.
pub fn operator_text(operator: &Operator, names: &Names) -> String {
    let mut words = vec![Opcode::of(operator).name().to_owned()];
    match operator {
        Operator::Call { function_index }
        | Operator::ReturnCall { function_index }
        | Operator::RefFunc { function_index } => {
            words.push(format!("${}", names.function(*function_index)));
        }
        Operator::CallIndirect { type_index, table_index }
        | Operator::ReturnCallIndirect { type_index, table_index } => {
            words.extend((*table_index != 0).then(|| table_index.to_string()));
            words.push(format!("(type {type_index})"));
        }
        Operator::BrOnNull { .. } | Operator::BrOnNonNull { .. } | Operator::Rethrow { .. } => {}
        Operator::BrOnCast { to_ref_type, .. } | Operator::BrOnCastFail { to_ref_type, .. } => {
            to_ref_type.write(&mut words)
        }
        _ => write_immediates(operator, &mut words),
    }
    words.join(" ")
}

pub(super) fn type_name(ty: ValType) -> &'static str {
    match ty {
        ValType::I32 => "i32",
        ValType::I64 => "i64",
        ValType::F32 => "f32",
        ValType::F64 => "f64",
        ValType::V128 => "v128",
        ValType::Ref(_) => "ref",
    }
}

trait Immediate {
    fn write(&self, _words: &mut Vec<String>) {}
}

macro_rules! immediates {
    ($($ty:ty => |$value:ident| $text:expr;)*) => {$(
        impl Immediate for $ty {
            fn write(&self, words: &mut Vec<String>) {
                let $value = self;
                words.push($text);
            }
        }
    )*};
}

immediates! {
    u8 => |value| value.to_string();
    u32 => |value| value.to_string();
    i32 => |value| value.to_string();
    i64 => |value| value.to_string();
    [u8; 16] => |lanes| lanes.map(|lane| lane.to_string()).join(" ");
    wasmparser::Ieee32 => |value| format!("{:?}", f32::from_bits(value.bits()));
    wasmparser::Ieee64 => |value| format!("{:?}", f64::from_bits(value.bits()));
    wasmparser::V128 => |value| format!("{:#034x}", value.i128());
    wasmparser::RefType => |ty| heap_type_name(ty.heap_type());
    HeapType => |ty| heap_type_name(*ty);
}

impl Immediate for MemArg {
    fn write(&self, words: &mut Vec<String>) {
        if let MemArgTarget::Memory(memory @ 1..) = self.target {
            words.push(memory.to_string());
        }
        if self.offset != 0 {
            words.push(format!("offset={}", self.offset));
        }
    }
}

// These say nothing that a listing's values and edges do not.
impl Immediate for ValType {}
impl Immediate for Vec<ValType> {}
impl Immediate for wasmparser::BlockType {}
impl Immediate for wasmparser::BrTable<'_> {}
impl Immediate for wasmparser::TryTable {}
impl Immediate for wasmparser::ResumeTable {}
impl Immediate for wasmparser::Ordering {}

fn heap_type_name(ty: HeapType) -> String {
    match ty {
        HeapType::Abstract { ty, .. } => format!("{ty:?}").to_lowercase(),
        HeapType::Concrete(index) | HeapType::Exact(index) => {
            index.as_module_index().map_or_else(|| index.to_string(), |index| index.to_string())
        }
    }
}

macro_rules! define_write_immediates {
    ($(@$proposal:ident $op:ident $({ $($field:ident: $ty:ty),* })? => $visitor:ident ($($arity:tt)*))*) => {
        fn write_immediates(operator: &Operator, words: &mut Vec<String>) {
            match operator {
                $(Operator::$op $({ $($field),* })? => { $($($field.write(words);)*)? })*
                _ => {}
            }
        }
    };
}
wasmparser::for_each_operator!(define_write_immediates);
