//! Previews: the numbers of an edited function from a partial build, for the time until the real build ends.
//!
//! A partial build compiles a copy of the unit from which the bodies that the function does not need are cut out.
//! That can change the function's own code, so it is tried first on the text of the last real build. Only if this
//! **control** gives the real numbers is the edited text compiled in the same way.
//!
//! A [`Preview`] is no [`Measurement`], and only the server asks for one. So no report, budget or baseline can meet it.

mod apply;
mod c_family;
mod control;
mod edit;
mod rust;
mod subject;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub(super) use control::Controls;
pub(super) use rust::CrateFacts;

use super::builder::Builder;
use super::builds::Measurements;
use super::measurement::Measurement;
use crate::base::cancel::Cancel;
use crate::base::text::Text;
use crate::code::Counts;
use crate::inputs::{Checker, Inputs};
use crate::language::Driver;
use crate::model::Outcome;
use crate::toolchain::{Unit, Variant};
use edit::{Edit, EditedFunction};
use subject::{Subject, Width};

/// The edited functions of one unit, as partial builds have compiled them.
pub struct Preview {
    functions: Vec<PreviewedFunction>,
    /// What the unit's last build rested on, in the state in which the preview found it.
    inputs: Arc<Inputs>,
}

struct PreviewedFunction {
    /// The real path of its file, that file's text, and its name in that text.
    path: PathBuf,
    text: Arc<Text>,
    name_range: Range<usize>,
    /// What the last build gave it, and the control gave too.
    counts_before: Counts,
    variant: Variant,
    outcome: Outcome,
}

/// What a preview is made from.
#[derive(Clone, Copy)]
pub struct PreviewRequest<'a> {
    pub unit: &'a Unit,
    /// The unit's last good builds.
    pub last: &'a Measurements,
    /// It has the buffers.
    pub checker: &'a Checker,
    pub cancel: &'a Cancel,
}

impl Builder {
    /// `None` if no function is edited, or if no partial build can be trusted. A preview has no errors of its own.
    pub fn build_preview(&self, request: PreviewRequest) -> Option<Preview> {
        let edit = Edit::since(request.last, request.checker, self)?;
        let mut functions = Vec::new();
        for variant in [Variant::Real, Variant::Standalone] {
            functions.extend(self.preview_variant(request, &edit, variant).unwrap_or_default());
        }
        (!functions.is_empty()).then_some(Preview { functions, inputs: edit.inputs })
    }

    /// For the edited functions whose lenses show the numbers of this variant.
    fn preview_variant(
        &self,
        request: PreviewRequest,
        edit: &Edit,
        variant: Variant,
    ) -> Option<Vec<PreviewedFunction>> {
        let mut subject = Subject::new(self, request, variant, &edit.texts);
        let mut edited: Vec<&EditedFunction> = Vec::new();
        for function in &edit.functions {
            if subject.shows_this_variant(&function.now) {
                edited.push(function);
            }
        }
        if edited.is_empty() {
            return None;
        }
        let before = Vec::from_iter(edited.iter().map(|function| function.before.clone()));
        subject.wanted = edited.iter().map(|function| function.now.clone()).collect();
        // Most controls pass at the narrow width. So rather than wait for one, that build is made beside it.
        let is_early = request.last.real.controls.is_running(variant, &before);
        let early = if is_early { build_partial(&subject) } else { None };
        subject.width = self.control(request, variant, before)?;
        let partial = if is_early && subject.width == Width::Narrow { early? } else { build_partial(&subject)? };

        let mut previewed = Vec::new();
        for id in &subject.wanted {
            let (source, outcome) = (&subject.file(&id.path)?.source, id.outcome_in(&partial)?);
            if outcome.instances.is_empty() {
                continue;
            }
            previewed.push(PreviewedFunction {
                path: id.path.clone(),
                text: Arc::clone(&source.text),
                name_range: source.functions[id.position].name_range.clone(),
                counts_before: subject.last_outcome(id)?.counts()?,
                variant,
                outcome: outcome.clone(),
            });
        }
        Some(previewed)
    }
}

impl Measurements {
    /// Whether the compiler took at least so long for the real build.
    pub fn took_at_least(&self, time: Duration) -> bool {
        self.real.compile_time >= time
    }
}

fn build_partial(subject: &Subject) -> Option<Measurement> {
    match subject.unit.driver() {
        Driver::Clang => c_family::build_partial(subject),
        Driver::Cargo => rust::build_partial(subject),
    }
}
