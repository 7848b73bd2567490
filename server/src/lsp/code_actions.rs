//! `textDocument/codeAction`

use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{CodeActionKind, CodeActionParams, CodeActionResponse};

use super::main_loop::SessionHandle;
use super::{instantiate, show_function};

pub async fn code_actions(session: &SessionHandle, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
    let CodeActionParams { text_document, range, context, .. } = params;
    // A client that asks for certain kinds, as on a save, does not mean a plain command.
    let is_wanted = context.only.is_none();
    let wants_refactoring = context.only.is_none_or(|kinds| kinds.contains(&CodeActionKind::REFACTOR));
    let actions = session.read(&text_document.uri, move |view| {
        let mut actions = Vec::from_iter(show_function::mir::code_action(view, range.start).filter(|_| is_wanted));
        actions.extend(instantiate::code_action(view, range.start).filter(|_| wants_refactoring).map(Into::into));
        actions
    });
    actions.await
}
