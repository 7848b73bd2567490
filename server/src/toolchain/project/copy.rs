//! A new copy of a project, in which the user's commands run.
//!
//! No link leads out of it. A build tool must not take anything that an earlier build left in the user's tree for
//! current, since the copy may be of another revision. So such files are left out, or dated far back.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::base::overlay::Overlay;
use crate::base::paths::{folder_of, repository_of};
use crate::toolchain::cache::LockedFolder;
use crate::toolchain::error::{BuildError, Unavailable};
use crate::toolchain::links::{below, remove, symlink};
use crate::toolchain::rust::{Content, Reach, plan_copy};
use crate::toolchain::{Job, Relocation};

pub struct ProjectCopy {
    /// Stands for the root of the file system. A revision is copied to the same place as the working tree, so that
    /// the paths in their linked files are equal.
    pub tree: PathBuf,
    _folder: LockedFolder,
}

/// What a file is to a build tool.
#[derive(PartialEq)]
enum Origin {
    Source,
    /// Git ignores it. It may be a generated header that the build needs and cannot make.
    Generated,
    /// A compiler made it. It may be a library that came without its source.
    Compiled,
    /// An ignored object or list of dependencies.
    Leftover,
}

const LEFTOVER_EXTENSIONS: [&str; 3] = ["o", "obj", "d"];
const COMPILED_EXTENSIONS: [&str; 12] =
    ["o", "obj", "lo", "a", "lib", "so", "dylib", "dll", "elf", "wasm", "gch", "pch"];
/// The files that mark a folder which CMake or Meson has configured. It is full of absolute paths.
const CONFIGURED_FOLDER_MARKS: [&str; 2] = ["CMakeCache.txt", "meson-private"];
const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);

impl ProjectCopy {
    /// `root` lies in the checkout if there is a `relocation`. `outputs` are the user's paths, and are not copied.
    pub fn new(
        root: &Path,
        outputs: &[PathBuf],
        relocation: Option<&Relocation>,
        job: &Job,
    ) -> Result<Self, BuildError> {
        if is_configured(root) {
            let message = "CMake or Meson was configured in the project's own folder, so a build in a copy would \
                           write to your files. Configure it in a folder apart, as with `cmake -B build`";
            return Err(Unavailable::new("configured in place", message).into());
        }
        let original_of = |path: &Path| relocation.map_or_else(|| path.to_owned(), |moved| moved.to_original(path));
        let folder = job.cache.lock(&("commands", original_of(root)), job.cancel)?;
        let copy = Self { tree: folder.path.join("tree"), _folder: folder };
        let unusable = |error| job.cache.unusable(error);
        remove(&copy.tree).and_then(|()| fs::create_dir_all(copy.path_of(&original_of(root)))).map_err(unusable)?;

        let top = repository_of(root).unwrap_or(root);
        let mut rules = ignore::WalkBuilder::new(top).hidden(false).ignore(false).require_git(false).build_matchers();
        let roots = [root.to_owned()];
        let mut configured: Option<PathBuf> = None;
        for (path, planned) in plan_copy(&roots, &BTreeSet::from(roots.clone()), Reach::Repository, &Overlay::default())
        {
            job.cancel.check()?;
            let Ok(relative) = path.strip_prefix(top) else { continue };
            let original = original_of(&path);
            if outputs.contains(&original) || configured.as_ref().is_some_and(|folder| path.starts_with(folder)) {
                continue;
            }
            let place = copy.path_of(&original);
            let placed = match planned.content {
                Content::Folder if is_configured(&path) && !root.starts_with(&path) => {
                    configured = Some(path);
                    continue;
                }
                Content::Folder => fs::create_dir_all(place),
                Content::Alias(target) => symlink(copy.path_of(&original_of(&target)), place),
                Content::Text(text) => fs::write(place, text),
                Content::File(source) => {
                    copy_file(&source, &place, Origin::of(&path, rules[0].matched(relative, false).is_ignore()))
                }
            };
            placed.map_err(unusable)?;
        }
        Ok(copy)
    }

    pub fn path_of(&self, original: &Path) -> PathBuf {
        below(&self.tree, original)
    }

    /// Makes room for a file. Refuses a place behind a link that a command has made, which may lead to the user's files.
    pub fn clear(&self, place: &Path) -> io::Result<()> {
        let existing = folder_of(place).ancestors().find_map(|folder| dunce::canonicalize(folder).ok());
        if !existing.is_some_and(|folder| folder.starts_with(&self.tree)) {
            return Err(io::Error::other(format!("{} leads out of the copy", place.display())));
        }
        fs::create_dir_all(folder_of(place))?;
        remove(place)
    }
}

impl Drop for ProjectCopy {
    fn drop(&mut self) {
        // If this fails, the next copy removes it.
        _ = remove(&self.tree);
    }
}

impl Origin {
    fn of(path: &Path, is_ignored: bool) -> Self {
        let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
        if is_ignored && LEFTOVER_EXTENSIONS.contains(&extension) {
            Self::Leftover
        } else if COMPILED_EXTENSIONS.contains(&extension) {
            Self::Compiled
        } else if is_ignored {
            Self::Generated
        } else {
            Self::Source
        }
    }
}

fn is_configured(folder: &Path) -> bool {
    CONFIGURED_FOLDER_MARKS.iter().any(|mark| folder.join(mark).exists())
}

fn copy_file(source: &Path, place: &Path, origin: Origin) -> io::Result<()> {
    // If the build needs a file that cannot be read, it will say so.
    let Ok(mut from) = File::open(source) else { return Ok(()) };
    let metadata = from.metadata()?;
    let modified = match origin {
        Origin::Leftover => return Ok(()),
        Origin::Compiled => SystemTime::UNIX_EPOCH + 15 * YEAR,
        Origin::Generated => SystemTime::UNIX_EPOCH + 20 * YEAR,
        Origin::Source => metadata.modified()?,
    };
    let mut to = File::create_new(place)?;
    io::copy(&mut from, &mut to)?;
    to.set_modified(modified)?;
    to.set_permissions(metadata.permissions())
}
