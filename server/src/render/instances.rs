//! What a hover says of a function's instances, and of why it has none.

use super::digest::NameStyle;
use super::function_view::largest_first;
use crate::analysis::type_arguments;
use crate::base::escape::code_span;
use crate::code::Metric;
use crate::debuginfo::without_clone_suffix;
use crate::language::SourceFunction;
use crate::model::{Cause, Function, Instance, InstanceKind};

/// For a function that the build has no trace of.
pub(super) fn explain_cause(function: &Function) -> String {
    let has_counts = !function.instances().is_empty();
    let sentence = match &function.outcome().cause {
        Some(Cause::ConfiguredOut { condition: Some(condition) }) => {
            let advice = if condition.contains("feature = ") { FEATURE_ADVICE } else { "" };
            return format!("Configured out: {} does not hold in this build.{advice}", code_span(condition));
        }
        Some(Cause::ConfiguredOut { condition: None }) => "Configured out: this build leaves out its module.",
        Some(Cause::Test) => "A test or benchmark. Set `cargo.tests` in `irlens.toml` to measure those.",
        Some(Cause::NoInstance) if has_counts => "Generic, and the project's own build has no instance of it.",
        Some(Cause::NoInstance) => {
            "Generic: nothing makes an instance of it, or the optimiser has folded them all away. \
             The code action *Measure an instance* asks for one."
        }
        Some(Cause::LeftToCallers) => {
            "Left to its callers: rustc compiles a small or `#[inline]` function in the crates that call it."
        }
        Some(Cause::NoCalls) => "No call remains: nothing calls it, or the optimiser has folded every call away.",
        None => "Not emitted: the build has no trace of it.",
    };
    sentence.to_owned()
}

const FEATURE_ADVICE: &str = " `cargo.features` and `cargo.default_features` in `irlens.toml` choose the features.";

/// The instances that its counts are the sum of, those that were asked for besides, and what is missing.
pub(super) fn instance_paragraphs(function: &Function, names: NameStyle) -> Vec<String> {
    let outcome = function.outcome();
    let list = |instances: &[Instance]| {
        names.list(&largest_first(instances), |instance, name| item(instance, function.source(), name)).join("\n- ")
    };
    let mut paragraphs = Vec::new();
    match &outcome.instances[..] {
        [] => {}
        [only] if only.made_by.is_empty() => {}
        [_] => paragraphs.push(format!("Its only instance:\n- {}", list(&outcome.instances))),
        several => paragraphs.push(format!("The sum of {} instances:\n- {}", several.len(), list(several))),
    }
    if !outcome.requested.is_empty() {
        paragraphs.push(format!("Standalone instances, which are in no sum:\n- {}", list(&outcome.requested)));
    }
    for gap in &outcome.gaps {
        paragraphs.push(format!("**Incomplete:** {}", code_span(gap.lines().next().unwrap_or_default())));
    }
    paragraphs
}

/// For a generic whose counts leave out some instances that the user has asked for.
pub(super) fn requested_note(count: usize) -> String {
    format!("{count} more on request")
}

fn item(instance: &Instance, source: Option<&SourceFunction>, name: fn(&str) -> String) -> String {
    // A closure or a part that was split off has the arguments of its function, so only its whole name tells it apart.
    let is_whole = instance.kind == InstanceKind::Function && without_clone_suffix(&instance.name) == &*instance.name;
    let label = match (source, type_arguments(&instance.name)) {
        (Some(source), Some(arguments)) if is_whole && source.is_generic => {
            format!("{}{arguments}", source.name.rsplit("::").next().unwrap_or_default())
        }
        _ => instance.name.to_string(),
    };
    let mut item = format!("{}: {}", name(&label), Metric::Insts.phrase(&instance.body.counts()));
    if !instance.made_by.is_empty() {
        let few = NameStyle { write: name, limit: 3 };
        item += &format!(", made by {}", few.list(&instance.made_by, |maker, name| name(maker)).join(", "));
    }
    item
}
