//! What a change did to linked files: as a table, as Markdown for a pull request, and as CSV.

use std::io::{self, Write};

use console::{Alignment, Style};

use super::columns::{Column, Columns};
use super::csv::into_io_error;
use super::markdown::cell;
use crate::base::escape::{code_span, printable, shorten, spreadsheet_text};
use crate::base::wording::grouped;
use crate::compare::{Both, FileChange, FileChangeDetails, ItemChange};

/// Says how many of so many rows a list shows.
pub type RowLimit<'a> = &'a dyn Fn(usize) -> usize;

/// One of the sizes of a file, on both sides.
struct SizeLine {
    label: &'static str,
    old: Option<u64>,
    new: Option<u64>,
}

struct List<'a> {
    noun: &'static str,
    rows: &'a [ItemChange],
}

const MAX_NAME_WIDTH: usize = 120;

/// `width` is the terminal's, if there is one.
pub fn write_size_changes_table(
    mut out: impl Write,
    files: &[FileChange],
    limit: RowLimit,
    width: Option<usize>,
) -> io::Result<()> {
    for file in files {
        writeln!(out, "{}", Style::new().bold().apply_to(printable(&file.path)))?;
        for line in size_lines(file) {
            let change = line.change();
            let change = if file.comparable { colour(line.difference()).apply_to(change).to_string() } else { change };
            writeln!(out, "  {} → {} {} ({change})", or_none(line.old), or_none(line.new), line.label)?;
        }
        writeln!(out)?;
        let Some(details) = &file.details else { continue };
        if let Some(note) = &details.note {
            writeln!(out, "{}\n", printable(note))?;
        }
        for list in lists(details) {
            write_list(&mut out, &list, limit(list.rows.len()), width)?;
            writeln!(out)?;
        }
    }
    Ok(())
}

fn write_list(out: &mut impl Write, list: &List, limit: usize, width: Option<usize>) -> io::Result<()> {
    let shown = &list.rows[..limit.min(list.rows.len())];
    let column = |heading: &str, alignment, expendable, cell: &dyn Fn(&ItemChange) -> String| Column {
        cells: [heading.to_owned()].into_iter().chain(shown.iter().map(cell)).chain([String::new()]).collect(),
        alignment,
        style: Style::new(),
        expendable,
    };
    let change = |row: &ItemChange| colour(row.difference()).apply_to(signed(row.difference())).to_string();
    let mut columns = vec![
        column("change", Alignment::Right, 0, &change),
        column("old", Alignment::Right, 3, &|row| grouped(row.old_bytes)),
        column("new", Alignment::Right, 2, &|row| grouped(row.new_bytes)),
        column("kind", Alignment::Left, 1, &|row| row.kind.name().to_owned()),
    ];
    columns[0].cells[shown.len() + 1] = signed(list.rows.iter().map(ItemChange::difference).sum());
    let mut names = vec![list.noun.to_owned()];
    names.extend(shown.iter().map(|row| shorten(&printable(&row.name), MAX_NAME_WIDTH).into_owned()));
    names.push("total".to_owned());
    Columns { columns, names, details: Vec::new(), has_total: true, hidden: list.rows.len() - shown.len() }
        .write(out, width)
}

pub fn write_size_changes_markdown(mut out: impl Write, files: &[FileChange], limit: RowLimit) -> io::Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    writeln!(out, "| file | size | old | new | change |\n| --- | --- | --: | --: | --: |")?;
    for file in files {
        for (position, line) in size_lines(file).iter().enumerate() {
            let path = if position == 0 { cell(&file.path) } else { String::new() };
            let mark = if file.comparable { mark(line.difference()) } else { "" };
            let (old, new) = (or_none(line.old), or_none(line.new));
            writeln!(out, "| {path} | {} | {old} | {new} | {mark}{} |", line.label, line.change())?;
        }
    }
    writeln!(out)?;
    for file in files {
        let Some(details) = &file.details else { continue };
        let lists = lists(details);
        if files.len() > 1 && (details.note.is_some() || !lists.is_empty()) {
            writeln!(out, "**{}**\n", code_span(&file.path))?;
        }
        // It may name a program of the user's.
        if let Some(note) = &details.note {
            writeln!(out, "{}\n", code_span(note))?;
        }
        for list in lists {
            write_folded_list(&mut out, &list, limit(list.rows.len()))?;
        }
    }
    Ok(())
}

