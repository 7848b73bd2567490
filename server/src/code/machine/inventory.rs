//! The functions and the data of a linked native file, and the addresses that its code makes.

use rayon::prelude::*;

use super::addresses::{MadeAddress, references_in};
use super::decoded::decode;
use super::image::{FunctionSymbol, Image};
use crate::code::BinaryFile;
use crate::code::inventory::{Found, NOT_LINKED, Owner, Pointer};
use crate::debuginfo::demangle;
use crate::debuginfo::dwarf::{DebugInfo, Depth, Variable};

pub fn find(file: &BinaryFile) -> Result<Found, String> {
    // A stripped file still has its sections, and is what users ship.
    let mut image = Image::read_sections(&file.bytes, file.debug_file.as_ref()).map_err(|error| error.to_string())?;
    if !image.is_linked {
        return Err(NOT_LINKED.to_owned());
    }
    _ = image.find_functions();
    let sections = image.debug_sections();
    let debug = DebugInfo::read_to(Depth::Declarations, |name| sections.get(name));
    let variables = Variable::read_all(|name| sections.get(name));
    image.find_extents(&debug);

    let mut found = image.inventory_of_data(&variables);
    found.owners.par_extend(image.functions.par_iter().filter_map(|function| {
        let start = image.file_offset_of(function.address)? as u64;
        let range = start..start.saturating_add(function.size);
        Some(Owner::function(demangle(&function.symbols[0]), range, debug.subprogram_at(function.address)))
    }));
    found.pointers.par_extend(image.functions.par_iter().flat_map_iter(|function| pointers_in(function, &image)));
    Ok(found)
}

fn pointers_in(function: &FunctionSymbol, image: &Image) -> Vec<Pointer> {
    let mut pointers = Vec::new();
    let (Some(place), Ok(insts)) = (image.file_offset_of(function.address), decode(image, function)) else {
        return pointers;
    };
    for MadeAddress { address, .. } in references_in(image, function, &insts) {
        pointers
            .extend(image.file_offset_of(address).map(|target| Pointer { place: place as u64, target: target as u64 }));
    }
    pointers
}
