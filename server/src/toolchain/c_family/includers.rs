//! Guessing, from `#include` lines alone, which files include a header.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Language;
use super::database::Database;
use crate::base::digest::Digest;
use crate::base::paths::{folder_of, repository_of};
use crate::inputs::{Ignored, Memo, Names, Walk};
use crate::language::{Directive, Driver};
use crate::toolchain::Job;
use crate::toolchain::error::BuildError;

#[derive(Default)]
pub struct Includers {
    indexes: Memo<Scope, Index, BuildError>,
}

/// The files that an index is made of.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Scope {
    Folder(PathBuf),
    /// The files that a compile database lists, by the digest of their names.
    Listed(Digest),
}

/// The `#include` lines of many files, turned round.
#[derive(Default)]
struct Index {
    /// By the last part of the name that is included.
    inclusions: HashMap<OsString, Vec<Inclusion>>,
    folders: HashSet<PathBuf>,
}

struct Inclusion {
    includer: Arc<Path>,
    /// The file of that name beside the includer, which is the one that is meant if there is one.
    sibling: Option<PathBuf>,
}

/// The lesser is the likelier to be the header's own source file.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_unlisted: bool,
    has_other_stem: bool,
    nearness: Reverse<usize>,
    /// How many headers lie between.
    distance: usize,
}

/// Bounds the search where a header lies in a home folder or a huge repository.
const WALK: Walk = Walk { names: Names::Sources, ignored: Ignored::LeftOut, max_entries: 20_000 };

impl Includers {
    /// The source files that seem to include a header, directly or not, likeliest first.
    pub fn of(&self, header: &Path, database: Option<&Database>, job: &Job) -> Result<Vec<PathBuf>, BuildError> {
        let indexes = self.indexes_around(header, database, job)?;
        let mut ranked = Vec::new();
        let mut seen = HashSet::from([header]);
        let mut pending = VecDeque::from([(header, 0)]);
        while let Some((file, distance)) = pending.pop_front() {
            for includer in indexes.iter().flat_map(|index| index.includers_of(file)) {
                if !seen.insert(includer) || job.config.excludes(includer) {
                    continue;
                }
                pending.push_back((includer, distance + 1));
                if Language::of_source(includer).is_some() {
                    let rank = Rank {
                        is_unlisted: !database.is_some_and(|database| database.lists(includer)),
                        has_other_stem: includer.file_stem() != header.file_stem(),
                        nearness: Reverse(shared_depth(includer, header)),
                        distance,
                    };
                    ranked.push((rank, includer));
                }
            }
        }
        ranked.sort();
        Ok(ranked.into_iter().map(|(_, includer)| includer.to_owned()).collect())
    }

    fn indexes_around(
        &self,
        header: &Path,
        database: Option<&Database>,
        job: &Job,
    ) -> Result<Vec<Arc<Index>>, BuildError> {
        let of_folder = |folder: &Path| {
            job.memoized(&self.indexes, &Scope::Folder(folder.to_owned()), |job| {
                let tree = WALK.below(folder, job.inputs);
                Ok(Index { folders: tree.folders.into_iter().collect(), ..Index::new(&tree.files, job)? })
            })
        };
        let folder = folder_of(header);
        let above_include = folder.ancestors().find(|folder| folder.ends_with("include")).and_then(Path::parent);
        let project = job.config.folder().or(repository_of(folder)).or(above_include).unwrap_or(folder);
        let mut indexes = vec![of_folder(project)?];
        // The header's own folder may be ignored, or beyond the bound.
        if !indexes[0].folders.contains(folder) {
            indexes.push(of_folder(folder)?);
        }
        if let Some(database) = database {
            let scope = Scope::Listed(database.digest_of_files);
            indexes.push(job.memoized(&self.indexes, &scope, |job| Index::new(&database.files(), job))?);
        }
        Ok(indexes)
    }
}

impl Index {
    fn new(files: &[PathBuf], job: &Job) -> Result<Index, BuildError> {
        let known: HashSet<&Path> = files.iter().map(PathBuf::as_path).collect();
        let mut index = Index::default();
        for file in files.iter().filter(|file| Driver::of_file(file) == Some(Driver::Clang)) {
            job.cancel.check()?;
            let includer = Arc::from(file.as_path());
            for directive in job.inputs.directives(file, Driver::Clang).iter() {
                if let Directive::Include(name) = directive
                    && let Some(last_part) = Path::new(name).file_name()
                {
                    // A header may hand on to one of its own name, as with `#include_next`.
                    let sibling = Some(folder_of(file).join(name))
                        .filter(|sibling| sibling != file && known.contains(sibling.as_path()));
                    let inclusion = Inclusion { includer: Arc::clone(&includer), sibling };
                    index.inclusions.entry(last_part.to_owned()).or_default().push(inclusion);
                }
            }
        }
        Ok(index)
    }

    fn includers_of(&self, file: &Path) -> Vec<&Path> {
        let mut includers = Vec::new();
        for inclusion in file.file_name().and_then(|name| self.inclusions.get(name)).into_iter().flatten() {
            if inclusion.sibling.as_ref().is_none_or(|sibling| sibling == file) {
                includers.push(&*inclusion.includer);
            }
        }
        includers
    }
}

/// How many leading components two paths have in common.
fn shared_depth(one: &Path, other: &Path) -> usize {
    one.components().zip(other.components()).take_while(|(a, b)| a == b).count()
}
