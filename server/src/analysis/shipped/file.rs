//! One shipped file, with the best names that its earlier stages and its other builds can give it.

use std::path::{Path, PathBuf};

use super::names::{Ranges, borrow_places_and_data, has_names, has_places, has_same_program, take_names};
use crate::analysis::size::{LinkedFile, Wanted};
use crate::base::wording::grouped;
use crate::toolchain::{BuildError, Failure, LinkOutput, LinkVariant, Stage};

pub struct ShippedFile {
    /// Where the user's own build puts it.
    pub path: PathBuf,
    /// The target that cargo linked it for.
    pub triple: Option<String>,
    /// Exactly what ships.
    pub file: LinkedFile,
    /// Set if `file` has neither names nor the code of a file that has.
    pub before: Option<Before>,
    /// The file that the names of the breakdown were taken from, if that is another.
    names_from: Option<LinkedFile>,
}

/// The last version of a file that has names.
pub struct Before {
    /// The program that dropped the names, such as `wasm-opt`. `None` if the linker did.
    pub step: Option<String>,
    pub file: LinkedFile,
}

/// The versions of one file.
pub(super) struct History {
    /// The linker's, and then that of each step.
    stages: Vec<Stage<LinkedFile>>,
    lacks_debug_information: bool,
    with_debug_information: Option<LinkedFile>,
    unstripped: Option<LinkedFile>,
}

type ReadOutput = LinkOutput<Result<LinkedFile, String>>;

impl ShippedFile {
    /// A file that was linked elsewhere.
    pub fn read(path: &Path, wanted: Wanted) -> Result<Self, String> {
        let file = LinkedFile::read(path, wanted)?;
        Ok(Self { path: path.to_owned(), triple: None, file, before: None, names_from: None })
    }

    /// The file whose functions and data are shown.
    pub fn breakdown(&self) -> &LinkedFile {
        self.before.as_ref().map_or(&self.file, |before| &before.file)
    }

    /// The file to ask what refers to what. It has the owners of the breakdown.
    pub fn references(&self) -> &LinkedFile {
        self.names_from.as_ref().unwrap_or(self.breakdown())
    }

    pub fn has_names(&self) -> bool {
        self.names_from.is_some() || has_names(&self.breakdown().inventory)
    }

    pub fn has_source_files(&self) -> bool {
        has_places(&self.breakdown().inventory)
    }

    /// Says that the breakdown is not that of the shipped file, if it is not.
    pub fn note(&self) -> Option<String> {
        self.before.as_ref().map(Before::note)
    }
}

impl Before {
    pub fn note(&self) -> String {
        let bytes = grouped(self.file.bytes);
        match &self.step {
            Some(step) => {
                format!("`{step}` drops the names, so this is the file before that step, with {bytes} bytes.")
            }
            None => format!("The link drops the names, so this is a build that keeps them, with {bytes} bytes."),
        }
    }
}

impl History {
    /// `copy_root` is the folder that stood for the root of the file system in the build.
    pub fn new(output: ReadOutput, copy_root: Option<&Path>) -> Result<Self, BuildError> {
        let mut stages = Vec::new();
        for Stage { path, step, file } in output.stages {
            let mut file = file.map_err(|cause| Failure::in_file(&path, cause))?;
            if let Some(copy_root) = copy_root {
                file.leave_copy(copy_root);
            }
            stages.push(Stage { path, step, file });
        }
        let lacks_debug_information = output.lacks_debug_information || !has_places(&stages[0].file.inventory);
        Ok(Self { stages, lacks_debug_information, with_debug_information: None, unstripped: None })
    }

    /// Whether such a build would add to what is known.
    pub fn needs(&self, variant: LinkVariant) -> bool {
        let linked = &self.stages[0].file.inventory;
        match variant {
            LinkVariant::AsShipped => false,
            LinkVariant::WithDebugInformation => self.lacks_debug_information,
            LinkVariant::Unstripped => {
                let is_same = |other: &LinkedFile| has_same_program(linked, &other.inventory);
                !has_names(linked) && !self.with_debug_information.as_ref().is_some_and(is_same)
            }
        }
    }

    /// Hands the names on from each version to the next, as far as they still fit.
    pub fn finish(self, triple: Option<String>) -> ShippedFile {
        let path = self.stages.last().expect("the linker made one").path.clone();
        let other_builds = [self.with_debug_information, self.unstripped].into_iter().flatten();
        let stages = self.stages.into_iter().map(|stage| (stage.step, stage.file));
        let mut versions = other_builds.map(|file| (None, file)).chain(stages);
        let (_, file) = versions.next().expect("the linker made one");
        let mut shipped = ShippedFile { path, triple, file, before: None, names_from: None };
        for (step, file) in versions {
            shipped.move_on(step, file);
        }
        shipped
    }
}

impl ShippedFile {
    /// Makes `next` the file, with those names of the present one that still fit.
    fn move_on(&mut self, step: Option<String>, next: LinkedFile) {
        let last = std::mem::replace(&mut self.file, next);
        let next = &mut self.file.inventory;
        let had_names = self.names_from.is_some() || has_names(&last.inventory);
        // A step cannot bring names back.
        if self.before.is_some() || !had_names {
            return;
        }
        if has_same_program(next, &last.inventory) {
            take_names(next, &last.inventory);
            self.names_from.get_or_insert(last);
        } else if has_names(next) && step.is_none() {
            // Debug information has changed the code a little, but hardly what refers to what.
            borrow_places_and_data(next, &last.inventory, Ranges::Other);
            self.names_from.get_or_insert(last);
        } else if has_names(next) {
            borrow_places_and_data(next, &last.inventory, Ranges::Own);
            self.names_from = None;
        } else {
            self.before = Some(Before { step, file: last });
        }
    }
}

pub(super) fn add_other_build(histories: &mut [History], outputs: Vec<ReadOutput>, variant: LinkVariant) {
    for Stage { path, file, .. } in outputs.into_iter().flat_map(|output| output.stages) {
        let found = histories.iter_mut().find(|history| history.stages[0].path == path && history.needs(variant));
        match found {
            Some(history) if variant == LinkVariant::Unstripped => history.unstripped = file.ok(),
            Some(history) => history.with_debug_information = file.ok(),
            None => {}
        }
    }
}
