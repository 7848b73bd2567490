//! An error or a warning with its line and column, as reports hold it and as standard error shows it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Location, Problem};
use crate::base::escape::printable;
use crate::base::text::Text;

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Message {
    line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<usize>,
    /// In a binary.
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<Arc<str>>,
    message: String,
    #[serde(skip)]
    is_elsewhere: bool,
}

impl Message {
    pub fn new(problem: &Problem, text: &Text) -> Self {
        let (line, column, offset) = match &problem.location {
            Location::Text(range) => {
                let (line, column) = text.line_and_column(range.start);
                (Some(line), Some(column), None)
            }
            Location::Line(line) => (Some(*line as usize), None, None),
            Location::Byte(offset) => (None, None, Some(*offset)),
            Location::File | Location::Elsewhere => (None, None, None),
        };
        let is_elsewhere = problem.location == Location::Elsewhere;
        Self {
            line,
            column,
            offset,
            function: problem.function.clone(),
            message: problem.message.clone(),
            is_elsewhere,
        }
    }

    pub fn has_line(&self) -> bool {
        self.line.is_some()
    }

    /// Such as ``sum.wat:3:7: in function `f`: ...``. One whose cause lies elsewhere reads the same for every file.
    pub fn text(&self, path: &str) -> String {
        let message = self.message.lines().map(printable).collect::<Vec<_>>().join("\n  ");
        if self.is_elsewhere {
            return message;
        }
        let mut place = printable(path).into_owned();
        place.extend(self.line.iter().chain(&self.column).map(|number| format!(":{number}")));
        place.extend(self.offset.map(|offset| format!(": at byte {offset:#x}")));
        place.extend(self.function.as_ref().map(|name| format!(": in function `{}`", printable(name))));
        format!("{place}: {message}")
    }
}
