//! What `irlens diff` reports. Its JSON form is public: see `docs/changes.md`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::Serialize;

use super::{Both, Caveat, Changes, Comparison, Entry, Pair, Usage, Version};
use crate::base::wording::quantity;
use crate::code::{Counts, FunctionName, Metric, Totals};
use crate::model::JSON_VERSION;

/// What changed between two versions.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Diff {
    pub version: u32,
    /// The largest change first, and no unchanged function.
    pub functions: Vec<FunctionChange>,
    /// Over all functions, the unchanged ones too.
    pub totals: Both<Totals>,
    /// False if the totals lack functions that could not be measured, or come from builds that differ.
    pub comparable: bool,
    /// The sums over the functions that changed and are part of the totals. Null if some are not known.
    pub opcodes: Option<Changes<Usage>>,
    /// What the reader must know of the numbers as a whole.
    pub notes: Vec<String>,
    /// How many functions were cut from the list.
    #[serde(skip)]
    pub hidden: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FunctionChange {
    pub path: String,
    pub name: FunctionName,
    pub signature: Option<String>,
    /// The Rust `impl` that it stands in.
    #[serde(rename = "impl", skip_serializing_if = "Option::is_none")]
    pub implementation: Option<String>,
    pub module: usize,
    pub line: Option<usize>,
    pub change: Change,
    pub old: Option<Counts>,
    pub new: Option<Counts>,
    /// False if the two sides do not measure the same thing. `note` says why.
    pub comparable: bool,
    /// Why a fall is no win, or the sides cannot be compared.
    pub note: Option<String>,
    /// The opcodes that differ. Null if a side does not know its own.
    pub opcodes: Option<Changes<Usage>>,
    /// The callees whose numbers of call sites differ. Null likewise.
    pub callees: Option<Changes<u64>>,
    #[serde(skip)]
    pub differences: [Option<i64>; 5],
    /// Its name, with what tells it from its namesakes.
    #[serde(skip)]
    pub label: String,
    #[serde(skip)]
    pub standalone: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Changed,
    Added,
    Removed,
}

impl Diff {
    pub fn new(old: &Version, new: &Version, sort: Metric) -> Self {
        let comparison = Comparison::new(&old.files, &new.files);
        let mut namesakes: BTreeMap<(&str, &str), usize> = BTreeMap::new();
        for Entry { file, function } in comparison.pairs.iter().map(Pair::entry) {
            *namesakes.entry((&file.key, &function.name)).or_default() += 1;
        }
        let mut changed: Vec<&Pair> =
            comparison.pairs.par_iter().filter(|pair| !pair.entry().file.is_left_out && pair.is_changed()).collect();
        let size = |pair: &Pair, metric| pair.difference(metric).map(i64::unsigned_abs);
        changed.sort_by_key(|pair| Reverse((size(pair, sort), size(pair, Metric::Bytes))));

        let callee_changes = comparison.callee_changes();
        let functions = changed.par_iter().map(|pair| {
            let Entry { file, function } = pair.entry();
            FunctionChange::new(pair, callee_changes(pair), namesakes[&(&*file.key, &*function.name)] > 1)
        });
        let functions: Vec<_> = functions.collect();
        let mut notes = obstacles(&comparison, [old, new]);
        let comparable = notes.is_empty();
        if comparison.has_unnamed() {
            notes.push("Functions without names are matched by content and index, so some pairs may be wrong.".into());
        }
        let opcodes = opcode_sums(&changed);
        if opcodes.is_none() && comparable {
            notes.push("Changes by opcode need saved reports made with --details.".to_owned());
        }
        let totals = Both { old: old.totals, new: new.totals };
        Self { version: JSON_VERSION, functions, totals, comparable, opcodes, notes, hidden: 0 }
    }

    pub fn changed_functions(&self) -> usize {
        self.functions.len()
    }

    /// Keeps the largest changes.
    pub fn truncate(&mut self, count: usize) {
        self.hidden += self.functions.len().saturating_sub(count);
        self.functions.truncate(count);
    }
}

impl FunctionChange {
    fn new(pair: &Pair, callees: Option<Changes<u64>>, has_namesakes: bool) -> Self {
        let Entry { file, function } = pair.entry();
        let (Both { old, new }, signature, implementation) =
            (pair.counts(), function.signature(), function.implementation());
        let label = match (&implementation, &signature) {
            _ if !has_namesakes || !function.is_source() => function.name.to_string(),
            (Some(implementation), _) => format!("{} in impl {implementation}", function.name),
            (None, signature) => format!("{}{}", function.name, signature.as_deref().unwrap_or_default()),
        };
        Self {
            path: file.path.clone(),
            name: function.name.clone(),
            signature,
            implementation,
            module: function.module,
            line: function.line,
            change: match (pair.old, pair.new) {
                (None, _) => Change::Added,
                (_, None) => Change::Removed,
                _ => Change::Changed,
            },
            old,
            new,
            comparable: pair.caveat.as_ref().is_none_or(Caveat::is_comparable),
            note: pair.caveat.as_ref().map(Caveat::to_string),
            opcodes: pair.opcode_changes(),
            callees,
            differences: Metric::ALL.map(|metric| pair.difference(metric)),
            label,
            standalone: function.standalone,
        }
    }
}

impl Change {
    pub fn name(self) -> &'static str {
        match self {
            Self::Changed => "changed",
            Self::Added => "added",
            Self::Removed => "removed",
        }
    }
}

/// Why the totals cannot be taken at their word.
fn obstacles(comparison: &Comparison, versions: [&Version; 2]) -> Vec<String> {
    let (mut builds, mut unmeasured) = (BTreeSet::new(), 0);
    for pair in comparison.pairs.iter().filter(|pair| !pair.entry().file.is_left_out) {
        match &pair.caveat {
            Some(Caveat::Build(difference)) => _ = builds.insert(difference),
            Some(Caveat::Unmeasured(_)) => unmeasured += 1,
            _ => {}
        }
    }
    let mut notes: Vec<_> = builds.iter().map(|builds| format!("The builds are not comparable: {builds}.")).collect();
    if unmeasured > 0 {
        notes.push(format!("The totals are incomplete: {} could not be measured.", quantity(unmeasured, "function")));
    } else if versions.iter().flat_map(|version| &version.files).any(|file| file.is_damaged) {
        notes.push("The totals are incomplete: a file could not be read.".to_owned());
    }
    notes
}

/// A body that is not part of the totals counts as absent, so that these sum to the change in bytes.
fn opcode_sums(changed: &[&Pair]) -> Option<Changes<Usage>> {
    fn counted(side: Option<Entry>) -> Option<Entry> {
        side.filter(|side| side.function.state == crate::model::State::Measured)
    }
    let in_totals =
        |pair: &&Pair| Pair { old: counted(pair.old), new: counted(pair.new), caveat: None }.opcode_changes();
    let mut sums = Changes::<Usage>::new();
    for (name, Both { old, new }) in
        changed.par_iter().map(in_totals).collect::<Option<Vec<_>>>()?.into_iter().flatten()
    {
        let sum = sums.entry(name).or_default();
        sum.old += old;
        sum.new += new;
    }
    sums.retain(|_, Both { old, new }| old != new);
    Some(sums)
}
