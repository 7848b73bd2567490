//! A diff as a table for a terminal, as Markdown for a pull request, and as CSV.

use std::cmp::Reverse;
use std::io::{self, Write};

use console::{Alignment, Style, measure_text_width, pad_str};

use crate::base::escape::{code_span, printable, shorten, spreadsheet_text};
use crate::base::wording::{grouped, quantity};
use crate::code::{CodeKind, Counts, Metric, Totals};
use crate::compare::{Both, Change, Diff, FindingChange, FunctionChange};
use crate::render::csv::into_io_error;
use crate::render::delta::largest_first;
use crate::render::finding_change::change_phrase;
use crate::render::markdown::cell;
use crate::render::size_diff::signed;

/// A count, how it changed, and whether that change may be coloured.
#[derive(Clone, Copy)]
struct Number {
    value: Option<u64>,
    difference: Option<i64>,
    is_comparable: bool,
    is_fall_a_win: bool,
}

/// The last rows of the table, one for each kind of code.
struct TotalRow {
    label: String,
    numbers: [Number; 5],
}

const MAX_OPCODES_OF_A_FUNCTION: usize = 6;
const MAX_NAME_WIDTH: usize = 120;
const NO_CHANGES: &str = "no function changed";

pub fn write_diff_table(mut out: impl Write, diff: &Diff) -> io::Result<()> {
    let bold = |text: &str| Style::new().bold().apply_to(text).to_string();
    let dim = |text: &str| Style::new().dim().apply_to(text).to_string();
    if diff.functions.is_empty() && diff.hidden == 0 {
        writeln!(out, "{NO_CHANGES}")?;
    } else {
        let mut lines = vec![(Metric::ALL.map(|metric| bold(metric.plural())).to_vec(), bold("function"))];
        for function in &diff.functions {
            let name = printable(&function.label);
            let mut text = format!("{}  {}", shorten(&name, MAX_NAME_WIDTH), dim(&printable(&function.place())));
            text.extend(function.remarks(diff).map(|remarks| format!("  ({})", printable(&remarks))));
            lines.push((function.numbers().map(Number::coloured).to_vec(), text));
            let paint = |change: &FindingChange| function.sign_of(*change).paint(&change_phrase(*change));
            if !function.finding_changes.is_empty() {
                let changes = Vec::from_iter(function.finding_changes.iter().map(paint));
                lines.push((vec![String::new(); 5], format!("  {}", changes.join(", "))));
            }
            let sign = |by| function.number(None, Some(by)).paint(&format!("{by:+}"));
            let opcodes = function.opcode_list(|name, by| format!("{} {}", printable(name), sign(by)));
            lines.extend(opcodes.map(|list| (vec![String::new(); 5], format!("  {list}"))));
        }
        if diff.hidden > 0 {
            let more = format!("… and {} more (--top N, --all)", grouped(diff.hidden as u64));
            lines.push((vec![String::new(); 5], dim(&more)));
        }
        for TotalRow { label, numbers } in diff.total_rows() {
            lines.push((numbers.map(Number::coloured).to_vec(), bold(&label)));
        }
        write_aligned(&mut out, &lines)?;
    }
    let row =
        |(name, numbers): (&str, [Number; 2])| (numbers.map(Number::coloured).to_vec(), printable(name).into_owned());
    let mut lines: Vec<_> = diff.opcode_rows().into_iter().map(row).collect();
    if !lines.is_empty() {
        lines.insert(0, (vec![bold("count"), bold("bytes")], bold(&diff.opcode_heading())));
        writeln!(out)?;
        write_aligned(&mut out, &lines)?;
    }
    diff.notes.iter().try_for_each(|note| writeln!(out, "{}", printable(note)))
}

