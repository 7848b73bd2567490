//! A diff as CSV: a row for each function that changed, and no totals.

use std::io::{self, Write};

use crate::base::escape::spreadsheet_text;
use crate::code::Metric;
use crate::compare::Diff;
use crate::render::csv::into_io_error;
use crate::render::delta::largest_first;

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

fn or_empty(number: Option<impl ToString>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}
