//! The target in the editor: which one a document has, the offer of native code, and the command that changes it.

mod command;
mod edit;
mod offer;

pub use command::{SET_COMMAND, set, settings_file_for};
pub use offer::Offer;

use serde::{Deserialize, Serialize};
use tower_lsp_server::ls_types::Uri;

use super::analyser::DocumentView;
use crate::base::paths::folder_of;
use crate::config::{Config, Target};
use crate::inputs::Recorder;
use crate::model::TargetOrigin;

/// What a source document is measured for, and why.
#[derive(Clone)]
pub struct DocumentTarget {
    /// By the setting, or else by `irlens.toml`.
    pub named: Option<Target>,
    /// The document is built, names no target, and is not meant for WebAssembly.
    pub may_want_native: bool,
    pub status: TargetStatus,
}

/// An entry of `targets` in `irlens/status`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetStatus {
    uri: Uri,
    target: Target,
    origin: Origin,
    /// Known once there is a build.
    triple: Option<String>,
    /// Why WebAssembly gives no numbers.
    fallback_reason: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Origin {
    Setting,
    File,
    Default,
    Fallback,
    /// The numbers are read from a build made elsewhere, whatever its target.
    Artifact,
}

impl DocumentTarget {
    /// `None` if the document is never compiled, or its `irlens.toml` cannot be read.
    pub fn of_view(view: &DocumentView, recorder: &Recorder) -> Option<Self> {
        let file = view.document.compilable_file()?;
        let config = Config::of_folder(folder_of(&file.path), recorder).ok()?;
        let (named, origin) = match (&view.session.settings.target, &config.target) {
            (Some(target), _) => (Some(target.clone()), Origin::Setting),
            (None, Some(target)) => (Some(target.clone()), Origin::File),
            (None, None) => (None, Origin::Default),
        };
        let mut status = TargetStatus {
            uri: view.document.uri.clone(),
            target: named.clone().unwrap_or_default(),
            origin,
            triple: None,
            fallback_reason: None,
        };
        let mut may_want_native = false;
        if let Some(provenance) = &view.analysis.provenance {
            status.triple.clone_from(&provenance.target);
            match &provenance.target_origin {
                _ if provenance.artifact.is_some() => status.origin = Origin::Artifact,
                TargetOrigin::Named | TargetOrigin::MeantForWasm => {}
                TargetOrigin::Default => may_want_native = named.is_none(),
                TargetOrigin::Fallback { reason } => {
                    (status.target, status.origin) = (Target::Native, Origin::Fallback);
                    status.fallback_reason = Some(reason.clone());
                    may_want_native = named.is_none();
                }
            }
        }
        Some(Self { named, may_want_native, status })
    }

    pub fn is_fallback(&self) -> bool {
        self.status.origin == Origin::Fallback
    }
}