pub fn write_diff_markdown(mut out: impl Write, diff: &Diff) -> io::Result<()> {
    let cells = |numbers: &[Number]| numbers.iter().map(|number| number.marked()).collect::<Vec<_>>().join(" | ");
    if diff.functions.is_empty() && diff.hidden == 0 {
        writeln!(out, "**irlens:** {NO_CHANGES}.")?;
    } else {
        writeln!(out, "| function | file | {} | note |", Metric::ALL.map(Metric::plural).join(" | "))?;
        writeln!(out, "| --- | --- | {} | --- |", Metric::ALL.map(|_| "--:").join(" | "))?;
        for function in &diff.functions {
            let name = cell(&shorten(&function.label, MAX_NAME_WIDTH));
            let opcodes = function.opcode_list(|name, by| format!("{} {by:+}", cell(name)));
            // Only a note can quote the user.
            let remarks =
                function.remarks(diff).map(|remarks| if function.note.is_some() { cell(&remarks) } else { remarks });
            let mark =
                |change: &FindingChange| format!("{}{}", function.sign_of(*change).mark(), change_phrase(*change));
            let findings = function.finding_changes.iter().map(mark);
            let note = Vec::from_iter(remarks.into_iter().chain(findings).chain(opcodes)).join("<br>");
            writeln!(out, "| {name} | {} | {} | {note} |", cell(&function.place()), cells(&function.numbers()))?;
        }
        if diff.hidden > 0 {
            writeln!(out, "| … and {} more |{}", grouped(diff.hidden as u64), " |".repeat(7))?;
        }
        for TotalRow { label, numbers } in diff.total_rows() {
            writeln!(out, "| **{label}** | | {} | |", cells(&numbers))?;
        }
    }
    let rows = diff.opcode_rows();
    if !rows.is_empty() {
        let heading = diff.opcode_heading();
        writeln!(out, "\n<details><summary>By opcode</summary>\n\n| {heading} | count | bytes |\n| --- | --: | --: |")?;
        rows.iter().try_for_each(|(name, numbers)| writeln!(out, "| {} | {} |", cell(name), cells(numbers)))?;
        writeln!(out, "\n</details>")?;
    }
    // What follows a colon may quote flags.
    diff.notes.iter().try_for_each(|note| match note.split_once(": ").filter(|_| note.contains('→')) {
        Some((lead, rest)) => writeln!(out, "\n{lead}: {}.", code_span(rest.trim_end_matches('.'))),
        None => writeln!(out, "\n{note}"),
    })
}

pub fn write_diff_csv(out: impl Write, diff: &Diff) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let counts = Metric::ALL.map(|metric| ["old", "new", "delta"].map(|side| format!("{side}_{}", metric.key())));
    let headings = ["path", "module", "line", "name", "signature", "impl", "change"].into_iter();
    let headings = headings.chain(counts.iter().flatten().map(String::as_str)).chain(["comparable", "note", "opcodes"]);
    // Scripts rely on the columns of WebAssembly's.
    let with_code = diff.has_machine_code();
    let headings = headings.chain(["old_code", "new_code"].into_iter().filter(|_| with_code));
    writer.write_record(headings).map_err(into_io_error)?;
    for function in &diff.functions {
        let text = |text: Option<&str>| spreadsheet_text(text.unwrap_or_default()).into_owned();
        let mut cells = vec![
            text(Some(&function.path)),
            function.module.to_string(),
            or_empty(function.line),
            text(Some(&function.name)),
            text(function.signature.as_deref()),
            text(function.implementation.as_deref()),
            function.change.name().to_owned(),
        ];
        for (metric, difference) in Metric::ALL.into_iter().zip(function.differences) {
            cells.extend([function.old, function.new].map(|counts| or_empty(counts.map(|counts| metric.of(&counts)))));
            cells.push(or_empty(difference));
        }
        let opcodes = function.opcodes.iter().flat_map(|opcodes| largest_first(opcodes, |usage| usage.count));
        let opcodes = opcodes.map(|(name, by)| format!("{name} {by:+}")).collect::<Vec<_>>().join("; ");
        cells.extend([function.comparable.to_string(), text(function.note.as_deref()), text(Some(&opcodes))]);
        if with_code {
            cells.extend([function.code.old, function.code.new].map(or_empty));
        }
        writer.write_record(cells).map_err(into_io_error)?;
    }
    writer.flush()
}

impl Diff {
    fn total_rows(&self) -> Vec<TotalRow> {
        if !self.has_machine_code() {
            return vec![self.total_row(&self.totals)];
        }
        let mut rows = Vec::new();
        for (code, totals) in &self.totals_by_code {
            let row = self.total_row(totals);
            rows.push(TotalRow { label: format!("{} · {code}", row.label), ..row });
        }
        rows
    }

    fn total_row(&self, totals: &Both<Totals>) -> TotalRow {
        if self.has_changed_kind(totals) {
            let (side, only) = if totals.new.functions > 0 { ("new", totals.new) } else { ("old", totals.old) };
            let number = |metric: Metric| Number { difference: None, ..self.number(Some(metric.of(&only.counts)), 0) };
            let label = format!("{side} total of {}", quantity(only.functions, "function"));
            return TotalRow { label, numbers: Metric::ALL.map(number) };
        }
        let number = |metric: Metric| {
            self.number(Some(metric.of(&totals.new.counts)), totals.difference(|totals| metric.of(&totals.counts)))
        };
        let functions = quantity(totals.new.functions, "function");
        let label = match totals.difference(|totals| totals.functions) {
            0 => format!("total of {functions}"),
            difference => format!("total of {functions} ({difference:+})"),
        };
        TotalRow { label, numbers: Metric::ALL.map(number) }
    }

    /// Whether only one side has this kind of code, and the other has another in its place.
    fn has_changed_kind(&self, totals: &Both<Totals>) -> bool {
        !self.comparable && self.totals_by_code.len() > 1 && (totals.old.functions == 0 || totals.new.functions == 0)
    }

    fn opcode_heading(&self) -> String {
        if self.has_machine_code() { format!("opcode of {}", self.code) } else { "opcode".to_owned() }
    }

