//! `textDocument/codeLens`, and `textDocument/inlayHint` with the same text for editors without lenses.

use std::ops::Range;

use tower_lsp_server::ls_types::{self as lsp, CodeLens, Command, InlayHint, Uri};

use super::document::Snapshot;
use super::settings::Settings;
use super::show_function;
use crate::analysis::Function;
use crate::report::lens_title;

/// Each is complete: one that needs resolving appears late, and so blinks.
pub fn lenses(uri: &Uri, snapshot: &Snapshot, settings: &Settings) -> Vec<CodeLens> {
    let lens = |(function, name): (&Function, &Range<usize>)| {
        let arguments = vec![show_function::argument(uri, function, snapshot.text.line_of(name.start))];
        let command =
            Command::new(title(function, snapshot, settings), show_function::COMMAND.to_owned(), Some(arguments));
        CodeLens { range: snapshot.encoding.range(snapshot.text, name), command: Some(command), data: None }
    };
    shown(snapshot, settings).filter(|_| settings.lenses).map(lens).collect()
}

pub fn inlay_hints(range: lsp::Range, snapshot: &Snapshot, settings: &Settings) -> Vec<InlayHint> {
    let hint = |(function, name): (&Function, &Range<usize>)| {
        let line = snapshot.text.line_of(name.start);
        (range.start.line as usize..=range.end.line as usize).contains(&line).then(|| InlayHint {
            position: snapshot.encoding.range(snapshot.text, &snapshot.text.line_range(line)).end,
            label: title(function, snapshot, settings).into(),
            padding_left: Some(true),
            padding_right: None,
            kind: None,
            text_edits: None,
            tooltip: None,
            data: None,
        })
    };
    shown(snapshot, settings).filter(|_| settings.inlay_hints).filter_map(hint).collect()
}

fn shown<'a>(snapshot: &Snapshot<'a>, settings: &Settings) -> impl Iterator<Item = (&'a Function, &'a Range<usize>)> {
    let is_large_enough =
        |function: &&Function| function.counts().is_none_or(|counts| counts.insts >= settings.min_insts);
    snapshot
        .analysis
        .functions
        .iter()
        .filter(is_large_enough)
        .filter_map(|function| Some((function, function.place.range()?)))
}

fn title(function: &Function, snapshot: &Snapshot, settings: &Settings) -> String {
    lens_title(function, snapshot.analysis.provenance.as_deref(), &settings.counts)
}
