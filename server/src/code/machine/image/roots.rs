//! The ways into a file's code that no instruction shows: its entry point, its exports, and pointers in its data.

use object::{ExportTarget, Object};

use super::{File, Image, extents, format};

impl Image {
    pub fn entry_point(&self) -> Option<u64> {
        let file = format::parse(&self.bytes).ok().filter(|_| self.is_linked)?;
        // Mach-O counts it from its header.
        let origin = if let File::MachO64(macho) = &file { extents::header_address(macho)? } else { 0 };
        Some(self.arch.code_address(origin.wrapping_add(file.entry())))
    }

    /// The addresses that a linked file offers to others.
    pub fn exports(&self) -> Vec<u64> {
        let mut addresses = Vec::new();
        let Some(file) = format::parse(&self.bytes).ok().filter(|_| self.is_linked) else { return addresses };
        for export in file.exports().into_iter().flatten().map_while(Result::ok) {
            if let ExportTarget::Address { address } = export.target() {
                addresses.push(self.arch.code_address(address));
            }
        }
        addresses
    }

    /// Gives where each word of data leads if it is a pointer to code.
    pub fn visit_stored_pointers(&self, mut visit: impl FnMut(u64)) {
        for extent in self.data_extents() {
            self.visit_pointers(&extent, |_, pointer| {
                if let Some(address) = self.code_pointer(pointer) {
                    visit(address);
                }
            });
        }
    }

    /// Where a number leads if it is a pointer to code. One to Thumb code is odd.
    pub fn code_pointer(&self, number: u64) -> Option<u64> {
        let address = self.arch.code_address(number);
        let is_thumb_data = self.arch == super::Arch::Thumb && number & 1 == 0 && self.function_at(address).is_some();
        (number != 0 && !is_thumb_data).then_some(address)
    }
}
