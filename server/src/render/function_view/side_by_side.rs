//! One function on two targets, in two columns.
//!
//! Two compilers order their blocks differently, and only the source is common to both. So the rows go by source
//! line, and each column has what its target made of that line.

use std::collections::BTreeMap;

use console::{Alignment, measure_text_width, pad_str};

use super::code::quote;
use super::{FunctionView, largest_first};
use crate::analysis::{SourceLines, SourcePlace, SourceTexts};
use crate::base::escape::{printable, shorten};
use crate::base::wording::quantity;
use crate::model::{FileAnalysis, Function, Instance};
use crate::render::title::{Shown, Title};

const DIVIDER: &str = " │ ";
/// One long name must not push the right column out of sight.
const MAX_LEFT_WIDTH: usize = 72;

/// A function as it is compiled for one target.
#[derive(Clone, Copy)]
pub struct TargetView<'a> {
    pub function: &'a Function,
    pub file: &'a FileAnalysis,
}

/// The code of each source line, on the left and on the right.
#[derive(Default)]
struct Rows {
    cells: BTreeMap<RowKey, [Cell; 2]>,
    /// Otherwise nothing is known of that side, and its column stays empty.
    has_listing: [bool; 2],
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum RowKey {
    Line(SourcePlace),
    NoLine,
}

#[derive(Default)]
struct Cell {
    lines: Vec<String>,
    insts: u64,
    /// The block that the last of `lines` is in.
    block: Option<usize>,
}

/// How many columns of the terminal each side may take.
#[derive(Clone, Copy)]
struct Widths {
    left: usize,
    right: usize,
}

impl FunctionView {
    /// Both sides are of the same text. `width` is the terminal's, if there is one.
    pub fn side_by_side(sides: [TargetView; 2], texts: &mut SourceTexts, width: Option<usize>) -> Self {
        let mut view = Self::default();
        let function = sides[0].function;
        view.comment(format!("{} {}", function.name, function.signature().unwrap_or_default()));
        for (side, place) in sides.iter().zip(["Left", "Right"]) {
            let title = Title::new(side.function, side.file.provenance.as_deref(), Shown::DEFAULT, None, None);
            view.comment(format!("{place}, {}: {}", side.target(), title.for_lens()));
            side.file
                .obstacle
                .iter()
                .flat_map(|obstacle| obstacle.lines())
                .for_each(|line| view.comment(format!("  {line}")));
        }
        if let [Some(left), Some(right)] = sides.map(|side| side.function.code())
            && left != right
        {
            view.comment("Each kind of code has instructions of its own, so the counts of the two cannot be compared.");
        }
        let pairs = pair_instances(sides.map(|side| side.function.instances()));
        for instances in &pairs {
            if pairs.len() > 1 {
                view.section(instances.iter().flatten().take(1).map(|instance| format!("==== {}", instance.name)));
            }
            let mut rows = Rows::default();
            for (column, instance) in instances.iter().enumerate() {
                if let Some(instance) = instance
                    && let Err(reason) = rows.add(column, sides[column].function, instance, texts)
                {
                    view.comment(format!("No listing for {}, since {reason}.", sides[column].target()));
                }
            }
            view.add_rows(&rows, sides, texts, rows.widths(sides, width));
        }
        view
    }

