//! The control: a partial build of the text that was last built, which shows whether its numbers can be trusted.

use super::edit::function_being_edited;
use super::subject::{FunctionId, Subject, Texts, Width};
use super::{PreviewRequest, build_partial};
use crate::analysis::source::builder::Builder;
use crate::base::slots::Slots;
use crate::model::Outcome;
use crate::toolchain::Variant;

/// What the controls of one real build have shown. Typing on in a function needs no further control.
#[derive(Default)]
pub struct Controls(Slots<(Variant, Vec<FunctionId>), Verdict>);

#[derive(Default, Clone, Copy)]
enum Verdict {
    #[default]
    NotTried,
    Reproduced(Width),
    NotReproduced,
}

impl Controls {
    pub(super) fn is_running(&self, variant: Variant, wanted: &[FunctionId]) -> bool {
        self.0.is_busy(&(variant, wanted.to_vec()))
    }
}

impl Builder {
    /// Makes the control that the next preview is likely to need. It does not depend on what is being typed, so it
    /// can run while the user types.
    pub fn prepare_preview(&self, request: PreviewRequest) {
        let Some(function) = function_being_edited(request.last, request.checker) else { return };
        for variant in [Variant::Real, Variant::Standalone] {
            if Subject::new(self, request, variant, &Texts::new()).shows_this_variant(&function) {
                self.control(request, variant, vec![function.clone()]);
            }
        }
    }

    /// The least width at which a partial build gives these functions of the last real build the numbers they have.
    pub(super) fn control(&self, request: PreviewRequest, variant: Variant, wanted: Vec<FunctionId>) -> Option<Width> {
        request.last.real.controls.0.with(&(variant, wanted.clone()), |verdict| {
            if matches!(verdict, Verdict::NotTried) {
                let found = self.try_widths(request, variant, wanted);
                // A build that was cut short shows nothing.
                if !request.cancel.is_cancelled() {
                    *verdict = found;
                }
            }
            match *verdict {
                Verdict::Reproduced(width) => Some(width),
                Verdict::NotTried | Verdict::NotReproduced => None,
            }
        })
    }

    fn try_widths(&self, request: PreviewRequest, variant: Variant, wanted: Vec<FunctionId>) -> Verdict {
        let mut subject = Subject::new(self, request, variant, &texts_compiled_by(request, variant));
        let Some(wanted) = subject.find_all(&wanted) else { return Verdict::NotReproduced };
        subject.wanted = wanted;
        for width in [Width::Narrow, Width::Wide] {
            subject.width = width;
            let Some(partial) = build_partial(&subject) else { continue };
            let is_reproduced = |id: &FunctionId| match (subject.last_outcome(id), id.outcome_in(&partial)) {
                (Some(real), Some(partial)) => have_same_numbers(real, partial),
                _ => false,
            };
            if subject.wanted.iter().all(is_reproduced) {
                return Verdict::Reproduced(width);
            }
            tracing::debug!(
                "a partial build of {} at width {width:?} gives other numbers",
                request.unit.root().display()
            );
        }
        Verdict::NotReproduced
    }
}

impl Subject<'_> {
    /// Where functions of the last real build's text stand in this subject's.
    fn find_all(&self, functions: &[FunctionId]) -> Option<Vec<FunctionId>> {
        let mut found = Vec::new();
        for id in functions {
            let outcome = id.outcome_in(&self.last.real)?;
            let is_it = |real: &Option<&Outcome>| real.is_some_and(|real| std::ptr::eq(real, outcome));
            let position = self.file(&id.path)?.real.iter().position(is_it)?;
            found.push(FunctionId { path: id.path.clone(), position });
        }
        Some(found)
    }
}

/// The standalone build follows the real one, and so may be of an older text.
fn texts_compiled_by(request: PreviewRequest, variant: Variant) -> Texts {
    let mut texts = Texts::new();
    if let (Variant::Standalone, Some(standalone)) = (variant, &request.last.standalone) {
        for (path, file) in &standalone.files {
            texts.insert(path.clone(), file.source.clone());
        }
    }
    texts
}

fn have_same_numbers(real: &Outcome, partial: &Outcome) -> bool {
    real.instances.len() == partial.instances.len() && real.counts() == partial.counts()
}
