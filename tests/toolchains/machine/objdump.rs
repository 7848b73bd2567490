//! A plain count of a linked ELF file, made from what `llvm-objdump` and `llvm-nm` print.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;

use crate::support::{Project, functions};

/// Where the computed jumps of a file can lead, which a listing does not show.
#[derive(Clone, Copy)]
pub enum Tables<'a> {
    /// The compiler's assembly says so, and the file has kept its labels. No computed jump is a tail call.
    InAssembly(&'a str),
    /// A function with a computed jump then has at least the listing's blocks, and each such jump may be a call.
    Unknown,
}

struct Symbol {
    name: String,
    size: u64,
}

struct Line {
    address: u64,
    mnemonic: String,
    operands: String,
}

#[derive(Debug)]
struct Counted {
    blocks: u64,
    insts: u64,
    calls: u64,
    computed_jumps: u64,
}

/// Checks every function that has a size, and returns how many there are.
#[track_caller]
pub fn assert_agrees(project: &Project, file: &str, tables: Tables) -> usize {
    let report = project.report(&[file]);
    let is_thumb = report["files"][0]["code"] == "thumb";
    let (symbols, labels) = symbols(project, file, if is_thumb { !1 } else { !0 });
    let cases = match tables {
        Tables::InAssembly(assembly) => cases(assembly, &labels),
        Tables::Unknown => BTreeSet::new(),
    };
    let lines = listing(project, file);
    let rows = functions(&report);
    assert_eq!(rows.len(), symbols.len(), "the functions of {file}");
    let mut checked = 0;
    for (row, (&start, symbol)) in rows.iter().zip(&symbols).filter(|(_, (_, symbol))| symbol.size > 0) {
        let first_from = |address| lines.partition_point(|line| line.address < address);
        let theirs = count(&lines[first_from(start)..first_from(start + symbol.size)], start, symbol, &cases);
        let [blocks, insts, calls, bytes] =
            ["blocks", "insts", "calls", "bytes"].map(|key| row["counts"][key].as_u64().unwrap());
        let has_unknown_jumps = matches!(tables, Tables::Unknown) && theirs.computed_jumps > 0;
        let agrees = if has_unknown_jumps {
            blocks >= theirs.blocks && (theirs.calls..=theirs.calls + theirs.computed_jumps).contains(&calls)
        } else {
            blocks == theirs.blocks && calls == theirs.calls
        };
        assert!(agrees && insts == theirs.insts && bytes == symbol.size, "{file}: {row} against {theirs:?}");
        checked += 1;
    }
    checked
}

fn output(project: &Project, program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).current_dir(&project.root).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The functions by address, and the addresses of all other symbols by name.
fn symbols(project: &Project, file: &str, mask: u64) -> (BTreeMap<u64, Symbol>, BTreeMap<String, u64>) {
    let (mut functions, mut labels) = (BTreeMap::<u64, Symbol>::new(), BTreeMap::new());
    for line in output(project, "llvm-nm-19", &["--format=sysv", "--defined-only", "--special-syms", file]).lines() {
        let fields: Vec<&str> = line.split('|').map(str::trim).collect();
        let [name, address, class, kind, size, ..] = fields[..] else { continue };
        let address = u64::from_str_radix(address, 16).unwrap() & mask;
        let symbol = Symbol { name: name.to_owned(), size: u64::from_str_radix(size, 16).unwrap() };
        if kind != "FUNC" && class != "i" {
            labels.insert(symbol.name, address);
        } else if functions.get(&address).is_none_or(|known| known.size == 0) {
            functions.insert(address, symbol);
        }
    }
    (functions, labels)
}

/// The labels that stand in a table.
fn cases(assembly: &str, labels: &BTreeMap<String, u64>) -> BTreeSet<u64> {
    let entry =
        Regex::new(r"(?m)^\s*\.(?:byte|[24]byte|hword|short|word|long|[dx]word|quad)\s+\(?(\.L(?:BB|tmp)?[\d_]+)\b");
    entry.unwrap().captures_iter(assembly).filter_map(|found| labels.get(&found[1]).copied()).collect()
}

