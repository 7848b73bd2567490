//! Runs an instrumented module on wasmi. Only this imports it.

mod entry;
mod sandbox;
mod values;

pub use sandbox::{Grants, Limits};
pub(super) use values::show;

use std::sync::Arc;

use anyhow::bail;
use wasmi::{CallHook, Config, Engine, Func, Instance, Linker, Module, ResumableCall, Store, Val};
use wasmparser::{Validator, WasmFeatures};

use self::entry::Entry;
use self::sandbox::Sandbox;
use super::blocks::Blocks;
use super::instrument::{ENTRY_EXPORT, Host, PROFILE_EXPORT, START_EXPORT, instrument};
use super::profile::Profile;
use crate::code::wasm::FEATURES;

const WASI: &str = "wasi_snapshot_preview1";
const CANCELLED: &str = "it was cancelled";
/// Between two looks at whether the run was cancelled.
const FUEL_SLICE: u64 = 10_000_000;
/// wasmi's own limits suit small devices. These allow about what a native stack does.
const MAX_CALL_DEPTH: usize = 200_000;
const MAX_STACK_BYTES: usize = 64 << 20;
const MAX_LISTED_IMPORTS: usize = 8;

pub type IsCancelled = Arc<dyn Fn() -> bool + Send + Sync>;

pub struct Invocation {
    /// What a WASI command takes for its own name.
    pub program: String,
    /// The function to call, in place of the program's entry.
    pub callee: Option<u32>,
    pub arguments: Vec<String>,
    /// The function whose calls alone are counted.
    pub within: Option<u32>,
    pub limits: Limits,
    pub grants: Grants,
}

pub struct Outcome {
    pub profile: Profile,
    pub ending: Ending,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// With the results, as text.
    Returned(Vec<String>),
    Exited(i32),
    /// With the cause.
    CutShort(String),
}

struct Machine {
    store: Store<Sandbox>,
    limits: Limits,
    fuel_left: u64,
    is_cancelled: IsCancelled,
}

/// An error means that nothing ran.
pub fn run(blocks: &Blocks, invocation: Invocation, is_cancelled: IsCancelled) -> anyhow::Result<Outcome> {
    let mut config = Config::default();
    config.consume_fuel(true).set_max_recursion_depth(MAX_CALL_DEPTH).set_max_stack_height(MAX_STACK_BYTES);
    // Translating lazily would be paid for in fuel, and would fail only half-way through the run.
    config.wasm_custom_page_sizes(true).wasm_wide_arithmetic(true).compilation_mode(wasmi::CompilationMode::Eager);
    let engine = Engine::new(&config);
    // What keeps the module from running at all is said before what is wrong with the call.
    let entry = Entry::new(blocks, invocation.callee, &invocation.arguments);
    let host = Host::Embedded { entry: entry.as_ref().ok().and_then(|entry| entry.function) };
    let module = Module::new(&engine, instrument(blocks, invocation.within, host)?)
        .map_err(|error| unsupported(blocks, &error))?;
    check_imports(&module)?;
    let entry = entry?;

    let limits = invocation.limits;
    let arguments = [invocation.program].into_iter().chain(entry.command_line.iter().cloned());
    let mut store = Store::new(&engine, Sandbox::new(arguments, invocation.grants, limits)?);
    store.limiter(|sandbox| &mut sandbox.memory);
    // A guest that mostly sleeps would take hours to use up a slice of fuel.
    let at_host_calls = Arc::clone(&is_cancelled);
    store.call_hook(move |_, hook| match hook {
        CallHook::ReturningFromHost if at_host_calls() => Err(wasmi::Error::new(CANCELLED)),
        _ => Ok(()),
    });
    let mut linker = Linker::new(&engine);
    wasmi_wasi::add_to_linker(&mut linker, |sandbox: &mut Sandbox| &mut sandbox.wasi)?;
    let mut machine = Machine { store, limits, fuel_left: limits.fuel, is_cancelled };
    machine.store.set_fuel(u64::MAX)?;
    let instance = linker.instantiate_and_start(&mut machine.store, &module);
    let instance = instance.map_err(|error| anyhow::anyhow!("it cannot be instantiated: {}", machine.cause(&error)))?;
    machine.store.set_fuel(0)?;

    let ending = machine.call_in_turn(instance, &entry, blocks).unwrap_or_else(|ending| ending);
    let partial = if let Ending::CutShort(cause) = &ending { Some(cause.clone()) } else { None };
    Ok(Outcome { profile: Profile::of_words(machine.read_profile(instance)?, partial)?.fit_to(blocks)?, ending })
}

