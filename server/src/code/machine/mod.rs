//! Machine code: x86-64 and x86, AArch64, Thumb and RISC-V, in ELF, Mach-O, COFF and PE files.
//!
//! `image` reads a file and lays it out in one address space. `arch` decodes its functions into `inst`s. From
//! there on nothing depends on the container, and little on the architecture: `decoded` finds where control goes,
//! with `values` and `tables` for computed jumps, `graph` makes the blocks, and `flood` finds the address ops.

mod addresses;
mod arch;
mod callees;
mod declarations;
mod decoded;
pub mod details;
mod flood;
mod graph;
mod image;
mod inst;
mod inventory;
mod listing;
mod opcodes;
mod program;
mod reader;
mod tables;
mod values;
mod vectors;

pub(super) use image::debug_link;
pub use program::{Program, ProgramBody};
pub use reader::MachineReader;
