//! A `.wat` or `.wast` file, kept measured as it is edited.

#[cfg(test)]
mod panic_tests;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::binary::analyse_binary;
use super::wat_module::{FieldAnalysis, WatModule, error_at};
use crate::base::text::{Change, Text};
use crate::code::CodeKind;
use crate::code::FunctionName;
use crate::code::wasm::Program;
use crate::code::wasm::wat::{
    Content, Embedded, Fault, ModuleOutline, Outline, Reread, check_script, read_embedded, token_at,
};
use crate::model::{FileAnalysis, Function, Groups, Location, Matcher, Place, Problem, Side, State};

#[derive(Default)]
pub struct WatFile {
    outline: Outline,
    /// One for each of the outline's.
    modules: Vec<Module>,
    script_fault: Option<Fault>,
    analysis: Arc<FileAnalysis>,
}

enum Module {
    Fields(WatModule),
    /// A fault in its own syntax is the script's, and leaves it empty.
    Embedded(FileAnalysis),
}

impl WatFile {
    pub fn new(text: &str) -> Self {
        let mut file = Self::default();
        file.rebuild(text, Change::prefix(text.len()), Vec::new(), false);
        file
    }

    pub fn analysis(&self) -> &Arc<FileAnalysis> {
        &self.analysis
    }

    /// Gives what [`Self::new`] would, except that a broken function keeps its last numbers.
    pub fn update(&mut self, text: &Text, change: Change) {
        let old_keywords = self.outline.modules.iter().map(|module| change.follow(module.keyword)).collect();
        let reread = self.outline.update_within_function(text, change);
        let is_done = reread.as_ref().is_some_and(|reread| self.try_replace_function(reread, change));
        if !is_done {
            self.rebuild(text.as_str(), change, old_keywords, reread.is_some());
        }
    }

    /// A keystroke in a body: measures that function, and of the others only moves the places.
    /// Does nothing and gives `false` if more may have changed.
    fn try_replace_function(&mut self, reread: &Reread, change: Change) -> bool {
        if !reread.is_alone || self.script_fault.is_some() {
            return false;
        }
        let outline = &self.outline.modules[reread.module];
        let Content::Fields(fields) = &outline.content else { return false };
        let [Module::Fields(module), later_modules @ ..] = &mut self.modules[reread.module..] else { return false };
        let field = &fields[reread.field];
        let first = functions_before(&self.analysis, outline.range.start);
        let edited = functions_before(&self.analysis, field.range.start);

        let old_program = Arc::clone(&module.program);
        let Some(FieldAnalysis { function: Some(mut function), problem }) =
            module.replace_function(edited - first, field, reread, change)
        else {
            return false;
        };
        for later in later_modules {
            if let Module::Fields(later) = later {
                later.shift_from(0, change);
            }
        }

        let FileAnalysis { functions, problems, wasm_programs, .. } = Arc::make_mut(&mut self.analysis);
        replace_problem(problems, &function.name, field.range.start, problem, change);
        function.set_module(functions[edited].module());
        take_last_numbers(&mut function, &functions[edited]);
        functions[edited] = function;
        for later in &mut functions[edited + 1..] {
            later.shift(change);
        }
        move_to_program(&mut functions[first..][..module.context.functions.len()], &module.program);
        if let Some(program) = wasm_programs.iter_mut().find(|program| Arc::ptr_eq(program, &old_program)) {
            *program = Arc::clone(&module.program);
        }
        true
    }

    /// `old_keywords` says where those of the modules are now.
    fn rebuild(&mut self, text: &str, change: Change, old_keywords: Vec<usize>, within_function: bool) {
        if !within_function {
            self.outline = Outline::new(text);
        }

        let mut earlier: FxHashMap<usize, Module> = old_keywords.into_iter().zip(self.modules.drain(..)).collect();
        let mut same_declarations = within_function;
        for outline in &self.outline.modules {
            self.modules.push(match (&outline.content, earlier.remove(&outline.keyword)) {
                (Content::Fields(fields), Some(Module::Fields(old))) => {
                    let new = WatModule::new(text, fields, Some((&old, change)));
                    same_declarations &= Arc::ptr_eq(&old.context, &new.context);
                    Module::Fields(new)
                }
                (Content::Fields(fields), _) => Module::Fields(WatModule::new(text, fields, None)),
                (Content::Embedded, Some(old)) if within_function => old,
                (Content::Embedded, _) => Module::Embedded(analyse_embedded(&text[outline.range.clone()])),
            });
        }

        if !same_declarations || self.script_fault.is_some() {
            let contexts = self.modules.iter().map(|module| match module {
                Module::Fields(module) => Some(&*module.context),
                Module::Embedded(_) => None,
            });
            self.script_fault = check_script(text, self.outline.modules.iter().zip(contexts));
        }
        let mut analysis = self.collect(text);
        keep_last_numbers(&mut analysis.functions, &self.analysis.functions, change);
        self.analysis = Arc::new(analysis);
    }

