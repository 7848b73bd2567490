//! Numbers the blocks and values of an old listing as the new one does.
//!
//! One inserted instruction renumbers all that follow it, and a comparison of the texts would show each of those as
//! changed. So the lines are first aligned without their numbers. Each pair of equal lines then votes that the names
//! in it are the same, and each old name takes the number of the new one with the most votes. No two names ever get
//! one number, so the old listing means what it did, and no change can be hidden.

use std::cmp::Reverse;
use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::base::escape::printable;
use crate::code::Listing;

/// Stands for a name in a shape. No printable text has it.
const HOLE: char = '\0';
const ENTRY: Name = Name { kind: NameKind::Block, number: 0 };

/// A line of a listing without addresses and marks.
pub struct StableLine {
    /// Its text, with a hole for each of `names`.
    shape: String,
    names: Vec<Name>,
    spelling: Spelling,
    is_header: bool,
    /// Where its operator stands in the body, if it has one.
    pub offset: Option<u32>,
}

/// What stands before the number of a name.
#[derive(Clone, Copy)]
struct Spelling {
    block: &'static str,
    value: &'static str,
}

const COMPILED: Spelling = Spelling { block: "block", value: "v" };
const MIR: Spelling = Spelling { block: "bb", value: "_" };

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Name {
    kind: NameKind,
    number: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum NameKind {
    Block,
    /// Of WebAssembly's SSA form, or a local of MIR.
    Value,
}

/// Old and new names that are the same thing. Each name has one partner at most.
#[derive(Default)]
struct Partners {
    of_old: FxHashMap<Name, Name>,
    taken: FxHashSet<Name>,
}

pub fn stable_lines(listing: &Listing, is_wasm: bool) -> Vec<StableLine> {
    let edges: FxHashSet<(usize, usize)> = listing.edges.iter().map(|edge| (edge.from, edge.to)).collect();
    let mut lines = Vec::new();
    for (id, block) in listing.blocks.iter().enumerate() {
        let mut header = StableLine::header(COMPILED);
        header.append(&block.header, |_| true);
        lines.push(header);
        for (position, line) in block.lines.iter().enumerate() {
            let text = printable(line.stable_text.as_ref().unwrap_or(&line.text));
            let mut stable = StableLine::inst(COMPILED, line.offset);
            if is_wasm {
                stable.append_ssa(&text);
            } else {
                // `v0` is a register here, and a symbol may be called `block1`.
                let may_jump = position + 1 == block.lines.len() && line.cost.calls == 0;
                stable.append(&text, |name| {
                    may_jump && name.kind == NameKind::Block && edges.contains(&(id, name.number))
                });
            }
            lines.push(stable);
        }
    }
    lines
}

/// The result and the first `parameters` locals keep their numbers, since those mean something to a caller.
pub fn stable_mir_lines(listing: &Listing, parameters: usize) -> Vec<StableLine> {
    let mut lines = Vec::new();
    for block in &listing.blocks {
        lines.push(StableLine::header(MIR).with_mir(&block.header, parameters));
        for line in &block.lines {
            lines.push(StableLine::inst(MIR, line.offset).with_mir(&printable(&line.text), parameters));
        }
    }
    lines
}

pub fn renumber(old: &mut [StableLine], new: &[StableLine]) {
    let mut partners = Partners::default();
    partners.join(ENTRY, ENTRY);
    partners.vote(old, new, &shapes_in_context(old), &shapes_in_context(new));

    // With the names that are known by now, more lines can be told apart.
    let old_keys = Vec::from_iter(old.iter().map(|line| line.fill(|name| partners.of_old.get(&name).copied())));
    let new_keys = Vec::from_iter(new.iter().map(|line| line.fill(|name| partners.taken.get(&name).copied())));
    partners.vote(old, new, &old_keys, &new_keys);

    // A name that is gone keeps its number if that is free, and otherwise gets one that neither side has.
    let unused = |kind: NameKind| {
        let names = old.iter().chain(new).flat_map(|line| &line.names);
        names.filter(|name| name.kind == kind).map(|name| name.number + 1).max().unwrap_or(0)
    };
    let (mut unused_block, mut unused_value) = (unused(NameKind::Block), unused(NameKind::Value));
    for name in old.iter_mut().flat_map(|line| &mut line.names) {
        if !partners.of_old.contains_key(name) {
            let mut free = *name;
            if partners.taken.contains(name) {
                let unused = if name.kind == NameKind::Block { &mut unused_block } else { &mut unused_value };
                free.number = *unused;
                *unused += 1;
            }
            partners.join(*name, free);
        }
        *name = partners.of_old[name];
    }
}

/// Most headers look alike, so each is known by the line below it.
fn shapes_in_context(lines: &[StableLine]) -> Vec<String> {
    let mut shapes = Vec::with_capacity(lines.len());
    for (position, line) in lines.iter().enumerate() {
        let below = lines.get(position + 1).filter(|_| line.is_header);
        shapes.push(format!("{}{}", line.shape, below.map_or("", |below| &below.shape)));
    }
    shapes
}

impl StableLine {
    fn header(spelling: Spelling) -> Self {
        Self { shape: String::new(), names: Vec::new(), spelling, is_header: true, offset: None }
    }

    fn inst(spelling: Spelling, offset: Option<u32>) -> Self {
        Self { shape: "  ".into(), names: Vec::new(), spelling, is_header: false, offset }
    }

    pub fn text(&self) -> String {
        self.fill(Some)
    }

    /// A hole stays where `shown` gives no name.
    fn fill(&self, shown: impl Fn(Name) -> Option<Name>) -> String {
        let mut text = String::new();
        let mut names = self.names.iter();
        for piece in self.shape.split(HOLE) {
            text.push_str(piece);
            match names.next().map(|&name| shown(name)) {
                Some(Some(Name { kind, number })) => {
                    let Spelling { block, value } = self.spelling;
                    text.push_str(&format!("{}{number}", if kind == NameKind::Block { block } else { value }));
                }
                Some(None) => text.push(HOLE),
                None => {}
            }
        }
        text
    }

    fn with_mir(mut self, text: &str, parameters: usize) -> Self {
        // A string and the end of a path are matched too, so that they do not pass for a name.
        static PART: LazyLock<Regex> = LazyLock::new(|| {
            let pattern =
                r#"'"'|"(?:[^"\\]|\\.)*"|::\w+|(?<place>@[^{}]*:\d+:\d+[^{}]*)|\b(?<prefix>bb|_)(?<number>\d+)\b"#;
            Regex::new(pattern).expect("a valid pattern")
        });
        let mut copied = 0;
        for found in PART.captures_iter(text) {
            let number = found.name("number").and_then(|digits| digits.as_str().parse().ok());
            let name = match (found.name("prefix").map(|prefix| prefix.as_str()), number) {
                (Some("bb"), Some(number)) => Some(Name { kind: NameKind::Block, number }),
                (Some(_), Some(number)) if number > parameters => Some(Name { kind: NameKind::Value, number }),
                // The place in a closure's type is left out, since it moves with each line that is added above it.
                _ if found.name("place").is_some() => None,
                _ => continue,
            };
            self.shape.push_str(&text[copied..found.get_match().start()]);
            self.shape.extend(name.map(|_| HOLE));
            self.names.extend(name);
            copied = found.get_match().end();
        }
        self.shape.push_str(&text[copied..]);
        self
    }

    /// A name of the user's starts with `$`, may hold anything, and runs up to the arguments.
    fn append_ssa(&mut self, text: &str) {
        static ARGUMENTS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r" v[0-9]+(, v[0-9]+)*$").expect("a valid pattern"));
        let (start, rest) = text.split_at(text.find('$').unwrap_or(text.len()));
        let (name, arguments) = rest.split_at(ARGUMENTS.find(rest).map_or(rest.len(), |found| found.start()));
        self.append(start, |_| true);
        self.shape.push_str(name);
        self.append(arguments, |_| true);
    }

    /// Makes a hole of each word that looks like a name, and for which `is_name` holds.
    fn append(&mut self, text: &str, is_name: impl Fn(Name) -> bool) {
        // The type `v128` and its operators are matched first, so that they do not pass for a value.
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?-u): v128|v128\.|\b(block|v)(\d+)\b").expect("a valid pattern"));
        let mut copied = 0;
        for found in NAME.captures_iter(text) {
            let (Some(prefix), Some(digits)) = (found.get(1), found.get(2)) else { continue };
            let Ok(number) = digits.as_str().parse() else { continue };
            let name = Name { kind: if prefix.as_str() == "v" { NameKind::Value } else { NameKind::Block }, number };
            if is_name(name) {
                self.shape.push_str(&text[copied..prefix.start()]);
                self.shape.push(HOLE);
                self.names.push(name);
                copied = digits.end();
            }
        }
        self.shape.push_str(&text[copied..]);
    }
}

