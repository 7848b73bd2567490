//! What background work may know of the session.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{ClientCapabilities, MarkupKind};

use super::positions::Encoding;
use super::runs::Runs;
use super::settings::Settings;
use super::transport::Outbox;
use crate::analysis::{Builder, Measurements, Monitor, StandalonePolicy, Workspace};
use crate::base::overlay::Overlay;
use crate::inputs::Checker;
use crate::toolchain::Unit;

/// What was settled when the client connected.
pub struct Editor {
    pub client: Client,
    /// For what must keep its order with the responses, which the messages of `client` do not.
    pub outbox: Outbox,
    pub capabilities: ClientCapabilities,
    pub encoding: Encoding,
}

/// A clone is cheap, and later events do not change it.
#[derive(Clone)]
pub struct Snapshot {
    pub editor: Arc<Editor>,
    pub settings: Arc<Settings>,
    /// Only the client can grant it. Without it, no process is started.
    pub is_trusted: bool,
    pub folders: Arc<[PathBuf]>,
    /// The text of every open source file.
    pub overlay: Overlay,
    pub builder: Arc<Builder>,
    pub runs: Arc<Runs>,
}

pub const NOT_TRUSTED: &str = "not trusted";

impl Editor {
    /// Markdown, unless the client lists its formats and that is not among them.
    pub fn markup_of_hovers(&self) -> MarkupKind {
        let hover = self.capabilities.text_document.as_ref().and_then(|document| document.hover.as_ref());
        match hover.and_then(|hover| hover.content_format.as_ref()) {
            Some(formats) if !formats.contains(&MarkupKind::Markdown) => MarkupKind::PlainText,
            _ => MarkupKind::Markdown,
        }
    }

    pub fn can_show_documents(&self) -> bool {
        let show = self.capabilities.window.as_ref().and_then(|window| window.show_document.as_ref());
        show.is_some_and(|show| show.support)
    }

    pub fn can_refresh_hints(&self) -> bool {
        let hints = self.capabilities.workspace.as_ref().and_then(|workspace| workspace.inlay_hint.as_ref());
        hints.is_some_and(|hints| hints.refresh_support == Some(true))
    }
}

impl Snapshot {
    pub fn checker(&self) -> Checker {
        Checker::new(self.overlay.clone())
    }

    /// Why no compiler may be started, if none may.
    pub fn no_build(&self) -> Option<&'static str> {
        if self.is_trusted { None } else { Some(NOT_TRUSTED) }
    }

    pub fn workspace<'a>(
        &'a self,
        last_good: &'a HashMap<Unit, Measurements>,
        monitor: &'a dyn Monitor,
    ) -> Workspace<'a> {
        Workspace {
            builder: &self.builder,
            overlay: &self.overlay,
            no_build: self.no_build(),
            standalone: StandalonePolicy::IfNeeded,
            with_mir: false,
            with_remarks: false,
            last_good,
            monitor,
        }
    }
}
