//! Seeded edits to real functions. Each keeps every line in its place, so a lens can be found by its line.

use std::ops::Range;

use crate::dice::Dice;

const OPPOSITES: [(&str, &str); 4] = [(" == ", " != "), (" != ", " == "), (" <= ", " < "), (" >= ", " > ")];

/// Changes a comparison in the function whose name is on a line (counted from 0), or adds a call or a branch to it.
/// `None` if no body is found there.
pub fn edit_function(text: &str, line: usize, is_rust: bool, dice: &mut Dice) -> Option<String> {
    let body = body_after(text, text.split_inclusive('\n').take(line).map(str::len).sum())?;
    let mut edited = text.to_owned();
    let kind = dice.below(3);
    let (old, new) = dice.pick(&OPPOSITES);
    if let Some(at) = text[body.clone()].find(old).filter(|_| kind == 0) {
        edited.replace_range(body.start + at..body.start + at + old.len(), new);
        return Some(edited);
    }
    let number = 1000 + dice.below(1000);
    let statement = match (is_rust, kind) {
        (true, 1) => format!("if core::hint::black_box({number}) == 7 {{ panic!(\"edited\") }} "),
        (true, _) => format!("core::hint::black_box({number}); "),
        (false, 1) => format!("{{ extern void edited_call(int); edited_call({number}); }} "),
        (false, _) => format!("{{ extern volatile int edited; if (edited > 3) edited = {number}; }} "),
    };
    edited.insert_str(dice.pick(&statement_starts(text, body)), &statement);
    Some(edited)
}

/// What is between the next brace and its partner. Counting braces is enough here, since an edit that does not
/// compile is taken back.
fn body_after(text: &str, start: usize) -> Option<Range<usize>> {
    let open = start + text[start..].find('{')?;
    let mut depth = 0;
    for (offset, character) in text[open..].char_indices() {
        match character {
            '{' => depth += 1,
            '}' if depth == 1 => return Some(open + 1..open + offset),
            '}' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The start of the body, and of each line that follows a statement and begins another.
fn statement_starts(text: &str, body: Range<usize>) -> Vec<usize> {
    let mut starts = vec![body.start];
    let (mut offset, mut follows_statement) = (body.start, false);
    for line in text[body].split_inclusive('\n') {
        let code = line.trim();
        let begins_statement = code.starts_with(char::is_alphabetic)
            && !["else", "while", "case", "default"].iter().any(|word| code.starts_with(word));
        if follows_statement && begins_statement {
            starts.push(offset + line.len() - line.trim_start().len());
        }
        follows_statement = code.ends_with(';') && !code.starts_with("return") && !code.starts_with("break");
        offset += line.len();
    }
    starts
}
