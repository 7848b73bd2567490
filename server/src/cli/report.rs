//! `irlens report`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;

use super::executed::{order, print_run};
use super::inputs::{Inputs, Messages, analyse, list, with_workspace, working_paths};
use super::rows::{Format, Rows, table_rows, terminal_width};
use super::{help, write_json, write_results};
use crate::analysis::{Analysed, AnalysedFile, LoopControl, Run};
use crate::code::Metric;
use crate::code::findings::FindingKind;
use crate::render;
use crate::render::{MirTable, Page, PageOptions, ReportRows, Selection, TableOptions, Whole};
use crate::report::{File, GroupBy, Report, Sort};

#[derive(clap::Args)]
#[command(after_help = help::REPORT)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    rows: Rows,
    /// Add up the functions by this key, and print a row for each group
    #[arg(long, value_enum, value_name = "KEY")]
    group_by: Option<GroupBy>,
    /// Add the statistics of each function: all of them in JSON, and the main ones in other formats
    #[arg(long, conflicts_with = "group_by")]
    details: bool,
    /// Add the bounds checks, panics, allocations and loops with their lines, and the size of each stack frame
    #[arg(long, conflicts_with_all = ["group_by", "profile"])]
    findings: bool,
    /// List only the functions with a finding of one of these kinds. This implies --findings
    #[arg(long, value_enum, value_name = "KIND", value_delimiter = ',', conflicts_with_all = ["group_by", "profile"])]
    with: Vec<FindingKind>,
    /// Add the counts of each Rust function's MIR (rustc's intermediate form), which even unused generics have
    #[arg(long, conflicts_with_all = ["group_by", "profile", "no_build"])]
    mir: bool,
    /// Print what ran, from the counts that a module of `irlens instrument` has saved. Several files are added up
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath, conflicts_with_all = ["group_by", "details", "target"])]
    profile: Vec<PathBuf>,
    /// With --profile, leave the updates of loop counters out of the arithmetic (iops and flops)
    #[arg(long, requires = "profile")]
    no_loop_control: bool,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    if !arguments.profile.is_empty() {
        let (order, loop_control) = (order(&arguments.rows)?, LoopControl::left_out_if(arguments.no_loop_control));
        let run = with_workspace(None, &arguments.inputs, |workspace| {
            Run::load(workspace, &arguments.profile, &arguments.inputs.paths, &[], loop_control)
        })?;
        return print_run(&run, &arguments.rows, order);
    }
    arguments.refuse_conflicts()?;
    let report = measure(arguments)?;
    let mut messages = Messages::of(&report.files);
    if arguments.group_by.is_some() || arguments.rows.format == Format::Csv {
        messages = messages.with_caveats(&report.files);
    }
    if arguments.rows.format == Format::Html {
        let page = page(report, arguments)?;
        write_results(|out| out.write_all(page.html().as_bytes()))?;
        return Ok(messages.print());
    }
    write_results(|out| write(out, report, arguments))?;
    Ok(messages.print())
}

impl Arguments {
    /// Those that depend on an option's value, which clap cannot tell.
    fn refuse_conflicts(&self) -> anyhow::Result<()> {
        if let (Some(sort), Some(_)) = (self.rows.sort, self.group_by) {
            ensure!(
                sort != Sort::Retained,
                "retained bytes overlap, so groups cannot be sorted by them; use --sort bytes, or leave out --group-by"
            );
            ensure!(
                !sort.needs_findings(),
                "groups have no findings, so they cannot be sorted by them; leave out --group-by"
            );
        }
        ensure!(!self.mir || self.rows.format != Format::Html, "the page has no MIR; use another format with --mir");
        Ok(())
    }
}

/// Keeps the functions' bodies only if an option needs them, since they take most of the memory.
fn measure(arguments: &Arguments) -> anyhow::Result<Report> {
    let by_retained = arguments.rows.sort == Some(Sort::Retained);
    let by_findings = arguments.rows.sort.is_some_and(Sort::needs_findings);
    let with_findings = arguments.findings || by_findings || !arguments.with.is_empty();
    let inputs = Inputs { with_mir: arguments.mir, with_remarks: with_findings, ..arguments.inputs.clone() };
    let analysed = if with_findings {
        let Analysed { files, external, inputs } = analyse(&inputs, |file, listed| (file, listed))?;
        let complete = |(file, listed): (AnalysedFile, File)| {
            listed.with_bodies(&file.analysis).with_findings(&file.analysis, &file.text)
        };
        Analysed { files: files.into_iter().map(complete).collect(), external, inputs }
    } else if by_retained || arguments.details {
        analyse(&inputs, |file, listed| listed.with_bodies(&file.analysis))?
    } else {
        list(&inputs)?
    };
    let mut report = Report::new(analysed.files, &analysed.external);
    if with_findings {
        report.listed_findings = FindingKind::ALL.to_vec();
    }
    if by_retained {
        report.add_retained_bytes();
    }
    Ok(report)
}

