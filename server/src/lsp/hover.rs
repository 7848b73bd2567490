//! `textDocument/hover`

use tower_lsp_server::ls_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position, Range};

use super::document::Snapshot;
use crate::analysis::{Function, Place};

/// The function whose name is at a position.
pub fn find(snapshot: &Snapshot, position: Position) -> Option<(Function, Range)> {
    let offset = snapshot.encoding.offset(snapshot.text, position);
    snapshot.analysis.functions.iter().find_map(|function| match &function.place {
        Place::Name(name) if (name.start..=name.end).contains(&offset) => {
            Some((function.clone(), snapshot.encoding.range(snapshot.text, name)))
        }
        _ => None,
    })
}

pub fn render((function, range): (Function, Range)) -> Hover {
    let markup = MarkupContent { kind: MarkupKind::Markdown, value: crate::report::hover(&function) };
    Hover { contents: HoverContents::Markup(markup), range: Some(range) }
}
