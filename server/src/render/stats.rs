//! The tables over many functions as text and as JSON.

mod csv;

pub use self::csv::write_stats_csv;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use serde::Serialize;

use super::digest::sentence;
use super::glossary::glossary;
use super::grid::{Tally, grid, kinds_grid, row};
use super::weval::{self, WevalRow};
use crate::base::escape::printable;
use crate::base::wording::quantity;
use crate::code::details::{Flag, Omission, Stats};
use crate::code::{CodeKind, FamilyRows, Kind, Metric, TotalsByCode, machine, wasm};
use crate::model::JSON_VERSION;
use crate::report::{File, Report};

/// All that `irlens stats` prints, in its JSON form. The main kind of code stands at the top.
#[derive(Serialize)]
pub struct StatsDocument {
    version: u32,
    #[serde(flatten)]
    main: Section,
    /// Some of the bodies are from an older text.
    stale: bool,
    totals_by_code: TotalsByCode,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    other_code: Vec<Section>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    weval_log: Vec<WevalRow>,
}

/// The tables of one kind of code.
#[derive(Serialize)]
struct Section {
    code: CodeKind,
    #[serde(flatten)]
    stats: Stats,
    /// The opcodes under their families, in the order of the text.
    kinds: Vec<KindRow>,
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

impl StatsDocument {
    /// `report` was made with its bodies. `wasm_programs` brings in the modules that have no function.
    pub fn new(report: &Report, wasm_programs: &[&Arc<wasm::Program>], weval_log: Vec<WevalRow>) -> Self {
        let bodies = report.analysed_bodies();
        let section = |code| {
            let stats = Stats::of(code, &bodies, wasm_programs);
            Section { code, kinds: kind_rows(&stats), stats }
        };
        let totals_by_code = report.totals_by_code.clone();
        let of_files = || report.files.iter().find_map(|file| file.code);
        let main = totals_by_code.main_code().or_else(of_files).unwrap_or_default();
        Self {
            version: JSON_VERSION,
            main: section(main),
            stale: report.files.iter().any(File::is_stale),
            other_code: totals_by_code.codes().filter(|&code| code != main).map(section).collect(),
            totals_by_code,
            weval_log,
        }
    }

    fn sections(&self) -> impl Iterator<Item = &Section> {
        [&self.main].into_iter().chain(&self.other_code)
    }

    fn has_machine_code(&self) -> bool {
        self.sections().any(|section| !section.code.is_wasm())
    }
}

pub fn write_stats_text(out: &mut dyn Write, document: &StatsDocument) -> io::Result<()> {
    let mut tables = Vec::new();
    for Section { code, stats, .. } in document.sections() {
        let totals = stats.totals();
        let mut parts = Vec::from(Metric::ALL.map(|metric| metric.phrase(&totals.counts)));
        parts.extend(document.has_machine_code().then(|| code.to_string()));
        parts.extend(document.stale.then(|| "stale".to_owned()));
        tables.push(vec![format!("{}: {}", quantity(totals.functions, "function"), parts.join(" · "))]);
        tables.extend((totals.functions > 0).then(|| kinds_grid(stats.opcodes())));
        tables.extend(tallies(stats).iter().map(Tally::grid));
        match stats {
            Stats::Wasm(stats) => tables.extend(weval_tables(stats, &document.weval_log)),
            Stats::Machine(stats) => tables.push(vec![sentence(stats.ssa_reason)]),
        }
        let omitted = |left: &Omission| {
            format!("{} is only in the totals and kinds, since {}.", printable(&left.name), left.reason)
        };
        tables.push(stats.without_details().iter().map(omitted).collect());
    }
    tables.push(glossary(&tables.concat().join("\n")));
    for (position, lines) in tables.iter().filter(|lines| !lines.is_empty()).enumerate() {
        if position > 0 {
            writeln!(out)?;
        }
        lines.iter().try_for_each(|line| writeln!(out, "{}", line.trim_end()))?;
    }
    Ok(())
}

fn weval_tables(stats: &wasm::details::Stats, weval_log: &[WevalRow]) -> Vec<Vec<String>> {
    let mut tables = Vec::new();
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
    tables
}

fn kind_rows(stats: &Stats) -> Vec<KindRow> {
    let whole = stats.opcodes().bytes();
    let new = |(name, kind): (&'static str, Kind)| KindRow {
        name,
        count: kind.count,
        bytes: kind.bytes,
        mean_bytes: kind.mean_bytes(),
        share: kind.share_of(whole),
        opcodes: Vec::new(),
    };
    let families = stats.opcodes().families().into_iter();
    families
        .map(|FamilyRows { total, rows }| KindRow {
            opcodes: rows.into_iter().map(new).collect(),
            ..new((total.family.name(), total))
        })
        .collect()
}

fn tallies(stats: &Stats) -> Vec<Tally> {
    match stats {
        Stats::Wasm(stats) => wasm_tallies(stats),
        Stats::Machine(stats) => machine_tallies(stats),
    }
}

fn flag_tally(flags: &BTreeMap<Flag, u64>) -> Tally {
    Tally::new("flags", "Functions by flag", flags.iter().map(|(flag, &count)| (flag.name(), count)))
}

fn machine_tallies(stats: &machine::details::Stats) -> Vec<Tally> {
    let frame = &stats.frame;
    let sizes = [("largest_bytes", frame.largest_bytes), ("dynamic", frame.dynamic), ("unknown", frame.unknown)];
    vec![
        Tally::new("calls", "Calls", stats.calls.rows()),
        flag_tally(&stats.flags),
        Tally::new("memory", "Memory, with the frames", stats.memory.rows()),
        Tally::new("frame", "Frames", frame.accesses.rows().chain(sizes)),
        Tally::new("loops_by_depth", "Loops by depth", stats.loops_by_depth.clone()),
        Tally::new("loops", "Loops with several entries", [("irreducible", stats.irreducible_loops)]),
    ]
}

fn wasm_tallies(stats: &wasm::details::Stats) -> Vec<Tally> {
    let address = &stats.address;
    let ops = [("pure", address.pure), ("mixed", address.mixed), ("folded_offsets", address.folded_offsets)];
    let mut tallies = Vec::from(Tally::of_tables(&stats.tables));
    tallies.extend([
        Tally::new("calls", "Calls", stats.calls.rows()),
        flag_tally(&stats.flags),
        Tally::new("address_ops", "Address ops and offsets", ops),
        Tally::new("address_classes", "Accesses by class (a guess)", address.classes()),
        Tally::new("ops", "Arithmetic", stats.ops.rows()),
        Tally::new("net_ops", "Net of addresses and loop control", stats.net_ops.rows()),
        Tally::new("weval", "weval's intrinsics", stats.weval.iter().flat_map(|intrinsics| intrinsics.rows())),
        Tally::new("module", "Modules", stats.module.rows()),
    ]);
    tallies
}
