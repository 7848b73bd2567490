//! A copy of a program for questions whose answers are kept elsewhere.
//!
//! A program keeps what it has worked out, such as its call graph, for as long as its build lives. The server holds
//! several builds of each unit, and most are never asked a second question. The copy shares the program's code, and
//! takes all that was worked out with it when it is dropped.

use std::sync::Arc;

use super::{Body, machine, wasm};

#[derive(Default)]
pub struct ScratchProgram {
    wasm: Option<Copied<wasm::Program>>,
    machine: Option<Copied<machine::Program>>,
}

struct Copied<P> {
    original: Arc<P>,
    copy: Arc<P>,
}

impl ScratchProgram {
    /// The same body in the copy. Bodies share a copy as long as they come from one program.
    pub fn body(&mut self, body: &Body) -> Body {
        let mut body = body.clone();
        match &mut body {
            Body::Wasm(body) => body.program = copy_of(&body.program, &mut self.wasm, wasm::Program::unanalysed),
            Body::Machine(body) => {
                body.program = copy_of(&body.program, &mut self.machine, machine::Program::unanalysed);
            }
        }
        body
    }
}

fn copy_of<P>(program: &Arc<P>, last: &mut Option<Copied<P>>, make_copy: fn(&P) -> P) -> Arc<P> {
    last.take_if(|last| !Arc::ptr_eq(&last.original, program));
    let copied =
        last.get_or_insert_with(|| Copied { original: Arc::clone(program), copy: Arc::new(make_copy(program)) });
    Arc::clone(&copied.copy)
}
