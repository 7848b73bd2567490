//! The executed counts in a report. Their JSON form is public: see `docs/running.md`.

use std::collections::HashSet;
use std::num::NonZeroU64;

use serde::Serialize;

use super::paths::Paths;
use super::{File, Report};
use crate::analysis::{LoopControl, Run};
use crate::code::wasm::execute::{Ending, Executed, Work};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RunSummary {
    /// The run was cut short, so its counts are upper bounds.
    partial: bool,
    /// What cut it short.
    cause: Option<String>,
    /// What the function returned.
    results: Option<Vec<String>>,
    /// The same as the source would write it, such as `true`, `'a'` or `null`.
    #[serde(skip_serializing_if = "Option::is_none")]
    source_results: Option<Vec<String>>,
    /// What the program gave to WASI's `proc_exit`.
    exit_status: Option<i32>,
    /// The function whose calls alone were counted.
    within: Option<String>,
    /// Whether loop control is among the iops and flops.
    loop_control: bool,
    /// Of the whole module.
    pub totals: Executed,
    /// Those on which something ran, by path and line.
    pub lines: Vec<RunLine>,
    /// Why the numbers may not be what they seem.
    warnings: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RunLine {
    pub path: String,
    pub line: usize,
    #[serde(flatten)]
    pub work: Work,
    /// Its position in the run's own lines.
    #[serde(skip)]
    pub position: usize,
}

impl Report {
    /// The static counts are those of the module that ran.
    /// `keep` chooses functions by name, and with them the lines that they ran.
    pub fn of_run(run: &Run, paths: &Paths, keep: impl Fn(&str) -> bool) -> Self {
        let mut files = Vec::new();
        for (position, analysed) in run.subject.files.iter().enumerate() {
            let mut file = File::new(paths.show(&analysed.path), &analysed.analysis, &analysed.text, paths);
            for (number, (listed, function)) in file.functions.iter_mut().zip(&analysed.analysis.functions).enumerate()
            {
                listed.executed = run.executed_by(function).map(Box::new);
                listed.executed_inline = run.inline_insts(position, number).and_then(NonZeroU64::new);
                for (listed, instance) in listed.instances.iter_mut().zip(function.instances()) {
                    listed.executed = Some(Box::new(run.executed(instance)));
                }
            }
            files.push(file);
        }
        let mut report = Self::new(files, &run.subject.external);
        for (listed, instance) in report.external.iter_mut().zip(&run.subject.external) {
            listed.executed = Some(Box::new(run.executed(instance)));
        }
        let mut kept = HashSet::new();
        for body in run.subject.bodies() {
            if keep(body.owner.map_or(&body.instance.name, |owner| &owner.function.name)) {
                kept.insert(body.instance.wasm_index());
            }
        }
        report.run = Some(RunSummary::new(run, paths, &kept));
        report.filter(keep)
    }
}

impl RunSummary {
    fn new(run: &Run, paths: &Paths, bodies: &HashSet<u32>) -> Self {
        let mut lines: Vec<RunLine> = Vec::new();
        for (position, line) in run.lines.iter().enumerate().filter(|(_, line)| bodies.contains(&line.body)) {
            let is_same =
                |last: &&mut RunLine| last.line == line.line + 1 && run.lines[last.position].path == line.path;
            match lines.last_mut().filter(is_same) {
                Some(last) => last.work += line.work,
                None => {
                    lines.push(RunLine { path: paths.show(&line.path), line: line.line + 1, work: line.work, position })
                }
            }
        }
        let returned = if let Some(Ending::Returned(values)) = &run.ending { Some(values) } else { None };
        Self {
            partial: run.partial().is_some(),
            cause: run.partial().map(str::to_owned),
            results: returned.map(|values| values.iter().map(|value| value.number.clone()).collect()),
            source_results: returned.map(|values| values.iter().map(|value| value.text.clone()).collect()),
            exit_status: if let Some(Ending::Exited(status)) = run.ending { Some(status) } else { None },
            within: run.within.clone(),
            loop_control: run.loop_control == LoopControl::Counted,
            totals: run.total(),
            lines,
            warnings: run.warnings.clone(),
        }
    }
}
