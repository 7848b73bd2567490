//! Native code in the place of WebAssembly, where no target is named and WebAssembly can give no numbers.
//!
//! Only the saved files decide, so typing never changes the target. The verdict on them is remembered until they
//! change, so a keystroke costs one compile on either target.

use std::path::Path;
use std::sync::Arc;

use super::builder::{BuildRequest, Builder};
use super::measurement::Measurement;
use crate::base::cancel::Cancel;
use crate::inputs::{Checker, Recorded, Recorder};
use crate::model::TargetOrigin;
use crate::toolchain::{BuildError, ChosenTarget, Failure, Fallback, Toolchains, Unit, Variant};

/// What the saved files of a unit compile for.
#[derive(Clone)]
pub(super) enum Verdict {
    Wasm,
    OnlyNative { reason: String },
    Neither { on_wasm: BuildError, on_native: BuildError },
}

/// A unit's real build, for the target that it ended up with.
pub(super) struct RealBuild {
    pub unit: Unit,
    pub measured: Measured,
}

type Measured = Result<Arc<Measurement>, BuildError>;

/// One request for the real build of a unit that may fall back.
struct Trial<'a> {
    builder: &'a Builder,
    /// For WebAssembly.
    unit: &'a Unit,
    recorder: &'a Recorder<'a>,
    cancel: &'a Cancel,
    /// What the verdict built. The buffers can use it only while it is alive.
    of_saved_files: Option<Arc<Measurement>>,
}

const HOW_TO_SWITCH: &str = "no target is named, so it is WebAssembly; `--target native` measures native code";

impl Builder {
    /// Does work for a file's target, or for native code if that toolchain is there and WebAssembly's is missing.
    pub fn with_target<T>(
        &self,
        path: &Path,
        recorder: &Recorder,
        cancel: &Cancel,
        work: impl Fn(&Toolchains, &ChosenTarget, &Recorder) -> Result<T, BuildError>,
    ) -> Result<T, BuildError> {
        let toolchains = self.toolchains()?;
        let chosen = toolchains.target_for(path, recorder, cancel)?;
        let missing = match work(toolchains, &chosen, recorder) {
            Err(BuildError::Unavailable(missing))
                if chosen.origin == TargetOrigin::Default && !missing.is_of_cache() =>
            {
                missing
            }
            result => return result,
        };
        if self.settings.fallback == Fallback::Never {
            return Err(with_remark(missing.into(), HOW_TO_SWITCH));
        }
        let missing = match once_more(recorder, |recorder| work(toolchains, &chosen, recorder)) {
            Err(BuildError::Unavailable(missing)) if !missing.is_of_cache() => missing,
            result => return result,
        };
        match work(toolchains, &ChosenTarget::fallback(missing.message.clone()), recorder) {
            Err(BuildError::Unavailable(_)) => Err(missing.into()),
            result => result,
        }
    }

    pub(super) fn build_real(&self, request: &BuildRequest, recorder: &Recorder, cancel: &Cancel) -> RealBuild {
        let unit = request.unit;
        let is_default = *unit.target_origin() == TargetOrigin::Default;
        if is_default && self.settings.fallback == Fallback::Allowed {
            let last_origin = request.last_good.map(|last| &last.real.target_origin);
            return Trial { builder: self, unit, recorder, cancel, of_saved_files: None }.run(last_origin);
        }
        let mut measured = self.measure(unit, Variant::Real, recorder, cancel);
        if is_default {
            measured = measured.map_err(|error| with_remark(error, HOW_TO_SWITCH));
        }
        RealBuild { unit: unit.clone(), measured }
    }
}

