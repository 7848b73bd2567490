//! What the page's scripts read. `types.d.ts` is their side of it. It is no public format.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use serde::{Serialize, Serializer};

use crate::code::ByteKind;

/// A position in [`Page::texts`]. A name or a module may be needed thousands of times, and is written once.
pub type TextId = usize;
/// A position in [`Page::paths`].
pub type PathId = usize;
/// One for each column of a view.
pub type Values = Vec<Option<u64>>;

#[derive(Default, Serialize)]
pub struct Page {
    /// The first is shown first.
    pub(super) views: Vec<View>,
    #[serde(serialize_with = "as_list")]
    texts: IndexSet<String>,
    #[serde(serialize_with = "values_as_list")]
    paths: IndexMap<String, ShownPath>,
    /// Those of all linked files.
    pub(super) vertices: Vec<Vertex>,
    #[serde(serialize_with = "as_list")]
    pub errors: IndexSet<String>,
    #[serde(serialize_with = "as_list")]
    pub warnings: IndexSet<String>,
}

#[derive(Serialize)]
struct ShownPath {
    path: String,
    /// Only for an editor, and only if it can open the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    uri: Option<String>,
}

/// Items that can be added up and compared: the functions of one kind of code, or the bytes of one linked file.
#[derive(Serialize)]
pub struct View {
    pub tab: String,
    pub title: String,
    /// What an item is.
    pub noun: &'static str,
    pub facts: Vec<String>,
    /// What the reader must know before trusting the numbers.
    pub notices: Vec<String>,
    /// If there are any, they stand in place of the totals.
    pub figures: Vec<Figure>,
    pub columns: Vec<Column>,
    /// Of the whole, with the items that are not listed.
    pub totals: Values,
    /// How many items an option has left out.
    pub unlisted: usize,
    pub groupings: Vec<Grouping>,
    /// By the name of a group.
    pub advice: BTreeMap<&'static str, &'static str>,
    pub start: Start,
    pub items: Vec<Item>,
}

#[derive(Serialize)]
pub struct Figure {
    pub value: u64,
    pub label: &'static str,
}

#[derive(Serialize)]
pub struct Column {
    pub heading: String,
    /// For one of what it counts.
    pub noun: &'static str,
    /// Only such a column has totals and can size the treemap.
    pub adds_up: bool,
    /// It gives way to the others in a narrow table.
    pub is_minor: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Grouping {
    Crate,
    Module,
    File,
    Generic,
    Cause,
    Section,
    /// No groups.
    Symbol,
}

/// How a view looks before the reader chooses anything. Columns are named by their headings.
#[derive(Serialize)]
pub struct Start {
    pub grouping: Grouping,
    pub sort: String,
    pub metric: String,
    pub lists_groups: bool,
}

#[derive(Default, Serialize)]
pub struct Item {
    pub name: TextId,
    pub values: Values,
    /// What it adds to the totals, if that is not `values`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counted: Option<Values>,
    /// Only in the view of a linked file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<ByteKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<&'static str>,
    /// A few words for its row, such as `stale`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub note: String,
    /// What only its details have room for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Place>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binary: Option<PathId>,
    #[serde(skip_serializing_if = "is_zero")]
    pub module: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<TextId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub implementation: Option<String>,
    /// How many functions before it in its file have its name, module, signature and `impl`.
    #[serde(skip_serializing_if = "is_zero")]
    pub twin: usize,
    /// Whatever has an owner has a crate and a module, if only `[no crate]`. Its file is that of `source`.
    pub groups: BTreeMap<Grouping, TextId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub instances: Vec<Instance>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// A position in [`Page::vertices`]. For nameless data, that of its user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vertex: Option<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_nameless: bool,
}

#[derive(Serialize)]
pub struct Instance {
    pub name: String,
    pub values: Values,
}

#[derive(Serialize)]
pub struct Finding {
    /// Such as `2 bounds checks`.
    pub summary: TextId,
    pub message: TextId,
    /// In the file of its function's `source`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

#[derive(Serialize)]
pub struct Place {
    pub path: PathId,
    /// From 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

/// A function or a piece of data, with the last step of the shortest chain that leads to it.
#[derive(Serialize)]
pub struct Vertex {
    pub name: TextId,
    /// What kind of root it is, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Step>,
    pub retained_bytes: u64,
}

#[derive(Serialize)]
pub struct Step {
    pub vertex: usize,
    /// Such as `calls`.
    pub link: TextId,
    pub is_certain: bool,
    /// The user's own line that makes the link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
}

impl Page {
    pub(super) fn text(&mut self, text: &str) -> TextId {
        self.texts.get_index_of(text).unwrap_or_else(|| self.texts.insert_full(text.to_owned()).0)
    }

    pub(super) fn path(&mut self, path: &str, uri: Option<&str>) -> PathId {
        let add = |paths: &mut IndexMap<String, ShownPath>| {
            paths.insert_full(path.to_owned(), ShownPath { path: path.to_owned(), uri: None }).0
        };
        let id = self.paths.get_index_of(path).unwrap_or_else(|| add(&mut self.paths));
        if let (Some(uri), None) = (uri, &self.paths[id].uri) {
            self.paths[id].uri = Some(uri.to_owned());
        }
        id
    }

    /// Lets an editor open the files that only debug information has named.
    pub fn add_uris(&mut self, uri_of: impl Fn(&str) -> Option<String>) {
        for shown in self.paths.values_mut().filter(|shown| shown.uri.is_none()) {
            shown.uri = uri_of(&shown.path);
        }
    }

    /// Whether any item is in a real group of this kind, and not in one such as `[no crate]`.
    pub(super) fn has_groups(&self, items: &[Item], grouping: Grouping) -> bool {
        items.iter().filter_map(|item| item.groups.get(&grouping)).any(|&id| !self.texts[id].starts_with('['))
    }
}

impl Column {
    pub fn adding_up(noun: &'static str) -> Self {
        Self { heading: format!("{noun}s"), noun, adds_up: true, is_minor: false }
    }

    /// Those of different items overlap.
    pub fn retained_bytes() -> Self {
        Self { heading: "retained".to_owned(), noun: "retained byte", adds_up: false, is_minor: false }
    }
}

/// The last part of a path that a report shows.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

fn as_list<S: Serializer>(texts: &IndexSet<String>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(texts)
}

fn values_as_list<S: Serializer>(paths: &IndexMap<String, ShownPath>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.values())
}
