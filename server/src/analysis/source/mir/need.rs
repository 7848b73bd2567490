//! Whether a file's lenses have any use for MIR, which costs a run of rustc.

use std::path::Path;

use crate::analysis::source::builds::Measurements;
use crate::analysis::source::macro_functions::MacroFunctions;
use crate::language::Language;
use crate::model::Cause;

impl Measurements {
    /// Whether these builds leave a function of the file without counts, or may not even know of one.
    pub fn needs_mir(&self, path: &Path) -> bool {
        let Some(file) = self.real.files.get(path) else { return false };
        if file.source.outline.language != Language::Rust {
            return false;
        }
        let alone = self.standalone.as_ref().and_then(|standalone| standalone.files.get(path));
        for (position, (function, real)) in file.source.functions.iter().zip(&file.outlined).enumerate() {
            if real.cause.as_ref().is_some_and(Cause::is_left_out) {
                continue;
            }
            let kept = alone.and_then(|alone| alone.outlined.get(position)).filter(|_| real.state.is_bodiless());
            let outcome = kept.unwrap_or(real);
            if outcome.instances.is_empty() || outcome.is_only_async_stub(function) {
                return true;
            }
        }
        file.generated.iter().any(|function| function.outcome.instances.is_empty())
            || file.source.macro_functions() != MacroFunctions::None
    }
}
