//! One module of a text file, measured so that the next version of it can reuse all that still holds.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::base::panics::contain;
use crate::base::text::Change;
use crate::code::CodeKind;
use crate::code::wasm::wat::{
    Assembled, Balance, Context, Declaration, DeclaredFunction, Failure, Fault, Field, FieldKind, Reread, assemble,
    token_at,
};
use crate::code::wasm::{BodyList, MeasuredBody, ModuleBodies, Program};
use crate::model::{Definition, FileAnalysis, Function, Instance, Location, Outcome, Place, Problem};

pub struct WatModule {
    pub context: Arc<Context>,
    entries: Vec<Entry>,
    bodies: BodyList,
    pub program: Arc<Program>,
}

#[derive(Clone)]
struct Entry {
    field: Field,
    declaration: Arc<Declaration>,
    /// For a field that defines a function.
    result: Option<Assembly>,
}

type Assembly = Result<AssembledBody, Failure>;

#[derive(Clone)]
struct AssembledBody {
    /// Spares assembling the text again when only declarations change.
    code: Arc<Assembled>,
    measured: Arc<MeasuredBody>,
}

/// What one field adds to the analysis of its file.
pub struct FieldAnalysis {
    pub function: Option<Function>,
    pub problem: Option<Problem>,
}

impl WatModule {
    /// `earlier` is what stood in its place before the text changed.
    pub fn new(text: &str, fields: &[Field], earlier: Option<(&Self, Change)>) -> Self {
        let mut entries = entries_for(text, fields, earlier);
        let kept = earlier.map(|(module, _)| module).filter(|module| module.declares_the_same(&entries));
        let context = match kept {
            Some(module) => Arc::clone(&module.context),
            None => {
                let declarations: Vec<_> = entries.iter().map(|entry| Arc::clone(&entry.declaration)).collect();
                Arc::new(Context::new(&declarations))
            }
        };
        let mut due = Vec::new();
        let functions = entries.iter_mut().enumerate().filter(|(_, entry)| entry.declaration.defines_function);
        for ((position, entry), function) in functions.zip(&context.functions) {
            // With other declarations every body must be validated again.
            if kept.is_none() || entry.result.is_none() {
                due.push((position, entry, function));
            }
        }
        for_each(due, |(position, entry, function)| {
            entry.result = Some(entry.measure(text, position, &context, function));
        });
        let bodies = entries.iter().filter(|entry| entry.result.is_some()).map(Entry::body).collect();
        Self { program: program(&context, &bodies), context, entries, bodies }
    }

    /// Measures the one function that a change lies in, which is the module's `rank`th and now has `field`.
    /// Does nothing and gives `None` if its declaration has changed too.
    pub fn replace_function(
        &mut self,
        rank: usize,
        field: &Field,
        reread: &Reread,
        change: Change,
    ) -> Option<FieldAnalysis> {
        let (text, origin, position) = (&*reread.excerpt, reread.excerpt_start, reread.field);
        let in_excerpt = Field { range: field.range.start - origin..field.range.end - origin, ..*field };
        let declaration = Arc::new(Declaration::new(&text[in_excerpt.range.clone()], field));
        let is_same = declaration.defines_function && declaration.same_as(&self.entries[position].declaration);
        if !is_same || self.context.fatal.is_some() {
            return None;
        }
        let declared = &self.context.functions[rank];
        let mut entry = Entry { field: in_excerpt, declaration, result: None };
        entry.result = Some(entry.measure(text, position, &self.context, declared));
        self.bodies.set(rank, entry.body());
        self.program = program(&self.context, &self.bodies);

        let mut analysis = self.analyse_field(&entry, position, Some(declared), text);
        if let Some(function) = &mut analysis.function {
            function.shift(Change::prefix(origin));
        }
        if let Some(problem) = &mut analysis.problem {
            problem.shift(Change::prefix(origin));
        }
        self.entries[position] = Entry { field: field.clone(), ..entry };
        self.shift_from(position + 1, change);
        Some(analysis)
    }

