//! The functions and the data of a linked native file, and the addresses that its code makes.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::addresses::{MadeAddress, references_in};
use super::decoded::decode;
use super::image::{DebugSections, FunctionSymbol, Image};
use super::reader::FUNCTIONS_PER_JOB;
use crate::code::BinaryFile;
use crate::code::inventory::{Found, NOT_LINKED, Owner, Pointer};
use crate::debuginfo::demangle;
use crate::debuginfo::dwarf::{DebugInfo, Depth};

pub fn find(file: &BinaryFile) -> Result<Found, String> {
    // A stripped file still has its sections, and is what users ship.
    let mut image = Image::read_sections(&file.bytes, file.debug_file.as_ref()).map_err(|error| error.to_string())?;
    if !image.is_linked {
        return Err(NOT_LINKED.to_owned());
    }
    let sections = DebugSections::of(file.debug_file.as_ref().unwrap_or(&file.bytes), image.arch);
    // Much of reading DWARF needs one core, so the others decode meanwhile.
    let (debug, mut pointers) = rayon::join(
        || DebugInfo::read_to(Depth::DeclarationsAndVariables, |name| sections.get(name)),
        || {
            _ = image.find_functions();
            pointers_in_functions(&image, |function| function.size > 0)
        },
    );
    let without_size = image.functions.iter().filter(|function| function.size == 0);
    let without_size: FxHashSet<u64> = without_size.map(|function| function.address).collect();
    image.find_extents(&debug);
    pointers.extend(pointers_in_functions(&image, |function| without_size.contains(&function.address)));

    let (mut found, functions) =
        rayon::join(|| image.inventory_of_data(&debug.variables), || function_owners(&image, &debug));
    found.owners.extend(functions);
    found.pointers.extend(pointers);
    Ok(found)
}

fn pointers_in_functions(image: &Image, is_wanted: impl Fn(&FunctionSymbol) -> bool + Sync) -> Vec<Pointer> {
    let functions = image.functions.par_iter().with_max_len(FUNCTIONS_PER_JOB).filter(|function| is_wanted(function));
    functions.flat_map_iter(|function| pointers_in(function, image)).collect()
}

fn function_owners(image: &Image, debug: &DebugInfo) -> Vec<Owner> {
    let owners = image.functions.par_iter().filter_map(|function| {
        let start = image.file_offset_of(function.address)? as u64;
        let range = start..start.saturating_add(function.size);
        Some(Owner::function(demangle(&function.symbols[0]), range, debug.subprogram_at(function.address)))
    });
    owners.collect()
}

fn pointers_in(function: &FunctionSymbol, image: &Image) -> Vec<Pointer> {
    let mut pointers = Vec::new();
    let (Some(place), Ok(insts)) = (image.file_offset_of(function.address), decode(image, function)) else {
        return pointers;
    };
    for MadeAddress { address, .. } in references_in(image, function, &insts) {
        if let Some(target) = image.file_offset_of(address) {
            pointers.push(Pointer { place: place as u64, target: target as u64 });
        }
    }
    pointers
}
