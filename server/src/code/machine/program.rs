//! Measured machine code, and the program that gives each body its callees and its source.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;

use super::callees::{self, Callee};
use super::decoded::Decoded;
use super::details::{self, Analysis};
use super::image::{FunctionSymbol, Image};
use super::opcodes;
use crate::base::panics::contain;
use crate::code::body::CallSites;
use crate::code::details::{Details, FullDetails, Member, Relations};
use crate::code::findings::Survey;
use crate::code::wasm::ssa::Unavailable;
use crate::code::{BodyId, Code, CodeKind, Counts, Kinds, Listing};
use crate::debuginfo::demangle;
use crate::debuginfo::dwarf::{DebugInfo, LineTable, Receiver, SourceMap, Subprogram};

/// A linked file, an object, or the objects of one archive or build.
pub struct Program {
    pub(super) objects: Arc<[ProgramObject]>,
    /// Made when details are first asked for, and so never for a lens or a plain report.
    analysis: OnceLock<Analysis>,
    /// One for each object, likewise.
    line_tables: Vec<OnceLock<LineTable>>,
}

pub(super) struct ProgramObject {
    pub image: Image,
    pub debug: DebugInfo,
}

/// A body that decodes, at its place in a program. It keeps no instructions, since decoding again is cheap.
#[derive(Clone)]
pub struct ProgramBody {
    pub(in crate::code) program: Arc<Program>,
    /// The position of its object in the program.
    pub(super) object: usize,
    /// Its position among the functions of that object.
    pub(super) function: usize,
    pub(super) id: BodyId,
    pub(super) counts: Counts,
    pub(super) is_standalone: bool,
}

impl Program {
    pub(super) fn new(objects: Vec<ProgramObject>) -> Self {
        Self::of_shared(objects.into())
    }

    /// The same code, of which nothing has been worked out yet.
    pub(in crate::code) fn unanalysed(&self) -> Self {
        Self::of_shared(Arc::clone(&self.objects))
    }

    fn of_shared(objects: Arc<[ProgramObject]>) -> Self {
        let line_tables = objects.iter().map(|_| OnceLock::new()).collect();
        Self { objects, analysis: OnceLock::new(), line_tables }
    }

    /// Of the object at a position.
    pub(super) fn lines(&self, object: usize) -> &LineTable {
        self.line_tables[object].get_or_init(|| self.objects[object].read_lines())
    }

    pub(super) fn analysis(&self) -> &Analysis {
        self.analysis.get_or_init(|| Analysis::new(self))
    }
}

impl ProgramObject {
    pub fn read_lines(&self) -> LineTable {
        let sections = self.image.debug_sections();
        LineTable::read(|name| sections.get(name))
    }
}

impl ProgramBody {
    /// Whether a compiler has split it off a function, as code that seldom runs.
    pub fn is_cold_part(&self) -> bool {
        self.symbol().whole().is_some()
    }

    pub(super) fn image(&self) -> &Image {
        &self.program.objects[self.object].image
    }

    pub(super) fn symbol(&self) -> &FunctionSymbol {
        &self.image().functions[self.function]
    }

    pub(super) fn decode(&self) -> Decoded {
        Decoded::new(self.image(), self.symbol()).expect("it was decoded when it was measured")
    }

    pub(super) fn subprogram(&self) -> Option<&Subprogram> {
        self.program.objects[self.object].debug.subprogram_at(self.symbol().address)
    }

    /// Nothing for an indirect call.
    pub(super) fn name_of(&self, callee: Callee) -> Option<String> {
        match callee {
            Callee::Function(position) => Some(demangle(&self.image().functions[position].symbols[0])),
            Callee::Import(symbol) => Some(demangle(symbol)),
            Callee::Address(address) => Some(self.image().describe(address).unwrap_or_else(|| format!("{address:#x}"))),
            Callee::Unknown => None,
        }
    }
}

impl Code for ProgramBody {
    fn id(&self) -> BodyId {
        self.id
    }

    fn kind(&self) -> CodeKind {
        self.image().arch.kind()
    }

    fn counts(&self) -> Counts {
        self.counts
    }

    fn bytes(&self) -> &[u8] {
        self.image().file_bytes_of(self.symbol())
    }

    fn signature(&self) -> Option<String> {
        None
    }

    fn opcodes(&self) -> Kinds {
        opcodes::of(self)
    }

    fn callees(&self) -> Vec<CallSites> {
        let mut counts: IndexMap<String, u32> = IndexMap::new();
        for callee in callees::of_calls(self.image(), &self.decode()) {
            if let Some(name) = self.name_of(callee) {
                *counts.entry(name).or_default() += 1;
            }
        }
        counts.into_iter().map(|(callee, count)| CallSites { callee, count }).collect()
    }

    fn listing(&self) -> Result<Listing, Unavailable> {
        Ok(contain(|| details::annotated_listing(self))?)
    }

    fn source_map(&self) -> Option<SourceMap<'_>> {
        Some(SourceMap::new(self.subprogram()?, self.program.lines(self.object)))
    }

    fn member(&self) -> Member<'_> {
        let node = self.program.analysis().node_of(self.object, self.function);
        Member { program: &*self.program, node, is_standalone: self.is_standalone }
    }

    fn details(&self) -> Result<Details, Unavailable> {
        Ok(Details::Machine(Arc::new(contain(|| details::Details::of(self))?)))
    }

    fn full_details(&self) -> Result<FullDetails, Unavailable> {
        let own = Arc::new(contain(|| details::Details::of(self))?);
        Ok(FullDetails::Machine(Box::new(details::FullDetails { own, relations: Relations::of(self.member()) })))
    }

    fn survey(&self, node: usize) -> Option<Survey> {
        self.member().program.call_graph().nodes[node].body.as_ref()?;
        let (object, function) = self.program.analysis().object_and_function(node);
        Some(details::survey(&Self { object, function, ..self.clone() }))
    }

    fn prepare_call_graph(&self) {
        self.program.prepare_call_graph();
    }

    /// Only the statistics on SSA ask where `self` is.
    fn set_receiver(&mut self, _: Receiver) {}

    fn set_standalone(&mut self) {
        self.is_standalone = true;
    }
}