/// Without no-ops, data, and the prefixes that get a line of their own.
fn listing(project: &Project, file: &str) -> Vec<Line> {
    let no_inst =
        Regex::new(r"^(\.|nop|mov r8, r8$|(lock|data16|cs|rex64) $|leal (%cs:)?\(%esi(,%eiz)?\), %esi$)").unwrap();
    let mut lines = Vec::new();
    for text in output(project, "llvm-objdump-19", &["-d", "--no-show-raw-insn", file]).lines() {
        let mut columns = text.split('\t').map(str::trim).filter(|column| !column.is_empty());
        let address = columns.next().and_then(|first| u64::from_str_radix(first.split(':').next()?, 16).ok());
        let mut columns = columns.skip_while(|&column| column == "notrack" || column == "addr32");
        let (Some(address), Some(mnemonic)) = (address, columns.next()) else { continue };
        let operands = columns.collect::<Vec<_>>().join(" ");
        if !no_inst.is_match(&format!("{mnemonic} {operands}")) {
            lines.push(Line { address, mnemonic: mnemonic.trim_end_matches(".w").to_owned(), operands });
        }
    }
    lines.sort_by_key(|line| line.address);
    lines
}

fn count(lines: &[Line], start: u64, symbol: &Symbol, cases: &BTreeSet<u64>) -> Counted {
    static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        let condition = "(eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?";
        let call = format!("^(call[lq]|blx?{condition}|blr|jalr?)$");
        let jump = format!(r"^(j[a-z]*|bx?{condition}|b\...|[ct]bn?z|b(eq|ne|lt|ge|le|gt)[uz]|br|tb[bh]|xbegin)$");
        let end = "^(ret[lq]?|ud2|int3|brk|udf|trap|bkpt|unimp|ebreak|cm.popretz?)$";
        [&call, &jump, end, r"^[^*]*0x([0-9a-f]+) <([^>]*)>"].map(|pattern| Regex::new(pattern).unwrap())
    });
    let [call, jump, end, target] = &*PATTERNS;
    let extent = start..start + symbol.size;
    let mut leaders: BTreeSet<u64> = cases.range(extent.clone()).copied().chain([start]).collect();
    let (mut calls, mut computed_jumps) = (0, 0);
    for (position, Line { address, mnemonic, operands }) in lines.iter().enumerate() {
        let is_return = end.is_match(mnemonic) || operands.contains("pc}") || operands.starts_with("pc, [sp]");
        let found = target.captures(operands).filter(|_| !operands.starts_with("pc,"));
        let target = found.as_ref().map(|found| (u64::from_str_radix(&found[1], 16).unwrap(), &found[2]));
        // Thumb-1 makes a long jump from `bl`.
        let is_long_jump = mnemonic == "bl" && target.is_some_and(|(to, _)| to != start && extent.contains(&to));
        if call.is_match(mnemonic) && !is_long_jump {
            calls += 1;
            // This helper jumps through the table that follows its call.
            if !operands.contains("__gnu_thumb1_case") {
                continue;
            }
        } else if is_return || mnemonic.starts_with("bx") && operands == "lr" {
            // It only ends its block.
        } else if !is_long_jump && !jump.is_match(mnemonic) && !operands.starts_with("pc,") {
            continue;
        } else if let Some((to, place)) = target {
            let starts_no_function = place.contains('+') || place.starts_with('.');
            let is_cold = place.contains(".cold") || symbol.name.contains(".cold") && starts_no_function;
            let is_nowhere = to == extent.end && starts_no_function;
            if extent.contains(&to) {
                leaders.insert(to);
            } else if !is_cold && !is_nowhere {
                calls += 1;
            }
        } else if operands.contains("(%rip)") || position > 0 && lines[position - 1].mnemonic == "auipc" {
            calls += 1;
        } else {
            computed_jumps += 1;
        }
        leaders.insert(address + 1);
    }
    // A block starts at the first inst from its leader on.
    let starts = leaders.iter().map(|&leader| lines.partition_point(|line| line.address < leader));
    let starts: BTreeSet<usize> = starts.filter(|&position| position < lines.len()).collect();
    Counted { blocks: starts.len() as u64, insts: lines.len() as u64, calls, computed_jumps }
}
