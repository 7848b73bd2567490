//! The source files of a linked module.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::builds::FileBuilds;
use super::measurement::Measurement;
use crate::analysis::workspace::AnalysedFile;
use crate::base::overlay::Overlay;
use crate::inputs::Checker;

/// Those that have functions, by their real paths, as they were compiled. `first` comes first.
pub fn files_of(measurement: &Arc<Measurement>, first: &Path, overlay: &Overlay) -> Vec<AnalysedFile> {
    let (builds, checker) = (FileBuilds::only(measurement), Checker::new(overlay.clone()));
    let with_functions = measurement.files.iter().filter(|(_, file)| file.outcomes().next().is_some());
    let mut files: Vec<AnalysedFile> = with_functions
        .map(|(path, file)| AnalysedFile {
            path: PathBuf::clone(path),
            text: Arc::clone(&file.source.text),
            analysis: Arc::new(builds.analyse(path, &file.source, &checker)),
        })
        .collect();
    files.sort_by(|a, b| (a.path != first, &a.path).cmp(&(b.path != first, &b.path)));
    files
}
