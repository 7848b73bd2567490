//! Reads the places and operands of a node, and passes over its types and constants.

use super::kind::Kind;

/// A position in one node, and what has been found up to there.
pub struct Cursor<'t, 'p> {
    pub rest: &'t str,
    pub parts: &'p mut Vec<Kind>,
    pub address_ops: u64,
}

/// What is known of a place's type.
#[derive(Clone, Copy)]
pub struct Place<'t> {
    pub local: u32,
    /// The type that its last field is printed with.
    pub field_type: Option<&'t str>,
    /// Its type is a part of that field's or the local's, as behind a pointer.
    pub is_inside: bool,
}

impl<'t> Cursor<'t, '_> {
    pub fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// Goes to the next `stop` outside brackets, or to the bracket that closes those around it.
    pub fn skip_to(&mut self, stop: u8) -> &'t str {
        let (skipped, rest) = self.rest.split_at(length_before(self.rest, stop));
        self.rest = rest;
        skipped
    }

    /// Such as `((*_1).0: [u8; 4])[_2]`. If there is none, nothing is taken.
    pub fn place(&mut self) -> Option<Place<'t>> {
        let (start, known_parts, known_address_ops) = (self.rest, self.parts.len(), self.address_ops);
        let place = self.place_or_part_of_one();
        if place.is_none() {
            (self.rest, self.address_ops) = (start, known_address_ops);
            self.parts.truncate(known_parts);
        }
        place
    }

    /// Takes the operands up to the bracket that closes their list.
    pub fn operands(&mut self) {
        while !self.rest.is_empty() && !self.rest.starts_with([')', ']']) {
            self.operand();
            self.skip_to(b',');
            if !self.eat(",") {
                break;
            }
            self.eat(" ");
        }
    }

    /// Takes the start of an operand. A constant's value is left, since only its context says where it ends.
    pub fn operand(&mut self) {
        if self.marked_operand() {
            return;
        }
        // Only a function stands without a keyword. A path has no space, so a word before one is a new keyword.
        let kind = if self.rest[word_length(self.rest)..].starts_with(' ') && !self.is_at_last_word() {
            Kind::OtherOperand
        } else {
            Kind::Constant
        };
        self.parts.push(kind);
    }

    /// Likewise if the operand cannot be taken for anything else, and otherwise false.
    pub fn marked_operand(&mut self) -> bool {
        let kind = if self.eat("move ") {
            self.place().map_or(Kind::OtherOperand, |_| Kind::Move)
        } else if self.eat("copy ") {
            self.place().map_or(Kind::OtherOperand, |_| Kind::Copy)
        } else if self.eat("const ") {
            Kind::Constant
        } else if self.is_at_runtime_checks() {
            Kind::RuntimeChecks
        } else if self.place().is_some() {
            // Before Rust 1.82, a copy had no keyword.
            Kind::Copy
        } else {
            return false;
        };
        self.parts.push(kind);
        true
    }

    /// Such as `x: copy _1, y: const 2_u8`, where `after_name` is the colon.
    pub fn named_operands(&mut self, after_name: &str) {
        loop {
            self.take_word();
            if self.eat(after_name) {
                self.operand();
            }
            self.skip_to(b',');
            if !self.eat(", ") {
                return;
            }
        }
    }

    /// Takes the place in the parentheses of a node of this kind.
    pub fn with_place(&mut self, kind: Kind) -> Kind {
        self.eat("(");
        self.place();
        kind
    }

    /// Takes the operands in the parentheses of a node of this kind.
    pub fn with_operands(&mut self, kind: Kind) -> Kind {
        if self.eat("(") {
            self.operands();
        }
        kind
    }

    pub fn take_word(&mut self) -> &'t str {
        let (word, rest) = self.rest.split_at(word_length(self.rest));
        self.rest = rest;
        word
    }

    fn is_at_runtime_checks(&self) -> bool {
        let (word, after) = self.rest.split_at(word_length(self.rest));
        matches!(word, "UbChecks" | "ContractChecks" | "OverflowChecks") && !after.starts_with(['(', ':'])
    }

    /// As `f` is in `Pair { second: f }`.
    fn is_at_last_word(&self) -> bool {
        self.rest[word_length(self.rest)..].starts_with(" }")
    }

    /// Each projection but an index opens a parenthesis before the local, and closes it after.
    fn place_or_part_of_one(&mut self) -> Option<Place<'t>> {
        let (mut open, mut open_derefs) = (0usize, 0usize);
        while self.eat("(") || self.eat("unwrap_binder!(") {
            open += 1;
            open_derefs += usize::from(self.eat("*"));
        }
        let (word, rest) = self.rest.split_at(word_length(self.rest));
        let mut place = Place { local: word.strip_prefix('_')?.parse().ok()?, field_type: None, is_inside: false };
        self.rest = rest;
        let mut is_behind_pointer = false;
        loop {
            let kind = if self.eat("[") {
                let index = self.skip_to(b']');
                self.eat("]").then(|| index_kind(index))?
            } else if open == 0 {
                return Some(place);
            } else {
                open -= 1;
                let projection = self.skip_to(b',');
                if projection.is_empty() {
                    open_derefs = open_derefs.checked_sub(1)?;
                } else if projection.starts_with('.') {
                    place.field_type = projection.split_once(' ').map(|(_, type_name)| type_name);
                }
                self.eat(")").then(|| enclosed_kind(projection))?
            };
            is_behind_pointer |= kind == Kind::Deref;
            place.is_inside = kind != Kind::Field;
            let is_index = matches!(kind, Kind::Index | Kind::ConstantIndex | Kind::Subslice);
            self.address_ops += u64::from(is_index || (kind == Kind::Field && is_behind_pointer));
            self.parts.push(kind);
        }
    }
}

