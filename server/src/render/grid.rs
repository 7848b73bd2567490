//! The tables of statistics as plain text, shared by a function's view and `irlens stats`.

use console::{Alignment, measure_text_width, pad_str};

use crate::base::escape::printable;
use crate::code::wasm::details::Tables;
use crate::code::{FamilyRows, Kind, Kinds};

/// Things that are only counted.
pub struct Tally {
    /// As CSV spells it.
    pub key: &'static str,
    pub title: &'static str,
    pub rows: Vec<(String, u64)>,
}

/// The first column is aligned to the left and the others, which hold numbers, to the right.
pub fn grid(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    let mut lines: Vec<Vec<String>> = vec![headings.iter().map(|&heading| heading.to_owned()).collect()];
    lines.extend(rows.into_iter().map(|row| row.iter().map(|cell| printable(cell).into_owned()).collect()));
    let width = |column: usize| lines.iter().map(|cells| measure_text_width(&cells[column])).max().unwrap_or(0);
    let widths: Vec<usize> = (0..headings.len()).map(width).collect();
    let pad = |(column, cell): (usize, &String)| {
        pad_str(cell, widths[column], if column == 0 { Alignment::Left } else { Alignment::Right }, None).into_owned()
    };
    lines.iter().map(|cells| cells.iter().enumerate().map(pad).collect::<Vec<_>>().join("  ")).collect()
}

pub fn row<T: ToString>(name: impl ToString, numbers: impl IntoIterator<Item = T>) -> Vec<String> {
    [name.to_string()].into_iter().chain(numbers.into_iter().map(|number| number.to_string())).collect()
}

pub fn kinds_grid(kinds: &Kinds) -> Vec<String> {
    let whole = kinds.bytes();
    let cells = |name: String, kind: Kind| {
        let mean = kind.mean_bytes().map_or_else(|| "-".to_owned(), |mean| format!("{mean:.2}"));
        let share = format!("{:.1}%", 100.0 * kind.share_of(whole));
        vec![name, kind.count.to_string(), mean, kind.bytes.to_string(), share]
    };
    let mut rows = Vec::new();
    for FamilyRows { total, rows: members } in kinds.families() {
        rows.push(cells(total.family.name().to_owned(), total));
        rows.extend(members.into_iter().map(|(name, kind)| cells(format!("  {name}"), kind)));
    }
    rows.push(row("total", ["", "", &whole.to_string(), ""]));
    grid(&["Kinds", "count", "mean bytes", "bytes", "share"], rows)
}

impl Tally {
    pub fn new<K: ToString>(key: &'static str, title: &'static str, rows: impl IntoIterator<Item = (K, u64)>) -> Self {
        Self { key, title, rows: rows.into_iter().map(|(name, count)| (name.to_string(), count)).collect() }
    }

    pub fn of_tables(tables: &Tables) -> [Self; 4] {
        let constants = &tables.constants;
        let others = [("vectors_and_references", constants.vectors_and_references)];
        [
            Self::new("integer_bits", "Integer constants by bit length", constants.integer_bits.clone()),
            Self::new("floats", "Float constants", constants.floats.clone()),
            Self::new("constants", "Other constants", others),
            Self::new("call_arguments", "Calls by number of arguments", tables.call_arguments.clone()),
        ]
    }

    /// Nothing if it has only zeros.
    pub fn grid(&self) -> Vec<String> {
        if self.rows.iter().all(|&(_, count)| count == 0) {
            return Vec::new();
        }
        grid(&[self.title, "count"], self.rows.iter().map(|(name, count)| row(format!("  {name}"), [count])))
    }
}
