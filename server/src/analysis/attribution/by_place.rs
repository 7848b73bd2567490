//! Finds the source function of a declaration in the debug information.
//!
//! A declaration has a line but no column, and a line can hold several functions as well as
//! macros that make more. So the line must lie in the function's header and the last part of the
//! name must agree. On a line with other code, the rest of the name must agree too.

use std::ops::Range;

use super::by_name::{Candidate, Functions, Target, closest, keep_best};
use super::name::Name;
use super::signature::Agreement;
use crate::debuginfo::dwarf::{Declaration, SHIM_PREFIX};
use crate::debuginfo::{demangle, without_clone_suffix};
use crate::language::Language;
use crate::model::InstanceKind;

/// A declaration in one of the given files.
pub(super) struct DeclarationSite<'a> {
    pub declaration: &'a Declaration,
    pub file: usize,
    pub line: u32,
    pub name: Name,
}

pub(super) enum Match {
    One(Target),
    /// Possibly one of these, possibly none.
    Unsure(Vec<Target>),
}

/// The name of a declaration. A mangled name says more than the scopes do: rustc calls every
/// `impl` just `{impl#N}`.
pub(super) fn declared_name(declaration: &Declaration) -> Name {
    let symbol = declaration.linkage_name.as_deref().unwrap_or_default();
    let symbol = without_clone_suffix(symbol);
    let demangled = demangle(symbol);
    let mut name = match declaration.qualified_name() {
        Some(qualified) if *demangled == *symbol => Name::parse(&qualified),
        _ => Name::parse(&demangled),
    };
    if name.kind == InstanceKind::Function && name.last().starts_with(SHIM_PREFIX) {
        name.kind = InstanceKind::Adapter;
    }
    name
}

pub(super) fn find(functions: &Functions, place: &DeclarationSite) -> Match {
    if let Some(wrapped) = place.name.last().strip_prefix(SHIM_PREFIX) {
        shim(functions, place, wrapped)
    } else if place.name.kind == InstanceKind::Closure {
        closure(functions, place)
    } else {
        function(functions, place)
    }
}

/// For a file whose lines say nothing: the declaration's namesakes anywhere in it.
pub(super) fn find_in_file(functions: &Functions, place: &DeclarationSite) -> Match {
    let last = place.name.last();
    let namesakes = functions.named_in(place.file, last.strip_prefix(SHIM_PREFIX).unwrap_or(last));
    match namesakes[..] {
        [only] if last.starts_with(SHIM_PREFIX) => Match::One(only.target),
        _ => choose(functions, namesakes, &place.name),
    }
}

/// The function with a closure whose name does not lead to it, as in the initialiser of a local
/// `static`.
pub(super) fn around_closure(functions: &Functions, place: &DeclarationSite) -> Option<Target> {
    let mut around = functions.around(place.file, place.line).filter(|candidate| {
        let is_in_path = candidate.path.last().is_some_and(|last| place.name.path.contains(last));
        let mut closures = candidate.function.closures.iter();
        (is_in_path || (place.name.path.is_empty() && !candidate.function.shares_line))
            && closures.any(|closure| covers(candidate, &closure.range, place.line))
    });
    around.next().filter(|_| around.next().is_none()).map(|candidate| candidate.target)
}

fn function(functions: &Functions, place: &DeclarationSite) -> Match {
    let mut namesakes = functions.named_around(place.file, place.name.last(), place.line);
    namesakes.retain(|candidate| {
        let header = candidate.function.range.start..candidate.function.body_start;
        covers(candidate, &header, place.line)
    });
    match namesakes[..] {
        [] => renamed(functions, place).map_or(Match::Unsure(Vec::new()), Match::One),
        [only] if is_alone(only, place.line) => Match::One(only.target),
        _ => choose(functions, namesakes, &place.name),
    }
}

/// Whether nothing but the function can have made a namesake on a line of its header.
fn is_alone(candidate: &Candidate, line: u32) -> bool {
    let (function, outline) = (candidate.function, candidate.file.outline);
    !function.shares_line && outline.line_of(function.name_range.start) == line
}

/// The function that a `#define` gave another name, as libraries do to add a prefix.
fn renamed(functions: &Functions, place: &DeclarationSite) -> Option<Target> {
    let candidates = &functions.by_file[place.file];
    let line_start = candidates.first()?.file.outline.line_start(place.line)?;
    let index = candidates.partition_point(|c| c.function.name_range.start < line_start);
    let candidate = candidates.get(index).filter(|candidate| is_alone(candidate, place.line))?;
    let is_nested = candidate.path.last().is_some_and(|last| place.name.path.contains(last));
    let is_rust = candidate.file.outline.language == Language::Rust;
    let is_written = !place.declaration.is_artificial && !place.declaration.is_guessed;
    (!is_rust && !is_nested && is_written).then_some(candidate.target)
}

fn closure(functions: &Functions, place: &DeclarationSite) -> Match {
    let around = functions.named_around(place.file, place.name.last(), place.line);
    match around[..] {
        [only] if !only.function.shares_line => Match::One(only.target),
        _ => choose(functions, around, &place.name),
    }
}

/// wasm-bindgen names a shim as JavaScript knows the function, and puts it at the attribute. For
/// a method that is on the `impl`, but the shim is nested in the method.
fn shim(functions: &Functions, place: &DeclarationSite, wrapped: &str) -> Match {
    let parent = place.name.path.iter().rev().nth(1);
    let found = functions.at_or_after(place.file, place.line).find(|candidate| {
        let (function, last) = (candidate.function, candidate.path.last());
        if function.self_type.is_some() {
            return parent == last;
        }
        covers(candidate, &(function.range.start..function.name_range.start), place.line)
            && (!function.shares_line || last.is_some_and(|last| last == wrapped))
    });
    found.map_or(Match::Unsure(Vec::new()), |candidate| Match::One(candidate.target))
}

/// Chooses among namesakes on one line by the rest of the name.
fn choose(functions: &Functions, namesakes: Vec<&Candidate>, name: &Name) -> Match {
    let possible = |candidate: &&Candidate| {
        let function = candidate.function;
        // A trait's default method is named after the type that takes it.
        let is_default_method = function.is_generic && function.self_type.is_none();
        let is_unmangled = function.export_name.is_some() && name.self_type.is_none();
        (candidate.has_trait_of(name) || is_default_method || is_unmangled)
            && candidate.agreement(name) != Agreement::Different
    };
    let possible: Vec<_> = namesakes.into_iter().filter(possible).collect();
    let mut agreeing: Vec<_> = possible.iter().copied().filter(|c| c.ends(&name.path)).collect();
    // The symbol may have a concrete type where the source has a parameter, or no type at all.
    if let ([], [only]) = (&agreeing[..], &possible[..])
        && only.file.outline.language == Language::Rust
        && (only.function.is_generic || only.function.export_name.is_some())
    {
        agreeing.push(only);
    }
    let agreeing = keep_best(agreeing, |c| (functions.has_full_path(c, name), c.path.len()));
    let targets = |candidates: &[&Candidate]| candidates.iter().map(|c| c.target).collect();
    match &closest(agreeing, name)[..] {
        [only] => Match::One(only.target),
        [] => Match::Unsure(targets(&possible)),
        several => Match::Unsure(targets(several)),
    }
}

fn covers(candidate: &Candidate, range: &Range<usize>, line: u32) -> bool {
    let outline = candidate.file.outline;
    (outline.line_of(range.start)..=outline.line_of(range.end)).contains(&line)
}
