//! What the server does for the report page: it makes the page of a project's size, and finds a clicked function.

mod locate;
mod size;

use std::path::{Path, PathBuf};

use tower_lsp_server::ls_types::Uri;

pub use locate::{LOCATE_COMMAND, locate};
pub use size::{SIZE_COMMAND, size_page};

use crate::render::Page;
use crate::report::Paths;

/// The paths of a page. They start at the folder that holds all workspace folders, so no two files have the same.
pub struct PagePaths {
    base: Option<PathBuf>,
    pub shown: Paths,
}

impl PagePaths {
    pub fn new(folders: &[PathBuf]) -> Self {
        let holds_all = |above: &&Path| folders.iter().all(|folder| folder.starts_with(above));
        let base = folders.first().and_then(|first| first.ancestors().find(holds_all)).map(Path::to_owned);
        Self { shown: Paths::new(base.as_slice()), base }
    }

    /// The page as HTML, in which a click can open each file that is on this machine.
    pub fn html(&self, mut page: Page) -> String {
        page.add_uris(|shown| {
            let path = self.base.as_deref().unwrap_or(Path::new("")).join(shown);
            Uri::from_file_path(&path).filter(|_| path.is_file()).map(|uri| uri.to_string())
        });
        page.html()
    }
}
