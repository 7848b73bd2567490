//! The paths by which the compiler is led to the user's sources and headers.
//!
//! They differ from those of the user's own command: they are absolute, and may lead into a mirror or a checkout.
//! But `__FILE__` gives such a path, and code can depend on it, if only on its length. So each change is undone
//! by a `-fmacro-prefix-map`.

use std::path::{Path, PathBuf};

use crate::base::paths::{folder_of, real_path};
use crate::toolchain::Relocation;

#[derive(Default)]
pub struct SourcePaths<'a> {
    /// Stands for the root of the file system.
    mirror: Option<&'a Path>,
    relocation: Option<&'a Relocation>,
    /// Those among the user's flags.
    users_maps: Vec<PrefixMap>,
    /// Undo the making absolute of relative paths.
    relative_maps: Vec<PrefixMap>,
    checkout_maps: Vec<PrefixMap>,
}

#[derive(Clone)]
struct PrefixMap {
    old: String,
    new: String,
}

impl<'a> SourcePaths<'a> {
    pub fn new(mirror: Option<&'a Path>, relocation: Option<&'a Relocation>) -> SourcePaths<'a> {
        SourcePaths { mirror, relocation, ..SourcePaths::default() }
    }

    /// Adds a folder that relative paths start from.
    pub fn add_folder(&mut self, project: &Path) {
        self.relative_maps.insert(0, PrefixMap { old: text_of(&marked(project)), new: String::new() });
    }

    /// Adds the `OLD=NEW` of a command that runs in `project`.
    pub fn add_users_map(&mut self, project: &Path, map: &str) {
        let Some((old, new)) = map.split_once('=') else { return };
        if Path::new(old).is_relative() {
            self.relative_maps.push(PrefixMap { old: text_of(&marked(project)) + old, new: new.to_owned() });
        }
        self.users_maps.push(PrefixMap { old: old.to_owned(), new: new.to_owned() });
    }

    /// For a folder as a command that runs in `project` spells it.
    pub fn folder(&mut self, project: &Path, spelled: &Path) -> String {
        let folder = self.in_checkout(project, spelled).unwrap_or_else(|| marked(project).join(spelled));
        self.in_mirror(&text_of(&folder))
    }

    pub fn file(&mut self, project: &Path, spelled: &Path) -> String {
        let name = spelled.file_name().unwrap_or_default();
        let older = self.in_checkout(project, folder_of(spelled)).map(|folder| folder.join(name));
        let file = older.filter(|file| file.exists()).unwrap_or_else(|| marked(project).join(spelled));
        self.in_mirror(&text_of(&file))
    }

    /// For the file that is compiled. `spelled` is absent unless a command of the user's names it.
    pub fn root(&mut self, project: &Path, spelled: Option<&Path>, root: &Path) -> String {
        let original = self.relocation.map_or_else(|| root.to_owned(), |relocation| relocation.to_original(root));
        self.file(project, spelled.unwrap_or(&original))
    }

    /// Of the maps that fit a path, the compiler takes the last.
    pub fn macro_flags(&self) -> Vec<String> {
        let mut checkout_maps = self.checkout_maps.clone();
        checkout_maps.sort_by_key(|map| map.old.len());
        for map in &mut checkout_maps {
            if let Some(users) = self.users_maps.iter().rfind(|users| map.new.starts_with(&users.old)) {
                map.new = map.new.replacen(&users.old, &users.new, 1);
            }
        }
        let mut maps = [self.relative_maps.clone(), checkout_maps].concat();
        if let Some(mirror) = self.mirror {
            let absolute = self.users_maps.iter().filter(|map| Path::new(&map.old).is_absolute());
            let mut mirrored = vec![PrefixMap { old: text_of(mirror), new: String::new() }];
            for map in absolute.chain(&maps) {
                mirrored.push(PrefixMap { old: self.in_mirror(&map.old), new: map.new.clone() });
            }
            maps.extend(mirrored);
        }
        // The flag has no way to quote its separator.
        maps.retain(|map| !map.old.contains('=') && !map.new.contains('='));
        maps.iter().map(|map| format!("-fmacro-prefix-map={}={}", map.old, map.new)).collect()
    }

    /// The older version of a folder, if there is one.
    fn in_checkout(&mut self, project: &Path, spelled: &Path) -> Option<PathBuf> {
        let relocation = self.relocation?;
        // The checkout's build folder may be a link, from which `..` leads back to the working tree.
        let real = real_path(&project.join(spelled));
        let older = Some(relocation.to_copy(&real)).filter(|older| *older != real && older.exists())?;
        self.checkout_maps.push(PrefixMap { old: text_of(&older.join("")), new: text_of(&spelled.join("")) });
        Some(older)
    }

    /// Joins texts, since joining paths would lose the mark.
    fn in_mirror(&self, absolute: &str) -> String {
        self.mirror.map(text_of).unwrap_or_default() + absolute
    }
}

/// The project's folder, spelled as no source file's path is, so that `__FILE__` can be rid of exactly that.
pub fn marked(project: &Path) -> PathBuf {
    project.join(".").join("")
}

fn text_of(path: &Path) -> String {
    path.display().to_string()
}
