//! The MIR of a report's functions, in a table of its own: its numbers cannot be ranked with compiled ones.

use std::cmp::Reverse;
use std::io::{self, Write};

use console::{Alignment, Style};

use crate::base::escape::printable;
use crate::base::wording::{grouped, quantity};
use crate::code::{Metric, mir};
use crate::render::columns::{Column, Columns};
use crate::render::markdown::cell;
use crate::report::{Report, Sort};

pub struct MirTable {
    /// The largest first.
    rows: Vec<Row>,
    sorted_by: Metric,
    sum: mir::Counts,
}

struct Row {
    name: String,
    location: String,
    counts: mir::Counts,
}

impl MirTable {
    /// It goes by insts where `sort` is something that MIR lacks.
    pub fn new(report: &Report, sort: Sort) -> Self {
        let sorted_by = Some(sort.metric()).filter(|metric| mir::Counts::METRICS.contains(metric));
        let sorted_by = sorted_by.unwrap_or(Metric::Insts);
        let mut rows = Vec::new();
        for (file, function, mir) in report.functions_with_mir() {
            rows.push(Row {
                name: format!("{}{}", function.name, if mir.stale { " (stale)" } else { "" }),
                location: format!("{}:{}", file.path, function.line.unwrap_or(1)),
                counts: mir.counts,
            });
        }
        rows.sort_by_key(|row| Reverse(row.counts.of(sorted_by)));
        Self { rows, sorted_by, sum: report.mir_sum().counts }
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// At most `limit` rows. `width` is the terminal's, if there is one.
    pub fn write_text(&self, mut out: &mut dyn Write, limit: usize, width: Option<usize>) -> io::Result<()> {
        let rows = &self.rows[..limit.min(self.rows.len())];
        let mut columns = Vec::new();
        for (position, metric) in mir::Counts::METRICS.into_iter().enumerate() {
            let all = rows.iter().map(|row| row.counts).chain([self.sum]);
            let numbers = all.map(|counts| grouped(counts.numbers()[position]));
            let is_sorted = metric == self.sorted_by;
            columns.push(Column {
                cells: [metric.plural().to_owned()].into_iter().chain(numbers).collect(),
                alignment: Alignment::Right,
                style: if is_sorted { Style::new().cyan() } else { Style::new() },
                expendable: if is_sorted { 0 } else { position as u8 + 1 },
            });
        }
        columns.push(Column::of_places(rows.iter().map(|row| Some(row.location.as_str())), width, 5));
        let mut names = vec!["function, as MIR".to_owned()];
        names.extend(rows.iter().map(|row| printable(&row.name).into_owned()));
        names.push(format!("total of {} · MIR", grouped(self.rows.len() as u64)));
        writeln!(out)?;
        Columns { columns, names, details: Vec::new(), has_total: true, hidden: self.rows.len() - rows.len() }
            .write(&mut out, width)
    }

    pub fn write_markdown(&self, out: &mut dyn Write, limit: usize) -> io::Result<()> {
        let numbers = |counts: mir::Counts| counts.numbers().map(|number| number.to_string()).join(" | ");
        writeln!(out, "\n| function, as MIR | file | {} |", mir::Counts::METRICS.map(Metric::plural).join(" | "))?;
        writeln!(out, "| --- | --- | --: | --: | --: | --: |")?;
        for row in self.rows.iter().take(limit) {
            writeln!(out, "| {} | {} | {} |", cell(&row.name), cell(&row.location), numbers(row.counts))?;
        }
        writeln!(
            out,
            "| **total**, {} · MIR |  | {} |",
            quantity(self.rows.len() as u64, "function"),
            numbers(self.sum)
        )
    }
}
