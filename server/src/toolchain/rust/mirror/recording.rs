//! Records the user's files behind what a build read in the mirror.

use std::path::Path;

use super::layout::Reach;
use super::requests::without_dots;
use super::{Entry, Kind, Mirror};
use crate::base::digest::Digest;
use crate::base::paths::folder_of;
use crate::inputs::{Aspect, FileKind, Ignored, Input, Names, Recorder, Walk};
use crate::toolchain::{Job, depfile};

impl Mirror {
    /// Records all that is named in the dependency list of a rustc that ran in `folder`.
    pub fn record_list(&mut self, list: &str, folder: &Path, job: &Job) {
        for file in depfile::files(list) {
            self.request(&folder.join(&file));
            self.record(&folder.join(file), job.inputs);
        }
        for name in depfile::variables(list) {
            job.inputs.variable(name);
        }
    }

    /// Records the user's file behind a path that the build read, unless the build made that file.
    pub fn record(&self, path: &Path, recorder: &Recorder) {
        let original = || recorder.real_path(&self.original_of(path));
        // The mirror's `.git` is no true copy.
        if path.iter().any(|part| part == ".git") {
            return recorder.note(&original(), Aspect::Source);
        }
        let Ok(target) = dunce::canonicalize(path) else {
            // The build found nothing there, even if the user has something.
            return recorder.insert(Input::Path(original(), Aspect::Source), Digest::ABSENT);
        };
        if target.starts_with(&self.tree) {
            let copied = self.original_of(&target);
            if let Some(Entry { kind: Kind::Copy(digest), .. }) = self.ledger.entries.get(&copied) {
                let digest = self.disguised.get(&copied).unwrap_or(digest);
                recorder.insert(Input::Path(original(), Aspect::Source), *digest);
            }
        } else if !target.starts_with(folder_of(&self.tree)) {
            recorder.note(&original(), Aspect::Source);
        }
    }

    /// Records a file in the mirror, or all that is below a folder there.
    pub fn record_tree(&self, path: &Path, ignored: Ignored, recorder: &Recorder) {
        let original = self.original_of(path);
        if original.starts_with(&self.folder.path) {
            return;
        }
        if recorder.kind(&original) != FileKind::Folder {
            return self.record(path, recorder);
        }
        let is_requested = self.ledger.requests.contains(&without_dots(&original));
        for file in (Walk { names: Names::Visible, ignored, max_entries: usize::MAX }).below(&original, recorder).files
        {
            let copy = self.path_of(&file);
            if copy.exists() || is_requested {
                self.record(&copy, recorder);
            }
        }
    }

    /// Records what builds have asked for below a folder in the mirror.
    pub fn record_requests_below(&self, folder: &Path, recorder: &Recorder) {
        let original = self.original_of(folder);
        for request in self.ledger.requests.iter().filter(|request| request.starts_with(&original)) {
            self.record_tree(&self.path_of(request), Ignored::Taken, recorder);
        }
    }

    /// For a build that failed and cannot tell what it read.
    pub fn record_all_sources(&self, recorder: &Recorder) {
        for (original, entry) in self.ledger.entries.iter().filter(|(_, entry)| entry.reach == Reach::Sources) {
            match entry.kind {
                Kind::Copy(_) => self.record(&self.path_of(original), recorder),
                Kind::Folder if self.roots.iter().any(|root| original.starts_with(root)) => {
                    recorder.observe(original, Aspect::Listing(Names::Visible));
                }
                Kind::Folder | Kind::Alias(_) => {}
            }
        }
    }
}
