//! The Makefile fragments in which clang and rustc name what they read.

use std::mem;
use std::path::PathBuf;

/// The prerequisites of the first rule.
pub fn files(text: &str) -> Vec<PathBuf> {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let rule = text.lines().find_map(|line| line.split_once(": "));
    let mut characters = rule.map_or("", |(_, files)| files).chars().chain([' ']).peekable();
    let (mut files, mut name) = (Vec::new(), String::new());
    while let Some(character) = characters.next() {
        match character {
            '\\' => name.push(characters.next_if(|next| matches!(next, ' ' | '#')).unwrap_or('\\')),
            '$' => name.push(characters.next_if_eq(&'$').unwrap_or('$')),
            ' ' if name.is_empty() => {}
            ' ' => files.push(mem::take(&mut name).into()),
            _ => name.push(character),
        }
    }
    files
}

/// The environment variables that a crate read through `env!`.
pub fn variables(text: &str) -> impl Iterator<Item = &str> {
    let settings = text.lines().filter_map(|line| line.strip_prefix("# env-dep:"));
    settings.filter_map(|setting| setting.split('=').next())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_unescaped() {
        let check = |text: &str, expected: &[&str]| {
            assert_eq!(files(text), expected.iter().map(PathBuf::from).collect::<Vec<_>>());
        };
        check("", &[]);
        check("o: a.c \\\n  b.h \\\r\n  c.h\n", &["a.c", "b.h", "c.h"]);
        check(r"o: my\ é/a\#1.c $$x.h $y.h", &["my é/a#1.c", "$x.h", "$y.h"]);
        check(r"C:\out\o.d: C:\src\a.rs", &[r"C:\src\a.rs"]);
        check("o.d: a.rs b.rs\n\no.rlib: a.rs b.rs\n\na.rs:\n", &["a.rs", "b.rs"]);
    }

    #[test]
    fn variables_may_be_unset() {
        let text = "o: a.rs\n\n# env-dep:A=x=y\n# env-dep:B\n";
        assert_eq!(variables(text).collect::<Vec<_>>(), ["A", "B"]);
    }
}
