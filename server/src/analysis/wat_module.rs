//! One module of a text file, measured so that the next version of it can reuse all that still holds.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::base::panics::contain;
use crate::base::text::Change;
use crate::code::wasm::count::count;
use crate::code::wasm::details::Unit;
use crate::code::wasm::wat::{
    Assembled, Balance, Context, Declaration, DeclaredFunction, Failure, Fault, Field, FieldKind, Reread, assemble,
    token_at,
};
use crate::model::{Compiled, FileAnalysis, Function, Home, LazyProgram, Location, Place, Problem};

pub struct WatModule {
    pub context: Arc<Context>,
    entries: Vec<Entry>,
    bodies: Bodies,
    pub program: Arc<LazyProgram>,
}

/// One for each function, in runs that the versions of a module share, so that an edit copies one run.
type Bodies = Vec<Arc<Vec<Option<Arc<Compiled>>>>>;

const BODIES_PER_RUN: usize = 64;

#[derive(Clone)]
struct Entry {
    field: Field,
    declaration: Arc<Declaration>,
    /// For a field that defines a function.
    outcome: Option<Outcome>,
}

type Outcome = Result<(Arc<Assembled>, Arc<Compiled>), Failure>;

impl WatModule {
    /// `earlier` is what stood in its place before the text changed.
    pub fn new(text: &str, fields: &[Field], earlier: Option<(&Self, Change)>) -> Self {
        let mut untouched: FxHashMap<Range<usize>, &Entry> = FxHashMap::default();
        if let Some((module, change)) = earlier {
            untouched
                .extend(module.entries.iter().filter_map(|entry| Some((change.carry(&entry.field.range)?, entry))));
        }
        let carry = |field: &Field| {
            let entry = untouched.get(&field.range)?;
            let is_same = (entry.field.kind, entry.field.balance) == (field.kind, field.balance);
            is_same.then(|| Entry { field: field.clone(), ..(*entry).clone() })
        };
        let mut entries: Vec<Option<Entry>> = fields.iter().map(carry).collect();
        let new = entries.iter_mut().zip(fields).filter(|(entry, _)| entry.is_none());
        for_each(new.collect(), |(entry, field)| {
            let declaration = Arc::new(Declaration::new(&text[field.range.clone()], field));
            *entry = Some(Entry { field: field.clone(), declaration, outcome: None });
        });
        let mut entries: Vec<Entry> = entries.into_iter().flatten().collect();

        let kept = earlier.map(|(module, _)| module).filter(|module| module.declares_the_same(&entries));
        let context = kept.map_or_else(
            || Arc::new(Context::new(&entries.iter().map(|entry| Arc::clone(&entry.declaration)).collect::<Vec<_>>())),
            |module| Arc::clone(&module.context),
        );
        let functions = entries.iter_mut().enumerate().filter(|(_, entry)| entry.declaration.defines_function);
        let due = functions.zip(&context.functions).filter(|((_, entry), _)| kept.is_none() || entry.outcome.is_none());
        for_each(due.collect(), |((position, entry), function)| {
            entry.outcome = Some(entry.measure(text, position, &context, function));
        });
        let compiled: Vec<_> = entries.iter().filter(|entry| entry.outcome.is_some()).map(Entry::compiled).collect();
        let bodies = compiled.chunks(BODIES_PER_RUN).map(|run| Arc::new(run.to_vec())).collect();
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
    ) -> Option<(Function, Option<Problem>)> {
        let (text, origin, position) = (&*reread.excerpt, reread.excerpt_start, reread.field);
        let in_excerpt = Field { range: field.range.start - origin..field.range.end - origin, ..*field };
        let declaration = Arc::new(Declaration::new(&text[in_excerpt.range.clone()], field));
        let is_same = declaration.defines_function && declaration.same_as(&self.entries[position].declaration);
        if !is_same || self.context.fatal.is_some() {
            return None;
        }
        let declared = &self.context.functions[rank];
        let mut entry = Entry { field: in_excerpt, declaration, outcome: None };
        entry.outcome = Some(entry.measure(text, position, &self.context, declared));
        Arc::make_mut(&mut self.bodies[rank / BODIES_PER_RUN])[rank % BODIES_PER_RUN] = entry.compiled();
        self.program = program(&self.context, &self.bodies);

        let (function, mut problem) = self.describe(&entry, position, Some(declared), text);
        let mut function = function.expect("it was measured");
        function.shift(Change::prefix(origin));
        problem.iter_mut().for_each(|problem| problem.shift(Change::prefix(origin)));
        self.entries[position] = Entry { field: field.clone(), ..entry };
        self.shift_from(position + 1, change);
        Some((function, problem))
    }

