//! Reads what `weval --show-stats` prints: five lines for each generic function.
//!
//! They go to standard error, among progress bars, log records and the output of the program that is wizened. So a
//! line is known by how it ends, whatever a terminal or a CI service put before it, and all others are passed over.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

/// The lines of one function, in order. The first has a stray bracket. The last ends in a mean that can be `NaN`.
const LINES: [(&str, &str); 5] = [
    ("Function func", r"N: N blocks, N insts\)?"),
    ("specialized (", r"N times\): N blocks, N insts"),
    ("virtstack: ", r"N reads \(N mem\), N writes \(N mem\)"),
    ("locals: ", r"N reads \(N mem\), N writes \(N mem\)"),
    ("live values at block starts: ", r"N \(\S+ per block\)"),
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Logged {
    /// Among the functions of weval's input, imports included.
    pub log_index: u64,
    pub generic: Size,
    /// It leaves out those that weval took from its cache.
    pub specializations: u64,
    /// This and all below are sums over the specialisations.
    pub specialized: Size,
    pub stack: Accesses,
    pub locals: Accesses,
    pub live_at_block_starts: u64,
    /// Absent where every specialisation failed.
    pub mean_live_at_block_starts: Option<f64>,
}

/// In waffle's SSA form.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Size {
    pub blocks: u64,
    pub insts: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Accesses {
    pub reads: u64,
    pub memory_reads: u64,
    pub writes: u64,
    pub memory_writes: u64,
}

/// Lines count from 1.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum LogError {
    #[error(
        "it has no statistics; save the standard error of `weval weval --show-stats`, which prints none for what it \
         takes from its cache"
    )]
    NoStatistics,
    #[error(
        "it is cut short or damaged: the statistics that start on line {line} lack a whole `{missing}` line; save the whole log again"
    )]
    Incomplete { line: usize, missing: &'static str },
    #[error(
        "it is cut short or damaged: line {0} has statistics, but no `Function` line comes before them; save the whole log again"
    )]
    Headless(usize),
    #[error("a number on line {0} is too large; save the whole log again")]
    TooLarge(usize),
}

pub fn parse_log(text: &str) -> Result<Vec<Logged>, LogError> {
    let text = console::strip_ansi_codes(text).replace("\r\n", "\n");
    let mut functions = Vec::new();
    // Those of the function that is being read, and the line of the first.
    let (mut lines, mut start) = (Vec::new(), 0);
    let incomplete = |line, next: usize| {
        Err(LogError::Incomplete { line, missing: LINES[next].0.split([' ', ':']).next().unwrap_or_default() })
    };
    for (number, line) in (1..).zip(text.split(['\n', '\r']).map(str::trim)) {
        let Some((kind, numbers)) = read_line(line) else {
            if is_part_of_heading(line) {
                return incomplete(if lines.is_empty() { number } else { start }, lines.len());
            }
            continue;
        };
        match lines.len() {
            0 if kind == 0 => start = number,
            0 => return Err(LogError::Headless(number)),
            next if kind != next => return incomplete(start, next),
            _ => {}
        }
        lines.push(numbers.ok_or(LogError::TooLarge(number))?);
        if lines.len() == LINES.len() {
            functions.push(Logged::new(&std::mem::take(&mut lines)));
        }
    }
    match lines.len() {
        0 if functions.is_empty() => Err(LogError::NoStatistics),
        0 => Ok(functions),
        next => incomplete(start, next),
    }
}

/// Which of [`LINES`] it is, and its numbers if they can be held.
fn read_line(line: &str) -> Option<(usize, Option<Vec<u64>>)> {
    static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
        LINES.map(|(label, rest)| {
            Regex::new(&format!("{}{}$", regex::escape(label), rest.replace('N', "([0-9]+)"))).expect("a valid pattern")
        })
    });
    let (kind, found) =
        PATTERNS.iter().enumerate().find_map(|(kind, pattern)| Some((kind, pattern.captures(line)?)))?;
    Some((kind, found.iter().skip(1).map(|number| number?.as_str().parse().ok()).collect()))
}

fn is_part_of_heading(line: &str) -> bool {
    line.strip_prefix(LINES[0].0).is_some_and(|rest| rest.chars().next().is_none_or(|first| first.is_ascii_digit()))
}

impl Logged {
    fn new(lines: &[Vec<u64>]) -> Self {
        let size = |line: &[u64]| Size { blocks: line[1], insts: line[2] };
        let accesses =
            |line: &[u64]| Accesses { reads: line[0], memory_reads: line[1], writes: line[2], memory_writes: line[3] };
        let (specialized, live) = (size(&lines[1]), lines[4][0]);
        Self {
            log_index: lines[0][0],
            generic: size(&lines[0]),
            specializations: lines[1][0],
            specialized,
            stack: accesses(&lines[2]),
            locals: accesses(&lines[3]),
            live_at_block_starts: live,
            mean_live_at_block_starts: (specialized.blocks > 0).then(|| live as f64 / specialized.blocks as f64),
        }
    }
}

#[cfg(test)]
mod tests;
