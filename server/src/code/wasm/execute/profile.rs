//! The counters of a run, and the form in which hosts hand them over. `docs/running.md` states that form.

use std::ops::Range;

use anyhow::{Context, bail, ensure};

use super::blocks::Blocks;

const HOW_TO_SAVE: &str = "`irlens instrument --help` says how to save a profile";

/// Of the words. Stored profiles must stay readable, and the order of the blocks is part of it.
const VERSION: u64 = 1;
/// The length, the version, the module's fingerprint in two, and the function that it is restricted to.
pub(super) const HEADER_WORDS: usize = 5;
const UNRESTRICTED: u64 = u64::MAX;

/// What a host wrote, not yet joined with a module.
pub struct Profile {
    pub fingerprint: [u64; 2],
    /// The function whose calls alone were counted.
    pub within: Option<u32>,
    /// What cut the run short.
    pub partial: Option<String>,
    counters: Vec<u64>,
    /// For each defined function, its counters. Known once the profile is fitted to its module.
    functions: Vec<Range<usize>>,
}

pub(super) fn header(blocks: &Blocks, within: Option<u32>, counters: usize) -> [u64; HEADER_WORDS] {
    let [first, second] = blocks.fingerprint();
    [(HEADER_WORDS + counters) as u64, VERSION, first, second, within.map_or(UNRESTRICTED, u64::from)]
}

impl Profile {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let (numbers, partial) = match text.split_once("partial:") {
            Some((numbers, cause)) => (numbers, Some(cause.trim().lines().next().unwrap_or("no cause given"))),
            None => (text, None),
        };
        // Hosts differ on whether an `i64` has a sign.
        let word = |word: &str| {
            let parsed = word.parse::<u64>().ok().or_else(|| Some(word.parse::<i64>().ok()?.cast_unsigned()));
            parsed.with_context(|| {
                let start: String = word.chars().take(24).collect();
                format!("it is no profile: `{start}` is not a whole number; {HOW_TO_SAVE}")
            })
        };
        let words = numbers.split(|character: char| character.is_whitespace() || character == ',');
        let words = words.filter(|word| !word.is_empty()).map(word).collect::<anyhow::Result<_>>()?;
        Self::of_words(words, partial.map(str::to_owned))
    }

    pub(super) fn of_words(mut words: Vec<u64>, partial: Option<String>) -> anyhow::Result<Self> {
        let Some(&[length, version, first, second, within]) = words.first_chunk() else {
            bail!(
                "it is no profile: it has {} numbers, and a profile has more than {HEADER_WORDS}; {HOW_TO_SAVE}",
                words.len()
            );
        };
        ensure!(
            version == VERSION,
            "its format is version {version}, and this irlens reads version {VERSION}; instrument the module again with this irlens"
        );
        ensure!(
            length == words.len() as u64,
            "it is cut short or was added to: it has {} numbers of {length}; {HOW_TO_SAVE}",
            words.len()
        );
        let within = (within != UNRESTRICTED)
            .then(|| u32::try_from(within))
            .transpose()
            .with_context(|| format!("it is damaged; {HOW_TO_SAVE}"))?;
        let counters = words.split_off(HEADER_WORDS);
        Ok(Self { fingerprint: [first, second], within, partial, counters, functions: Vec::new() })
    }

    /// Adds another run, or another thread of the same one.
    pub fn plus(mut self, other: Self) -> anyhow::Result<Self> {
        ensure!(
            self.fingerprint == other.fingerprint,
            "it is of another module than the first profile; name only profiles of one module"
        );
        ensure!(
            (self.within, self.counters.len()) == (other.within, other.counters.len()),
            "it was restricted to another function than the first profile; name only profiles made with the same --function"
        );
        self.counters.iter_mut().zip(other.counters).for_each(|(sum, more)| *sum = sum.saturating_add(more));
        self.partial = self.partial.or(other.partial);
        Ok(self)
    }

    pub fn fit_to(mut self, blocks: &Blocks) -> anyhow::Result<Self> {
        ensure!(
            self.fingerprint == blocks.fingerprint(),
            "the profile is of another module; name the original that it was instrumented from"
        );
        let numbering = blocks.numbering(self.within);
        let is_defined = self.within.is_none_or(|function| blocks.position(function).is_some());
        ensure!(
            is_defined && numbering.total == self.counters.len(),
            "the profile is damaged: it does not fit its module; {HOW_TO_SAVE}"
        );
        // No sum is larger than this one, so none can overflow.
        let weigh = |(function, counters): (&super::blocks::FunctionBlocks, &Range<usize>)| -> u128 {
            let weights = function.blocks.iter().map(|block| block.insts.len() as u128 + 1);
            weights.zip(&self.counters[counters.clone()]).map(|(weight, &entered)| weight * u128::from(entered)).sum()
        };
        let weight: u128 = blocks.functions.iter().zip(&numbering.counters).map(weigh).sum();
        ensure!(weight <= u64::MAX.into(), "the profile is damaged: no run can reach its counts; {HOW_TO_SAVE}");
        self.functions = numbering.counters;
        Ok(self)
    }

    /// How often each block of a defined function was entered.
    pub fn entered<'a>(&'a self, blocks: &Blocks, function: u32) -> impl Iterator<Item = u64> + use<'a> {
        let position = blocks.position(function).expect("the function is defined");
        let counted = self.counters[self.functions[position].clone()].iter().copied();
        counted.chain(std::iter::repeat(0)).take(blocks.functions[position].blocks.len())
    }
}
