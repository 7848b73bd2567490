//! The test's side of the gates at which compiles wait. Each waiting compile is a file in one folder.

use std::fs;
use std::path::PathBuf;

use super::dice::Dice;

pub struct Gates {
    folder: PathBuf,
    dice: Dice,
}

impl Gates {
    pub fn new(folder: PathBuf, dice: Dice) -> Self {
        fs::create_dir(&folder).unwrap();
        Self { folder, dice }
    }

    /// Lets one waiting compile go on. Returns false if none waits.
    pub fn open_one(&mut self) -> bool {
        self.open_one_named("")
    }

    /// Likewise for the partial builds of previews alone.
    pub fn open_one_partial(&mut self) -> bool {
        self.open_one_named("-partial-")
    }

    fn open_one_named(&mut self, part: &str) -> bool {
        let mut waiting = Vec::new();
        for entry in fs::read_dir(&self.folder).unwrap() {
            let entry = entry.unwrap();
            if entry.file_name().to_str().unwrap().contains(part) {
                waiting.push(entry.path());
            }
        }
        if waiting.is_empty() {
            return false;
        }
        // A name starts with that of the compiled file, so the same seed prefers the same files.
        waiting.sort();
        fs::remove_file(self.dice.pick(&waiting)).unwrap();
        true
    }
}

impl Drop for Gates {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.folder);
    }
}
