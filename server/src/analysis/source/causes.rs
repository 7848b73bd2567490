//! Says of each function that a build has no trace of why that is, and of each instance of a generic what made it.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::measurement::{MeasuredFile, Measurement};
use super::text::SourceText;
use crate::analysis::attribution::type_arguments;
use crate::base::paths::{folder_of, real_path};
use crate::language::{Branch, Driver, ModuleLine, Predicate, SourceFunction, conjunction};
use crate::model::{Cause, State};
use crate::toolchain::{Cfg, Unit};

/// The file of a Rust module that is configured out, or the folder of its submodules.
pub(super) struct LeftOutModule {
    path: PathBuf,
    condition: Arc<str>,
}

/// The outermost parts of a Rust text that are configured out, in its order.
struct ClosedGates(Vec<(Range<usize>, Arc<str>)>);

impl Measurement {
    pub(super) fn explain(&mut self, unit: &Unit, cfg: Option<&Cfg>) {
        for (path, file) in &mut self.files {
            file.name_maker(&unit.name_as_seen_from(path));
            if unit.driver() == Driver::Clang {
                file.explain_c_family();
            }
        }
        let Some(Cfg { options, files: read }) = cfg else { return };
        let root = real_path(unit.root());
        let mut closing_macros: HashMap<String, Arc<str>> = HashMap::new();
        for gating in read.iter().filter_map(|path| self.files.get(path)).flat_map(|file| &file.source.gates().macros) {
            if let Some(failing) = gating.predicate.failing_part(options) {
                closing_macros.insert(gating.name.clone(), condition_of(failing));
            }
        }
        for path in read {
            let Some(file) = self.files.get_mut(path) else { continue };
            let closed = ClosedGates::of(&file.source, options);
            file.explain_rust(&closed, options, unit.is_library());
            for module in &file.source.gates().modules {
                let own = || module.path.as_ref()?.predicate.as_ref()?.failing_part(options).map(condition_of);
                let of_macro = || module.macros.iter().find_map(|name| closing_macros.get(name).cloned());
                if let Some(condition) = closed.around(module.offset).or_else(of_macro).or_else(own) {
                    let left_out = |path| LeftOutModule { path, condition: Arc::clone(&condition) };
                    self.left_out_modules.extend(paths_of(module, path, &root).into_iter().map(left_out));
                }
            }
        }
        self.left_out_modules.sort_by(|a, b| a.path.cmp(&b.path));
        for (path, file) in self.files.iter_mut().filter(|(path, _)| !read.contains(*path)) {
            let cause = cause_of_unread(&self.left_out_modules, path);
            for outcome in file.outlined.iter_mut().filter(|outcome| outcome.state == State::NotEmitted) {
                outcome.cause = Some(cause.clone());
            }
        }
    }

    /// For a Rust file that a `mod` line leads to, and that the build did not read.
    pub(super) fn cause_of_unread(&self, path: &Path) -> Cause {
        cause_of_unread(&self.left_out_modules, path)
    }
}

impl MeasuredFile {
    fn name_maker(&mut self, maker: &str) {
        let made_by: Arc<[String]> = Arc::from([maker.to_owned()]);
        for (function, outcome) in self.source.functions.iter().zip(&mut self.outlined) {
            for instance in outcome.instances.iter_mut().filter(|_| function.is_generic) {
                instance.made_by = Arc::clone(&made_by);
            }
        }
        for instance in self.generated.iter_mut().flat_map(|function| &mut function.outcome.instances) {
            if type_arguments(&instance.name).is_some() {
                instance.made_by = Arc::clone(&made_by);
            }
        }
    }

    fn explain_rust(&mut self, closed: &ClosedGates, cfg: &[String], is_library: bool) {
        let has_tests = cfg.iter().any(|option| option == "test");
        for (function, outcome) in self.source.functions.iter().zip(&mut self.outlined) {
            let condition = closed.around(function.name_range.start);
            // A body that could be either of two namesakes is not that of the one which was never compiled.
            if condition.is_some() && matches!(outcome.state, State::Unbuilt { .. }) {
                outcome.state = State::NotEmitted;
            }
            if outcome.state != State::NotEmitted {
                continue;
            }
            let is_public = function.is_public || function.trait_name.is_some();
            outcome.cause = Some(if function.is_test && !has_tests {
                Cause::Test
            } else if condition.is_some() {
                Cause::ConfiguredOut { condition }
            } else if is_library && is_public && !function.is_generic {
                Cause::LeftToCallers
            } else {
                cause_if_compiled(function)
            });
        }
    }

