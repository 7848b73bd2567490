//! The groups of statistics that are taken on one function's SSA form.

mod addresses;
mod arithmetic;
mod bases;
mod calls;
mod flow;
mod lists;
mod liveness;
mod loops;
mod moves;
mod ready;
mod regions;
mod shape;
mod tables;

pub use addresses::{AddressOps, Addresses, Purity};
pub use arithmetic::loop_control_offsets;
pub use bases::Bases;
pub use calls::Calls;
pub use flow::Flow;
pub use loops::Loops;
pub use regions::Region;
pub use tables::Tables;

use serde::Serialize;

use self::arithmetic::Arithmetic;
use self::moves::Moves;
use self::ready::Ready;
use self::shape::Shape;
use super::program::{Intrinsics, Subject};
use crate::code::details::{Callee, Flag, Inlining};
use crate::code::wasm::count::kinds;
use crate::code::wasm::ssa::{self, Unavailable};

/// What a function's own code shows. Of the other functions it needs only the linear walk.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Details {
    pub calls: Calls,
    pub callees: Vec<Callee>,
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub flags: Vec<Flag>,
    pub address: Addresses,
    pub ssa: Shape,
    pub ready: Ready,
    pub moves: Moves,
    #[serde(flatten)]
    pub tables: Tables,
    #[serde(flatten)]
    pub arithmetic: Arithmetic,
    /// Absent without debug information.
    pub inlining: Option<Inlining>,
    /// Absent unless its module imports from `weval`.
    pub weval: Option<Intrinsics>,
}

impl Details {
    pub fn of(subject: Subject) -> Result<Self, Unavailable> {
        let function = ssa::build(subject.body())?;
        let flow = Flow::new(&function)?;
        let loops = Loops::find(&flow);
        let address_ops = AddressOps::find(&flow);
        let bases = Bases::find(&flow, subject)?;
        let calls = Calls::of(&flow, &bases, subject)?;
        Ok(Self {
            calls,
            callees: Callee::all_of(subject.member()),
            flags: Flag::all_of(subject.member(), || calls::calls_dominate_exit(&flow)),
            address: Addresses::of(&flow, &address_ops, &bases),
            ssa: Shape::of(&flow, &loops)?,
            ready: Ready::of(&flow),
            moves: Moves::of(&flow),
            tables: Tables::of(&flow, kinds(subject.body())),
            arithmetic: Arithmetic::of(&flow, &loops, &address_ops)?,
            inlining: Inlining::of(subject.member(), flow.insts.iter().map(|(_, inst)| inst.bytes.start)),
            weval: Intrinsics::of(subject),
        })
    }
}

fn mean(sum: u64, count: u64) -> Option<f64> {
    (count > 0).then(|| sum as f64 / count as f64)
}
