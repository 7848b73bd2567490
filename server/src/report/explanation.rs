//! What `--details` and `--sort retained` add to a report.

use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::digest::{NameStyle, digest};
use super::escape::shorten;
use super::model::{File, Function, Instance, Report};
use super::sort::Sort;
use crate::analysis::{self, FileAnalysis};
use crate::details::{Details, FullDetails, Subject};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Explanation {
    pub details: Option<Box<FullDetails>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details_reason: Option<String>,
}

const NAMES: NameStyle = NameStyle { write: |name| shorten(name, 60).into_owned(), limit: 4 };

impl File {
    /// Holds on to the bodies, which a report otherwise lets go of. `analysis` is what it was made from.
    pub fn with_bodies(mut self, analysis: &FileAnalysis) -> Self {
        for (function, analysed) in self.functions.iter_mut().zip(&analysis.functions) {
            for (instance, analysed) in function.instances.iter_mut().zip(&analysed.instances) {
                instance.analysed = Some(Box::new(analysed.clone()));
            }
        }
        self
    }
}

impl Report {
    pub fn add_retained_bytes(&mut self) {
        self.prepare();
        for function in self.files.iter_mut().flat_map(|file| &mut file.functions) {
            let subjects: Vec<Subject> = function.instances.iter().filter_map(Instance::subject).collect();
            function.retained_bytes = Subject::retained_bytes_of(&subjects);
        }
    }

    /// They go to a function with one body, and to each instance otherwise. `only_largest` spares the work
    /// for rows that will not be shown.
    pub fn add_details(&mut self, only_largest: Option<(usize, Sort)>) {
        self.prepare();
        let mut functions: Vec<&mut Function> = self.files.iter_mut().flat_map(|file| &mut file.functions).collect();
        if let Some((count, sort)) = only_largest {
            functions.sort_by_key(|function| function.rank(sort));
            functions.truncate(count);
        }
        functions.into_par_iter().for_each(|function| {
            function
                .instances
                .par_iter_mut()
                .for_each(|instance| instance.explanation = instance.subject().map(Explanation::new).map(Box::new));
            if let [only] = &mut function.instances[..] {
                function.explanation = only.explanation.take();
            }
        });
    }

    /// The bodies that the totals count, if the files were made [`File::with_bodies`].
    pub fn analysed_bodies(&self) -> Vec<&analysis::Instance> {
        self.prepare();
        self.bodies().filter_map(|(_, _, instance)| instance.analysed.as_deref()).collect()
    }

    fn prepare(&self) {
        let instances = self.functions().flat_map(|(_, function)| &function.instances);
        instances.filter_map(|instance| instance.analysed.as_ref()).for_each(|body| body.home.program.get().prepare());
    }
}

impl Function {
    /// With the instance's name if there are several.
    fn explanations(&self) -> impl Iterator<Item = (Option<&Arc<str>>, &Explanation)> {
        let own = self.explanation.as_deref().map(|explanation| (None, explanation));
        own.into_iter().chain(
            self.instances.iter().filter_map(|instance| Some((Some(&instance.name), instance.explanation.as_deref()?))),
        )
    }

    /// For the table and Markdown. The names in them are not escaped yet.
    pub(super) fn detail_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, explanation) in self.explanations() {
            let indent = if name.is_some() { "  " } else { "" };
            lines.extend(name.map(|name| name.to_string()));
            let said = explanation.details.iter().flat_map(|details| digest(&details.own, NAMES));
            lines.extend(said.map(|(label, text)| format!("{indent}{label}: {text}")));
            lines
                .extend(explanation.details_reason.iter().map(|reason| format!("{indent}No details, since {reason}.")));
        }
        lines
    }

    /// For CSV, under [`detail_headings`]: sums over the instances, which are empty if one has no details.
    pub(super) fn detail_cells(&self) -> Vec<String> {
        let all: Option<Vec<&FullDetails>> =
            self.explanations().map(|(_, explanation)| explanation.details.as_deref()).collect();
        let Some(all) = all.filter(|all| !all.is_empty()) else {
            let reason = self.explanations().find_map(|(_, explanation)| explanation.details_reason.clone());
            let mut cells = vec![String::new(); detail_headings().len() - 1];
            cells.push(reason.unwrap_or_default());
            return cells;
        };
        let rows: Vec<Vec<u64>> =
            all.iter().map(|details| numbers(Some(&details.own)).map(|(.., count)| count).collect()).collect();
        let sums = (0..rows[0].len()).map(|column| rows.iter().map(|row| row[column]).sum::<u64>().to_string());
        let shared = all[0].own.flags.iter().filter(|flag| all.iter().all(|details| details.own.flags.contains(flag)));
        sums.chain([shared.map(|flag| flag.name()).collect::<Vec<_>>().join(" "), String::new()]).collect()
    }
}

impl Instance {
    fn subject(&self) -> Option<Subject<'_>> {
        Some(self.analysed.as_ref()?.subject())
    }
}

impl Explanation {
    fn new(subject: Subject) -> Self {
        let details = FullDetails::of(subject);
        Self { details_reason: details.as_ref().err().map(ToString::to_string), details: details.ok().map(Box::new) }
    }
}

/// As the JSON spells them.
pub(super) fn detail_headings() -> Vec<String> {
    let numbers = numbers(None).map(|(group, key, _)| format!("{group}.{key}"));
    numbers.chain(["flags", "details_reason"].map(str::to_owned)).collect()
}

/// Each with its group and key. Without details, they are all zero.
fn numbers(details: Option<&Details>) -> impl Iterator<Item = (&'static str, &'static str, u64)> {
    let (address, calls, ops) = details.map(|own| (own.address, own.calls, own.arithmetic.ops)).unwrap_or_default();
    let ssa = details.map(|own| [own.ssa.blocks, own.ssa.insts, own.ssa.live_at_block_starts]).unwrap_or_default();
    let ssa = ["blocks", "insts", "live_at_block_starts"].into_iter().zip(ssa);
    let group = |group: &'static str| move |(key, count)| (group, key, count);
    let own = address.rows().map(group("address")).chain(calls.rows().map(group("calls")));
    own.chain(ops.rows().map(group("ops"))).chain(ssa.map(group("ssa")))
}
