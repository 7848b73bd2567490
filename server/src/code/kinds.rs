//! The kinds table, after rustc's: how often each opcode is reached, and the bytes that it takes.
//!
//! Rows of the family `Overhead` hold all else that is in a body, so the bytes sum to the body's.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

/// By the name of the row.
#[derive(Clone, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Kinds(BTreeMap<&'static str, Kind>);

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Kind {
    #[cfg_attr(test, schemars(with = "String"))]
    pub family: Family,
    pub count: u64,
    pub bytes: u64,
    #[serde(skip)]
    pub is_inst: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Arithmetic,
    Atomic,
    Branch,
    Call,
    Comparison,
    Constant,
    Conversion,
    Exception,
    Global,
    Load,
    Local,
    Memory,
    Move,
    Other,
    Reference,
    Select,
    Store,
    Structure,
    Table,
    Vector,
    /// Bytes that are no reachable operator.
    Overhead,
}

/// The rows of one family by name, and their sum.
pub struct FamilyRows {
    pub total: Kind,
    pub rows: Vec<(&'static str, Kind)>,
}

impl Kinds {
    /// By name.
    pub fn rows(&self) -> impl Iterator<Item = (&'static str, &Kind)> {
        self.0.iter().map(|(&name, kind)| (name, kind))
    }

    pub fn bytes(&self) -> u64 {
        self.0.values().map(|kind| kind.bytes).sum()
    }

    pub fn add(&mut self, other: &Self) {
        for (name, &kind) in &other.0 {
            self.add_row(name, kind);
        }
    }

    /// Moves one inst from its opcode's row to the row `name`.
    pub fn set_apart(&mut self, opcode: &str, bytes: u64, name: &'static str) {
        let Some(kind) = self.0.get_mut(opcode) else { return };
        let one = Kind { count: 1, bytes, ..*kind };
        kind.count -= 1;
        kind.bytes -= bytes;
        if kind.count == 0 {
            self.0.remove(opcode);
        }
        self.add_row(name, one);
    }

    /// The rows that are insts with their counts, most first.
    pub fn commonest_insts(&self) -> Vec<(&'static str, u64)> {
        let insts = self.0.iter().filter(|(_, kind)| kind.is_inst);
        let mut rows: Vec<_> = insts.map(|(&name, kind)| (name, kind.count)).collect();
        rows.sort_by_key(|&(_, count)| Reverse(count));
        rows
    }

    /// The families with the most bytes come first, and so do the rows of each.
    pub fn families(&self) -> Vec<FamilyRows> {
        let mut by_family: BTreeMap<Family, FamilyRows> = BTreeMap::new();
        for (name, &kind) in self.rows() {
            let empty = FamilyRows { total: Kind { count: 0, bytes: 0, ..kind }, rows: Vec::new() };
            let family = by_family.entry(kind.family).or_insert(empty);
            family.total.count += kind.count;
            family.total.bytes += kind.bytes;
            family.rows.push((name, kind));
        }
        let mut families: Vec<FamilyRows> = by_family.into_values().collect();
        for family in &mut families {
            family.rows.sort_by_key(|(_, kind)| Reverse(kind.bytes));
        }
        families.sort_by_key(|family| Reverse(family.total.bytes));
        families
    }

    pub fn add_row(&mut self, name: &'static str, kind: Kind) {
        let row = self.0.entry(name).or_insert(Kind { count: 0, bytes: 0, ..kind });
        row.count += kind.count;
        row.bytes += kind.bytes;
    }
}

impl Kind {
    pub fn share_of(&self, bytes: u64) -> f64 {
        self.bytes as f64 / bytes as f64
    }

    pub fn mean_bytes(&self) -> Option<f64> {
        (self.count > 0).then(|| self.bytes as f64 / self.count as f64)
    }
}

impl Family {
    pub fn name(self) -> &'static str {
        match self {
            Self::Arithmetic => "arithmetic",
            Self::Atomic => "atomic",
            Self::Branch => "branch",
            Self::Call => "call",
            Self::Comparison => "comparison",
            Self::Constant => "constant",
            Self::Conversion => "conversion",
            Self::Exception => "exception",
            Self::Global => "global",
            Self::Load => "load",
            Self::Local => "local",
            Self::Memory => "memory",
            Self::Move => "move",
            Self::Other => "other",
            Self::Reference => "reference",
            Self::Select => "select",
            Self::Store => "store",
            Self::Structure => "structure",
            Self::Table => "table",
            Self::Vector => "vector",
            Self::Overhead => "overhead",
        }
    }
}

impl Serialize for Family {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
