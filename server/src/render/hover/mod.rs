//! The Markdown of a hover. It gives the answer and fits on a screen; everything else is in the function's view.

mod cost;
mod findings;
mod shared;
mod summary;

pub use shared::shared_hover;

use super::digest::NameStyle;
use super::plain_text::to_plain_text;
use crate::analysis::findings_of;
use crate::base::escape::{code_span, shorten};
use crate::base::text::Text;
use crate::model::{FileAnalysis, Function, Provenance};

/// The start of the title of the code action that opens a function's view.
pub const SHOW_DETAILS: &str = "Show details";

/// The findings get the rows that the rest leaves of these.
const MAX_ROWS: usize = 20;
/// Roughly where editors wrap a hover.
const COLUMNS: usize = 100;
const MAX_NAME_WIDTH: usize = 48;
const NAMES: NameStyle = NameStyle { write: name, limit: 3 };
/// Markdown for a new line within a paragraph.
const LINE_BREAK: &str = "  \n";

pub struct Hover<'a> {
    pub function: &'a Function,
    pub file: &'a FileAnalysis,
    /// What `file` was made from.
    pub text: &'a Text,
    pub is_rust: bool,
    /// A sentence on what the file's build is waiting for, if it is waiting.
    pub awaited: Option<&'a str>,
    /// The paragraphs on what has changed, on its MIR and on what ran. They follow the counts.
    pub news: Vec<String>,
    /// The paragraphs on logs that the user has asked to see.
    pub logs: Vec<String>,
}

impl Hover<'_> {
    pub fn markdown(&self) -> String {
        let findings = findings_of(self.function, self.text);
        let mut above = vec![self.summary()];
        above.extend(self.news.iter().cloned());
        above.extend(cost::paragraphs(self.function, findings.as_ref()));
        let mut below = self.logs.clone();
        below.extend(self.footer());

        if let Some(findings) = &findings {
            // An empty row goes with each paragraph.
            let used: usize = above.iter().chain(&below).map(|paragraph| rows(paragraph) + 1).sum();
            above.extend(self.findings_paragraph(findings, MAX_ROWS.saturating_sub(used)));
        }
        [above, below].concat().join("\n\n")
    }

    /// VS Code shows only a dozen rows until the hover is scrolled, so these lines follow the findings.
    fn footer(&self) -> Option<String> {
        let mut lines = cost::contents(self.function);
        lines.extend(self.file.provenance.as_deref().map(build_line));
        if self.function.has_listing() {
            lines.push(format!(
                "Listing, statistics and glossary: click the lens, or use the code action *{SHOW_DETAILS}*."
            ));
        }
        (!lines.is_empty()).then(|| lines.join(LINE_BREAK))
    }
}

/// How many rows a paragraph takes on the screen.
fn rows(markdown: &str) -> usize {
    to_plain_text(markdown).lines().map(|line| line.chars().count().div_ceil(COLUMNS).max(1)).sum()
}

/// Such as ``Built for `wasm32-wasi` with `clang 19.1.7` at `O2`.``
fn build_line(provenance: &Provenance) -> String {
    let mut line = match &provenance.artifact {
        Some(artifact) => format!("Read from {}", name(&artifact.file_name().unwrap_or_default().to_string_lossy())),
        None => "Built".to_owned(),
    };
    let facts = [("for", &provenance.target), ("with", &provenance.compiler), ("at", &provenance.optimization)];
    let mut separator = if provenance.artifact.is_some() { ", built" } else { "" };
    for (preposition, fact) in facts {
        if let Some(fact) = fact {
            line += &format!("{separator} {preposition} {}", name(fact));
            separator = "";
        }
    }
    line + "."
}

fn name(name: &str) -> String {
    code_span(&shorten(name, MAX_NAME_WIDTH))
}
