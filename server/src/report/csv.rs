//! The report as CSV: a row for each function or group, and no totals.

use std::io::{self, Write};

use super::escape::spreadsheet_text;
use super::group::Group;
use super::metric::Metric;
use super::model::{Report, rank};
use crate::count::Counts;

pub fn write_csv(out: impl Write, report: &Report, sort: Option<Metric>) -> io::Result<()> {
    let mut functions: Vec<_> = report.functions().collect();
    if let Some(metric) = sort {
        functions.sort_by_key(|(_, function)| rank(function.counts, metric));
    }
    let rows = functions.into_iter().map(|(file, function)| {
        let identity = [
            spreadsheet_text(&file.path).into_owned(),
            function.module.to_string(),
            function.line.map(|line| line.to_string()).unwrap_or_default(),
            spreadsheet_text(&function.name).into_owned(),
            function.state.to_owned(),
            function.standalone.to_string(),
            function.stale.to_string(),
        ];
        (identity, function.counts)
    });
    write_rows(out, ["path", "module", "line", "name", "state", "standalone", "stale"], rows)
}

pub fn write_groups_csv(out: impl Write, groups: &[Group]) -> io::Result<()> {
    let row =
        |group: &Group| ([spreadsheet_text(&group.name).into_owned(), group.functions.to_string()], Some(group.counts));
    write_rows(out, ["name", "functions"], groups.iter().map(row))
}

/// The five counts follow the other columns.
fn write_rows<const N: usize>(
    out: impl Write,
    headings: [&str; N],
    rows: impl Iterator<Item = ([String; N], Option<Counts>)>,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(headings.into_iter().chain(Metric::ALL.map(Metric::key))).map_err(into_io_error)?;
    for (cells, counts) in rows {
        let counts = Metric::ALL.map(|metric| counts.map(|counts| metric.of(&counts).to_string()).unwrap_or_default());
        writer.write_record(cells.iter().chain(&counts)).map_err(into_io_error)?;
    }
    writer.flush()
}

/// csv's own conversion hides the error's kind, and a closed pipe must be recognised.
fn into_io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
