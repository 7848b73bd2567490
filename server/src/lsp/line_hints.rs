//! `textDocument/inlayHint`: the findings or the costs at the ends of lines, and the copies of the lenses.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{InlayHint, InlayHintParams, InlayHintTooltip, MarkupContent, MarkupKind, Range, Uri};

use super::analyser::DocumentView;
use super::main_loop::SessionHandle;
use super::settings::LineHints;
use super::snapshot::Editor;
use super::{code_lens, in_background};
use crate::analysis::{findings_of, notable_explanations};
use crate::base::text::Text;
use crate::code::findings::FindingKind;
use crate::model::{CompiledSource, FileAnalysis, Function, Identity, Overload};
use crate::render::{LineHint, to_plain_text};

/// Below the 20 s after which Helix gives up on a request.
const MAX_WAIT_FOR_BUILD: Duration = Duration::from_secs(10);

/// The `data` of a line hint, by which a client can tell it from the copy of a lens.
const MARK: &str = "line";

/// The explained instances of each function, as of the last hints. Remarks arrive a compile later than the numbers.
/// These stand in meanwhile, as stale, since a hint that goes would say that the loop has been mended.
#[derive(Default)]
pub struct LastExplained(HashMap<(String, Overload), Vec<Arc<CompiledSource>>>);

/// What the hints need of their document.
struct Hinted {
    analysis: Arc<FileAnalysis>,
    text: Text,
    mode: LineHints,
    /// Those that are asked for, counted from 1.
    lines: RangeInclusive<u32>,
    editor: Arc<Editor>,
}

pub async fn inlay_hints(session: &SessionHandle, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
    let (uri, range) = (params.text_document.uri, params.range);
    let last_explained = prepare(session, &uri).await?;
    let read = move |view: &DocumentView| {
        let view = view.with_previews();
        (code_lens::hints_of(&view, range), Hinted::of(&view, range))
    };
    let Some((mut hints, hinted)) = session.read(&uri, read).await? else { return Ok(None) };
    if let Some(hinted) = hinted {
        // The lenses wait for the document, so it has been let go of.
        let (line_hints, explained) = in_background(move || hinted.hints(&last_explained)).await?;
        hints.extend(line_hints);
        session.send(move |session| session.keep_explained(&uri, explained));
    }
    Ok(Some(hints))
}

async fn prepare(session: &SessionHandle, uri: &Uri) -> Result<Arc<LastExplained>> {
    let uri = uri.clone();
    let asked = session.ask(move |session| {
        let (settings, editor) = (&session.snapshot().settings, &session.snapshot().editor);
        // A client that cannot be told of a build's end, such as Helix, would otherwise stay one edit behind.
        let must_wait = (settings.inlay_hints || settings.line_hints != LineHints::Off) && !editor.can_refresh_hints();
        if settings.line_hints == LineHints::Findings {
            session.want_remarks(&uri);
        }
        (must_wait.then(|| session.await_build(&uri)), session.last_explained(&uri))
    });
    let (until_built, last_explained) = asked.await?;
    if let Some(until_built) = until_built {
        _ = tokio::time::timeout(MAX_WAIT_FOR_BUILD, until_built).await;
    }
    Ok(last_explained)
}

impl Hinted {
    fn of(view: &DocumentView, range: Range) -> Option<Self> {
        let mode = view.session.settings.line_hints;
        (mode != LineHints::Off && view.document.is_source()).then(|| Self {
            analysis: Arc::clone(view.analysis),
            text: view.text.clone(),
            mode,
            lines: range.start.line.saturating_add(1)..=range.end.line.saturating_add(1),
            editor: Arc::clone(&view.session.editor),
        })
    }

