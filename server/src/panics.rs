//! Keeps a bug from costing more than the function, file or request that met it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[derive(Clone, Debug, thiserror::Error)]
#[error("a bug in irlens: {0}")]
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

#[cfg(test)]
pub mod tests {
    use crate::analysis::{FileAnalysis, State, WatFile};
    use crate::wasm::ValidBody;

    const TRIPWIRE: &str = "(func $b (drop (f64.const 0x1.2345678p99)))";

    /// Stands in for a bug, since none is known.
    pub fn trip_on(body: &ValidBody) {
        let constant = (f64::from(0x1234_5678) * 2f64.powi(99 - 28)).to_le_bytes();
        assert!(memchr::memmem::find(body.reader().as_bytes(), &constant).is_none(), "on purpose");
    }

    #[test]
    fn one_function_fails_alone_in_text_and_in_a_binary() {
        let text = format!("(module (func $a) {TRIPWIRE} (func $c))");
        let buffer = wast::parser::ParseBuffer::new(&text).unwrap();
        let binary = wast::parser::parse::<wast::Wat>(&buffer).unwrap().encode().unwrap();
        let escaped: String = binary.iter().map(|byte| format!("\\{byte:02x}")).collect();
        for text in [&text, &format!("(module binary \"{escaped}\")")] {
            let file = WatFile::new(text);
            let FileAnalysis { functions, problems, .. } = &**file.analysis();
            let failed = State::Failed { reason: "a bug in irlens: on purpose".into() };
            let states: Vec<&State> = functions.iter().map(|function| &function.state).collect();
            assert_eq!((states, problems.len()), (vec![&State::Measured, &failed, &State::Measured], 1));
        }
    }
}
