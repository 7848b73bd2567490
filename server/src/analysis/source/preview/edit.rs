//! Finds the functions that have been edited since a unit's last build.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::subject::{FunctionId, Texts};
use crate::analysis::source::builder::Builder;
use crate::analysis::source::builds::Measurements;
use crate::analysis::source::text::SourceText;
use crate::base::text::{Change, Text};
use crate::inputs::{Aspect, Checker, Input, Inputs};
use crate::language::SourceFunction;
use crate::model::{Groups, Matcher};

/// An edit to more functions, such as a rename, reaches too far for a partial build to pay.
const MAX_EDITED_FUNCTIONS: usize = 4;

pub struct Edit {
    /// The files that have changed, as they are now.
    pub texts: Texts,
    pub functions: Vec<EditedFunction>,
    /// The last build's inputs, as they are now.
    pub inputs: Arc<Inputs>,
}

pub struct EditedFunction {
    /// In the text of the last real build.
    pub before: FunctionId,
    pub now: FunctionId,
}

impl Edit {
    /// `None` if no function that the build knew has changed, or if too many have.
    pub fn since(last: &Measurements, checker: &Checker, builder: &Builder) -> Option<Self> {
        // These are noted before any text is read, so that a file that changes meanwhile outdates the preview.
        let (mut present, mut changed_paths) = (Vec::new(), Vec::new());
        for (input, recorded) in last.real.inputs.all() {
            let digest = checker.digest(input);
            if let Input::Path(path, Aspect::Source) = input
                && digest != recorded
            {
                changed_paths.push(path);
            }
            present.push((input.clone(), digest));
        }
        let mut edit =
            Self { texts: Texts::new(), functions: Vec::new(), inputs: Arc::new(Inputs::from_iter(present)) };
        for path in changed_paths {
            let Some(measured) = last.real.files.get(path) else { continue };
            let source = builder.outline(path, &checker.overlay().read(path).ok()?)?;
            edit.functions.extend(edited_functions(path, &measured.source, &source));
            edit.texts.insert(path.clone(), source);
        }
        (1..=MAX_EDITED_FUNCTIONS).contains(&edit.functions.len()).then_some(edit)
    }
}

/// The function of the last real build that holds all of a buffer's changes. This needs no outline of the buffer,
/// which is half typed at the first keystroke.
pub fn function_being_edited(last: &Measurements, checker: &Checker) -> Option<FunctionId> {
    for (path, buffer) in checker.overlay().iter() {
        let Some(measured) = last.real.files.get(path) else { continue };
        let (before, now) = (measured.source.text.as_str(), Text::without_mark(buffer.text()));
        let mark = before.len() - Text::without_mark(before).len();
        if before[mark..] == *now {
            continue;
        }
        let change = Change::between(&before[mark..], now);
        let position = innermost_around(&measured.source, mark + change.start..mark + change.old_end)?;
        return Some(FunctionId { path: path.to_owned(), position });
    }
    None
}

/// For each function of `now`, its position in `before`.
pub fn positions_in(before: &SourceText, now: &SourceText) -> Vec<Option<usize>> {
    if std::ptr::eq(before, now) {
        return (0..now.functions.len()).map(Some).collect();
    }
    let mut matcher = Matcher::new(&before.functions, &now.functions);
    matcher.pair_by_identity(Groups::All, |_| Some(()));
    matcher.into_old_positions()
}

/// A new function is not among them, since no control could vouch for its numbers.
fn edited_functions(path: &Path, before: &SourceText, now: &SourceText) -> Vec<EditedFunction> {
    let mut edited = Vec::new();
    for (position, old_position) in positions_in(before, now).into_iter().enumerate() {
        let Some(old_position) = old_position else { continue };
        if text_of(&before.functions[old_position], before) != text_of(&now.functions[position], now) {
            edited.push(EditedFunction {
                before: FunctionId { path: path.to_owned(), position: old_position },
                now: FunctionId { path: path.to_owned(), position },
            });
        }
    }
    edited
}

fn text_of<'a>(function: &SourceFunction, source: &'a SourceText) -> &'a str {
    &source.text.as_str()[function.range.clone()]
}

fn innermost_around(source: &SourceText, range: Range<usize>) -> Option<usize> {
    source.functions.iter().rposition(|function| function.range.start < range.start && range.end < function.range.end)
}
