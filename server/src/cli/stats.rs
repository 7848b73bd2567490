//! `irlens stats`

use std::collections::HashSet;
use std::process::ExitCode;
use std::sync::Arc;

use rayon::prelude::*;

use super::inputs::{Inputs, Messages, analyse};
use super::{write_json, write_results};
use crate::analysis::{Instance, LazyProgram};
use crate::details::{Details, Stats};
use crate::report::{File, Report, StatsDocument, write_stats_csv, write_stats_text};

/// Details are summed and dropped this many at a time.
const BATCH: usize = 1024;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// How to print the tables
    #[arg(long, value_enum, default_value_t)]
    format: Format,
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
    let analysed = analyse(&arguments.inputs, |file, listed| {
        (listed.with_bodies(&file.analysis), file.analysis.programs.clone())
    })?;
    let (files, programs): (Vec<File>, Vec<_>) = analysed.files.into_iter().unzip();
    let report = Report::new(files, &[]);
    let stats = sum(&report.analysed_bodies(), &programs.concat());
    write_results(|out| match arguments.format {
        Format::Text => write_stats_text(out, &stats),
        Format::Json => write_json(out, &StatsDocument::new(&stats)),
        Format::Csv => write_stats_csv(out, &stats),
    })?;
    Ok(Messages::of(&report.files).print())
}

/// `programs` brings in the modules that have no function.
fn sum(bodies: &[&Instance], programs: &[Arc<LazyProgram>]) -> Stats {
    let mut stats = Stats::new();
    for batch in bodies.chunks(BATCH) {
        let details: Vec<_> = batch.par_iter().map(|body| Details::of(body.subject())).collect();
        for (body, details) in batch.iter().zip(details) {
            stats.add_function(body.subject(), body.compiled.counts, details);
        }
    }
    let mut seen = HashSet::new();
    let all = programs.iter().chain(bodies.iter().map(|body| &body.home.program));
    for program in all.filter(|program| seen.insert(Arc::as_ptr(program))) {
        stats.module += program.get().module_table();
    }
    stats
}
