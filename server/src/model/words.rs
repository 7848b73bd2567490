//! What became of a function, in the few words of a lens or a table. Programs read the keys of JSON instead.

use rustc_hash::FxHashSet;

use super::{Cause, Function, Instance, InstanceKind, State, StateKind};
use crate::base::wording::quantity;
use crate::debuginfo::without_clone_suffix;
use crate::language::ClosureKind;

/// A caller with a longer name is counted and not named.
const MAX_CALLER_NAME: usize = 32;

impl Function {
    /// Why it has no code of its own. Nothing if it has, or if it could not be measured.
    pub fn state_words(&self) -> Option<String> {
        if let Some(note) = self.note_on_macro() {
            return Some(note.to_owned());
        }
        Some(match (self.state(), &self.outcome().cause) {
            (State::Measured | State::Unbuilt { .. } | State::Failed { .. }, _) => return None,
            (State::Merged { same_as }, _) => format!("shares its code with {same_as}"),
            (State::Inlined { into }, _) => match &into[..] {
                [only] if only.len() <= MAX_CALLER_NAME => format!("inlined into {only}"),
                callers => format!("inlined into {}", quantity(callers.len() as u64, "function")),
            },
            (State::NotEmitted, Some(Cause::NoInstance)) if !self.instances().is_empty() => {
                "standalone instance".to_owned()
            }
            (State::NotEmitted, Some(cause)) => cause.words(),
            (State::NotEmitted, None) => "no code in this build".to_owned(),
        })
    }

    /// What its counts are the sum of, if that is more than the function itself.
    pub fn bodies_words(&self) -> Option<String> {
        if self.outcome().has_only_closures() {
            return Some(format!("counts only its {}", self.closure_noun().unwrap_or_else(|| "closure".to_owned())));
        }
        if self.instances().len() < 2 {
            return None;
        }
        let instances = self.generic_instances();
        if instances > 1 {
            return Some(quantity(instances as u64, "instance"));
        }
        // Such as the variants of a destructor, or a static function of a header that several files compile.
        let versions = self.instances().iter().filter(|instance| instance.is_version()).count();
        if versions > 1 {
            return Some(format!("sum of {versions} versions"));
        }
        let has_closure = self.instances().iter().any(|instance| instance.kind == InstanceKind::Closure);
        self.closure_noun().filter(|_| has_closure).map(|noun| format!("includes its {noun}"))
    }

    /// With how many lists of type arguments it was compiled. That is 0 unless it is generic.
    fn generic_instances(&self) -> usize {
        let is_generic = self.source().is_some_and(|source| source.is_generic);
        let mut names = FxHashSet::default();
        for instance in self.instances() {
            if instance.is_version() && (is_generic || !instance.made_by.is_empty()) {
                names.insert(without_clone_suffix(&instance.name));
            }
        }
        names.len()
    }

    /// What its language calls the closures in its source, if it has any.
    fn closure_noun(&self) -> Option<String> {
        let closures = &self.source()?.closures;
        let noun = match closures.first()?.kind {
            ClosureKind::Closure => "closure",
            ClosureKind::AsyncBlock => "async block",
            ClosureKind::Lambda => "lambda",
        };
        Some(if closures.len() == 1 { noun.to_owned() } else { format!("{noun}s") })
    }
}

impl Instance {
    /// It is the function itself, and no closure, adapter or cold part of it.
    fn is_version(&self) -> bool {
        self.kind == InstanceKind::Function && !self.is_cold_part()
    }
}

impl Cause {
    pub fn words(&self) -> String {
        match self {
            Self::ConfiguredOut { condition: Some(condition) } if !self.is_test_code() => {
                format!("not compiled: {condition} is false")
            }
            Self::ConfiguredOut { condition: None } => "not compiled: this build leaves out its module".to_owned(),
            Self::ConfiguredOut { .. } | Self::Test => "test code, not measured".to_owned(),
            Self::NoInstance => "no code until instantiated".to_owned(),
            Self::LeftToCallers => "compiled into its callers".to_owned(),
            Self::NoCalls => "no caller after optimisation".to_owned(),
        }
    }
}

impl StateKind {
    /// For a function that was in this state at its baseline, and is in another now.
    pub fn past_words(self) -> &'static str {
        match self {
            Self::Measured => "had code of its own before",
            Self::Merged => "shared its code before",
            Self::Inlined => "was inlined",
            Self::NotEmitted => "had no code of its own before",
            Self::Unbuilt | Self::Failed => "was not measured before",
        }
    }
}
