//! Whether a file's lenses have any use for MIR, which costs a run of rustc.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::analysis::source::builds::Measurements;
use crate::analysis::source::text::SourceText;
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
            || *file.source.has_functions_in_macros.get_or_init(|| has_functions_in_macros(&file.source))
    }
}

/// Whether a function's header follows the start of a macro, both outside the functions of the outline. A wrong yes
/// only costs a build.
fn has_functions_in_macros(source: &SourceText) -> bool {
    static MACRO: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^[ \t]*(?:macro_rules!|[\w:]+![ \t]*[({\[])").expect("a valid pattern"));
    static HEADER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^[^/\n]*?\bfn\s+[$\[\w]").expect("a valid pattern"));
    let text = source.text.as_str();
    let mut gaps = Vec::new();
    let mut start = 0;
    for function in &source.functions {
        gaps.extend(text.get(start..function.range.start));
        start = start.max(function.range.end);
    }
    gaps.extend(text.get(start..));
    gaps.into_iter().any(|gap| MACRO.find(gap).is_some_and(|found| HEADER.is_match(&gap[found.end()..])))
}
