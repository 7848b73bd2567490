//! What gcc writes for `-fopt-info`. Among much else, it has these lines:
//!
//! ```text
//! a.c:37:8: missed:   not inlinable: caller/8 -> big/1, --param max-inline-insns-auto limit reached
//! a.c:28:5: missed: couldn't vectorize loop
//! a.c:28:5: missed: not vectorized: control flow in loop.
//! a.c:26:5: note: vectorized 0 loops in function.
//! ```

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::reasons::{self, Complaint};
use crate::code::findings::remarks::{CallRemark, Host, LoopRemark, RemarkPlace, Remarks};
use crate::toolchain::build::BuildInfo;

/// A loop whose function is yet to be named.
struct Loop {
    place: RemarkPlace,
    complaints: Vec<Complaint>,
}

static LINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(.+?):([0-9]+):[0-9]+: (missed|optimized|note): +(.*)").expect("a valid pattern"));
static NOT_INLINABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^not inlinable: .*?/[0-9]+ -> (.*)/[0-9]+, (.*)").expect("a valid pattern"));
static OF_OUTER_LOOP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("nested loops|inner.loop|outerloop").expect("a valid pattern"));

pub fn read(lines: impl Iterator<Item = String>, info: &BuildInfo) -> Remarks {
    let mut remarks = Remarks::default();
    let mut loops: Vec<Loop> = Vec::new();
    for line in lines {
        let Some(found) = LINE.captures(&line) else { continue };
        let (_, [file, number, kind, text]) = found.extract();
        let place = RemarkPlace::new(Path::new(file), number.parse().unwrap_or(0));
        if let Some(call) = NOT_INLINABLE.captures(text) {
            let (_, [callee, why]) = call.extract();
            if why != "function body not available" && why != "unreachable" {
                let (callee, reason) = (callee.to_owned(), reasons::of_call(why));
                remarks.calls.push(CallRemark { host: None, place, callee, reason, was_inlined: false });
            }
        } else if text == "couldn't vectorize loop" {
            loops.push(Loop { place, complaints: Vec::new() });
        } else if text.starts_with("vectorized ") && text.ends_with(" loops in function.") {
            let host = Host { declared: place, name: None };
            remarks.loops.extend(loops.drain(..).filter_map(|found| found.into_remark(&host, info)));
        } else if let Some(last) = loops.last_mut().filter(|_| kind == "missed") {
            last.complaints.push(Complaint { text: text.to_owned(), place: Some(place) });
        }
    }
    remarks
}

impl Loop {
    fn into_remark(self, host: &Host, info: &BuildInfo) -> Option<LoopRemark> {
        // It is the loop inside that matters.
        if self.complaints.iter().any(|complaint| OF_OUTER_LOOP.is_match(&complaint.text)) {
            return None;
        }
        let verdict = reasons::of_loop(&self.complaints, info)?;
        Some(LoopRemark { host: host.clone(), place: self.place, cause: verdict.cause, reason: verdict.reason })
    }
}
