//! The report as CSV: a row for each function, and no totals.

use std::io::{self, Write};

use super::escape::spreadsheet_text;
use super::metric::Metric;
use super::model::{Report, Row};

const HEADINGS: [&str; 10] =
    ["path", "module", "line", "name", "state", "blocks", "insts", "calls", "address_ops", "bytes"];

pub fn write_csv(out: impl Write, report: &Report, sort: Option<Metric>) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(HEADINGS).map_err(into_io_error)?;
    for Row { file, function } in report.rows(sort) {
        let identity = [
            spreadsheet_text(&file.path).into_owned(),
            function.module.to_string(),
            function.line.map(|line| line.to_string()).unwrap_or_default(),
            spreadsheet_text(&function.name).into_owned(),
            function.state.to_owned(),
        ];
        let counts =
            Metric::ALL.map(|metric| function.counts.map(|counts| metric.of(&counts).to_string()).unwrap_or_default());
        writer.write_record(identity.iter().chain(&counts)).map_err(into_io_error)?;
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
