//! The size of linked files, as tables and as CSV.

use std::cmp::Reverse;
use std::io::{self, Write};

use console::{Alignment, Style};

use super::columns::{Column, Columns};
use super::size_diff::RowLimit;
use crate::base::escape::{printable, spreadsheet_text};
use crate::base::wording::grouped;
use crate::report::{SizeBy, SizeItem, SizedFile, Sizes};

#[derive(Clone)]
struct Row<'a> {
    name: &'a str,
    kinds: String,
    bytes: u64,
    advice: Option<&'static str>,
}

/// `width` is the terminal's, if there is one.
pub fn write_size_table(
    mut out: impl Write,
    file: &SizedFile,
    by: SizeBy,
    limit: RowLimit,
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
    write_items(&mut out, &file.items, by, limit, width)?;
    if !file.zeroed_items.is_empty() {
        let bytes = grouped(file.zeroed_items.iter().map(|item| item.bytes).sum());
        writeln!(out, "\nOf that RAM, {bytes} bytes are zeroed or reserved, and take no room in the file:\n")?;
        write_items(&mut out, &file.zeroed_items, by.for_zeroed_data(), limit, width)?;
    }
    Ok(())
}

fn write_items(
    out: &mut impl Write,
    items: &[SizeItem],
    by: SizeBy,
    limit: RowLimit,
    width: Option<usize>,
) -> io::Result<()> {
    if by == SizeBy::Cause {
        write_table(out, one_row_per_name(items).into_iter(), by, limit, width)
    } else {
        write_table(out, items.iter().map(Row::of), by, limit, width)
    }
}

fn write_table<'a>(
    out: &mut impl Write,
    rows: impl ExactSizeIterator<Item = Row<'a>> + Clone,
    by: SizeBy,
    limit: RowLimit,
    width: Option<usize>,
) -> io::Result<()> {
    let shown = limit(rows.len()).min(rows.len());
    let hidden = rows.len() - shown;
    let total = rows.clone().map(|row| row.bytes).sum();
    let last = Row { name: "total", kinds: String::new(), bytes: total, advice: None };
    let rows = rows.take(shown).chain([last]);

    let cells = |heading: &str, cell: &dyn Fn(Row) -> String| {
        Vec::from_iter([heading.to_owned()].into_iter().chain(rows.clone().map(cell)))
    };
    let column = |cells, alignment, expendable| Column { cells, alignment, style: Style::new(), expendable };
    let share = |row: Row| format!("{:.1}%", 100.0 * row.bytes as f64 / total as f64);
    let columns = vec![
        column(cells("bytes", &|row| grouped(row.bytes)), Alignment::Right, 0),
        column(cells("share", &share), Alignment::Right, 2),
        column(cells("kind", &|row| row.kinds), Alignment::Left, 1),
    ];
    let names = cells(by.noun(), &|row| printable(row.name).into_owned());
    let mut advice = Vec::new();
    if by == SizeBy::Cause {
        advice.extend(rows.map(|row| row.advice.map(str::to_owned)));
    }
    let details = advice.iter().map(Option::as_slice).collect();
    Columns { columns, names, details, has_total: true, hidden }.write(out, width)
}

/// A cause's code and its data go together, so a reader wants their sum.
fn one_row_per_name(items: &[SizeItem]) -> Vec<Row<'_>> {
    let mut rows: Vec<Row> = Vec::new();
    for item in items {
        match rows.iter_mut().find(|row| row.name == item.name) {
            Some(row) => {
                row.bytes += item.bytes;
                row.kinds = format!("{}, {}", row.kinds, item.kind.name());
            }
            None => rows.push(Row::of(item)),
        }
    }
    rows.sort_by_key(|row| Reverse(row.bytes));
    rows
}

impl<'a> Row<'a> {
    fn of(item: &'a SizeItem) -> Self {
        Self { name: &item.name, kinds: item.kind.name().to_owned(), bytes: item.bytes, advice: item.advice }
    }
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
