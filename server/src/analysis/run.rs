//! Joins a profile with the functions and source lines of its module.

mod callee;
mod lines;
mod module_file;
mod names;
mod runnable;

pub use callee::Call;
use lines::Line;
pub use runnable::Runnable;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, anyhow};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::input_files::cannot_read;
use super::workspace::{AnalysedFile, Workspace};
use crate::base::cancel::Cancel;
use crate::base::text::Text;
use crate::code::wasm::execute::{self, Ending, Executed, Grants, Invocation, Limits, Outcome, Profile, Work};
use crate::model::{FileAnalysis, Function, Groups, Instance, Matcher};

pub struct Run {
    pub subject: Runnable,
    /// `None` for another host's run that is not said to be partial.
    pub ending: Option<Ending>,
    /// The function whose calls alone were counted.
    pub within: Option<String>,
    pub loop_control: LoopControl,
    pub warnings: Vec<String>,
    /// What each body did on each line, by path and line.
    pub lines: Vec<Line>,
    /// By function index.
    bodies: FxHashMap<u32, BodyRun>,
    /// By the positions of a file and of a function in it.
    inline_insts: FxHashMap<(usize, usize), u64>,
}

/// Whether loop control counts among the iops and flops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoopControl {
    Counted,
    LeftOut,
}

/// How a file has changed since it ran.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RunAge {
    Current,
    /// No function has been added or removed, so an index still means the same one.
    Edited,
    Renumbered,
}

/// How a run is to be made.
pub struct Request {
    /// The function to call, in place of the program's entry.
    pub export: Option<String>,
    pub arguments: Vec<String>,
    /// The function whose calls alone are counted.
    pub function: Option<String>,
    pub limits: Limits,
    pub loop_control: LoopControl,
}

struct BodyRun {
    executed: Executed,
    entered: Vec<u64>,
    /// The offsets of the insts that are left out of the ops, ascending.
    not_ops: Vec<u32>,
    warning: Option<String>,
}

impl Run {
    pub fn execute(subject: Runnable, request: Request, grants: Grants, cancel: &Cancel) -> anyhow::Result<Self> {
        let invocation = Invocation {
            program: subject.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            callee: request.export.map(|name| subject.callee_named(&name)).transpose()?.flatten(),
            arguments: request.arguments,
            within: request.function.map(|name| subject.body_named(&name)).transpose()?,
            limits: request.limits,
            grants,
        };
        let mut skips_start = false;
        let mut exposed_name = None;
        if let Some(callee) = &invocation.callee {
            skips_start = subject.blocks.entry().is_some_and(|(name, entry)| name == "_start" && callee.index != entry);
            // A function that the build has exposed has a made-up name in the module.
            if invocation.within == Some(callee.index) && subject.exposed(&callee.name).is_some() {
                exposed_name = Some(callee.name.clone());
            }
        }
        let cancel = cancel.clone();
        let outcome = execute::run(&subject.blocks, invocation, Arc::new(move || cancel.is_cancelled()));
        let Outcome { profile, ending, is_out_of_fuel } =
            outcome.with_context(|| format!("cannot run {}", subject.path.display()))?;
        let mut run = Self::new(subject, &profile, Some(ending), request.loop_control);
        run.within = exposed_name.or(run.within);
        if skips_start {
            let warning = "it is a WASI command, so any constructors that its `_start` calls have not run";
            run.warnings.push(warning.to_owned());
        }
        if is_out_of_fuel {
            run.warnings.push("to give a run more fuel, use `--fuel` or the setting `irlens.run.fuel`".to_owned());
        }
        Ok(run)
    }

    /// The sum of the profiles in `files`. See [`Runnable::of_profile`] for `named` and `searched`.
    pub fn load(
        workspace: &Workspace,
        files: &[PathBuf],
        named: &[PathBuf],
        searched: &[PathBuf],
        loop_control: LoopControl,
    ) -> anyhow::Result<Self> {
        let mut sum: Option<Profile> = None;
        for file in files {
            let in_file = || file.display().to_string();
            let profile = read_profile(file).with_context(in_file)?;
            sum = Some(match sum {
                Some(sum) => sum.plus(profile).with_context(in_file)?,
                None => profile,
            });
        }
        let profile = sum.context("no profile was named; name a file of saved counts")?;
        let subject = Runnable::of_profile(workspace, named, searched, &profile)?;
        let profile = profile.fit_to(&subject.blocks)?;
        Ok(Self::new(subject, &profile, None, loop_control))
    }

