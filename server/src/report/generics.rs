//! Generics, ranked by what all their copies cost.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::Report;
use crate::analysis::{generic_name, type_arguments};
use crate::code::{CodeKind, Counts, TotalsByCode};
use crate::model::JSON_VERSION;

#[derive(Serialize)]
pub struct Generics {
    version: u32,
    /// Within each kind of code, those with the most insts come first.
    pub generics: Vec<Generic>,
    /// Of all the bodies that were looked at, whether they are generic or not.
    pub totals_by_code: TotalsByCode,
    /// Some of the bodies are from an older text.
    pub stale: bool,
}

#[derive(Serialize)]
pub struct Generic {
    pub name: String,
    pub code: CodeKind,
    /// How many bodies it has, with those of its closures.
    pub copies: u64,
    pub counts: Counts,
    /// Of the insts of its kind of code.
    pub share: f64,
}

impl Generics {
    /// Takes in the external bodies, since the copies of a library's generics are often the larger part.
    pub fn of(report: &Report) -> Self {
        let bodies = Vec::from_iter(report.bodies().map(|body| body.instance).chain(&report.external));
        let totals_by_code: TotalsByCode = bodies.iter().copied().collect();
        let mut by_name: BTreeMap<(CodeKind, String), Generic> = BTreeMap::new();
        let (mut seen, mut known_as_generic) = (FxHashSet::default(), FxHashSet::default());
        for body in bodies.iter().filter(|body| !body.name.is_unnamed()) {
            let name = generic_name(&body.name);
            // Rust's older symbols have no type arguments, so there only a second body of one name shows a generic.
            let is_repeated = !seen.insert(&body.name) && body.name.contains("::") && !body.name.contains(['{', '(']);
            if is_repeated || !body.made_by.is_empty() || type_arguments(&body.name).is_some() {
                known_as_generic.insert(name.clone());
            }
            let empty =
                Generic { name: name.clone(), code: body.code, copies: 0, counts: Counts::default(), share: 0.0 };
            let generic = by_name.entry((body.code, name)).or_insert(empty);
            generic.copies += 1;
            generic.counts = generic.counts + body.counts;
            generic.share = generic.counts.insts as f64 / totals_by_code.of(body.code).counts.insts.max(1) as f64;
        }
        let mut generics = Vec::from_iter(by_name.into_values().filter(|one| known_as_generic.contains(&one.name)));
        generics.sort_by_key(|generic| (generic.code, Reverse(generic.counts.insts)));
        Self { version: JSON_VERSION, generics, totals_by_code, stale: report.files.iter().any(|file| file.is_stale()) }
    }
}
