//! The instances that `irlens.toml` asks for.
//!
//! They come from a standalone build of a text with a little more code in it, which takes their addresses. That text
//! is handed to the compiler as if it were an unsaved buffer, and none of its lines has moved.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use super::entry::Entry;
use super::{ExtraBuilds, ExtraWork};
use crate::analysis::source::builds::Measurements;
use crate::analysis::source::measurement::Measurement;
use crate::analysis::source::text::SourceText;
use crate::base::paths::{folder_of, real_path};
use crate::base::text::Text;
use crate::config::{Config, InstanceEntry};
use crate::inputs::{Checker, Ignored, Memo, Names, Recorder, Walk};
use crate::language::Driver;
use crate::toolchain::{BuildError, Failure, Variant};

/// The code for one entry, and where it goes.
struct Insertion<'a> {
    entry: &'a InstanceEntry,
    /// A real path.
    file: PathBuf,
    offset: usize,
    code: String,
    /// The entry may be meant for another file, so an error says nothing about it.
    is_guess: bool,
}

/// A search for the files below a folder that define a generic of some name.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Search {
    folder: PathBuf,
    driver: Driver,
    name: String,
}

const WALK: Walk = Walk { names: Names::Sources, ignored: Ignored::LeftOut, max_entries: 20_000 };

impl ExtraWork<'_> {
    pub(super) fn requested(&self, file: &Path) -> Result<ExtraBuilds, BuildError> {
        let config = Config::of_folder(folder_of(file), self.recorder)?;
        let mut insertions = Vec::new();
        for (number, entry) in config.instance_entries(self.unit.driver()).iter().enumerate() {
            insertions.extend(self.insertions_for(entry, number, file, &config));
        }
        let mut builds = ExtraBuilds::default();
        let mut measured = self.measure_with(&insertions);
        if let Err(BuildError::Failed(of_all)) = &measured {
            // No entry is to blame if it fails without them.
            self.measure(self.unit, Variant::Standalone)?;
            // An error may lie deep inside a template, so only a compile for each entry tells whose it is.
            let (is_alone, mut good) = (insertions.len() == 1, Vec::new());
            for insertion in insertions {
                let tried = if is_alone {
                    Err(of_all.clone().into())
                } else {
                    self.measure_with(std::slice::from_ref(&insertion))
                };
                match tried {
                    Ok(_) => good.push(insertion),
                    Err(BuildError::Failed(_)) if insertion.is_guess => {}
                    Err(BuildError::Failed(failure)) => {
                        builds.bad_entries.push(bad_entry(insertion.entry, &failure, &config))
                    }
                    Err(error) => return Err(error),
                }
            }
            builds.bad_entries.dedup();
            measured = self.measure_with(&good);
        }
        builds.measurements.extend(measured?.map(|measurement| Measurements::only(Arc::new(measurement))));
        Ok(builds)
    }

    /// Empty if the entry is for another file.
    fn insertions_for<'a>(
        &self,
        entry: &'a InstanceEntry,
        number: usize,
        file: &Path,
        config: &Config,
    ) -> Vec<Insertion<'a>> {
        let (parsed, root) = (Entry::parse(&entry.text), real_path(self.unit.root()));
        let (Some(measured), Some(of_root)) = (self.real.files.get(file), self.real.files.get(&root)) else {
            return Vec::new();
        };
        let (source, end_of_root) = (&measured.source, of_root.source.text.as_str().len());
        let in_root = |code, is_guess| Insertion { entry, file: root.clone(), offset: end_of_root, code, is_guess };
        let crate_name = self.unit.crate_name();
        let modules = modules_leading_to(file, &root);

        // Several modules of one file may have a generic of that name.
        let mut in_bodies = Vec::new();
        for (function, outcome) in source.functions.iter().zip(&measured.outlined) {
            if !function.is_generic || !super::may_have_instances(outcome) {
                continue;
            }
            let Some(crate_name) = &crate_name else {
                let Some(code) = parsed.cpp_for(function, number) else { continue };
                return vec![in_root(cpp_item(&code), false)];
            };
            // Inside the generic's own body, all is visible that it can see itself. Only attributes must come first.
            let offset = function.body_start + 1;
            let Some(body) = source.text.as_str().get(offset..).map(str::trim_start) else { continue };
            if let Some(expression) = parsed.beside_rust(function, crate_name, &modules)
                && !body.starts_with("#!")
                && !body.starts_with("//!")
            {
                let code = rust_item(expression);
                in_bodies.push(Insertion { entry, file: file.to_owned(), offset, code, is_guess: false });
            }
        }
        if !in_bodies.is_empty() {
            return in_bodies;
        }

        // It may name a re-export or what a macro writes, or be mistyped. The compiler will know.
        let is_elsewhere = self.is_defined_elsewhere(parsed.last_name(), file, config);
        if is_elsewhere && !defines_generic(source, parsed.last_name()) {
            return Vec::new();
        }
        let code = match &crate_name {
            Some(crate_name) => format!("\n{}\n", rust_item(&parsed.in_rust_root(crate_name))),
            None => cpp_item(&parsed.in_cpp(number)),
        };
        vec![in_root(code, is_elsewhere)]
    }

    fn is_defined_elsewhere(&self, name: &str, file: &Path, config: &Config) -> bool {
        static DEFINERS: LazyLock<Memo<Search, Vec<PathBuf>, Infallible>> = LazyLock::new(Memo::default);
        if self.real.files.iter().any(|(path, other)| path != file && defines_generic(&other.source, name)) {
            return true;
        }
        let Some(folder) = config.folder() else { return false };
        let search = Search { folder: folder.to_owned(), driver: self.unit.driver(), name: name.to_owned() };
        let Ok(definers) = DEFINERS.get(&search, self.recorder, |recorder| {
            let mut files = WALK.below(folder, recorder).files;
            files.retain(|path| {
                let text =
                    if Driver::of_file(path) == Some(search.driver) { recorder.source(path) } else { String::new() };
                text.contains(name)
                    && self.builder.outline(path, text.as_bytes()).is_some_and(|source| defines_generic(&source, name))
            });
            Ok(files.iter().map(|path| real_path(path)).collect())
        });
        definers.iter().any(|path| path != file)
    }

    /// `None` if there is nothing to insert.
    fn measure_with(&self, insertions: &[Insertion]) -> Result<Option<Measurement>, BuildError> {
        if insertions.is_empty() {
            return Ok(None);
        }
        let mut last_first = Vec::from_iter(insertions);
        last_first.sort_by_key(|insertion| Reverse(insertion.offset));
        let mut texts: BTreeMap<&Path, String> = BTreeMap::new();
        for Insertion { file, offset, code, .. } in last_first {
            let original = || self.real.files[file].source.text.as_str().to_owned();
            texts.entry(file).or_insert_with(original).insert_str(*offset, code);
        }
        let mut overlay = self.recorder.overlay().clone();
        for (&file, text) in &texts {
            overlay.insert(file.to_owned(), Arc::new(Text::new(text.clone())));
        }
        let made = Recorder::record(&Checker::new(overlay), |recorder| {
            let build = self.builder.toolchains()?.build(self.unit, Variant::Standalone, recorder, self.cancel)?;
            Measurement::of_build(&build, Some(self.unit), recorder, &self.builder.outlines)
        });
        // From here on it stands for the texts that the user has, and rests on what the real build does.
        let mut measurement = made.value?;
        measurement.inputs = Arc::clone(&self.real.inputs);
        for &file in texts.keys() {
            let original = &self.real.files[file].source;
            if let Some(measured) = measurement.files.get_mut(file)
                && measured.outlined.len() == original.functions.len()
            {
                measured.source = Arc::clone(original);
                let any_source =
                    measured.outcomes().flat_map(|outcome| &outcome.instances).find_map(|one| one.source.clone());
                measured
                    .add_compiled_sources(&any_source.map(|source| Arc::clone(&source.spellings)).unwrap_or_default());
            }
        }
        Ok(Some(measurement))
    }
}

