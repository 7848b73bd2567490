//! A listing under its source lines, the lines that cost most, and the graph of its blocks.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::FunctionView;
use super::heat::{BlockHeat, HOT_LINE, Heat};
use crate::analysis::{CompiledLine, OperatorSource, SourceLines, SourcePlace, SourceTexts};
use crate::base::escape::{MAX_SOURCE_WIDTH, excerpt, shorten};
use crate::code::{Cost, FunctionName, Listing, ListingBlock, ListingEdge};

const MAX_COSTLY_LINES: usize = 10;

#[derive(Serialize)]
pub struct Graph {
    pub name: FunctionName,
    pub blocks: Vec<GraphBlock>,
    pub edges: Vec<ListingEdge>,
    /// Every source line that has insts, those with the most first.
    #[serde(skip)]
    pub costly_lines: Vec<CostlyLine>,
}

#[derive(Serialize)]
pub struct GraphBlock {
    pub id: usize,
    #[serde(flatten)]
    pub cost: Cost,
    pub phis: u32,
    pub loop_depth: u32,
    #[serde(flatten)]
    pub heat: Option<BlockHeat>,
    /// The line of the view that holds its header, from 0.
    pub line: usize,
    /// The view's lines from there on.
    pub lines: Vec<String>,
}

pub struct CostlyLine {
    pub place: SourcePlace,
    pub cost: Cost,
}

pub(super) struct ListingWriter<'c, 't> {
    listing: &'c Listing,
    lines: Option<&'c SourceLines<'c>>,
    texts: &'c mut SourceTexts<'t>,
    /// The lines now hold other text.
    is_stale: bool,
    costly_lines: Vec<CostlyLine>,
    heat: Option<Heat<'c>>,
}

impl<'c, 't> ListingWriter<'c, 't> {
    pub fn new(
        listing: &'c Listing,
        lines: Option<&'c SourceLines>,
        texts: &'c mut SourceTexts<'t>,
        is_stale: bool,
        entered: Option<&'c [u64]>,
    ) -> Self {
        let mut costs: BTreeMap<SourcePlace, Cost> = BTreeMap::new();
        for line in listing.blocks.iter().flat_map(|block| &block.lines).filter(|line| line.cost.insts > 0) {
            if let Some(place) = lines.zip(line.offset).and_then(|(lines, offset)| lines.at(offset).place) {
                let cost = costs.entry(place).or_default();
                *cost = cost.plus(line.cost);
            }
        }
        let mut costly_lines: Vec<_> = costs.into_iter().map(|(place, cost)| CostlyLine { place, cost }).collect();
        costly_lines.sort_by_key(|line| Reverse(line.cost.insts));
        Self {
            listing,
            lines,
            texts,
            is_stale,
            costly_lines,
            heat: entered.map(|entered| Heat::new(listing, lines, entered)),
        }
    }

    pub fn add_costliest_lines(&mut self, view: &mut FunctionView) {
        if self.costly_lines.is_empty() {
            return;
        }
        view.section(["Costliest lines".to_owned(), "insts  calls  addr ops  line".to_owned()]);
        let row = |cost: Cost, text: &str| {
            format!(";; {:>5}  {:>5}  {:>8}  {text}", cost.insts, cost.calls, cost.address_ops)
        };
        for CostlyLine { place, cost } in self.costly_lines.iter().take(MAX_COSTLY_LINES) {
            let (text, place) = quote(self.texts, place, self.is_stale);
            view.push(&row(*cost, &text), place);
        }
        let all: u64 = self.listing.blocks.iter().map(|block| block.cost().insts).sum();
        let with_line: u64 = self.costly_lines.iter().map(|line| line.cost.insts).sum();
        if with_line < all {
            view.comment(format!(
                "These rows leave out {} of {all} insts, which have no source line.",
                all - with_line
            ));
        }
    }

    pub fn add_listing(mut self, view: &mut FunctionView, name: &FunctionName) -> Graph {
        view.push("", None);
        let mut blocks = Vec::new();
        for (id, block) in self.listing.blocks.iter().enumerate() {
            let first = view.lines.len();
            let heat = self.heat.as_ref().map(|heat| heat.of_block(id, block.cost().insts));
            view.push(&format!("{}{}", block.header, heat.map(BlockHeat::mark).unwrap_or_default()), None);
            self.add_block_lines(view, block, heat.is_some_and(|heat| heat.hot));
            let lines = view.lines[first..].iter().map(|line| line.text.clone()).collect();
            let (phis, loop_depth) = (block.phis, block.loop_depth);
            blocks.push(GraphBlock { id, cost: block.cost(), phis, loop_depth, heat, line: first, lines });
        }
        Graph { name: name.clone(), blocks, edges: self.listing.edges.clone(), costly_lines: self.costly_lines }
    }

    /// Each run of operators from one source line stands under a quote of that line.
    fn add_block_lines(&mut self, view: &mut FunctionView, block: &ListingBlock, is_block_hot: bool) {
        let mut quoted = OperatorSource::default();
        let mut target = None;
        for line in &block.lines {
            if let (Some(lines), Some(offset)) = (self.lines, line.offset) {
                let source = lines.at(offset);
                if source != quoted {
                    target = self.add_quote(view, &source, is_block_hot);
                    quoted = source;
                }
            }
            let marks = if line.marks.is_empty() { String::new() } else { format!("  ;; {}", line.marks) };
            view.push(&format!("  {}{marks}", line.text), line.offset.and(target.clone()));
        }
    }

    /// Gives the place, if an editor can go there.
    fn add_quote(
        &mut self,
        view: &mut FunctionView,
        source: &OperatorSource,
        is_block_hot: bool,
    ) -> Option<SourcePlace> {
        let (mut text, target) = match &source.place {
            Some(place) => quote(self.texts, place, self.is_stale),
            None => ("(no source line)".to_owned(), None),
        };
        if let Some(callee) = &source.inlined_from {
            let written = source.inlined_from_line.as_ref();
            let at = written.and_then(|at| Some(format!(", {}:{}", at.file.file_name()?.display(), at.line)));
            text.push_str(&format!("  (inlined: {}{})", shorten(callee, MAX_SOURCE_WIDTH), at.unwrap_or_default()));
        }
        if let (Some(heat), Some(place)) = (&self.heat, &source.place)
            && is_block_hot
            && heat.is_hot(place)
        {
            text.push_str(HOT_LINE);
        }
        view.push(&format!("  ;; {text}"), target.clone());
        target
    }
}

/// Such as `12: return a[i];`, with the place if an editor can go there.
///
/// A stale function has the text that was compiled, and the number that the line has now.
pub(super) fn quote(texts: &mut SourceTexts, place: &SourcePlace, is_stale: bool) -> (String, Option<SourcePlace>) {
    let file = place.file.as_ref().and_then(|path| path.file_name()).map(|name| format!("{}:", name.display()));
    let number = format!("{}{}", file.unwrap_or_default(), place.line + 1);
    if is_stale {
        return match texts.compiled_line(place) {
            Some(CompiledLine { text, present_number: Some(line) }) => {
                (format!("{}: {}", line + 1, excerpt(text)), Some(SourcePlace { file: None, line }))
            }
            Some(CompiledLine { text, present_number: None }) => (format!("(deleted): {}", excerpt(text)), None),
            None => (number, None),
        };
    }
    let is_outdated = texts.is_outdated(place);
    match texts.line(place) {
        Some(_) if is_outdated => (number, Some(place.clone())),
        Some(text) => (format!("{number}: {}", excerpt(text)), Some(place.clone())),
        None => (number, None),
    }
}
