//! Turns a file's bytes into functions with their bodies. The file is a module, an object, or an archive of objects.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexSet;

use super::inventory::{Found, Inventory, NOT_LINKED};
use super::machine::MachineReader;
use super::wasm::WasmReader;
use super::{Body, BodyId, CodeKind, Counts, FunctionName, wasm};
use crate::base::parts::{OpenFile, Parts};
use crate::base::problem::{Location, Problem};
use crate::debuginfo::archive::{self, ArchiveError};
use crate::debuginfo::dwarf::{Origin, Subprogram};

/// A file's content, shared by everything that points into it.
pub type Bytes = Arc<Vec<u8>>;

/// A module, an object, an archive or a linked file.
#[derive(Clone)]
pub struct BinaryFile {
    pub bytes: Bytes,
    /// The file that its symbols and its debug information were split into.
    pub debug_file: Option<Bytes>,
    /// Why the debug file that it names is not used.
    pub warning: Option<String>,
}

/// All that could be read of a file. `B` is a [`Body`] or a [`BodySummary`].
pub struct MeasuredBinary<B> {
    /// In the order of the file.
    pub functions: Vec<BinaryFunction<B>>,
    /// One for each function if [`Symbols::Keep`] asked for them, and otherwise none.
    pub symbols: Vec<BodySymbols>,
    pub info: BinaryInfo,
}

/// What is true of a file as a whole.
#[derive(Default)]
pub struct BinaryInfo {
    pub kind: CodeKind,
    pub problems: Vec<Problem>,
    /// How many modules or objects it holds.
    pub modules: usize,
    /// The tools that the file says made it.
    pub tools: BTreeSet<String>,
    /// The compilers that the debug information names.
    pub producers: IndexSet<String>,
    /// A WebAssembly file has one even if it has no functions.
    pub wasm_program: Option<Arc<wasm::Program>>,
}

pub struct BinaryFunction<B> {
    pub name: FunctionName,
    /// Tells apart the modules or objects of one file.
    pub module: usize,
    /// Among the functions of its module.
    pub index: u32,
    /// Where the debug information says that it was written.
    pub origin: Option<Box<Origin>>,
    pub body: Result<B, BodyError>,
}

/// Why a function has no counts.
pub struct BodyError {
    pub message: Arc<str>,
    /// `None` if the fault lies outside the body, and is reported once for the whole module.
    pub offset: Option<usize>,
}

/// All that a plain report needs of a body. It does not keep the file's bytes in memory.
pub struct BodySummary {
    pub id: BodyId,
    pub counts: Counts,
    pub signature: Option<String>,
}

/// What ties a body to the source function that it was compiled from.
#[derive(Clone, Debug, Default)]
pub struct BodySymbols {
    /// Every symbol that names the body, mangled or not.
    pub symbols: Vec<String>,
    pub debug: Option<Subprogram>,
    /// It is machine code that a shared library would not export, so its callers need no table to reach it.
    pub is_hidden: bool,
}

/// Only the mapping of bodies to source needs [`BodySymbols`], and they are costly to gather.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Symbols {
    Keep,
    Skip,
}

/// A file, or a member of an archive.
pub(super) struct Object {
    pub bytes: Bytes,
    pub member_name: Option<String>,
    /// The file that holds what was split off it.
    pub debug_file: Option<Bytes>,
}

/// Reads WebAssembly objects, or native ones. Those of one file can call each other.
pub(super) trait Reader: Sync {
    /// The first bytes of an object are enough for this.
    fn recognizes(&self, bytes: &[u8]) -> bool;

    fn read(&self, objects: &[Object], symbols: Symbols) -> MeasuredBinary<Body>;

    fn summarize(&self, objects: &[Object]) -> MeasuredBinary<BodySummary>;

    /// Its functions' symbols and declarations, without what is inlined into them. This measures nothing.
    fn declarations(&self, object: &Bytes) -> Vec<BodySymbols>;

    /// The symbols of the functions that an object defines for others to call. This measures nothing.
    fn defined_symbols(&self, bytes: &Bytes) -> Vec<String>;

    /// `None` unless the file is linked.
    fn linked_code(&self, bytes: &Bytes) -> Option<CodeKind>;

    /// What a linked file is made of, or why that cannot be told.
    fn find_contents(&self, file: &BinaryFile) -> Result<Found, String>;
}

const READERS: [&dyn Reader; 2] = [&WasmReader, &MachineReader];

/// Whether a file that starts with these bytes is a module, an object or a linked file.
pub fn is_object(bytes: &[u8]) -> bool {
    reader_of(bytes).is_some()
}

/// Measures every function. What cannot be read becomes a problem, and costs no more than it must.
pub fn read(file: impl Into<BinaryFile>, symbols: Symbols) -> MeasuredBinary<Body> {
    read_objects(file.into(), |reader, objects| reader.read(objects, symbols))
}

