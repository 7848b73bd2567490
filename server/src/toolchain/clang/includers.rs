//! Guessing, from `#include` lines alone, which files include a header.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

use regex::Regex;

use super::Language;
use super::database::{Database, shared_depth};
use crate::base::overlay::Overlay;
use crate::base::paths::{folder_of, repository_of};
use crate::toolchain::Job;
use crate::toolchain::error::BuildError;
use crate::toolchain::inputs::{Digest, is_foreign};

/// The names of the files that each file includes, kept until it changes.
#[derive(Default)]
pub struct IncludeScanner(Mutex<HashMap<PathBuf, (Digest, Names)>>);

type Names = Arc<[OsString]>;

/// Bounds the search where a header lies in a home folder or a huge repository.
const ENTRIES_VISITED: usize = 20_000;

const HEADER_EXTENSIONS: &[&str] = &["h", "hh", "hpp", "hxx", "h++", "inc", "inl", "ipp", "tcc", "tpp"];

impl IncludeScanner {
    /// The source files that seem to include a header, directly or not, likeliest first.
    pub fn candidates(
        &self,
        header: &Path,
        database: Option<&Database>,
        job: &Job,
    ) -> Result<Vec<PathBuf>, BuildError> {
        let entries = database.iter().flat_map(|database| &database.entries);
        let listed: HashSet<&Path> = entries.map(|entry| &*entry.file).collect();
        let mut files = nearby_files(header, job);
        files.extend(listed.iter().map(|&file| file.to_owned()));

        let mut includers: HashMap<OsString, Vec<&Path>> = HashMap::new();
        for file in &files {
            job.cancel.check()?;
            for name in self.names(file, job.overlay).iter() {
                includers.entry(name.clone()).or_default().push(file);
            }
        }
        let mut reached = vec![(header, 0)];
        let mut next = 0;
        while let Some(&(file, distance)) = reached.get(next) {
            let found = file.file_name().and_then(|name| includers.remove(name));
            reached.extend(found.into_iter().flatten().map(|includer| (includer, distance + 1)));
            next += 1;
        }
        reached.retain(|(file, _)| Language::of_source(file).is_some());
        reached.sort_by_key(|&(file, distance)| {
            let is_twin = file.file_stem() == header.file_stem();
            (Reverse((listed.contains(file), is_twin, shared_depth(file, header))), distance)
        });
        let mut seen = HashSet::new();
        Ok(reached.into_iter().filter(|(file, _)| seen.insert(*file)).map(|(file, _)| file.to_owned()).collect())
    }

    fn names(&self, file: &Path, overlay: &Overlay) -> Names {
        static INCLUDE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"#[ \t]*include[ \t]*["<]([^">\n]+)"#).unwrap());
        let digest = match overlay.get_real(file) {
            Some(text) => Digest::of(text.as_bytes()),
            None => Digest::of_file(file),
        };
        if let Some((_, names)) = self.0.lock().unwrap().get(file).filter(|(known, _)| *known == digest) {
            return names.clone();
        }
        let text = overlay.text(file);
        let spelled = INCLUDE.captures_iter(&text);
        let names: Names = spelled.filter_map(|found| Some(Path::new(&found[1]).file_name()?.to_owned())).collect();
        self.0.lock().unwrap().insert(file.to_owned(), (digest, names.clone()));
        names
    }
}

/// The C and C++ files of the project around a header.
fn nearby_files(header: &Path, job: &Job) -> BTreeSet<PathBuf> {
    let folder = folder_of(header);
    let above_include = folder.ancestors().find(|folder| folder.ends_with("include")).and_then(Path::parent);
    let project = job.config.folder().or(repository_of(folder)).or(above_include);
    // The header's own folder comes first, so that the bound cannot cut it off.
    let mut walk = ignore::WalkBuilder::new(folder);
    if let Some(project) = project.filter(|project| *project != folder) {
        walk.add(project);
    }
    let entries = walk.filter_entry(|entry| !is_foreign(entry)).build().take(ENTRIES_VISITED);
    let on_disk = entries.flatten().map(ignore::DirEntry::into_path);
    let open = job.overlay.iter().map(|(path, _)| path).filter(|path| path.starts_with(project.unwrap_or(folder)));
    let is_header = |path: &Path| {
        path.extension().is_some_and(|found| HEADER_EXTENSIONS.iter().any(|e| found.eq_ignore_ascii_case(e)))
    };
    let files = on_disk.chain(open.map(Path::to_owned));
    files.filter(|path| Language::of_source(path).is_some() || is_header(path)).collect()
}
