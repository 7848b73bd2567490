//! `irlens stats`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{anyhow, bail};

use super::inputs::{Inputs, Messages, analyse, analyse_with, list};
use super::{write_json, write_results};
use crate::analysis::{StandalonePolicy, WevalLog};
use crate::base::escape::{printable, printable_path};
use crate::code::wasm::Program;
use crate::render::{
    MirStats, StatsDocument, WevalRow, write_generics_csv, write_generics_text, write_stats_csv, write_stats_text,
};
use crate::report::{File, Generics, Report};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// How to print the tables
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Count the statements of Rust's MIR (rustc's intermediate form) instead of compiled code
    #[arg(long, conflicts_with_all = ["weval_log", "no_build"])]
    mir: bool,
    /// Rank generics and templates by what all their copies cost
    #[arg(long, conflicts_with_all = ["weval_log", "mir"])]
    generics: bool,
    /// Add the statistics that the partial evaluator weval printed with --show-stats. Name weval's input as PATH
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    weval_log: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    #[value(alias = "table")]
    Text,
    Json,
    Csv,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    if arguments.mir {
        return run_on_mir(arguments);
    }
    if arguments.generics {
        return rank_generics(arguments);
    }
    let read = |path| WevalLog::read(path).map_err(|fault| anyhow!("{}: {fault}", printable_path(path)));
    let log = arguments.weval_log.as_deref().map(|path| read(path).map(|log| (path, log))).transpose()?;
    let analysed = analyse(&arguments.inputs, |file, listed| {
        let programs = file.analysis.wasm_programs.iter().map(|program| (file.path.clone(), Arc::clone(program)));
        (listed.with_bodies(&file.analysis), Vec::from_iter(programs))
    })?;
    let (files, programs): (Vec<File>, Vec<_>) = analysed.files.into_iter().unzip();
    let report = Report::new(files, &[]);
    let (programs, messages) = (programs.concat(), Messages::of(&report.files).with_caveats(&report.files));
    let rows = log.map_or(Ok(Vec::new()), |(path, log)| weval_rows(path, &log, &programs));
    // An error in the module may be why the log does not fit.
    let rows = rows.inspect_err(|_| _ = messages.print())?;
    let document = StatsDocument::new(&report, &Vec::from_iter(programs.iter().map(|(_, program)| program)), rows);
    write_results(|out| match arguments.format {
        Format::Text => write_stats_text(out, &document),
        Format::Json => write_json(out, &document),
        Format::Csv => write_stats_csv(out, &document),
    })?;
    Ok(messages.print())
}

fn run_on_mir(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let inputs = Inputs { with_mir: true, ..arguments.inputs.clone() };
    let report = Report::new(analyse_with(StandalonePolicy::Never, &inputs, |_, listed| listed)?.files, &[]);
    let stats = MirStats::new(&report);
    write_results(|out| match arguments.format {
        Format::Text => stats.write_text(out),
        Format::Json => write_json(out, &stats),
        Format::Csv => stats.write_csv(out),
    })?;
    Ok(Messages::of(&report.files).print())
}

fn rank_generics(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let analysed = list(&arguments.inputs)?;
    let report = Report::new(analysed.files, &analysed.external);
    let ranking = Generics::of(&report);
    write_results(|out| match arguments.format {
        Format::Text => write_generics_text(out, &ranking),
        Format::Json => write_json(out, &ranking),
        Format::Csv => write_generics_csv(out, &ranking),
    })?;
    Ok(Messages::of(&report.files).with_caveats(&report.files).print())
}

/// A log that is wrong about one function is of another module, so all of it is refused.
fn weval_rows(path: &Path, log: &WevalLog, programs: &[(PathBuf, Arc<Program>)]) -> anyhow::Result<Vec<WevalRow>> {
    if programs.is_empty() {
        bail!("--weval-log needs the module that weval read, as a .wasm or .wat file");
    }
    let modules: Vec<_> = programs.iter().map(|(file, program)| (file.as_path(), program.analysis())).collect();
    let rows: Result<_, String> = log.join(&modules).iter().map(WevalRow::new).collect();
    rows.map_err(|cause| {
        let advice = "name the module that weval read, or run weval again";
        anyhow!("{} does not fit the module: {}; {advice}", printable_path(path), printable(&cause))
    })
}
