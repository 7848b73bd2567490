//! The command `irlens.showChanges`: a function's listing at the baseline of its lens, and now.

use std::sync::Arc;

use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};

use super::{FunctionAt, Subject, Written, hand_over, parse_function, sources};
use crate::base::escape::printable;
use crate::compare::FileVersion;
use crate::lsp::analyser::DocumentView;
use crate::lsp::baseline::Baseline;
use crate::lsp::in_background;
use crate::lsp::main_loop::SessionHandle;
use crate::lsp::settings::DeltaBase;
use crate::lsp::snapshot::Snapshot;
use crate::render::ListingChanges;

pub const CHANGES_COMMAND: &str = "irlens.showChanges";

pub async fn show_changes(handle: &SessionHandle, argument: Value) -> Result<Value> {
    let at = parse_function(&argument)?;
    let open = handle.read(&at.uri, |view| (Subject::of_view(view), baseline_of(view))).await?;
    let (subject, baseline) = open.ok_or_else(|| Error::invalid_params(super::NOT_OPEN))?;
    let (baseline, session) = (baseline?, handle.snapshot().await?);
    let written = in_background(move || write(&subject, &baseline, &at, &session)).await??;
    hand_over(handle, written).await
}

fn baseline_of(view: &DocumentView) -> Result<Arc<Baseline>> {
    view.baseline().ok_or_else(|| {
        let cause = match &view.session.settings.delta_base {
            DeltaBase::Off => "the setting `delta.base` is `off`; set it to `save`, or pin a baseline",
            _ if !view.document.path().is_some_and(|path| path.exists()) => {
                "the file has never been saved; save it first"
            }
            _ if !view.session.is_trusted => "building it needs a trusted workspace; trust it first",
            DeltaBase::Save => {
                "the saved file is still being built, or has an error; wait, or save a version that compiles"
            }
            DeltaBase::Revision(_) => {
                "the revision is still being built, or cannot be read; wait, or check the setting `delta.base`"
            }
        };
        Error::invalid_params(format!("there is no baseline to compare with: {cause}"))
    })
}

fn write(subject: &Subject, baseline: &Baseline, at: &FunctionAt, session: &Snapshot) -> Result<Written> {
    let position = at.position_in(&subject.analysis, &subject.text)?;
    let function = &subject.analysis.functions[position];
    let current = FileVersion::new(String::new(), &subject.analysis, &subject.text);
    let comparison = baseline.compare(&current);
    let pair = &comparison.pairs[position];
    let heading = format!("{}: {} and now", function.name, baseline.name);
    let old = pair.old.and_then(|old| old.function.measured());
    let (changes, is_old_stale) = if function.mir_for_lens().is_some() {
        let changes = ListingChanges::of_mir(old, function, &heading, &mut subject.mir_texts(function, session));
        (changes, old.is_some_and(|old| old.mir.as_ref().is_none_or(|mir| mir.stale)))
    } else {
        let changes = ListingChanges::new(pair, &heading, Some(&mut subject.texts(function, session)));
        (changes, pair.old.is_some_and(|old| old.function.stale))
    };
    let result = json!({
        "function": FunctionAt::new(&at.uri, &subject.analysis, &subject.text, position),
        "baseline": baseline.name,
        "before": changes.before.text(),
        "after": changes.after.text(),
        "sources": sources(&changes.after, &at.uri),
        "changed": changes.is_changed,
        "stale": function.has_stale_lens() || is_old_stale,
        "preview": function.is_preview(),
    });
    let mut unified = changes.unified(&baseline.name, "now");
    if unified.is_empty() {
        unified = format!("{}\nThe two listings are the same.\n", printable(&heading));
    }
    Written::new(&function.name, "diff", &unified, result)
}
