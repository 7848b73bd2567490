//! The tables over many functions as text, JSON and CSV.

use std::io::{self, Write};

use serde::Serialize;

use super::csv::into_io_error;
use super::grid::{Tally, grid, kinds_grid, row};
use super::weval::{self, WevalRow};
use crate::base::escape::{printable, spreadsheet_text};
use crate::base::wording::quantity;
use crate::code::wasm::details::Stats;
use crate::code::{FamilyRows, Kind, Metric};
use crate::model::JSON_VERSION;

/// The JSON form.
#[derive(Serialize)]
pub struct StatsDocument<'a> {
    version: u32,
    #[serde(flatten)]
    stats: &'a Stats,
    /// The opcodes under their families, in the order of the text.
    kinds: Vec<KindRow>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    weval_log: &'a [WevalRow],
}

#[derive(Serialize)]
struct KindRow {
    name: &'static str,
    count: u64,
    bytes: u64,
    mean_bytes: Option<f64>,
    share: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    opcodes: Vec<KindRow>,
}

impl<'a> StatsDocument<'a> {
    pub fn new(stats: &'a Stats, weval_log: &'a [WevalRow]) -> Self {
        Self { version: JSON_VERSION, stats, kinds: kind_rows(stats), weval_log }
    }
}

pub fn write_stats_text(out: &mut dyn Write, stats: &Stats, weval_log: &[WevalRow]) -> io::Result<()> {
    let counts = Metric::ALL.map(|metric| metric.phrase(&stats.totals.counts));
    let stale = if stats.stale { " · stale" } else { "" };
    writeln!(out, "{}: {}{stale}", quantity(stats.totals.functions, "function"), counts.join(" · "))?;
    let mut tables = Vec::from_iter((stats.totals.functions > 0).then(|| kinds_grid(&stats.tables.opcodes)));
    tables.extend(tallies(stats).iter().map(Tally::grid));
    if !stats.specialized.is_empty() {
        let rows = stats
            .specialized
            .iter()
            .map(|(name, made)| row(format!("  {name}"), [made.functions, made.blocks, made.insts]));
        tables.push(grid(&["Specialised by weval", "functions", "blocks", "insts"], rows));
    }
    if !weval_log.is_empty() {
        tables.extend(weval::tables(weval_log));
    }
    let omissions = stats.without_details.iter();
    tables.push(
        omissions
            .map(|left| format!("{} is only in the totals and kinds, since {}.", printable(&left.name), left.reason))
            .collect(),
    );
    tables.iter().filter(|lines| !lines.is_empty()).try_for_each(|lines| {
        writeln!(out)?;
        lines.iter().try_for_each(|line| writeln!(out, "{}", line.trim_end()))
    })
}

/// All tables in one, told apart by the first column.
pub fn write_stats_csv(out: &mut dyn Write, stats: &Stats, weval_log: &[WevalRow]) -> io::Result<()> {
    let mut records = vec![["table", "name", "count", "bytes", "mean_bytes", "share", "family"].map(str::to_owned)];
    for family in kind_rows(stats) {
        let members = family.opcodes.iter().map(|kind| ("opcodes", kind));
        records.extend([("families", &family)].into_iter().chain(members).map(|(table, kind)| {
            let mean = kind.mean_bytes.map(|mean| format!("{mean:.4}")).unwrap_or_default();
            let [count, bytes, share] = [kind.count.to_string(), kind.bytes.to_string(), format!("{:.6}", kind.share)];
            [table, kind.name, &count, &bytes, &mean, &share, family.name].map(str::to_owned)
        }));
    }
    let counts = Metric::ALL.map(|metric| (metric.key(), metric.of(&stats.totals.counts)));
    let functions = [("functions", stats.totals.functions), ("without_details", stats.without_details.len() as u64)];
    let made = || stats.specialized.iter();
    let untitled = [
        Tally::new("totals", "", functions.into_iter().chain(counts)),
        Tally::new("specialized_functions", "", made().map(|(name, made)| (name, made.functions))),
        Tally::new("specialized_blocks", "", made().map(|(name, made)| (name, made.blocks))),
        Tally::new("specialized_insts", "", made().map(|(name, made)| (name, made.insts))),
    ];
    for Tally { key, rows, .. } in tallies(stats).into_iter().chain(untitled).chain(weval::tallies(weval_log)) {
        let record = |(name, count): &(String, u64)| {
            [key, &spreadsheet_text(name), &count.to_string(), "", "", "", ""].map(str::to_owned)
        };
        records.extend(rows.iter().map(record));
    }
    let mut writer = csv::Writer::from_writer(out);
    records.iter().try_for_each(|record| writer.write_record(record)).map_err(into_io_error)?;
    writer.flush()
}

fn kind_rows(stats: &Stats) -> Vec<KindRow> {
    let whole = stats.tables.opcodes.bytes();
    let new = |(name, kind): (&'static str, Kind)| KindRow {
        name,
        count: kind.count,
        bytes: kind.bytes,
        mean_bytes: kind.mean_bytes(),
        share: kind.share_of(whole),
        opcodes: Vec::new(),
    };
    let families = stats.tables.opcodes.families().into_iter();
    families
        .map(|FamilyRows { total, rows }| KindRow {
            opcodes: rows.into_iter().map(new).collect(),
            ..new((total.family.name(), total))
        })
        .collect()
}

fn tallies(stats: &Stats) -> Vec<Tally> {
    let address = &stats.address;
    let ops = [("pure", address.pure), ("mixed", address.mixed), ("folded_offsets", address.folded_offsets)];
    let mut tallies = Vec::from(Tally::of_tables(&stats.tables));
    tallies.extend([
        Tally::new("calls", "Calls", stats.calls.rows()),
        Tally::new("flags", "Functions by flag", stats.flags.iter().map(|(flag, &count)| (flag.name(), count))),
        Tally::new("address_ops", "Address ops and offsets", ops),
        Tally::new("address_classes", "Accesses by class (a heuristic)", address.classes()),
        Tally::new("ops", "Arithmetic", stats.ops.rows()),
        Tally::new("net_ops", "Net of addresses and loop control", stats.net_ops.rows()),
        Tally::new("weval", "weval's intrinsics", stats.weval.iter().flat_map(|intrinsics| intrinsics.rows())),
        Tally::new("module", "Modules", stats.module.rows()),
    ]);
    tallies
}
