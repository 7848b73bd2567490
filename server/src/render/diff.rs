//! A diff as a table for a terminal, and the numbers and remarks that its other formats share.

mod csv;
mod markdown;
mod summary;

pub use self::csv::write_diff_csv;
pub use markdown::write_diff_markdown;
pub use summary::DiffSummary;

use std::cmp::Reverse;
use std::io::{self, Write};

use console::{Alignment, Style, measure_text_width, pad_str};

use crate::base::escape::{printable, shorten};
use crate::base::wording::{grouped, quantity};
use crate::code::{CodeKind, Counts, Metric, Totals};
use crate::compare::{Both, Caveat, Change, Diff, FindingChange, FunctionChange};
use crate::model::StateKind;
use crate::render::columns::write_wrapped;
use crate::render::delta::largest_first;
use crate::render::finding_change::change_phrase;
use crate::render::legend;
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

const MAX_OPCODES_OF_A_FUNCTION: usize = 3;
const MAX_NAME_WIDTH: usize = 120;
const GAINED_OR_LOST_CODE: &str = "A function that gained or lost code of its own shows no difference in its row. The total's difference includes that code.";

/// What the table has beside the functions.
pub struct DiffTableOptions {
    pub with_opcodes: bool,
    /// Whether to offer `--listing`. A saved report has no instructions for it.
    pub can_list: bool,
    /// The terminal's, if there is one.
    pub width: Option<usize>,
}

pub fn write_diff_table(
    mut out: impl Write,
    diff: &Diff,
    summary: &DiffSummary,
    options: &DiffTableOptions,
) -> io::Result<()> {
    write_wrapped(&mut out, &summary.headline.join(" "), &Style::new().bold(), options.width)?;
    for note in &diff.notes {
        write_wrapped(&mut out, note, &Style::new(), options.width)?;
    }
    if diff.has_rows() {
        writeln!(out)?;
        write_functions(&mut out, diff)?;
    }
    let opcodes = diff.opcode_rows();
    if options.with_opcodes && !opcodes.is_empty() {
        let mut lines = vec![(vec![bold("count"), bold("bytes")], bold(&diff.opcode_heading()))];
        for (name, numbers) in &opcodes {
            lines.push((numbers.map(Number::coloured).to_vec(), printable(name).into_owned()));
        }
        writeln!(out)?;
        write_aligned(&mut out, &lines)?;
    }

    let mut flags = Vec::new();
    if options.can_list && diff.has_rows() {
        flags.push("--listing for the changed instructions");
    }
    if !options.with_opcodes && !opcodes.is_empty() {
        flags.push("--opcodes for a table by opcode");
    }
    let mut footnotes = Vec::from_iter(summary.without_numbers.sentence(str::to_owned));
    footnotes.extend(diff.legend());
    footnotes.extend((!flags.is_empty()).then(|| format!("Add {}.", flags.join(", or "))));
    if !footnotes.is_empty() {
        writeln!(out)?;
    }
    footnotes.iter().try_for_each(|footnote| write_wrapped(&mut out, footnote, &Style::new().dim(), options.width))
}

fn write_functions(out: &mut impl Write, diff: &Diff) -> io::Result<()> {
    let dim = |text: &str| Style::new().dim().apply_to(text).to_string();
    let no_numbers = || vec![String::new(); Metric::ALL.len()];
    let mut lines = vec![(Metric::ALL.map(|metric| bold(metric.plural())).to_vec(), bold("function"))];
    for function in &diff.functions {
        let name = printable(&function.label);
        let mut text = format!("{}  {}", shorten(&name, MAX_NAME_WIDTH), dim(&printable(&function.place())));
        text.extend(function.remarks(diff).map(|remarks| format!("  ({})", printable(&remarks))));
        lines.push((function.numbers().map(Number::coloured).to_vec(), text));
        let paint = |change: &FindingChange| function.sign_of(*change).paint(&change_phrase(*change));
        if !function.finding_changes.is_empty() {
            let changes = Vec::from_iter(function.finding_changes.iter().map(paint));
            lines.push((no_numbers(), format!("  {}", changes.join(", "))));
        }
        let sign = |by| function.number(None, Some(by)).paint(&format!("{by:+}"));
        let opcodes = function.opcode_list(|name, by| format!("{} {}", printable(name), sign(by)));
        lines.extend(opcodes.map(|list| (no_numbers(), format!("  {list}"))));
    }
    if diff.hidden > 0 {
        lines.push((no_numbers(), dim(&format!("… and {} more (--top N, --all)", grouped(diff.hidden as u64)))));
    }
    for TotalRow { label, numbers } in diff.total_rows() {
        lines.push((numbers.map(Number::coloured).to_vec(), bold(&label)));
    }
    write_aligned(out, &lines)
}

fn bold(text: &str) -> String {
    Style::new().bold().apply_to(text).to_string()
}

impl Diff {
    fn has_rows(&self) -> bool {
        !self.functions.is_empty() || self.hidden > 0
    }

    fn legend(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        if self.functions.iter().any(|function| function.standalone) {
            sentences.push(legend::standalone());
        }
        if self.functions.iter().any(FunctionChange::has_gained_or_lost_its_code) {
            sentences.push(GAINED_OR_LOST_CODE.to_owned());
        }
        sentences
    }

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
    fn has_gained_or_lost_its_code(&self) -> bool {
        matches!(self.caveat, Some(Caveat::State { old, new, .. }) if [old, new].contains(&StateKind::Measured))
    }

    fn has_numbers(&self) -> bool {
        self.numbers().iter().any(|number| number.value.is_some())
    }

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
            is_bodiless.then_some("no code in this build"),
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
