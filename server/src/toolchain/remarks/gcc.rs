//! What gcc writes for `-fopt-info`. Among much else, it has these lines:
//!
//! ```text
//! a.c:37:8: missed:   not inlinable: caller/8 -> big/1, --param max-inline-insns-auto limit reached
//! a.c:28:5: missed: couldn't vectorize loop
//! a.c:28:5: missed: not vectorized: control flow in loop.
//! a.c:26:5: note: vectorized 0 loops in function.
//! ```

use std::path::Path;

use super::reasons::{self, Complaint};
use crate::code::findings::remarks::{CallRemark, Host, LoopRemark, RemarkPlace, Remarks};
use crate::toolchain::build::BuildInfo;

/// A loop whose function is yet to be named.
struct Loop {
    place: RemarkPlace,
    complaints: Vec<Complaint>,
}

/// One line of the compiler's.
struct Message<'a> {
    place: RemarkPlace,
    is_missed: bool,
    text: &'a str,
}

const OF_OUTER_LOOP: [&str; 4] = ["nested loops", "inner loop", "inner-loop", "outerloop"];

pub fn read(lines: impl Iterator<Item = String>, info: &BuildInfo) -> Remarks {
    let mut remarks = Remarks::default();
    let mut loops: Vec<Loop> = Vec::new();
    for line in lines {
        let Some(Message { place, is_missed, text }) = Message::parse(&line) else { continue };
        if let Some((callee, why)) = not_inlinable(text) {
            if why != "function body not available" && why != "unreachable" {
                let (callee, reason) = (callee.to_owned(), reasons::of_call(why));
                remarks.calls.push(CallRemark { host: None, place, callee, reason, was_inlined: false });
            }
        } else if text == "couldn't vectorize loop" {
            loops.push(Loop { place, complaints: Vec::new() });
        } else if text.starts_with("vectorized ") && text.ends_with(" loops in function.") {
            let host = Host { declared: place, name: None };
            remarks.loops.extend(loops.drain(..).filter_map(|found| found.into_remark(&host, info)));
        } else if let Some(last) = loops.last_mut().filter(|_| is_missed) {
            last.complaints.push(Complaint { text: without_quoted_code(text), place: Some(place) });
        }
    }
    remarks
}

/// gcc ends many complaints with a statement, whose names could pass for its own words. Most follow a colon. In the
/// others, a variable has a suffix such as `_4`.
fn without_quoted_code(complaint: &str) -> String {
    let complaint = complaint.strip_prefix("not vectorized: ").unwrap_or(complaint);
    let before_colon = complaint.split_once(": ").map_or(complaint, |(before, _)| before);
    Vec::from_iter(before_colon.split(' ').take_while(|word| !word.contains(['_', '=', '[']))).join(" ")
}

/// The callee and the reason in `not inlinable: CALLER/8 -> CALLEE/1, REASON`.
fn not_inlinable(text: &str) -> Option<(&str, &str)> {
    let (_, from_callee) = split_at_number(text.strip_prefix("not inlinable: ")?, " -> ")?;
    split_at_number(from_callee, ", ")
}

/// Splits a text around a function's number, such as `/8`, and the `separator` that follows it.
fn split_at_number<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    text.match_indices('/').find_map(|(slash, _)| {
        let from_number = &text[slash + 1..];
        let after = from_number.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let rest = after.strip_prefix(separator).filter(|_| after.len() < from_number.len())?;
        Some((&text[..slash], rest))
    })
}

impl<'a> Message<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (kind, (place, text)) = [": missed: ", ": optimized: ", ": note: "]
            .into_iter()
            .find_map(|kind| Some((kind, line.split_once(kind)?)))?;
        let (file_and_line, _column) = place.rsplit_once(':')?;
        let (file, number) = file_and_line.rsplit_once(':')?;
        let place = RemarkPlace::new(Path::new(file), number.parse().ok()?);
        Some(Self { place, is_missed: kind == ": missed: ", text: text.trim_start() })
    }
}

impl Loop {
    fn into_remark(self, host: &Host, info: &BuildInfo) -> Option<LoopRemark> {
        // It is the loop inside that matters.
        let is_of_outer_loop = |text: &str| OF_OUTER_LOOP.iter().any(|phrase| text.contains(phrase));
        if self.complaints.iter().any(|complaint| is_of_outer_loop(&complaint.text)) {
            return None;
        }
        let verdict = reasons::of_loop(&self.complaints, info)?;
        Some(LoopRemark { host: host.clone(), place: self.place, cause: verdict.cause, reason: verdict.reason })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_names_are_no_part_of_a_complaint() {
        for (complaint, expected) in [
            ("not vectorized: no vectype for stmt: _4 = alias[i_9];", "no vectype for stmt"),
            ("not vectorized: not suitable for gather load atomic_4 = *_3;", "not suitable for gather load"),
            ("not vectorized: control flow in loop.", "control flow in loop."),
        ] {
            assert_eq!(without_quoted_code(complaint), expected);
        }
    }
}
