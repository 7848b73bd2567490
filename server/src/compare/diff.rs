//! What `irlens diff` reports. Its JSON form is public: see `docs/changes.md`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::Serialize;

use super::{Both, Caveat, Changes, Comparison, Entry, FileChange, FindingChange, Pair, Usage, Version};
use crate::base::wording::quantity;
use crate::code::{CodeKind, Counts, FunctionName, Metric, Totals};
use crate::model::{JSON_VERSION, State};

/// What changed between two versions.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Diff {
    pub version: u32,
    /// For each kind of code the largest change first, and no unchanged function.
    pub functions: Vec<FunctionChange>,
    /// The kind of code that `totals` and `opcodes` are of: WebAssembly if a side has any, and otherwise the largest.
    pub code: CodeKind,
    pub totals: Both<Totals>,
    /// Over all functions, the unchanged ones too.
    pub totals_by_code: BTreeMap<CodeKind, Both<Totals>>,
    /// False if the totals lack functions that could not be measured, or come from builds that differ.
    pub comparable: bool,
    /// The sums over the functions that changed and are part of the totals. Null if some are not known.
    pub opcodes: Option<Changes<Usage>>,
    /// What the reader must know of the numbers as a whole.
    pub notes: Vec<String>,
    /// The linked files, with `--size` or if both sides are one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<Vec<FileChange>>,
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
    /// The kind of code of each side. Null for a side without a body.
    pub code: Both<Option<CodeKind>>,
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
    /// The numbers of findings that differ, such as `bounds_checks`, and `stack_bytes`. Left out if none is known to.
    #[serde(skip_serializing_if = "Changes::is_empty")]
    findings: Changes<u64>,
    #[serde(skip)]
    pub finding_changes: Vec<FindingChange>,
    #[serde(skip)]
    pub differences: [Option<i64>; 5],
    /// Its name, with what tells it from its namesakes.
    #[serde(skip)]
    pub label: String,
    #[serde(skip)]
    pub standalone: bool,
    /// What `note` says in words.
    #[serde(skip)]
    pub caveat: Option<Caveat>,
    /// The kind of code among which it is ranked.
    #[serde(skip)]
    section: CodeKind,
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
        let totals_by_code = totals_by_code(old, new);
        let code = main_code(&totals_by_code);
        let section = |pair: &Pair| pair.codes().new.or(pair.codes().old).unwrap_or(code);
        changed.sort_by_key(|pair| (section(pair), Reverse((size(pair, sort), size(pair, Metric::Bytes)))));

        let callee_changes = comparison.callee_changes();
        let functions = changed.par_iter().map(|pair| {
            let Entry { file, function } = pair.entry();
            let has_namesakes = namesakes[&(&*file.key, &*function.name)] > 1;
            FunctionChange::new(pair, section(pair), callee_changes(pair), has_namesakes)
        });
        let functions: Vec<_> = functions.collect();
        let mut notes = obstacles(&comparison, [old, new]);
        let comparable = notes.is_empty();
        if comparison.has_unnamed() {
            notes.push("Functions without names are matched by content and index, so some pairs may be wrong.".into());
        }
        let opcodes = opcode_sums(&changed, code);
        if opcodes.is_none() && comparable {
            notes.push("Changes by opcode need saved reports made with --details.".to_owned());
        }
        if old.files.iter().chain(&new.files).any(|file| file.is_fallback) {
            notes.push("Native code stands in for WebAssembly, which gave no numbers.".to_owned());
        }
        let totals = totals_by_code.get(&code).copied().unwrap_or_default();
        Self {
            version: JSON_VERSION,
            functions,
            code,
            totals,
            totals_by_code,
            comparable,
            opcodes,
            notes,
            files: None,
            hidden: 0,
        }
    }

    pub fn has_machine_code(&self) -> bool {
        let of_functions = self.functions.iter().flat_map(|function| [function.code.old, function.code.new]).flatten();
        self.totals_by_code.keys().copied().chain(of_functions).any(|code| !code.is_wasm())
    }

    /// Keeps the largest changes of each kind of code.
    pub fn truncate(&mut self, count: usize) {
        let before = self.functions.len();
        let mut seen: BTreeMap<CodeKind, usize> = BTreeMap::new();
        self.functions.retain(|function| {
            let seen = seen.entry(function.section).or_default();
            *seen += 1;
            *seen <= count
        });
        self.hidden += before - self.functions.len();
    }
}

