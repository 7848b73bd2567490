//! The files of a crate, from its `mod` declarations.
//!
//! This scans rather than parses, so that it works on text that is half typed and sees into macros
//! such as `cfg_if!`. It ignores `cfg`, and so may name a file that the compiler will not read.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, iter};

use regex::Regex;

use crate::base::overlay::Overlay;
use crate::base::paths::{folder_of, in_real_folder};

struct Module {
    file: PathBuf,
    /// Where its `mod` declarations are looked for.
    folder: PathBuf,
}

/// How many folders above a lone file are searched for a file that declares it.
const LONE_ROOT_LEVELS: usize = 3;

/// The root and then its modules, breadth first. Files are read only as far as the caller goes.
pub fn files_of(root: &Path, overlay: &Overlay) -> impl Iterator<Item = PathBuf> {
    let mut seen = HashSet::from([root.to_owned()]);
    let mut found = VecDeque::from([root.to_owned()]);
    let mut unread = VecDeque::from([Module::owning_its_folder(root.to_owned())]);
    iter::from_fn(move || {
        while found.is_empty() {
            for child in unread.pop_front()?.children(overlay) {
                if seen.insert(child.file.clone()) {
                    found.push_back(child.file.clone());
                    unread.push_back(child);
                }
            }
        }
        found.pop_front()
    })
}

/// The outermost nearby file that has `source` among its modules, or else `source` itself.
pub fn lone_root(source: &Path, overlay: &Overlay) -> PathBuf {
    let folders = folder_of(source).ancestors().take(LONE_ROOT_LEVELS);
    let mut files: Vec<PathBuf> =
        folders.flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "rs"));
    files.sort();
    let crates = files.iter().map(|file| files_of(file, overlay).collect::<Vec<_>>());
    let largest = crates.filter(|files| files.iter().any(|file| file == source)).max_by_key(Vec::len);
    largest.map_or_else(|| source.to_owned(), |mut files| files.swap_remove(0))
}

impl Module {
    fn owning_its_folder(file: PathBuf) -> Module {
        Module { folder: folder_of(&file).to_owned(), file }
    }

    fn children(&self, overlay: &Overlay) -> Vec<Module> {
        static MENTION: LazyLock<Regex> = LazyLock::new(|| {
            let module = r"(?-u:\b)mod[ \t\r\n]+(?:r#)?(?<name>[0-9A-Za-z_]+)[ \t\r\n]*(?<end>[;{])";
            let path = r#"(?:path[ \t]*=|include!\()[ \t\r\n]*"(?<path>[^"\n]+\.rs)""#;
            Regex::new(&format!("{module}|{path}")).unwrap()
        });
        let text = overlay.text(&self.file);
        let mut folders = vec![self.folder.clone()];
        let mut children = Vec::new();
        // Not part of the pattern, which is many times as fast while it starts with one of a few words.
        let is_in_comment =
            |at: usize| text[..at].rsplit('\n').next().is_some_and(|line| line.trim_start().starts_with("//"));
        for mention in MENTION.captures_iter(&text).filter(|mention| !is_in_comment(mention.get_match().start())) {
            if let Some(path) = mention.name("path") {
                let bases = iter::once(folder_of(&self.file)).chain(folders[1..].iter().map(PathBuf::as_path));
                children.extend(bases.map(|base| Module::owning_its_folder(in_real_folder(&base.join(path.as_str())))));
            } else if let Some(name) = mention.name("name") {
                // Braces are not matched, so any inline module seen so far may be the enclosing one.
                let below: Vec<PathBuf> = folders.iter().map(|folder| folder.join(name.as_str())).collect();
                if &mention["end"] == "{" {
                    folders.extend(below.into_iter().filter(|folder| folder.is_dir()));
                    continue;
                }
                for folder in below {
                    let files = [folder.with_extension("rs"), folder.join("mod.rs")];
                    let file = files.into_iter().find(|file| overlay.has_file(file));
                    children.extend(file.map(|file| Module { file: in_real_folder(&file), folder }));
                }
            }
        }
        children.retain(|child| overlay.has_file(&child.file));
        children
    }
}

#[cfg(test)]
mod tests {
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
            assert_eq!(lone_root(&path(name), &Overlay::default()), path(expected), "{name}");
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
