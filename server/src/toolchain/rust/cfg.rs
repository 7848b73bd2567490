//! Asking rustc which options of `cfg` a build has: its target's, its features, and those of its build script.

use std::process::Command;

use super::Product;
use super::arguments::Arguments;
use super::mirror::Mirror;
use super::replay::Replay;
use crate::base::paths::real_path;
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure};
use crate::toolchain::{Cfg, Job, Variant, depfile};

impl Replay<'_> {
    /// Only a real build has it. `dependency_list` is what rustc wrote in that build.
    pub(super) fn cfg(
        &self,
        arguments: &Arguments,
        dependency_list: &str,
        mirror: &Mirror,
        job: &Job,
    ) -> Result<Option<Cfg>, BuildError> {
        if self.plan.product != Product::Objects(Variant::Real) {
            return Ok(None);
        }
        let original = |name| real_path(&mirror.original_of(&real_path(&self.call.folder.join(name))));
        let files = depfile::files(dependency_list).into_iter().map(original).collect();
        let arguments = arguments.for_measuring();
        // The options do not change with an edit, so this rarely starts rustc.
        let printed = job.cached(&("cfg", &self.plan.rustc, &arguments), &[], |job| {
            let mut command = Command::new(&self.call.command[0]);
            command.current_dir(&self.call.folder).envs(self.call.variables.iter().cloned());
            let output = job.run(command.args(&arguments).arg("--print=cfg"))?;
            if !output.status.success() {
                return Err(Failure::from_output("rustc", &output).into());
            }
            Ok(Record::new(Vec::from_iter(String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned))))
        });
        match printed {
            Ok(printed) => Ok(Some(Cfg { options: printed.value, files })),
            // The numbers do not depend on it.
            Err(BuildError::Failed(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
