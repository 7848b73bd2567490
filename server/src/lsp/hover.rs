//! `textDocument/hover`

use std::sync::Arc;
use std::time::Duration;

use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position, Range, Uri};

use super::analyser::DocumentView;
use super::baseline::{Baseline, current_version};
use super::in_background;
use super::main_loop::SessionHandle;
use super::runs::DocumentRun;
use crate::analysis::ConfiguredLog;
use crate::base::text::Text;
use crate::compare::FileVersion;
use crate::model::{FileAnalysis, Function, Instance, Place};
use crate::render::{delta_paragraph, findings_paragraph, mir_paragraph, to_plain_text, weval_paragraph};

/// A hover without the reasons is better than a late one. The next has them.
const MAX_WAIT_FOR_REMARKS: Duration = Duration::from_secs(1);

/// What a hover needs of its document.
struct Hovered {
    analysis: Arc<FileAnalysis>,
    text: Text,
    /// The position among its functions.
    function: usize,
    name: Range,
    versions: Option<(Arc<Baseline>, FileVersion)>,
    weval_log: Option<ConfiguredLog>,
    run: Option<DocumentRun>,
    markup: MarkupKind,
    is_rust: bool,
}

/// For the function whose name is at a position.
pub async fn hover(session: &SessionHandle, uri: &Uri, position: Position) -> Result<Option<Hover>> {
    let Some(hovered) = session.read(uri, move |view| Hovered::find(&view.with_previews(), position)).await?.flatten()
    else {
        return Ok(None);
    };
    let function = &hovered.analysis.functions[hovered.function];
    if !function.is_stale() && !function.is_preview() && function.instances().iter().any(Instance::lacks_remarks) {
        let uri = uri.clone();
        let asked = session.ask(move |session| {
            session.want_remarks(&uri);
            session.await_build(&uri)
        });
        _ = tokio::time::timeout(MAX_WAIT_FOR_REMARKS, asked.await?).await;
    }
    // Building the SSA form can take a while, so the document has been let go of.
    in_background(move || {
        let value = match hovered.markup {
            MarkupKind::Markdown => hovered.markdown(),
            MarkupKind::PlainText => to_plain_text(&hovered.markdown()),
        };
        let contents = HoverContents::Markup(MarkupContent { kind: hovered.markup, value });
        Some(Hover { contents, range: Some(hovered.name) })
    })
    .await
}

impl Hovered {
    fn find(view: &DocumentView, position: Position) -> Option<Self> {
        let offset = view.encoding().offset(view.text, position);
        let is_hovered = |function: &Function| matches!(&function.place, Place::Name(name) if (name.start..=name.end).contains(&offset));
        let found = view.analysis.functions.iter().position(is_hovered)?;
        let function = &view.analysis.functions[found];
        Some(Self {
            analysis: Arc::clone(view.analysis),
            text: Text::clone(view.text),
            function: found,
            name: view.encoding().range(view.text, function.place.range()?),
            versions: view.baseline().map(|baseline| (baseline, current_version(view))),
            weval_log: view
                .document
                .path()
                .and_then(|path| ConfiguredLog::find(path, view.text, view.analysis, function)),
            run: DocumentRun::of_view(view),
            markup: view.session.editor.markup_of_hovers(),
            is_rust: view.is_rust(),
        })
    }

    fn markdown(&self) -> String {
        let function = &self.analysis.functions[self.function];
        let mut paragraphs = Vec::new();
        if let Some(ran) = self.run.as_ref().and_then(|run| run.of(self.function)) {
            paragraphs.extend(ran.paragraph());
        }
        let compared = self.versions.as_ref().map(|(baseline, current)| (baseline.compare(current), &*baseline.name));
        let change = compared.as_ref().map(|(comparison, since)| (&comparison.pairs[self.function], *since));
        if let Some((comparison, since)) = &compared {
            paragraphs.extend(delta_paragraph(comparison, &comparison.pairs[self.function], since));
        }
        paragraphs.extend(findings_paragraph(function, &self.text));
        paragraphs.extend(self.is_rust.then(|| mir_paragraph(function, &self.analysis, change)));
        let mut markdown = crate::render::hover(function, &self.analysis, paragraphs.into_iter());
        for note in self.weval_log.iter().flat_map(|log| log.notes(&self.analysis, function)) {
            markdown = format!("{markdown}\n\n{}", weval_paragraph(&note));
        }
        markdown
    }
}
