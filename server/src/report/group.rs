//! Sums of bodies by source file, by module or by generic.

use std::collections::BTreeMap;

use serde::Serialize;

use super::document::CountedBody;
use super::selection::keep_first;
use super::{File, FunctionRow, Report, Sort};
use crate::analysis::{crate_name, generic_name, module_name};
use crate::code::{CodeKind, Counts, FunctionName};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum GroupBy {
    /// The source file; for a binary, the one that its debug information names
    File,
    /// The Rust crate, or the outermost C++ namespace or class
    Crate,
    /// The Rust module, or the C++ namespace or class
    Module,
    /// The function without its type arguments, closures included
    Generic,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Group {
    pub name: String,
    pub code: CodeKind,
    /// How many bodies it has.
    pub functions: u64,
    pub counts: Counts,
    /// Some of its bodies are from an older text.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
}

/// The modules at the start of a scope that the debug information gives.
pub(super) fn modules_of_scope(scope: &str) -> impl Iterator<Item = &str> {
    // A type, `{impl#0}` and the `const _` that macros wrap their items in are no modules.
    scope.split("::").take_while(|part| part.starts_with(|c: char| c.is_lowercase() || c == '_') && *part != "_")
}

impl GroupBy {
    pub fn noun(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Crate => "crate",
            Self::Module => "module",
            Self::Generic => "generic",
        }
    }

    /// The `top` largest of each kind of code, largest first. All of a kind sum to the report's totals for it.
    pub fn groups(self, report: &Report, sort: Sort, top: Option<usize>) -> Vec<Group> {
        let mut groups: BTreeMap<(CodeKind, String), Group> = BTreeMap::new();
        for CountedBody { file, function, instance } in report.bodies() {
            let key = (instance.code, self.key(file, function, &instance.name));
            let group = groups.entry(key).or_insert_with_key(|(code, name)| Group {
                name: name.clone(),
                code: *code,
                functions: 0,
                counts: Counts::default(),
                stale: false,
            });
            group.functions += 1;
            group.counts = group.counts + instance.counts;
            group.stale |= function.stale;
        }
        let mut groups = Vec::from_iter(groups.into_values());
        keep_first(&mut groups, top.unwrap_or(usize::MAX), |group| (group.code, sort.rank(&group.counts.into())));
        groups
    }

    /// The group of a whole function, which is that of its first body.
    pub fn group_of(self, file: &File, function: &FunctionRow) -> String {
        self.key(file, function, function.instances.first().map_or(&function.name, |instance| &instance.name))
    }

    fn key(self, file: &File, function: &FunctionRow, symbol: &FunctionName) -> String {
        let path = || function.origin.as_ref().map_or(&*file.path, |origin| &origin.path).to_owned();
        // The symbol of a `#[no_mangle]` function does not say its crate.
        let compiled_crate = || file.build.as_ref()?.crate_name.clone();
        let declared_crate = || modules_of_scope(&function.origin.as_ref()?.scope).next().map(str::to_owned);
        match self {
            Self::File => path(),
            Self::Crate => {
                let found = crate_name(symbol).or_else(compiled_crate).or_else(declared_crate);
                found.unwrap_or_else(|| "[no crate]".to_owned())
            }
            // In C, and for any other name without a scope, the file is the module.
            Self::Module => module_name(symbol).unwrap_or_else(path),
            Self::Generic if symbol.is_unnamed() => symbol.to_string(),
            Self::Generic => generic_name(symbol),
        }
    }
}
