//! Why one function or variable is in a linked file.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;

use super::cause::Cause;
use crate::analysis::{LinkedFile, Reasons, generic_name, module_name};
use crate::code::ByteKind;
use crate::code::details::Root;
use crate::code::references::{Arrival, Edge, Link};
use crate::model::is_short_for;
use crate::report::Paths;

const MOST_NAMES_LISTED: usize = 10;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Why {
    /// How many functions and variables have the name. The chain leads to the one that is nearest to a root.
    pub matches: usize,
    /// The code and the data that would go with the last of the chain, its own bytes included.
    pub retained_bytes: u64,
    /// What the first of the chain is. Null if no root is seen to lead to it.
    pub root: Option<Root>,
    /// From the root to what was asked for.
    pub chain: Vec<ChainStep>,
    /// The reference that the user can remove. Null if there is none in the chain.
    pub cut: Option<Cut>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ChainStep {
    pub name: String,
    pub kind: ByteKind,
    pub bytes: u64,
    /// How the step before leads to it. The first has none.
    pub link: Option<Link>,
    /// The user's own file and line that make that link.
    pub path: Option<String>,
    pub line: Option<u32>,
}

/// The last reference of the chain that stands in the user's own code, or without lines the last of all.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Cut {
    /// The position in `chain` of the step that it leads to.
    pub step: usize,
    /// At how many places the step before calls that one.
    pub calls: u32,
    /// What would go if the step before did not use that one at all.
    pub saved_bytes: u64,
    /// Likewise, if no indirect call needs the functions whose addresses would go too.
    pub most_saved_bytes: u64,
    /// The other functions and variables that refer to that step.
    pub other_users: Vec<String>,
}

/// A vertex of a chain, with the edge that leads to it.
#[derive(Clone, Copy)]
struct Hop {
    vertex: usize,
    edge: Option<Edge>,
}

impl Why {
    pub fn new(file: &LinkedFile, wanted: &str, paths: &Paths) -> Result<Self, String> {
        let reasons = file.reasons().map_err(|cause| format!("irlens cannot tell what refers to what: {cause}"))?;
        let found = find(&reasons, wanted)?;
        let chains = found.iter().map(|&vertex| chain_to(&reasons, vertex));
        let hops = chains.min_by_key(|hops| rank(&reasons, hops)).expect("something was found");

        let mut chain = Vec::new();
        for (position, hop) in hops.iter().enumerate() {
            let line = hop.edge.and_then(|edge| reasons.line_of(hops[position - 1].vertex, edge));
            chain.push(ChainStep {
                name: reasons.name(hop.vertex),
                kind: if reasons.graph().is_function(hop.vertex) { ByteKind::Code } else { ByteKind::Data },
                bytes: reasons.graph().bytes(hop.vertex),
                link: hop.edge.map(|edge| edge.link),
                path: line.as_ref().map(|line| paths.show(&line.file)),
                line: line.map(|line| line.line),
            });
        }
        Ok(Self {
            matches: found.len(),
            retained_bytes: reasons.retained_bytes(hops[hops.len() - 1].vertex),
            root: if let Arrival::Root(root) = reasons.arrival(hops[0].vertex) { Some(root) } else { None },
            cut: Cut::new(&reasons, &hops, &chain),
            chain,
        })
    }
}

impl Cut {
    fn new(reasons: &Reasons, hops: &[Hop], chain: &[ChainStep]) -> Option<Self> {
        // To remove an indirect call frees nothing, since the table still holds what it might reach.
        let is_certain = |step: &ChainStep| step.link.is_some_and(Link::is_certain);
        let own = chain.iter().rposition(|step| is_certain(step) && step.line.is_some());
        let step = own.or_else(|| chain.iter().rposition(is_certain))?;
        let (user, target) = (hops[step - 1].vertex, hops[step].vertex);
        let saving = reasons.graph().saving_without(user, target);
        let others = reasons.graph().users_of(target).into_iter().filter(|&other| other != user);
        Some(Self {
            step,
            calls: hops[step].edge?.calls,
            saved_bytes: saving.bytes,
            most_saved_bytes: saving.at_most_bytes,
            other_users: others.map(|other| reasons.name(other)).collect(),
        })
    }
}

/// From the root.
fn chain_to(reasons: &Reasons, mut last: usize) -> Vec<Hop> {
    let mut hops = Vec::new();
    while let Arrival::From { vertex, edge } = reasons.arrival(last) {
        hops.push(Hop { vertex: last, edge: Some(edge) });
        last = vertex;
    }
    hops.push(Hop { vertex: last, edge: None });
    hops.reverse();
    hops
}

/// The lowest is best: a certain chain from an export or the entry, then a short one, then one to much.
fn rank(reasons: &Reasons, hops: &[Hop]) -> impl Ord + use<> {
    let is_rooted = matches!(reasons.arrival(hops[0].vertex), Arrival::Root(root) if root < Root::Table);
    let guesses = hops.iter().filter(|hop| hop.edge.is_some_and(|edge| !edge.link.is_certain())).count();
    (!is_rooted, guesses, hops.len(), Reverse(reasons.retained_bytes(hops[hops.len() - 1].vertex)))
}

/// The vertices of one function, of one generic, or of one crate, module or cause. A closer match hides looser ones.
fn find(reasons: &Reasons, wanted: &str) -> Result<Vec<usize>, String> {
    let names: Vec<String> = (0..reasons.graph().vertex_count()).map(|vertex| reasons.name(vertex)).collect();
    let select = |fits: &dyn Fn(&str) -> bool| Vec::from_iter((0..names.len()).filter(|&vertex| fits(&names[vertex])));
    let listed = |vertices: &[usize]| {
        let distinct: BTreeSet<&str> = vertices.iter().map(|&vertex| names[vertex].as_str()).collect();
        let first = distinct.iter().take(MOST_NAMES_LISTED).map(|name| format!("`{name}`"));
        let more = if distinct.len() > MOST_NAMES_LISTED { " and more" } else { "" };
        Vec::from_iter(first).join(", ") + more
    };

    let exact = select(&|name| name == wanted);
    if !exact.is_empty() {
        return Ok(exact);
    }
    let similar = select(&|name| name.contains(wanted));
    let short = select(&|name| is_short_for(wanted, name) || is_short_for(wanted, &generic_name(name)));
    let families: BTreeSet<String> = short.iter().map(|&vertex| generic_name(&names[vertex])).collect();
    let scope = format!("{wanted}::");
    let mut members = select(&|name| name.trim_start_matches('<').starts_with(&scope));
    if members.is_empty() && short.is_empty() {
        // A module may go by the end of its path too.
        let inner_scope = format!("::{scope}");
        members = select(&|name| module_name(name).is_some_and(|module| (module + "::").contains(&inner_scope)));
    }
    if members.is_empty() && short.is_empty() {
        members = select(&|name| Cause::of_name(name).is_some_and(|cause| cause.label().name == wanted));
    }
    match families.len() {
        1 => Ok(short),
        _ if !members.is_empty() => Ok(members),
        0 if similar.is_empty() => Err(format!(
            "nothing in it is named `{wanted}`; it may have been inlined, merged with an equal function, or be a \
             zeroed variable, which takes no room in the file. `--by symbol --all` lists the names"
        )),
        0 => Err(format!("nothing in it is named `{wanted}`; similar names are {}", listed(&similar))),
        _ => Err(format!("`{wanted}` could mean {}; give more of the name", listed(&short))),
    }
}
