//! waffle on its own, without the lowering: the yardstick for what the details cost.

use waffle::entity::EntityRef;
use waffle::{FrontendOptions, Func, Module};

pub struct Bare<'a>(Module<'a>);

impl<'a> Bare<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Module::from_wasm_bytes(bytes, &FrontendOptions::default()).expect("waffle reads the module"))
    }

    /// Whether waffle has all the operators of the function.
    pub fn lift(&self, index: u32) -> bool {
        std::hint::black_box(self.0.funcs[Func::new(index as usize)].clone().parse(&self.0)).is_ok()
    }
}