    /// Moves the fields from a position on, all of which stand after the change.
    pub fn shift_from(&mut self, position: usize, change: Change) {
        for entry in &mut self.entries[position..] {
            entry.field.range = change.shift_range(&entry.field.range);
        }
    }

    /// `keyword` is where a fault of the module as a whole is shown.
    pub fn add_to(&self, analysis: &mut FileAnalysis, text: &str, keyword: usize) {
        analysis.problems.extend(self.context.fatal.clone().map(|message| error_at(text, keyword, message)));
        let mut declared = self.context.functions.iter();
        for (position, entry) in self.entries.iter().enumerate() {
            let declared = entry.result.as_ref().map(|_| declared.next().expect("the context has each function"));
            let FieldAnalysis { function, problem } = self.analyse_field(entry, position, declared, text);
            if let Some(mut function) = function {
                function.set_module(analysis.modules);
                analysis.functions.push(function);
            }
            analysis.problems.extend(problem);
        }
        analysis.modules += 1;
        analysis.wasm_programs.push(Arc::clone(&self.program));
    }

    fn analyse_field(
        &self,
        entry: &Entry,
        position: usize,
        declared: Option<&DeclaredFunction>,
        text: &str,
    ) -> FieldAnalysis {
        let range = &entry.field.range;
        let mut fault = self.context.fault(position, &entry.declaration).map(|(fault, _)| fault);
        let mut function = None;
        if let (Some(result), Some(declared)) = (&entry.result, declared) {
            if let Err(Failure::Own(own)) = result {
                fault = Some(own.clone());
            }
            let definition = Definition::Module { module: 0, index: declared.index, origin: None };
            let place = Place::Name(Change::prefix(range.start).shift_range(&entry.declaration.name_range));
            function =
                Some(Function::new(declared.name.clone(), definition, place, self.outcome(result, declared, range)));
        }
        // A fault in the parentheses that were added to close a field is that it lacks them.
        let is_inside = |fault: &Fault| fault.offset <= range.len();
        let fault = fault.clone().filter(is_inside).or_else(|| entry.structure_fault(text)).or(fault);
        let problem = fault.map(|fault| Problem {
            function: declared.map(|declared| Arc::clone(declared.name.shared())),
            ..error_at(text, (range.start + fault.offset).min(range.end), fault.message)
        });
        FieldAnalysis { function, problem }
    }

    /// `range` is that of the function's field.
    fn outcome(&self, result: &Assembly, declared: &DeclaredFunction, range: &Range<usize>) -> Outcome {
        let reason = match result {
            Ok(AssembledBody { measured, .. }) => {
                let body = self.program.body(0, declared.index, Arc::clone(measured));
                let instance =
                    Instance { text_range: Some(range.clone()), ..Instance::new(declared.name.clone(), body) };
                return Outcome::measured(CodeKind::Wasm, instance);
            }
            Err(Failure::Own(fault)) => fault.message.as_str(),
            Err(Failure::Declarations) => "a declaration that it needs has an error",
        };
        Outcome::failed(CodeKind::Wasm, reason.into())
    }

    fn declares_the_same(&self, entries: &[Entry]) -> bool {
        let same = |(old, new): (&Entry, &Entry)| {
            Arc::ptr_eq(&old.declaration, &new.declaration) || old.declaration.same_as(&new.declaration)
        };
        self.entries.len() == entries.len() && self.entries.iter().zip(entries).all(same)
    }
}

impl Entry {
    fn body(&self) -> Option<Arc<MeasuredBody>> {
        match &self.result {
            Some(Ok(body)) => Some(Arc::clone(&body.measured)),
            Some(Err(_)) | None => None,
        }
    }

    fn measure(&self, text: &str, position: usize, context: &Context, function: &DeclaredFunction) -> Assembly {
        let offset = self.declaration.name_range.start;
        contain(|| self.assemble_and_count(text, position, context, function))
            .unwrap_or_else(|panic| Err(Failure::Own(Fault { offset, message: panic.to_string() })))
    }

