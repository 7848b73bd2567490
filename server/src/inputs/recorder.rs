//! Reads the outside world for one piece of work, and keeps the record of what was read.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{env, fs, io};

use super::disk::{Child, FileKind, Stamp, digest_of_file};
use super::{Aspect, Checker, Input, Inputs, Names, Recorded};
use crate::base::digest::Digest;
use crate::base::overlay::Overlay;
use crate::base::paths::real_path;
use crate::language::{Directive, Driver};

/// Work reads through the methods that return something. What a program read for it is `note`d afterwards.
pub struct Recorder<'a> {
    checker: &'a Checker,
    inputs: RefCell<Inputs>,
    start: SystemTime,
    /// The state at the start of the inputs that the work was expected to have.
    expected: HashMap<Input, State>,
}

#[derive(PartialEq)]
struct State {
    digest: Digest,
    stamp: Option<Stamp>,
}

/// How often work is done while files keep changing under it.
const ATTEMPTS: usize = 3;

impl<'a> Recorder<'a> {
    /// Does work with a recorder of its own.
    pub fn record<T>(checker: &'a Checker, work: impl FnOnce(&Recorder<'a>) -> T) -> Recorded<T> {
        Recorder::record_expecting(checker, &[], work)
    }

    /// Likewise, for work that runs a program. It is done again if a file was saved under that program.
    /// `expected` are read first, which vouches for them even if they were saved a moment ago.
    pub fn record_steadily<T>(
        checker: &'a Checker,
        expected: &[Input],
        mut work: impl FnMut(&Recorder<'a>) -> T,
    ) -> Recorded<T> {
        let mut recorded = Recorder::record_expecting(checker, expected, &mut work);
        for _ in 1..ATTEMPTS {
            if recorded.inputs.are_known() {
                break;
            }
            let expected: Vec<Input> = recorded.inputs.all().into_keys().cloned().collect();
            recorded = Recorder::record_expecting(checker, &expected, &mut work);
        }
        recorded
    }

    /// For work whose result is used once and never kept.
    pub fn unrecorded<T>(work: impl FnOnce(&Recorder) -> T) -> T {
        Recorder::record(&Checker::of_saved_files(), work).value
    }

    /// Does a part of this work with a record of its own.
    pub fn part<T>(&self, work: impl FnOnce(&Recorder<'a>) -> T) -> Recorded<T> {
        let recorded = Recorder::record(self.checker, work);
        self.add(&recorded.inputs);
        recorded
    }

    /// Makes this work rest on all that another result rests on.
    pub fn add(&self, part: &Arc<Inputs>) {
        let parts = &mut self.inputs.borrow_mut().parts;
        if parts.last().is_none_or(|last| !Arc::ptr_eq(last, part)) {
            parts.push(Arc::clone(part));
        }
    }

    /// Likewise for a result that was made from the saved files, whatever their buffers hold.
    pub fn add_as_saved(&self, part: &Arc<Inputs>) {
        Inputs::visit([part.as_ref()], |input, digest| match input {
            Input::Path(path, Aspect::Source) => self.insert(Input::Path(path.clone(), Aspect::Content), digest),
            Input::Path(path, Aspect::Includes | Aspect::Modules) => self.observe(path, Aspect::Content),
            // These take in the buffers that have no file yet.
            Input::Path(path, aspect @ (Aspect::Presence | Aspect::Listing(_))) => self.observe(path, *aspect),
            _ => self.insert(input.clone(), digest),
        });
    }

    pub fn checker(&self) -> &'a Checker {
        self.checker
    }

    pub fn overlay(&self) -> &'a Overlay {
        self.checker.overlay()
    }

    /// The text of a buffer or else of its file. A file that cannot be read is empty.
    pub fn source(&self, path: &Path) -> String {
        let real = self.real_path(path);
        self.observe(&real, Aspect::Source);
        match self.overlay().buffer(&real) {
            Some(buffer) => buffer.text().to_owned(),
            None => decode(read_regular_file(&real)),
        }
    }

    /// A file as it is on disk.
    pub fn content(&self, path: &Path) -> io::Result<Vec<u8>> {
        let content = read_regular_file(path);
        let digest = content.as_ref().map_or(Digest::ABSENT, |content| Digest::of(content));
        self.insert(Input::Path(path.to_owned(), Aspect::Content), digest);
        content
    }

    /// Likewise, for scanning: a file that cannot be read is empty.
    pub fn saved_text(&self, path: &Path) -> String {
        decode(self.content(path))
    }

    /// The files that a buffer, or else its file, names.
    pub fn directives(&self, path: &Path, driver: Driver) -> Arc<[Directive]> {
        let real = self.real_path(path);
        let seen = self.checker.directives(&real, driver);
        self.insert(Input::Path(real, Aspect::of_directives(driver)), seen.digest);
        seen.value
    }

    pub fn kind(&self, path: &Path) -> FileKind {
        let kind = self.checker.kind(path);
        self.insert(Input::Path(path.to_owned(), Aspect::Presence), kind.digest());
        kind
    }

    pub fn children(&self, folder: &Path, names: Names) -> Arc<[Child]> {
        let seen = self.checker.children(folder, names);
        self.insert(Input::Path(folder.to_owned(), Aspect::Listing(names)), seen.digest);
        seen.value
    }

    pub fn real_path(&self, path: &Path) -> PathBuf {
        let real = real_path(path);
        // A path without links is by far the commonest, and a link in its place shows in the content.
        if real != path {
            self.insert(Input::Path(path.to_owned(), Aspect::RealPath), Digest::of_value(&real));
        }
        real
    }

    pub fn stamp(&self, path: &Path) -> Option<Stamp> {
        let stamp = Stamp::of(path);
        self.insert_stamp(path, stamp);
        stamp
    }

    /// Records a stamp that was taken earlier.
    pub fn insert_stamp(&self, path: &Path, stamp: Option<Stamp>) {
        self.insert(Input::Path(path.to_owned(), Aspect::Stamp), Digest::of_value(&stamp));
    }

    pub fn variable(&self, name: &str) -> Option<OsString> {
        let input = Input::Variable(name.to_owned());
        self.insert(input.clone(), self.checker.digest(&input));
        env::var_os(name)
    }

    /// Records the present state of what a program is about to read.
    pub fn observe(&self, path: &Path, aspect: Aspect) {
        let input = Input::Path(path.to_owned(), aspect);
        let digest = self.checker.digest(&input);
        self.insert(input, digest);
    }

    /// Records what a program looked at on disk since the start. If that changed meanwhile, the record is never current.
    pub fn note(&self, path: &Path, aspect: Aspect) {
        let input = Input::Path(path.to_owned(), aspect);
        let now = State::of(&input, self.checker);
        let is_steady = match self.expected.get(&input) {
            Some(before) => *before == now,
            None => now.stamp.is_none_or(|stamp| stamp.is_before(self.start)),
        };
        self.insert(input, if is_steady { now.digest } else { Digest::UNKNOWN });
    }

    /// Likewise for a file that the program surely read, so that its absence means that it was deleted since.
    pub fn note_read(&self, path: &Path, aspect: Aspect) {
        if !path.exists() {
            self.invalidate(path);
        }
        self.note(path, aspect);
    }

    /// Records that a program may have read more than is recorded.
    pub fn note_unlisted(&self) {
        self.insert(Input::Unlisted, Digest::ABSENT);
    }

    /// Records a state that is known from elsewhere, such as that of a copy.
    pub fn insert(&self, input: Input, digest: Digest) {
        super::insert(&mut self.inputs.borrow_mut().own, input, digest);
    }

    /// Makes the record never current, on account of a file.
    pub fn invalidate(&self, path: &Path) {
        self.insert(Input::Path(path.to_owned(), Aspect::Content), Digest::UNKNOWN);
    }

    fn record_expecting<T>(
        checker: &'a Checker,
        expected: &[Input],
        work: impl FnOnce(&Recorder<'a>) -> T,
    ) -> Recorded<T> {
        let expected = expected.iter().map(|input| (input.clone(), State::of(input, checker))).collect();
        let recorder = Recorder { checker, inputs: RefCell::default(), expected, start: SystemTime::now() };
        let value = work(&recorder);
        Recorded { value, inputs: Arc::new(recorder.inputs.into_inner()) }
    }
}

impl State {
    /// As a program sees it, which reads the file and not its buffer.
    fn of(input: &Input, checker: &Checker) -> State {
        let digest = match input {
            Input::Path(file, Aspect::Source) => digest_of_file(file),
            _ => checker.digest(input),
        };
        let stamp = match input {
            Input::Path(folder, Aspect::Listing(_)) => Stamp::of_file_or_folder(folder),
            Input::Path(file, _) => Stamp::of(file),
            Input::Variable(_) | Input::Unlisted => None,
        };
        State { digest, stamp }
    }
}

/// Reading a pipe would wait for ever.
fn read_regular_file(path: &Path) -> io::Result<Vec<u8>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    fs::read(path)
}

fn decode(content: io::Result<Vec<u8>>) -> String {
    encoding_rs::UTF_8.decode(&content.unwrap_or_default()).0.into_owned()
}
