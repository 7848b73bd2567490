//! Cuts a file into pieces that leave no gap and do not overlap.

use std::collections::VecDeque;
use std::ops::Range;

use super::{ByteKind, Found, Inventory, Owner, Ownership, Piece, Pointer, Section};

/// The pieces in the order of the file, with the offset at which each starts.
#[derive(Default)]
struct Cutting {
    pieces: Vec<Piece>,
    starts: Vec<u64>,
    end: u64,
}

pub fn inventory(found: Found, file_bytes: u64) -> Inventory {
    let Found { mut sections, mut owners, mut pointers, memory, zeroed } = found;
    sections.sort_by_key(|section| section.range.start);
    sections.insert(0, Section { name: "[headers and padding]".to_owned(), kind: ByteKind::Other, range: 0..0 });
    // Of two that start together, the larger holds the other.
    owners.sort_by_key(|owner| (owner.range.start, std::cmp::Reverse(owner.range.end)));
    pointers.sort_unstable_by_key(|pointer| pointer.place);
    let mut targets: Vec<u64> = pointers.iter().map(|pointer| pointer.target).collect();
    targets.sort_unstable();
    targets.dedup();

    // Firmware keeps its constants in the section of its code. Only its symbols tell them from functions.
    let has_data_among_code = memory.is_some() && !owners.is_empty();
    let mut cutting = Cutting::default();
    for (position, section) in sections.iter().enumerate() {
        cutting.extend_to(section.range.start.min(file_bytes), 0, ByteKind::Other, Ownership::Nobody);
        let holds_data = section.kind == ByteKind::Data || section.kind == ByteKind::Code && has_data_among_code;
        let targets = if holds_data { targets.as_slice() } else { &[] };
        cutting.add_section(position, section, section.range.end.min(file_bytes), &owners, targets);
    }
    cutting.extend_to(file_bytes, 0, ByteKind::Other, Ownership::Nobody);
    drop(targets);
    cutting.give_to_users(&pointers);
    Inventory { pieces: cutting.pieces, sections, owners, memory, zeroed }
}

impl Cutting {
    /// Adds a piece from the end of the last one, unless that reaches so far already.
    fn extend_to(&mut self, end: u64, section: usize, kind: ByteKind, ownership: Ownership) {
        if end > self.end {
            self.starts.push(self.end);
            self.pieces.push(Piece { bytes: end - self.end, section, kind, ownership });
            self.end = end;
        }
    }

    fn add_section(&mut self, position: usize, section: &Section, end: u64, owners: &[Owner], targets: &[u64]) {
        let first = owners.partition_point(|owner| owner.range.start < self.end);
        for (index, owner) in owners.iter().enumerate().skip(first).take_while(|(_, owner)| owner.range.start < end) {
            self.add_nameless(position, section.kind, owner.range.start, targets);
            self.extend_to(owner.range.end.min(end), position, owner.kind, Ownership::Own(index));
        }
        self.add_nameless(position, section.kind, end, targets);
    }

    /// Nothing gives the size of a string or a table without a name. It reaches to the next one that is referred to.
    fn add_nameless(&mut self, section: usize, kind: ByteKind, end: u64, targets: &[u64]) {
        let mut current = kind;
        let first = targets.partition_point(|&target| target < self.end);
        for &target in targets[first..].iter().take_while(|&&target| target < end) {
            self.extend_to(target, section, current, Ownership::Nobody);
            current = ByteKind::Data;
        }
        self.extend_to(end, section, current, Ownership::Nobody);
    }

    /// Breadth first from all that have a name, so each piece goes to one of its nearest users.
    fn give_to_users(&mut self, pointers: &[Pointer]) {
        let is_owned = |&piece: &usize| self.pieces[piece].ownership != Ownership::Nobody;
        let mut queue: VecDeque<usize> = (0..self.pieces.len()).filter(is_owned).collect();
        while let Some(user) = queue.pop_front() {
            let (Ownership::Own(owner) | Ownership::UsedBy(owner)) = self.pieces[user].ownership else { continue };
            let range = self.range_of(user);
            let first = pointers.partition_point(|pointer| pointer.place < range.start);
            for pointer in pointers[first..].iter().take_while(|pointer| pointer.place < range.end) {
                let Ok(used) = self.starts.binary_search(&pointer.target) else { continue };
                let piece = &mut self.pieces[used];
                if piece.kind == ByteKind::Data && piece.ownership == Ownership::Nobody {
                    piece.ownership = Ownership::UsedBy(owner);
                    queue.push_back(used);
                }
            }
        }
    }

    fn range_of(&self, piece: usize) -> Range<u64> {
        self.starts[piece]..self.starts[piece] + self.pieces[piece].bytes
    }
}
