//! Works out the findings of whole files at once, so that their builds need not keep what that takes.

use std::path::PathBuf;

use super::builds::UnitBuilds;
use crate::analysis::findings::keep_findings_in_scratch;
use crate::code::ScratchProgram;

impl UnitBuilds {
    /// For a caller that is going to ask for the findings of some files, which are named by their real paths.
    pub fn prepare_findings(&self, files: &[PathBuf]) {
        let Some(built) = self.succeeded() else { return };
        for measurement in [&built.real].into_iter().chain(&built.standalone) {
            let mut scratch = ScratchProgram::default();
            for file in files.iter().filter_map(|path| measurement.files.get(path)) {
                for outcome in file.outcomes() {
                    keep_findings_in_scratch(&outcome.instances, &mut scratch);
                }
            }
        }
    }
}