    fn assemble_and_count(
        &self,
        text: &str,
        position: usize,
        context: &Context,
        function: &DeclaredFunction,
    ) -> Assembly {
        let assembled = if let Some(Ok(AssembledBody { code, .. })) = &self.result
            && let Some(body) = code.reuse(context, function)
        {
            Ok((Arc::clone(code), body))
        } else {
            let result = assemble(&text[self.field.range.clone()], self.field.balance, context, function);
            result.map(|(code, body)| (Arc::new(code), body))
        };
        // With a part of its header left out, what is said of its body means nothing.
        let header_fault = context.fault(position, &self.declaration).filter(|&(_, is_vital)| is_vital);
        let (assembled, body) = match (assembled, header_fault) {
            (Err(Failure::Own(own)), Some((header, _))) if own.offset <= header.offset => {
                return Err(Failure::Own(own));
            }
            (_, Some((header, _))) => return Err(Failure::Own(header)),
            (assembled, None) => assembled?,
        };
        let too_large = |message| Failure::Own(Fault { offset: self.declaration.name_range.start, message });
        let measured = MeasuredBody::count(body).map_err(|error| too_large(error.to_string()))?;
        Ok(AssembledBody { code: assembled, measured: Arc::new(measured) })
    }

    /// What the outline mended before the context saw the field.
    fn structure_fault(&self, text: &str) -> Option<Fault> {
        let Field { kind, range, balance } = &self.field;
        let (offset, message) = match (kind, balance) {
            (FieldKind::Stray, _) if text[range.start..].starts_with(')') => (0, "this `)` closes nothing".to_owned()),
            (FieldKind::Stray, _) => {
                let found: String = text[range.clone()].lines().next()?.chars().take(24).collect();
                (0, format!("expected a module field such as `(func ...)`, found `{found}`"))
            }
            (_, Balance::Closed) => return None,
            (_, Balance::Unclosed(_)) => (0, "missing `)`: this field is not closed".to_owned()),
            (_, Balance::ClosedEarly(_)) => (range.len() - 1, "this `)` closes nothing".to_owned()),
        };
        Some(Fault { offset, message })
    }
}

/// One for each field. A field that the change left alone keeps its entry, and the others are declared anew.
fn entries_for(text: &str, fields: &[Field], earlier: Option<(&WatModule, Change)>) -> Vec<Entry> {
    let mut untouched: FxHashMap<Range<usize>, &Entry> = FxHashMap::default();
    if let Some((module, change)) = earlier {
        untouched.extend(module.entries.iter().filter_map(|entry| Some((change.carry(&entry.field.range)?, entry))));
    }
    let mut entries: Vec<Option<Entry>> = vec![None; fields.len()];
    let mut new = Vec::new();
    for (slot, field) in entries.iter_mut().zip(fields) {
        match untouched.get(&field.range) {
            Some(&entry) if entry.field.kind == field.kind && entry.field.balance == field.balance => {
                *slot = Some(Entry { field: field.clone(), ..entry.clone() });
            }
            _ => new.push((slot, field)),
        }
    }
    for_each(new, |(slot, field)| {
        let declaration = Arc::new(Declaration::new(&text[field.range.clone()], field));
        *slot = Some(Entry { field: field.clone(), declaration, result: None });
    });
    entries.into_iter().flatten().collect()
}

pub fn error_at(text: &str, offset: usize, message: String) -> Problem {
    Problem::error(Location::Text(token_at(text, offset)), message)
}

/// A module whose declarations cannot be encoded has no bodies, so its program is empty.
fn program(context: &Context, bodies: &BodyList) -> Arc<Program> {
    let module = context.module.clone().map(|module| ModuleBodies { module, bodies: bodies.clone() });
    Program::new(Vec::from_iter(module))
}

/// One item is a keystroke's work, which must not queue behind a workspace report.
fn for_each<T: Send>(items: Vec<T>, work: impl Fn(T) + Send + Sync) {
    if items.len() > 1 { items.into_par_iter().for_each(work) } else { items.into_iter().for_each(work) }
}
