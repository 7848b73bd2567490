//! Reads the stand-in's C: `#include "…"`, `#define`, `#ifdef`, `#ifndef`, and functions of one line each.
//!
//! A function's body is a list of `tick();` and of macros that expand to more of them. Any other word is an error.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::Options;
use super::object::Function;

pub struct Preprocessor<'a> {
    options: &'a Options,
    macros: HashMap<String, String>,
    pub files: Vec<PathBuf>,
    /// The headers that were not found, as they were spelled.
    pub missing: Vec<PathBuf>,
    pub functions: Vec<Function>,
    pub errors: Vec<String>,
}

impl<'a> Preprocessor<'a> {
    pub fn new(options: &'a Options) -> Self {
        let macros = options.macros.clone();
        Self { options, macros, files: Vec::new(), missing: Vec::new(), functions: Vec::new(), errors: Vec::new() }
    }

    pub fn read(&mut self, file: &Path) {
        // Every header has `#pragma once`.
        if self.files.iter().any(|known| known == file) {
            return;
        }
        self.files.push(file.to_owned());
        let copy = self.options.remapped.get(file).map_or(file, PathBuf::as_path);
        let Ok(text) = fs::read_to_string(copy) else {
            self.errors.push(format!("clang: error: no such file or directory: '{}'", file.display()));
            return;
        };

        let mut is_active = true;
        for (index, line) in text.lines().enumerate() {
            let (first_word, rest) = line.split_once(' ').unwrap_or((line, ""));
            match first_word {
                "#endif" => is_active = true,
                _ if !is_active => {}
                "#ifdef" => is_active = self.macros.contains_key(rest),
                "#ifndef" => is_active = !self.macros.contains_key(rest),
                "#define" => {
                    let (name, value) = rest.split_once(' ').unwrap_or((rest, ""));
                    self.macros.insert(name.to_owned(), value.to_owned());
                }
                "#include" => self.include(rest.trim_matches('"'), file, index + 1),
                _ => self.add_function(line, file, index + 1),
            }
        }
    }

    fn include(&mut self, name: &str, includer: &Path, line: usize) {
        let mut folders = vec![includer.parent().unwrap().to_owned()];
        folders.extend(self.options.include_folders.iter().cloned());
        for folder in folders {
            let header = folder.join(name);
            if header.is_file() || self.options.remapped.contains_key(&header) {
                return self.read(&header);
            }
        }
        self.missing.push(name.into());
        self.errors.push(format!("{}:{line}:10: fatal error: '{name}' file not found", includer.display()));
    }

    fn add_function(&mut self, text: &str, file: &Path, line: usize) {
        let Some((head, body)) = text.split_once("(void) {") else { return };
        match self.count_ticks(body.trim_end_matches('}')) {
            Ok(ticks) => self.functions.push(Function {
                name: head.rsplit(' ').next().unwrap().to_owned(),
                file: self.options.debug_path(file),
                line,
                ticks,
                is_static: head.starts_with("static "),
            }),
            Err(word) => {
                self.errors.push(format!("{}:{line}:1: error: use of undeclared identifier '{word}'", file.display()));
            }
        }
    }

    /// The error is the first unknown word.
    fn count_ticks(&self, code: &str) -> Result<usize, String> {
        let mut ticks = 0;
        for word in code.replace(';', " ").split_whitespace() {
            if word == "tick()" {
                ticks += 1;
            } else if let Some(expansion) = self.macros.get(word) {
                ticks += self.count_ticks(expansion)?;
            } else {
                return Err(word.to_owned());
            }
        }
        Ok(ticks)
    }
}