    /// The changes in count and in bytes, the largest first.
    fn opcode_rows(&self) -> Vec<(&str, [Number; 2])> {
        let mut rows = Vec::new();
        if self.has_changed_kind(&self.totals) {
            return rows;
        }
        for (name, both) in self.opcodes.iter().flatten() {
            let differences = [both.difference(|usage| usage.count), both.difference(|usage| usage.bytes)];
            rows.push((name.as_str(), differences.map(|difference| self.number(None, difference))));
        }
        rows.sort_by_key(|(_, numbers)| Reverse(numbers.map(|number| number.difference.map(i64::unsigned_abs))));
        rows
    }

    fn number(&self, value: Option<u64>, difference: i64) -> Number {
        Number { value, difference: Some(difference), is_comparable: self.comparable, is_fall_a_win: true }
    }
}

impl FunctionChange {
    fn numbers(&self) -> [Number; 5] {
        let counts = self.new.or((self.change == Change::Removed && self.old.is_some()).then(Counts::default));
        std::array::from_fn(|at| self.number(counts.map(|counts| Metric::ALL[at].of(&counts)), self.differences[at]))
    }

    fn number(&self, value: Option<u64>, difference: Option<i64>) -> Number {
        Number { value, difference, is_comparable: self.comparable, is_fall_a_win: self.note.is_none() }
    }

    /// Stands for a change of the findings where it is coloured or marked.
    fn sign_of(&self, change: FindingChange) -> Number {
        self.number(None, Some(if change.is_loss() { 1 } else { -1 }))
    }

    fn place(&self) -> String {
        self.line.map_or_else(|| self.path.clone(), |line| format!("{}:{line}", self.path))
    }

    fn remarks(&self, diff: &Diff) -> Option<String> {
        let code = self.code.new.or(self.code.old).filter(|_| diff.totals_by_code.len() > 1).map(CodeKind::key);
        let change = (self.change != Change::Changed).then(|| self.change.name());
        let is_bodiless = self.comparable && self.old.or(self.new).is_none();
        let remarks = [
            code,
            change,
            self.standalone.then_some("standalone"),
            is_bodiless.then_some("no body"),
            self.note.as_deref(),
        ];
        Some(Vec::from_iter(remarks.into_iter().flatten()).join(", ")).filter(|remarks| !remarks.is_empty())
    }

    /// Those of an added or removed function would only repeat its body.
    fn opcode_list(&self, item: impl Fn(&str, i64) -> String) -> Option<String> {
        let rows =
            largest_first(self.opcodes.as_ref().filter(|_| self.change == Change::Changed)?, |usage| usage.count);
        let mut items: Vec<_> = rows.iter().take(MAX_OPCODES_OF_A_FUNCTION).map(|&(name, by)| item(name, by)).collect();
        items.extend((rows.len() > items.len()).then(|| format!("{} more", rows.len() - items.len())));
        (!items.is_empty()).then(|| items.join(", "))
    }
}

impl Number {
    /// True for a loss and false for a win.
    fn is_loss(self) -> Option<bool> {
        let difference = self.difference.filter(|&difference| self.is_comparable && difference != 0)?;
        (difference > 0 || self.is_fall_a_win).then_some(difference > 0)
    }

    fn paint(self, text: &str) -> String {
        let style = self.is_loss().map(|is_loss| if is_loss { Style::new().red() } else { Style::new().green() });
        style.unwrap_or_default().apply_to(text).to_string()
    }

    fn coloured(self) -> String {
        self.text(|change| self.paint(change))
    }

    /// Markdown has no colours.
    fn mark(self) -> &'static str {
        self.is_loss().map_or("", |is_loss| if is_loss { "🔴 " } else { "🟢 " })
    }

    fn marked(self) -> String {
        format!("{}{}", self.mark(), self.text(str::to_owned))
    }

    fn text(self, style: impl Fn(&str) -> String) -> String {
        match (self.value, self.difference) {
            (None, None) => "-".to_owned(),
            (None, Some(0)) => "0".to_owned(),
            (None, Some(by)) => style(&signed(by)),
            (Some(value), None | Some(0)) => grouped(value),
            (Some(value), Some(by)) => format!("{} {}", grouped(value), style(&format!("({})", signed(by)))),
        }
    }
}

/// Each line has its numbers, which are aligned to the right, and then its text.
fn write_aligned(out: &mut impl Write, lines: &[(Vec<String>, String)]) -> io::Result<()> {
    let width = |column: usize| lines.iter().map(|(cells, _)| measure_text_width(&cells[column])).max().unwrap_or(0);
    let widths: Vec<usize> = (0..lines[0].0.len()).map(width).collect();
    for (cells, text) in lines {
        for (cell, &width) in cells.iter().zip(&widths) {
            write!(out, "{}  ", pad_str(cell, width, Alignment::Right, None))?;
        }
        writeln!(out, "{text}")?;
    }
    Ok(())
}

fn or_empty(number: Option<impl ToString>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}