fn write_folded_list(out: &mut impl Write, list: &List, limit: usize) -> io::Result<()> {
    let noun = list.noun;
    writeln!(out, "<details><summary>By {noun}</summary>\n")?;
    writeln!(out, "| {noun} | kind | old | new | change |\n| --- | --- | --: | --: | --: |")?;
    let (shown, hidden) = list.rows.split_at(limit.min(list.rows.len()));
    for row in shown {
        let (name, by) = (cell(&shorten(&row.name, MAX_NAME_WIDTH)), row.difference());
        let (old, new) = (grouped(row.old_bytes), grouped(row.new_bytes));
        writeln!(out, "| {name} | {} | {old} | {new} | {}{} |", row.kind.name(), mark(by), signed(by))?;
    }
    if !hidden.is_empty() {
        let by = signed(hidden.iter().map(ItemChange::difference).sum());
        writeln!(out, "| … and {} more | | | | {by} |", grouped(hidden.len() as u64))?;
    }
    writeln!(out, "\n</details>\n")
}

pub fn write_size_changes_csv(out: impl Write, files: &[FileChange]) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let mut write = |cells: [&str; 7]| writer.write_record(cells).map_err(into_io_error);
    write(["path", "by", "name", "kind", "old_bytes", "new_bytes", "delta_bytes"])?;
    for file in files {
        let path = spreadsheet_text(&file.path);
        let [old, new] =
            [file.old_bytes, file.new_bytes].map(|bytes| bytes.map(|bytes| bytes.to_string()).unwrap_or_default());
        write([&path, "total", "", "", &old, &new, &size_lines(file)[0].difference().to_string()])?;
        let Some(details) = &file.details else { continue };
        for (by, rows) in [("crate", &details.crates), ("symbol", &details.symbols)] {
            for row in rows {
                let (old, new) = (row.old_bytes.to_string(), row.new_bytes.to_string());
                write([
                    &path,
                    by,
                    &spreadsheet_text(&row.name),
                    row.kind.name(),
                    &old,
                    &new,
                    &row.difference().to_string(),
                ])?;
            }
        }
    }
    writer.flush()
}

fn size_lines(file: &FileChange) -> Vec<SizeLine> {
    let mut lines = vec![SizeLine { label: "bytes", old: file.old_bytes, new: file.new_bytes }];
    if let Some(details) = &file.details {
        lines.push(SizeLine { label: "with gzip", old: details.old_gzip_bytes, new: details.new_gzip_bytes });
        for (label, sides) in [("in flash", details.flash_bytes), ("in RAM", details.ram_bytes)] {
            lines.extend(sides.map(|Both { old, new }| SizeLine { label, old: Some(old), new: Some(new) }));
        }
    }
    lines
}

/// C has no crates, and such a list would hold only irlens's own rows in brackets.
fn lists(details: &FileChangeDetails) -> Vec<List<'_>> {
    let mut lists = Vec::new();
    if details.crates.iter().any(|row| !row.name.starts_with('[')) {
        lists.push(List { noun: "crate", rows: &details.crates });
    }
    if !details.symbols.is_empty() {
        lists.push(List { noun: "symbol", rows: &details.symbols });
    }
    lists
}

impl SizeLine {
    fn difference(&self) -> i64 {
        Both { old: self.old, new: self.new }.difference(|bytes| bytes.unwrap_or(0))
    }

    fn change(&self) -> String {
        let by = self.difference();
        match (self.old, self.new) {
            (None, _) => "new".to_owned(),
            (_, None) => "removed".to_owned(),
            _ if by == 0 => "no change".to_owned(),
            (Some(0), _) => signed(by),
            (Some(old), _) => format!("{}, {:+.1}%", signed(by), 100.0 * by as f64 / old as f64),
        }
    }
}

fn or_none(bytes: Option<u64>) -> String {
    bytes.map_or_else(|| "-".to_owned(), grouped)
}

pub(super) fn signed(by: i64) -> String {
    let sign = ["-", "", "+"][(by.signum() + 1) as usize];
    format!("{sign}{}", grouped(by.unsigned_abs()))
}

fn colour(by: i64) -> Style {
    match by {
        1.. => Style::new().red(),
        0 => Style::new(),
        _ => Style::new().green(),
    }
}

/// Markdown has no colours.
fn mark(by: i64) -> &'static str {
    match by {
        1.. => "🔴 ",
        0 => "",
        _ => "🟢 ",
    }
}
