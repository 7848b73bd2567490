//! Measured WebAssembly bodies, and the program that gives each its callers and callees.

use std::sync::{Arc, OnceLock};

use super::count::{self, Summary};
use super::details::{self, ProgramAnalysis, Subject, Unit};
use super::ssa::Unavailable;
use super::{Module, ValidBody};
use crate::code::body::CallSites;
use crate::code::details::{Details, FullDetails, Member};
use crate::code::findings::Survey;
use crate::code::{Body, BodyId, BodySummary, Code, CodeKind, Counts, FunctionName, Kinds, Listing};
use crate::debuginfo::dwarf::{Receiver, SourceMap};

/// A valid body with its counts. The versions of an edited module share those that the edit left alone.
pub struct MeasuredBody {
    id: BodyId,
    counts: Counts,
    valid: ValidBody,
}

/// One version of a module, or the objects of one build.
pub struct Program {
    modules: Vec<ModuleBodies>,
    /// Made when details are first asked for, and so never for a keystroke or a lens.
    analysis: OnceLock<ProgramAnalysis>,
}

/// A module with its current bodies. Those of a text are not the ones that `module` has.
#[derive(Clone)]
pub struct ModuleBodies {
    pub module: Arc<Module>,
    pub bodies: BodyList,
}

/// One entry for each defined function, which is `None` if the function is broken.
///
/// Clones share the entries in chunks, so that replacing one body copies one chunk.
#[derive(Clone)]
pub struct BodyList(Vec<Arc<[Option<Arc<MeasuredBody>>]>>);

const BODIES_PER_CHUNK: usize = 64;

/// A measured body at its place in a program.
#[derive(Clone)]
pub struct ProgramBody {
    measured: Arc<MeasuredBody>,
    pub program: Arc<Program>,
    /// The position of its module in the program.
    module: usize,
    /// In its module's function index space.
    pub index: u32,
    receiver: Option<Receiver>,
    is_standalone: bool,
}

impl MeasuredBody {
    pub fn count(valid: ValidBody) -> Result<Self, count::TooLarge> {
        let counts = count::count(&valid)?;
        Ok(Self::new(valid, counts))
    }

    pub(super) fn new(valid: ValidBody, counts: Counts) -> Self {
        #[cfg(test)]
        super::tripwire::trip_on(&valid);
        Self { id: BodyId::unique(), counts, valid }
    }

    pub(super) fn valid(&self) -> &ValidBody {
        &self.valid
    }

    pub(super) fn summary(&self) -> BodySummary {
        BodySummary { id: self.id, counts: self.counts, signature: Some(self.valid.signature()) }
    }
}

impl Program {
    pub fn new(modules: Vec<ModuleBodies>) -> Arc<Self> {
        Arc::new(Self { modules, analysis: OnceLock::new() })
    }

    /// The same code, of which nothing has been worked out yet.
    pub(in crate::code) fn unanalysed(&self) -> Self {
        Self { modules: self.modules.clone(), analysis: OnceLock::new() }
    }

    pub fn analysis(&self) -> &ProgramAnalysis {
        self.analysis.get_or_init(|| ProgramAnalysis::new(self.modules.iter().map(ModuleBodies::to_unit).collect()))
    }

    pub(super) fn modules(&self) -> &[ModuleBodies] {
        &self.modules
    }

    /// `measured` is what the program has for the function at `index` of its `module`th module.
    pub fn body(self: &Arc<Self>, module: usize, index: u32, measured: Arc<MeasuredBody>) -> Body {
        let program = Arc::clone(self);
        Body::Wasm(ProgramBody { measured, program, module, index, receiver: None, is_standalone: false })
    }

    /// Every body, in the order of the modules and their functions.
    pub fn bodies(self: &Arc<Self>) -> Vec<Body> {
        let mut all = Vec::new();
        for (position, ModuleBodies { module, bodies }) in self.modules.iter().enumerate() {
            for (function, measured) in module.functions.iter().zip(bodies.iter()) {
                if let Some(measured) = measured {
                    all.push(self.body(position, function.index, Arc::clone(measured)));
                }
            }
        }
        all
    }
}

