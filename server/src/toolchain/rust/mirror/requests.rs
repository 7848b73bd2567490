//! How a build asks for files that the mirror does not hold yet.

use std::path::{Component, Path, PathBuf};

use super::layout::Reach;
use super::{Kind, Mirror};
use crate::base::paths::folder_of;
use crate::inputs::Recorder;
use crate::toolchain::rust::workspace::BuildScript;

impl Mirror {
    /// From the next sync on, keeps up to date the file or folder at a path in the mirror.
    pub fn request(&mut self, path: &Path) {
        let path = without_dots(path);
        if !path.starts_with(&self.tree) {
            return;
        }
        let original = self.through_aliases(self.original_of(&path));
        match self.ledger.entries.get_mut(&original) {
            Some(entry) if entry.reach == Reach::Sources && entry.kind != Kind::Folder => return,
            // So that the next sync removes it if the user has.
            Some(entry) => entry.reach = Reach::Sources,
            None if !original.exists() => return,
            None => {}
        }
        // A manifest is of no use without its package.
        let is_package = original.ends_with("Cargo.toml");
        let request = if is_package { folder_of(&original).to_owned() } else { original };
        // What holds a root is far more than any build can mean.
        if !self.roots.iter().any(|root| root.starts_with(&request)) && self.ledger.requests.insert(request) {
            self.has_new_requests = true;
        }
    }

    /// Requests the missing files that the message of a program names. The program ran in `folder`.
    pub fn request_those_in_message(&mut self, message: &str, folder: &Path) {
        for line in message.lines() {
            let quoted = line.split(['`', '"', '\'']);
            let words = line.split([' ', '=']).map(|word| word.trim_end_matches([':', ',']));
            let declared = line.split_once("rerun-if-changed=").map(|(_, path)| path);
            let paths = quoted.chain(words).filter(|text| text.contains(['/', '\\', '.']));
            for path in paths.chain(declared) {
                let path = without_dots(&folder.join(path));
                if path.starts_with(&self.tree) && !path.exists() {
                    self.sought.insert(self.original_of(&path));
                    self.request(&path);
                }
            }
        }
    }

    /// Requests the missing files that the strings of build scripts name. A script that cannot open a file
    /// seldom says which one it was.
    pub fn request_those_in_scripts(&mut self, scripts: &[BuildScript], recorder: &Recorder) {
        for script in scripts {
            self.request_those_in_script(&recorder.source(&script.file), &self.path_of(&script.package));
        }
    }

    fn request_those_in_script(&mut self, script: &str, package: &Path) {
        for line in script.lines() {
            for string in line.split('"').skip(1).step_by(2) {
                // The string may go on from the package's folder, as in `format!("{root}/../data")`.
                let path = string.rsplit(['=', '}']).next().unwrap_or(string).trim_start_matches('/');
                if !package.join(path).exists() {
                    self.request(&package.join(path));
                }
            }
        }
    }

    fn through_aliases(&self, original: PathBuf) -> PathBuf {
        for above in original.ancestors() {
            if let Some(Kind::Alias(target)) = self.ledger.entries.get(above).map(|entry| &entry.kind)
                && let Ok(rest) = original.strip_prefix(above)
            {
                return target.join(rest).components().collect();
            }
        }
        original
    }
}

pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}
