//! A change of a function's findings, in the words of a lens, a hover and a diff.

use crate::base::wording::grouped;
use crate::compare::FindingChange;

pub(super) fn change_phrase(change: FindingChange) -> String {
    match change {
        FindingChange::More(kind, count) => format!("{} added", kind.phrase(count)),
        FindingChange::Fewer(kind, count) => format!("{} gone", kind.phrase(count)),
        FindingChange::NowVectorized(1) => "a loop is now vectorized".to_owned(),
        FindingChange::NowVectorized(count) => format!("{count} loops are now vectorized"),
        FindingChange::NoLongerVectorized(1) => "a loop is no longer vectorized".to_owned(),
        FindingChange::NoLongerVectorized(count) => format!("{count} loops are no longer vectorized"),
        FindingChange::Frame(bytes) => format!("stack frame {} → {} bytes", grouped(bytes.old), grouped(bytes.new)),
    }
}
