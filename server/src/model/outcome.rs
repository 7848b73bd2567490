//! What became of a function in one kind of code.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Cause, CompiledSource, State};
use crate::base::text::Change;
use crate::code::{Body, CodeKind, Counts, FunctionName};
use crate::language::SourceFunction;

#[derive(Clone)]
pub struct Outcome {
    pub kind: CodeKind,
    pub state: State,
    /// Why it is not emitted, if it is not and that is known.
    pub cause: Option<Cause>,
    /// Its bodies. Those of a failed function are what it had when it was last whole.
    pub instances: Vec<Instance>,
    /// The instances come from the standalone build.
    pub standalone: bool,
    /// What the standalone build gives a function that has a real body too. Only with these can it be compared with
    /// a version that has no real body.
    pub standalone_counts: Option<Box<Counts>>,
    /// The standalone instances of a generic that has real ones too. They are in no sum.
    pub requested: Vec<Instance>,
    /// For each build that failed and might have had instances of it, a sentence that says so.
    pub gaps: Vec<String>,
    /// The state and the instances come from an older text.
    pub stale: bool,
    /// The instances come from a partial build of the present text. Only what an editor shows can have this.
    pub preview: bool,
    /// The functions of the standard library that its source calls, and that are only stubs on the target.
    pub stubbed: Vec<String>,
}

/// One of the bodies that a function was compiled to.
#[derive(Clone)]
pub struct Instance {
    pub name: FunctionName,
    pub kind: InstanceKind,
    pub body: Body,
    /// The crates or files that compiled it, if it is an instance of a generic.
    pub made_by: Arc<[String]>,
    /// The function's own text, if the body was assembled from WebAssembly text.
    pub text_range: Option<Range<usize>>,
    /// Set if the body was compiled from Rust, C or C++.
    pub source: Option<Arc<CompiledSource>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum InstanceKind {
    /// The function, an instance of a generic, or a variant of a constructor or destructor.
    Function,
    /// A closure, lambda or async body.
    Closure,
    /// A thunk, or a shim of rustc or wasm-bindgen.
    Adapter,
}

/// When the instances of two builds count as one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Copies {
    /// As in C++, where the linker keeps one of each name.
    AreOneByName,
    /// If their counts are equal too. Each Rust crate optimises a copy of its own.
    AreOneIfEqual,
}

impl Outcome {
    pub fn new(kind: CodeKind, state: State, instances: Vec<Instance>) -> Self {
        Self {
            kind,
            state,
            instances,
            standalone: false,
            standalone_counts: None,
            cause: None,
            requested: Vec::new(),
            gaps: Vec::new(),
            stale: false,
            preview: false,
            stubbed: Vec::new(),
        }
    }

    pub fn measured(kind: CodeKind, instance: Instance) -> Self {
        Self::new(kind, State::Measured, vec![instance])
    }

    pub fn failed(kind: CodeKind, reason: Arc<str>) -> Self {
        Self::new(kind, State::Failed { reason }, Vec::new())
    }

    /// The sum over its instances, if it has any.
    pub fn counts(&self) -> Option<Counts> {
        if self.instances.is_empty() {
            return None;
        }
        Some(self.instances.iter().map(|instance| instance.body.counts()).sum())
    }

    /// The function's own code was inlined or dropped, and only closures that it made have bodies.
    pub fn has_only_closures(&self) -> bool {
        !self.instances.is_empty() && self.instances.iter().all(|instance| instance.kind == InstanceKind::Closure)
    }

    /// An `async fn` compiles to a stub that makes its future. Its body gets code only where that future is polled.
    pub fn is_only_async_stub(&self, definition: &SourceFunction) -> bool {
        definition.is_async
            && !self.instances.is_empty()
            && self.instances.iter().all(|instance| instance.kind != InstanceKind::Closure)
    }

    /// Lets its last good numbers stand for the present ones.
    pub fn take_as_current(&mut self) {
        self.stale = false;
        if self.state.obstacle().is_some() && !self.instances.is_empty() {
            self.state = State::Measured;
        }
    }

    /// Takes the bodies of the standalone build, if the real build has left the function none.
    pub fn fill_from_standalone(&mut self, standalone: &Self) {
        if !self.state.is_bodiless() || standalone.instances.is_empty() {
            self.standalone_counts = standalone.counts().filter(|_| !standalone.stale).map(Box::new);
            return;
        }
        self.instances.clone_from(&standalone.instances);
        for instance in &mut self.instances {
            instance.body.set_standalone();
        }
        self.standalone = true;
        self.stale |= standalone.stale;
        // The compiler has seen it after all.
        if self.state == State::NotEmitted && self.cause.is_none() {
            let is_generic = self.instances.iter().any(|instance| !instance.made_by.is_empty());
            self.cause = Some(if is_generic { Cause::NoInstance } else { Cause::NoCalls });
        }
    }

