//! What is known about one file.

use std::ops::Range;
use std::sync::Arc;

use crate::count::{Counts, TooLarge, count};
use crate::wasm::{Names, ValidBody};

#[derive(Clone, Default)]
pub struct FileAnalysis {
    /// In the order of the file.
    pub functions: Vec<Function>,
    pub problems: Vec<Problem>,
    /// How many modules the functions' `module` numbers run over.
    pub modules: usize,
}

#[derive(Clone)]
pub struct Function {
    pub name: Arc<str>,
    /// Tells apart the modules of one file.
    pub module: usize,
    /// In its module's function index space.
    pub index: u32,
    pub place: Place,
    pub state: State,
    /// For a failed function, what it was when it was last whole.
    pub compiled: Option<Arc<Compiled>>,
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
    Failed { reason: Arc<str> },
}

/// A valid body with its counts.
pub struct Compiled {
    pub body: ValidBody,
    pub counts: Counts,
    /// Those of its module, for its callees.
    pub names: Arc<Names>,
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
    /// No number is missing because of it.
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    Text(Range<usize>),
    Byte(usize),
    File,
}

impl FileAnalysis {
    pub fn unreadable(message: String) -> Self {
        Self { problems: vec![Problem::error(Location::File, message)], ..Self::default() }
    }
}

impl Function {
    /// Whether `compiled` comes from an older text.
    pub fn is_stale(&self) -> bool {
        self.state != State::Measured && self.compiled.is_some()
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
    pub fn new(body: ValidBody, names: &Arc<Names>) -> Result<Arc<Self>, TooLarge> {
        Ok(Arc::new(Self { counts: count(&body)?, body, names: Arc::clone(names) }))
    }
}

impl Problem {
    pub fn error(location: Location, message: String) -> Self {
        Self { severity: Severity::Error, location, function: None, message }
    }
}