    fn collect(&self, text: &str) -> FileAnalysis {
        let mut analysis = FileAnalysis { code: Some(CodeKind::Wasm), ..FileAnalysis::default() };
        analysis
            .problems
            .extend(self.script_fault.iter().map(|fault| error_at(text, fault.offset, fault.message.clone())));
        for (outline, module) in self.outline.modules.iter().zip(&self.modules) {
            let problems_before = analysis.problems.len();
            match module {
                Module::Fields(module) => module.add_to(&mut analysis, text, outline.keyword),
                Module::Embedded(embedded) => add_embedded(&mut analysis, embedded, outline, text),
            }
            // A field that lacks a parenthesis takes the module's, and has said so already.
            if !outline.closed && analysis.problems.len() == problems_before {
                analysis.problems.push(error_at(
                    text,
                    outline.keyword,
                    "missing `)`: this module is not closed".to_owned(),
                ));
            }
        }
        analysis
    }
}

/// How many functions have their name before an offset.
fn functions_before(analysis: &FileAnalysis, offset: usize) -> usize {
    analysis.functions.partition_point(|function| function.place.range().is_some_and(|name| name.start < offset))
}

/// Puts `new` in the place of the problem of the edited function, which starts at `start`, and moves the later problems.
fn replace_problem(
    problems: &mut Vec<Problem>,
    function: &FunctionName,
    start: usize,
    new: Option<Problem>,
    change: Change,
) {
    // Two functions may have equal names, but they never share the same copy of one.
    let is_own = |problem: &Problem| problem.function.as_ref().is_some_and(|name| Arc::ptr_eq(name, function.shared()));
    let is_later = |problem: &Problem| matches!(&problem.location, Location::Text(at) if at.start > start);
    let own = problems.iter().position(|problem| is_own(problem) || is_later(problem)).unwrap_or(problems.len());
    let first_later = own + usize::from(problems.get(own).is_some_and(is_own));
    for later in &mut problems[first_later..] {
        later.shift(change);
    }
    problems.splice(own..first_later, new);
}

fn analyse_embedded(text: &str) -> FileAnalysis {
    match read_embedded(text) {
        Ok(Embedded::Binary(bytes)) => analyse_binary(&bytes),
        Ok(Embedded::Quote(text)) if has_quoted_module(text.as_str()) => {
            FileAnalysis::unreadable("a `quote` module holds a module, not another `quote`".to_owned())
        }
        Ok(Embedded::Quote(text)) => Arc::unwrap_or_clone(WatFile::new(text.as_str()).analysis),
        Err(_) => FileAnalysis::default(),
    }
}

fn has_quoted_module(text: &str) -> bool {
    let mut embedded = Outline::new(text).modules.into_iter().filter(|module| module.content == Content::Embedded);
    embedded.any(|module| matches!(read_embedded(&text[module.range]), Ok(Embedded::Quote(_))))
}

fn add_embedded(analysis: &mut FileAnalysis, embedded: &FileAnalysis, outline: &ModuleOutline, text: &str) {
    let keyword = token_at(text, outline.keyword);
    for mut function in embedded.functions.iter().cloned() {
        function.set_module(analysis.modules + function.module());
        function.place = Place::Embedded(keyword.clone());
        analysis.functions.push(function);
    }
    let problems = embedded.problems.iter().cloned();
    analysis.problems.extend(problems.map(|problem| Problem { location: Location::Text(keyword.clone()), ..problem }));
    analysis.wasm_programs.extend_from_slice(&embedded.wasm_programs);
    analysis.modules += embedded.modules.max(1);
}

/// Gives each broken function the numbers of the one that it was before the change.
///
/// A name that the change has not touched is matched by its place. The rest are matched by name, and then,
/// since a name may be what is being typed, in order if that leaves none over.
fn keep_last_numbers(new: &mut [Function], old: &[Function], change: Change) {
    if new.iter().all(|function| *function.state() == State::Measured) {
        return;
    }
    let mut matcher = Matcher::new(old, new);
    matcher.pair_at(Groups::All, |side, _, function| match side {
        Side::Old => change.carry(function.place.range()?),
        Side::New => function.place.range().cloned(),
    });
    matcher.pair_by_identity(Groups::All, |function| (!function.name.is_unnamed()).then(|| function.module()));
    matcher.pair(Groups::Even, |_| Some(()));

    let partners = matcher.into_old_positions();
    for (function, partner) in new.iter_mut().zip(partners) {
        if let Some(position) = partner {
            take_last_numbers(function, &old[position]);
        }
    }
}

fn take_last_numbers(function: &mut Function, earlier: &Function) {
    if function.instances().is_empty() && matches!(function.place, Place::Name(_)) {
        let outcome = function.outcome_mut();
        outcome.instances = earlier.instances().to_vec();
        outcome.stale = !outcome.instances.is_empty();
    }
}

/// Points a module's bodies at its new version. A stale body stays in the version that it was last whole in.
fn move_to_program(functions: &mut [Function], program: &Arc<Program>) {
    for function in functions {
        let outcome = function.outcome_mut();
        if !outcome.stale {
            for instance in &mut outcome.instances {
                if let Some(body) = instance.body.wasm_mut() {
                    body.program = Arc::clone(program);
                }
            }
        }
    }
}
