//! Writes the lowered body, and keeps what is needed to read waffle's result back.

use rustc_hash::FxHashMap;
use waffle::entity::EntityRef;
use waffle::wasm_encoder::{self, BlockType, Encode, InstructionSink};
use waffle::{Func, FuncDecl, Module, Signature, SignatureData, SourceLoc, Type};
use wasmparser::Operator;

use super::{MAX_BLOCKS, MAX_WORK, Unavailable};

/// What an instruction of the lowered body stands for.
pub enum Origin<'a> {
    Operator(Operator<'a>),
    /// Yields an exception's payload, and the condition of the branch to its handler.
    Unwind,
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
    pub block_order: Vec<waffle::Block>,
}

pub struct Emitter<'a> {
    lowered: Lowered<'a>,
    /// A signature and the stub of that signature have the same index.
    signatures: FxHashMap<SignatureData, u32>,
    /// For each open construct, the blocks that its `else` and `end` begin.
    open: Vec<(Option<waffle::Block>, waffle::Block)>,
    /// waffle numbers blocks as it meets their constructs, and gives no other way to tell them apart.
    blocks: usize,
    edges: usize,
    locals: usize,
    operators: usize,
}

impl<'a> Emitter<'a> {
    pub fn new(signature: &SignatureData, locals: &[Type]) -> Self {
        let lowered = Lowered {
            module: Module::empty(),
            signature: Signature::new(0),
            code: Vec::new(),
            origins: Vec::new(),
            block_order: Vec::new(),
        };
        let mut emitter = Self {
            lowered,
            signatures: FxHashMap::default(),
            open: Vec::new(),
            blocks: 0,
            edges: 0,
            locals: signature.params.len() + locals.len(),
            operators: 0,
        };
        emitter.intern(signature);
        locals.len().encode(&mut emitter.lowered.code);
        for &ty in locals {
            1u32.encode(&mut emitter.lowered.code);
            wasm_encoder::ValType::from(ty).encode(&mut emitter.lowered.code);
        }
        let [entry, exit] = emitter.new_blocks();
        emitter.lowered.block_order.push(entry);
        emitter.open.push((None, exit));
        emitter
    }

    pub fn finish(self) -> Lowered<'a> {
        self.lowered
    }

    pub fn check_limits(&self) -> Result<(), Unavailable> {
        if self.blocks > MAX_BLOCKS {
            Err(Unavailable::TooManyBlocks)
        } else if (self.edges + 1) * self.locals + self.operators > MAX_WORK {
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
        self.operators += 1;
        InstructionSink::new(&mut self.lowered.code)
    }

    /// An operator that waffle handles, copied as it is encoded.
    pub fn native(&mut self, operator: Operator<'a>, encoded: &[u8]) {
        self.mark(Origin::Operator(operator));
        self.operators += 1;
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
        self.lowered.block_order.push(header);
        self.open.push((None, out));
    }

    pub fn open_if(&mut self, signature: &SignatureData) {
        let ty = self.block_type(signature);
        self.plain().if_(ty);
        let [then, otherwise, out] = self.new_blocks();
        self.lowered.block_order.push(then);
        self.open.push((Some(otherwise), out));
    }

    pub fn start_else(&mut self) {
        self.plain().else_();
        self.lowered.block_order.extend(self.open.last_mut().and_then(|(otherwise, _)| otherwise.take()));
    }

    pub fn end(&mut self) {
        self.plain().end();
        let (otherwise, out) = self.open.pop().expect("constructs are balanced");
        self.lowered.block_order.extend(otherwise.into_iter().chain([out]));
    }

    pub fn br(&mut self, label: usize) {
        let depth = self.edge_to(label);
        self.plain().br(depth);
    }

    pub fn br_if(&mut self, label: usize) {
        let next = self.conditional_branch(label);
        self.lowered.block_order.push(next);
    }

    pub fn br_table(&mut self, labels: &[usize], default: usize) {
        let depths: Vec<u32> = labels.iter().map(|&label| self.edge_to(label)).collect();
        let default = self.edge_to(default);
        self.plain().br_table(depths, default);
    }

    /// An edge to a handler that leaves the stack as it is.
    pub fn unwind(&mut self, label: usize, payload: &[Type]) {
        let returns = [payload, &[Type::I32]].concat();
        self.stub(Origin::Unwind, &SignatureData { params: Vec::new(), returns });
        self.conditional_branch(label);
        for _ in payload {
            self.plain().drop();
        }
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
        self.blocks += N;
        self.edges += N;
        std::array::from_fn(|index| waffle::Block::new(self.blocks - N + index))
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
