//! What the commands that link a project share.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::inputs::{Messages, working_paths};
use super::progress::while_linking;
use crate::analysis::{Builder, Detail, InputKind, Shipment, ShippedFile, Wanted};
use crate::base::cancel::Cancel;
use crate::base::escape::{printable, printable_lines};
use crate::base::paths::real_path;
use crate::compare::FileSize;
use crate::config::Target;
use crate::model::TargetOrigin;
use crate::report::{Paths, file_size};
use crate::toolchain::{BuildError, Fallback, Revision, Settings};

pub struct Linker {
    builder: Builder,
    detail: Detail,
    pub paths: Paths,
}

/// What some paths ship. A path that fails has an error and no files.
#[derive(Default)]
pub struct Shipped {
    pub files: Vec<ShippedFile>,
    pub messages: Messages,
}

impl Linker {
    pub fn new(target: Option<Target>, fallback: Fallback, detail: Detail) -> anyhow::Result<Self> {
        let builder = Builder::new(Settings { target, fallback, ..Settings::default() });
        Ok(Self { builder, detail, paths: working_paths()? })
    }

    pub fn ship(&self, paths: &[PathBuf]) -> Shipped {
        self.ship_for(Wanted::GzipSize, paths)
    }

    /// A linked file that is named may then answer only what is `wanted`.
    pub fn ship_for(&self, wanted: Wanted, paths: &[PathBuf]) -> Shipped {
        self.each(paths, |path| {
            if is_binary(path) {
                Shipment::of_files(&[path.to_owned()], wanted)
            } else {
                self.builder.ship(path, self.detail, &Cancel::default())
            }
        })
    }

    pub fn ship_revision(&self, name: &str, paths: &[PathBuf]) -> Shipped {
        let Shipped { files, messages } = self.each(paths, |path| {
            let revision = Revision::find(path, name, &Cancel::default())?;
            self.builder.ship_revision(&revision, path, self.detail, &Cancel::default())
        });
        Shipped { files, messages: messages.about(&printable(name)) }
    }

    pub fn sizes(&self, shipped: &Shipped) -> Vec<FileSize> {
        shipped.files.iter().map(|file| file_size(file, self.detail, &self.paths)).collect()
    }

    /// Whether irlens knows a way to link the project at a folder.
    pub fn is_project(&self, folder: &Path) -> bool {
        self.builder.project_of(folder).is_some()
    }

    fn each(&self, paths: &[PathBuf], ship: impl Fn(&Path) -> Result<Shipment, BuildError>) -> Shipped {
        let (mut shipped, mut seen) = (Shipped::default(), HashSet::new());
        for path in paths {
            if !seen.insert(self.builder.project_of(path).unwrap_or_else(|| real_path(path))) {
                continue;
            }
            let shown = Some(self.paths.show(path)).filter(|shown| !shown.is_empty()).unwrap_or_else(|| ".".to_owned());
            match while_linking(&shown, || ship(path)) {
                Ok(shipment) => shipped.add(shipment, &self.paths),
                Err(error) => shipped.messages.errors.push(printable_lines(&format!("{shown}: {error}"))),
            }
        }
        shipped
    }
}

impl Shipped {
    fn add(&mut self, shipment: Shipment, paths: &Paths) {
        let messages = &mut self.messages;
        messages.warnings.extend(shipment.warnings.iter().map(|warning| printable_lines(warning)));
        match shipment.origin {
            Some(TargetOrigin::Fallback { reason }) => messages.fallback_reason = Some(reason),
            Some(TargetOrigin::Default) => messages.has_default_target = true,
            _ => {}
        }
        for file in shipment.files {
            // A workspace and one of its members may both be named.
            if self.files.iter().all(|known| known.path != file.path) {
                for warning in &file.breakdown().warnings {
                    messages.warnings.push(printable_lines(&format!("{}: {warning}", paths.show(&file.path))));
                }
                self.files.push(file);
            }
        }
    }
}

pub fn is_binary(path: &Path) -> bool {
    path.is_file() && InputKind::of_named(path) == Ok(InputKind::Binary)
}
