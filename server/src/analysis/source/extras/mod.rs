//! The builds that a file may need besides those of its own units. Each concerns only some of its functions, so the
//! others never wait for it.

mod apply;
mod entry;
mod placeholder;
mod requested;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use placeholder::placeholder_entry;

use super::builder::{BuildRequest, Builder, StandalonePolicy, contained};
use super::builds::Measurements;
use super::causes::cause_by_lines;
use super::macro_functions::MacroFunctions;
use super::measurement::Measurement;
use super::text::SourceText;
use crate::base::cancel::Cancel;
use crate::inputs::{Inputs, Recorder};
use crate::language::Driver;
use crate::model::{Cause, Outcome, State};
use crate::toolchain::{BuildError, Failure, Unit, Units, Variant};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Extra {
    /// The targets of the workspace that use the library, for the instances of its generics.
    Users,
    /// The same crate with its unit tests.
    UnitTests,
    /// The instances that `irlens.toml` asks for, of the generics in the file at this real path.
    Requested(PathBuf),
    /// A run of the preprocessor, which tells what is configured out in the file at this real path.
    Branches(PathBuf),
}

/// An extra that a file needs, with what last came of it.
#[derive(Clone)]
pub struct FileExtra {
    pub extra: Extra,
    /// `None` until it has been built.
    pub builds: Option<Arc<ExtraBuilds>>,
}

#[derive(Default)]
pub struct ExtraBuilds {
    measurements: Vec<Measurements>,
    pub failures: Vec<FailedUnit>,
    /// The compiler's errors, each at the line of its entry in `irlens.toml`.
    pub bad_entries: Vec<Failure>,
    causes: Option<Causes>,
    pub(super) inputs: Arc<Inputs>,
}

pub struct FailedUnit {
    /// As instances name their makers.
    pub name: String,
    pub error: BuildError,
}

/// Why each function of a text would have no trace in the build.
struct Causes {
    source: Arc<SourceText>,
    of_functions: Vec<Cause>,
}

impl Extra {
    /// Those that the file at a real path needs, in the order in which they are laid over it.
    pub fn needed_by(path: &Path, units: &Units, own: &Measurements) -> Vec<Extra> {
        let (mut has_generic, mut has_test_code) = (false, false);
        match own.real.files.get(path) {
            Some(file) => {
                for (function, outcome) in file.source.functions.iter().zip(&file.outlined) {
                    has_generic |= function.is_generic && may_have_instances(outcome);
                    has_test_code |= outcome.cause.as_ref().is_some_and(may_be_test_code);
                }
                has_generic = has_generic || file.source.macro_functions() == MacroFunctions::Generic;
            }
            None => has_test_code = may_be_test_code(&own.real.cause_of_unread(path)),
        }
        let mut needed = Vec::new();
        if has_generic && units.has_users {
            needed.push(Extra::Users);
        }
        if (has_generic || has_test_code) && units.measures_tests && units.own.with_unit_tests().is_some() {
            needed.push(Extra::UnitTests);
        }
        if has_generic && units.has_requests {
            needed.push(Extra::Requested(path.to_owned()));
        }
        // The standalone build has given a body to nearly all that the compiler saw.
        let standalone = own.standalone.as_ref().and_then(|standalone| standalone.files.get(path));
        if units.own.driver() == Driver::Clang
            && standalone.is_some_and(|file| file.outlined.iter().any(is_unexplained))
        {
            needed.push(Extra::Branches(path.to_owned()));
        }
        needed
    }

    /// For the log.
    pub fn words(&self) -> &'static str {
        match self {
            Extra::Users => "the users",
            Extra::UnitTests => "the unit tests",
            Extra::Requested(_) => "the requested instances",
            Extra::Branches(_) => "the preprocessed text",
        }
    }
}

