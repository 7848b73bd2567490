//! A run as a table, as Markdown and as CSV.

use std::cmp::Reverse;
use std::io::{self, Write};

use console::{Alignment, Style};

use super::run_headline;
use crate::analysis::{AnalysedFile, Run, SourcePlace, SourceTexts};
use crate::base::escape::{code_span, excerpt, printable, spreadsheet_text};
use crate::base::overlay::Overlay;
use crate::base::text::Text;
use crate::base::wording::{grouped, quantity};
use crate::code::Metric;
use crate::code::wasm::execute::{Executed, Work};
use crate::render::columns::{Column, Columns, write_wrapped};
use crate::render::csv::into_io_error;
use crate::render::markdown::cell;
use crate::report::{File, FunctionRow, InstanceRow, Report, RunLine};

const MAX_HOT_LINES: usize = 10;
const MAX_INLINED: usize = 5;

/// The functions that ran, and the lines on which most did.
pub struct RunListing<'a> {
    run: &'a Run,
    /// Those that did most come first.
    pub rows: Vec<RunRow<'a>>,
    pub hidden: usize,
    hot_lines: Vec<&'a RunLine>,
    footnotes: Vec<String>,
    by: Metric,
    /// Of the rows, hidden ones too.
    total: Executed,
    whole: Work,
}

pub struct RunRow<'a> {
    name: &'a str,
    /// `None` for a body from outside the inputs.
    place: Option<(&'a File, &'a FunctionRow)>,
    executed: Executed,
}

impl<'a> RunListing<'a> {
    /// `report` is that of `run`.
    pub fn new(report: &'a Report, run: &'a Run, by: Metric) -> Self {
        let listed = report.functions().filter(|(_, function)| function.same_as.is_none()).filter_map(|place| {
            Some(RunRow { name: &place.1.name, place: Some(place), executed: **place.1.executed.as_ref()? })
        });
        let outside =
            |body: &'a InstanceRow| Some(RunRow { name: &body.name, place: None, executed: **body.executed.as_ref()? });
        let mut rows: Vec<RunRow> = listed.chain(report.external.iter().filter_map(outside)).collect();
        rows.retain(|row| row.executed.work.blocks > 0);
        rows.sort_by_key(|row| Reverse(row.executed.work.count(by)));
        let mut hot_lines: Vec<&RunLine> = report.run.iter().flat_map(|summary| &summary.lines).collect();
        // Beside the user's own source, a library's lines would only be noise.
        let is_listed = |line: &RunLine| report.files.iter().any(|file| file.path == line.path);
        let has_source = hot_lines.iter().any(|line| is_listed(line));
        hot_lines.retain(|line| line.work.count(by) > 0 && (is_listed(line) || !has_source));
        hot_lines.sort_by_key(|line| Reverse(line.work.count(by)));
        hot_lines.truncate(MAX_HOT_LINES);
        let total: Executed = rows.iter().map(|row| row.executed).sum();
        let footnotes = inlining_note(report).into_iter().chain([legend(&total.work)]).collect();
        Self { run, rows, hidden: 0, hot_lines, footnotes, by, total, whole: run.total().work }
    }

    pub fn keep(&mut self, rows: usize) {
        self.hidden = self.rows.len().saturating_sub(rows);
        self.rows.truncate(rows);
    }

    /// The positions among a [`Work`]'s counts of the four that always show, and of the ops that ran.
    fn shown_counts(&self) -> impl Iterator<Item = (usize, String)> {
        let shown = self.total.work.rows().enumerate().filter(|&(position, (_, count))| position < 4 || count > 0);
        shown.map(|(position, (key, _))| (position, key.replace("address_ops", "addr ops")))
    }

    fn share(&self, work: &Work) -> String {
        format!("{:.1}%", 100.0 * work.count(self.by) as f64 / self.whole.count(self.by).max(1) as f64)
    }

