//! A source text with its outline, and the memory of those that were made lately.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use regex::Regex;

use super::macro_functions::MacroFunctions;
use crate::analysis::InputKind;
use crate::base::text::Text;
use crate::language::rust_text::Bulk;
use crate::language::skeleton::Skeleton;
use crate::language::{Branch, Gates, Language, Outline, Outliner, SourceFunction, branches_of};

pub struct SourceText {
    pub text: Arc<Text>,
    pub outline: Outline,
    /// The outline's, in a form that an analysis can keep.
    pub(super) functions: Vec<Arc<SourceFunction>>,
    /// These are scanned when a build first asks, so that a keystroke does not wait for them.
    macro_functions: OnceLock<MacroFunctions>,
    gates: OnceLock<Gates>,
    branches: OnceLock<Vec<Branch>>,
    skeleton: OnceLock<Skeleton>,
    bulk: OnceLock<Bulk>,
}

/// The last outline of each file. Every build needs those of all its files, and an edit changes one.
#[derive(Default)]
pub struct Outlines(Mutex<HashMap<PathBuf, Arc<SourceText>>>);

/// Past this, it starts afresh rather than grow with every file that a long session has seen.
const MAX_REMEMBERED: usize = 4096;

impl SourceText {
    pub fn new(text: Arc<Text>, outliner: &mut Outliner) -> Self {
        let outline = outliner.outline(text.as_str());
        Self {
            text,
            functions: outline.functions.iter().cloned().map(Arc::new).collect(),
            outline,
            macro_functions: OnceLock::new(),
            gates: OnceLock::new(),
            branches: OnceLock::new(),
            skeleton: OnceLock::new(),
            bulk: OnceLock::new(),
        }
    }

    /// Of a Rust text.
    pub(super) fn macro_functions(&self) -> MacroFunctions {
        *self.macro_functions.get_or_init(|| MacroFunctions::of(self))
    }

    pub(super) fn gates(&self) -> &Gates {
        self.gates.get_or_init(|| Gates::of(self.text.as_str()))
    }

    /// Of a Rust text.
    pub(super) fn bulk(&self) -> &Bulk {
        self.bulk.get_or_init(|| Bulk::of(self.text.as_str(), &self.outline))
    }

    /// Of a C or C++ text.
    pub(super) fn branches(&self) -> &[Branch] {
        self.branches.get_or_init(|| branches_of(self.text.as_str(), self.outline.language))
    }

    /// Of a C or C++ text.
    pub(super) fn skeleton(&self) -> &Skeleton {
        self.skeleton.get_or_init(|| Skeleton::of(self.text.as_str(), &self.outline))
    }

    /// The file, if any, that each `#line` directive names.
    pub(super) fn line_directives(&self) -> impl Iterator<Item = Option<&Path>> {
        static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?mR)^[ \t]*#[ \t]*(?:line[ \t]+\w+|\d+)(?:[ \t]+"([^"\r\n]*)")?"#).expect("a valid pattern")
        });
        let text = if self.outline.language == Language::Rust { "" } else { self.text.as_str() };
        DIRECTIVE.captures_iter(text).map(|directive| directive.get(1).map(|file| Path::new(file.as_str())))
    }
}

impl Outlines {
    /// `None` if the file is in none of our languages, or too large.
    pub fn of(&self, path: &Path, content: &[u8]) -> Option<Arc<SourceText>> {
        InputKind::Source.check_size(content.len() as u64).ok()?;
        let text = Text::decode(content);
        if let Some(known) = self.lock().get(path).filter(|known| known.text.as_str() == text.as_str()) {
            return Some(Arc::clone(known));
        }
        let language = Language::of_file(path, text.as_str())?;
        let source = Arc::new(SourceText::new(Arc::new(text), &mut Outliner::new(language)));
        self.remember(path, &source);
        Some(source)
    }

    pub fn remember(&self, path: &Path, source: &Arc<SourceText>) {
        let mut known = self.lock();
        if known.len() >= MAX_REMEMBERED {
            known.clear();
        }
        known.insert(path.to_owned(), Arc::clone(source));
    }

    fn lock(&self) -> std::sync::MutexGuard<'_, HashMap<PathBuf, Arc<SourceText>>> {
        self.0.lock().expect("nothing panics while it is held")
    }
}
