//! A function's own details together with those that a hover does without.

use std::sync::Arc;

use serde::Serialize;

use super::function::Details;
use super::program::{OpsWithCallees, Specialized, Subject};
use crate::code::details::Relations;
use crate::code::wasm::ssa::{self, Optimized, Unavailable};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "WasmDetails"))]
pub struct FullDetails {
    #[serde(flatten)]
    pub own: Arc<Details>,
    #[serde(flatten)]
    pub relations: Relations,
    pub ops_with_callees: OpsWithCallees,
    /// Absent unless weval has specialised it.
    pub specialized: Option<Specialized>,
    pub optimize: Option<Optimized>,
    /// Why `optimize` is absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub optimize_reason: Option<String>,
}

impl FullDetails {
    pub fn of(subject: Subject) -> Result<Self, Unavailable> {
        let own = subject.details()?;
        let optimize = ssa::optimize(subject.body());
        Ok(Self {
            own,
            relations: Relations::of(subject.member()),
            ops_with_callees: subject.ops_with_callees(),
            specialized: Specialized::of(subject),
            optimize_reason: optimize.as_ref().err().map(ToString::to_string),
            optimize: optimize.ok(),
        })
    }
}
