//! A table that classifies names by patterns.
//!
//! A `RegexSet` keeps some 100 KB for each thread that has ever used it, and the server has many threads. This keeps
//! as much for each search that runs at the same time.

use std::sync::{Mutex, PoisonError};

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input};

pub struct NameTable<T: 'static> {
    rows: &'static [(T, &'static str)],
    automaton: DFA,
    idle_caches: Mutex<Vec<Cache>>,
}

impl<T: Copy> NameTable<T> {
    /// Each pattern must match from the start of a name. Classes such as `\w` are those of ASCII.
    pub fn new(rows: &'static [(T, &'static str)]) -> Self {
        let patterns: Vec<&str> = rows.iter().map(|&(_, pattern)| pattern).collect();
        let automaton = DFA::builder()
            .syntax(syntax::Config::new().unicode(false).utf8(false))
            .thompson(thompson::Config::new().utf8(false))
            .build_many(&patterns)
            .expect("valid patterns");
        Self { rows, automaton, idle_caches: Mutex::default() }
    }

    /// The value of the first row that matches.
    pub fn get(&self, name: &str) -> Option<T> {
        let idle_caches = || self.idle_caches.lock().unwrap_or_else(PoisonError::into_inner);
        let idle = idle_caches().pop();
        let mut cache = idle.unwrap_or_else(|| self.automaton.create_cache());
        let found = self.automaton.try_search_fwd(&mut cache, &Input::new(name).anchored(Anchored::Yes));
        idle_caches().push(cache);
        let found = found.expect("the search is not configured to give up")?;
        Some(self.rows[found.pattern().as_usize()].0)
    }
}

#[cfg(test)]
mod tests {
    use super::NameTable;

    #[test]
    fn the_first_row_wins_whatever_the_length_of_its_match() {
        let table = NameTable::new(&[(1, "^a.*z$"), (2, "^ab"), (3, r"^abc\w+$")]);
        assert_eq!(["abcéz", "abcd", "xab", ""].map(|name| table.get(name)), [Some(1), Some(2), None, None]);
    }
}
