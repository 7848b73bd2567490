//! Prints a run, for `irlens run` and `irlens report --profile`.

use std::process::ExitCode;

use anyhow::bail;

use super::inputs::working_paths;
use super::rows::{Format, Rows, table_rows, terminal_width};
use super::{print_warning, write_json, write_results};
use crate::analysis::Run;
use crate::base::escape::printable;
use crate::code::Metric;
use crate::code::wasm::execute::{OUT_OF_FUEL, OUT_OF_MEMORY};
use crate::render;
use crate::render::RunListing;
use crate::report::{Report, Sort};

/// Also refuses the options that a run's report does not have, before anything runs.
pub fn order(rows: &Rows) -> anyhow::Result<Metric> {
    match (rows.format, rows.sort) {
        (Format::Html, _) => {
            bail!("executed counts come as table, json, csv or markdown, but not as html; choose one with --format")
        }
        (_, Some(Sort::Retained | Sort::Findings(_) | Sort::StackBytes | Sort::Count(Metric::Bytes))) => {
            bail!("executed counts are sorted by blocks, insts, calls or address_ops; choose one with --sort")
        }
        (_, sort) => Ok(sort.map_or(Metric::Insts, Sort::metric)),
    }
}

pub fn print_run(run: &Run, rows: &Rows, order: Metric) -> anyhow::Result<ExitCode> {
    let keep = |name: &str| rows.filter.as_ref().is_none_or(|filter| filter.is_match(name));
    let mut report = Report::of_run(run, &working_paths()?, keep);
    if rows.format == Format::Json && (rows.sort.is_some() || rows.top.is_some()) {
        report = report.by_executed(order, rows.top);
    }
    let mut listing = RunListing::new(&report, run, order);
    listing.keep(table_rows(listing.rows.len(), rows.top, rows.all || rows.format != Format::Table));
    write_results(|out| match rows.format {
        Format::Json => write_json(out, &report),
        Format::Csv => render::write_run_csv(out, &listing),
        Format::Markdown => render::write_run_markdown(out, &listing),
        Format::Table | Format::Html => render::write_run_table(out, &listing, terminal_width()),
    })?;
    run.warnings.iter().for_each(|warning| print_warning(printable(warning)));
    if let Some(cause) = run.partial() {
        let remedy = if cause.starts_with(OUT_OF_FUEL) {
            ". Fuel is the most instructions that a run may execute, and --fuel raises it"
        } else if cause.starts_with(OUT_OF_MEMORY) {
            ". --memory raises that limit"
        } else {
            ""
        };
        print_warning(printable(&format!("the run was cut short, so its counts are partial: {cause}{remedy}")));
    }
    Ok(ExitCode::SUCCESS)
}