    /// A function inside an `#if` gets no cause, since that takes another run of the preprocessor.
    fn explain_c_family(&mut self) {
        for (function, outcome) in self.source.functions.iter().zip(&mut self.outlined) {
            if outcome.state == State::NotEmitted && branches_around(function, &self.source).next().is_none() {
                outcome.cause = Some(cause_if_compiled(function));
            }
        }
    }
}

impl ClosedGates {
    fn of(source: &SourceText, cfg: &[String]) -> Self {
        let mut closed: Vec<(Range<usize>, Arc<str>)> = Vec::new();
        for gate in &source.gates().gates {
            let is_outermost = closed.last().is_none_or(|(last, _)| last.end <= gate.range.start);
            if is_outermost && let Some(failing) = gate.predicate.failing_part(cfg) {
                closed.push((gate.range.clone(), condition_of(failing)));
            }
        }
        Self(closed)
    }

    /// The condition that leaves a place out, if one does.
    fn around(&self, offset: usize) -> Option<Arc<str>> {
        let (range, condition) = self.0.get(self.0.partition_point(|(range, _)| range.end <= offset))?;
        range.contains(&offset).then(|| Arc::clone(condition))
    }
}

/// Why a C or C++ function would have no trace. `compiled_lines` are those that the preprocessor kept, in order.
pub(super) fn cause_by_lines(function: &SourceFunction, source: &SourceText, compiled_lines: &[u32]) -> Cause {
    let mut skipped = Vec::new();
    for branch in branches_around(function, source) {
        let [first, last] = [branch.range.start, branch.range.end].map(|offset| source.outline.line_of(offset));
        let next = compiled_lines.get(compiled_lines.partition_point(|&line| line <= first));
        if next.is_none_or(|&line| line >= last) {
            skipped.push(branch.condition.as_str());
        }
    }
    if skipped.is_empty() {
        return cause_if_compiled(function);
    }
    // A branch that is taken may hold nothing but one that is not. So only all of them together are known to fail.
    Cause::ConfiguredOut { condition: Some(format!("#if {}", conjunction(&skipped)).into()) }
}

fn cause_of_unread(modules: &[LeftOutModule], path: &Path) -> Cause {
    let innermost = modules.iter().rfind(|module| path.starts_with(&module.path));
    Cause::ConfiguredOut { condition: innermost.map(|module| Arc::clone(&module.condition)) }
}

fn cause_if_compiled(function: &SourceFunction) -> Cause {
    if function.is_generic { Cause::NoInstance } else { Cause::NoCalls }
}

fn branches_around<'a>(function: &'a SourceFunction, source: &'a SourceText) -> impl Iterator<Item = &'a Branch> {
    let before = source.branches().iter().take_while(|branch| branch.range.start <= function.name_range.start);
    before.filter(|branch| function.range.end <= branch.range.end)
}

fn condition_of(predicate: &Predicate) -> Arc<str> {
    format!("cfg({predicate})").into()
}

/// Where the files of a module lie. `file` declares it, and `root` is that of the crate.
fn paths_of(module: &ModuleLine, file: &Path, root: &Path) -> Vec<PathBuf> {
    let is_relative_to_file = module.path.is_some() && module.enclosing.is_empty();
    let owns_its_folder = file == root || file.ends_with("mod.rs");
    let mut folder =
        if owns_its_folder || is_relative_to_file { folder_of(file).to_owned() } else { file.with_extension("") };
    folder.extend(&module.enclosing);
    let Some(path) = &module.path else {
        return vec![folder.join(format!("{}.rs", module.name)), folder.join(&module.name)];
    };
    let named = real_path(&folder.join(&path.file));
    vec![if named.ends_with("mod.rs") { folder_of(&named).to_owned() } else { named }]
}
