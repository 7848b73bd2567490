//! Carries the owners of bytes from one version of a linked file to another. The sizes stay those of the other.

use std::cmp::Reverse;
use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::code::{ByteKind, FunctionName, Inventory, Owner, Ownership, Piece};

/// Whether it still has its table of names. A stripped file keeps those of its exports, which may be most of its code.
pub fn has_names(inventory: &Inventory) -> bool {
    // `wasm-opt` leaves DWARF that no longer fits the code.
    let mut sections = inventory.sections.iter().filter(|section| !section.name.contains("debug"));
    let has_table = has_places(inventory) || sections.any(|section| section.kind == ByteKind::Debug);
    let (mut named, mut all) = (0, 0);
    for piece in inventory.pieces.iter().filter(|piece| piece.kind == ByteKind::Code) {
        all += piece.bytes;
        if let Ownership::Own(owner) = piece.ownership
            && FunctionName::index_in(&inventory.owners[owner].name).is_none()
        {
            named += piece.bytes;
        }
    }
    // In a tiny file, padding and tables can outweigh the functions.
    has_table && named * 4 >= all
}

/// Whether debug information says where any function was written.
pub fn has_places(inventory: &Inventory) -> bool {
    inventory.owners.iter().any(|owner| owner.kind == ByteKind::Code && owner.file.is_some())
}

/// Whether two files differ only in their names, debug information and tables, as they do before and after `strip`.
pub fn has_same_program(a: &Inventory, b: &Inventory) -> bool {
    let (a, b) = (program_sections(a), program_sections(b));
    !a.is_empty() && a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| a.is_like(b))
}

/// For two files with the same program.
pub fn take_names(inventory: &mut Inventory, named: &Inventory) {
    let pairs = program_sections(inventory).into_iter().zip(program_sections(named));
    let own_positions: FxHashMap<usize, usize> = pairs.map(|(own, theirs)| (theirs.position, own.position)).collect();
    let sections = &inventory.sections;
    inventory.pieces.retain(|piece| !is_program(sections[piece.section].kind));
    for piece in &mut inventory.pieces {
        piece.ownership = Ownership::Nobody;
    }
    for piece in &named.pieces {
        if let Some(&section) = own_positions.get(&piece.section) {
            inventory.pieces.push(Piece { section, ..*piece });
        }
    }
    inventory.owners.clone_from(&named.owners);
    take_zeroed_data(inventory, named);
}

fn take_zeroed_data(inventory: &mut Inventory, named: &Inventory) {
    if let (Some(own), Some(theirs)) = (&mut inventory.zeroed, &named.zeroed)
        && has_same_program(own, theirs)
    {
        own.clone_from(theirs);
    }
}

/// Which file the ranges of owners point into, and so which file must be asked what refers to them.
#[derive(Clone, Copy, PartialEq)]
pub enum Ranges {
    Own,
    Other,
}

/// For a file that has the names of its functions, but other code than the one with debug information.
pub fn borrow_places_and_data(inventory: &mut Inventory, other: &Inventory, ranges: Ranges) {
    // The instances of a generic can share a name. They are paired in order.
    let mut namesakes: FxHashMap<&str, VecDeque<&Owner>> = FxHashMap::default();
    for owner in &other.owners {
        namesakes.entry(&owner.name).or_default().push_back(owner);
    }
    for owner in &mut inventory.owners {
        let theirs = namesakes.get_mut(&*owner.name).and_then(VecDeque::pop_front);
        if let Some(theirs) = theirs.filter(|_| owner.file.is_none()) {
            (owner.file, owner.line, owner.scope) = (theirs.file.clone(), theirs.line, theirs.scope.clone());
        }
        if ranges == Ranges::Other {
            owner.range = theirs.map_or(0..0, |theirs| theirs.range.clone());
        }
    }
    take_zeroed_data(inventory, other);
    // WebAssembly has no symbols for data.
    if inventory.owners.iter().all(|owner| owner.kind != ByteKind::Data) {
        borrow_data(inventory, other, ranges);
    }
}

