//! A whole report, and the bodies that its totals count.

use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::run::RunSummary;
use super::{File, FunctionRow, Group, InstanceRow};
use crate::code::findings::FindingKind;
use crate::code::{CodeKind, Counts, Totals, TotalsByCode};
use crate::model::{Instance, JSON_VERSION};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Report {
    #[cfg_attr(test, schemars(extend("const" = JSON_VERSION)))]
    version: u32,
    pub files: Vec<File>,
    /// Bodies that builds drew from outside the inputs.
    pub external: Vec<InstanceRow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<Vec<Group>>,
    /// Those of WebAssembly if there is any, and otherwise those of the kind of code with the most bytes.
    pub totals: Totals,
    /// Of the bodies that are listed, each once, and none of the standalone build.
    pub totals_by_code: TotalsByCode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<RunSummary>,
    /// The kinds whose findings a table lists. Empty unless findings were asked for.
    #[serde(skip)]
    pub listed_findings: Vec<FindingKind>,
}

/// A body that the totals count, with the function that it is listed under.
pub(super) struct CountedBody<'a> {
    pub file: &'a File,
    pub function: &'a FunctionRow,
    pub instance: &'a InstanceRow,
}

impl Report {
    pub fn new(files: Vec<File>, external: &[Instance]) -> Self {
        let external = external.iter().map(InstanceRow::new).collect();
        Self {
            version: JSON_VERSION,
            files,
            external,
            groups: None,
            totals: Totals::default(),
            totals_by_code: TotalsByCode::default(),
            run: None,
            listed_findings: Vec::new(),
        }
        .with_totals()
    }

    pub fn functions(&self) -> impl Iterator<Item = (&File, &FunctionRow)> + Clone {
        self.files.iter().flat_map(|file| file.functions.iter().map(move |function| (file, function)))
    }

    /// The kind of code among which a function is ranked and listed. One without counts has none of its own.
    pub fn section_of(&self, file: &File, function: &FunctionRow) -> CodeKind {
        let of_file = || file.code.filter(|&code| self.totals_by_code.has(code));
        function.code().or_else(of_file).or_else(|| self.totals_by_code.main_code()).or(file.code).unwrap_or_default()
    }

    pub fn has_machine_code(&self) -> bool {
        self.files.iter().filter_map(|file| file.code).chain(self.totals_by_code.codes()).any(|code| !code.is_wasm())
    }

    /// Each body once. A shared one goes with the function that it was compiled from, if that is listed.
    pub(super) fn bodies(&self) -> impl Iterator<Item = CountedBody<'_>> {
        let real = self.functions().filter(|(_, function)| !function.standalone);
        let owners = real.clone().filter(|(_, function)| function.same_as.is_none());
        let merged = real.filter(|(_, function)| function.same_as.is_some());
        let bodies = owners.chain(merged).flat_map(|(file, function)| {
            function.instances.iter().map(move |instance| CountedBody { file, function, instance })
        });
        let mut seen = FxHashSet::default();
        bodies.filter(move |body| seen.insert(body.instance.body_id))
    }

    /// For each function, the sum of the bodies that the totals count under it, if there are any.
    pub fn counted_by_function(&self) -> Vec<Option<Counts>> {
        let mut sums: FxHashMap<*const FunctionRow, Counts> = FxHashMap::default();
        for body in self.bodies() {
            let sum = sums.entry(ptr::from_ref(body.function)).or_default();
            *sum = *sum + body.instance.counts;
        }
        self.functions().map(|(_, function)| sums.get(&ptr::from_ref(function)).copied()).collect()
    }

    pub(super) fn with_totals(self) -> Self {
        let totals_by_code: TotalsByCode = self.bodies().map(|body| body.instance).collect();
        let totals = totals_by_code.of(totals_by_code.main_code().unwrap_or_default());
        Self { totals, totals_by_code, ..self }
    }
}
