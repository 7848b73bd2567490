//! The right numbers: those of `irlens report`, run with an empty cache on a copy of the files.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use serde_json::Value;

use super::compilers::COMPILERS;
use super::world::{Files, Settings};
use crate::support::Project;

/// A function as a fresh report has it.
#[derive(Debug)]
pub struct Reported {
    pub path: String,
    pub name: String,
    /// Counted from 0, as in a lens.
    pub line: u64,
    pub state: String,
    /// Empty if the function has no numbers.
    pub counts: BTreeMap<String, u64>,
    /// The command that compiled the function's file, without the folder of the copy.
    pub command: String,
}

pub struct Oracle {
    variables: Vec<(String, String)>,
    /// The reports made so far, by the files that each was made from.
    reports: BTreeMap<Files, Rc<[Reported]>>,
}

impl Reported {
    pub fn did_not_build(&self) -> bool {
        self.state == "failed" || self.state == "unbuilt"
    }
}

impl Oracle {
    pub fn new(variables: Vec<(String, String)>) -> Self {
        Self { variables, reports: BTreeMap::new() }
    }

    pub fn report(&mut self, files: &Files, settings: &Settings) -> Rc<[Reported]> {
        // The command line has no editor's setting, so the compiler is named in the copy's `irlens.toml`.
        let compiler = if settings.uses_other_compiler { &COMPILERS.other } else { &COMPILERS.usual };
        let mut files = files.clone();
        files.insert("irlens.toml", with_compiler(&files["irlens.toml"], compiler));
        if !self.reports.contains_key(&files) {
            let report = self.fresh_report(&files);
            self.reports.insert(files.clone(), report.into());
        }
        Rc::clone(&self.reports[&files])
    }

    fn fresh_report(&self, files: &Files) -> Vec<Reported> {
        let mut copy = Project::new(&[]);
        copy.variables.clone_from(&self.variables);
        for (path, text) in files {
            copy.write(path, text);
        }
        let report = copy.run(&["report", "--format", "json"]).json();
        let copy_name = copy.root.parent().unwrap().file_name().unwrap().to_str().unwrap();

        let mut functions = Vec::new();
        for file in report["files"].as_array().unwrap() {
            for function in file["functions"].as_array().unwrap() {
                functions.push(Reported {
                    path: text_of(&file["path"]).replace('\\', "/"),
                    name: text_of(&function["name"]),
                    line: function["line"].as_u64().unwrap() - 1,
                    state: text_of(&function["state"]),
                    counts: serde_json::from_value(function["counts"].clone()).unwrap_or_default(),
                    command: file["build"]["command"].to_string().replace(copy_name, ""),
                });
            }
        }
        functions
    }
}

/// Adds `clang.path` to the text of an `irlens.toml`, if it has a table for clang.
pub fn with_compiler(settings: &str, compiler: &Path) -> String {
    settings.replace("[clang]\n", &format!("[clang]\npath = '{}'\n", compiler.display()))
}

fn text_of(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}
