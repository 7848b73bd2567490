//! Findings, from real compilers.

mod moved_code;
mod outputs;
mod pairs;
mod trails;

use serde_json::Value;

/// Each finding of a function as `LINE KIND`.
fn placed(function: &Value) -> Vec<String> {
    let findings = function["findings"].as_array().unwrap_or_else(|| panic!("no findings in {function}"));
    findings.iter().map(|finding| format!("{} {}", finding["line"], finding["kind"].as_str().unwrap())).collect()
}
