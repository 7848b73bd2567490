//! The command `irlens.sizePage`: links a project, and returns the page of what it ships.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{ProgressToken, Uri};

use super::PagePaths;
use crate::analysis::{Detail, InputKind, Monitor, Shipment, ShippedFile, Wanted, differs_from_file};
use crate::base::cancel::Cancel;
use crate::lsp::main_loop::SessionHandle;
use crate::lsp::snapshot::Snapshot;
use crate::lsp::uri::required_path;
use crate::lsp::{in_background, internal_error, parse, progress, wire};
use crate::model::TargetOrigin;
use crate::render::Page;
use crate::report::SizeBy;
use crate::toolchain::BuildError;

pub const SIZE_COMMAND: &str = "irlens.sizePage";

#[derive(Deserialize)]
struct Options {
    /// A linked file, or a folder, a manifest or a source file of a project.
    uri: Uri,
}

pub async fn size_page(handle: &SessionHandle, argument: Value, token: Option<ProgressToken>) -> Result<Box<RawValue>> {
    let Options { uri } = parse(argument)?;
    let path = required_path(&uri)?;
    let session = handle.snapshot().await?;
    let guard = progress::start(handle, token, "Linking the project");
    let progress = guard.progress();
    in_background(move || {
        let shipment = ship(path, &session, progress.cancel())?;
        let paths = PagePaths::new(&session.folders);
        let mut page = Page::default();
        page.warnings.extend(shipment.warnings);
        for file in &shipment.files {
            page.add_linked_file(file, SizeBy::Crate, &paths.shown);
        }
        if let Some(TargetOrigin::Fallback { reason }) = &shipment.origin {
            page.add_fallback_notice(reason);
        }
        if session.overlay.iter().any(|(path, buffer)| differs_from_file(buffer.text(), path)) {
            page.add_notice("Only saved files were linked, and some open files have unsaved changes.");
        }
        if progress.cancel().is_cancelled() {
            return Err(Error::request_cancelled());
        }
        Ok(wire::to_json(&paths.html(page)))
    })
    .await?
}

fn ship(path: PathBuf, session: &Snapshot, cancel: &Cancel) -> Result<Shipment> {
    if path.is_file() && InputKind::of_named(&path) == Ok(InputKind::Binary) {
        let file = ShippedFile::read(&path, Wanted::Reasons).map_err(Error::invalid_params)?;
        return Ok(Shipment { files: vec![file], ..Shipment::default() });
    }
    if !session.is_trusted {
        return Err(Error::invalid_params(
            "linking runs the workspace's code, so it needs a trusted workspace; trust it first",
        ));
    }
    session.builder.ship(&path, Detail::Owners, cancel).map_err(|error| match error {
        BuildError::Cancelled => Error::request_cancelled(),
        error => internal_error(error),
    })
}
