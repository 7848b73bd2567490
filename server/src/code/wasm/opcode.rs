//! One table of what each operator is. The list of operators and their arities come from wasmparser.

use std::sync::LazyLock;

use wasmparser::{MemArg, Operator};

/// What an operator means to the counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Structure, plain branches and the shuffling of locals: the operators that are not insts.
    Free,
    /// Passes an address on from its first `operands`.
    Carrier {
        operands: u8,
    },
    /// Accesses memory at its first `addresses` operands.
    Access {
        addresses: u8,
    },
    Call,
    Throw,
    /// Any other inst.
    Other,
}

impl Opcode {
    /// Its name in the text format. A few opcodes share one, such as the two `select`s.
    pub fn name(self) -> &'static str {
        static NAMES: LazyLock<Vec<String>> =
            LazyLock::new(|| FACTS.iter().map(|facts| text_name(facts.visitor)).collect());
        &NAMES[self as usize]
    }

    #[inline]
    pub fn role(self) -> Role {
        FACTS[self as usize].role
    }

    /// How many values it pops and pushes, unless that depends on a type or label.
    #[inline]
    pub fn fixed_arity(self) -> Option<(u8, u8)> {
        FACTS[self as usize].arity
    }

    /// The proposal that brought it, as wasmparser names it: `mvp`, `simd`, ...
    pub fn proposal(self) -> &'static str {
        FACTS[self as usize].proposal
    }

    pub fn is_tail_call(self) -> bool {
        matches!(self, Self::ReturnCall | Self::ReturnCallIndirect | Self::ReturnCallRef)
    }

    pub fn opens_construct(self) -> bool {
        matches!(self, Self::Block | Self::Loop | Self::If | Self::Try | Self::TryTable)
    }

    /// For an operator in unreachable code: whether to skip it, which is so unless it ends an arm of
    /// a reachable construct. `depth` counts the open constructs that began in that code.
    pub fn skip_unreachable(self, depth: &mut u32) -> bool {
        match self {
            Self::End | Self::Delegate | Self::Else | Self::Catch | Self::CatchAll if *depth == 0 => return false,
            Self::End | Self::Delegate => *depth -= 1,
            _ => *depth += u32::from(self.opens_construct()),
        }
        true
    }
}

struct Facts {
    visitor: &'static str,
    proposal: &'static str,
    arity: Option<(u8, u8)>,
    role: Role,
}

#[rustfmt::skip]
const fn role(opcode: Opcode, has_memarg: bool) -> Role {
    use Opcode::*;
    match opcode {
        LocalGet | LocalSet | LocalTee | Drop | Nop | Br | BrIf | BrTable | Return | Unreachable
        | Block | Loop | If | Else | End | Try | TryTable | Catch | CatchAll | Delegate => Role::Free,

        I32Add | I32Sub | I32Mul | I32DivS | I32DivU | I32RemS | I32RemU | I32And | I32Or | I32Xor
        | I32Shl | I32ShrS | I32ShrU | I32Rotl | I32Rotr
        | I64Add | I64Sub | I64Mul | I64DivS | I64DivU | I64RemS | I64RemU | I64And | I64Or | I64Xor
        | I64Shl | I64ShrS | I64ShrU | I64Rotl | I64Rotr
        | Select | TypedSelect => Role::Carrier { operands: 2 },

        I32Clz | I32Ctz | I32Popcnt | I64Clz | I64Ctz | I64Popcnt | I32WrapI64 | I64ExtendI32S | I64ExtendI32U
        | I32Extend8S | I32Extend16S | I64Extend8S | I64Extend16S | I64Extend32S => Role::Carrier { operands: 1 },

        MemoryCopy => Role::Access { addresses: 2 },
        MemoryFill | MemoryInit => Role::Access { addresses: 1 },
        _ if has_memarg => Role::Access { addresses: 1 },

        Call | CallIndirect | CallRef | ReturnCall | ReturnCallIndirect | ReturnCallRef => Role::Call,
        Throw | ThrowRef | Rethrow => Role::Throw,
        _ => Role::Other,
    }
}

