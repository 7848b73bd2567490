//! What is known about one file.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Home, LazyProgram};
use crate::base::text::Change;
use crate::code::Counts;
use crate::code::wasm::ValidBody;
use crate::language::SourceFunction;

#[derive(Clone, Default)]
pub struct FileAnalysis {
    /// In the order of the file.
    pub functions: Vec<Function>,
    pub problems: Vec<Problem>,
    /// How many modules the functions' `module` numbers run over.
    pub modules: usize,
    /// Those of a WebAssembly file, whether or not they have functions.
    pub programs: Vec<Arc<LazyProgram>>,
    /// The tools that a binary says made it.
    pub tools: BTreeSet<String>,
    /// Of a source file's compiled counts.
    pub provenance: Option<Arc<Provenance>>,
    /// Why a source file's counts are missing or cannot catch up, in full.
    pub obstacle: Option<String>,
}

#[derive(Clone)]
pub struct Function {
    pub name: Arc<str>,
    /// Tells apart the modules of one file.
    pub module: usize,
    /// In its module's function index space. A source function has none.
    pub index: Option<u32>,
    pub place: Place,
    pub state: State,
    /// Its bodies. Those of a failed function are what it had when it was last whole.
    pub instances: Vec<Instance>,
    /// The instances come from the standalone build.
    pub standalone: bool,
    /// The state and the instances come from an older text.
    pub stale: bool,
    /// Its definition in Rust, C or C++, unless a macro wrote it.
    pub source: Option<Arc<SourceFunction>>,
    /// Where a binary's debug information says that it was written.
    pub origin: Option<Origin>,
}

/// Where a function stands in its file's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Name(Range<usize>),
    /// In the strings of the embedded module that has this keyword.
    Embedded(Range<usize>),
    /// The file is a binary.
    None,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    Measured,
    Merged { same_as: Arc<str> },
    Inlined { into: Arc<[String]> },
    NotEmitted,
    Unbuilt { reason: Arc<str> },
    Failed { reason: Arc<str> },
}

#[derive(Clone)]
pub struct Instance {
    pub name: Arc<str>,
    pub kind: InstanceKind,
    pub compiled: Arc<Compiled>,
    pub home: Home,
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

/// A valid body with its counts.
pub struct Compiled {
    /// No other body has it, so that one that serves several functions is counted once.
    pub id: u64,
    pub body: ValidBody,
    pub counts: Counts,
}

#[derive(Clone)]
pub struct Origin {
    pub path: Arc<Path>,
    pub line: u32,
}

/// How a source file's bodies were made, as far as that is known.
#[derive(Clone, Default)]
pub struct Provenance {
    pub compiler: Option<String>,
    pub target: Option<String>,
    pub optimization: Option<String>,
    pub command: Vec<String>,
    pub rustc_flags: Vec<String>,
    /// Why the numbers are only approximate.
    pub note: Option<String>,
    /// The build made elsewhere that they were read from.
    pub artifact: Option<PathBuf>,
    /// Bodies were joined to functions by their names alone.
    pub is_by_name: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub severity: Severity,
    pub location: Location,
    pub function: Option<Arc<str>>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    /// No number that the file holds is missing because of it.
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    Text(Range<usize>),
    /// Counted from 1, as a compiler reports it.
    Line(u32),
    Byte(usize),
    File,
    /// Outside the file, such as a missing compiler. Other files may have the same problem.
    Elsewhere,
}

impl FileAnalysis {
    pub fn unreadable(message: String) -> Self {
        Self { problems: vec![Problem::error(Location::File, message)], ..Self::default() }
    }

    /// Whether it is no part of what ships, such as a test or a build script.
    pub fn is_left_out(&self) -> bool {
        let is_unbuilt = |function: &Function| matches!(function.state, State::Unbuilt { .. });
        self.obstacle.is_some() && self.problems.is_empty() && self.functions.iter().all(is_unbuilt)
    }

    pub fn has_failed_build(&self) -> bool {
        self.functions.iter().any(|function| matches!(function.state, State::Failed { .. }))
    }
}

impl Function {
    pub fn new(name: Arc<str>, state: State) -> Self {
        Self {
            name,
            module: 0,
            index: None,
            place: Place::None,
            state,
            instances: Vec::new(),
            standalone: false,
            stale: false,
            source: None,
            origin: None,
        }
    }

    /// A function of a WebAssembly module, with its one body or the reason why it has none.
    pub fn in_module(name: &Arc<str>, home: Home, body: Result<Arc<Compiled>, &str>) -> Self {
        let index = home.index;
        let (state, instances) = match body {
            Ok(compiled) => (
                State::Measured,
                vec![Instance { name: Arc::clone(name), kind: InstanceKind::Function, compiled, home }],
            ),
            Err(reason) => (State::Failed { reason: reason.into() }, Vec::new()),
        };
        Self { index: Some(index), instances, ..Self::new(Arc::clone(name), state) }
    }

    /// Follows a change that lies before it in its text. An embedded body keeps its place in its own.
    pub fn shift(&mut self, change: Change) {
        match &mut self.place {
            Place::Name(name) => {
                *name = change.shift_range(name);
                let current = self.instances.iter_mut().filter(|_| !self.stale);
                current.flat_map(|instance| &mut instance.home.text).for_each(|text| *text = change.shift_range(text));
            }
            Place::Embedded(keyword) => *keyword = change.shift_range(keyword),
            Place::None => {}
        }
    }

    /// The sum over its instances, if it has any.
    pub fn counts(&self) -> Option<Counts> {
        (!self.instances.is_empty()).then(|| self.instances.iter().map(|instance| instance.compiled.counts).sum())
    }

    /// As the source has it, or else as its first body does.
    pub fn signature(&self) -> Option<String> {
        match (&self.source, self.index) {
            (Some(source), _) => Some(source.signature.clone()),
            (None, Some(_)) => self.instances.first().map(|instance| instance.compiled.body.signature()),
            (None, None) => None,
        }
    }

    /// The Rust `impl` that it stands in, such as `Display for List<T>`. It tells apart methods of one name.
    pub fn implementation(&self) -> Option<String> {
        let SourceFunction { self_type, trait_name, .. } = self.source.as_deref()?;
        let self_type = self_type.as_ref()?;
        Some(trait_name.as_ref().map_or_else(|| self_type.clone(), |name| format!("{name} for {self_type}")))
    }

    /// Its own code was inlined or dropped, and only closures that it made have bodies.
    pub fn has_only_closures(&self) -> bool {
        !self.instances.is_empty() && self.instances.iter().all(|instance| instance.kind == InstanceKind::Closure)
    }
}

impl Place {
    pub fn range(&self) -> Option<&Range<usize>> {
        match self {
            Self::Name(range) | Self::Embedded(range) => Some(range),
            Self::None => None,
        }
    }
}

impl Compiled {
    pub fn new(body: ValidBody, counts: Counts) -> Arc<Self> {
        #[cfg(test)]
        crate::code::wasm::tripwire::trip_on(&body);
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self { id, body, counts })
    }
}

impl Problem {
    pub fn error(location: Location, message: String) -> Self {
        Self { severity: Severity::Error, location, function: None, message }
    }

    pub fn warning(location: Location, message: String) -> Self {
        Self { severity: Severity::Warning, ..Self::error(location, message) }
    }

    /// Follows a change that lies before it.
    pub fn shift(&mut self, change: Change) {
        if let Location::Text(range) = &mut self.location {
            *range = change.follow(range.start)..change.follow(range.end);
        }
    }
}
