//! The size of linked files, as tables and as CSV.

use std::io::{self, Write};

use console::{Alignment, Style};

use super::columns::{Column, Columns};
use crate::base::escape::{printable, spreadsheet_text};
use crate::base::wording::grouped;
use crate::report::{SizeBy, SizedFile, Sizes};

/// Shows the first `rows` items. `width` is the terminal's, if there is one.
pub fn write_size_table(
    mut out: impl Write,
    file: &SizedFile,
    by: SizeBy,
    rows: usize,
    width: Option<usize>,
) -> io::Result<()> {
    write!(out, "{}: {} bytes", printable(&file.path), grouped(file.bytes))?;
    if let Some(gzip_bytes) = file.gzip_bytes {
        write!(out, ", {} with gzip", grouped(gzip_bytes))?;
    }
    if let Some((flash, ram)) = file.flash_bytes.zip(file.ram_bytes) {
        write!(out, "; it takes {} of flash and {} of RAM", grouped(flash), grouped(ram))?;
    }
    writeln!(out, "\n")?;
    if let Some(before) = &file.before {
        writeln!(out, "{}\n", printable(&before.note))?;
    }
    let file = file.breakdown();

    let column = |heading: &str, alignment, expendable| Column {
        cells: vec![heading.to_owned()],
        alignment,
        style: Style::new(),
        expendable,
    };
    let mut columns = vec![
        column("bytes", Alignment::Right, 0),
        column("share", Alignment::Right, 2),
        column("kind", Alignment::Left, 1),
    ];
    let mut names = vec![by.noun().to_owned()];
    let mut add_row = |bytes: u64, kind: &str, name: &str| {
        let share = format!("{:.1}%", 100.0 * bytes as f64 / file.bytes as f64);
        for (column, cell) in columns.iter_mut().zip([grouped(bytes), share, kind.to_owned()]) {
            column.cells.push(cell);
        }
        names.push(printable(name).into_owned());
    };
    let shown = &file.items[..rows.min(file.items.len())];
    // A cause may have a row for its code and one for its data. The first gets the advice.
    let mut advice: Vec<Vec<String>> = Vec::new();
    for item in shown {
        add_row(item.bytes, item.kind.name(), &item.name);
        let is_new = |line: &String| !advice.iter().flatten().any(|earlier| earlier == line);
        advice.push(item.advice.map(str::to_owned).into_iter().filter(is_new).collect());
    }
    add_row(file.bytes, "", "total");
    let details = advice.iter().map(Vec::as_slice).collect();
    Columns { columns, names, details, has_total: true, hidden: file.items.len() - shown.len() }.write(&mut out, width)
}

pub fn write_size_csv(out: impl Write, sizes: &Sizes) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(["path", "name", "kind", "bytes"])?;
    for file in &sizes.files {
        write_rows(&mut writer, &file.path, file)?;
        if let Some(before) = &file.before {
            let step = before.step.as_deref().unwrap_or("stripping");
            write_rows(&mut writer, &format!("{} before {step}", file.path), &before.file)?;
        }
    }
    writer.flush()
}

fn write_rows(writer: &mut csv::Writer<impl Write>, path: &str, file: &SizedFile) -> io::Result<()> {
    for item in &file.items {
        let [path, name] = [path, &item.name].map(spreadsheet_text);
        writer
            .write_record([&*path, &*name, item.kind.name(), &item.bytes.to_string()])
            .map_err(super::csv::into_io_error)?;
    }
    Ok(())
}