fn index_kind(index: &str) -> Kind {
    if index.starts_with('_') {
        Kind::Index
    } else if index.contains(" of ") {
        Kind::ConstantIndex
    } else if index.contains([':', '.']) {
        Kind::Subslice
    } else {
        Kind::OtherProjection
    }
}

/// `projection` is what stands before the closing parenthesis.
fn enclosed_kind(projection: &str) -> Kind {
    match projection.as_bytes() {
        [] => Kind::Deref,
        [b'.', b'0'..=b'9', ..] => Kind::Field,
        [b';', ..] => Kind::UnwrapUnsafeBinder,
        _ if projection.starts_with(" as subtype ") => Kind::Subtype,
        _ if projection.starts_with(" as ") => Kind::Downcast,
        _ => Kind::OtherProjection,
    }
}

/// Of the identifier that starts the text, which may be a raw one.
fn word_length(text: &str) -> usize {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'#' | 0x80..);
    text.bytes().take_while(is_in_word).count()
}

/// The length of the text before the first `stop` that no bracket or quote encloses, or before a bracket that closes
/// one from before the text. `stop` must be ASCII.
pub fn length_before(text: &str, stop: u8) -> usize {
    let bytes = text.as_bytes();
    // Within other brackets an angle bracket may be an operator, and does not matter.
    let (mut depth, mut angles, mut at) = (0usize, 0usize, 0);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            _ if byte == stop && depth == 0 && angles == 0 => return at,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth == 0 => return at,
            b')' | b']' | b'}' => depth -= 1,
            b'<' if depth == 0 => angles += 1,
            b'>' if depth == 0 && !text[..at].ends_with('-') => angles = angles.saturating_sub(1),
            b'"' => at += quoted_length(&bytes[at..]) - 1,
            b'\'' if is_character(&text[at + 1..]) => at += quoted_length(&bytes[at..]) - 1,
            // A closure's type holds the name of its file, which may have any character.
            b'@' => at += memchr::memchr(b'}', &bytes[at..]).unwrap_or(bytes.len() - at) - 1,
            _ => {}
        }
        at += 1;
    }
    text.len()
}

/// Whether what follows an apostrophe is a character, as opposed to a lifetime.
fn is_character(text: &str) -> bool {
    let mut characters = text.chars();
    characters.next() == Some('\\') || characters.next() == Some('\'')
}

/// With both quotes, of which the first starts the text.
fn quoted_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    while at < bytes.len() && bytes[at] != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    bytes.len().min(at + 1)
}