/// The compiler's error, on the line of the entry.
fn bad_entry(entry: &InstanceEntry, failure: &Failure, config: &Config) -> Failure {
    let mut message = format!("cannot instantiate `{}`: {}", entry.text, failure.message);
    // This is what rustc says of an entry as the code action writes it, and the outer item is not the user's doing.
    if failure.message.contains("generic parameters from outer item") {
        message.push_str("; put your own type in the place of each parameter");
    }
    Failure { file: config.file.clone(), line: Some(entry.line), message }
}

/// Names are looked up in the module around it, and then in the root of the crate.
fn rust_item(expression: &str) -> String {
    let keeper = format!("#[used] static mut IRLENS_INSTANCE: *const () = ({expression}) as *const ();");
    format!("const _: () = {{ use crate::*; const _: () = {{ use self::*; {keeper} }}; }};")
}

/// A header with templates may be compiled as C too.
fn cpp_item(code: &str) -> String {
    format!("\n\n#ifdef __cplusplus\n{code}\n#endif\n")
}

fn defines_generic(source: &SourceText, name: &str) -> bool {
    source.functions.iter().any(|function| function.is_generic && function.name.split("::").any(|part| part == name))
}

/// As far as the path of a Rust file tells them.
fn modules_leading_to(file: &Path, root: &Path) -> Vec<String> {
    let Some(relative) = file.strip_prefix(folder_of(root)).ok().filter(|_| file != root) else { return Vec::new() };
    let parts = relative.with_extension("");
    parts.iter().filter(|part| *part != "mod").map(|part| part.to_string_lossy().into_owned()).collect()
}