    fn hints(&self, last_explained: &LastExplained) -> (Vec<InlayHint>, LastExplained) {
        let mut by_line: BTreeMap<u32, LineHint> = BTreeMap::new();
        let mut explained = LastExplained::default();
        for function in &self.analysis.functions {
            // What a macro such as `derive` writes has no lines that its user could change.
            let Some(definition) = function.source() else { continue };
            let line_of = |offset: usize| self.text.line_of(offset.min(self.text.end())) as u32 + 1;
            let (first, last) = (line_of(definition.range.start), line_of(definition.range.end));
            // A function that a typo hides from the outline has the range that it had before.
            let has_moved = function.place.range() != Some(&definition.name_range);
            if has_moved || first <= *self.lines.end() && *self.lines.start() <= last {
                self.add_from_body(function, &mut by_line);
            }
            if self.mode == LineHints::Findings {
                explained.add(function, self.add_explanations(function, last_explained, &mut by_line));
            }
        }
        by_line.retain(|line, _| self.lines.contains(line));
        (by_line.iter().map(|(&line, hint)| self.inlay_hint(line, hint)).collect(), explained)
    }

    fn add_from_body(&self, function: &Function, by_line: &mut BTreeMap<u32, LineHint>) {
        let Some(findings) = findings_of(function, &self.text) else { return };
        if self.mode == LineHints::Costs {
            for cost in findings.lines.into_iter().filter(|cost| cost.insts > 0) {
                by_line.entry(cost.line).or_default().add_cost(cost, function);
            }
            return;
        }
        for finding in findings.items {
            let is_explanation = matches!(finding.kind, FindingKind::NotVectorized | FindingKind::NotInlined);
            if let Some(line) = finding.line.filter(|_| !is_explanation && !finding.is_routine) {
                by_line.entry(line).or_default().add_finding(finding, function);
            }
        }
    }

    /// Returns the sources that gave a hint.
    fn add_explanations(
        &self,
        function: &Function,
        last_explained: &LastExplained,
        by_line: &mut BTreeMap<u32, LineHint>,
    ) -> Vec<Arc<CompiledSource>> {
        let with_remarks = function.instances().iter().filter(|instance| !instance.lacks_remarks());
        let mut sources: Vec<Arc<CompiledSource>> =
            with_remarks.filter_map(|instance| instance.source.clone()).collect();
        let is_awaited = sources.is_empty() && !function.instances().is_empty();
        if is_awaited {
            sources = last_explained.of(function);
        }
        let mut hinted = Vec::new();
        for source in sources {
            let findings = notable_explanations(&source, function, &self.text);
            if !findings.is_empty() {
                hinted.push(source);
            }
            for finding in findings {
                let Some(line) = finding.line else { continue };
                let hint = by_line.entry(line).or_default();
                hint.add_finding(finding, function);
                if is_awaited {
                    hint.mark_stale();
                }
            }
        }
        hinted
    }

    fn inlay_hint(&self, line: u32, hint: &LineHint) -> InlayHint {
        let end = self.text.line_range(line as usize - 1).end;
        let kind = self.editor.markup_of_hovers();
        let value = match kind {
            MarkupKind::Markdown => hint.tooltip_markdown(),
            MarkupKind::PlainText => to_plain_text(&hint.tooltip_markdown()),
        };
        InlayHint {
            position: self.editor.encoding.range(&self.text, &(end..end)).end,
            label: hint.label().into(),
            padding_left: Some(true),
            padding_right: None,
            kind: None,
            text_edits: None,
            tooltip: Some(InlayHintTooltip::MarkupContent(MarkupContent { kind, value })),
            data: Some(MARK.into()),
        }
    }
}

impl LastExplained {
    fn add(&mut self, function: &Function, sources: Vec<Arc<CompiledSource>>) {
        if !sources.is_empty() {
            self.0.insert((function.name().to_owned(), function.overload()), sources);
        }
    }

    fn of(&self, function: &Function) -> Vec<Arc<CompiledSource>> {
        self.0.get(&(function.name().to_owned(), function.overload())).cloned().unwrap_or_default()
    }
}