impl Trial<'_> {
    /// `last_origin` is that of the last good build.
    fn run(mut self, last_origin: Option<&TargetOrigin>) -> RealBuild {
        let saved = Checker::of_saved_files();
        let last_reason = match last_origin {
            Some(TargetOrigin::Fallback { reason }) => Some(reason),
            _ => None,
        };
        let mut on_wasm = None;
        let mut is_true_of_saved_files = false;
        if last_reason.is_none() && !self.has_fallen_back() {
            let built = self.recorder.part(|recorder| self.measure(self.unit, recorder));
            is_true_of_saved_files = self.recorder.overlay().is_empty() || saved.is_current(&built.inputs);
            let is_settled = match &built.value {
                // A first build of unsaved text says nothing yet of the saved files.
                Ok(_) => is_true_of_saved_files || last_origin.is_some(),
                Err(error) => !may_be_due_to_target(error),
            };
            if is_settled {
                return RealBuild { unit: self.unit.clone(), measured: built.value };
            }
            on_wasm = Some(built);
        }

        let verdict = match self.verdict(&saved, on_wasm.as_ref().filter(|_| is_true_of_saved_files)) {
            Ok(verdict) => verdict,
            Err(error) => return RealBuild { unit: self.unit.clone(), measured: Err(error) },
        };
        let reason = match &verdict {
            Verdict::Wasm => None,
            Verdict::OnlyNative { reason } => Some(reason),
            // A half-typed text that is saved leaves the target as it was.
            Verdict::Neither { .. } => last_reason,
        };
        if let Some(reason) = reason {
            let unit = self.unit.for_target(&ChosenTarget::fallback(reason.clone()));
            return RealBuild { measured: self.measure(&unit, self.recorder), unit };
        }
        let measured = on_wasm.map_or_else(|| self.measure(self.unit, self.recorder), |built| built.value);
        RealBuild { unit: self.unit.clone(), measured: measured.map_err(|error| verdict.explain(error)) }
    }

    /// By the last verdict, which may be out of date.
    fn has_fallen_back(&self) -> bool {
        self.builder
            .verdicts
            .with(self.unit, |last| matches!(last, Some(Recorded { value: Verdict::OnlyNative { .. }, .. })))
    }

    /// `on_wasm` is the build of the saved files for WebAssembly, if it has just been made.
    fn verdict(&mut self, saved: &Checker, on_wasm: Option<&Recorded<Measured>>) -> Result<Verdict, BuildError> {
        let Self { builder, unit, recorder, .. } = *self;
        builder.verdicts.with(unit, |remembered| {
            let Recorded { value, inputs } = match remembered.take().filter(|known| saved.is_current(&known.inputs)) {
                Some(known) => Recorded { value: Ok(known.value), inputs: known.inputs },
                None => Recorder::record(saved, |recorder| self.judge(on_wasm, recorder)),
            };
            recorder.add_as_saved(&inputs);
            *remembered = value.clone().ok().map(|value| Recorded { value, inputs });
            value
        })
    }

    /// Fails only if it is cancelled.
    fn judge(&mut self, on_wasm: Option<&Recorded<Measured>>, saved: &Recorder) -> Result<Verdict, BuildError> {
        let mut on_wasm = match on_wasm {
            Some(built) => {
                saved.add(&built.inputs);
                built.value.clone()
            }
            None if !saved.kind(self.unit.root()).is_file() => return Ok(Verdict::Wasm),
            None => self.measure(self.unit, saved),
        };
        if let Err(BuildError::Failed(Failure { line: None, .. }) | BuildError::Unavailable(_)) = on_wasm {
            on_wasm = once_more(saved, |saved| self.measure(self.unit, saved));
        }
        let on_wasm = match on_wasm {
            Err(BuildError::Cancelled) => return Err(BuildError::Cancelled),
            Err(error) if may_be_due_to_target(&error) => error,
            other => {
                self.of_saved_files = other.ok();
                return Ok(Verdict::Wasm);
            }
        };
        let reason = self.reason_for(&on_wasm);
        match self.measure(&self.unit.for_target(&ChosenTarget::fallback(reason.clone())), saved) {
            Ok(measurement) => {
                self.of_saved_files = Some(measurement);
                Ok(Verdict::OnlyNative { reason })
            }
            Err(BuildError::Cancelled) => Err(BuildError::Cancelled),
            Err(on_native) => Ok(Verdict::Neither { on_wasm, on_native }),
        }
    }

    fn measure(&self, unit: &Unit, recorder: &Recorder) -> Measured {
        self.builder.measure(unit, Variant::Real, recorder, self.cancel)
    }

    fn reason_for(&self, error: &BuildError) -> String {
        let mut text = error.to_string().lines().next().unwrap_or_default().to_owned();
        if let Some(relocation) = &self.builder.settings.relocation {
            text = relocation.with_original_paths(&text);
        }
        match error {
            BuildError::Failed(_) => format!("the build for WebAssembly failed: {text}"),
            _ => text,
        }
    }
}

impl Verdict {
    /// In a project that never builds for WebAssembly, that error would hide the one that its user has to mend.
    fn explain(&self, error: BuildError) -> BuildError {
        let Verdict::Neither { on_wasm, on_native: BuildError::Failed(native) } = self else { return error };
        let is_same_place =
            matches!(on_wasm, BuildError::Failed(wasm) if wasm.file == native.file && wasm.line == native.line);
        if error != *on_wasm || is_same_place || native.line.is_none() {
            return error;
        }
        with_remark(error, &format!("that is for WebAssembly; the native build fails too: {native}"))
    }
}

/// An error that names no line may be a mishap, such as a compiler that was killed, and that must not change the
/// target. The second attempt has a checker of its own, since one pass remembers its failures.
fn once_more<T>(caller: &Recorder, work: impl FnOnce(&Recorder) -> T) -> T {
    let checker = Checker::new(caller.overlay().clone());
    let Recorded { value, inputs } = Recorder::record(&checker, |recorder| work(recorder));
    caller.add(&inputs);
    value
}

fn may_be_due_to_target(error: &BuildError) -> bool {
    match error {
        BuildError::Failed(_) => true,
        BuildError::Unavailable(missing) => !missing.is_of_cache(),
        BuildError::Cancelled | BuildError::TimedOut(_) | BuildError::LeftOut(_) => false,
    }
}

fn with_remark(mut error: BuildError, remark: &str) -> BuildError {
    let message = match &mut error {
        BuildError::Failed(failure) => &mut failure.message,
        BuildError::Unavailable(missing) => &mut missing.message,
        BuildError::Cancelled | BuildError::TimedOut(_) | BuildError::LeftOut(_) => return error,
    };
    *message += &format!(" ({remark})");
    error
}
