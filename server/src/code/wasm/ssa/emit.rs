//! Writes the lowered body, and keeps what is needed to read waffle's result back.

use std::ops::Range;

use rustc_hash::FxHashMap;
use waffle::entity::EntityRef;
use waffle::wasm_encoder::{self, BlockType, Encode, InstructionSink};
use waffle::{Func, FuncDecl, FunctionBody, Module, Signature, SignatureData, SourceLoc, Type};
use wasmparser::Operator;

use super::{MAX_BLOCKS, MAX_WORK, Unavailable};

/// What an instruction of the lowered body stands for.
pub enum Origin<'a> {
    /// With its place in the original body.
    Operator(Operator<'a>, Range<u32>),
    /// Yields an exception's payload, and the condition of the branch to its handler.
    Unwind { on_entry: bool },
    /// The null that a reference local starts with.
    Null,
}

pub struct Lowered<'a> {
    /// Holds only signatures, stubs and the debug map, whose locations index `origins`.
    pub module: Module<'static>,
    pub signature: Signature,
    pub code: Vec<u8>,
    pub origins: Vec<Origin<'a>>,
    /// waffle's blocks in program order, without those that only continue a block after an unwind edge.
    /// Each has the offset of the branch that ends it, if one does.
    pub block_order: Vec<(waffle::Block, Option<u32>)>,
    /// waffle numbers blocks as it meets their constructs, and gives no other way to tell them apart.
    pub blocks: usize,
    pub operators: usize,
}

impl Lowered<'_> {
    pub fn parse(&self) -> Result<FunctionBody, Unavailable> {
        let code = waffle::wasmparser::FunctionBody::new(waffle::wasmparser::BinaryReader::new(&self.code, 0));
        let mut declaration = FuncDecl::Lazy(self.signature, String::new(), code);
        declaration.parse(&self.module).map_err(|error| Unavailable::Failed(error.to_string()))?;
        let FuncDecl::Body(_, _, body) = declaration else { unreachable!("parsing leaves a body") };
        Ok(body)
    }
}

pub struct Emitter<'a> {
    lowered: Lowered<'a>,
    /// A signature and the stub of that signature have the same index.
    signatures: FxHashMap<SignatureData, u32>,
    /// For each open construct, the blocks that its `else` and `end` begin.
    open: Vec<(Option<waffle::Block>, waffle::Block)>,
    edges: usize,
    locals: usize,
}

impl<'a> Emitter<'a> {
    /// `size` is the original body's, as a hint for allocation.
    pub fn new(signature: &SignatureData, locals: &[Type], size: usize) -> Self {
        let mut lowered = Lowered {
            module: Module::empty(),
            signature: Signature::new(0),
            code: Vec::with_capacity(size + size / 8 + 16),
            origins: Vec::with_capacity(size / 4),
            block_order: Vec::with_capacity(size / 16 + 2),
            blocks: 0,
            operators: 0,
        };
        lowered.module.debug_map.tuples.reserve(size / 4);
        let mut emitter = Self {
            lowered,
            signatures: FxHashMap::default(),
            open: Vec::new(),
            edges: 0,
            locals: signature.params.len() + locals.len(),
        };
        emitter.intern(signature);
        locals.len().encode(&mut emitter.lowered.code);
        for &ty in locals {
            1u32.encode(&mut emitter.lowered.code);
            wasm_encoder::ValType::from(ty).encode(&mut emitter.lowered.code);
        }
        let [entry, exit] = emitter.new_blocks();
        emitter.begin([entry]);
        emitter.open.push((None, exit));
        emitter
    }

