//! `irlens report`

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use regex::Regex;

use super::progress::with_progress;
use super::{FAILURE, print_error, print_warning, write_json, write_results};
use crate::analysis::{Builder, Workspace, find_inputs};
use crate::report::{self, File, GroupBy, Listing, Message, Metric, Paths, Report, TableOptions};
use crate::toolchain::{Overlay, Settings};

const DEFAULT_TABLE_ROWS: usize = 30;
/// A few more rows are better than a line that says that there are a few more.
const MAX_UNCUT_TABLE_ROWS: usize = 50;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or folders: .wat, .wast, .wasm, Rust, C and C++; also .o, .a and .rlib when named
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
    /// A row for each group of functions
    #[arg(long, value_enum, value_name = "KEY")]
    group_by: Option<GroupBy>,
    /// Start no compiler: source gets its source counts, and those of artifacts
    #[arg(long)]
    no_build: bool,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
    Csv,
    Markdown,
    Html,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let paths = Paths::new(&[std::env::current_dir().context("cannot find the working directory")?]);
    let inputs = find_inputs(&arguments.paths);
    if inputs.is_empty() {
        print_warning("found no WebAssembly, Rust, C or C++ files");
    }
    let analysed = with_progress(inputs.len(), |monitor| {
        let workspace = Workspace {
            builder: &Builder::new(Settings::default()),
            overlay: &Overlay::default(),
            no_build: arguments.no_build.then_some("not built"),
            monitor,
        };
        workspace.analyse(&inputs, |file| File::new(paths.show(&file.path), &file.analysis, &file.text, &paths))
    });
    let analysed = analysed.context("cancelled")?;
    let report = Report::new(analysed.files, &analysed.external);

    // The messages come last, where a long table does not push them off the screen.
    let (errors, warnings) = (messages(&report, |file| &file.errors), messages(&report, |file| &file.warnings));
    write_results(|out| write(out, report, arguments))?;
    warnings.iter().for_each(print_warning);
    errors.iter().for_each(print_error);
    Ok(if errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::from(FAILURE) })
}

/// What holds for many files, such as a missing compiler, is said once.
fn messages(report: &Report, of: fn(&File) -> &[Message]) -> Vec<String> {
    let mut said = HashSet::new();
    let all = report.files.iter().flat_map(|file| of(file).iter().map(|message| message.text(&file.path)));
    all.filter(|text| said.insert(text.clone())).collect()
}

fn write(out: &mut dyn Write, mut report: Report, arguments: &Arguments) -> io::Result<()> {
    let whole = report.totals.counts;
    if let Some(filter) = &arguments.filter {
        report = report.filter(|name| filter.is_match(name));
    }
    let is_table = arguments.format == Format::Table;
    let metric = arguments.sort.unwrap_or(Metric::Insts);
    let sort = (is_table || arguments.sort.is_some() || arguments.top.is_some()).then_some(metric);
    // The table makes its own cut, since it says what it leaves out.
    let top = arguments.top.filter(|_| !is_table);
    if let Some(by) = arguments.group_by {
        let mut groups = by.groups(&report);
        groups.sort_by_key(|group| report::rank(Some(group.counts), metric));
        groups.truncate(top.unwrap_or(usize::MAX));
        report.groups = Some(groups);
    } else if let Some(count) = top {
        report = report.top(count, metric);
    }
    if let (Some(metric), Format::Json) = (sort, arguments.format) {
        report.sort(metric);
    }

    let listing = || match report.groups.as_ref().zip(arguments.group_by) {
        Some((groups, by)) => Listing::of_groups(&report, groups, by),
        None => Listing::of_functions(&report, sort),
    };
    match (arguments.format, &report.groups) {
        (Format::Json, _) => write_json(out, &report),
        (Format::Html, _) => out.write_all(report::html_page(&report).as_bytes()),
        (Format::Csv, Some(groups)) => report::write_groups_csv(out, groups),
        (Format::Csv, None) => report::write_csv(out, &report, sort),
        (Format::Markdown, _) => report::write_markdown(out, &listing()),
        (Format::Table, _) => {
            let listing = listing();
            if listing.rows.is_empty() {
                return writeln!(
                    out,
                    "{}",
                    if arguments.filter.is_some() { "no function matches" } else { "no functions" }
                );
            }
            let is_uncut = arguments.all || listing.rows.len() <= MAX_UNCUT_TABLE_ROWS;
            let rows = arguments.top.unwrap_or(if is_uncut { usize::MAX } else { DEFAULT_TABLE_ROWS });
            report::write_table(out, &listing, &TableOptions { sort: metric, rows, whole, width: terminal_width() })
        }
    }
}

/// `COLUMNS` comes first, so that output that is piped to a pager can be made to fit too.
fn terminal_width() -> Option<usize> {
    let set = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).filter(|&columns| columns > 0);
    set.or_else(|| console::Term::stdout().size_checked().map(|(_, columns)| columns.into()))
}
