//! Keeps users' names and paths text wherever we write them.

use std::borrow::Cow;
use std::path::Path;

pub const MAX_SOURCE_WIDTH: usize = 100;

/// One line that a terminal takes no orders from: controls and direction overrides are spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |character: char| {
        character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let spell = |character: char| {
        if is_unsafe(character) { character.escape_default().to_string() } else { character.to_string() }
    };
    text.chars().map(spell).collect::<String>().into()
}

/// Likewise for a message of several lines, such as a linker's error.
pub fn printable_lines(text: &str) -> String {
    Vec::from_iter(text.lines().map(printable)).join("\n")
}

pub fn printable_path(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

/// A Markdown code span, in which nothing is markup.
pub fn code_span(text: &str) -> String {
    let text = printable(text);
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// A cell that no spreadsheet reads as a formula.
pub fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}").into() } else { text }
}

/// The start of a line of source, which can hold a whole module.
pub fn excerpt(line: &str) -> String {
    line.trim().chars().take(MAX_SOURCE_WIDTH).collect::<String>().replace('\t', " ")
}

/// At most `width` columns, with the middle left out: generated names differ at their ends.
pub fn shorten(text: &str, width: usize) -> Cow<'_, str> {
    if console::measure_text_width(text) <= width {
        return text.into();
    }
    let fitting = |characters: &mut dyn Iterator<Item = char>, mut room: usize| -> usize {
        let fits = |character: &char| {
            let left = room.checked_sub(console::measure_text_width(character.encode_utf8(&mut [0; 4])));
            left.inspect(|left| room = *left).is_some()
        };
        characters.take_while(fits).map(char::len_utf8).sum()
    };
    let room = width.saturating_sub(1);
    let (head, tail) = (fitting(&mut text.chars(), room / 2), fitting(&mut text.chars().rev(), room - room / 2));
    format!("{}…{}", &text[..head], &text[text.len() - tail..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        assert_eq!(printable("a\u{1b}[31m\nb\u{202e}"), "a\\u{1b}[31m\\nb\\u{202e}");
        assert_eq!(code_span("Vec<T>"), "`Vec<T>`");
        assert_eq!(code_span("`![x](y)``"), "``` `![x](y)`` ```");
        assert_eq!(spreadsheet_text("=1+1"), "'=1+1");
        assert_eq!(spreadsheet_text("a=1"), "a=1");
    }

    #[test]
    fn shortening_counts_columns() {
        assert_eq!(shorten("abcdefgh", 8), "abcdefgh");
        assert_eq!(shorten("abcdefgh", 6), "ab…fgh");
        assert_eq!(shorten("日本語の名前", 7), "日…前");
    }
}
