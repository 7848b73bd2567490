//! Keeps a bug from costing more than the function, file or request that met it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[derive(Clone, Debug, thiserror::Error)]
#[error("a bug in irlens: {0}; please report it")]
pub struct Panic(String);

/// `work` must leave nothing half changed that is read again.
pub fn contain<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    catch_unwind(AssertUnwindSafe(work)).map_err(Panic::from)
}

impl From<Box<dyn Any + Send>> for Panic {
    fn from(payload: Box<dyn Any + Send>) -> Self {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        Self(formatted.or_else(|| payload.downcast_ref().copied()).unwrap_or("it panicked").to_owned())
    }
}
