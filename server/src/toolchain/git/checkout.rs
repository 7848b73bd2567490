//! A revision's files in the cache, set up so that they build as the working tree does.
//!
//! Git writes them through an index of our own, so filters apply and `export-ignore` does not. What no commit
//! holds is linked from the user's side: ignored files such as generated headers, local settings, and the
//! folders around the repository. Each repository has one place, so that the cache of builds keeps serving.
//!
//! The links are only ever read. Clang writes nowhere but in its scratch folder, and Rust is built in a mirror of
//! the checkout, which copies what a link leads to.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{fs, io};

use super::{Revision, failure, git, output, path_of, run, tree_entries};
use crate::base::cancel::Cancel;
use crate::base::paths::{entries_of, folder_of, real_path};
use crate::inputs::{Aspect, Input, Inputs, Recorder};
use crate::toolchain::cache::{Cache, LockedFolder};
use crate::toolchain::error::BuildError;
use crate::toolchain::links::{below, remove, root_of, symlink};

/// It stays as it is until this is dropped.
pub struct Checkout {
    pub relocation: Relocation,
    /// Stands for the root of the file system.
    tree: PathBuf,
    _folder: LockedFolder,
}

/// Where a working tree's older version lies.
#[derive(Clone, Debug)]
pub struct Relocation {
    original: PathBuf,
    copy: PathBuf,
}

/// Settings that apply to the older version too while they are not under version control.
const UNTRACKED_SETTINGS: [&str; 6] = [
    ":(glob)**/irlens.toml",
    ":(glob)**/Cargo.lock",
    ":(glob)**/rust-toolchain",
    ":(glob)**/rust-toolchain.toml",
    ":(glob)**/.cargo/config",
    ":(glob)**/.cargo/*.toml",
];

struct Work<'a> {
    cache: &'a Cache,
    cancel: &'a Cancel,
    /// Stands for the root of the file system.
    tree: PathBuf,
    index: PathBuf,
}

impl Checkout {
    pub(in crate::toolchain) fn new(revision: &Revision, cache: &Cache, cancel: &Cancel) -> Result<Self, BuildError> {
        let unusable = |error| cache.unusable(error);
        let folder = cache.lock(&("checkout", &revision.repository), cancel)?;
        let work = Work { cache, cancel, tree: folder.path.join("revision"), index: folder.path.join("index") };
        // The ledger is off the disk while the checkout changes, and a checkout without one is thrown away.
        let ledger = folder.path.join("ledger");
        let saved = fs::read(&ledger).ok().and_then(|json| serde_json::from_slice::<Ledger>(&json).ok());
        remove(&ledger).map_err(unusable)?;
        let repositories = match saved.filter(|saved| saved.commit == revision.commit) {
            Some(Ledger { repositories, links, .. }) => {
                links.iter().try_for_each(|link| remove(link)).map_err(unusable)?;
                repositories
            }
            None => {
                remove(&work.tree).map_err(unusable)?;
                let repositories = work.export(revision)?;
                cache.measure(&folder).map_err(unusable)?;
                repositories
            }
        };
        let links = work.link(&revision.repository, &repositories.exported)?;
        // A submodule that is missing now may be there the next time. A path that is no text fits no ledger.
        if repositories.are_all
            && let Ok(json) = serde_json::to_vec(&Ledger { commit: revision.commit.clone(), repositories, links })
        {
            cache.write(&ledger, &json).map_err(unusable)?;
        }
        let relocation =
            Relocation { original: revision.repository.clone(), copy: below(&work.tree, &revision.repository) };
        Ok(Self { relocation, tree: work.tree, _folder: folder })
    }

    /// Whether a path of the checkout leads to the revision's own content, rather than to the user's side.
    pub fn holds(&self, path: &Path) -> bool {
        path.exists() && real_path(path).starts_with(&self.relocation.copy)
    }

    /// Records what work in the checkout took from the user's side. The commit's own files never change, and the
    /// checkout's paths mean nothing once it is dropped.
    pub fn record_users_side(&self, records: &[Arc<Inputs>], recorder: &Recorder) {
        let file_system_root = root_of(&self.relocation.original);
        let mut inputs = Vec::new();
        Inputs::visit(records.iter().map(Arc::as_ref), |input, digest| inputs.push((input, digest)));
        for (input, digest) in inputs {
            let Input::Path(path, aspect) = input else { continue };
            if !path.starts_with(&self.tree) {
                recorder.insert(input.clone(), digest);
                continue;
            }
            let original = moved(path, &self.tree, file_system_root);
            if !path.exists() {
                // An ignored file that arrives there would be linked the next time.
                recorder.observe(&original, Aspect::Presence);
            } else if !self.holds(path) && *aspect == Aspect::Content {
                recorder.insert(Input::Path(original, *aspect), digest);
            } else if !self.holds(path) {
                recorder.observe(&original, *aspect);
            }
        }
    }
}

/// What a checkout holds.
#[derive(serde::Serialize, serde::Deserialize)]
struct Ledger {
    commit: String,
    repositories: Repositories,
    /// Those that were added to the commit's files.
    links: Vec<PathBuf>,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Repositories {
    /// The working trees of the repository and of its submodules.
    exported: Vec<PathBuf>,
    are_all: bool,
}

impl Relocation {
    /// A path outside the working tree stays as it is.
    pub fn to_copy(&self, path: &Path) -> PathBuf {
        moved(path, &self.original, &self.copy)
    }