    fn add_rows(&mut self, rows: &Rows, sides: [TargetView; 2], texts: &mut SourceTexts, widths: Widths) {
        let is_stale = sides.iter().any(|side| side.function.is_stale());
        self.push("", None);
        self.push(&widths.join(sides.map(TargetView::target)), None);
        for (key, cells) in &rows.cells {
            let (text, place) = match key {
                RowKey::Line(place) => quote(texts, place, is_stale),
                RowKey::NoLine => ("(no source line)".to_owned(), None),
            };
            self.push("", None);
            self.push(&format!(";; {text}"), place.clone());
            let insts =
                [0, 1].map(|side| rows.has_listing[side].then(|| format!("({})", quantity(cells[side].insts, "inst"))));
            self.push(&widths.join(insts.each_ref().map(|text| text.as_deref().unwrap_or_default())), place.clone());
            for row in 0..cells[0].lines.len().max(cells[1].lines.len()) {
                let halves = cells.each_ref().map(|cell| cell.lines.get(row).map_or("", String::as_str));
                self.push(&widths.join(halves), place.clone());
            }
        }
    }
}

impl<'a> TargetView<'a> {
    fn target(self) -> &'a str {
        let named = self.file.provenance.as_ref().and_then(|provenance| provenance.target.as_deref());
        named.or(self.file.code.map(|code| code.key())).unwrap_or("not built")
    }
}

impl Rows {
    /// The error says why the instance has no listing.
    fn add(
        &mut self,
        column: usize,
        function: &Function,
        instance: &Instance,
        texts: &SourceTexts,
    ) -> Result<(), String> {
        let listing = instance.body.listing().map_err(|reason| reason.to_string())?;
        self.has_listing[column] = true;
        let sources = SourceLines::new(function, instance, texts);
        // A line without an offset, such as an edge, stays with the line before it.
        let mut key = RowKey::NoLine;
        for (id, block) in listing.blocks.iter().enumerate() {
            for (position, line) in block.lines.iter().enumerate() {
                if let Some((sources, offset)) = sources.as_ref().zip(line.offset) {
                    key = sources.at(offset).place.map_or(RowKey::NoLine, RowKey::Line);
                }
                let cell = &mut self.cells.entry(key.clone()).or_default()[column];
                if cell.block.replace(id) != Some(id) {
                    cell.lines.push(if position == 0 {
                        block.header.clone()
                    } else {
                        format!("block{id}, continued:")
                    });
                }
                // `;;` would make a comment of the right column too.
                let marks = if line.marks.is_empty() { String::new() } else { format!("  · {}", line.marks) };
                cell.lines.push(printable(&format!("  {}{marks}", line.text)).into_owned());
                cell.insts += line.cost.insts;
            }
        }
        Ok(())
    }

    fn widths(&self, sides: [TargetView; 2], terminal: Option<usize>) -> Widths {
        let widest = |column: usize| {
            let lines = self.cells.values().flat_map(|cells| &cells[column].lines).map(String::as_str);
            lines.chain([sides[column].target(), "(100 insts)"]).map(measure_text_width).max().unwrap_or(0)
        };
        let Some(terminal) = terminal else { return Widths { left: widest(0).min(MAX_LEFT_WIDTH), right: usize::MAX } };
        let room = terminal.saturating_sub(measure_text_width(DIVIDER));
        let left = widest(0).min((room / 2).max(room.saturating_sub(widest(1))));
        Widths { left, right: room - left }
    }
}

impl Widths {
    fn join(self, [left, right]: [&str; 2]) -> String {
        let left = shorten(left, self.left);
        format!("{}{DIVIDER}{}", pad_str(&left, self.left, Alignment::Left, None), shorten(right, self.right))
    }
}

/// Instances go by name. A name can hold a type that differs between the targets, so a side's only instance goes with
/// the other's largest if it has no namesake.
pub(super) fn pair_instances(sides: [&[Instance]; 2]) -> Vec<[Option<&Instance>; 2]> {
    let [left, mut right] = sides.map(largest_first);
    let is_sole = left.len() == 1 || right.len() == 1;
    let shares_a_name = left.iter().any(|instance| right.iter().any(|other| other.name == instance.name));
    let mut pairs = Vec::new();
    for instance in left {
        let partner = right.iter().position(|other| other.name == instance.name || is_sole && !shares_a_name);
        pairs.push([Some(instance), partner.map(|position| right.remove(position))]);
    }
    pairs.extend(right.into_iter().map(|instance| [None, Some(instance)]));
    pairs
}
