//! Older versions of a project, from git. No command here writes to the user's working tree or index.

mod checkout;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

pub use checkout::{Checkout, Relocation};

use super::error::{BuildError, Unavailable};
use super::process;
use crate::base::cancel::Cancel;
use crate::base::paths::real_path;
use crate::inputs::{Aspect, Ignored, Names, Recorder, Walk};

/// A commit of a repository.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Revision {
    repository: PathBuf,
    commit: String,
}

/// A checkout may have to fetch large files.
const TIMEOUT: Duration = Duration::from_secs(600);

impl Revision {
    /// What a name such as `HEAD` means in the repository around a path.
    pub fn find(path: &Path, name: &str, cancel: &Cancel) -> Result<Self, BuildError> {
        let path = real_path(path);
        let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(&path);
        let top = run(git(folder).args(["rev-parse", "--show-toplevel"]), cancel)?;
        if !top.status.success() {
            return Err(failure(format!(
                "{} is in no git repository that can be read ({}). Compare two files or folders instead, as with `irlens diff OLD NEW`",
                folder.display(),
                said(&top)
            )));
        }
        let repository = real_path(&path_of(top.stdout.trim_ascii_end()));
        let resolve = |name: &str| {
            let found = run(git(folder).args(["rev-parse", "--verify", "--quiet", "--end-of-options", name]), cancel)?;
            let id = String::from_utf8_lossy(found.stdout.trim_ascii_end()).into_owned();
            Ok::<_, BuildError>((found.status.success() && !id.starts_with('^')).then_some(id))
        };
        // In two steps, since a name such as `:/fix` would take the suffix for a part of its pattern.
        if let Some(object) = resolve(name)?
            && let Some(commit) = resolve(&format!("{object}^{{commit}}"))?
        {
            return Ok(Self { repository, commit });
        }
        let cause = match resolve("HEAD")? {
            None => "has no commits yet; make one to compare with",
            Some(_) => "has no such commit; check the name, or in a shallow clone fetch it",
        };
        Err(failure(format!("unknown revision `{name}`: the repository at {} {cause}", repository.display())))
    }

    /// Records all that can give a name another meaning in a folder, or put the folder into a repository.
    pub fn record_references(folder: &Path, recorder: &Recorder, cancel: &Cancel) {
        for above in folder.ancestors() {
            recorder.observe(&above.join(".git/HEAD"), Aspect::Content);
        }
        // A linked working tree has its own HEAD, and shares the branches.
        let listed = output(git(folder).args(["rev-parse", "--git-dir", "--git-common-dir"]), cancel);
        let walk = Walk { names: Names::Visible, ignored: Ignored::Taken, max_entries: usize::MAX };
        for line in listed.unwrap_or_default().split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
            let store = real_path(&folder.join(path_of(line)));
            let names = ["HEAD", "FETCH_HEAD", "MERGE_HEAD", "ORIG_HEAD", "config", "packed-refs", "shallow"];
            let mut files = names.map(|name| store.join(name)).to_vec();
            for name in ["refs", "reftable"] {
                files.extend(walk.below(&store.join(name), recorder).files);
            }
            for file in files {
                recorder.observe(&file, Aspect::Content);
            }
        }
    }

    /// The real path of its working tree.
    pub fn repository(&self) -> &Path {
        &self.repository
    }

    /// A file's content as a checkout would have it, or `None` if the commit does not have it.
    pub fn read(&self, file: &Path, cancel: &Cancel) -> Result<Option<Vec<u8>>, BuildError> {
        let file = real_path(file);
        let Ok(relative) = file.strip_prefix(&self.repository) else { return Ok(None) };
        let mut list = git(&self.repository);
        let entry =
            output(list.args(["--literal-pathspecs", "ls-tree", "-z", &self.commit, "--"]).arg(relative), cancel)?;
        let Some((_, object, _)) = tree_entries(&entry).find(|&(kind, ..)| kind == "blob") else { return Ok(None) };
        // A filter such as git LFS stores something else than the file. The commit's own attributes name the filter;
        // a git older than 2.41 takes those of the working tree.
        let mut read = git(&self.repository);
        read.env("GIT_ATTR_SOURCE", &self.commit).args(["cat-file", "--filters", "--path"]).arg(git_path(relative));
        output(read.arg(object), cancel).map(Some)
    }
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // A hook of git's that runs irlens has these set for its own repository.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"] {
        command.env_remove(variable);
    }
    command.current_dir(folder).env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0");
    // Each of these would start a program of the user's, or write to the repository.
    for setting in ["core.fsmonitor=false", "core.hooksPath=/dev/null", "core.splitIndex=false"] {
        command.args(["-c", setting]);
    }
    command
}

fn run(command: &mut Command, cancel: &Cancel) -> Result<Output, BuildError> {
    let start = Instant::now();
    let result = process::run(command, TIMEOUT, cancel);
    tracing::debug!("{}", process::account(command, start.elapsed(), &result));
    result.map_err(|error| match error {
        BuildError::TimedOut(_) => failure(format!("git was stopped after {} s", TIMEOUT.as_secs())),
        other => other,
    })
}

/// The output of a command that must succeed.
fn output(command: &mut Command, cancel: &Cancel) -> Result<Vec<u8>, BuildError> {
    let output = run(command, cancel)?;
    if output.status.success() { Ok(output.stdout) } else { Err(failure(format!("git failed: {}", said(&output)))) }
}

fn said(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    text.lines().next().unwrap_or_default().trim_start_matches("fatal: ").to_owned()
}

fn failure(message: String) -> BuildError {
    Unavailable::new("no such revision", message).into()
}

/// The type, the object and the path of each entry that `ls-tree -z` lists.
fn tree_entries(listing: &[u8]) -> impl Iterator<Item = (&str, &str, PathBuf)> {
    listing.split(|&byte| byte == 0).filter_map(|entry| {
        let tab = entry.iter().position(|&byte| byte == b'\t')?;
        let mut fields = str::from_utf8(&entry[..tab]).ok()?.split(' ').skip(1);
        Some((fields.next()?, fields.next()?, path_of(&entry[tab + 1..])))
    })
}

/// Git separates folders by slashes on Windows too.
fn git_path(relative: &Path) -> OsString {
    Vec::from_iter(relative).join(OsStr::new("/"))
}

fn path_of(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return OsStr::new(&*String::from_utf8_lossy(bytes)).into();
}
