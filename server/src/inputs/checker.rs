//! Compares recorded inputs with the files and buffers as they are now.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::{env, fs};

use rustc_hash::FxHashMap;

use super::disk::{self, Child, FileKind, Seen, Stamp, digest_of_file};
use super::{Aspect, Input, Inputs, Names};
use crate::base::digest::Digest;
use crate::base::overlay::Overlay;
use crate::base::paths::real_path;
use crate::language::{Directive, Driver};

/// Serves one pass, such as a request or a build. It checks each record once, so that a thousand files of one
/// crate do not each check the whole crate.
#[derive(Default)]
pub struct Checker {
    overlay: Overlay,
    /// The buffers that have no file.
    unsaved_files: OnceLock<Vec<PathBuf>>,
    /// By the address of the record.
    verdicts: Mutex<FxHashMap<usize, Verdict>>,
}

struct Verdict {
    /// Keeps the address from being given to another record.
    _inputs: Arc<Inputs>,
    changes: Option<Changes>,
}

/// How the present differs from a record.
#[derive(Debug, Clone)]
pub struct Changes {
    /// One of the inputs that differ.
    pub first: Input,
    /// Stays the same while none of those inputs changes again.
    pub fingerprint: Digest,
    /// Whether any of them differs by an edit that has not been saved.
    pub has_unsaved_edit: bool,
}

impl Checker {
    pub fn new(overlay: Overlay) -> Checker {
        Checker { overlay, ..Checker::default() }
    }

    /// One that sees no buffers.
    pub fn of_saved_files() -> Checker {
        Checker::default()
    }

    pub fn overlay(&self) -> &Overlay {
        &self.overlay
    }

    /// Costs a `stat` for each input, and reads only the files that changed lately.
    pub fn is_current(&self, inputs: &Arc<Inputs>) -> bool {
        self.changes(inputs).is_none()
    }

    /// `None` if the record is current.
    pub fn changes(&self, inputs: &Arc<Inputs>) -> Option<Changes> {
        if let Some(verdict) = self.verdicts().get(&address(inputs)) {
            return verdict.changes.clone();
        }
        let mut changes = None;
        for (input, recorded) in &inputs.own {
            let present = self.digest(input);
            if present != *recorded {
                Changes::add(&mut changes, Changes::of(input, present));
            }
        }
        for part in &inputs.parts {
            if let Some(of_part) = self.changes(part) {
                Changes::add(&mut changes, of_part);
            }
        }
        self.set_verdict(inputs, changes.clone());
        changes
    }

    /// The present state of an input.
    pub fn digest(&self, input: &Input) -> Digest {
        let (path, aspect) = match input {
            Input::Path(path, aspect) => (path, aspect),
            Input::Variable(name) => return Digest::of_value(&env::var_os(name)),
            Input::Unlisted => return Digest::ABSENT,
        };
        match *aspect {
            Aspect::Source => self.digest_of_source(path),
            Aspect::Includes => self.directives(path, Driver::Clang).digest,
            Aspect::Modules => self.directives(path, Driver::Cargo).digest,
            Aspect::Content => digest_of_file(path),
            Aspect::Presence => self.kind(path).digest(),
            Aspect::Listing(names) => self.children(path, names).digest,
            Aspect::RealPath => Digest::of_value(&real_path(path)),
            Aspect::Stamp => Digest::of_value(&Stamp::of(path)),
        }
    }

    /// What was made in this pass is taken as current for the rest of it.
    pub(super) fn vouch_for(&self, inputs: &Arc<Inputs>) {
        self.set_verdict(inputs, None);
    }

    pub(super) fn has_vouched_for(&self, inputs: &Arc<Inputs>) -> bool {
        self.verdicts().get(&address(inputs)).is_some_and(|verdict| verdict.changes.is_none())
    }

    pub(super) fn kind(&self, path: &Path) -> FileKind {
        match FileKind::on_disk(path) {
            FileKind::Absent if !self.unsaved_files().is_empty() && self.unsaved_files().contains(&real_path(path)) => {
                FileKind::Unsaved
            }
            kind => kind,
        }
    }

    pub(super) fn children(&self, folder: &Path, names: Names) -> Seen<Arc<[Child]>> {
        let on_disk = disk::children(folder, names);
        let mut unsaved = Vec::new();
        for file in self.unsaved_files() {
            if file.parent() == Some(folder) && names.take(file, FileKind::Unsaved) {
                unsaved.push(Child { path: file.clone(), kind: FileKind::Unsaved });
            }
        }
        if unsaved.is_empty() {
            return on_disk;
        }
        let mut all = [&on_disk.value[..], &unsaved].concat();
        all.sort();
        Seen::new(all.into())
    }

    pub(super) fn directives(&self, real_path: &Path, driver: Driver) -> Seen<Arc<[Directive]>> {
        let content = self.digest_of_source(real_path);
        disk::directives(real_path, driver, content, || match self.overlay.buffer(real_path) {
            Some(buffer) => buffer.text().into(),
            None if content == Digest::ABSENT => Vec::new(),
            None => fs::read(real_path).unwrap_or_default(),
        })
    }

    fn digest_of_source(&self, real_path: &Path) -> Digest {
        match self.overlay.buffer(real_path) {
            Some(buffer) => buffer.digest(),
            None => digest_of_file(real_path),
        }
    }

    fn unsaved_files(&self) -> &[PathBuf] {
        self.unsaved_files.get_or_init(|| {
            self.overlay.iter().filter(|(path, _)| !path.exists()).map(|(path, _)| path.to_owned()).collect()
        })
    }

    fn set_verdict(&self, inputs: &Arc<Inputs>, changes: Option<Changes>) {
        self.verdicts().insert(address(inputs), Verdict { _inputs: Arc::clone(inputs), changes });
    }

    fn verdicts(&self) -> MutexGuard<'_, FxHashMap<usize, Verdict>> {
        self.verdicts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Changes {
    fn of(input: &Input, present: Digest) -> Changes {
        // With the stamp, a file that was written again with the same content has another fingerprint.
        let stamp = input.path().and_then(Stamp::of);
        Changes {
            first: input.clone(),
            fingerprint: Digest::of_value(&(input, present, stamp)),
            has_unsaved_edit: present != Checker::of_saved_files().digest(input),
        }
    }

    fn add(all: &mut Option<Changes>, more: Changes) {
        match all {
            Some(all) => {
                all.fingerprint = Digest::of_value(&(all.fingerprint, more.fingerprint));
                all.has_unsaved_edit |= more.has_unsaved_edit;
            }
            None => *all = Some(more),
        }
    }
}

fn address(inputs: &Arc<Inputs>) -> usize {
    Arc::as_ptr(inputs).addr()
}
