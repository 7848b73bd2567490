//! The tables of `irlens stats` as CSV.

use std::io::{self, Write};

use super::{Section, StatsDocument, tallies};
use crate::base::escape::spreadsheet_text;
use crate::code::Metric;
use crate::code::details::Stats;
use crate::render::csv::into_io_error;
use crate::render::grid::Tally;
use crate::render::weval::{self, WevalRow};

/// All tables in one, told apart by the first column. With machine code, the last column has the kind of code.
pub fn write_stats_csv(out: &mut dyn Write, document: &StatsDocument) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let mut write = |record: &[String; 7], code: &str| {
        let cells = record.iter().map(String::as_str).chain(document.has_machine_code().then_some(code));
        writer.write_record(cells).map_err(into_io_error)
    };
    write(&["table", "name", "count", "bytes", "mean_bytes", "share", "family"].map(str::to_owned), "code")?;
    for section in document.sections() {
        records(section, &document.weval_log).iter().try_for_each(|record| write(record, section.code.key()))?;
    }
    writer.flush()
}

fn records(Section { stats, kinds, .. }: &Section, weval_log: &[WevalRow]) -> Vec<[String; 7]> {
    let mut records = Vec::new();
    for family in kinds {
        let members = family.opcodes.iter().map(|kind| ("opcodes", kind));
        records.extend([("families", family)].into_iter().chain(members).map(|(table, kind)| {
            let mean = kind.mean_bytes.map(|mean| format!("{mean:.4}")).unwrap_or_default();
            let [count, bytes, share] = [kind.count.to_string(), kind.bytes.to_string(), format!("{:.6}", kind.share)];
            [table, kind.name, &count, &bytes, &mean, &share, family.name].map(str::to_owned)
        }));
    }
    let totals = stats.totals();
    let counts = Metric::ALL.map(|metric| (metric.key(), metric.of(&totals.counts)));
    let functions = [("functions", totals.functions), ("without_details", stats.without_details().len() as u64)];
    let mut tallies = tallies(stats);
    tallies.push(Tally::new("totals", "", functions.into_iter().chain(counts)));
    if let Stats::Wasm(stats) = stats {
        let made = || stats.specialized.iter();
        tallies.extend([
            Tally::new("specialized_functions", "", made().map(|(name, made)| (name, made.functions))),
            Tally::new("specialized_blocks", "", made().map(|(name, made)| (name, made.blocks))),
            Tally::new("specialized_insts", "", made().map(|(name, made)| (name, made.insts))),
        ]);
        tallies.extend(weval::tallies(weval_log));
    }
    for Tally { key, rows, .. } in tallies {
        let record = |(name, count): &(String, u64)| {
            [key, &spreadsheet_text(name), &count.to_string(), "", "", "", ""].map(str::to_owned)
        };
        records.extend(rows.iter().map(record));
    }
    records
}
