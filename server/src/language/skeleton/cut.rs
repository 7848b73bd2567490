//! Changes to a C or C++ text that leave every line in its place.

use std::ops::Range;

use super::{DirectiveLine, Skeleton, first_from};
use crate::language::SourceFunction;
use crate::language::tokens::{Token, group_ends};

/// Puts a few words in the place of a range. The line ends inside it stay, and so do the directives after its start.
#[derive(Clone, Debug)]
pub struct Replacement {
    range: Range<usize>,
    words: &'static str,
}

impl Replacement {
    /// Tells the compiler that code which it cannot see uses the function or the variable that starts here.
    pub fn mark_as_used(attribute_place: usize) -> Replacement {
        Replacement { range: attribute_place..attribute_place, words: " __attribute__((__used__)) " }
    }

    pub fn remove(directive: &DirectiveLine) -> Replacement {
        Replacement { range: directive.range.clone(), words: "" }
    }
}

impl Skeleton {
    /// `text` is the one that this is the skeleton of. A replacement inside another is passed over.
    pub fn replace(&self, text: &str, mut replacements: Vec<Replacement>) -> String {
        replacements.sort_by_key(|replacement| (replacement.range.start, replacement.range.end));
        let mut result = String::with_capacity(text.len());
        let mut done = 0;
        for Replacement { range, words } in replacements {
            if range.start < done {
                continue;
            }
            result.push_str(&text[done..range.start]);
            result.push_str(words);
            done = range.start;
            // A pragma such as `unroll` needs the statement that follows it.
            let stays = |line: &&DirectiveLine| line.name != "pragma" || line.operand.contains("_macro");
            for directive in self.directives_inside(&range).iter().filter(stays) {
                push_line_ends(&mut result, &text[done..directive.range.start]);
                result.push_str(&text[directive.range.clone()]);
                done = directive.range.end;
            }
            push_line_ends(&mut result, &text[done..range.end]);
            done = range.end;
        }
        result + &text[done..]
    }

    /// Leaves a declaration, or nothing where the function must have been declared before.
    pub(super) fn cut_of(&self, function: &SourceFunction, definition: &[Token]) -> Option<Replacement> {
        let header = &definition[..first_from(definition, function.body_start)];
        let (before_name, from_name) = header.split_at(first_from(header, function.name_range.start));
        let has_deduced_type = before_name.iter().any(|token| token.text == "auto")
            && !from_name.windows(2).any(|pair| pair[0].text == "-" && pair[1].text == ">");
        // A body that is still being typed has no end.
        if has_deduced_type || definition.last()?.text != "}" {
            return None;
        }
        let (start, words) = if before_name.last().is_some_and(|token| token.text == "::") {
            (function.range.start, ";")
        } else if header.last()?.text == ";" {
            // The parameters are declared in the old style, after their list.
            (function.name_range.end, "();")
        } else {
            (function.body_start, ";")
        };
        let range = start..function.range.end;
        are_self_contained(self.directives_inside(&range)).then_some(Replacement { range, words })
    }

    fn directives_inside(&self, range: &Range<usize>) -> &[DirectiveLine] {
        let first = self.directives.partition_point(|directive| directive.range.start <= range.start);
        let count = self.directives[first..].partition_point(|directive| directive.range.end <= range.end);
        &self.directives[first..first + count]
    }
}

/// After the headers of templates and the standard attributes, which must come first.
pub(super) fn attribute_place(declaration: &[Token]) -> Option<usize> {
    let ends = group_ends(declaration);
    let (mut at, mut open_angles) = (0, 0);
    loop {
        let token = declaration.get(at)?;
        match token.text {
            "[" => at = ends[at] - 1,
            "(" if open_angles > 0 => at = ends[at] - 1,
            "template" => {}
            "<" => open_angles += 1,
            ">" => open_angles -= 1,
            _ if open_angles > 0 => {}
            _ => return Some(token.start),
        }
        at += 1;
    }
}

/// Whether every `#if` among them ends among them, and none brings in code.
fn are_self_contained(directives: &[DirectiveLine]) -> bool {
    let mut depth = 0;
    for directive in directives {
        match directive.name.as_str() {
            "include" | "include_next" | "import" | "embed" => return false,
            "if" | "ifdef" | "ifndef" => depth += 1,
            "elif" | "elifdef" | "elifndef" | "else" | "endif" if depth == 0 => return false,
            "endif" => depth -= 1,
            _ => {}
        }
    }
    depth == 0
}

fn push_line_ends(result: &mut String, removed: &str) {
    for piece in removed.split_inclusive(['\n', '\r']) {
        let content = piece.trim_end_matches(['\n', '\r']);
        // Without this a lone carriage return could join the next line end.
        if !content.is_empty() {
            result.push(' ');
        }
        result.push_str(&piece[content.len()..]);
    }
}
