//! `textDocument/hover`

use tower_lsp_server::ls_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position};

use super::baseline::{Baseline, current_version};
use super::document::Document;
use super::session::Session;
use crate::analysis::ConfiguredLog;
use crate::model::Place;
use crate::render::{delta_paragraph, weval_paragraph};

/// For the function whose name is at a position.
pub fn hover(session: &Session, document: &Document, position: Position) -> Option<Hover> {
    let (analysis, found, range, versions, log, run) = document.read(session, |snapshot| {
        let offset = snapshot.encoding.offset(snapshot.text, position);
        snapshot.analysis.functions.iter().enumerate().find_map(|(found, function)| match &function.place {
            Place::Name(name) if (name.start..=name.end).contains(&offset) => {
                let versions = Baseline::of(session, document, &snapshot).map(|old| (old, current_version(&snapshot)));
                let path = document.path.as_deref();
                let log = path.and_then(|path| ConfiguredLog::find(path, snapshot.text, snapshot.analysis, function));
                let run = session.runs.of(session, document, &snapshot);
                Some((
                    snapshot.analysis.clone(),
                    found,
                    snapshot.encoding.range(snapshot.text, name),
                    versions,
                    log,
                    run,
                ))
            }
            _ => None,
        })
    })?;
    // Building the SSA form can take a while, so the document has been let go of.
    let delta = versions.and_then(|(baseline, current)| {
        let comparison = baseline.compare(&current);
        delta_paragraph(&comparison, &comparison.pairs[found], &baseline.name)
    });
    let ran = run.as_ref().and_then(|run| run.of(found)?.paragraph());
    let mut value = crate::render::hover(&analysis.functions[found], &analysis, ran.into_iter().chain(delta));
    for note in log.iter().flat_map(|log| log.notes(&analysis, &analysis.functions[found])) {
        value = format!("{value}\n\n{}", weval_paragraph(&note));
    }
    Some(Hover {
        contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }),
        range: Some(range),
    })
}
