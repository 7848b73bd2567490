//! The ways into a module.

use wasmparser::{ExternalKind, Payload, ValType};

use super::Blocks;

const MAX_LISTED_EXPORTS: usize = 12;

impl Blocks {
    /// The functions that it defines and exports, each under its name there.
    pub fn exports(&self) -> Vec<(&str, u32)> {
        let section = self.module.payloads().find_map(|payload| match payload {
            Payload::ExportSection(exports) => Some(exports),
            _ => None,
        });
        let mut functions = Vec::new();
        let Some(section) = section else { return functions };
        // The module has been validated, so no entry is damaged.
        for export in section.into_iter().filter_map(Result::ok) {
            if export.kind == ExternalKind::Func && self.position(export.index).is_some() {
                functions.push((export.name, export.index));
            }
        }
        functions
    }

    /// Where its program starts: a WASI command's `_start`, or the `main` of one that has no system.
    pub fn entry(&self) -> Option<(&str, u32)> {
        let is_entry = |&(name, function): &(&str, u32)| {
            let parameters = self.body(function).func_type().params();
            matches!((name, parameters), ("_start" | "main", []) | ("main", [ValType::I32, ValType::I32]))
        };
        self.exports().into_iter().filter(is_entry).max_by_key(|&(name, _)| name == "_start")
    }

    /// The function of WASI's C library that writes out what its streams hold. Its one parameter, if any, can be null.
    pub(super) fn flusher(&self) -> Option<u32> {
        let is_flusher = |index: u32| {
            let name = self.module.names.symbols(index).first().map(String::as_str);
            let parameters = self.body(index).func_type().params();
            matches!((name, parameters), (Some("__stdio_exit"), []) | (Some("fflush"), [ValType::I32]))
        };
        let flusher = self.functions.iter().map(|function| function.index).find(|&index| is_flusher(index));
        flusher.filter(|_| self.has_imports())
    }

    pub(super) fn has_imports(&self) -> bool {
        self.module.payloads().any(|payload| matches!(payload, Payload::ImportSection(_)))
    }

    pub fn has_start(&self) -> bool {
        self.module.payloads().any(|payload| matches!(payload, Payload::StartSection { .. }))
    }

    /// For a message that asks the user to choose a function.
    pub fn choices(&self) -> String {
        let exports = self.exports();
        let choice = |&(name, function): &(&str, u32)| format!("`{name}` {}", self.body(function).signature());
        let listed: Vec<String> = exports.iter().take(MAX_LISTED_EXPORTS).map(choice).collect();
        match exports.len() - listed.len() {
            _ if exports.is_empty() => "it exports none, but any name that `irlens report` lists will do".to_owned(),
            0 => format!("it exports {}", listed.join(", ")),
            more => format!("it exports {} and {more} more", listed.join(", ")),
        }
    }
}
