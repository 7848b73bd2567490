//! A function's listing before and after, written so that only changed instructions differ.
//!
//! Neither side has addresses, marks or source lines, since an edit elsewhere changes those.

mod mir;

use similar::TextDiff;

use super::FunctionView;
use super::code::quote;
use super::numbering::{StableLine, renumber, stable_lines};
use super::side_by_side::pair_instances;
use crate::analysis::{SourceLines, SourceTexts};
use crate::base::escape::printable;
use crate::compare::{Caveat, Pair};
use crate::model::{Function, Instance};
use crate::render::title::DEFAULT_LENS_COUNTS;

pub struct ListingChanges {
    pub before: FunctionView,
    /// Its blocks and values have the numbers of the function's own view.
    pub after: FunctionView,
    /// Whether the instructions differ.
    pub is_changed: bool,
}

/// An instance on one side.
#[derive(Default)]
struct Code {
    lines: Vec<StableLine>,
    /// Why it has no listing.
    obstacle: Option<String>,
}

impl ListingChanges {
    /// Both sides start with `heading`. With the `texts` of the new side, its lines lead to the source.
    pub fn new(pair: &Pair, heading: &str, mut texts: Option<&mut SourceTexts>) -> Self {
        let [old, new] = [pair.old, pair.new].map(|side| side.and_then(|entry| entry.function.measured()));
        let mut changes = Self { before: introduce(heading, old), after: introduce(heading, new), is_changed: false };
        // Each side has said why it could not be measured.
        if let Some(caveat) = pair.caveat.as_ref().filter(|caveat| !matches!(caveat, Caveat::Unmeasured(_))) {
            changes.after.comment(format!("Note: {caveat}."));
        }

        let pairs = pair_instances([old, new].map(|side| side.map_or(&[][..], Function::instances)));
        for &[old_instance, new_instance] in &pairs {
            let [mut old_code, new_code] =
                [old_instance, new_instance].map(|side| side.map(Code::of).unwrap_or_default());
            renumber(&mut old_code.lines, &new_code.lines);
            changes.is_changed |= if old_code.obstacle.is_some() || new_code.obstacle.is_some() {
                old_instance.map(|instance| instance.body.bytes()) != new_instance.map(|instance| instance.body.bytes())
            } else {
                old_code.lines.iter().map(StableLine::text).ne(new_code.lines.iter().map(StableLine::text))
            };
            let is_named = pairs.len() > 1;
            if let Some((function, instance)) = old.zip(old_instance) {
                changes.before.add_stable_code(function, instance, &old_code, is_named, None);
            }
            if let Some((function, instance)) = new.zip(new_instance) {
                changes.after.add_stable_code(function, instance, &new_code, is_named, texts.as_deref_mut());
            }
        }
        changes
    }

    /// In the format of `diff -u`, and empty if the two texts are equal.
    pub fn unified(&self, old_label: &str, new_label: &str) -> String {
        let (before, after) = (self.before.text(), self.after.text());
        let difference = TextDiff::from_lines(before.as_str(), after.as_str());
        difference.unified_diff().header(&printable(old_label), &printable(new_label)).to_string()
    }
}

impl Code {
    fn of(instance: &Instance) -> Self {
        match instance.body.listing() {
            Ok(listing) => Self { lines: stable_lines(&listing, instance.body.kind().is_wasm()), obstacle: None },
            Err(reason) => Self { lines: Vec::new(), obstacle: Some(reason.to_string()) },
        }
    }
}

impl FunctionView {
    fn add_stable_code(
        &mut self,
        function: &Function,
        instance: &Instance,
        code: &Code,
        is_named: bool,
        mut texts: Option<&mut SourceTexts>,
    ) {
        self.push("", None);
        if is_named {
            self.comment(format!("==== {}", instance.name));
        }
        if let Some(reason) = &code.obstacle {
            self.comment(format!("No listing, since {reason}."));
        }
        let sources = texts.as_deref().and_then(|texts| SourceLines::new(function, instance, texts));
        for line in &code.lines {
            let place = sources.as_ref().zip(line.offset).and_then(|(sources, offset)| sources.at(offset).place);
            let target =
                place.zip(texts.as_deref_mut()).and_then(|(place, texts)| quote(texts, &place, function.is_stale()).1);
            self.push(&line.text(), target);
        }
    }
}

/// The start of one side. What only this side says stands out as a difference.
fn introduce(heading: &str, function: Option<&Function>) -> FunctionView {
    let mut view = FunctionView::default();
    view.comment(heading);
    let Some(function) = function else {
        view.comment("There is no such function.");
        return view;
    };
    match (function.counts(), function.state().obstacle()) {
        (Some(counts), _) => {
            let mut parts = Vec::from(DEFAULT_LENS_COUNTS.map(|metric| metric.phrase(&counts)));
            parts.extend(function.code().filter(|code| !code.is_wasm()).map(|code| code.to_string()));
            parts.extend(function.outcome().standalone.then(|| "compiled on its own".to_owned()));
            view.comment(parts.join(" · "));
        }
        (None, Some(reason)) => view.comment(format!("Its code is not known: {reason}.")),
        (None, None) => view.comment(format!("It has no code: {}.", function.state_words().unwrap_or_default())),
    }
    if function.is_stale() {
        view.comment("This listing is from an older text.");
    }
    if function.is_preview() {
        view.comment(crate::render::PREVIEW_NOTE);
    }
    view
}