fn page(mut report: Report, arguments: &Arguments) -> anyhow::Result<Page> {
    let Rows { sort, top, filter, .. } = &arguments.rows;
    let (whole, order) = (Whole::of(&report), sort.unwrap_or(Sort::Count(Metric::Insts)));
    let mut options = Vec::new();
    if let Some(filter) = filter {
        report = report.filter(|name| filter.is_match(name));
        options.push(format!("--filter {filter}"));
    }
    if !arguments.with.is_empty() {
        report = report.with_any_of(&arguments.with);
        options.push(format!("--with {}", Vec::from_iter(arguments.with.iter().map(|kind| kind.key())).join(",")));
    }
    if let &Some(count) = top {
        match arguments.group_by {
            Some(by) => report.groups = Some(by.groups(&report, order, *top)),
            None => report = report.top(count, order),
        }
        options.push(format!("--top {count}"));
    }
    let selection = (!options.is_empty()).then(|| Selection { options: options.join(" and "), whole });
    let mut page = Page::default();
    // Someone who asks for a few functions does not want every byte as well.
    if selection.is_none() {
        page.add_linked_files_among(&arguments.inputs.paths, &working_paths()?);
    }
    page.add_report(&report, &PageOptions { group_by: arguments.group_by, sort: *sort, selection });
    Ok(page)
}

fn write(out: &mut dyn Write, mut report: Report, arguments: &Arguments) -> io::Result<()> {
    let whole = report.totals_by_code.clone();
    if let Some(filter) = &arguments.rows.filter {
        report = report.filter(|name| filter.is_match(name));
    }
    if !arguments.with.is_empty() {
        report = report.with_any_of(&arguments.with);
    }
    let is_table = arguments.rows.format == Format::Table;
    let order = arguments.rows.sort.unwrap_or(Sort::Count(Metric::Insts));
    let sort = (is_table || arguments.rows.sort.is_some() || arguments.rows.top.is_some()).then_some(order);
    // The table makes its own cut, since it says what it leaves out.
    let top = arguments.rows.top.filter(|_| !is_table);
    // It has an order of its own, so it is made before compiled counts choose the rows.
    let mir_table = report.has_mir_keys().then(|| MirTable::new(&report, order));
    if let Some(by) = arguments.group_by {
        report.groups = Some(by.groups(&report, order, top));
    } else if let Some(count) = top {
        report = report.top(count, order);
    }
    if let (Some(sort), Format::Json) = (sort, arguments.rows.format) {
        report.sort(sort);
    }
    let table_rows = |rows| table_rows(rows, arguments.rows.top, arguments.rows.all);
    if arguments.details {
        let rows = report.functions().filter(|(_, function)| function.counts.is_some()).count();
        report.add_details(is_table.then(|| (table_rows(rows), order)));
    }

    match (arguments.rows.format, &report.groups) {
        (Format::Json, _) if io::stdout().is_terminal() => write_json(out, &report),
        (Format::Json, _) => {
            let written = render::write_compact_json(out, &mut report);
            // The process is about to end, which frees it many times as fast.
            std::mem::forget(report);
            written
        }
        (Format::Html, _) => unreachable!("a page is made apart"),
        (Format::Csv, Some(groups)) => render::write_groups_csv(out, &report, groups),
        (Format::Csv, None) => render::write_csv(out, &report, sort, arguments.details),
        (Format::Table | Format::Markdown, _) => {
            let listing = rows_for_people(&report, sort, arguments);
            if listing.row_count() == 0 && listing.without_numbers.is_empty() {
                return write_why_empty(out, &report, arguments);
            }
            if !is_table {
                render::write_markdown(&mut *out, &listing, order, &whole)?;
                return mir_table.map_or(Ok(()), |table| table.write_markdown(out, top.unwrap_or(usize::MAX)));
            }
            let (rows, width) = (table_rows(listing.row_count()), terminal_width());
            render::write_table(&mut *out, &listing, &TableOptions { sort: order, rows, whole, width })?;
            mir_table.map_or(Ok(()), |table| table.write_text(out, table_rows(table.row_count()), width))
        }
    }
}

fn rows_for_people<'a>(report: &'a Report, sort: Option<Sort>, arguments: &Arguments) -> ReportRows<'a> {
    let mut rows = match report.groups.as_ref().zip(arguments.group_by) {
        Some((groups, by)) => ReportRows::of_groups(report, groups, by),
        None => ReportRows::of_functions(report, sort),
    };
    if !arguments.rows.all {
        rows.sum_up_rows_without_numbers();
    }
    rows
}

fn write_why_empty(out: &mut dyn Write, report: &Report, arguments: &Arguments) -> io::Result<()> {
    // The errors that follow are the answer. "No functions" would be a claim about files that were not read.
    if report.files.iter().any(|file| !file.errors.is_empty()) {
        return Ok(());
    }
    let is_selection = arguments.rows.filter.is_some() || !arguments.with.is_empty();
    if report.functions().next().is_some() {
        writeln!(out, "no function has code in the build, so there are no groups; leave out --group-by to see why")
    } else if is_selection {
        writeln!(out, "no function matches")
    } else {
        writeln!(out, "no functions")
    }
}
