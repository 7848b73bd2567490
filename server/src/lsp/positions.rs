//! The protocol's positions to and from byte offsets. The encoding is settled here and nowhere else.

use std::ops::Range;

use tower_lsp_server::ls_types::{self as lsp, ClientCapabilities, Position, PositionEncodingKind};

use crate::base::text::Text;

#[derive(Clone, Copy, Debug)]
pub enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

/// The start of a line, as far as it has been counted.
#[derive(Default)]
struct Counted {
    line: usize,
    bytes: usize,
    /// Of the encoding.
    units: usize,
}

impl Encoding {
    /// The first that the client offers, which is the one that it prefers.
    pub fn negotiate(client: &ClientCapabilities) -> Self {
        let offered = client.general.iter().flat_map(|general| general.position_encodings.iter().flatten());
        let mut known = offered
            .filter_map(|kind| [Self::Utf8, Self::Utf16, Self::Utf32].into_iter().find(|ours| ours.kind() == *kind));
        known.next().unwrap_or(Self::Utf16)
    }

    pub fn kind(self) -> PositionEncodingKind {
        match self {
            Self::Utf8 => PositionEncodingKind::UTF8,
            Self::Utf16 => PositionEncodingKind::UTF16,
            Self::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    /// A position past the end of its line or of the text goes to that end, and one inside a character to its start.
    pub fn offset(self, text: &Text, position: Position) -> usize {
        let line = text.line_range(position.line as usize);
        let mut units = 0;
        let beyond = text.slice(line.clone()).char_indices().find(|&(_, character)| {
            units += self.units(character);
            units > position.character as usize
        });
        beyond.map_or(line.end, |(offset, _)| line.start + offset)
    }

    /// Its ends may be given in either order.
    pub fn offsets(self, text: &Text, range: lsp::Range) -> Range<usize> {
        let (start, end) = (self.offset(text, range.start), self.offset(text, range.end));
        start.min(end)..start.max(end)
    }

    pub fn range(self, text: &Text, range: &Range<usize>) -> lsp::Range {
        self.ranges(text)(range)
    }

    /// For many ranges in the order of the text. It goes on from the last, since one line can hold them all.
    pub fn ranges(self, text: &Text) -> impl FnMut(&Range<usize>) -> lsp::Range {
        let mut counted = Counted::default();
        move |range| {
            let start = self.count_up_to(range.start, text, &mut counted);
            lsp::Range::new(start, self.count_up_to(range.end, text, &mut counted))
        }
    }

    fn count_up_to(self, offset: usize, text: &Text, counted: &mut Counted) -> Position {
        let (line, before) = text.line_up_to(offset);
        if counted.line != line || counted.bytes > before.len() {
            *counted = Counted { line, bytes: 0, units: 0 };
        }
        for character in before[counted.bytes..].chars() {
            counted.units += self.units(character);
        }
        counted.bytes = before.len();
        Position::new(line as u32, counted.units as u32)
    }

    fn units(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }
}