impl Machine {
    /// An error is an ending too, before the last call has returned.
    fn call_in_turn(&mut self, instance: Instance, entry: &Entry, blocks: &Blocks) -> Result<Ending, Ending> {
        // A WASI reactor must be initialised before anything else is called.
        let is_due = |&(name, function): &(&str, u32)| name == "_initialize" && Some(function) != entry.function;
        let initializer = blocks.exports().into_iter().find(is_due).map(|(name, _)| name);
        let mut results = Vec::new();
        for name in [START_EXPORT].into_iter().chain(initializer).chain([ENTRY_EXPORT]) {
            if let Some(function) = instance.get_func(&self.store, name) {
                results = self.call(function, if name == ENTRY_EXPORT { &entry.arguments } else { &[] })?;
            }
        }
        Ok(Ending::Returned(results.iter().map(show).collect()))
    }

    fn call(&mut self, function: Func, arguments: &[Val]) -> Result<Vec<Val>, Ending> {
        let mut results: Vec<Val> =
            function.ty(&self.store).results().iter().copied().map(Val::default_for_ty).collect();
        let mut state = function.call_resumable(&mut self.store, arguments, &mut results);
        loop {
            let paused = match state.map_err(|error| self.ending(&error))? {
                ResumableCall::Finished => return Ok(results),
                ResumableCall::HostTrap(trap) => return Err(self.ending(trap.host_error())),
                ResumableCall::OutOfFuel(paused) => paused,
            };
            self.refuel(paused.required_fuel()).map_err(Ending::CutShort)?;
            state = paused.resume(&mut self.store, &mut results);
        }
    }

    fn refuel(&mut self, required: u64) -> Result<(), String> {
        let available = self.fuel_left + self.store.get_fuel().expect("fuel is metered");
        if available < required {
            return Err(format!("the fuel ran out after {}", indicatif::HumanCount(self.limits.fuel)));
        }
        if (self.is_cancelled)() {
            return Err(CANCELLED.to_owned());
        }
        let slice = available.min(FUEL_SLICE.max(required));
        self.fuel_left = available - slice;
        self.store.set_fuel(slice).expect("fuel is metered");
        Ok(())
    }

    fn ending(&self, error: &wasmi::Error) -> Ending {
        error.i32_exit_status().map_or_else(|| Ending::CutShort(self.cause(error)), Ending::Exited)
    }

    fn cause(&self, error: &wasmi::Error) -> String {
        match error.as_trap_code() {
            _ if self.store.data().memory.is_exceeded => {
                format!("it needs more than the memory limit of {} MB", self.limits.memory_mb)
            }
            Some(trap) => format!("trap: {trap}"),
            None => error.to_string(),
        }
    }

    fn read_profile(&mut self, instance: Instance) -> Result<Vec<u64>, wasmi::Error> {
        self.store.set_fuel(u64::MAX)?;
        let word = instance.get_typed_func::<u32, u64>(&self.store, PROFILE_EXPORT)?;
        (0..word.call(&mut self.store, 0)? as u32).map(|position| word.call(&mut self.store, position)).collect()
    }
}

/// Names the features without which the module does not validate, of those that wasmi lacks.
fn unsupported(blocks: &Blocks, error: &wasmi::Error) -> anyhow::Error {
    let lacking = [
        (WasmFeatures::EXCEPTIONS | WasmFeatures::LEGACY_EXCEPTIONS, "exception handling"),
        (WasmFeatures::GC, "garbage collection"),
        (WasmFeatures::FUNCTION_REFERENCES, "typed function references"),
        (WasmFeatures::THREADS, "threads"),
    ];
    let is_needed = |&(feature, _): &(WasmFeatures, &str)| {
        Validator::new_with_features(FEATURES.difference(feature)).validate_all(&blocks.bytes).is_err()
    };
    let needed: Vec<&str> = lacking.into_iter().filter(is_needed).map(|(_, name)| name).collect();
    let cause = match needed[..] {
        [] => format!("the embedded engine refuses it: {error}"),
        _ => format!("it uses {}, which the embedded engine lacks", needed.join(" and ")),
    };
    anyhow::anyhow!("{cause}; `irlens instrument` writes it for another host")
}

fn check_imports(module: &Module) -> anyhow::Result<()> {
    let missing = module.imports().filter(|import| import.module() != WASI);
    let missing: Vec<String> = missing.map(|import| format!("`{}.{}`", import.module(), import.name())).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let (listed, rest) = missing.split_at(missing.len().min(MAX_LISTED_IMPORTS));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    bail!(
        "it imports {}{more}, and the embedded engine offers only WASI preview 1; \
        `irlens instrument` writes it for a host that has the rest",
        listed.join(", ")
    )
}
