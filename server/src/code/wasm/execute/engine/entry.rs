//! What a run calls, and with what.

use anyhow::{anyhow, bail, ensure};
use wasmi::Val;

use super::typed;
use crate::base::wording::quantity;
use crate::code::wasm::execute::Blocks;
use crate::debuginfo::dwarf::SourceType;

/// A defined function that is called in place of the program's own entry.
pub struct Callee {
    pub index: u32,
    /// As the user has written it.
    pub name: String,
}

pub(super) struct Entry {
    /// `None` if the start function is all that runs.
    pub function: Option<u32>,
    pub arguments: Vec<Val>,
    pub result: SourceType,
    /// What WASI offers after the program's name.
    pub command_line: Vec<String>,
}

impl Entry {
    pub fn new(blocks: &Blocks, callee: Option<&Callee>, arguments: &[String]) -> anyhow::Result<Self> {
        let entry = blocks.entry();
        if let Some(callee) = callee.filter(|callee| entry != Some(("_start", callee.index))) {
            return Self::of_callee(blocks, callee, arguments);
        }
        if entry.is_none() && !blocks.has_start() {
            bail!("it has no `_start`, `main` or start function, so choose one with `--invoke`; {}", blocks.choices());
        }
        // Past the check of the imports, any that there are are WASI's.
        ensure!(
            arguments.is_empty() || blocks.has_imports() || entry.is_some_and(|(name, _)| name == "_start"),
            "it is no WASI command, so only a function chosen with `--invoke` can take arguments; {}",
            blocks.choices()
        );
        let parameters = entry.map_or(0, |(_, function)| blocks.body(function).func_type().params().len());
        Ok(Self {
            function: entry.map(|(_, function)| function),
            arguments: vec![Val::I32(0); parameters],
            result: SourceType::Other,
            command_line: arguments.to_vec(),
        })
    }

    fn of_callee(blocks: &Blocks, Callee { index, name }: &Callee, texts: &[String]) -> anyhow::Result<Self> {
        let body = blocks.body(*index);
        let types = body.func_type().params();
        let source = blocks.module.source_signature(body);
        let is_as_written = source.as_ref().is_none_or(|source| source.parameters.len() == types.len());
        if types.len() != texts.len() {
            let (signature, needed) = (body.signature(), quantity(types.len() as u64, "argument"));
            let mismatch = format!("`{name}` is {signature}, so it takes {needed}, and got {}", texts.len());
            ensure!(!is_as_written, mismatch);
            bail!(
                "{mismatch}. Its source differs, since it takes or returns a value that is no single number; \
                write a function that takes numbers and calls it, and run that"
            );
        }
        let source_types = source.as_ref().filter(|_| is_as_written).map_or(&[][..], |source| &source.parameters);
        let mut arguments = Vec::new();
        for (position, (&ty, text)) in types.iter().zip(texts).enumerate() {
            let argument = typed::parse(ty, source_types.get(position).copied().unwrap_or(SourceType::Other), text);
            arguments
                .push(argument.map_err(|fault| anyhow!("argument {} of `{name}`, `{text}`, {fault}", position + 1))?);
        }
        let result = source.and_then(|source| source.result).unwrap_or(SourceType::Other);
        Ok(Self { function: Some(*index), arguments, result, command_line: Vec::new() })
    }
}
