//! Finds the constant tables that the code of a partial build may name. The others can be emptied.
//!
//! Generated files often use the same names, and one table may name all the others of its file. So a name alone would
//! keep far too much. A mention is narrowed down by the module that it names, or else by the file that it stands in.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::functions::{CrateFile, FunctionNumber};
use crate::base::paths::module_of;
use crate::language::rust_text::{Head, Mention, Table, Word, mentions};

/// For each file, the names of its tables that are used.
pub fn used_tables<'a>(files: &[CrateFile<'a>], keeps: impl Fn(FunctionNumber) -> bool) -> Vec<FxHashSet<&'a str>> {
    let mut search = Search::new(files);
    for (index, file) in files.iter().enumerate() {
        let text = file.source.text.as_str();
        search.follow(index, file.source.bulk().words.iter().map(Word::as_mention).collect());
        for (position, function) in file.source.functions.iter().enumerate() {
            let is_whole = keeps(file.first + position) || Head::of(text, function).needs_body;
            let end = if is_whole { function.range.end } else { function.body_start };
            search.follow(index, mentions(text, function.range.start..end));
        }
    }
    search.used
}

struct Search<'a> {
    namesakes: FxHashMap<&'a str, Vec<CrateTable<'a>>>,
    used: Vec<FxHashSet<&'a str>>,
}

#[derive(Clone, Copy)]
struct CrateTable<'a> {
    table: &'a Table,
    /// The index of its file.
    file: usize,
    path: &'a Path,
}

impl<'a> Search<'a> {
    fn new(files: &[CrateFile<'a>]) -> Self {
        let mut namesakes: FxHashMap<&str, Vec<CrateTable>> = FxHashMap::default();
        for (file, CrateFile { path, source, .. }) in files.iter().enumerate() {
            for table in &source.bulk().tables {
                namesakes.entry(&table.name).or_default().push(CrateTable { table, file, path });
            }
        }
        Self { namesakes, used: vec![FxHashSet::default(); files.len()] }
    }

    /// Marks the tables that some mentions in a file may mean, and those that these tables name in turn.
    fn follow(&mut self, file: usize, mentions: Vec<Mention>) {
        let mut pending = Vec::new();
        for mention in mentions {
            pending.extend(self.meant_by(mention, file));
        }
        while let Some(CrateTable { table, file, .. }) = pending.pop() {
            self.used[file].insert(&table.name);
            for word in &table.words {
                pending.extend(self.meant_by(word.as_mention(), file));
            }
        }
    }

    /// Without those that are marked already.
    fn meant_by(&self, mention: Mention, file: usize) -> Vec<CrateTable<'a>> {
        let mut meant = self.namesakes.get(mention.name).cloned().unwrap_or_default();
        let is_nearest = |table: &CrateTable| match mention.qualifier {
            Some(qualifier) => module_of(table.path) == qualifier,
            None => table.file == file,
        };
        // Otherwise the name was imported, or it belongs to a type.
        if meant.iter().any(is_nearest) {
            meant.retain(is_nearest);
        }
        meant.retain(|table| !self.used[table.file].contains(mention.name));
        meant
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::analysis::source::text::SourceText;
    use crate::base::text::Text;
    use crate::language::{Language, Outliner};

    /// `a.rs` and `b/mod.rs` each have a table `ALL` that names their table `ONE`. All functions of `root` are kept.
    fn check(root: &str, expected: [&[&str]; 2]) {
        let tables = format!("const ALL: &[T] = &[{}]; const ONE: &[u8] = &[{}];", "ONE,".repeat(20), "1,".repeat(20));
        let sources = [tables.as_str(), &tables, root]
            .map(|text| SourceText::new(Arc::new(Text::new(text.to_owned())), &mut Outliner::new(Language::Rust)));
        let mut files = Vec::new();
        for (path, source) in ["a.rs", "b/mod.rs", "lib.rs"].into_iter().zip(&sources) {
            files.push(CrateFile { path: Path::new(path), source, first: 0 });
        }
        let expected = expected.map(|names| FxHashSet::from_iter(names.iter().copied()));
        assert_eq!(used_tables(&files, |_| true)[..2], expected);
    }

    #[test]
    fn a_module_says_which_table_is_meant() {
        check("fn f() {}", [&[], &[]]);
        check("fn f() { a::ALL; }", [&["ALL", "ONE"], &[]]);
        check("pub use crate::b::ONE as OTHER;", [&[], &["ONE"]]);
    }

    #[test]
    fn any_other_mention_may_mean_each_of_them() {
        check("use a::*; fn f() { ONE; }", [&["ONE"], &["ONE"]]);
        check("use a as alias; fn f() { alias::ONE; }", [&["ONE"], &["ONE"]]);
    }
}
