//! One line that stands for the rows of a table that would hold only dashes.

use std::cmp::Reverse;

use indexmap::IndexMap;

use crate::base::escape::{code_span, shorten};
use crate::base::wording::grouped_quantity;

const MAX_REASONS: usize = 3;
const MAX_QUOTE_WIDTH: usize = 60;

/// Functions that have no numbers, by the reason.
#[derive(Default)]
pub struct WithoutNumbers {
    groups: IndexMap<String, Group>,
}

struct Group {
    first_name: String,
    functions: u64,
}

impl WithoutNumbers {
    pub fn add(&mut self, name: &str, reason: &str) {
        let new_group = || Group { first_name: name.to_owned(), functions: 0 };
        self.groups.entry(reason.to_owned()).or_insert_with(new_group).functions += 1;
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// The commonest reasons come first. A reason may hold the user's text, so `quote` must keep it text.
    pub fn sentence(&self, quote: fn(&str) -> String) -> Option<String> {
        let mut groups = Vec::from_iter(&self.groups);
        groups.sort_by_key(|(_, group)| Reverse(group.functions));
        let mut parts = Vec::new();
        for (reason, group) in groups.iter().take(MAX_REASONS) {
            let subject = match group.functions {
                1 => code_span(&shorten(&group.first_name, MAX_QUOTE_WIDTH)),
                several => grouped_quantity(several, "function"),
            };
            parts.push(format!("{subject} ({})", quote(&shorten(reason, MAX_QUOTE_WIDTH))));
        }
        let others: u64 = groups.iter().skip(MAX_REASONS).map(|(_, group)| group.functions).sum();
        if others > 0 {
            parts.push(grouped_quantity(others, "other"));
        }
        (!parts.is_empty()).then(|| format!("No numbers for {}. Add --all for their rows.", parts.join(", ")))
    }
}
