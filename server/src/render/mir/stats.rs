//! What `irlens stats --mir` prints, as text, JSON and CSV.

use std::io::{self, Write};

use serde::Serialize;

use super::{counts_phrase, kinds_grid, notes};
use crate::base::wording::quantity;
use crate::code::mir::{self, FamilyRows};
use crate::model::JSON_VERSION;
use crate::render::csv::into_io_error;
use crate::report::{MirRow, Report};

#[derive(Serialize)]
pub struct MirStats {
    version: u32,
    mir: Sum,
}

#[derive(Serialize)]
struct Sum {
    functions: u64,
    #[serde(flatten)]
    all: MirRow,
    /// The kinds under their families, in the order of the text.
    families: Vec<KindRow>,
}

#[derive(Serialize)]
struct KindRow {
    name: &'static str,
    count: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    kinds: Vec<KindRow>,
}

impl MirStats {
    pub fn new(report: &Report) -> Self {
        let all = report.mir_sum();
        let mut families = Vec::new();
        for FamilyRows { name, count, rows } in all.tally.families() {
            let kinds = rows.into_iter().map(|(name, count)| KindRow { name, count, kinds: Vec::new() }).collect();
            families.push(KindRow { name, count, kinds });
        }
        let functions = report.functions_with_mir().count() as u64;
        Self { version: JSON_VERSION, mir: Sum { functions, all, families } }
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let Sum { functions, all, .. } = &self.mir;
        if *functions == 0 {
            return writeln!(out, "no function has MIR");
        }
        let stale = if all.stale { " · stale" } else { "" };
        writeln!(out, "MIR of {}: {}{stale}", quantity(*functions, "function"), counts_phrase(&all.tally))?;
        for line in notes(&all.tally).into_iter().chain([String::new()]).chain(kinds_grid(&all.tally)) {
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }

    /// All tables in one, told apart by the first column.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let Sum { functions, all, families } = &self.mir;
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(["table", "name", "count", "family"]).map_err(into_io_error)?;
        let mut write = |table: &str, name: &str, count: u64, family: &str| {
            writer.write_record([table, name, &count.to_string(), family]).map_err(into_io_error)
        };
        for family in families {
            write("families", family.name, family.count, family.name)?;
            for kind in &family.kinds {
                write("kinds", kind.name, kind.count, family.name)?;
            }
        }
        write("totals", "functions", *functions, "")?;
        for (metric, count) in mir::Counts::METRICS.into_iter().zip(all.counts.numbers()) {
            write("totals", metric.key(), count, "")?;
        }
        write("totals", "cleanup_blocks", all.cleanup_blocks, "")?;
        write("totals", "unknown", all.unknown, "")?;
        writer.flush()
    }
}
