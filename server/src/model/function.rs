//! A function: what identifies it, and one outcome for each kind of code.

use std::ops::Range;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{Copies, FunctionMir, Identity, Instance, Outcome, Overload, State};
use crate::base::text::{Change, Text};
use crate::code::{CodeKind, Counts, FunctionName};
use crate::debuginfo::dwarf::Origin;
use crate::language::SourceFunction;

#[derive(Clone)]
pub struct Function {
    pub name: FunctionName,
    pub definition: Definition,
    pub place: Place,
    /// Only a Rust function has it, and only if it was needed or asked for.
    pub mir: Option<FunctionMir>,
    /// Never empty, and no two are of the same kind.
    outcomes: SmallVec<[Outcome; 1]>,
}

/// How a function comes to be in its file.
#[derive(Clone)]
pub enum Definition {
    /// It is written out in Rust, C or C++.
    Source(Arc<SourceFunction>),
    /// A macro wrote it, so only the debug information knows of it.
    Generated,
    /// The file is a binary or WebAssembly text, and lists the function itself.
    Module {
        /// Tells apart the modules or objects of one file.
        module: usize,
        /// Among the functions of that module.
        index: u32,
        /// Where a binary's debug information says that it was written.
        origin: Option<Box<Origin>>,
    },
}

/// Where a function stands in its file's text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Name(Range<usize>),
    /// In the strings of the embedded module that has this keyword.
    Embedded(Range<usize>),
    /// The file is a binary.
    None,
}

impl Function {
    pub fn new(name: FunctionName, definition: Definition, place: Place, outcome: Outcome) -> Self {
        Self { name, definition, place, mir: None, outcomes: smallvec![outcome] }
    }

    pub fn of_source(source: &Arc<SourceFunction>, outcome: Outcome) -> Self {
        let place = Place::Name(source.name_range.clone());
        Self::new(source.name.as_str().into(), Definition::Source(Arc::clone(source)), place, outcome)
    }

    /// The outcome that lenses and reports show, which is the first that the function was given.
    pub fn outcome(&self) -> &Outcome {
        &self.outcomes[0]
    }

    /// What is said in the place of a cause, if a macro wrote it and no build has a trace of it. The standalone
    /// build cannot name such a function, and MIR does not say whether it is generic.
    pub fn note_on_macro(&self) -> Option<&'static str> {
        let has_no_trace = *self.state() == State::NotEmitted && self.instances().is_empty();
        (matches!(self.definition, Definition::Generated) && has_no_trace).then_some("from a macro, no code of its own")
    }

    pub fn outcome_mut(&mut self) -> &mut Outcome {
        &mut self.outcomes[0]
    }

    /// Adds what another build made of the same function. Outcomes of one kind of code are combined.
    pub fn add_outcomes_of(&mut self, other: Self) {
        for outcome in other.outcomes {
            match self.outcomes.iter_mut().find(|known| known.kind == outcome.kind) {
                Some(known) => known.combine(outcome, Copies::AreOneByName),
                None => self.outcomes.push(outcome),
            }
        }
    }

    pub fn state(&self) -> &State {
        &self.outcome().state
    }

    pub fn instances(&self) -> &[Instance] {
        &self.outcome().instances
    }

    /// What its instances leave out, if they are only a part of it.
    pub fn part_without_body(&self) -> Option<&'static str> {
        if self.outcome().is_only_async_stub(self.source()?) {
            return Some("the async code");
        }
        self.outcome().has_only_closures().then_some("the code outside the closures")
    }

    pub fn is_stale(&self) -> bool {
        self.outcome().stale
    }

    pub fn is_preview(&self) -> bool {
        self.outcome().preview
    }

    /// The sum over its instances, if it has any.
    pub fn counts(&self) -> Option<Counts> {
        self.outcome().counts()
    }

    /// Its MIR, if that is what its lens shows.
    pub fn mir_for_lens(&self) -> Option<&FunctionMir> {
        self.mir.as_ref().filter(|mir| mir.replaces_stub || self.instances().is_empty())
    }

    /// Whether its view has code to show.
    pub fn has_listing(&self) -> bool {
        !self.instances().is_empty() || self.mir.is_some()
    }

    pub fn has_stale_lens(&self) -> bool {
        self.mir_for_lens().map_or(self.is_stale(), |mir| mir.stale)
    }

    /// The kind of code that its counts are of, if it has any.
    pub fn code(&self) -> Option<CodeKind> {
        Some(self.instances().first()?.body.kind())
    }

    pub fn source(&self) -> Option<&SourceFunction> {
        match &self.definition {
            Definition::Source(source) => Some(source),
            Definition::Generated | Definition::Module { .. } => None,
        }
    }

    /// A source file counts as one module.
    pub fn module(&self) -> usize {
        match self.definition {
            Definition::Module { module, .. } => module,
            Definition::Source(_) | Definition::Generated => 0,
        }
    }

    /// Says which module of its file holds it. This means nothing for a source file.
    pub fn set_module(&mut self, number: usize) {
        if let Definition::Module { module, .. } = &mut self.definition {
            *module = number;
        }
    }

    pub fn index(&self) -> Option<u32> {
        match self.definition {
            Definition::Module { index, .. } => Some(index),
            Definition::Source(_) | Definition::Generated => None,
        }
    }

    pub fn origin(&self) -> Option<&Origin> {
        match &self.definition {
            Definition::Module { origin, .. } => origin.as_deref(),
            Definition::Source(_) | Definition::Generated => None,
        }
    }

    /// The line of its name, counted from 1. `text` is that of its file.
    pub fn line(&self, text: &Text) -> Option<usize> {
        match &self.place {
            Place::Name(name) => Some(text.line_of(name.start) + 1),
            Place::Embedded(_) | Place::None => None,
        }
    }

    /// As the source has it, or in a module as the body does.
    pub fn signature(&self) -> Option<String> {
        match &self.definition {
            Definition::Source(source) => Some(source.signature.clone()),
            Definition::Generated => None,
            Definition::Module { .. } => {
                self.outcome().instances.first().and_then(|instance| instance.body.signature())
            }
        }
    }

    /// The Rust `impl` that it stands in, such as `Display for List<T>`.
    pub fn implementation(&self) -> Option<String> {
        self.source()?.implementation()
    }

    /// Follows a change that lies before it in its text. An embedded body keeps its place in its own text.
    pub fn shift(&mut self, change: Change) {
        match &mut self.place {
            Place::Name(name) => {
                *name = change.shift_range(name);
                self.outcome_mut().shift(change);
            }
            Place::Embedded(keyword) => *keyword = change.shift_range(keyword),
            Place::None => {}
        }
    }
}

impl Identity for Function {
    fn name(&self) -> &str {
        &self.name
    }

    fn overload(&self) -> Overload {
        Overload { signature: self.signature(), implementation: self.implementation() }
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
