//! Where a body stands among those that it can call, which its details depend on.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::Instance;
use crate::code::wasm::details::{Program, Subject, Unit};
use crate::debuginfo::dwarf::Receiver;

/// One version of a module, or the objects of one build. It costs nothing until details are asked for.
#[derive(Default)]
pub struct LazyProgram {
    units: OnceLock<Box<dyn Fn() -> Vec<Unit> + Send + Sync>>,
    program: OnceLock<Program>,
}

#[derive(Clone)]
pub struct Home {
    pub program: Arc<LazyProgram>,
    pub unit: usize,
    pub index: u32,
    /// The function's own text, if it was assembled from text.
    pub text: Option<Range<usize>>,
    /// What a Rust method's source says: limited debug information has no parameters.
    pub receiver: Option<Receiver>,
    pub is_standalone: bool,
}

impl LazyProgram {
    /// Its functions point to it, so it is made before they are all known.
    pub fn set_units(&self, units: impl Fn() -> Vec<Unit> + Send + Sync + 'static) {
        _ = self.units.set(Box::new(units));
    }

    pub fn get(&self) -> &Program {
        self.program.get_or_init(|| Program::new(self.units.get().map(|units| units()).unwrap_or_default()))
    }
}

impl Home {
    pub fn new(program: &Arc<LazyProgram>, unit: usize, index: u32) -> Self {
        Self { program: Arc::clone(program), unit, index, text: None, receiver: None, is_standalone: false }
    }
}

impl Instance {
    pub fn subject(&self) -> Subject<'_> {
        let Home { program, unit, index, receiver, is_standalone, .. } = &self.home;
        program
            .get()
            .subject(*unit, *index)
            .expect("a program has the bodies of its instances")
            .with_receiver(*receiver)
            .with_standalone(*is_standalone)
    }
}
