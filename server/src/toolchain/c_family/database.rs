//! `compile_commands.json`.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde::Deserialize;

use super::command_line::{self, Quoting};
use super::flags::{self, Allowed};
use super::{Language, msvc};
use crate::base::digest::Digest;
use crate::base::paths::{folder_of, in_real_folder};
use crate::inputs::{FileKind, Memo, Recorder};
use crate::toolchain::error::{BuildError, Unavailable};
use crate::toolchain::{Job, Relocation};

#[derive(Default)]
pub struct Databases {
    by_path: Memo<PathBuf, Database, BuildError>,
    /// A database describes this machine, so a checkout is built with that of its working tree.
    relocation: Option<Relocation>,
}

pub struct Database {
    entries: Vec<Entry>,
    /// For each file, the position of its first entry. For each folder, that of the first entry of each language
    /// below it.
    positions: HashMap<PathBuf, Vec<usize>>,
    pub digest_of_files: Digest,
    /// Whether any entry names a compiler or a target for WebAssembly.
    pub names_wasm: bool,
}

#[derive(Deserialize)]
pub struct Entry {
    pub file: PathBuf,
    pub directory: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

const FILE_NAME: &str = "compile_commands.json";

impl Databases {
    pub fn new(relocation: Option<Relocation>) -> Databases {
        Databases { relocation, ..Databases::default() }
    }

    /// The database for a source file.
    pub fn find(&self, source: &Path, job: &Job) -> Result<Option<Arc<Database>>, BuildError> {
        let Some(path) = self.locate(source, job) else { return Ok(None) };
        let database = job.memoized(&self.by_path, &path, |job| {
            self.read(&path, job.inputs).map_err(|error| {
                let message = format!("cannot read {}: {error}", path.display());
                Unavailable::new("error in compile_commands.json", message).into()
            })
        });
        database.map(Some)
    }

    pub fn locate(&self, source: &Path, job: &Job) -> Option<PathBuf> {
        let original =
            |path: &Path| self.relocation.as_ref().map_or_else(|| path.to_owned(), |moved| moved.to_original(path));
        if let Some(configured) = job.config.clang.compile_commands.as_deref().map(original) {
            let is_folder = job.inputs.kind(&configured) == FileKind::Folder;
            return Some(if is_folder { configured.join(FILE_NAME) } else { configured });
        }
        for folder in folder_of(&original(source)).ancestors() {
            for path in [folder.join(FILE_NAME), folder.join("build").join(FILE_NAME)] {
                if job.inputs.kind(&path) == FileKind::File {
                    return Some(path);
                }
            }
        }
        None
    }

    fn read(&self, path: &Path, recorder: &Recorder) -> io::Result<Database> {
        let text = io::read_to_string(&recorder.content(path)?[..])?;
        let mut entries = parse(&text, folder_of(&recorder.real_path(path)))?;
        if let Some(relocation) = &self.relocation {
            for entry in &mut entries {
                entry.file = relocation.to_copy(&entry.file);
            }
        }
        Ok(Database::new(entries))
    }
}

impl Database {
    fn new(entries: Vec<Entry>) -> Database {
        let mut positions: HashMap<PathBuf, Vec<usize>> = HashMap::new();
        for (position, entry) in entries.iter().enumerate() {
            let language = Language::of_source(&entry.file);
            for path in entry.file.ancestors() {
                let known = positions.entry(path.to_owned()).or_default();
                if known.iter().any(|&earlier| Language::of_source(&entries[earlier].file) == language) {
                    break;
                }
                known.push(position);
            }
        }
        let digest_of_files = Digest::of_value(&Vec::from_iter(entries.iter().map(|entry| &entry.file)));
        let names_wasm = entries.iter().any(Entry::names_wasm);
        Database { entries, positions, digest_of_files, names_wasm }
    }

    pub fn files(&self) -> Vec<PathBuf> {
        self.entries.iter().map(|entry| entry.file.clone()).collect()
    }

    pub fn lists(&self, source: &Path) -> bool {
        self.positions.contains_key(source)
    }

