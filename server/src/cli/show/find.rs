//! Finds the one function that a user means, or says why there is not exactly one.

use anyhow::bail;

use super::Arguments;
use crate::analysis::generic_name;
use crate::base::escape::printable;
use crate::code::FunctionName;
use crate::model::{FileAnalysis, Function, State, is_index, is_short_for};
use crate::report::File;

const MAX_LISTED: usize = 10;

/// The ways in which a name can mean a function.
#[derive(Clone, Copy)]
enum NameMatch {
    Exact,
    WithoutDollar,
    Index,
    Instance,
    EndOfPath,
    WithoutParameters,
    WithoutTypeArguments,
}

impl NameMatch {
    /// A closer match hides the looser ones.
    const CLOSEST_FIRST: [Self; 7] = [
        Self::Exact,
        Self::WithoutDollar,
        Self::Index,
        Self::Instance,
        Self::EndOfPath,
        Self::WithoutParameters,
        Self::WithoutTypeArguments,
    ];

    fn fits(self, wanted: &str, function: &Function) -> bool {
        match self {
            Self::Exact => *function.name == *wanted,
            Self::WithoutDollar => wanted.strip_prefix('$') == Some(&function.name),
            Self::Index => function.index().is_some_and(|index| is_index(wanted, index)),
            Self::Instance => {
                let mut all = function.instances().iter().chain(&function.outcome().requested);
                all.any(|instance| *instance.name == *wanted)
            }
            Self::EndOfPath => is_short_for(wanted, &function.name) && function.name.ends_with(wanted),
            Self::WithoutParameters => is_short_for(wanted, &function.name),
            Self::WithoutTypeArguments => {
                function.name.contains('<') && is_short_for(wanted, &generic_name(&function.name))
            }
        }
    }
}

/// With its position in the file. If an instance was named, it has only that one.
pub fn find(analysis: &FileAnalysis, file: &File, arguments: &Arguments) -> anyhow::Result<(usize, Function)> {
    let wanted = arguments.function.as_str();
    let bare = wanted.strip_prefix('$').unwrap_or(wanted);
    let is_in_place = |&position: &usize| {
        let listed = &file.functions[position];
        arguments.line.is_none_or(|line| listed.line == Some(line))
            && arguments.module.is_none_or(|module| listed.module == module)
    };
    let in_place = (0..file.functions.len()).filter(is_in_place);
    let mut found = closest(wanted, in_place.map(|position| (position, &analysis.functions[position])));
    // Of the definitions in the branches of an `#if`, the user means the one that was compiled.
    let mut compiled = found.clone();
    compiled.retain(|&position| {
        let function = &analysis.functions[position];
        function.mir.is_some() || !is_configured_out(function)
    });
    if let [only] = compiled[..]
        && found.iter().all(|&position| analysis.functions[position].name == analysis.functions[only].name)
    {
        found = compiled;
    }
    let (name, path) = (printable(wanted), printable(&file.path));
    match found[..] {
        [position] => {
            let mut function = analysis.functions[position].clone();
            keep_named_instance(&mut function, wanted);
            Ok((position, function))
        }
        [] => {
            let elsewhere = "`irlens report --all --filter NAME` searches the other files too";
            match &similar_to(bare, file)[..] {
                [] => bail!("{path} has no function `{name}`; {elsewhere}"),
                similar => {
                    let listed = list(analysis, file, similar);
                    bail!("{path} has no such function `{name}`; these are close:{listed}\n{elsewhere}")
                }
            }
        }
        _ => bail!("`{name}` is ambiguous in {path}; choose one of these:{}", list(analysis, file, &found)),
    }
}

/// The positions of the functions whose names contain `wanted`, or differ from it by a slip of the finger.
fn similar_to(wanted: &str, file: &File) -> Vec<usize> {
    const MIN_LIKENESS: f32 = 0.8;
    let (wanted, mut found) = (wanted.to_lowercase(), Vec::new());
    for (position, function) in file.functions.iter().enumerate() {
        let name = function.name.to_lowercase();
        let spellings = [name.as_str(), name.rsplit("::").next().unwrap_or_default()];
        if name.contains(&wanted)
            || !similar::get_close_matches(wanted.as_str(), &spellings, 1, MIN_LIKENESS).is_empty()
        {
            found.push(position);
        }
    }
    found
}

/// The positions of the candidates that a name fits best.
pub fn closest<'a>(wanted: &str, candidates: impl Iterator<Item = (usize, &'a Function)> + Clone) -> Vec<usize> {
    for way in NameMatch::CLOSEST_FIRST {
        let fitting = candidates.clone().filter(|(_, function)| way.fits(wanted, function));
        let found = Vec::from_iter(fitting.map(|(position, _)| position));
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

/// Not even the standalone build has a body for it.
fn is_configured_out(function: &Function) -> bool {
    *function.state() == State::NotEmitted && function.instances().is_empty()
}

/// Drops the other instances if `wanted` names one.
pub fn keep_named_instance(function: &mut Function, wanted: &str) {
    if !NameMatch::Exact.fits(wanted, function) && NameMatch::Instance.fits(wanted, function) {
        function.outcome_mut().keep_instance(wanted);
    }
}

/// Each with the arguments that tell it from its namesakes.
fn list(analysis: &FileAnalysis, file: &File, positions: &[usize]) -> String {
    let entry = |&position: &usize| {
        let (function, listed) = (&analysis.functions[position], &file.functions[position]);
        let index = function.index().map(|index| FunctionName::unnamed(index).to_string());
        let module = (analysis.modules > 1).then(|| format!("--module {}", listed.module));
        let place = listed.line.map(|line| format!("--line {line}"));
        let selectors: Vec<String> = [index, module, place].into_iter().flatten().collect();
        let signature = function.signature().unwrap_or_default();
        format!("\n  {}", printable(&format!("{} {signature}: {}", function.name, selectors.join(" "))))
    };
    let more = positions.len().saturating_sub(MAX_LISTED);
    positions.iter().take(MAX_LISTED).map(entry).chain((more > 0).then(|| format!("\n  and {more} more"))).collect()
}
