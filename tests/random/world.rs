//! All that the right lenses depend on, and the steps that change it.

use std::collections::BTreeMap;

/// Texts by their paths in the project.
pub type Files = BTreeMap<&'static str, String>;

#[derive(Clone, Debug, Default)]
pub struct World {
    pub disk: Files,
    /// The open documents.
    pub buffers: Files,
    pub settings: Settings,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub builds_on_save: bool,
    pub debounce_ms: u64,
    /// Whether `languages` leaves out Rust, C and C++.
    pub serves_only_wat: bool,
    pub hides_deltas: bool,
    pub uses_other_compiler: bool,
}

#[derive(Clone, Debug)]
pub enum Step {
    Open {
        path: &'static str,
        text: String,
    },
    Edit {
        path: &'static str,
        text: String,
    },
    Save {
        path: &'static str,
    },
    Close {
        path: &'static str,
    },
    Configure(Settings),
    /// Another program writes a file. An open document keeps its text.
    Write {
        path: &'static str,
        text: String,
    },
    Delete {
        path: &'static str,
    },
    /// Lets compiles pass this many gates, so that the next step meets builds that are half done.
    OpenGates(usize),
    /// Lets the partial builds end and holds the others, so that a preview comes first.
    OpenPartialGates,
    /// Lets all builds end, and checks every lens.
    Settle,
}

impl World {
    pub fn apply(&mut self, step: &Step) {
        match step.clone() {
            Step::Open { path, text } | Step::Edit { path, text } => _ = self.buffers.insert(path, text),
            Step::Save { path } => _ = self.disk.insert(path, self.buffers[path].clone()),
            Step::Close { path } => _ = self.buffers.remove(path),
            Step::Configure(settings) => self.settings = settings,
            Step::Write { path, text } => _ = self.disk.insert(path, text),
            Step::Delete { path } => _ = self.disk.remove(path),
            Step::OpenGates(_) | Step::OpenPartialGates | Step::Settle => {}
        }
    }

    /// The files as they would be if every document were saved.
    pub fn present_files(&self) -> Files {
        let mut files = self.disk.clone();
        files.extend(self.buffers.clone());
        files
    }

    pub fn is_served(&self, path: &str) -> bool {
        path.ends_with(".wat") || !self.settings.serves_only_wat
    }

    /// Whether a document's build may be waiting for the save of a text that goes into it.
    pub fn may_await_save(&self, path: &str) -> bool {
        if !self.settings.builds_on_save {
            return false;
        }
        for (other, text) in &self.buffers {
            let is_unsaved = self.disk.get(other) != Some(text);
            if is_unsaved && can_affect(other, path) {
                return true;
            }
        }
        false
    }
}

fn is_header(path: &str) -> bool {
    path.ends_with(".h") || path.ends_with(".hpp")
}

/// Whether one file's text can matter to the build that measures another.
fn can_affect(changed: &str, measured: &str) -> bool {
    if changed.ends_with(".wat") || measured.ends_with(".wat") {
        return false;
    }
    changed == measured || is_header(changed) || is_header(measured) || measured.ends_with(".rs")
}
