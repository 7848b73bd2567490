//! `irlens stats --generics` as text and as CSV.

use std::io::{self, Write};

use super::csv::into_io_error;
use crate::base::escape::{printable, spreadsheet_text};
use crate::base::wording::quantity;
use crate::code::Metric;
use crate::report::Generics;

pub fn write_generics_text(out: &mut dyn Write, ranking: &Generics) -> io::Result<()> {
    if ranking.generics.is_empty() {
        return writeln!(out, "No generic has a body of its own.");
    }
    for (position, of_code) in ranking.generics.chunk_by(|a, b| a.code == b.code).enumerate() {
        if position > 0 {
            writeln!(out)?;
        }
        // Names can be very long, so they come last.
        writeln!(out, "{:>8}  {:>6}  {:>8}  {:>6}  generic", "insts", "share", "bytes", "copies")?;
        for generic in of_code {
            let (counts, name) = (generic.counts, printable(&generic.name));
            let share = 100.0 * generic.share;
            writeln!(out, "{:>8}  {share:>5.1}%  {:>8}  {:>6}  {name}", counts.insts, counts.bytes, generic.copies)?;
        }
        let code = of_code[0].code;
        let insts: u64 = of_code.iter().map(|generic| generic.counts.insts).sum();
        let all = Metric::Insts.phrase(&ranking.totals_by_code.of(code).counts);
        let mut parts = vec![format!("{}: {insts} of {all}", quantity(of_code.len() as u64, "generic"))];
        parts.extend((!code.is_wasm()).then(|| code.to_string()));
        parts.extend(ranking.stale.then(|| "stale".to_owned()));
        writeln!(out, "{}", parts.join(" · "))?;
    }
    Ok(())
}

pub fn write_generics_csv(out: &mut dyn Write, ranking: &Generics) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let headings = ["name", "code", "copies"].into_iter().chain(Metric::ALL.map(Metric::key)).chain(["share"]);
    writer.write_record(headings).map_err(into_io_error)?;
    for generic in &ranking.generics {
        let mut record = vec![spreadsheet_text(&generic.name).into_owned(), generic.code.key().to_owned()];
        record.push(generic.copies.to_string());
        record.extend(Metric::ALL.map(|metric| metric.of(&generic.counts).to_string()));
        record.push(format!("{:.6}", generic.share));
        writer.write_record(record).map_err(into_io_error)?;
    }
    writer.flush()
}