impl Partners {
    /// Aligns the lines by their keys, and joins the names that most often stand in the same places.
    fn vote(&mut self, old: &[StableLine], new: &[StableLine], old_keys: &[String], new_keys: &[String]) {
        let mut votes: IndexMap<(Name, Name), usize> = IndexMap::new();
        for step in capture_diff_slices(Algorithm::Myers, old_keys, new_keys) {
            let (DiffTag::Equal, old_lines, new_lines) = step.as_tag_tuple() else { continue };
            for (old_line, new_line) in old[old_lines].iter().zip(&new[new_lines]) {
                for (&old_name, &new_name) in old_line.names.iter().zip(&new_line.names) {
                    *votes.entry((old_name, new_name)).or_default() += 1;
                }
            }
        }
        // The sort is stable, so of equal votes the first wins, which is mostly a definition.
        let mut votes = Vec::from_iter(votes);
        votes.sort_by_key(|&(_, count)| Reverse(count));
        for ((old_name, new_name), _) in votes {
            let are_single = !self.of_old.contains_key(&old_name) && !self.taken.contains(&new_name);
            if are_single && old_name.kind == new_name.kind {
                self.join(old_name, new_name);
            }
        }
    }

    fn join(&mut self, old: Name, new: Name) {
        self.of_old.insert(old, new);
        self.taken.insert(new);
    }
}
