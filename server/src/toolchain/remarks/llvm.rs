//! The optimisation records of clang and rustc.
//!
//! They are YAML, but LLVM writes one key on each line, and only a place can run on to the next:
//!
//! ```text
//! --- !Missed
//! Pass:            inline
//! Name:            TooCostly
//! DebugLoc:        { File: a.c, Line: 37, Column: 8 }
//! Function:        caller
//! Args:
//!   - Callee:          big
//!   - Cost:            '565'
//! ...
//! ```

use std::collections::HashMap;
use std::path::Path;

use super::reasons::{self, Complaint};
use crate::code;
use crate::code::findings::remarks::{CallRemark, Host, LoopRemark, RemarkPlace, Remarks};
use crate::debuginfo::demangle;
use crate::toolchain::build::BuildInfo;

#[derive(Default)]
struct Record {
    pass: String,
    name: String,
    /// The text of its `DebugLoc`.
    location: String,
    function: String,
    callee: String,
    cost: Option<i64>,
    threshold: Option<i64>,
    /// The values of its other arguments.
    message: String,
}

struct Reader<'a> {
    info: &'a BuildInfo,
    /// By symbol. A function that was inlined everywhere is not among them, and its hosts repeat its remarks.
    hosts: HashMap<String, Host>,
    /// The vectoriser says what is wrong with a loop before it says which loop that is.
    complaints: Vec<Complaint>,
    last_function: String,
    remarks: Remarks,
}

/// `code` is what the same compile made.
pub fn read(lines: impl Iterator<Item = String>, code: Vec<u8>, info: &BuildInfo) -> Remarks {
    let (complaints, last_function, remarks) = Default::default();
    let mut reader = Reader { info, hosts: hosts_in(code), complaints, last_function, remarks };
    let mut record = Record::default();
    for line in lines {
        if line == "..." {
            reader.add(std::mem::take(&mut record));
        } else {
            record.add_line(&line);
        }
    }
    reader.remarks
}

fn hosts_in(code: Vec<u8>) -> HashMap<String, Host> {
    let mut hosts = HashMap::new();
    for body in code::declarations(code) {
        let Some(subprogram) = body.debug else { continue };
        let Some(declared) = subprogram.declared_at() else { continue };
        let declaration = &subprogram.declaration;
        let host = Host { declared: RemarkPlace::new(&declared.file, declared.line), name: declaration.name.clone() };
        // Some formats put an underscore before each symbol.
        let in_debug_information = declaration.linkage_name.clone().or_else(|| declaration.name.clone());
        for symbol in body.symbols.into_iter().chain(in_debug_information) {
            hosts.insert(symbol, host.clone());
        }
    }
    hosts
}

impl Record {
    fn add_line(&mut self, line: &str) {
        if !self.location.is_empty() && !self.location.ends_with('}') {
            self.location.push_str(line);
            return;
        }
        let Some((key, value)) = line.split_once(':') else { return };
        match key {
            "Pass" => self.pass = unquoted(value),
            "Name" => self.name = unquoted(value),
            "DebugLoc" => value.clone_into(&mut self.location),
            "Function" => self.function = unquoted(value),
            "  - Callee" => self.callee = unquoted(value),
            "  - Cost" => self.cost = unquoted(value).parse().ok(),
            "  - Threshold" => self.threshold = unquoted(value).parse().ok(),
            // A name such as `push_stack` would pass for a part of the reason.
            "  - Caller" => {}
            _ if key.starts_with("  - ") => self.message.push_str(&unquoted(value)),
            _ => {}
        }
    }

    fn place(&self) -> Option<RemarkPlace> {
        let (_, from_file) = self.location.split_once("File: ")?;
        let (file, from_line) = from_file.rsplit_once(" Line: ")?;
        let (line, _) = from_line.split_once(',')?;
        let file = unquoted(file.trim_end().strip_suffix(',')?);
        Some(RemarkPlace::new(Path::new(&file), line.parse().ok()?))
    }
}

impl Reader<'_> {
    fn add(&mut self, record: Record) {
        let Some(host) = self.hosts.get(&record.function).cloned() else { return };
        if record.function != self.last_function {
            self.complaints.clear();
            self.last_function.clone_from(&record.function);
        }
        if record.pass == "inline" {
            self.add_call(&record, host);
        } else {
            self.add_loop(record, host);
        }
    }

    fn add_call(&mut self, record: &Record, host: Host) {
        let was_inlined = record.name == "Inlined";
        let reason = match (record.name.as_str(), record.cost, record.threshold) {
            ("Inlined", ..) if self.info.compiler.starts_with("rustc") => reasons::in_another_codegen_unit(),
            ("TooCostly", Some(cost), Some(threshold)) => reasons::too_costly(cost, threshold),
            ("NeverInline" | "NotInlined" | "IncreaseCostInOtherContexts", ..) => reasons::of_call(&record.message),
            _ => return,
        };
        if let Some(place) = record.place() {
            let callee = demangle(&record.callee);
            self.remarks.calls.push(CallRemark { host: Some(host), place, callee, reason, was_inlined });
        }
    }

    fn add_loop(&mut self, record: Record, host: Host) {
        let place = record.place();
        match record.name.as_str() {
            "MissedDetails" => {}
            "MissedExplicitlyDisabled" | "AllDisabled" | "VectorizationNotBeneficial" => {
                self.complaints.push(Complaint { text: record.message, place: None });
            }
            "Vectorized" => {
                self.complaints.clear();
                return;
            }
            name if name.starts_with("Interleav") => return,
            // The record that names the loop is yet to come.
            _ => {
                self.complaints.push(Complaint { text: record.message, place });
                return;
            }
        }
        // Without a complaint, the level of optimisation has left the vectoriser off.
        if let (Some(place), Some(verdict)) = (place, reasons::of_loop(&self.complaints, self.info)) {
            self.remarks.loops.push(LoopRemark { host, place, cause: verdict.cause, reason: verdict.reason });
        }
        self.complaints.clear();
    }
}

fn unquoted(scalar: &str) -> String {
    let scalar = scalar.trim();
    if let Some(inside) = scalar.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        return inside.replace("''", "'");
    }
    // LLVM takes double quotes for a text beyond ASCII, and then escapes as JSON does.
    scalar.starts_with('"').then(|| serde_json::from_str(scalar).ok()).flatten().unwrap_or_else(|| scalar.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_of_a_caller_is_no_reason() {
        let mut record = Record::default();
        for line in ["  - Callee: weak", "  - Caller: walk_recursive", "  - Reason: interposable"] {
            record.add_line(line);
        }
        assert!(reasons::of_call(&record.message).words.starts_with("another definition may replace it"));
    }
}
