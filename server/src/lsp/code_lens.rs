//! `textDocument/codeLens`

use tower_lsp_server::ls_types::{CodeLens, Command, Uri};

use super::document::Snapshot;
use super::show_function;
use crate::analysis::Function;
use crate::report::lens_title;

/// Each is complete: one that needs resolving appears late, and so blinks.
pub fn lenses(uri: &Uri, snapshot: Snapshot) -> Vec<CodeLens> {
    let lens = |function: &Function| {
        let range = snapshot.encoding.range(snapshot.text, function.place.range()?);
        let arguments = vec![show_function::argument(uri, function)];
        let command = Command::new(lens_title(function), show_function::COMMAND.to_owned(), Some(arguments));
        Some(CodeLens { range, command: Some(command), data: None })
    };
    snapshot.analysis.functions.iter().filter_map(lens).collect()
}
