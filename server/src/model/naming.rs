//! The looser ways in which a user names a function.

use crate::code::FunctionName;

/// The whole name or the end of its path, with or without its parameters: `next` for `Parser::next(int)`.
pub fn is_short_for(wanted: &str, name: &str) -> bool {
    let ends = |name: &str| name.strip_suffix(wanted).is_some_and(|scope| scope.is_empty() || scope.ends_with("::"));
    ends(name) || name.split_once('(').is_some_and(|(name, _)| ends(name))
}

/// `func[7]` or `7`.
pub fn is_index(wanted: &str, index: u32) -> bool {
    FunctionName::index_in(wanted) == Some(index) || wanted.parse() == Ok(index)
}
