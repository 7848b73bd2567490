//! Gathers each function's declaration from the entries that it is spread over.
//!
//! A body's entry may refer to an abstract one, and that to a declaration in a class. Each holds
//! only the attributes in which it differs from the next, so the nearest value of each one wins.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::entries::{Entries, FunctionEntry, Offset, Parameter};
use super::lazy_string::LazyString;
use super::{Declaration, InlinedCall, Receiver, Subprogram};

pub(super) fn subprograms(mut entries: Entries) -> Vec<Subprogram> {
    let bodies = std::mem::take(&mut entries.bodies);
    let mut resolver = Resolver { entries: &entries, declarations: FxHashMap::default(), scopes: FxHashMap::default() };
    let mut subprograms = Vec::with_capacity(bodies.len());
    for body in bodies {
        let Some(declaration) = resolver.declaration(body.function) else { continue };
        let inlined = body.calls.into_iter().filter_map(|call| {
            let declaration = resolver.declaration(call.function)?;
            Some(InlinedCall { declaration, depth: call.depth, ranges: call.ranges, site: call.site })
        });
        let inlined: Arc<[InlinedCall]> = inlined.collect();
        let receiver =
            body.first_parameter.and_then(|parameter| resolver.receiver(body.function, &parameter, body.parameters));
        for part in &body.parts {
            let inlined = if body.parts.len() == 1 { Arc::clone(&inlined) } else { calls_within(&inlined, part) };
            let (address, size) = (part.start, part.end - part.start);
            subprograms.push(Subprogram { address, size, declaration: Arc::clone(&declaration), inlined, receiver });
        }
    }
    subprograms.sort_by_key(|subprogram| (subprogram.address, subprogram.size == 0));
    // A function without code starts where the next one does.
    subprograms.dedup_by(|empty, other| empty.address == other.address && empty.size == 0 && other.size > 0);
    // Where different functions claim one address, a guess could give one the other's numbers.
    let claims = subprograms.chunk_by(|a, b| a.address == b.address);
    claims
        .filter(|claims| claims[1..].iter().all(|other| other.declaration == claims[0].declaration))
        .map(|claims| claims[0].clone())
        .collect()
}

fn calls_within(calls: &[InlinedCall], part: &Range<u64>) -> Arc<[InlinedCall]> {
    let is_within = |call: &&InlinedCall| call.ranges.iter().any(|range| part.contains(&range.start));
    calls.iter().filter(is_within).cloned().collect()
}

/// Compilers make chains of three. The limit ends the cycles of damaged input.
const LONGEST_CHAIN: usize = 8;
/// Keeps the work on absurdly nested scopes linear.
const DEEPEST_SCOPE: usize = 256;

struct Resolver<'a> {
    entries: &'a Entries<'a>,
    declarations: FxHashMap<Offset, Arc<Declaration>>,
    scopes: FxHashMap<Option<usize>, Arc<str>>,
}

impl<'a> Resolver<'a> {
    fn declaration(&mut self, offset: Offset) -> Option<Arc<Declaration>> {
        if let Some(known) = self.declarations.get(&offset) {
            return Some(known.clone());
        }
        let chain: Vec<&FunctionEntry> = self.chain(offset).collect();
        let text = |string: LazyString| string.text().into_owned();
        let declaration = Arc::new(Declaration {
            // Definitions stand at the top level; only the last entry is in the true scope.
            scope: self.scope(chain.last()?.scope),
            name: chain.iter().find_map(|entry| entry.name).map(text),
            linkage_name: chain.iter().find_map(|entry| entry.linkage_name).map(text),
            file: chain.iter().find_map(|entry| entry.file.clone()),
            line: chain.iter().find_map(|entry| entry.line).filter(|&line| line != 0),
            is_artificial: chain.iter().any(|entry| entry.is_artificial),
            is_guessed: false,
        });
        self.declarations.insert(offset, declaration.clone());
        Some(declaration)
    }

    fn receiver(&self, function: Offset, parameter: &Parameter, parameters: usize) -> Option<Receiver> {
        self.entries.receivers.binary_search(&parameter.named_at).ok()?;
        let has_result = self.chain(function).any(|entry| entry.has_type);
        let is_as_declared = !self.chain(function).any(|entry| entry.has_changed_signature);
        parameter.local.map(Receiver::Local).or(is_as_declared.then_some(Receiver::First { has_result, parameters }))
    }

    fn chain(&self, offset: Offset) -> impl Iterator<Item = &'a FunctionEntry<'a>> {
        std::iter::successors(self.function(offset), |entry| self.function(entry.origin?)).take(LONGEST_CHAIN)
    }

    fn function(&self, offset: Offset) -> Option<&'a FunctionEntry<'a>> {
        let units = &self.entries.functions;
        let functions = units[..units.partition_point(|functions| functions[0].offset <= offset)].last()?;
        Some(&functions[functions.binary_search_by_key(&offset, |entry| entry.offset).ok()?])
    }

    fn scope(&mut self, innermost: Option<usize>) -> Arc<str> {
        let scopes = &self.entries.scopes;
        let join = || {
            let outward = std::iter::successors(innermost, |&index| scopes[index].parent);
            let mut names: Vec<_> = outward
                .take(DEEPEST_SCOPE)
                .map(|index| scopes[index].name.map_or("{unnamed}".into(), LazyString::text))
                .collect();
            names.reverse();
            names.join("::").into()
        };
        self.scopes.entry(innermost).or_insert_with(join).clone()
    }
}