    pub fn finish(self) -> Lowered<'a> {
        self.lowered
    }

    pub fn check_limits(&self) -> Result<(), Unavailable> {
        if self.lowered.blocks > MAX_BLOCKS {
            Err(Unavailable::TooManyBlocks)
        } else if (self.edges + 1) * self.locals + self.lowered.operators > MAX_WORK {
            Err(Unavailable::TooMuchWork)
        } else {
            Ok(())
        }
    }

    /// The label of the innermost open construct. Unlike a depth, it holds as others open.
    pub fn label(&self) -> usize {
        self.open.len() - 1
    }

    /// For operators that make neither an instruction nor a block.
    pub fn plain(&mut self) -> InstructionSink<'_> {
        self.lowered.operators += 1;
        InstructionSink::new(&mut self.lowered.code)
    }

    /// An operator that waffle handles, copied as it is encoded.
    pub fn native(&mut self, origin: Origin<'a>, encoded: &[u8]) {
        self.mark(origin);
        self.lowered.operators += 1;
        self.lowered.code.extend_from_slice(encoded);
    }

    pub fn stub(&mut self, origin: Origin<'a>, signature: &SignatureData) {
        let stub = self.intern(signature);
        self.mark(origin);
        self.plain().call(stub);
    }

    pub fn open_block(&mut self, signature: &SignatureData) {
        let ty = self.block_type(signature);
        self.plain().block(ty);
        let [out] = self.new_blocks();
        self.open.push((None, out));
    }

    pub fn open_loop(&mut self, signature: &SignatureData) {
        let ty = self.block_type(signature);
        self.plain().loop_(ty);
        let [header, out] = self.new_blocks();
        self.begin([header]);
        self.open.push((None, out));
    }

    pub fn open_if(&mut self, signature: &SignatureData) {
        let ty = self.block_type(signature);
        self.plain().if_(ty);
        let [then, otherwise, out] = self.new_blocks();
        self.begin([then]);
        self.open.push((Some(otherwise), out));
    }

    pub fn start_else(&mut self) {
        self.plain().else_();
        let otherwise = self.open.last_mut().and_then(|(otherwise, _)| otherwise.take());
        self.begin(otherwise);
    }

    pub fn end(&mut self) {
        self.plain().end();
        let (otherwise, out) = self.open.pop().expect("constructs are balanced");
        self.begin(otherwise.into_iter().chain([out]));
    }

    pub fn br(&mut self, label: usize) {
        let depth = self.edge_to(label);
        self.plain().br(depth);
    }

    pub fn br_if(&mut self, label: usize) {
        let next = self.conditional_branch(label);
        self.begin([next]);
    }

    pub fn br_table(&mut self, labels: &[usize], default: usize) {
        let depths: Vec<u32> = labels.iter().map(|&label| self.edge_to(label)).collect();
        let default = self.edge_to(default);
        self.plain().br_table(depths, default);
    }

    /// An edge to a handler that leaves the stack as it is.
    pub fn unwind(&mut self, label: usize, payload: &[Type], on_entry: bool) {
        let returns = [payload, &[Type::I32]].concat();
        self.stub(Origin::Unwind { on_entry }, &SignatureData { params: Vec::new(), returns });
        self.conditional_branch(label);
        for _ in payload {
            self.plain().drop();
        }
    }

    /// Says where the branch that is about to end the current block stands.
    pub fn place_terminator(&mut self, offset: u32) {
        self.lowered.block_order.last_mut().expect("the entry has begun").1 = Some(offset);
    }

    fn begin(&mut self, blocks: impl IntoIterator<Item = waffle::Block>) {
        self.lowered.block_order.extend(blocks.into_iter().map(|block| (block, None)));
    }

    fn conditional_branch(&mut self, label: usize) -> waffle::Block {
        let depth = self.edge_to(label);
        self.plain().br_if(depth);
        let [next] = self.new_blocks();
        next
    }

    fn edge_to(&mut self, label: usize) -> u32 {
        self.edges += 1;
        (self.label() - label) as u32
    }

    /// Each comes with the edge that falls into it.
    fn new_blocks<const N: usize>(&mut self) -> [waffle::Block; N] {
        self.lowered.blocks += N;
        self.edges += N;
        std::array::from_fn(|index| waffle::Block::new(self.lowered.blocks - N + index))
    }

    fn mark(&mut self, origin: Origin<'a>) {
        let location = SourceLoc::new(self.lowered.origins.len());
        self.lowered.origins.push(origin);
        self.lowered.module.debug_map.tuples.push((self.lowered.code.len() as u32, 1, location));
    }

    fn block_type(&mut self, signature: &SignatureData) -> BlockType {
        if signature.params.is_empty() && signature.returns.is_empty() {
            return BlockType::Empty;
        }
        BlockType::FunctionType(self.intern(signature))
    }

    fn intern(&mut self, signature: &SignatureData) -> u32 {
        if let Some(&index) = self.signatures.get(signature) {
            return index;
        }
        let module = &mut self.lowered.module;
        let id = module.signatures.push(signature.clone());
        let stub: Func = module.funcs.push(FuncDecl::Import(id, String::new()));
        self.signatures.insert(signature.clone(), stub.index() as u32);
        stub.index() as u32
    }
}
