//! The files whose arrival on the search path would change what a compile reads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::compile::Invocation;
use super::flags;
use crate::base::overlay::Overlay;
use crate::base::paths::folder_of;

impl Invocation {
    /// Where clang looks for a header that `includer` names, the system's folders aside.
    pub fn places_for(&self, name: &Path, includer: &Path) -> Vec<PathBuf> {
        self.searched()
            .iter()
            .map(PathBuf::as_path)
            .chain([folder_of(includer)])
            .map(|folder| folder.join(name))
            .collect()
    }

    /// All that could hide one of the user's files that were `read`, or a header that those look for.
    pub fn rivals_of(&self, read: &[&Path], overlay: &Overlay) -> BTreeSet<PathBuf> {
        static SOUGHT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"(?:#\s*include|__has_include\s*\()\s*["<]([^">\r\n]+)"#).unwrap());
        let searched = self.searched();
        let (mut names, mut rivals) = (BTreeSet::new(), BTreeSet::new());
        for file in read {
            // This also finds the names that a macro spells.
            names.extend(searched.iter().filter_map(|folder| file.strip_prefix(folder).ok()).map(Path::to_owned));
            for sought in SOUGHT.captures_iter(&overlay.text(file)) {
                rivals.insert(folder_of(file).join(&sought[1]));
                names.insert(PathBuf::from(&sought[1]));
            }
        }
        rivals.extend(searched.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))));
        rivals
    }

    fn searched(&self) -> BTreeSet<PathBuf> {
        flags::include_folders(&self.flags, &self.folder)
            .into_iter()
            .chain([folder_of(&self.root).to_owned()])
            .collect()
    }
}
