//! The text of a module with empty bodies, from which faulty parts can be taken one by one.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::declaration::{Declaration, Part, Role};
use super::field::FieldKind;
use super::tokens::{Kind, Tokens};

/// A part of a field's declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PartId {
    pub field: usize,
    pub part: usize,
}

pub struct Skeleton<'a> {
    declarations: &'a [Arc<Declaration>],
    /// How often each part has been found at fault.
    failures: FxHashMap<PartId, usize>,
    pub text: String,
    field_starts: Vec<usize>,
    part_starts: Vec<(usize, PartId)>,
}

impl<'a> Skeleton<'a> {
    pub fn new(declarations: &'a [Arc<Declaration>]) -> Self {
        let mut skeleton = Self {
            declarations,
            failures: FxHashMap::default(),
            text: String::new(),
            field_starts: Vec::new(),
            part_starts: Vec::new(),
        };
        skeleton.write();
        skeleton
    }

    pub fn field_at(&self, offset: usize) -> Option<usize> {
        self.field_starts.partition_point(|&start| start <= offset).checked_sub(1)
    }

    /// The part to blame for a fault, and the fault's offset in it. One that is put on a function as a
    /// whole goes to its first part of the role `suspect`.
    pub fn blame(&self, offset: usize, suspect: Role) -> Option<(PartId, usize)> {
        let field = self.field_at(offset)?;
        let following = self.part_starts.partition_point(|&(start, _)| start <= offset);
        if let Some(&(start, id)) = self.part_starts[..following].last().filter(|(_, id)| id.field == field) {
            return Some((id, offset - start));
        }
        let mut own = self.part_starts[following..].iter().map(|&(_, id)| id).take_while(|id| id.field == field);
        Some((own.find(|&id| self.part(id).role == suspect)?, 0))
    }

    /// Replaces a part with something plainer, or in the end with nothing. True the first time.
    pub fn demote(&mut self, id: PartId) -> bool {
        let failures = self.failures.entry(id).or_default();
        *failures += 1;
        let first = *failures == 1;
        self.write();
        first
    }

    pub fn part(&self, id: PartId) -> &'a Part {
        &self.declarations[id.field].parts[id.part]
    }

    fn write(&mut self) {
        self.field_starts.clear();
        self.part_starts.clear();
        self.text = "(module\n".to_owned();
        for (field, declaration) in self.declarations.iter().enumerate() {
            self.field_starts.push(self.text.len());
            if declaration.defines_function {
                self.text.push_str("(func ");
            }
            for (index, part) in declaration.parts.iter().enumerate() {
                let id = PartId { field, part: index };
                let start = self.text.len();
                match self.failures.get(&id) {
                    None => self.text.push_str(&part.text),
                    Some(&failures @ (1 | 2)) if part.role == Role::WholeField => {
                        self.text.push_str(&placeholder(declaration.kind, &part.text, failures == 1));
                    }
                    Some(_) => continue,
                }
                self.part_starts.push((start, id));
                // A string that is left open must fail within its own part.
                self.text.push('\n');
            }
            if declaration.defines_function {
                // Bodies that use data segments need a data count section, which `wast` adds only if it sees one.
                self.text.push_str("data.drop 0)\n");
            }
        }
        self.text.push(')');
    }
}

/// The plainest field that takes the same places in the index spaces as a broken one.
fn placeholder(kind: FieldKind, text: &str, keep_ids: bool) -> String {
    let mut defined = Vec::new();
    let mut imported = false;
    let mut tokens = Tokens::new(text, 0);
    while tokens.find(|token| token.kind == Kind::Open).is_some() {
        let Some(found) = tokens.eat(Kind::Keyword).and_then(|keyword| FieldKind::from_keyword(keyword.text)) else {
            continue;
        };
        imported |= found == FieldKind::Import;
        let defines = match kind {
            FieldKind::Rec => found == FieldKind::Type,
            FieldKind::Import => !matches!(found, FieldKind::Import | FieldKind::Type),
            _ => defined.is_empty(),
        };
        if defines {
            defined.push((found, tokens.eat(Kind::Id).filter(|_| keep_ids).map_or("", |id| id.text)));
        }
    }
    let field = |(kind, id): (FieldKind, &str)| {
        let plainest = match kind {
            FieldKind::Type => return format!("(type {id} (func))"),
            FieldKind::Elem => return format!("(elem {id} func)"),
            FieldKind::Data => return format!("(data {id})"),
            FieldKind::Global if !imported => return format!("(global {id} (mut i32) (i32.const 0))"),
            FieldKind::Global => format!("(global {id} (mut i32))"),
            FieldKind::Func if imported => format!("(func {id})"),
            FieldKind::Table => format!("(table {id} 0 funcref)"),
            FieldKind::Memory => format!("(memory {id} 0)"),
            FieldKind::Tag => format!("(tag {id})"),
            _ => return String::new(),
        };
        if imported { format!("(import \"\" \"\" {plainest})") } else { plainest }
    };
    defined.into_iter().map(field).collect()
}
