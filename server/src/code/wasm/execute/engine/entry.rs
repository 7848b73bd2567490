//! What a run calls, and with what.

use anyhow::{Context, bail, ensure};
use wasmi::Val;
use wasmparser::{Payload, ValType};

use super::values;
use crate::code::wasm::execute::Blocks;

pub(super) struct Entry {
    /// `None` if the start function is all that runs.
    pub function: Option<u32>,
    pub arguments: Vec<Val>,
    /// What WASI offers after the program's name.
    pub command_line: Vec<String>,
}

impl Entry {
    /// `wanted` is a defined function, in place of the program's own entry.
    pub fn new(blocks: &Blocks, wanted: Option<u32>, arguments: &[String]) -> anyhow::Result<Self> {
        let entry = blocks.entry();
        if let Some(function) =
            wanted.filter(|&wanted| entry.is_none_or(|(name, entry)| (name, entry) != ("_start", wanted)))
        {
            return Self::typed(blocks, function, arguments);
        }
        if entry.is_none() && !blocks.has_start() {
            bail!("it has no `_start`, `main` or start function, so choose one with `--invoke`; {}", blocks.choices());
        }
        // Past the check of the imports, any that there are are WASI's.
        let has_system = blocks.module.payloads().any(|payload| matches!(payload, Payload::ImportSection(_)));
        ensure!(
            arguments.is_empty() || has_system || entry.is_some_and(|(name, _)| name == "_start"),
            "it is no WASI command, so only a function chosen with `--invoke` can take arguments; {}",
            blocks.choices()
        );
        let parameters = entry.map_or(0, |(_, function)| blocks.body(function).func_type().params().len());
        Ok(Self {
            function: entry.map(|(_, function)| function),
            arguments: vec![Val::I32(0); parameters],
            command_line: arguments.to_vec(),
        })
    }

    fn typed(blocks: &Blocks, function: u32, arguments: &[String]) -> anyhow::Result<Self> {
        let (name, body) = (blocks.name(function), blocks.body(function));
        let types = body.func_type().params();
        ensure!(
            types.len() == arguments.len(),
            "`{name}` is {}, so it takes {} argument{}, and got {}",
            body.signature(),
            types.len(),
            if types.len() == 1 { "" } else { "s" },
            arguments.len()
        );
        let parse = |(number, (&ty, text)): (usize, (&ValType, &String))| {
            values::parse(ty, text).with_context(|| format!("argument {number} of `{name}`, `{text}`, is no {ty}"))
        };
        let arguments = (1..).zip(types.iter().zip(arguments)).map(parse).collect::<anyhow::Result<_>>()?;
        Ok(Self { function: Some(function), arguments, command_line: Vec::new() })
    }
}