/// Like [`read`], but keeps only a summary of each body, which takes a third of the memory.
pub fn summarize(file: impl Into<BinaryFile>) -> MeasuredBinary<BodySummary> {
    read_objects(file.into(), |reader, objects| reader.summarize(objects))
}

/// The symbols of the functions that an object defines for others to call.
pub fn defined_symbols(bytes: &Bytes) -> Vec<String> {
    reader_of(bytes).map(|reader| reader.defined_symbols(bytes)).unwrap_or_default()
}

/// The symbols and declarations of the functions in an object or an archive. This takes a small part of the memory
/// that [`read`] does, since it holds one object at a time, decodes no body and skips all that is inlined.
pub fn declarations(file: Vec<u8>) -> Vec<BodySymbols> {
    let of_object = |bytes: Bytes| reader_of(&bytes).map(|reader| reader.declarations(&bytes)).unwrap_or_default();
    if !archive::is_archive(&file) {
        return of_object(Arc::new(file));
    }
    let mut declarations = Vec::new();
    for member in archive::read(&file, is_object).map(|archive| archive.objects).unwrap_or_default() {
        declarations.extend(of_object(Arc::new(member.bytes.to_vec())));
    }
    declarations
}

/// The kind of code in a linked file. `None` for any other, such as an object.
pub fn linked_code(bytes: &Bytes) -> Option<CodeKind> {
    reader_of(bytes)?.linked_code(bytes)
}

/// Accounts for every byte of a linked file.
pub fn inventory(file: &BinaryFile) -> Result<Inventory, String> {
    if archive::is_archive(&file.bytes) {
        return Err(NOT_LINKED.to_owned());
    }
    let found = reader_of(&file.bytes).unwrap_or(&WasmReader).find_contents(file)?;
    Ok(Inventory::new(found, file.bytes.len() as u64))
}

/// The same for a file that is not in memory. Nothing unless it is a plain WebAssembly module without a fault.
pub fn inventory_on_disk(file: &OpenFile) -> Option<Inventory> {
    Some(Inventory::new(wasm::inventory::find_on_disk(file)?, file.length()))
}

fn reader_of(bytes: &[u8]) -> Option<&'static dyn Reader> {
    READERS.into_iter().find(|reader| reader.recognizes(bytes))
}

fn read_objects<B>(
    file: BinaryFile,
    read: impl FnOnce(&dyn Reader, &[Object]) -> MeasuredBinary<B>,
) -> MeasuredBinary<B> {
    let BinaryFile { bytes, debug_file, warning } = file;
    let mut objects = Vec::new();
    let mut archive_errors = Vec::new();
    if archive::is_archive(&bytes) {
        match archive::read(&bytes, is_object) {
            Ok(archive) => {
                for member in archive.objects {
                    let bytes = Arc::new(member.bytes.to_vec());
                    objects.push(Object { bytes, member_name: Some(member.name), debug_file: None });
                }
                archive_errors = archive.errors;
            }
            Err(error) => archive_errors.push(error),
        }
    } else {
        objects.push(Object { bytes, member_name: None, debug_file });
    }

    // For content of no known kind, WebAssembly's reader says what it expected.
    let reader = objects.first().and_then(|object| reader_of(&object.bytes)).unwrap_or(&WasmReader);
    for other in objects.extract_if(.., |object| object.member_name.is_some() && !reader.recognizes(&object.bytes)) {
        archive_errors.push(ArchiveError::Mixed(other.member_name.unwrap_or_default()));
    }
    let mut binary = read(reader, &objects);
    binary.info.problems.extend(archive_errors.iter().map(|error| Problem::error(Location::File, error.to_string())));
    binary.info.problems.extend(warning.map(|message| Problem::warning(Location::File, message)));
    binary
}

impl From<&Bytes> for BinaryFile {
    fn from(bytes: &Bytes) -> Self {
        Self { bytes: Arc::clone(bytes), debug_file: None, warning: None }
    }
}

impl Object {
    /// The offsets in a member's problems count from the start of the member, so each must name it.
    pub fn name_in(&self, problems: &mut [Problem]) {
        if let Some(name) = &self.member_name {
            for problem in problems {
                problem.message.push_str(&format!(" (in the member `{name}`)"));
            }
        }
    }
}

impl<B> BinaryFunction<B> {
    pub(super) fn map_body<C>(self, change: impl FnOnce(B) -> C) -> BinaryFunction<C> {
        let Self { name, module, index, origin, body } = self;
        BinaryFunction { name, module, index, origin, body: body.map(change) }
    }

    /// The error in the function's own body, if there is one.
    pub(super) fn problem(&self) -> Option<Problem> {
        let error = self.body.as_ref().err()?;
        let problem = Problem::error(Location::Byte(error.offset?), error.message.to_string());
        Some(Problem { function: Some(Arc::clone(self.name.shared())), ..problem })
    }
}
