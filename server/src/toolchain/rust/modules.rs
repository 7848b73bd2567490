//! The files of a crate, as far as its `mod` declarations show them.

use std::collections::{HashSet, VecDeque};
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::paths::{folder_of, in_real_folder};
use crate::inputs::{FileKind, Memo, Names, Recorder};
use crate::language::{Directive, Driver};

/// What has been found for each crate root.
#[derive(Default)]
pub struct Modules(Memo<PathBuf, HashSet<PathBuf>, Infallible>);

struct Module {
    file: PathBuf,
    /// Where its `mod` declarations are looked for.
    folder: PathBuf,
}

/// How many folders above a lone file are searched for a file that declares it.
const LONE_ROOT_LEVELS: usize = 3;

impl Modules {
    /// The root and all its modules.
    pub fn files_of(&self, root: &Path, recorder: &Recorder) -> Arc<HashSet<PathBuf>> {
        let Ok(files) = self.0.get(&root.to_owned(), recorder, |recorder| {
            let mut files = HashSet::from([root.to_owned()]);
            let mut unread = VecDeque::from([Module::owning_its_folder(root.to_owned())]);
            while let Some(module) = unread.pop_front() {
                for child in module.children(recorder) {
                    if files.insert(child.file.clone()) {
                        unread.push_back(child);
                    }
                }
            }
            Ok(files)
        });
        files
    }

    /// The outermost nearby file that has `source` among its modules, or else `source` itself.
    pub fn lone_root(&self, source: &Path, recorder: &Recorder) -> PathBuf {
        let mut candidates = Vec::new();
        for folder in folder_of(source).ancestors().take(LONE_ROOT_LEVELS) {
            candidates.extend(recorder.children(folder, Names::RustFiles).iter().map(|child| child.path.clone()));
        }
        candidates.sort();
        let (mut root, mut most_files) = (source.to_owned(), 0);
        for candidate in candidates {
            let files = self.files_of(&candidate, recorder);
            if files.contains(source) && files.len() >= most_files {
                (root, most_files) = (candidate, files.len());
            }
        }
        root
    }
}

impl Module {
    fn owning_its_folder(file: PathBuf) -> Module {
        Module { folder: folder_of(&file).to_owned(), file }
    }

    fn children(&self, recorder: &Recorder) -> Vec<Module> {
        // Braces are not matched, so any inline module seen so far may be the enclosing one.
        let mut inline_folders: Vec<PathBuf> = Vec::new();
        let mut children = Vec::new();
        for directive in recorder.directives(&self.file, Driver::Cargo).iter() {
            let below = |own: &Path, name: &str| -> Vec<PathBuf> {
                let folders = [own].into_iter().chain(inline_folders.iter().map(PathBuf::as_path));
                folders.map(|folder| folder.join(name)).collect()
            };
            match directive {
                Directive::ModuleFile(path) => {
                    for file in below(folder_of(&self.file), path) {
                        if recorder.kind(&file).is_file() {
                            children.push(Module::owning_its_folder(in_real_folder(&file)));
                        }
                    }
                }
                Directive::InlineModule(name) => {
                    let mut folders = below(&self.folder, name);
                    folders.retain(|folder| recorder.kind(folder) == FileKind::Folder);
                    inline_folders.extend(folders);
                }
                Directive::Module(name) => {
                    for folder in below(&self.folder, name) {
                        let files = [folder.with_extension("rs"), folder.join("mod.rs")];
                        if let Some(file) = files.iter().find(|file| recorder.kind(file).is_file()) {
                            children.push(Module { file: in_real_folder(file), folder });
                        }
                    }
                }
                Directive::Include(_) | Directive::Probe(_) => {}
            }
        }
        children
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::base::paths::real_path;

    /// The first file is the root, and all but `stray.rs` belong to it.
    fn check(files: &[(&str, &str)]) {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| real_path(folder.path()).join("a/b").join(name);
        for (name, text) in files {
            fs::create_dir_all(folder_of(&path(*name))).unwrap();
            fs::write(path(name), text).unwrap();
        }
        for (name, _) in files {
            let expected = if *name == "stray.rs" { name } else { files[0].0 };
            let root = Recorder::unrecorded(|recorder| Modules::default().lone_root(&path(name), recorder));
            assert_eq!(root, path(expected), "{name}");
        }
    }

    #[test]
    fn modules_lead_back_to_their_root() {
        check(&[("main.rs", "mod a; fn broken( {"), ("a.rs", "pub mod r#b;"), ("a/b/mod.rs", "")]);
        check(&[("lib.rs", "mod a { mod b; }\n// mod stray;"), ("a/b.rs", ""), ("stray.rs", "")]);
        check(&[("lib.rs", "#[path = \"x/y.rs\"] mod a;"), ("x/y.rs", "mod z;"), ("x/z.rs", "")]);
        check(&[("lib.rs", "include!(\"lib.rs\"); include!(\"part.rs\");"), ("part.rs", "")]);
    }
}
