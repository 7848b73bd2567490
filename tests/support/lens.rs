//! The numbers in a lens's title, apart from the words around them.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

/// The noun of each count in a title, and its key in a JSON report.
const COUNTS: [(&str, &str); 5] =
    [("block", "blocks"), ("inst", "insts"), ("call", "calls"), ("addr op", "address_ops"), ("byte", "bytes")];
const SOURCE_COUNTS: [(&str, &str); 4] =
    [("op", "ops"), ("call expr", "call_exprs"), ("branch", "branches"), ("address expr", "address_exprs")];

#[derive(Debug, Default, Clone, PartialEq, Serialize)]
pub struct LensNumbers {
    /// The compiled counts, by their keys in a JSON report. Empty if the lens has none.
    pub counts: BTreeMap<&'static str, u64>,
    pub deltas: BTreeMap<&'static str, i64>,
    pub source: BTreeMap<&'static str, u64>,
    pub executed: Option<u64>,
    pub stale: bool,
    #[serde(skip)]
    pub preview: bool,
}

impl LensNumbers {
    pub fn of(lens: &Value) -> Self {
        let title = lens["command"]["title"].as_str().unwrap();
        let mut numbers = Self::default();
        for part in title.trim_start_matches("source: ").split(" · ") {
            if part == "stale" {
                numbers.stale = true;
            } else if part == "preview" {
                numbers.preview = true;
            } else if !title.starts_with("MIR: ") {
                numbers.add(part);
            }
        }
        numbers
    }

    /// Reads a part such as `1,200 insts (+2)`, and ignores one that is no count.
    fn add(&mut self, part: &str) {
        let part = part.replace(',', "");
        let Some((number, rest)) = part.split_once(' ') else { return };
        let Ok(number) = number.parse() else { return };
        let (noun, delta) = rest.split_once(" (").unwrap_or((rest, ""));
        if let Some(key) = key_of(noun, &COUNTS) {
            self.counts.insert(key, number);
            if !delta.is_empty() {
                self.deltas.insert(key, delta.trim_end_matches(')').parse().unwrap());
            }
        } else if let Some(key) = key_of(noun, &SOURCE_COUNTS) {
            self.source.insert(key, number);
        } else if noun == "executed" {
            self.executed = Some(number);
        }
    }
}

fn key_of(noun: &str, keys: &[(&str, &'static str)]) -> Option<&'static str> {
    for (singular, key) in keys {
        if matches!(noun.strip_prefix(singular), Some("" | "s" | "es")) {
            return Some(key);
        }
    }
    None
}
