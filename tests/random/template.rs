//! What a series needs to know of a project: its files, and how to write random texts for them.

use super::dice::Dice;
use super::world::Files;

pub struct Template {
    /// The files that can be opened.
    pub sources: &'static [&'static str],
    /// The files that change only on disk.
    pub settings_files: &'static [&'static str],
    pub absent_at_first: &'static [&'static str],
    pub removable: &'static [&'static str],
    /// The paths and texts of the files that never change.
    pub fixed: &'static [(&'static str, &'static str)],
    /// Whether the server is to make previews, however quick the builds are.
    pub has_previews: bool,
    pub text: fn(path: &str, &mut Dice, Mistake) -> String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mistake {
    None,
    UnknownName,
    BadSyntax,
}

impl Mistake {
    /// Text for the end of a body, which is an error in every language.
    pub fn as_statement(self) -> &'static str {
        match self {
            Self::None => "",
            Self::UnknownName => " unknown;",
            Self::BadSyntax => " 1 +;",
        }
    }

    pub fn is_in(text: &str) -> bool {
        text.contains(Self::UnknownName.as_statement()) || text.contains(Self::BadSyntax.as_statement())
    }
}

impl Template {
    /// A project that builds.
    pub fn first_files(&self, dice: &mut Dice) -> Files {
        let mut files = Files::new();
        for &(path, text) in self.fixed {
            files.insert(path, text.to_owned());
        }
        for &path in self.sources.iter().chain(self.settings_files) {
            if !self.absent_at_first.contains(&path) {
                files.insert(path, (self.text)(path, dice, Mistake::None));
            }
        }
        files
    }

    /// A text that sometimes does not compile.
    pub fn random_text(&self, path: &str, dice: &mut Dice) -> String {
        let mistake = match dice.below(12) {
            0 => Mistake::UnknownName,
            1 => Mistake::BadSyntax,
            _ => Mistake::None,
        };
        (self.text)(path, dice, mistake)
    }
}
