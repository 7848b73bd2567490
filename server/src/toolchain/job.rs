//! What every step of one request needs.

use std::fmt::Debug;
use std::hash::Hash;
use std::process::{Command, Output};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::build::BuildInfo;
use super::cache::{Cache, Record};
use super::error::BuildError;
use super::process;
use super::remarks::{self, Remarking};
use crate::base::cancel::Cancel;
use crate::config::{Config, Target};
use crate::inputs::{Input, Memo, Recorded, Recorder};

#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub cache: &'a Cache,
    pub config: &'a Config,
    pub target: &'a Target,
    /// The only way to the user's files, the buffers and the environment.
    pub inputs: &'a Recorder<'a>,
    pub cancel: &'a Cancel,
    pub remarking: Remarking<'a>,
}

impl Job<'_> {
    /// Does a step with a record of its own, on which the job rests too.
    pub fn part<T>(&self, work: impl FnOnce(&Job) -> T) -> Recorded<T> {
        self.inputs.part(|inputs| work(&Job { inputs, ..*self }))
    }

    /// Does a step unless the cache on disk has its result. The key must hold all that the step is given, and
    /// `expected` names inputs that it is known to have.
    pub fn cached<T: Serialize + DeserializeOwned>(
        &self,
        key: &impl Debug,
        expected: &[Input],
        mut work: impl FnMut(&Job) -> Result<Record<T>, BuildError>,
    ) -> Result<Record<T>, BuildError> {
        // What is stored under a key must not depend on who asked for it.
        let job = Job { remarking: Remarking::No, ..*self };
        self.cache.remember(key, expected, self.inputs, |inputs| work(&Job { inputs, ..job }))
    }

    /// Likewise for the compile of a unit. A job that wants remarks gets those in place of the code.
    pub fn compiled(
        &self,
        key: &impl Debug,
        expected: &[Input],
        mut compile: impl FnMut(&Job) -> Result<Record<BuildInfo>, BuildError>,
    ) -> Result<Record<BuildInfo>, BuildError> {
        match self.remarking {
            Remarking::Wanted => self.cached(&(key, "remarks"), expected, |job| remarks::gather(job, &mut compile)),
            Remarking::No | Remarking::Into(_) => self.cached(key, expected, compile),
        }
    }

    /// Likewise with a memo in memory, for what many files of one project ask.
    pub fn memoized<K: Clone + Eq + Hash, T>(
        &self,
        memo: &Memo<K, T, BuildError>,
        key: &K,
        mut work: impl FnMut(&Job) -> Result<T, BuildError>,
    ) -> Result<Arc<T>, BuildError> {
        memo.get(key, self.inputs, |inputs| work(&Job { inputs, ..*self }))
    }

    pub fn run(&self, command: &mut Command) -> Result<Output, BuildError> {
        self.run_within(self.config.build_timeout(), command)
    }

    pub fn run_within(&self, timeout: Duration, command: &mut Command) -> Result<Output, BuildError> {
        self.cancel.check()?;
        let start = Instant::now();
        let result = process::run(command, timeout, self.cancel);
        tracing::info!("{}", process::account(command, start.elapsed(), &result));
        result
    }
}
