//! What a change did to the size of linked files. The JSON form is public: see `docs/size-changes.md`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::Both;
use crate::base::wording::grouped;
use crate::code::{ByteKind, CodeKind};

/// One version of a linked file.
#[derive(Default)]
pub struct FileSize {
    /// As it is shown.
    pub path: String,
    /// `None` if it is not known, as for a raw image.
    pub code: Option<CodeKind>,
    pub bytes: u64,
    pub gzip_bytes: Option<u64>,
    pub flash_bytes: Option<u64>,
    pub ram_bytes: Option<u64>,
    pub breakdown: Option<Breakdown>,
}

/// Each list adds up to `bytes`.
pub struct Breakdown {
    pub bytes: u64,
    /// The step that the file is shown before, since it drops the names.
    pub before: Option<String>,
    pub crates: Vec<SizeShare>,
    pub symbols: Vec<SizeShare>,
}

pub struct SizeShare {
    pub name: String,
    pub kind: ByteKind,
    pub bytes: u64,
}

/// A file as it was and as it is. At least one side is there.
pub type FilePair<'a> = Both<Option<&'a FileSize>>;

/// What a change did to one linked file. A side that lacks the file has null.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FileChange {
    pub path: String,
    pub old_bytes: Option<u64>,
    pub new_bytes: Option<u64>,
    /// False if the two files hold different kinds of code.
    pub comparable: bool,
    /// Only with `--size`.
    #[serde(flatten)]
    pub details: Option<FileChangeDetails>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FileChangeDetails {
    pub old_gzip_bytes: Option<u64>,
    pub new_gzip_bytes: Option<u64>,
    /// Only for firmware.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flash_bytes: Option<Both<u64>>,
    /// Only for firmware.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ram_bytes: Option<Both<u64>>,
    /// Says why the lists do not add up to the change of the file, if they do not.
    pub note: Option<String>,
    /// Those that changed, the largest change first. Their changes add up to that of the file.
    pub crates: Vec<ItemChange>,
    /// Likewise for functions and data.
    pub symbols: Vec<ItemChange>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ItemChange {
    pub name: String,
    pub kind: ByteKind,
    pub old_bytes: u64,
    pub new_bytes: u64,
}

/// By path, then by file name. If each side has only one file, their names do not matter.
pub fn pair_files<'a>(old: &'a [FileSize], new: &'a [FileSize]) -> Vec<FilePair<'a>> {
    let mut pairs = Vec::from_iter(new.iter().map(|file| Both { old: None, new: Some(file) }));
    let mut left = Vec::from_iter(old);
    let are_single = old.len() == 1 && new.len() == 1;
    let name_of = |file: &FileSize| Path::new(&file.path).file_name().map(ToOwned::to_owned);
    let mut pair_up = |is_same: &dyn Fn(&FileSize, &FileSize) -> bool| {
        for (pair, file) in pairs.iter_mut().zip(new).filter(|(pair, _)| pair.old.is_none()) {
            pair.old = left.iter().position(|old| is_same(old, file)).map(|found| left.remove(found));
        }
    };
    pair_up(&|old, new| old.path == new.path);
    pair_up(&|old, new| are_single || name_of(old) == name_of(new));
    pairs.extend(left.into_iter().map(|file| Both { old: Some(file), new: None }));
    pairs
}

impl FilePair<'_> {
    /// The old and the new kind of code, if they differ.
    pub fn change_of_code(&self) -> Option<Both<CodeKind>> {
        let (old, new) = (self.old?.code?, self.new?.code?);
        (old != new).then_some(Both { old, new })
    }
}

impl FileChange {
    pub fn new(pair: FilePair) -> Self {
        let Both { old, new } = pair;
        let file = new.or(old).expect("a pair has a side");
        Self {
            path: file.path.clone(),
            old_bytes: old.map(|file| file.bytes),
            new_bytes: new.map(|file| file.bytes),
            comparable: pair.change_of_code().is_none(),
            details: file.breakdown.is_some().then(|| FileChangeDetails::new(pair)),
        }
    }
}

impl FileChangeDetails {
    fn new(pair: FilePair) -> Self {
        let Both { old, new } = pair;
        let both = |of: fn(&FileSize) -> Option<u64>| Some(Both { old: of(old?)?, new: of(new?)? });
        let mut details = Self {
            old_gzip_bytes: old.and_then(|file| file.gzip_bytes),
            new_gzip_bytes: new.and_then(|file| file.gzip_bytes),
            flash_bytes: both(|file| file.flash_bytes),
            ram_bytes: both(|file| file.ram_bytes),
            note: None,
            crates: Vec::new(),
            symbols: Vec::new(),
        };
        if let Some(Both { old, new }) = pair.change_of_code() {
            details.note = Some(format!("The files are not comparable: their code is {old} and {new}."));
            return details;
        }
        let (old, new) = (old.and_then(|file| file.breakdown.as_ref()), new.and_then(|file| file.breakdown.as_ref()));
        details.crates = changes(Both { old, new }, |side| &side.crates);
        details.symbols = changes(Both { old, new }, |side| &side.symbols);
        if let Some(step) = [new, old].into_iter().flatten().find_map(|side| side.before.as_ref()) {
            let [old, new] = [old, new].map(|side| grouped(side.map_or(0, |side| side.bytes)));
            details.note =
                Some(format!("The rows are from before {step}, which drops the names: {old} → {new} bytes."));
        }
        details
    }
}

impl ItemChange {
    pub fn difference(&self) -> i64 {
        super::difference(self.old_bytes, self.new_bytes)
    }
}

/// Names have lost Rust's hashes, so a symbol keeps its name from build to build.
fn changes(sides: Both<Option<&Breakdown>>, list: fn(&Breakdown) -> &[SizeShare]) -> Vec<ItemChange> {
    let mut sums: BTreeMap<(&str, ByteKind), Both<u64>> = BTreeMap::new();
    for share in sides.old.map(list).unwrap_or_default() {
        sums.entry((&share.name, share.kind)).or_default().old += share.bytes;
    }
    for share in sides.new.map(list).unwrap_or_default() {
        sums.entry((&share.name, share.kind)).or_default().new += share.bytes;
    }
    let mut changes = Vec::new();
    for ((name, kind), Both { old, new }) in sums {
        if old != new {
            changes.push(ItemChange { name: name.to_owned(), kind, old_bytes: old, new_bytes: new });
        }
    }
    changes.sort_by_key(|change| Reverse(change.difference().unsigned_abs()));
    changes
}