    /// `profile` has been fitted to the subject. `ending` is known of a run of our own.
    fn new(subject: Runnable, profile: &Profile, ending: Option<Ending>, loop_control: LoopControl) -> Self {
        let instances: Vec<&Instance> = subject.bodies().map(|body| body.instance).collect();
        let measure = |instance: &&Instance| BodyRun::new(instance, &subject, profile, loop_control);
        let runs: Vec<BodyRun> = instances.par_iter().map(measure).collect();
        let mut warnings = subject.warnings(profile.within);
        warnings.extend(runs.iter().filter_map(|body| body.warning.clone()));
        let bodies = instances.iter().map(|instance| instance.wasm_index()).zip(runs).collect();
        let lines = lines::all(&subject, &bodies);
        Self {
            ending: ending.or_else(|| profile.partial.clone().map(Ending::CutShort)),
            within: profile.within.map(|function| subject.blocks.name(function)),
            loop_control,
            warnings,
            inline_insts: lines::inline_insts(&subject.files, &lines),
            lines,
            bodies,
            subject,
        }
    }

    /// What cut the run short.
    pub fn partial(&self) -> Option<&str> {
        if let Some(Ending::CutShort(cause)) = &self.ending { Some(cause) } else { None }
    }

    pub fn total(&self) -> Executed {
        self.bodies.values().map(|body| body.executed).sum()
    }

    /// Of one of the subject's instances.
    pub fn executed(&self, instance: &Instance) -> Executed {
        self.bodies[&instance.wasm_index()].executed
    }

    /// The sum over its instances, if it has any.
    pub fn executed_by(&self, function: &Function) -> Option<Executed> {
        let instances = function.instances();
        (!instances.is_empty()).then(|| instances.iter().map(|instance| self.executed(instance)).sum())
    }

    /// For each block of one of the subject's instances.
    pub fn entered(&self, instance: &Instance) -> &[u64] {
        &self.bodies[&instance.wasm_index()].entered
    }

    /// The insts that other functions executed on the lines of this one, where it was inlined into them.
    pub fn inline_insts(&self, file: usize, function: usize) -> Option<u64> {
        self.inline_insts.get(&(file, function)).copied()
    }

    /// For each function that one of its files has now, the position of the function that ran.
    /// Among twins it gives nothing rather than a guess.
    pub fn match_functions(&self, file: usize, current: &FileAnalysis, age: RunAge) -> Vec<Option<usize>> {
        let mut matcher = Matcher::new(&self.file(file).analysis.functions, &current.functions);
        if age == RunAge::Renumbered {
            matcher.consider(|function| !function.name.is_unnamed());
        }
        matcher.pair_by_identity(Groups::Single, |_| Some(()));
        if age == RunAge::Current {
            matcher.pair(Groups::Single, |function| Some((&function.name, &function.place, function.index())));
        }
        matcher.into_old_positions()
    }

    pub fn file(&self, position: usize) -> &AnalysedFile {
        &self.subject.files[position]
    }
}

impl LoopControl {
    pub fn left_out_if(is_left_out: bool) -> Self {
        if is_left_out { Self::LeftOut } else { Self::Counted }
    }
}

impl BodyRun {
    fn new(instance: &Instance, subject: &Runnable, profile: &Profile, loop_control: LoopControl) -> Self {
        let index = instance.wasm_index();
        let entered: Vec<u64> = profile.entered(&subject.blocks, index).collect();
        let blocks = subject.blocks.of(index);
        let (mut not_ops, mut warning) = (Vec::new(), None);
        if loop_control == LoopControl::LeftOut
            && entered[0] > 0
            && let Some(body) = instance.body.wasm()
        {
            match body.loop_control_offsets() {
                Ok(offsets) => not_ops = offsets,
                Err(reason) => {
                    let name = &instance.name;
                    warning = Some(format!("the ops of `{name}` still include its loop control, since {reason}"));
                }
            }
        }
        let mut work = Work { blocks: entered.iter().sum(), ..Work::default() };
        for (block, &times) in blocks.iter().zip(&entered) {
            for inst in &block.insts {
                work.add_inst(inst, times, not_ops.binary_search(&inst.offset).is_err());
            }
        }
        Self { executed: Executed { entries: entered[0], work }, entered, not_ops, warning }
    }
}

fn read_profile(file: &Path) -> anyhow::Result<Profile> {
    let bytes = std::fs::read(file).map_err(|error| anyhow!(cannot_read(&error)))?;
    Profile::parse(Text::decode(&bytes).as_str())
}
