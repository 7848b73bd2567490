//! A core module that can be counted, with a number for each of its blocks.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{anyhow, bail, ensure};
use rayon::prelude::*;
use wasmparser::{Parser, Payload};

use crate::code::Bytes;
use crate::code::wasm::count::{self, Block};
use crate::code::wasm::module::DefinedFunction;
use crate::code::wasm::{Binary, Module, ModuleBodies, Program, ValidBody};

pub struct Blocks {
    pub(super) bytes: Bytes,
    pub(super) module: Arc<Module>,
    /// The defined functions, in order.
    pub(super) functions: Vec<FunctionBlocks>,
}

pub(super) struct FunctionBlocks {
    pub index: u32,
    pub body: ValidBody,
    pub blocks: Vec<Block>,
}

/// Which blocks have counters, and which counter each has.
pub(super) struct Numbering {
    /// For each defined function, its counters. Empty for one that is out of reach.
    pub counters: Vec<Range<usize>>,
    pub total: usize,
}

impl Blocks {
    pub fn new(bytes: &Bytes) -> anyhow::Result<Self> {
        ensure!(
            !Parser::is_component(bytes),
            "it is a component, and only a core module can be run or instrumented; name the module that it was made from"
        );
        let mut binary = Binary::decode(bytes);
        if let Some(error) = binary.errors.first() {
            bail!("{}", error.message);
        }
        let module = binary.modules.remove(0);
        let validated = vec![None; module.functions.len()];
        Self::of_module(Arc::new(module), &validated)
    }

    /// Gives what [`Self::new`] does, without decoding and validating again if `program` was read from these bytes.
    pub fn reusing(bytes: &Bytes, program: &Program) -> anyhow::Result<Self> {
        match program.modules() {
            [ModuleBodies { module, bodies }]
                if module.bytes == *bytes && !module.is_in_faulty_file && !Parser::is_component(bytes) =>
            {
                let validated: Vec<_> = bodies.iter().map(|body| body.map(|body| body.valid())).collect();
                Self::of_module(Arc::clone(module), &validated)
            }
            _ => Self::new(bytes),
        }
    }

    /// `validated` has, for each function, its body if that is known to be valid.
    fn of_module(module: Arc<Module>, validated: &[Option<&ValidBody>]) -> anyhow::Result<Self> {
        ensure!(module.custom_section("linking").is_none(), "it is an object; link it first, or name its source");
        ensure!(
            !module.functions.is_empty(),
            "it defines no function, so there is nothing to run; name a module that has code"
        );
        let cut = |(function, validated): (&DefinedFunction, &Option<&ValidBody>)| {
            let index = function.index;
            let failure = |cause: String| anyhow!("in `{}`: {cause}", module.names.function(index));
            let body = match (validated, &function.body) {
                (Some(body), _) => ValidBody::clone(body),
                (None, Some(body)) => body.clone().validate().map_err(|error| failure(error.message))?,
                (None, None) => bail!("it is damaged; build it again"),
            };
            let blocks = count::blocks(&body).map_err(|error| failure(error.to_string()))?;
            Ok(FunctionBlocks { index, body, blocks })
        };
        let functions = module.functions.par_iter().zip(validated).map(cut).collect::<anyhow::Result<_>>()?;
        Ok(Self { bytes: Bytes::clone(&module.bytes), module, functions })
    }

    /// Custom sections are left out, so a module that was stripped for the run can be read back with its DWARF.
    pub fn fingerprint_of(bytes: &[u8]) -> [u64; 2] {
        let mut hasher = blake3::Hasher::new();
        let payloads = Parser::new(0).parse_all(bytes).map_while(Result::ok);
        for (id, range) in payloads
            .filter(|payload| !matches!(payload, Payload::CustomSection(_)))
            .flat_map(|payload| payload.as_section())
        {
            let content = bytes.get(range.start as usize..range.end as usize).unwrap_or_default();
            hasher.update(&[id]).update(&(content.len() as u64).to_le_bytes()).update(content);
        }
        let hash = hasher.finalize();
        std::array::from_fn(|word| u64::from_le_bytes(hash.as_bytes().as_chunks().0[word]))
    }

    pub fn fingerprint(&self) -> [u64; 2] {
        Self::fingerprint_of(&self.bytes)
    }

    pub fn name(&self, function: u32) -> String {
        self.module.names.function(function)
    }

    /// Such as `(i32, i32) -> i64`, of a defined function.
    pub fn signature(&self, function: u32) -> String {
        self.body(function).signature()
    }

    pub fn parameter_count(&self, function: u32) -> usize {
        self.body(function).func_type().params().len()
    }

    /// Those of a defined function.
    pub fn of(&self, function: u32) -> &[Block] {
        &self.defined(function).blocks
    }

    /// That of a defined function.
    pub(super) fn body(&self, function: u32) -> &ValidBody {
        &self.defined(function).body
    }

    fn defined(&self, function: u32) -> &FunctionBlocks {
        &self.functions[self.position(function).expect("the function is defined")]
    }

    pub(super) fn position(&self, function: u32) -> Option<usize> {
        let position = function.checked_sub(self.functions[0].index)? as usize;
        (position < self.functions.len()).then_some(position)
    }

    /// `within` is the function whose calls alone are counted.
    pub(super) fn numbering(&self, within: Option<u32>) -> Numbering {
        let in_reach = within.and_then(|root| self.in_reach_of(root));
        let mut total = 0;
        let number = |(position, function): (usize, &FunctionBlocks)| {
            let first = total;
            if in_reach.as_ref().is_none_or(|in_reach| in_reach[position]) {
                total += function.blocks.len();
            }
            first..total
        };
        Numbering { counters: self.functions.iter().enumerate().map(number).collect(), total }
    }

    /// Nothing if an indirect call, or an import that may call back, can lead anywhere.
    fn in_reach_of(&self, root: u32) -> Option<Vec<bool>> {
        let mut in_reach = vec![false; self.functions.len()];
        let mut pending = vec![root];
        while let Some(function) = pending.pop() {
            let position = self.position(function)?;
            if !std::mem::replace(&mut in_reach[position], true) {
                let summary = count::Summary::of(&self.functions[position].body);
                if summary.calls_indirectly {
                    return None;
                }
                pending.extend(summary.callees.iter().map(|&(callee, _)| callee));
            }
        }
        Some(in_reach)
    }
}