    /// Takes what a standalone build with the instances that the user asks for has made of a generic.
    pub fn add_requested(&mut self, mut standalone: Self) {
        if self.state.is_bodiless() {
            return self.fill_from_standalone(&standalone);
        }
        let known: FxHashSet<&FunctionName> = self.instances.iter().map(|instance| &instance.name).collect();
        standalone.instances.retain(|instance| !known.contains(&instance.name));
        self.requested = standalone.instances;
        for instance in &mut self.requested {
            instance.body.set_standalone();
        }
    }

    /// Drops all instances but those of one name, which may be among the requested ones.
    pub fn keep_instance(&mut self, name: &str) {
        self.instances.retain(|instance| *instance.name == *name);
        let mut requested = std::mem::take(&mut self.requested);
        if self.instances.is_empty() {
            requested.retain(|instance| *instance.name == *name);
            (self.state, self.cause) = (State::NotEmitted, Some(Cause::NoInstance));
            (self.instances, self.standalone) = (requested, true);
        }
    }

    /// Adds what another unit made of the same function, as happens to those of a header.
    pub fn combine(&mut self, mut other: Self, copies: Copies) {
        if precedence(&other.state) > precedence(&self.state) {
            std::mem::swap(self, &mut other);
        }
        self.gaps.append(&mut other.gaps);
        if self.stubbed.is_empty() {
            self.stubbed = std::mem::take(&mut other.stubbed);
        }
        match (&mut self.state, &other.state) {
            (State::Measured, State::Measured) => {
                self.add_instances(std::mem::take(&mut other.instances), copies);
                self.stale |= other.stale;
            }
            (State::Inlined { into }, State::Inlined { into: more }) => {
                let hosts: IndexSet<&String> = into.iter().chain(more.iter()).collect();
                *into = hosts.into_iter().cloned().collect();
            }
            _ => {}
        }
        if self.instances.is_empty() && other.standalone {
            self.fill_from_standalone(&other);
        }
    }

    fn add_instances(&mut self, more: Vec<Instance>, copies: Copies) {
        let key = |instance: &Instance| {
            let counts = instance.body.counts();
            (instance.name.clone(), (copies == Copies::AreOneIfEqual).then_some([counts.insts, counts.bytes]))
        };
        let known: FxHashMap<_, usize> = self.instances.iter().map(key).zip(0..).collect();
        for instance in more {
            let Some(&position) = known.get(&key(&instance)) else {
                self.instances.push(instance);
                self.standalone_counts = None;
                continue;
            };
            let same = &mut self.instances[position];
            let makers: IndexSet<&String> = same.made_by.iter().chain(instance.made_by.iter()).collect();
            same.made_by = makers.into_iter().cloned().collect();
        }
    }

    /// Follows a change that lies before the function. Stale instances refer to an older text, and stay.
    pub(super) fn shift(&mut self, change: Change) {
        if self.stale {
            return;
        }
        for instance in &mut self.instances {
            if let Some(range) = &mut instance.text_range {
                *range = change.shift_range(range);
            }
        }
    }
}

impl Instance {
    /// The one body of a function of a binary.
    pub fn new(name: FunctionName, body: Body) -> Self {
        Self { name, kind: InstanceKind::Function, body, made_by: Arc::default(), text_range: None, source: None }
    }

    /// It is compiled from source, and the compiler's remarks have not been fetched for its build.
    pub fn lacks_remarks(&self) -> bool {
        self.source.as_ref().is_some_and(|source| source.explanations.get().is_none())
    }

    pub fn is_cold_part(&self) -> bool {
        self.body.machine().is_some_and(|body| body.is_cold_part())
    }

    /// In its WebAssembly module, which is how a run knows it. Ask only for the instances of a run.
    pub fn wasm_index(&self) -> u32 {
        self.body.wasm().expect("only WebAssembly is run").index
    }
}

/// Of two states of one function, the one that says more about its code wins.
fn precedence(state: &State) -> u8 {
    match state {
        State::Measured => 3,
        State::Merged { .. } => 2,
        State::Inlined { .. } => 1,
        State::NotEmitted | State::Unbuilt { .. } | State::Failed { .. } => 0,
    }
}
