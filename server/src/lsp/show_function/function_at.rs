//! How a client names a function, so that the name holds through edits.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::Uri;

use crate::base::text::Text;
use crate::code::FunctionName;
use crate::model::{FileAnalysis, Function, Place};

/// A function by name, which outlasts edits between the lens and the click. Without a name, the one around the line,
/// or else the nearest above it.
#[derive(Clone, Serialize, Deserialize)]
pub struct FunctionAt {
    pub(super) uri: Uri,
    name: Option<String>,
    /// From 0. With `index` and `module`, it tells apart functions of one name.
    #[serde(default)]
    line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<u32>,
    module: Option<usize>,
    /// Only in what the server has given out.
    namesake: Option<Namesake>,
}

/// Which of the functions of one name it is.
#[derive(Clone, Serialize, Deserialize)]
struct Namesake {
    position: usize,
    count: usize,
    /// Its signature and its `impl`.
    overload: String,
}

impl FunctionAt {
    /// What names the function at a position of its file for as long as that function exists.
    pub(super) fn new(uri: &Uri, analysis: &FileAnalysis, text: &Text, position: usize) -> Self {
        let function = &analysis.functions[position];
        let namesakes = named(analysis, &function.name);
        Self {
            uri: uri.clone(),
            name: Some(function.name.to_string()),
            line: line_of(function, text),
            index: function.index(),
            module: Some(function.module()),
            namesake: Some(Namesake {
                position: namesakes.partition_point(|&other| other < position),
                count: namesakes.len(),
                overload: overload_of(function),
            }),
        }
    }

    /// The function's position in its file.
    pub fn find(&self, analysis: &FileAnalysis, text: &Text) -> Option<usize> {
        let functions = &analysis.functions;
        let Some(name) = &self.name else {
            return self.around(analysis, text).or_else(|| self.above(analysis, text));
        };
        let mut candidates = named(analysis, name);
        if let Some(namesake) = &self.namesake {
            // The name of an unnamed function is its index, which goes to another when one is added above it.
            if FunctionName::index_in(name).is_some() && functions.iter().any(|function| function.line(text).is_some())
            {
                let is_in_place = |&position: &usize| {
                    functions[position].name.is_unnamed() && line_of(&functions[position], text) == self.line
                };
                candidates = (0..functions.len()).filter(is_in_place).collect();
            } else if namesake.count > 1 || candidates.len() > 1 {
                candidates = namesake.choose(candidates, functions);
            }
        }
        self.nearest(candidates, analysis, text)
    }

    pub(super) fn position_in(&self, analysis: &FileAnalysis, text: &Text) -> Result<usize> {
        self.find(analysis, text).ok_or_else(|| match &self.name {
            Some(name) => {
                Error::invalid_params(format!("there is no function `{name}` any more; it was renamed or removed"))
            }
            None => Error::invalid_params("there is no function on or above this line; put the cursor in one"),
        })
    }

    /// The innermost function whose text has the line.
    pub(super) fn around(&self, analysis: &FileAnalysis, text: &Text) -> Option<usize> {
        let mut found: Option<(usize, usize)> = None;
        for (position, function) in analysis.functions.iter().enumerate() {
            let Some(extent) = extent_of(function) else { continue };
            let (first, last) = (text.line_of(extent.start), text.line_of(extent.end.min(text.end())));
            if (first..=last).contains(&self.line) && found.is_none_or(|(_, outer_first)| first > outer_first) {
                found = Some((position, first));
            }
        }
        found.map(|(position, _)| position)
    }

    fn above(&self, analysis: &FileAnalysis, text: &Text) -> Option<usize> {
        let is_above = |&position: &usize| line_of(&analysis.functions[position], text) <= self.line;
        self.nearest((0..analysis.functions.len()).filter(is_above).collect(), analysis, text)
    }

    fn nearest(&self, candidates: Vec<usize>, analysis: &FileAnalysis, text: &Text) -> Option<usize> {
        candidates.into_iter().min_by_key(|&position| {
            let function = &analysis.functions[position];
            let is_in_other_module = self.module.is_some_and(|module| module != function.module());
            (line_of(function, text).abs_diff(self.line), is_in_other_module, function.index() != self.index)
        })
    }
}

impl Namesake {
    /// Those of the functions with its name that it can be.
    fn choose(&self, namesakes: Vec<usize>, functions: &[Function]) -> Vec<usize> {
        let mut alike = namesakes.clone();
        alike.retain(|&position| overload_of(&functions[position]) == self.overload);
        // While none has come or gone, its place among them also holds through an edit of its signature.
        match namesakes.get(self.position).filter(|_| namesakes.len() == self.count) {
            Some(in_place) if alike.is_empty() || alike.contains(in_place) => vec![*in_place],
            _ => alike,
        }
    }
}

/// The positions of the functions of a name.
fn named(analysis: &FileAnalysis, name: &str) -> Vec<usize> {
    (0..analysis.functions.len()).filter(|&position| *analysis.functions[position].name == *name).collect()
}

fn overload_of(function: &Function) -> String {
    Vec::from_iter([function.implementation(), function.signature()].into_iter().flatten()).join(" ")
}

/// Of its name, from 0.
fn line_of(function: &Function, text: &Text) -> usize {
    function.place.range().map_or(0, |name| text.line_of(name.start))
}

/// Its whole definition where that is known of the present text, and otherwise its name.
fn extent_of(function: &Function) -> Option<Range<usize>> {
    let name = function.place.range()?;
    let whole = match function.source() {
        Some(source) => (source.name_range == *name).then(|| source.range.clone()),
        None if function.is_stale() || !matches!(function.place, Place::Name(_)) => None,
        None => function.instances().first().and_then(|instance| instance.text_range.clone()),
    };
    Some(whole.unwrap_or_else(|| name.clone()))
}
