//! Measures files as a git revision has them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{AnalysedFile, Workspace};
use crate::analysis::input_files::{find_inputs, is_excluded};
use crate::analysis::source::StandalonePolicy;
use crate::base::overlay::Overlay;
use crate::inputs::Recorder;
use crate::model::FileAnalysis;
use crate::toolchain::{BuildError, Checkout, Revision};

impl Workspace<'_> {
    /// `paths` lie in the revision's working tree, in their real folders, and so do those of the results.
    /// What the revision does not have is left out.
    pub fn analyse_revision(
        &self,
        revision: &Revision,
        paths: &[PathBuf],
        recorder: &Recorder,
    ) -> Result<Vec<AnalysedFile>, BuildError> {
        let checkout = self.builder.toolchains()?.check_out(revision, self.monitor.cancel())?;
        let copies = paths.iter().map(|path| checkout.relocation.to_copy(path));
        let mut inputs = find_inputs(&Vec::from_iter(copies.filter(|copy| checkout.holds(copy))));
        // What is excluded today is left out of both sides, or all its functions would seem to have been removed.
        let is_excluded = |path: &Path| is_excluded(path, recorder.checker());
        let named_anyway: Vec<&PathBuf> = paths.iter().filter(|path| is_excluded(path)).collect();
        inputs.retain(|input| {
            let original = checkout.relocation.to_original(&input.path);
            let is_wanted = !is_excluded(&original) || named_anyway.iter().any(|named| original.starts_with(named));
            is_wanted && checkout.holds(&input.path)
        });
        let builder = self.builder.relocated(checkout.relocation.clone());
        let workspace = Workspace {
            builder: &builder,
            overlay: &Overlay::default(),
            standalone: StandalonePolicy::Always,
            ..*self
        };
        let analysed = workspace.analyse(&inputs, |AnalysedFile { path, text, analysis }| AnalysedFile {
            path: checkout.relocation.to_original(&path),
            text,
            analysis: Arc::new(brought_back(Arc::unwrap_or_clone(analysis), &checkout)),
        });
        let analysed = analysed.ok_or(BuildError::Cancelled)?;
        checkout.record_users_side(&analysed.inputs, recorder);
        Ok(analysed.files)
    }
}

fn brought_back(mut analysis: FileAnalysis, checkout: &Checkout) -> FileAnalysis {
    for message in analysis.problems.iter_mut().map(|problem| &mut problem.message).chain(&mut analysis.obstacle) {
        *message = checkout.relocation.with_original_paths(message);
    }
    // An artifact that is not under version control was built from today's source.
    let artifact = analysis.provenance.as_ref().and_then(|provenance| provenance.artifact.as_deref());
    if artifact.is_some_and(|artifact| !checkout.holds(artifact)) {
        analysis.functions.iter_mut().for_each(|function| function.outcome_mut().stale = true);
    }
    analysis
}
