//! The function that a program is linked to have called.

use std::ops::RangeInclusive;
use std::path::PathBuf;

/// It need not be visible outside its file.
#[derive(Debug)]
pub struct Callee {
    /// As the user has written it.
    pub name: String,
    /// There are several if conditional compilation chooses among them. There is none if the source does not show the
    /// function, as when a macro writes it, or shows that it is exported already.
    pub definitions: Vec<CalleeDefinition>,
}

#[derive(Debug)]
pub struct CalleeDefinition {
    /// A real path.
    pub file: PathBuf,
    /// Where it starts in the file, which is counted without a byte-order mark.
    pub offset: usize,
    /// Those before its body, as the compiler numbers them.
    pub header_lines: RangeInclusive<u32>,
}

impl Callee {
    /// What a function of this name is exported as, if its source does not export it. No library has such a symbol.
    pub fn export_name(name: &str) -> String {
        format!("::{name}")
    }
}
