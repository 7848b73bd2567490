//! The sections of DWARF, uncompressed and with their relocations applied.

use std::borrow::Cow;

use object::{Object, ObjectSection, SectionFlags, elf};

use super::layout::Layout;
use super::relocations::Relocator;
use super::{File, format};
use crate::code::machine::arch::Arch;

/// The locations of variables are large, and tell nothing about machine code that irlens shows.
const NEEDED: [&str; 9] = [
    ".debug_info",
    ".debug_abbrev",
    ".debug_addr",
    ".debug_line",
    ".debug_line_str",
    ".debug_ranges",
    ".debug_rnglists",
    ".debug_str",
    ".debug_str_offsets",
];

#[derive(Default)]
pub struct DebugSections<'a> {
    sections: Vec<(&'static str, Cow<'a, [u8]>)>,
    /// Why a section is missing that the file has.
    pub error: Option<String>,
}

impl<'a> DebugSections<'a> {
    pub fn of(bytes: &'a [u8], arch: Arch) -> Self {
        let mut found = Self::default();
        let Ok(file) = format::parse(bytes) else { return found };
        let layout = Layout::of(&file);
        let mut relocator = Relocator::new(&file, &layout, arch);
        for name in NEEDED {
            let Some(section) = section_named(&file, name) else { continue };
            match section.uncompressed_data() {
                Ok(content) => {
                    let relocated = relocator.relocate(&section, &content).map(Cow::Owned);
                    found.sections.push((name, relocated.unwrap_or(content)));
                }
                Err(error) => found.error = Some(format!("damaged debug information in {name}: {error}")),
            }
        }
        found
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.sections.iter().find(|(known, _)| *known == name).map(|(_, content)| &**content)
    }
}

/// With `-fdebug-types-section`, each type has a `.debug_info` of its own, in a group.
fn section_named<'a, 'f>(file: &'f File<'a>, name: &str) -> Option<object::Section<'a, 'f, &'a [u8]>> {
    let is_in_group = |flags| matches!(flags, SectionFlags::Elf { sh_flags, .. } if sh_flags.contains(elf::SHF_GROUP));
    let first = file.section_by_name(name)?;
    if !is_in_group(first.flags()) {
        return Some(first);
    }
    file.sections().find(|section| section.name() == Ok(name) && !is_in_group(section.flags()))
}