    /// The file's first entry. A file without one borrows from its nearest neighbour, of its own language if it can.
    pub fn entry_for(&self, source: &Path) -> Option<&Entry> {
        let nearest = source.ancestors().find_map(|path| self.positions.get(path)).map_or(&[0][..], Vec::as_slice);
        let entries: Vec<&Entry> = nearest.iter().filter_map(|&position| self.entries.get(position)).collect();
        let alike = entries.iter().find(|entry| Language::of_source(&entry.file) == Language::of_source(source));
        alike.or(entries.first()).copied()
    }
}

impl Entry {
    /// The words of the command, with those of its response files.
    pub fn words(&self, recorder: &Recorder) -> Vec<String> {
        let quoting = self.quoting();
        quoting.expand(self.own_words(quoting), &self.directory, recorder)
    }

    /// The flags that hold on every target.
    pub fn flags(&self, recorder: &Recorder) -> Allowed {
        let mut arguments = self.words(recorder);
        let compiler = command_line::compiler_name(&arguments);
        if command_line::has_msvc_flags(&arguments) {
            arguments = msvc::translate(&arguments);
        }
        let mut allowed = flags::allowed(&arguments, &self.directory, recorder);
        if compiler.contains("++") {
            allowed.language.get_or_insert(Language::Cpp);
        }
        allowed
    }

    /// Some generators write `cd FOLDER && cc ...`.
    fn follow_cd(&mut self) {
        if self.command.as_ref().is_some_and(|command| command.starts_with("cd "))
            && let [_, folder, and, rest @ ..] = &self.own_words(self.quoting())[..]
            && and == "&&"
        {
            self.directory.push(folder);
            self.arguments = Some(rest.to_vec());
        }
    }

    fn names_wasm(&self) -> bool {
        // Spares splitting every command of a large database.
        static HINT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)wasm|wasi|emcc|em\+\+").unwrap());
        let mut texts = self.command.iter().chain(self.arguments.iter().flatten());
        texts.any(|text| HINT.is_match(text)) && command_line::names_wasm(&self.own_words(self.quoting()))
    }

    fn quoting(&self) -> Quoting {
        Quoting::of(&self.own_words(Quoting::Windows))
    }

    fn own_words(&self, quoting: Quoting) -> Vec<String> {
        self.arguments.clone().unwrap_or_else(|| quoting.split(self.command.as_deref().unwrap_or_default()))
    }
}

/// The entries of C and C++, with absolute paths. `folder` is the database's own.
fn parse(text: &str, folder: &Path) -> serde_json::Result<Vec<Entry>> {
    let mut entries: Vec<Entry> = serde_json::from_str(&as_array(text))?;
    entries.retain(|entry| Language::of_source(&entry.file).is_some());
    for entry in &mut entries {
        entry.directory = folder.join(&entry.directory);
        entry.file = in_real_folder(&entry.directory.join(&entry.file));
        entry.follow_cd();
    }
    Ok(entries)
}

/// Clang's `-MJ` ends each entry with a comma. People join such entries, with or without brackets around them.
fn as_array(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').trim_end();
    if text.trim_start().starts_with('{') {
        return format!("[{}]", text.trim_end_matches(','));
    }
    match text.strip_suffix(']') {
        Some(entries) => format!("{}]", entries.trim_end().trim_end_matches(',')),
        None => text.to_owned(),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;
    use crate::base::paths::real_path;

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
            {"directory": ".", "file": "d.c", "command": "cd build && cc @inner.rsp -c ../d.c"},
            {"directory": "build", "file": "c.c", "command": "cc @outer.rsp @circle.rsp @absent.rsp"}
        ]"#;
        let database = Database::new(parse(text, &root).unwrap());
        let check = |file: &str, expected: &[&str]| {
            let entry = database.entry_for(&root.join(file)).unwrap();
            assert_eq!(Recorder::unrecorded(|recorder| entry.flags(recorder)).flags, expected, "{file}");
        };
        check("a.c", &["-DA=\"x\"", &format!("-I{}", root.display())]);
        check("d.c", &["-DINNER=a b"]);
        check("lib/b.cc", &["-DB C"]);
        check("lib/unlisted.h", &["-DB C"]);
        check("build/c.c", &["-DOUTER", "-DINNER=a b"]);
    }
}
