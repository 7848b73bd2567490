//! The report as CSV: a row for each function or group, and no totals.
//!
//! Only a report with machine code has the last columns, `code` and `fallback`. Scripts rely on the columns of WebAssembly's.

use std::io::{self, Write};

use super::explanation::DetailColumns;
use crate::base::escape::spreadsheet_text;
use crate::code::{Counts, Metric, mir};
use crate::report::{File, Group, Report, Sort};

pub fn write_csv(out: impl Write, report: &Report, sort: Option<Sort>, with_details: bool) -> io::Result<()> {
    let mut functions: Vec<_> = report.functions().collect();
    if let Some(sort) = sort {
        functions.sort_by_key(|(file, function)| (report.section_of(file, function), function.rank(sort)));
    }
    let with_retained = sort == Some(Sort::Retained);
    let with_code = report.has_machine_code();
    let with_fallback = report.files.iter().any(is_fallback);
    let with_mir = report.has_mir_keys();
    let details = with_details.then(|| DetailColumns::new(with_code));
    let findings = Vec::from_iter(Sort::of_findings().filter(|_| !report.listed_findings.is_empty()));
    let rows = functions.into_iter().map(|(file, function)| {
        let identity = [
            spreadsheet_text(&file.path).into_owned(),
            function.module.to_string(),
            function.line.map(|line| line.to_string()).unwrap_or_default(),
            spreadsheet_text(&function.name).into_owned(),
            function.state.key().to_owned(),
            function.standalone.to_string(),
            function.stale.to_string(),
        ];
        let mut more = Vec::from_iter(
            with_retained.then(|| function.retained_bytes.map(|bytes| bytes.to_string()).unwrap_or_default()),
        );
        if let Some(columns) = &details {
            more.extend(function.detail_cells(columns));
        }
        if with_code {
            more.push(function.code().or(file.code).map(|code| code.to_string()).unwrap_or_default());
        }
        more.extend(with_fallback.then(|| is_fallback(file).to_string()));
        let figures = function.figures();
        more.extend(findings.iter().map(|column| column.of(&figures).map(|it| it.to_string()).unwrap_or_default()));
        if with_mir {
            let counts = function.mir().map(|mir| mir.counts.numbers().map(|number| number.to_string()));
            more.extend(counts.unwrap_or_default());
        }
        (identity, function.counts, more)
    });
    let mut more = Vec::from_iter(with_retained.then(|| "retained_bytes".to_owned()));
    more.extend(details.iter().flat_map(|columns| columns.headings.clone()));
    more.extend(with_code.then(|| "code".to_owned()));
    more.extend(with_fallback.then(|| "fallback".to_owned()));
    more.extend(findings.iter().map(|column| column.key().to_owned()));
    if with_mir {
        more.extend(mir::Counts::METRICS.map(|metric| format!("mir_{}", metric.key())));
    }
    write_rows(out, ["path", "module", "line", "name", "state", "standalone", "stale"], &more, rows)
}

fn is_fallback(file: &File) -> bool {
    file.build.as_ref().is_some_and(|build| build.fallback.is_some())
}

pub fn write_groups_csv(out: impl Write, report: &Report, groups: &[Group]) -> io::Result<()> {
    let with_code = report.has_machine_code();
    let row = |group: &Group| {
        let more = Vec::from_iter(with_code.then(|| group.code.to_string()));
        ([spreadsheet_text(&group.name).into_owned(), group.functions.to_string()], Some(group.counts), more)
    };
    write_rows(
        out,
        ["name", "functions"],
        &Vec::from_iter(with_code.then(|| "code".to_owned())),
        groups.iter().map(row),
    )
}

/// The five counts follow the first columns, and any more follow them.
fn write_rows<const N: usize>(
    out: impl Write,
    headings: [&str; N],
    more: &[String],
    rows: impl Iterator<Item = ([String; N], Option<Counts>, Vec<String>)>,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let headings = headings.into_iter().chain(Metric::ALL.map(Metric::key)).chain(more.iter().map(String::as_str));
    writer.write_record(headings).map_err(into_io_error)?;
    for (cells, counts, more) in rows {
        let counts = Metric::ALL.map(|metric| counts.map(|counts| metric.of(&counts).to_string()).unwrap_or_default());
        writer.write_record(cells.iter().chain(&counts).chain(&more)).map_err(into_io_error)?;
    }
    writer.flush()
}

/// csv's own conversion hides the error's kind, and a closed pipe must be recognised.
pub(super) fn into_io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
