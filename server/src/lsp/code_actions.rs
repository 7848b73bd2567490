//! `textDocument/codeAction`

use serde_json::json;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{
    CodeActionKind, CodeActionOrCommand, CodeActionParams, CodeActionResponse, Command, Position,
};

use super::analyser::DocumentView;
use super::generated::SharedLines;
use super::main_loop::SessionHandle;
use super::{instantiate, show_function};
use crate::base::escape::{printable, shorten};
use crate::render::SHOW_DETAILS;

/// A macro can generate thousands of functions on one line.
const MAX_DETAILS_ACTIONS: usize = 30;
const MAX_NAME_WIDTH: usize = 60;

pub async fn code_actions(session: &SessionHandle, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
    let CodeActionParams { text_document, range, context, .. } = params;
    // A client that asks for certain kinds, as on a save, does not mean a plain command.
    let is_wanted = context.only.is_none();
    let wants_refactoring = context.only.is_none_or(|kinds| kinds.contains(&CodeActionKind::REFACTOR));
    let actions = session.read(&text_document.uri, move |view| {
        let mut actions = Vec::from_iter(show_function::mir::code_action(view, range.start).filter(|_| is_wanted));
        actions.extend(instantiate::code_action(view, range.start).filter(|_| wants_refactoring).map(Into::into));
        if is_wanted {
            actions.extend(details_actions(view, range.start));
        }
        actions
    });
    actions.await
}

/// They open the view of the function whose name is at a position, or of each function that shares its lens.
fn details_actions(view: &DocumentView, position: Position) -> Vec<CodeActionOrCommand> {
    let functions = &view.analysis.functions;
    let Some(found) = view.function_named_at(position) else { return Vec::new() };
    let shared_lines = SharedLines::of(view.analysis, view.text);
    let alone = [found];
    let mut actions = Vec::new();
    for &shown in shared_lines.with(&functions[found]).unwrap_or(&alone).iter().take(MAX_DETAILS_ACTIONS) {
        let function = &functions[shown];
        if function.has_listing() {
            let title = format!("{SHOW_DETAILS} of {}", shorten(&printable(&function.name), MAX_NAME_WIDTH));
            let argument = json!(show_function::Argument::new(&view.document.uri, function, position.line));
            actions.push(Command::new(title, show_function::COMMAND.to_owned(), Some(vec![argument])).into());
        }
    }
    actions
}
