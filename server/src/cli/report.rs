//! `irlens report`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use regex::Regex;

use super::progress::with_progress;
use super::{FAILURE, print_error, print_warning, write_results};
use crate::analysis::{analyse_all, find_inputs};
use crate::report::{
    File, Metric, Report, TableOptions, display_path, printable, write_csv, write_markdown, write_table,
};

const DEFAULT_TABLE_ROWS: usize = 30;
/// A few more rows are better than a line that says that there are a few more.
const MAX_UNCUT_TABLE_ROWS: usize = 50;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or folders: .wat, .wast, .wasm, and objects when named
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Largest first by this count [default: insts in the table, else the order of the file]
    #[arg(long, value_enum, value_name = "COUNT")]
    sort: Option<Metric>,
    /// Only the N largest functions
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Every function in the table, however many there are
    #[arg(long, conflicts_with = "top")]
    all: bool,
    /// Only functions whose name matches
    #[arg(long, value_name = "REGEX")]
    filter: Option<Regex>,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
    Csv,
    Markdown,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let base = std::env::current_dir().context("cannot find the working directory")?;
    let inputs = find_inputs(&arguments.paths);
    if inputs.is_empty() {
        print_warning("found no .wat, .wast or .wasm files");
    }
    let files = with_progress(inputs.len(), |monitor| {
        analyse_all(inputs, monitor, |file| File::new(display_path(&file.path, &base), &file.analysis, &file.text))
    });
    let report = Report::new(files.context("cancelled")?);

    // The messages come last, where a long table does not push them off the screen.
    let messages = |of: fn(&File) -> &[_]| -> Vec<String> {
        let lines = report
            .files
            .iter()
            .flat_map(|file| of(file).iter().map(|message| format!("{}{message}", printable(&file.path))));
        lines.collect()
    };
    let (errors, warnings) = (messages(|file| &file.errors), messages(|file| &file.warnings));
    write_results(|out| write(out, report, arguments))?;
    warnings.iter().for_each(print_warning);
    errors.iter().for_each(print_error);
    Ok(if errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::from(FAILURE) })
}

fn write(out: &mut dyn Write, mut report: Report, arguments: &Arguments) -> io::Result<()> {
    let whole = report.totals.counts;
    if let Some(filter) = &arguments.filter {
        report = report.retain(|function| filter.is_match(&function.name));
    }
    let metric = arguments.sort.unwrap_or(Metric::Insts);
    let sort = arguments.sort.or(arguments.top.map(|_| metric));
    if let (Some(count), false) = (arguments.top, arguments.format == Format::Table) {
        report = report.top(count, metric);
    }
    match arguments.format {
        Format::Table => {
            let functions: usize = report.files.iter().map(|file| file.functions.len()).sum();
            if functions == 0 {
                return writeln!(
                    out,
                    "{}",
                    if arguments.filter.is_some() { "no function matches" } else { "no functions" }
                );
            }
            let uncut = arguments.all || functions <= MAX_UNCUT_TABLE_ROWS;
            let rows = arguments.top.unwrap_or(if uncut { functions } else { DEFAULT_TABLE_ROWS });
            write_table(out, &report, &TableOptions { sort: metric, rows, whole, width: terminal_width() })
        }
        Format::Json => {
            sort.into_iter().for_each(|metric| report.sort(metric));
            write_json(out, &report)
        }
        Format::Csv => write_csv(out, &report, sort),
        Format::Markdown => write_markdown(out, &report, sort),
    }
}

fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    let json = if io::stdout().is_terminal() { serde_json::to_vec_pretty(value) } else { serde_json::to_vec(value) }?;
    out.write_all(&json)?;
    writeln!(out)
}

/// `COLUMNS` comes first, so that output that is piped to a pager can be made to fit too.
fn terminal_width() -> Option<usize> {
    let set = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).filter(|&columns| columns > 0);
    set.or_else(|| console::Term::stdout().size_checked().map(|(_, columns)| columns.into()))
}