    /// Empty where its file cannot be read, or has changed since the build.
    fn source_of(&self, line: &RunLine) -> String {
        let path = &self.run.lines[line.position].path;
        let listed = self.run.subject.files.iter().find(|file| *file.path == **path);
        let (none, overlay) = (Text::default(), Overlay::default());
        let mut texts =
            SourceTexts::new(listed.map_or(&none, |file| &file.text), &overlay).measured_from(&self.run.subject.path);
        let place = SourcePlace { file: listed.is_none().then(|| path.clone()), line: line.line - 1 };
        if listed.is_some_and(AnalysedFile::is_stale) || texts.is_outdated(&place) {
            return String::new();
        }
        excerpt(texts.line(&place).unwrap_or_default())
    }
}

impl RunRow<'_> {
    fn location(&self) -> Option<String> {
        let (file, function) = self.place?;
        let origin = function.origin.as_ref().map(|origin| format!("{}:{}", origin.path, origin.line));
        origin.or_else(|| Some(format!("{}:{}", file.path, function.line?)))
    }
}

pub fn write_run_table(mut out: impl Write, listing: &RunListing, width: Option<usize>) -> io::Result<()> {
    let numbers = |heading: &str, cells: Vec<String>, expendable: u8| Column {
        cells: [heading.to_owned()].into_iter().chain(cells).collect(),
        alignment: Alignment::Right,
        style: if expendable == 0 { Style::new().cyan() } else { Style::new() },
        expendable,
    };
    let counts = |works: &[Work]| {
        let column = |(position, heading): (usize, String)| {
            let expendable =
                if heading == listing.by.plural() { 0 } else { [7, 1, 5, 4].get(position).copied().unwrap_or(3) };
            numbers(&heading, works.iter().map(|work| grouped(count_at(work, position))).collect(), expendable)
        };
        let shares = numbers("share", works.iter().map(|work| listing.share(work)).collect(), 0);
        listing.shown_counts().map(column).chain([shares]).collect::<Vec<_>>()
    };

    write_wrapped(&mut out, &run_headline(listing.run), &Style::new().bold(), width)?;
    writeln!(out)?;
    let all: Vec<Executed> = listing.rows.iter().map(|row| row.executed).chain([listing.total]).collect();
    let mut columns = vec![numbers("ran", all.iter().map(|executed| grouped(executed.entries)).collect(), 2)];
    columns.extend(counts(&all.iter().map(|executed| executed.work).collect::<Vec<_>>()));
    let places: Vec<Option<String>> = listing.rows.iter().map(RunRow::location).collect();
    if places.iter().any(Option::is_some) {
        columns.push(Column::of_places(places.iter().map(Option::as_deref), width, 6));
    }
    let total = format!("total of {}", grouped((listing.rows.len() + listing.hidden) as u64));
    let names = listing.rows.iter().map(|row| printable(row.name).into_owned());
    let names = ["function".to_owned()].into_iter().chain(names).chain([total]).collect();
    Columns { columns, names, details: Vec::new(), has_total: true, hidden: listing.hidden }.write(&mut out, width)?;

    if !listing.hot_lines.is_empty() {
        let mut columns = counts(&listing.hot_lines.iter().map(|line| line.work).collect::<Vec<_>>());
        columns.retain(|column| column.cells[0] != "blocks" || column.expendable == 0);
        let places: Vec<String> = listing.hot_lines.iter().map(|line| format!("{}:{}", line.path, line.line)).collect();
        columns.push(Column::of_places(places.iter().map(|place| Some(&**place)), width, 0));
        let sources = listing.hot_lines.iter().map(|line| printable(&listing.source_of(line)).into_owned());
        let names = ["hottest lines".to_owned()].into_iter().chain(sources).collect();
        writeln!(out)?;
        Columns { columns, names, details: Vec::new(), has_total: false, hidden: 0 }.write(&mut out, width)?;
    }
    writeln!(out)?;
    listing.footnotes.iter().try_for_each(|footnote| write_wrapped(&mut out, footnote, &Style::new().dim(), width))
}

