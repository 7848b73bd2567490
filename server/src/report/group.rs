//! Sums of bodies by source file, by module or by generic.

use std::collections::BTreeMap;

use serde::Serialize;

use super::document::CountedBody;
use super::{File, FunctionRow, InstanceRow, Report};
use crate::analysis::{generic_name, module_name};
use crate::code::Counts;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum GroupBy {
    /// The source file; for a binary, the one that its debug information names
    File,
    /// The Rust module, or the C++ namespace or class
    Module,
    /// The function without its type arguments, closures included
    Generic,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Group {
    pub name: String,
    /// How many bodies it has.
    pub functions: u64,
    pub counts: Counts,
    /// Some of its bodies are from an older text.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
}

impl GroupBy {
    pub fn noun(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Module => "module",
            Self::Generic => "generic",
        }
    }

    /// By name. They sum to the report's totals.
    pub fn groups(self, report: &Report) -> Vec<Group> {
        let mut groups: BTreeMap<String, Group> = BTreeMap::new();
        for CountedBody { file, function, instance } in report.bodies() {
            let group = groups.entry(self.key(file, function, instance)).or_insert_with_key(|name| Group {
                name: name.clone(),
                functions: 0,
                counts: Counts::default(),
                stale: false,
            });
            group.functions += 1;
            group.counts = group.counts + instance.counts;
            group.stale |= function.stale;
        }
        groups.into_values().collect()
    }

    fn key(self, file: &File, function: &FunctionRow, instance: &InstanceRow) -> String {
        let path = || function.origin.as_ref().map_or(&file.path, |origin| &origin.path).clone();
        match self {
            Self::File => path(),
            // In C, and for any other name without a scope, the file is the module.
            Self::Module => module_name(&instance.name).unwrap_or_else(path),
            Self::Generic if instance.name.is_unnamed() => instance.name.to_string(),
            Self::Generic => generic_name(&instance.name),
        }
    }
}
