//! The calls of a program, its data, and the addresses in both. An object's relocations say which numbers are
//! addresses, and in a linked module that must be guessed.

mod linked;
mod object;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use wasmparser::{Operator, WasmModuleResources};

use super::{Part, ProgramAnalysis, Subject};
use crate::code::references::{Contents, FunctionContents, IndirectCall, Link, Place, Signature, Site, TableEntry};

/// What was found so far.
struct Gathering<'p> {
    program: &'p ProgramAnalysis,
    contents: Contents,
    /// The nodes of the functions in the table whose holders are all known.
    held: FxHashSet<usize>,
}

pub fn of(program: &ProgramAnalysis) -> Contents {
    let functions = (0..program.nodes.len()).into_par_iter().map(|node| calls_of(program.at(node))).collect();
    let contents = Contents { functions, ..Contents::default() };
    let mut gathering = Gathering { program, contents, held: FxHashSet::default() };
    gathering.add_objects();
    for part in program.parts.iter().filter(|part| !part.layout.is_object) {
        gathering.add_linked(part);
    }
    for (module, part) in program.parts.iter().enumerate() {
        gathering.add_table(module, part);
    }
    gathering.contents
}

impl Gathering<'_> {
    /// The node that a part means by the index of a function.
    fn node_of(&self, part: &Part, index: u32) -> Option<usize> {
        let is_known = (index as usize) < part.layout.imports.len() + part.unit.bodies.len();
        is_known.then(|| self.program.nodes[part.first_node + index as usize].definition)
    }

    fn add_table(&mut self, module: usize, part: &Part) {
        let declarations = part.unit.bodies.iter().flatten().next().map(|body| body.declarations());
        for &index in &part.layout.stored {
            let Some(node) = self.node_of(part, index) else { continue };
            let type_index = declarations.and_then(|declarations| declarations.type_index_of_function(index));
            let signature = type_index.map(|type_index| Signature { module, type_index });
            self.contents.table.push(TableEntry { node, signature, has_known_holders: self.held.contains(&node) });
        }
    }
}

impl Part {
    fn first_body_node(&self) -> usize {
        self.first_node + self.layout.imports.len()
    }
}

fn calls_of(subject: Subject) -> FunctionContents {
    let Some(body) = subject.code().map(|body| body.reader()) else { return FunctionContents::default() };
    let start = body.range().start;
    let mut function = FunctionContents { start: Some(start), ..FunctionContents::default() };
    let mut operators = body.get_operators_reader().expect("the body was validated");
    while let Ok((operator, place)) = operators.read_with_offset() {
        let offset = (place - start) as u32;
        let site = |link, index| Site { offset, link, target: Place::Function(subject.callee(index).node) };
        match operator {
            Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                function.sites.push(site(Link::Call, function_index));
            }
            Operator::RefFunc { function_index } => function.sites.push(site(Link::Reference, function_index)),
            Operator::CallIndirect { type_index, .. } | Operator::ReturnCallIndirect { type_index, .. } => {
                let signature = Signature { module: subject.program.nodes[subject.node].part, type_index };
                function.indirect_calls.push(IndirectCall { offset, signature });
            }
            _ => {}
        }
    }
    function
}
