//! `textDocument/hover`

use std::sync::Arc;
use std::time::Duration;

use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position, Range, Uri};

use super::analyser::DocumentView;
use super::baseline::{Baseline, current_version};
use super::builds::explain_wait;
use super::generated::{SharedLines, sharers};
use super::in_background;
use super::main_loop::SessionHandle;
use super::runs::DocumentRun;
use crate::analysis::ConfiguredLog;
use crate::base::text::Text;
use crate::compare::FileVersion;
use crate::model::{FileAnalysis, Instance, Place};
use crate::render::{self, delta_paragraph, mir_paragraph, shared_hover, to_plain_text, weval_paragraph};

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
    awaited: Option<&'static str>,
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

impl DocumentView<'_> {
    /// The position among the file's functions of the one whose name is at a place in the text.
    pub fn function_named_at(&self, position: Position) -> Option<usize> {
        let offset = self.encoding().offset(self.text, position);
        self.analysis.functions.iter().position(|function| match &function.place {
            Place::Name(name) => (name.start..=name.end).contains(&offset),
            Place::Embedded(_) | Place::None => false,
        })
    }
}

impl Hovered {
    fn find(view: &DocumentView, position: Position) -> Option<Self> {
        let found = view.function_named_at(position)?;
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
            awaited: explain_wait(view.builds.no_build.as_ref(), view.is_building),
        })
    }

    fn markdown(&self) -> String {
        let (file, function) = (&*self.analysis, &self.analysis.functions[self.function]);
        let compared = self.versions.as_ref().map(|(baseline, current)| (baseline.compare(current), &*baseline.name));
        if let Some(positions) = SharedLines::of(file, &self.text).with(function) {
            let comparison = compared.as_ref().map(|(comparison, _)| comparison);
            return shared_hover(&sharers(positions, file, comparison, self.run.as_ref()), file.provenance.as_deref());
        }
        let mut news = Vec::new();
        if let Some((comparison, since)) = &compared {
            news.extend(delta_paragraph(comparison, &comparison.pairs[self.function], since));
        }
        let change = compared.as_ref().map(|(comparison, since)| (&comparison.pairs[self.function], *since));
        news.extend(mir_paragraph(function, file, change));
        if let Some(ran) = self.run.as_ref().and_then(|run| run.of(self.function)) {
            news.extend(ran.paragraph());
        }
        let notes = self.weval_log.iter().flat_map(|log| log.notes(file, function));
        let logs = notes.map(|note| weval_paragraph(&note)).collect();
        let (text, is_rust, awaited) = (&self.text, self.is_rust, self.awaited);
        render::Hover { function, file, text, is_rust, awaited, news, logs }.markdown()
    }
}
