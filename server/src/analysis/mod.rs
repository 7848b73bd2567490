//! Turns files into measured functions. Lenses, hovers and reports all read what is made here.

mod attribution;
mod binary;
mod compiled_text;
mod debug_file;
mod findings;
mod gzip;
mod input_files;
mod reading;
mod reasons;
mod run;
mod settings_problems;
mod shipped;
mod size;
mod source;
mod source_lines;
mod wat_file;
mod wat_module;
mod weval_log;
mod workspace;

pub use attribution::{crate_name, generic_name, module_name, type_arguments};
pub use binary::FunctionSummary;
#[cfg(any(test, fuzzing))]
pub use binary::{analyse_binary, summarize_binary};
pub use compiled_text::CompiledLine;
pub use findings::{finding_totals, findings_of, notable_explanations};
pub use input_files::{InputFile, InputKind, cannot_read, differs_from_file, find_inputs};
pub use reasons::Reasons;
pub use run::{Call, LoopControl, Request, Run, RunAge, Runnable};
pub use settings_problems::SettingsProblems;
pub use shipped::{Detail, Shipment, ShippedFile};
pub use size::{LinkedFile, Wanted};
pub use source::{
    BuildRequest, Builder, Choice, Extra, ExtraBuilds, FileBuilds, FileExtra, Measurement, Measurements, MirBuild,
    NoBuild, Preview, PreviewRequest, SourceText, StandalonePolicy, UnitBuilds, placeholder_entry,
};
pub use source_lines::{OperatorSource, SourceLines, SourcePlace, SourceTexts};
pub use wat_file::WatFile;
pub use weval_log::{ConfiguredLog, WevalLog, WevalNote};
pub use workspace::{Analysed, AnalysedFile, Monitor, Workspace, analyse_webassembly};