/// `visit_i32_atomic_rmw8_add_u` becomes `i32.atomic.rmw8.add_u`.
fn text_name(visitor: &str) -> String {
    const PREFIXES: &[&str] = &[
        "i32", "i64", "f32", "f64", "v128", "i8x16", "i16x8", "i32x4", "i64x2", "f32x4", "f64x2", "local", "global",
        "memory", "table", "data", "elem", "ref", "struct", "array", "i31", "any", "extern",
    ];
    let mut rest = match visitor.trim_start_matches("visit_") {
        "typed_select" | "typed_select_multi" => "select",
        "ref_test_non_null" | "ref_test_nullable" => "ref_test",
        "ref_cast_non_null" | "ref_cast_nullable" => "ref_cast",
        other => other,
    };
    let mut name = String::new();
    while let Some((word, tail)) = rest.split_once('_') {
        if !(name.is_empty() && PREFIXES.contains(&word) || word == "atomic" || word.starts_with("rmw")) {
            break;
        }
        name.push_str(word);
        name.push('.');
        rest = tail;
    }
    name + rest
}

macro_rules! arity {
    (arity $(memarg)? custom) => {
        None
    };
    (arity memarg $pops:literal -> $pushes:literal) => {
        Some(($pops, $pushes))
    };
    (arity $pops:literal -> $pushes:literal) => {
        Some(($pops, $pushes))
    };
}

macro_rules! has_memarg {
    (memarg $($rest:ident)*) => {
        true
    };
    ($($other:ident)*) => {
        false
    };
}

macro_rules! first_if_memarg {
    (memarg $field:ident $($rest:ident)*) => {
        Some($field)
    };
    ($($other:ident)*) => {
        None
    };
}

macro_rules! define_opcodes {
    ($(@$proposal:ident $op:ident $({ $($field:ident: $ty:ty),* })? => $visitor:ident ($($arity:tt)*))*) => {
        /// An operator without its immediates.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode { $($op),* }

        impl Opcode {
            pub const ALL: &[Self] = &[$(Self::$op),*];

            #[allow(unused_variables, reason = "each operator's fields are bound, and one at most is read")]
            pub fn memarg_of<'o>(operator: &'o Operator) -> Option<&'o MemArg> {
                match operator {
                    $(Operator::$op $({ $($field),* })? => first_if_memarg!($($($field $field)*)?),)*
                    _ => None,
                }
            }

            #[inline]
            pub fn of(operator: &Operator) -> Self {
                match operator {
                    $(Operator::$op { .. } => Self::$op,)*
                    _ => unreachable!("wasmparser lists all of its operators"),
                }
            }
        }

        const FACTS: &[Facts] = &[$(Facts {
            visitor: stringify!($visitor),
            proposal: stringify!($proposal),
            arity: arity!($($arity)*),
            role: role(Opcode::$op, has_memarg!($($($field)*)?)),
        }),*];
    };
}
wasmparser::for_each_operator!(define_opcodes);

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;

    use super::Opcode;
    use crate::base::seeded::seeded;
    use crate::code::wasm::{Binary, generated};

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn names_are_those_that_wasmprinter_prints(module in generated::any_module()) {
            let mut storage = String::new();
            let lines: Vec<_> = wasmprinter::Config::new().offsets_and_lines(&module, &mut storage).unwrap().collect();
            for function in &Binary::decode(&Arc::new(module.clone())).modules[0].functions {
                let operators = function.body.as_ref().unwrap().reader().get_operators_reader().unwrap();
                for (operator, offset) in operators.into_iter_with_offsets().map(Result::unwrap) {
                    let opcode = Opcode::of(&operator);
                    if opcode != Opcode::End {
                        let (_, line) = lines.iter().find(|(at, _)| *at == Some(offset)).unwrap();
                        prop_assert_eq!(line.split_whitespace().next(), Some(opcode.name()));
                    }
                }
            }
        }
    }
}