impl ModuleBodies {
    fn to_unit(&self) -> Unit {
        let bodies = self.bodies.iter().map(|body| body.map(|body| body.valid.clone()));
        Unit { module: Arc::clone(&self.module), bodies: bodies.collect() }
    }
}

impl BodyList {
    pub fn set(&mut self, position: usize, body: Option<Arc<MeasuredBody>>) {
        let chunk = Arc::make_mut(&mut self.0[position / BODIES_PER_CHUNK]);
        chunk[position % BODIES_PER_CHUNK] = body;
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Option<&Arc<MeasuredBody>>> {
        self.0.iter().flat_map(|chunk| chunk.iter()).map(Option::as_ref)
    }
}

impl FromIterator<Option<Arc<MeasuredBody>>> for BodyList {
    fn from_iter<I: IntoIterator<Item = Option<Arc<MeasuredBody>>>>(bodies: I) -> Self {
        Self(Vec::from_iter(bodies).chunks(BODIES_PER_CHUNK).map(Arc::from).collect())
    }
}

impl ProgramBody {
    pub fn valid(&self) -> &ValidBody {
        &self.measured.valid
    }

    pub fn parameter_count(&self) -> usize {
        self.valid().func_type().params().len()
    }

    /// As its module names it.
    pub fn name(&self) -> FunctionName {
        self.module().names.function(self.index).into()
    }

    /// The body in the analysis of its program, which the first call makes.
    pub fn subject(&self) -> Subject<'_> {
        let subject = self.program.analysis().subject(self.module, self.index).expect("a program has its bodies");
        subject.with_receiver(self.receiver).with_standalone(self.is_standalone)
    }

    /// The offset of each operator from the start of the body.
    pub fn operator_offsets(&self) -> Vec<u32> {
        let body = self.valid().reader();
        let operators = body.get_operators_reader().expect("the body was validated");
        let offsets = operators.into_iter_with_offsets().map_while(Result::ok);
        offsets.map(|(_, offset)| (offset - body.range().start) as u32).collect()
    }

    /// The offsets of the insts that only step and test a loop, ascending.
    pub fn loop_control_offsets(&self) -> Result<Vec<u32>, Unavailable> {
        details::loop_control_offsets(self.valid())
    }

    fn module(&self) -> &Module {
        &self.program.modules[self.module].module
    }
}

impl Code for ProgramBody {
    fn id(&self) -> BodyId {
        self.measured.id
    }

    fn kind(&self) -> CodeKind {
        CodeKind::Wasm
    }

    fn counts(&self) -> Counts {
        self.measured.counts
    }

    fn bytes(&self) -> &[u8] {
        self.valid().reader().as_bytes()
    }

    fn signature(&self) -> Option<String> {
        Some(self.valid().signature())
    }

    fn opcodes(&self) -> Kinds {
        count::kinds(self.valid())
    }

    fn callees(&self) -> Vec<CallSites> {
        let names = &self.module().names;
        let callees = Summary::of(self.valid()).callees.into_iter();
        callees.map(|(index, count)| CallSites { callee: names.function(index), count }).collect()
    }

    fn listing(&self) -> Result<Listing, Unavailable> {
        details::listing(self.subject())
    }

    fn source_map(&self) -> Option<SourceMap<'_>> {
        self.subject().source_map()
    }

    fn member(&self) -> Member<'_> {
        self.subject().member()
    }

    fn details(&self) -> Result<Details, Unavailable> {
        self.subject().details().map(Details::Wasm)
    }

    fn full_details(&self) -> Result<FullDetails, Unavailable> {
        details::FullDetails::of(self.subject()).map(|full| FullDetails::Wasm(Box::new(full)))
    }

    fn survey(&self, node: usize) -> Option<Survey> {
        self.program.analysis().with_body(node).map(details::survey)
    }

    fn prepare_call_graph(&self) {
        self.program.analysis().prepare();
    }

    fn set_receiver(&mut self, receiver: Receiver) {
        self.receiver = Some(receiver);
    }

    fn set_standalone(&mut self) {
        self.is_standalone = true;
    }
}