    /// A path outside the checkout stays as it is.
    pub fn to_original(&self, path: &Path) -> PathBuf {
        moved(path, &self.copy, &self.original)
    }

    /// The folder of the checkout that stands for the root of the file system.
    pub(in crate::toolchain) fn file_system_root(&self) -> &Path {
        self.copy.ancestors().nth(self.original.ancestors().count() - 1).unwrap_or(&self.copy)
    }

    pub fn with_original_paths(&self, text: &str) -> String {
        text.replace(&*self.copy.to_string_lossy(), &self.original.to_string_lossy())
    }

    /// Points a compiler's flag at the older version of the folder or file that it names, if there is one.
    pub(in crate::toolchain) fn flag(&self, flag: String) -> String {
        let Some(start) = flag.find(&*self.original.to_string_lossy()).filter(|_| !flag.starts_with("-D")) else {
            return flag;
        };
        let copy = self.to_copy(Path::new(&flag[start..]));
        if copy.exists() { format!("{}{}", &flag[..start], copy.display()) } else { flag }
    }
}

impl Work<'_> {
    fn export(&self, revision: &Revision) -> Result<Repositories, BuildError> {
        let unusable = |error| self.cache.unusable(error);
        let mut repositories = Repositories { exported: Vec::new(), are_all: true };
        let (mut pending, mut binaries) = (vec![revision.clone()], Vec::new());
        while let Some(Revision { repository, commit }) = pending.pop() {
            let copy = below(&self.tree, &repository);
            // An empty `.git` marks the project's root, and gives a build script's git nothing to write to.
            fs::create_dir_all(copy.join(".git")).map_err(unusable)?;
            remove(&self.index).and_then(|()| remove(&self.index.with_extension("lock"))).map_err(unusable)?;
            let mut command = git(&repository);
            command.env("GIT_INDEX_FILE", &self.index).env("GIT_WORK_TREE", &copy);
            command.args(["-c", "core.sparseCheckout=false", "-c", "submodule.recurse=false"]);
            output(command.args(["read-tree", "--reset", "-u", &commit]), self.cancel)?;

            let listing = output(git(&repository).args(["ls-tree", "-r", "-z", &commit]), self.cancel)?;
            for (kind, object, path) in tree_entries(&listing) {
                if kind == "commit" {
                    let submodule = self.submodule(repository.join(path), object)?;
                    repositories.are_all &= submodule.is_some();
                    pending.extend(submodule);
                } else if path.extension().is_some_and(|extension| extension == "wasm") {
                    binaries.push(copy.join(path));
                }
            }
            repositories.exported.push(repository);
        }
        // An artifact counts as stale if its sources are newer, and git writes files in the order of their names.
        for binary in binaries.iter().filter(|binary| real_path(binary).starts_with(&self.tree)) {
            _ = fs::File::options().write(true).open(binary).and_then(|file| file.set_modified(SystemTime::now()));
        }
        Ok(repositories)
    }

    /// `None` if the user has not checked it out, and so does not build with it.
    fn submodule(&self, repository: PathBuf, commit: &str) -> Result<Option<Revision>, BuildError> {
        if !repository.join(".git").exists() {
            return Ok(None);
        }
        if !run(git(&repository).args(["cat-file", "-e", commit]), self.cancel)?.status.success() {
            let folder = repository.display();
            return Err(failure(format!(
                "the submodule at {folder} lacks the commit {commit}; `git fetch` there gets it"
            )));
        }
        Ok(Some(Revision { repository, commit: commit.to_owned() }))
    }

    /// Returns the links that it made.
    fn link(&self, top: &Path, repositories: &[PathBuf]) -> Result<Vec<PathBuf>, BuildError> {
        let around = top.ancestors().skip(1).flat_map(entries_of);
        let mut originals: Vec<PathBuf> = around.map(|entry| entry.path()).collect();
        for repository in repositories {
            let lists: [(&[&str], &[&str]); 3] = [
                (&["--others", "--ignored", "--directory"], &[]),
                (&["--others"], &UNTRACKED_SETTINGS),
                // A revision from before irlens was set up is built with today's settings.
                (&["--cached"], &UNTRACKED_SETTINGS[..1]),
            ];
            for (options, patterns) in lists {
                let mut command = git(repository);
                command.args(["ls-files", "-z", "--exclude-standard"]).args(options).arg("--").args(patterns);
                let listing = output(&mut command, self.cancel)?;
                for name in listing.split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
                    let path: PathBuf = repository.join(path_of(name)).components().collect();
                    originals.extend(Some(folder_of(&path).to_owned()).filter(|folder| folder.ends_with(".cargo")));
                    originals.push(path);
                }
            }
        }
        Ok(originals.iter().filter_map(|original| self.link_one(original).ok()).collect())
    }

    /// Fails where the revision has something already, or lacks the folder.
    fn link_one(&self, original: &Path) -> io::Result<PathBuf> {
        let link = below(&self.tree, original);
        if dunce::canonicalize(folder_of(&link))? != folder_of(&link) {
            return Err(io::Error::other("its folder is a link, which could lead into the user's tree"));
        }
        symlink(original, &link).map(|()| link)
    }
}

fn moved(path: &Path, from: &Path, to: &Path) -> PathBuf {
    path.strip_prefix(from).map_or_else(|_| path.to_owned(), |rest| to.join(rest).components().collect())
}
