//! The protocol's edits, against a plain reading of the protocol and a fresh open of the result.

use std::fmt::Debug;

use tower_lsp_server::ls_types::{Position, Range, TextDocumentContentChangeEvent};

use super::check_presentable;
use crate::analysis::WatFile;
use crate::base::text::Text;
use crate::lsp::{Encoding, apply_edits};
use crate::model::{FileAnalysis, Function};

/// No UTF-8 holds it.
const SEPARATOR: u8 = 0xff;

/// The input is a text and its edits, each after a separator. An edit is five digits and its new text. They
/// are the encoding, with 3 added if the next edit comes in the same message, and the lines and columns of its ends.
pub fn edits(input: &[u8]) {
    let mut parts = input.split(|&byte| byte == SEPARATOR);
    let mut expected = String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned();
    let mut text = Text::new(expected.clone());
    let mut file = WatFile::new(&expected);
    let mut message = Vec::new();
    let mut encoding = Encoding::Utf8;
    for (digits, new) in parts.filter_map(<[u8]>::split_first_chunk::<5>) {
        let [mode, line, column, end_line, end_column] = digits.map(|digit| u32::from(digit.wrapping_sub(b'0')));
        if message.is_empty() {
            encoding = [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32][mode as usize % 3];
        }
        let range = Range::new(Position::new(line, column), Position::new(end_line, end_column));
        let new = String::from_utf8_lossy(new).into_owned();
        let [start, end] = [range.start, range.end].map(|position| offset(&expected, position, encoding));
        expected.replace_range(start.min(end)..start.max(end), &new);
        message.push(TextDocumentContentChangeEvent { range: Some(range), range_length: None, text: new });
        if mode % 6 >= 3 {
            continue;
        }

        let change = apply_edits(&mut text, std::mem::take(&mut message), encoding).expect("there is an edit");
        assert_eq!(text.as_str(), expected);
        file.update(&text, change);
        check_presentable(file.analysis(), &text);
        assert_eq!(current(file.analysis()), current(WatFile::new(&expected).analysis()), "in {expected:?}");
        for name in file.analysis().functions.iter().filter_map(|function| function.place.range()) {
            assert_eq!(offset(&expected, encoding.range(&text, name).start, encoding), name.start);
        }
    }
}

/// The last place that is not past the position, found with no index.
fn offset(text: &str, position: Position, encoding: Encoding) -> usize {
    let (mut line, mut column) = (0, 0);
    for (at, character) in text.char_indices() {
        let is_line_end = matches!(character, '\r' | '\n');
        if line < position.line {
            line += u32::from(is_line_end && !text[at..].starts_with("\r\n"));
            continue;
        }
        column += match encoding {
            Encoding::Utf8 => character.len_utf8(),
            Encoding::Utf16 => character.len_utf16(),
            Encoding::Utf32 => 1,
        };
        if is_line_end || column > position.character as usize {
            return at;
        }
    }
    text.len()
}

/// All but the stale numbers, which a fresh open cannot have.
fn current(analysis: &FileAnalysis) -> impl Debug + PartialEq + use<> {
    let view = |function: &Function| {
        let counts = function.counts().filter(|_| !function.is_stale());
        (
            function.name.clone(),
            function.module(),
            function.index(),
            function.place.clone(),
            function.state().clone(),
            counts,
        )
    };
    (analysis.functions.iter().map(view).collect::<Vec<_>>(), analysis.problems.clone())
}
