//! The options that choose and print the rows of a report.

use regex::Regex;

use crate::report::Sort;

const DEFAULT_TABLE_ROWS: usize = 30;
/// A few more rows are better than a line that says that there are a few more.
const MAX_UNCUT_TABLE_ROWS: usize = 50;

/// Which functions are printed, and how.
#[derive(clap::Args)]
pub struct Rows {
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Put the largest first by this count [default: insts in the table, and the order of the file in other formats]
    #[arg(long, value_enum, value_name = "COUNT")]
    pub sort: Option<Sort>,
    /// List only the N largest functions
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// List every function, however many there are, and those without numbers too
    #[arg(long, conflicts_with = "top")]
    pub all: bool,
    /// List only the functions whose name matches this regular expression
    #[arg(long, value_name = "REGEX")]
    pub filter: Option<Regex>,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Csv,
    Markdown,
    Html,
}

/// How many of its rows a table shows, given `--top` and `--all`.
pub fn table_rows(rows: usize, top: Option<usize>, all: bool) -> usize {
    top.unwrap_or(if all || rows <= MAX_UNCUT_TABLE_ROWS { usize::MAX } else { DEFAULT_TABLE_ROWS })
}

/// `COLUMNS` comes first, so that output that is piped to a pager can be made to fit too.
pub fn terminal_width() -> Option<usize> {
    let set = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).filter(|&columns| columns > 0);
    set.or_else(|| console::Term::stdout().size_checked().map(|(_, columns)| columns.into()))
}
