//! The files whose arrival on the search path would change what a compile reads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::flags;
use super::invocation::Invocation;
use crate::base::paths::folder_of;
use crate::inputs::Recorder;
use crate::language::{Directive, Driver, looks_like_file_name};

impl Invocation {
    /// All that could hide one of the user's files that were `read`, or be a header that those look for.
    /// `missing` are the names of the headers that were not found.
    pub fn rivals_of(&self, read: &[&Path], missing: &[PathBuf], recorder: &Recorder) -> BTreeSet<PathBuf> {
        let mut searched = BTreeSet::from([folder_of(&self.root).to_owned()]);
        for group in self.flag_groups() {
            searched.extend(flags::include_folders(group.flags, group.folder, recorder));
        }
        let mut rivals = BTreeSet::new();
        let mut names = BTreeSet::new();
        // A macro may have spelled these, so it is not known which file asked for them.
        let mut from_anywhere = BTreeSet::from_iter(missing.iter().cloned().chain(self.names_in_flags()));
        for file in read {
            for folder in &searched {
                names.extend(file.strip_prefix(folder).ok().map(Path::to_owned));
            }
            for directive in recorder.directives(file, Driver::Clang).iter() {
                match directive {
                    Directive::Include(name) => {
                        rivals.insert(folder_of(file).join(name));
                        names.insert(PathBuf::from(name));
                    }
                    Directive::Probe(name) => _ = from_anywhere.insert(PathBuf::from(name)),
                    _ => {}
                }
            }
        }
        for folder in &searched {
            rivals.extend(names.iter().chain(&from_anywhere).map(|name| folder.join(name)));
        }
        for folder in BTreeSet::from_iter(read.iter().map(|file| folder_of(file))) {
            rivals.extend(from_anywhere.iter().map(|name| folder.join(name)));
        }
        rivals
    }

    /// As in `-DCONFIG="config.h"`.
    fn names_in_flags(&self) -> Vec<PathBuf> {
        let mut names = Vec::new();
        for flag in &self.all_flags() {
            if let Some((_, value)) = flag.split_once('=')
                && let Some(name) = value.strip_prefix(['"', '<']).and_then(|rest| rest.strip_suffix(['"', '>']))
                && looks_like_file_name(name)
            {
                names.push(PathBuf::from(name));
            }
        }
        names
    }
}