impl FunctionChange {
    fn new(pair: &Pair, section: CodeKind, callees: Option<Changes<u64>>, has_namesakes: bool) -> Self {
        let Entry { file, function } = pair.entry();
        let Both { old, new } = pair.counts();
        let (signature, implementation) = (function.signature(), function.implementation());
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
            code: pair.codes(),
            old,
            new,
            comparable: pair.caveat.as_ref().is_none_or(Caveat::is_comparable),
            note: pair.caveat.as_ref().map(Caveat::to_string),
            opcodes: pair.opcode_changes(),
            callees,
            findings: pair.finding_differences().unwrap_or_default(),
            finding_changes: pair.finding_changes(),
            differences: Metric::ALL.map(|metric| pair.difference(metric)),
            label,
            standalone: function.standalone,
            caveat: pair.caveat.clone(),
            section,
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

fn totals_by_code(old: &Version, new: &Version) -> BTreeMap<CodeKind, Both<Totals>> {
    let codes = old.totals.codes().chain(new.totals.codes());
    codes.map(|code| (code, Both { old: old.totals.of(code), new: new.totals.of(code) })).collect()
}

/// As in a report, by the new side before the old.
fn main_code(totals: &BTreeMap<CodeKind, Both<Totals>>) -> CodeKind {
    let rank = |code: &CodeKind| (code.is_wasm(), totals[code].new.counts.bytes, totals[code].old.counts.bytes);
    totals.keys().copied().max_by_key(rank).unwrap_or_default()
}

/// Why the totals cannot be taken at their word.
fn obstacles(comparison: &Comparison, versions: [&Version; 2]) -> Vec<String> {
    let (mut builds, mut unmeasured) = (BTreeSet::new(), 0);
    for pair in comparison.pairs.iter().filter(|pair| !pair.entry().file.is_left_out) {
        match &pair.caveat {
            Some(Caveat::Code(Both { old, new })) => _ = builds.insert(format!("code {old} → {new}")),
            Some(Caveat::Build(difference)) => _ = builds.insert(difference.clone()),
            Some(Caveat::Unmeasured(_)) => unmeasured += 1,
            _ => {}
        }
    }
    let [old, new] = versions.map(|version| &version.totals);
    if let Some((old_code, new_code)) = old.main_code().zip(new.main_code())
        && !old.codes().any(|code| new.has(code))
    {
        builds.insert(format!("code {old_code} → {new_code}"));
    }
    let mut notes: Vec<_> = builds.iter().map(|builds| format!("The builds are not comparable: {builds}.")).collect();
    if unmeasured > 0 {
        notes.push(format!("The totals are incomplete: {} could not be measured.", quantity(unmeasured, "function")));
    } else if versions.iter().flat_map(|version| &version.files).any(|file| file.is_damaged) {
        notes.push("The totals are incomplete: a file could not be read.".to_owned());
    }
    if comparison.pairs.iter().any(|pair| matches!(pair.caveat, Some(Caveat::NowIncomplete | Caveat::WasIncomplete))) {
        notes.push("The totals of one side may lack instances of generics, since a crate does not build.".to_owned());
    }
    notes
}

/// A body that is not part of the totals counts as absent, so that these sum to the change in bytes.
fn opcode_sums(changed: &[&Pair], code: CodeKind) -> Option<Changes<Usage>> {
    let is_counted =
        |side: &Entry| side.function.state == State::Measured && side.function.code.is_none_or(|own| own == code);
    let in_totals = |pair: &&Pair| {
        Pair { old: pair.old.filter(is_counted), new: pair.new.filter(is_counted), caveat: None }.opcode_changes()
    };
    let of_each_pair: Option<Vec<Changes<Usage>>> = changed.par_iter().map(in_totals).collect();
    let mut sums = Changes::<Usage>::new();
    for (name, Both { old, new }) in of_each_pair?.into_iter().flatten() {
        let sum = sums.entry(name).or_default();
        sum.old += old;
        sum.new += new;
    }
    sums.retain(|_, Both { old, new }| old != new);
    Some(sums)
}
