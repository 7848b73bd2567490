//! Measures every function of native objects, executables and shared libraries.

use std::sync::Arc;

use rayon::prelude::*;

use super::declarations;
use super::decoded::{DecodeError, Decoded};
use super::image::{self, Binding, FunctionSymbol, Image};
use super::program::{Program, ProgramBody, ProgramObject};
use super::tables;
use crate::base::panics::contain;
use crate::base::problem::{Location, Problem};
use crate::code::binary::{BodyError, Object, Reader};
use crate::code::inventory::Found;
use crate::code::{
    BinaryFile, BinaryFunction, BinaryInfo, Body, BodyId, BodySummary, BodySymbols, Bytes, CodeKind, Counts,
    MeasuredBinary, Symbols,
};
use crate::debuginfo::demangle;
use crate::debuginfo::dwarf::{DebugInfo, Depth, Subprogram};

/// Large functions often stand together. Small jobs share them out.
pub(super) const FUNCTIONS_PER_JOB: usize = 64;

pub struct MachineReader;

struct MeasuredObject {
    object: Option<ProgramObject>,
    functions: Vec<BinaryFunction<Counts>>,
    problems: Vec<Problem>,
}

impl Reader for MachineReader {
    fn recognizes(&self, bytes: &[u8]) -> bool {
        image::is_object(bytes)
    }

    fn read(&self, objects: &[Object], symbols: Symbols) -> MeasuredBinary<Body> {
        let (MeasuredBinary { functions, info, .. }, mut objects) = measure_all(objects, Depth::Everything);
        objects.par_iter_mut().for_each(declarations::complete);
        let mut kept = Vec::new();
        if symbols == Symbols::Keep {
            kept.extend(objects.iter().flat_map(symbols_of));
        }
        let program = Arc::new(Program::new(objects));
        let functions = functions.into_iter().map(|measured| {
            let (object, function) = (measured.module, measured.index as usize);
            measured.map_body(|counts| {
                let (program, id) = (Arc::clone(&program), BodyId::unique());
                Body::Machine(ProgramBody { program, object, function, id, counts, is_standalone: false })
            })
        });
        MeasuredBinary { functions: functions.collect(), symbols: kept, info }
    }

    fn summarize(&self, objects: &[Object]) -> MeasuredBinary<BodySummary> {
        let (MeasuredBinary { functions, info, .. }, _) = measure_all(objects, Depth::Declarations);
        let summary = |counts| BodySummary { id: BodyId::unique(), counts, signature: None };
        let functions = functions.into_iter().map(|function| function.map_body(summary)).collect();
        MeasuredBinary { functions, symbols: Vec::new(), info }
    }

    fn find_contents(&self, file: &BinaryFile) -> Result<Found, String> {
        super::inventory::find(file)
    }

    fn linked_code(&self, bytes: &Bytes) -> Option<CodeKind> {
        Image::read_sections(bytes, None).ok().filter(|image| image.is_linked).map(|image| image.arch.kind())
    }

    fn declarations(&self, object: &Bytes) -> Vec<BodySymbols> {
        let Ok(image) = Image::read(object, None) else { return Vec::new() };
        let sections = image.debug_sections();
        let debug = DebugInfo::read_to(Depth::Declarations, |name| sections.get(name));
        drop(sections);
        let mut object = ProgramObject { image, debug };
        declarations::complete(&mut object);
        symbols_of(&object)
    }

    fn defined_symbols(&self, bytes: &Bytes) -> Vec<String> {
        let functions = Image::read(bytes, None).map(|image| image.functions).unwrap_or_default();
        let visible = functions.into_iter().filter(|function| function.binding != Binding::Local);
        visible.flat_map(|function| function.symbols).collect()
    }
}

fn symbols_of(ProgramObject { image, debug }: &ProgramObject) -> Vec<BodySymbols> {
    let symbols = image.functions.iter().map(|function| BodySymbols {
        symbols: function.symbols.clone(),
        debug: debug.subprogram_at(function.address).cloned(),
        is_hidden: function.is_hidden,
    });
    symbols.collect()
}

fn measure_all(objects: &[Object], depth: Depth) -> (MeasuredBinary<Counts>, Vec<ProgramObject>) {
    let measured: Vec<MeasuredObject> = objects.par_iter().map(|object| measure_object(object, depth)).collect();
    let mut binary = MeasuredBinary { functions: Vec::new(), symbols: Vec::new(), info: BinaryInfo::default() };
    let mut kept: Vec<ProgramObject> = Vec::new();
    for (member, MeasuredObject { object, mut functions, mut problems }) in objects.iter().zip(measured) {
        if let Some(object) = object {
            let kind = object.image.arch.kind();
            if kept.is_empty() || kind == binary.info.kind {
                binary.info.kind = kind;
                binary.info.producers.extend(object.debug.producers.iter().cloned());
                functions.iter_mut().for_each(|function| function.module = kept.len());
                binary.functions.append(&mut functions);
                kept.push(object);
            } else {
                let message =
                    format!("it is {} code, and the objects before it are {}", kind.key(), binary.info.kind.key());
                problems = vec![Problem::error(Location::File, message)];
            }
        }
        member.name_in(&mut problems);
        binary.info.problems.append(&mut problems);
    }
    binary.info.modules = kept.len();
    (binary, kept)
}

fn measure_object(object: &Object, depth: Depth) -> MeasuredObject {
    let mut image = match Image::read(&object.bytes, object.debug_file.as_ref()) {
        Ok(image) => image,
        Err(error) => {
            let problems = vec![Problem::error(Location::File, error.to_string())];
            return MeasuredObject { object: None, functions: Vec::new(), problems };
        }
    };
    let sections = image.debug_sections();
    let debug = DebugInfo::read_to(depth, |name| sections.get(name));
    let damage = sections.error.or_else(|| debug.errors.first().map(ToString::to_string));
    image.find_extents(&debug);
    tables::find_starts(&mut image);

    let jobs = image.functions.par_iter().with_max_len(FUNCTIONS_PER_JOB).enumerate();
    let measured = jobs.map(|(index, function)| BinaryFunction {
        name: demangle(&function.symbols[0]).into(),
        module: 0,
        index: index as u32,
        origin: debug.subprogram_at(function.address).and_then(Subprogram::origin),
        body: measure(&image, function),
    });
    let functions: Vec<_> = measured.collect();
    let mut problems: Vec<Problem> = functions.iter().filter_map(BinaryFunction::problem).collect();
    problems.extend(damage.map(|message| Problem::warning(Location::File, message)));
    if image.is_stripped {
        let message = "it is stripped, so only the functions that it exports are measured; name the file as it was before `strip` to get all";
        problems.push(Problem::warning(Location::File, message.to_owned()));
    }
    MeasuredObject { object: Some(ProgramObject { image, debug }), functions, problems }
}

fn measure(image: &Image, function: &FunctionSymbol) -> Result<Counts, BodyError> {
    let error_at = |offset: u32, message: String| {
        let start = image.file_offset_of(function.address).unwrap_or(0);
        BodyError { message: message.into(), offset: Some(start + offset as usize) }
    };
    match contain(|| Decoded::new(image, function).map(|decoded| decoded.counts(function))) {
        Ok(Ok(counts)) => Ok(counts),
        Ok(Err(error @ DecodeError::Undecodable { offset })) => Err(error_at(offset, error.to_string())),
        Ok(Err(error)) => Err(error_at(0, error.to_string())),
        Err(panic) => Err(error_at(0, panic.to_string())),
    }
}
