//! Making rustc export a function that its source does not.

use std::fs;

use super::mirror::Mirror;
use crate::base::text::Text;
use crate::toolchain::error::BuildError;
use crate::toolchain::{Callee, Job};

/// Gives the callee an attribute in the mirror's copy of its file. No line moves.
pub fn expose(callee: &Callee, mirror: &mut Mirror, job: &Job) -> Result<(), BuildError> {
    let unusable = |error| job.cache.unusable(error);
    let Some(first) = callee.definitions.first() else { return Ok(()) };
    let copy = fs::read_to_string(mirror.path_of(&first.file)).map_err(unusable)?;
    let mut text = Text::without_mark(&copy).to_owned();
    let attribute = format!("#[unsafe(export_name = {:?})] ", Callee::export_name(&callee.name));
    // They are all in one file, in its order.
    for definition in callee.definitions.iter().rev() {
        if text.is_char_boundary(definition.offset) {
            text.insert_str(definition.offset, &attribute);
        }
    }
    mirror.disguise(&first.file, &text).map_err(unusable)?;
    mirror.save(job)?;
    Ok(())
}