/// Takes the owners of each section of data that has kept its size, or nearly so.
fn borrow_data(inventory: &mut Inventory, other: &Inventory, ranges: Ranges) {
    let own_owners = inventory.owners.iter().enumerate();
    let functions: FxHashMap<String, usize> = own_owners.map(|(at, owner)| (owner.name.clone(), at)).collect();
    let mut added: FxHashMap<usize, usize> = FxHashMap::default();
    let their_sections = program_sections(other);
    for own in program_sections(inventory).iter().filter(|section| section.kind == ByteKind::Data) {
        let Some(theirs) = their_sections.iter().find(|theirs| theirs.name == own.name) else { continue };
        let Some(pieces) = resized_pieces(other, theirs, own.bytes) else { continue };
        let (start, their_start) =
            (inventory.sections[own.position].range.start, other.sections[theirs.position].range.start);
        let range_of = |owner: &Owner| match ranges {
            Ranges::Other => owner.range.clone(),
            Ranges::Own if own.is_like(theirs) => {
                let shift = start.wrapping_sub(their_start);
                owner.range.start.wrapping_add(shift)..owner.range.end.wrapping_add(shift)
            }
            Ranges::Own => 0..0,
        };
        inventory.pieces.retain(|piece| piece.section != own.position);
        for piece in pieces {
            let mut own_owner = |position: usize| {
                let owner = &other.owners[position];
                if owner.kind == ByteKind::Code {
                    return functions.get(&owner.name).copied();
                }
                Some(*added.entry(position).or_insert_with(|| {
                    inventory.owners.push(Owner { range: range_of(owner), ..owner.clone() });
                    inventory.owners.len() - 1
                }))
            };
            let ownership = match piece.ownership {
                Ownership::Own(owner) => own_owner(owner).map(Ownership::Own),
                Ownership::UsedBy(owner) => own_owner(owner).map(Ownership::UsedBy),
                Ownership::Nobody => None,
            };
            inventory.pieces.push(Piece {
                section: own.position,
                ownership: ownership.unwrap_or(Ownership::Nobody),
                ..piece
            });
        }
    }
}

/// The pieces of a section, made to add up to `bytes`, unless that is far from their sum. Builds differ in their
/// padding and in the constants that they merge, so variables keep their sizes and data without a name gives way.
fn resized_pieces(inventory: &Inventory, section: &ProgramSection, bytes: u64) -> Option<Vec<Piece>> {
    const ALWAYS_NEAR: u64 = 256;
    if bytes.abs_diff(section.bytes) > ALWAYS_NEAR.max(bytes / 50) {
        return None;
    }
    let of_section = inventory.pieces.iter().filter(|piece| piece.section == section.position);
    let mut pieces = Vec::from_iter(of_section.copied());
    let missing = bytes.saturating_sub(section.bytes);
    pieces.push(Piece { bytes: missing, section: section.position, kind: section.kind, ownership: Ownership::Nobody });
    pieces.sort_by_key(|piece| (piece.ownership != Ownership::Nobody, Reverse(piece.bytes)));
    let mut excess = section.bytes.saturating_sub(bytes);
    for piece in pieces.iter_mut().filter(|piece| !matches!(piece.ownership, Ownership::Own(_))) {
        let cut = excess.min(piece.bytes);
        piece.bytes -= cut;
        excess -= cut;
    }
    pieces.retain(|piece| piece.bytes > 0);
    (excess == 0).then_some(pieces)
}

/// A section of code or data.
struct ProgramSection {
    position: usize,
    name: String,
    kind: ByteKind,
    /// Of its pieces, which in a damaged file are not all that it claims.
    bytes: u64,
}

impl ProgramSection {
    fn is_like(&self, other: &Self) -> bool {
        self.name == other.name && self.bytes == other.bytes
    }
}

fn program_sections(inventory: &Inventory) -> Vec<ProgramSection> {
    let mut sections = Vec::new();
    for (position, section) in inventory.sections.iter().enumerate() {
        sections.push(ProgramSection { position, name: section.name.clone(), kind: section.kind, bytes: 0 });
    }
    for piece in &inventory.pieces {
        sections[piece.section].bytes += piece.bytes;
    }
    sections.retain(|section| is_program(section.kind));
    sections
}

fn is_program(kind: ByteKind) -> bool {
    matches!(kind, ByteKind::Code | ByteKind::Data)
}
