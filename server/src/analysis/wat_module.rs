//! One module of a text file, measured so that the next version of it can reuse all that still holds.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::home::{Home, LazyProgram};
use super::model::{Compiled, FileAnalysis, Function, Location, Place, Problem};
use crate::count::count;
use crate::details::Unit;
use crate::panics::contain;
use crate::text::Change;
use crate::wat::{
    Assembled, Balance, Context, Declaration, DeclaredFunction, Failure, Fault, Field, FieldKind, assemble, token_at,
};

pub struct WatModule {
    pub context: Arc<Context>,
    entries: Arc<Vec<Entry>>,
    program: Arc<LazyProgram>,
}

#[derive(Clone)]
struct Entry {
    field: Field,
    declaration: Arc<Declaration>,
    /// For a field that defines a function.
    outcome: Option<Arc<Outcome>>,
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
            let offset = entry.declaration.name_range.start;
            let outcome = contain(|| entry.measure(text, position, &context, function))
                .unwrap_or_else(|panic| Err(Failure::Own(Fault { offset, message: panic.to_string() })));
            entry.outcome = Some(Arc::new(outcome));
        });
        let entries = Arc::new(entries);
        Self { program: program(&context, &entries), context, entries }
    }

    /// `keyword` is where a fault of the module as a whole is shown.
    pub fn add_to(&self, analysis: &mut FileAnalysis, text: &str, keyword: usize) {
        let error_at = |offset, message| Problem::error(Location::Text(token_at(text, offset)), message);
        analysis.problems.extend(self.context.fatal.clone().map(|message| error_at(keyword, message)));
        let mut declared = self.context.functions.iter();
        for (position, entry) in self.entries.iter().enumerate() {
            let start = entry.field.range.start;
            let mut fault = self.context.fault(position, &entry.declaration).map(|(fault, _)| fault);
            let mut name = None;
            if let Some(outcome) = &entry.outcome {
                let function = declared.next().expect("the context has each function");
                let result = match &**outcome {
                    Ok((_, compiled)) => Ok(Arc::clone(compiled)),
                    Err(Failure::Own(own)) => Err(fault.insert(own.clone()).message.as_str()),
                    Err(Failure::Declarations) => Err("a declaration that it needs has an error"),
                };
                let home =
                    Home { text: Some(entry.field.range.clone()), ..Home::new(&self.program, 0, function.index) };
                let name_range = &entry.declaration.name_range;
                analysis.functions.push(Function {
                    module: analysis.modules,
                    place: Place::Name(start + name_range.start..start + name_range.end),
                    ..Function::in_module(name.insert(Arc::clone(&function.name)), home, result)
                });
            }
            // A fault in the parentheses that were added to close a field is that it lacks them.
            let is_inside = |fault: &Fault| fault.offset <= entry.field.range.len();
            if let Some(fault) = fault.clone().filter(is_inside).or_else(|| entry.structure_fault(text)).or(fault) {
                let offset = (start + fault.offset).min(entry.field.range.end);
                analysis.problems.push(Problem { function: name, ..error_at(offset, fault.message) });
            }
        }
        analysis.modules += 1;
        analysis.programs.push(Arc::clone(&self.program));
    }

    fn declares_the_same(&self, entries: &[Entry]) -> bool {
        let same = |(old, new): (&Entry, &Entry)| {
            Arc::ptr_eq(&old.declaration, &new.declaration) || old.declaration.same_as(&new.declaration)
        };
        self.entries.len() == entries.len() && self.entries.iter().zip(entries).all(same)
    }
}

impl Entry {
    fn measure(&self, text: &str, position: usize, context: &Context, function: &DeclaredFunction) -> Outcome {
        let reused = self.outcome.as_deref().and_then(|outcome| {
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

/// The bodies are gathered when details are first asked for, and not on each keystroke.
fn program(context: &Context, entries: &Arc<Vec<Entry>>) -> Arc<LazyProgram> {
    let (program, module, entries) = (Arc::<LazyProgram>::default(), context.module.clone(), Arc::clone(entries));
    program.set_units(move || {
        let body = |outcome: &Outcome| outcome.as_ref().ok().map(|(_, compiled)| compiled.body.clone());
        let bodies = entries.iter().filter_map(|entry| entry.outcome.as_deref()).map(body).collect();
        module.clone().map(|module| Unit { module, bodies }).into_iter().collect()
    });
    program
}

/// One item is a keystroke's work, which must not queue behind a workspace report.
fn for_each<T: Send>(items: Vec<T>, work: impl Fn(T) + Send + Sync) {
    if items.len() > 1 { items.into_par_iter().for_each(work) } else { items.into_iter().for_each(work) }
}
