//! Gathers the traces of each function: from declarations first, then from symbols.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::by_name::{Functions, Target};
use super::by_place::{self, DeclarationSite, Match, declared_name};
use super::generated::GeneratedFunctions;
use super::name::{Name, generic_name};
use super::parents::Parents;
use super::traces::Traces;
use super::{
    Attribution, BodyIndex, ExternalBody, FileAttribution, GeneratedMatch, MatchedBody, SourceFile, declarations,
};
use crate::code::BodySymbols;
use crate::debuginfo::dwarf::Declaration;
use crate::debuginfo::{Funclet, demangle, without_clone_suffix};
use crate::language::Language;
use crate::model::InstanceKind;

pub(super) fn join(bodies: &[BodySymbols], files: &[SourceFile]) -> Attribution {
    let mut join = Join {
        bodies,
        files,
        functions: Functions::new(files),
        generated: files.iter().map(|_| GeneratedFunctions::default()).collect(),
        has_debug_information: vec![false; files.len()],
        traces: FxHashMap::default(),
        owners: vec![None; bodies.len()],
        by_linkage_name: FxHashMap::default(),
    };
    join.match_declarations();
    join.match_symbols();
    join.match_aliases();
    join.finish()
}

struct Join<'a> {
    bodies: &'a [BodySymbols],
    files: &'a [SourceFile<'a>],
    functions: Functions<'a>,
    generated: Vec<GeneratedFunctions>,
    has_debug_information: Vec<bool>,
    traces: FxHashMap<Target, Traces>,
    /// For each body, the function that it was compiled from.
    owners: Vec<Option<Target>>,
    by_linkage_name: FxHashMap<&'a str, Target>,
}

/// A declaration, the bodies that are its own, and those that it was inlined into.
struct Uses<'a> {
    place: DeclarationSite<'a>,
    own: Vec<BodyIndex>,
    hosts: Vec<BodyIndex>,
}

/// A body whose symbol names a function.
struct Claim<'a> {
    instance: MatchedBody,
    symbol: &'a str,
}

impl<'a> Join<'a> {
    fn match_declarations(&mut self) {
        let mut uses = self.uses();
        for Uses { place, .. } in &uses {
            self.has_debug_information[place.file] = true;
            self.learn_crate(place);
        }
        // An inlined closure says nothing about its function, and nobody wrote an implicit member.
        uses.retain(|Uses { place, own, .. }| {
            let is_written = place.name.kind == InstanceKind::Function && !place.declaration.is_artificial;
            is_written || !own.is_empty()
        });
        uses.sort_by_key(|uses| uses.place.name.kind == InstanceKind::Closure);

        let mut parents = Parents::default();
        for Uses { place, own, hosts } in uses {
            let name = &place.name;
            let Some(target) = self.target_of(&place, &parents) else { continue };
            if name.kind != InstanceKind::Closure {
                parents.add(name, target);
            }
            if let Some(symbol) = &place.declaration.linkage_name {
                self.by_linkage_name.insert(symbol, target);
            }
            for body in own {
                self.add_own(target, MatchedBody { body, name: self.display_name(body), kind: name.kind });
            }
            if name.kind == InstanceKind::Function {
                self.traces.entry(target).or_default().hosts.extend(hosts);
            }
        }
    }

    /// The function that a declaration is of, which may be a new generated one.
    fn target_of(&mut self, place: &DeclarationSite, parents: &Parents) -> Option<Target> {
        let has_other_lines = self.files[place.file].has_other_lines;
        let find = if has_other_lines { by_place::find_in_file } else { by_place::find };
        let candidates = match find(&self.functions, place) {
            Match::One(target) => return Some(target),
            // gcc gives the functions that it makes up the line that it happened to read last.
            Match::Unsure(_) if place.declaration.is_guessed => return None,
            Match::Unsure(candidates) => candidates,
        };
        let is_stray_closure = place.name.kind == InstanceKind::Closure && candidates.is_empty();
        self.doubt(candidates);
        if has_other_lines {
            return None;
        }
        if is_stray_closure
            && let Some(parent) = parents.of(&place.name).or_else(|| by_place::around_closure(&self.functions, place))
        {
            return Some(parent);
        }
        Some(self.add_generated(place))
    }