pub fn write_run_markdown(mut out: impl Write, listing: &RunListing) -> io::Result<()> {
    let shown: Vec<(usize, String)> = listing.shown_counts().collect();
    let joined = |cell: &dyn Fn(&(usize, String)) -> String| shown.iter().map(cell).collect::<Vec<_>>().join(" | ");
    let counts = |work: &Work| joined(&|&(position, _)| count_at(work, position).to_string());
    let (headings, rules) = (joined(&|(_, heading)| heading.clone()), joined(&|_| "--:".to_owned()));
    writeln!(out, "{}\n", code_span(&run_headline(listing.run)))?;
    writeln!(out, "| function | file | ran | {headings} |\n| --- | --- | --: | {rules} |")?;
    for row in &listing.rows {
        let place = row.location().as_deref().map(cell).unwrap_or_default();
        writeln!(out, "| {} | {place} | {} | {} |", cell(row.name), row.executed.entries, counts(&row.executed.work))?;
    }
    if listing.hidden > 0 {
        writeln!(out, "| … and {} more |", listing.hidden)?;
    }
    let functions = quantity((listing.rows.len() + listing.hidden) as u64, "function");
    writeln!(out, "| **total**, {functions} | | {} | {} |", listing.total.entries, counts(&listing.total.work))?;
    if !listing.hot_lines.is_empty() {
        writeln!(out, "\n| hottest lines | file | {headings} |\n| --- | --- | {rules} |")?;
    }
    for line in &listing.hot_lines {
        let place = cell(&format!("{}:{}", line.path, line.line));
        writeln!(out, "| {} | {place} | {} |", cell(&listing.source_of(line)), counts(&line.work))?;
    }
    listing.footnotes.iter().try_for_each(|footnote| writeln!(out, "\n{}", code_span(footnote)))
}

pub fn write_run_csv(out: impl Write, listing: &RunListing) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let counts = Work::default().rows().map(|(key, _)| key);
    writer
        .write_record(["path", "line", "name", "partial", "stale", "within", "entries"].into_iter().chain(counts))
        .map_err(into_io_error)?;
    for RunRow { name, place, executed } in &listing.rows {
        let identity = [
            place.map(|(file, _)| spreadsheet_text(&file.path).into_owned()).unwrap_or_default(),
            place.and_then(|(_, function)| function.line).map(|line| line.to_string()).unwrap_or_default(),
            spreadsheet_text(name).into_owned(),
            listing.run.partial().is_some().to_string(),
            place.is_some_and(|(_, function)| function.stale).to_string(),
            spreadsheet_text(listing.run.within.as_deref().unwrap_or_default()).into_owned(),
            executed.entries.to_string(),
        ];
        let counts = executed.work.rows().map(|(_, count)| count.to_string());
        writer.write_record(identity.into_iter().chain(counts)).map_err(into_io_error)?;
    }
    writer.flush()
}

/// Without it, a reader would look in vain for the function that they know to be hot.
fn inlining_note(report: &Report) -> Option<String> {
    let mut inlined: Vec<_> =
        report.functions().filter_map(|(_, function)| Some((function.executed_inline?, &function.name))).collect();
    inlined.sort_by_key(|&(insts, _)| Reverse(insts));
    let listed = inlined.iter().take(MAX_INLINED).map(|(insts, name)| format!("{name} {}", grouped(insts.get())));
    (!inlined.is_empty()).then(|| {
        format!("Insts that ran inlined, and count for the caller: {}.", listed.collect::<Vec<_>>().join(", "))
    })
}

/// Explains the headings that a report on compiled code does not have.
fn legend(total: &Work) -> String {
    let mut legend = "ran: how often the function was called.".to_owned();
    for (prefix, meaning) in [
        ("iops", "iops: integer arithmetic, by its width in bits."),
        ("flops", "flops: floating-point arithmetic, by its width in bits."),
        ("simd", "simd: vector arithmetic."),
    ] {
        if total.rows().any(|(key, count)| key.starts_with(prefix) && count > 0) {
            legend += &format!(" {meaning}");
        }
    }
    legend
}

fn count_at(work: &Work, position: usize) -> u64 {
    work.rows().nth(position).map_or(0, |(_, count)| count)
}