    /// Moves the fields from a position on, all of which stand after the change.
    pub fn shift_from(&mut self, position: usize, change: Change) {
        self.entries[position..]
            .iter_mut()
            .for_each(|entry| entry.field.range = change.shift_range(&entry.field.range));
    }

    /// `keyword` is where a fault of the module as a whole is shown.
    pub fn add_to(&self, analysis: &mut FileAnalysis, text: &str, keyword: usize) {
        analysis.problems.extend(self.context.fatal.clone().map(|message| error_at(text, keyword, message)));
        let mut declared = self.context.functions.iter();
        for (position, entry) in self.entries.iter().enumerate() {
            let declared = entry.outcome.as_ref().map(|_| declared.next().expect("the context has each function"));
            let (function, problem) = self.describe(entry, position, declared, text);
            analysis.functions.extend(function.map(|function| Function { module: analysis.modules, ..function }));
            analysis.problems.extend(problem);
        }
        analysis.modules += 1;
        analysis.programs.push(Arc::clone(&self.program));
    }

    /// What a field adds to the analysis.
    fn describe(
        &self,
        entry: &Entry,
        position: usize,
        declared: Option<&DeclaredFunction>,
        text: &str,
    ) -> (Option<Function>, Option<Problem>) {
        let range = &entry.field.range;
        let mut fault = self.context.fault(position, &entry.declaration).map(|(fault, _)| fault);
        let function = entry.outcome.as_ref().zip(declared).map(|(outcome, declared)| {
            let result = match outcome {
                Ok((_, compiled)) => Ok(Arc::clone(compiled)),
                Err(Failure::Own(own)) => Err(fault.insert(own.clone()).message.as_str()),
                Err(Failure::Declarations) => Err("a declaration that it needs has an error"),
            };
            let home = Home { text: Some(range.clone()), ..Home::new(&self.program, 0, declared.index) };
            let name = Change::prefix(range.start).shift_range(&entry.declaration.name_range);
            Function { place: Place::Name(name), ..Function::in_module(&declared.name, home, result) }
        });
        // A fault in the parentheses that were added to close a field is that it lacks them.
        let is_inside = |fault: &Fault| fault.offset <= range.len();
        let fault = fault.clone().filter(is_inside).or_else(|| entry.structure_fault(text)).or(fault);
        let problem = fault.map(|fault| Problem {
            function: declared.map(|declared| Arc::clone(&declared.name)),
            ..error_at(text, (range.start + fault.offset).min(range.end), fault.message)
        });
        (function, problem)
    }

    fn declares_the_same(&self, entries: &[Entry]) -> bool {
        let same = |(old, new): (&Entry, &Entry)| {
            Arc::ptr_eq(&old.declaration, &new.declaration) || old.declaration.same_as(&new.declaration)
        };
        self.entries.len() == entries.len() && self.entries.iter().zip(entries).all(same)
    }
}

impl Entry {
    fn compiled(&self) -> Option<Arc<Compiled>> {
        self.outcome.as_ref()?.as_ref().ok().map(|(_, compiled)| Arc::clone(compiled))
    }

    fn measure(&self, text: &str, position: usize, context: &Context, function: &DeclaredFunction) -> Outcome {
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
    ) -> Outcome {
        let reused = self.outcome.as_ref().and_then(|outcome| {
            let (assembled, _) = outcome.as_ref().ok()?;
            Some((Arc::clone(assembled), assembled.reuse(context, function)?))
        });
        let assembled = reused.map_or_else(
            || {
                let result = assemble(&text[self.field.range.clone()], self.field.balance, context, function);
                result.map(|(assembled, body)| (Arc::new(assembled), body))
            },
            Ok,
        );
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
        let counts = count(&body).map_err(|error| too_large(error.to_string()))?;
        Ok((assembled, Compiled::new(body, counts)))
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

pub fn error_at(text: &str, offset: usize, message: String) -> Problem {
    Problem::error(Location::Text(token_at(text, offset)), message)
}

/// The bodies are gathered when details are first asked for, and not on each keystroke.
fn program(context: &Context, runs: &Bodies) -> Arc<LazyProgram> {
    let (program, module, runs) = (Arc::<LazyProgram>::default(), context.module.clone(), runs.clone());
    program.set_units(move || {
        let bodies =
            runs.iter().flat_map(|run| run.iter()).map(|compiled| Some(compiled.as_ref()?.body.clone())).collect();
        module.clone().map(|module| Unit { module, bodies }).into_iter().collect()
    });
    program
}

/// One item is a keystroke's work, which must not queue behind a workspace report.
fn for_each<T: Send>(items: Vec<T>, work: impl Fn(T) + Send + Sync) {
    if items.len() > 1 { items.into_par_iter().for_each(work) } else { items.into_iter().for_each(work) }
}