    /// The declarations that lie in the given files, each once.
    fn uses(&self) -> Vec<Uses<'a>> {
        let mut files: FxHashMap<&Path, usize> = FxHashMap::default();
        for (index, file) in self.files.iter().enumerate() {
            files.insert(file.path, index);
            files.extend(file.other_paths.iter().map(|path| (path.as_path(), index)));
        }
        let mut uses: Vec<Uses> = Vec::new();
        let mut seen: FxHashMap<*const Declaration, Option<usize>> = FxHashMap::default();
        for (id, body) in self.visible_bodies() {
            for (position, declaration) in body.debug.iter().flat_map(declarations).enumerate() {
                let index = *seen.entry(declaration).or_insert_with(|| {
                    let (file, line) = (*files.get(declaration.file.as_deref()?)?, declaration.line?);
                    let place = DeclarationSite { declaration, file, line, name: declared_name(declaration) };
                    uses.push(Uses { place, own: Vec::new(), hosts: Vec::new() });
                    Some(uses.len() - 1)
                });
                match index.map(|index| &mut uses[index]) {
                    Some(uses) if position == 0 => uses.own.push(id),
                    Some(uses) if uses.hosts.last() != Some(&id) => uses.hosts.push(id),
                    _ => {}
                }
            }
        }
        uses
    }

    fn learn_crate(&mut self, place: &DeclarationSite) {
        let file = &self.files[place.file];
        if file.outline.language == Language::Rust
            && file.crate_name.is_none()
            && let Some(root) = place.declaration.scope.split("::").next()
        {
            self.functions.crates[place.file].insert(root.to_owned());
        }
    }

    /// Gives the bodies without a place to the files without debug information.
    fn match_symbols(&mut self) {
        // The `main` that clang wraps around the user's has no place, and is no other file's.
        let located = self.bodies.iter().filter_map(located_declaration);
        let taken: FxHashSet<&str> = located.filter_map(|found| found.name.as_deref()).collect();
        let mut claims: FxHashMap<Target, Vec<Claim>> = FxHashMap::default();
        for (body, compiled) in self.visible_bodies() {
            if located_declaration(compiled).is_some() {
                continue;
            }
            for symbol in compiled.symbols.iter().filter(|symbol| !taken.contains(symbol.as_str())) {
                let name = Name::of_symbol(symbol);
                let mut targets = self.matching(&name);
                let is_unique = targets.len() == 1;
                // A thunk or an exception handler may have no debug information. Its symbol names its function.
                let is_named_after = symbol.starts_with("_ZT") || Funclet::of_symbol(symbol).is_some();
                targets.retain(|target| is_named_after || !self.has_debug_information[target.file]);
                if is_unique && let Some(&target) = targets.first() {
                    let instance = MatchedBody { body, name: demangle(symbol).to_string(), kind: name.kind };
                    claims.entry(target).or_default().push(Claim { instance, symbol });
                    break;
                }
                self.doubt(targets);
            }
        }
        for (target, claims) in claims {
            if self.can_own_all(target, &claims) {
                for claim in claims {
                    self.add_own(target, claim.instance);
                }
            } else {
                self.doubt(vec![target]);
            }
        }
    }

    /// Several bodies of one name may as well be the `static` functions of several files.
    fn can_own_all(&self, target: Target, claims: &[Claim]) -> bool {
        let candidate = &self.functions.by_file[target.file][target.function];
        let is_function = |claim: &&Claim| claim.instance.kind == InstanceKind::Function && !claim.instance.is_clone();
        let functions = Vec::from_iter(claims.iter().filter(is_function));
        // A constructor or a destructor has variants, and clang wraps `main` in another.
        let has_variants = match &candidate.path[..] {
            [.., class, last] if last.trim_start_matches('~') == class => {
                functions.iter().all(|claim| claim.instance.name == functions[0].instance.name)
            }
            path => path == ["main"],
        };
        // rustc copies an inline function into each object that calls it.
        let are_copies = candidate.file.outline.language == Language::Rust
            && functions.iter().all(|claim| claim.symbol == functions[0].symbol);
        functions.len() <= 1 || candidate.function.is_generic || has_variants || are_copies
    }

    /// A merged function leaves nothing but its symbol, on the body of the one that was kept.
    fn match_aliases(&mut self) {
        for (body, compiled) in self.visible_bodies() {
            let declaration = located_declaration(compiled).filter(|found| !found.is_guessed);
            let own_symbol = match declaration {
                Some(declaration) => declaration.linkage_name.as_ref().or(declaration.name.as_ref()),
                None if self.owners[body.0].is_some() && compiled.symbols.len() > 1 => None,
                None => continue,
            };
            for symbol in compiled.symbols.iter().filter(|&symbol| Some(symbol) != own_symbol) {
                let name = Name::of_symbol(symbol);
                let targets = match self.by_linkage_name.get(symbol.as_str()) {
                    Some(&target) => vec![target],
                    None if own_symbol.is_some_and(|own| Name::of_symbol(own) == name) => continue,
                    None => self.matching(&name),
                };
                match targets[..] {
                    _ if self.owners[body.0].is_some_and(|owner| targets.contains(&owner)) => {}
                    [target] => {
                        let instance = MatchedBody { body, name: demangle(symbol).to_string(), kind: name.kind };
                        self.traces.entry(target).or_default().shared.push(instance);
                    }
                    _ => self.doubt(targets),
                }
            }
        }
    }

    fn finish(mut self) -> Attribution {
        let mut traces = std::mem::take(&mut self.traces);
        let mut is_listed = vec![false; self.bodies.len()];
        let mut emission = |file, function| {
            let traces = traces.remove(&Target { file, function }).unwrap_or_default();
            let emission = traces.emission(|body| self.owner_name(body));
            for instance in emission.instances() {
                is_listed[instance.body.0] = true;
            }
            emission
        };
        let mut files = Vec::new();
        for (file, source) in self.files.iter().enumerate() {
            let outlined = source.outline.functions.len();
            let emissions = (0..outlined).map(|function| emission(file, function)).collect();
            let headers = self.generated[file].headers.iter().enumerate();
            let generated = headers.map(|(index, header)| GeneratedMatch {
                name: header.name.clone(),
                detail: header.detail.clone(),
                line: header.line,
                emission: emission(file, outlined + index),
            });
            let mut generated: Vec<_> = generated.collect();
            generated.sort_by(|a, b| (a.line, &a.name, &a.detail).cmp(&(b.line, &b.name, &b.detail)));
            files.push(FileAttribution { emissions, generated, is_by_name: !self.has_debug_information[file] });
        }
        let external = self.visible_bodies().filter(|(body, _)| !is_listed[body.0]);
        let external = external.map(|(body, _)| ExternalBody { body, name: self.display_name(body) });
        Attribution { files, external: external.collect() }
    }

    /// All but wasm-bindgen's descriptions of types, which it runs and then removes.
    fn visible_bodies(&self) -> impl Iterator<Item = (BodyIndex, &'a BodySymbols)> + use<'a> {
        let bodies = self.bodies.iter().enumerate().map(|(index, body)| (BodyIndex(index), body));
        bodies.filter(|(_, body)| {
            let declared = body.debug.iter().filter_map(|debug| debug.declaration.name.as_ref());
            !body.symbols.iter().chain(declared).any(|name| name.starts_with("__wbindgen_describe_"))
        })
    }

    fn matching(&self, name: &Name) -> Vec<Target> {
        self.functions.matching(name).iter().map(|candidate| candidate.target).collect()
    }

    fn add_generated(&mut self, place: &DeclarationSite) -> Target {
        let file = &self.files[place.file];
        let index = self.generated[place.file].insert(place, file);
        Target { file: place.file, function: file.outline.functions.len() + index }
    }

    fn add_own(&mut self, target: Target, instance: MatchedBody) {
        self.owners[instance.body.0] = Some(target);
        self.traces.entry(target).or_default().own.push(instance);
    }

    fn doubt(&mut self, targets: Vec<Target>) {
        for target in targets {
            self.traces.entry(target).or_default().is_ambiguous = true;
        }
    }

    fn owner_name(&self, body: BodyIndex) -> String {
        let Some(Target { file, function }) = self.owners[body.0] else {
            return generic_name(&self.display_name(body));
        };
        let outlined = &self.files[file].outline.functions;
        match outlined.get(function) {
            Some(function) => function.name.clone(),
            None => self.generated[file].headers[function - outlined.len()].name.clone(),
        }
    }

    fn display_name(&self, body: BodyIndex) -> String {
        let body = &self.bodies[body.0];
        if let Some(clone) = body.symbols.first().filter(|symbol| without_clone_suffix(symbol) != *symbol) {
            return demangle(clone);
        }
        let declaration = body.debug.as_ref().map(|debug| &debug.declaration);
        let declared = declaration.and_then(|found| found.name.as_deref());
        let symbol = declaration.and_then(|found| found.linkage_name.as_deref()).or(declared);
        let symbol = symbol.or(body.symbols.first().map(String::as_str)).unwrap_or_default();
        let name = demangle(symbol).to_string();
        // Rust's legacy mangling leaves the type arguments out, but the declaration has them.
        match declared.and_then(|declared| declared.split_once('<')) {
            Some((head, arguments)) if name.ends_with(head) => format!("{name}<{arguments}"),
            _ => name,
        }
    }
}

fn located_declaration(body: &BodySymbols) -> Option<&Declaration> {
    let declaration = &*body.debug.as_ref()?.declaration;
    (declaration.file.is_some() && declaration.line.is_some()).then_some(declaration)
}
