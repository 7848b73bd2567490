//! The data of firmware that is zeroed at the start, and so takes RAM but no room in the file.

use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

use super::symbols::name_of;
use super::{Image, format, layout};
use crate::code::inventory::{ByteKind, Found, Inventory, Owner, Section};
use crate::debuginfo::dwarf::Variable;

impl Image {
    /// As if its sections stood one after another in a file of their own. Nothing if there is no such data.
    pub(super) fn zeroed_data(&self, variables: &[Variable]) -> Option<Inventory> {
        let file = format::parse(&self.bytes).ok()?;
        let with_symbols = format::parse(self.debug_file.as_ref().unwrap_or(&self.bytes)).ok()?;
        let mut found = Found::default();
        let mut start: u64 = 0;
        for section in file.sections().filter(|section| layout::is_loaded(section) && section.kind().is_bss()) {
            let end = start.checked_add(section.size())?;
            let name = String::from_utf8_lossy(section.name_bytes().unwrap_or_default()).into_owned();
            found.sections.push(Section { name, kind: ByteKind::Data, range: start..end });
            // A thread's variables have no addresses of their own, so their section overlaps the next.
            if section.kind() != SectionKind::UninitializedTls {
                for symbol in with_symbols.symbols().filter(|symbol| symbol.kind() == SymbolKind::Data) {
                    let offset = symbol.address().wrapping_sub(section.address());
                    if offset < section.size() && symbol.size() > 0 {
                        let range = start + offset..symbol.size().saturating_add(start + offset);
                        let variable = Variable::at(variables, symbol.address());
                        found.owners.push(Owner::data(&name_of(&symbol, &with_symbols), range, variable));
                    }
                }
            }
            start = end;
        }
        (start > 0).then(|| Inventory::new(found, start))
    }
}