impl Builder {
    /// `None` if the unit itself does not build, or the work was cancelled. `last_good` are the unit's own.
    pub fn build_extra(
        &self,
        unit: &Unit,
        extra: &Extra,
        last_good: Option<&Measurements>,
        recorder: &Recorder,
        cancel: &Cancel,
    ) -> Option<Arc<ExtraBuilds>> {
        let made = recorder.part(|recorder| {
            // This is rarely more than a look-up, and settles which target the unit has ended up with.
            let request = BuildRequest { unit, files: &[], standalone: StandalonePolicy::IfNeeded, last_good };
            let own = self.build_real(&request, recorder, cancel);
            let real = own.measured.ok()?;
            let work = ExtraWork { builder: self, unit: &own.unit, real: &real, recorder, cancel };
            let builds = contained(unit.root(), || match extra {
                Extra::Users => work.users(),
                Extra::UnitTests => Ok(work.unit_tests()),
                Extra::Requested(file) => work.requested(file),
                Extra::Branches(file) => work.branches(file),
            });
            Some(builds.unwrap_or_else(|error| ExtraBuilds::failed(unit, error)))
        });
        let builds = made.value.filter(|_| !cancel.is_cancelled())?;
        Some(Arc::new(ExtraBuilds { inputs: made.inputs, ..builds }))
    }
}

/// One request for an extra.
struct ExtraWork<'a> {
    builder: &'a Builder,
    unit: &'a Unit,
    /// The unit's real build, which is current.
    real: &'a Measurement,
    recorder: &'a Recorder<'a>,
    cancel: &'a Cancel,
}

impl ExtraWork<'_> {
    fn users(&self) -> Result<ExtraBuilds, BuildError> {
        let mut builds = ExtraBuilds::default();
        for user in self.builder.toolchains()?.users_of(self.unit, self.recorder, self.cancel)? {
            match self.measure(&user, Variant::Real) {
                // A package can force another target, and different kinds of code are never added.
                Ok(real) if real.kind != self.real.kind => {}
                Ok(real) => builds.measurements.push(Measurements::only(real)),
                Err(error) => builds.failures.push(FailedUnit::new(&user, error)),
            }
        }
        Ok(builds)
    }

    fn unit_tests(&self) -> ExtraBuilds {
        let Some(unit) = self.unit.with_unit_tests() else { return ExtraBuilds::default() };
        match self.measure(&unit, Variant::Real) {
            Ok(real) => {
                // A test is inlined into the harness's code for it, so most have no other numbers than these.
                let standalone = self.measure(&unit, Variant::Standalone).ok();
                ExtraBuilds { measurements: vec![Measurements { real, standalone }], ..ExtraBuilds::default() }
            }
            Err(error) => ExtraBuilds::failed(&unit, error),
        }
    }

    fn branches(&self, file: &Path) -> Result<ExtraBuilds, BuildError> {
        // After a `#line`, the preprocessor's numbers are not those of the text.
        let measured = self.real.files.get(file).filter(|file| file.source.line_directives().next().is_none());
        let Some(source) = measured.map(|measured| &measured.source) else { return Ok(ExtraBuilds::default()) };
        let lines = self.builder.toolchains()?.compiled_lines(self.unit, file, self.recorder, self.cancel)?;
        let of_functions = source.functions.iter().map(|function| cause_by_lines(function, source, &lines)).collect();
        Ok(ExtraBuilds { causes: Some(Causes { source: Arc::clone(source), of_functions }), ..ExtraBuilds::default() })
    }

    fn measure(&self, unit: &Unit, variant: Variant) -> Result<Arc<Measurement>, BuildError> {
        self.builder.measure(unit, variant, self.recorder, self.cancel)
    }
}

impl ExtraBuilds {
    pub fn failed(unit: &Unit, error: BuildError) -> Self {
        Self { failures: vec![FailedUnit::new(unit, error)], ..Self::default() }
    }
}

impl FailedUnit {
    pub fn new(unit: &Unit, error: BuildError) -> Self {
        Self { name: unit.name_as_seen_from(unit.root()), error }
    }

    /// What the user is warned of.
    pub fn message(&self) -> String {
        format!("what `{}` compiles is missing, since it did not build: {}", self.name, self.error)
    }
}

/// For a generic, by its outcome in its own unit.
fn may_have_instances(outcome: &Outcome) -> bool {
    outcome.state.obstacle().is_none() && !outcome.cause.as_ref().is_some_and(Cause::is_left_out)
}

fn may_be_test_code(cause: &Cause) -> bool {
    let names_test = |condition: &Arc<str>| condition.split(['(', ')', ',', ' ']).any(|word| word == "test");
    cause.is_left_out() && cause.condition().is_none_or(names_test)
}

fn is_unexplained(outcome: &Outcome) -> bool {
    outcome.state == State::NotEmitted && outcome.cause.is_none() && outcome.instances.is_empty()
}
