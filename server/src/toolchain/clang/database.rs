//! `compile_commands.json`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::Deserialize;

use super::Language;
use super::flags::{self, Allowed};
use crate::base::overlay::Overlay;
use crate::base::paths::{folder_of, in_real_folder, real_path};
use crate::toolchain::error::Unavailable;
use crate::toolchain::inputs::{Digest, Input, Inputs};
use crate::toolchain::{Job, Relocation};

#[derive(Default)]
pub struct Databases {
    /// Those read so far, each until its file changes.
    known: Mutex<HashMap<PathBuf, (Digest, Arc<Database>)>>,
    /// A database describes this machine, so a checkout is built with that of its working tree.
    relocation: Option<Relocation>,
}

pub struct Database {
    pub entries: Vec<Entry>,
}

#[derive(Deserialize)]
pub struct Entry {
    pub file: PathBuf,
    directory: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

const FILE_NAME: &str = "compile_commands.json";

/// Response files may name each other in a circle.
const RESPONSE_FILE_DEPTH: usize = 8;

impl Databases {
    pub fn new(relocation: Option<Relocation>) -> Databases {
        Databases { relocation, ..Databases::default() }
    }

    /// The database for a source file. Every place that was looked at is added to `inputs`.
    pub fn find(&self, source: &Path, job: &Job, inputs: &mut Inputs) -> Result<Option<Arc<Database>>, Unavailable> {
        let unusable = |path: &Path, error: String| {
            Unavailable::new("error in compile_commands.json", format!("cannot read {}: {error}", path.display()))
        };
        let original =
            |path: &Path| self.relocation.as_ref().map_or_else(|| path.to_owned(), |moved| moved.to_original(path));
        let configured = job.config.clang.compile_commands.as_deref().map(original);
        let places = match &configured {
            Some(folder) if folder.is_dir() => vec![folder.join(FILE_NAME)],
            Some(file) => vec![file.clone()],
            None => (folder_of(&original(source)).ancestors())
                .flat_map(|folder| [folder.join(FILE_NAME), folder.join("build").join(FILE_NAME)])
                .collect(),
        };
        for path in places {
            let digest = Digest::of_file(&path);
            inputs.insert(Input::File(path.clone()), digest);
            if configured.is_none() && !path.is_file() {
                continue;
            }
            let mut known = self.known.lock().unwrap();
            if let Some((_, database)) = known.get(&path).filter(|(known, _)| *known == digest) {
                return Ok(Some(database.clone()));
            }
            let text = fs::read_to_string(&path).map_err(|error| unusable(&path, error.to_string()))?;
            let database = Database::parse(&text, folder_of(&real_path(&path)));
            let mut database = database.map_err(|error| unusable(&path, error.to_string()))?;
            if let Some(relocation) = &self.relocation {
                database.entries.iter_mut().for_each(|entry| entry.file = relocation.to_copy(&entry.file));
            }
            let database = Arc::new(database);
            known.insert(path, (digest, database.clone()));
            return Ok(Some(database));
        }
        Ok(None)
    }
}

impl Database {
    /// The file's first entry. A file without one borrows from its nearest neighbour.
    pub fn entry_for(&self, source: &Path) -> Option<&Entry> {
        let language = Language::of_source(source);
        self.entries.iter().find(|entry| entry.file == source).or_else(|| {
            self.entries
                .iter()
                .rev()
                .max_by_key(|entry| (shared_depth(&entry.file, source), Language::of_source(&entry.file) == language))
        })
    }

    fn parse(text: &str, folder: &Path) -> serde_json::Result<Database> {
        let mut entries: Vec<Entry> = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
        entries.retain(|entry| Language::of_source(&entry.file).is_some());
        for entry in &mut entries {
            entry.directory = folder.join(&entry.directory);
            entry.file = in_real_folder(&entry.directory.join(&entry.file));
        }
        Ok(Database { entries })
    }
}

impl Entry {
    /// The response files that were read are added to `inputs`.
    pub fn flags(&self, inputs: &mut Inputs) -> Allowed {
        let split = || self.command.as_deref().and_then(shlex::split);
        let arguments = self.arguments.clone().or_else(split).unwrap_or_default();
        let arguments = self.expand(arguments, RESPONSE_FILE_DEPTH, inputs);
        let mut allowed = flags::allowed(&arguments, &self.directory);
        let driver = arguments.first().and_then(|program| Path::new(program).file_name());
        if driver.is_some_and(|name| name.to_string_lossy().contains("++")) {
            allowed.language.get_or_insert(Language::Cpp);
        }
        allowed
    }

    fn expand(&self, arguments: Vec<String>, depth: usize, inputs: &mut Inputs) -> Vec<String> {
        let mut expanded = Vec::new();
        for argument in arguments {
            match argument.strip_prefix('@').filter(|_| depth > 0) {
                Some(name) => {
                    let (path, disk) = (self.directory.join(name), Overlay::default());
                    inputs.observe(Input::File(path.clone()), &disk);
                    let inner = shlex::split(&disk.text(&path).replace('\r', "")).unwrap_or_default();
                    expanded.extend(self.expand(inner, depth - 1, inputs));
                }
                None => expanded.push(argument),
            }
        }
        expanded
    }
}

/// How many leading components two paths have in common.
pub fn shared_depth(one: &Path, other: &Path) -> usize {
    one.components().zip(other.components()).take_while(|(a, b)| a == b).count()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn flags_come_from_commands_argument_lists_and_response_files() {
        let folder = tempfile::tempdir().unwrap();
        let root = real_path(folder.path());
        fs::create_dir(root.join("build")).unwrap();
        fs::write(root.join("build/outer.rsp"), "-DOUTER\r\n@inner.rsp").unwrap();
        fs::write(root.join("build/inner.rsp"), "'-DINNER=a b'").unwrap();
        fs::write(root.join("build/circle.rsp"), "@circle.rsp").unwrap();
        let text = r#"[
            {"directory": "build", "file": "../a.c", "command": "cc -DA=\\\"x\\\" -I.. -c ../a.c"},
            {"directory": "build", "file": "../a.c", "command": "cc -DSECOND"},
            {"directory": ".", "file": "lib/b.cc", "arguments": ["c++", "-D", "B C"], "output": "b.o"},
            {"directory": ".", "file": "lib/start.S", "command": "cc -DASSEMBLY"},
            {"directory": "build", "file": "c.c", "command": "cc @outer.rsp @circle.rsp @absent.rsp"}
        ]"#;
        let database = Database::parse(text, &root).unwrap();
        let check = |file: &str, expected: &[&str]| {
            let entry = database.entry_for(&root.join(file)).unwrap();
            assert_eq!(entry.flags(&mut Inputs::default()).flags, expected, "{file}");
        };
        check("a.c", &["-DA=\"x\"", &format!("-I{}", root.display())]);
        check("lib/b.cc", &["-DB C"]);
        check("lib/unlisted.h", &["-DB C"]);
        check("build/c.c", &["-DOUTER", "-DINNER=a b"]);
    }
}
