//! The functions that a body keeps alive without calling them.

use crate::code::machine::decoded::Decoded;
use crate::code::machine::image::Pointee;
use crate::code::machine::inst::{Access, Flow, FormulaKind, Inst, Registers, Role};
use crate::code::machine::program::Program;
use crate::code::machine::values::{Budget, Doubt, Value, Values};
use crate::code::references::{Link, Place, Site};

impl Program {
    /// Where a body takes the address of another function, or jumps into one.
    pub(super) fn references_to_functions(&self, object: usize, node: usize, decoded: &Decoded) -> Vec<Site> {
        let mut sites = self.addresses_taken(object, decoded);
        for inst in &decoded.insts {
            if let Some(host) = self.entered_by(object, inst).filter(|&host| host != node) {
                sites.push(Site { offset: inst.offset, link: Link::Reference, target: Place::Function(host) });
            }
        }
        sites
    }

    /// The function that holds the target of a jump or a call. A cold part is entered in its middle too.
    pub(super) fn entered_by(&self, object: usize, inst: &Inst) -> Option<usize> {
        let image = &self.objects[object].image;
        let target = inst.formula.as_constant().filter(|_| matches!(inst.flow, Flow::Jump | Flow::Call))?;
        Some(self.analysis().node_of(object, image.function_at(image.arch.code_address(target))?))
    }

    /// Where a body puts the address of a function into a register or into memory.
    fn addresses_taken(&self, object: usize, decoded: &Decoded) -> Vec<Site> {
        let image = &self.objects[object].image;
        let budget = Budget::for_insts(decoded.insts.len());
        let values = Values::new(image, &decoded.insts, &decoded.graph, Doubt::TakeNearest, &budget);
        // An address is made in one step, or in two of which the first is a constant. Following every sum back to
        // its definitions would take long.
        let takes_two_steps = !image.arch.is_x86();
        let mut from_constants = Registers::NONE;
        let mut sites = Vec::new();
        for (position, inst) in decoded.insts.iter().enumerate() {
            let formula = &inst.formula;
            let is_fixed = formula.index.is_none() && formula.base.is_none_or(|base| from_constants.contains(base));
            if inst.flow != Flow::Next || !is_fixed || formula.kind == FormulaKind::None {
                continue;
            }
            if takes_two_steps && (inst.role == Role::Constant || formula.base.is_none()) {
                from_constants |= inst.outputs;
            }
            let pointee = match values.of_inst(position) {
                Value::Exact(number) => Some(Pointee::Address(number)),
                Value::Loaded(slot) if inst.access == Access::Load => image.slot(slot),
                _ => None,
            };
            if let Some(Pointee::Address(number)) = pointee
                && let Some(node) = image.code_pointer(number).and_then(|code| self.node_starting_at(object, code))
            {
                sites.push(Site { offset: inst.offset, link: Link::Reference, target: Place::Function(node) });
            }
        }
        sites
    }
}
