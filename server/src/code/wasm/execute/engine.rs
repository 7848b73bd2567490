//! Runs an instrumented module on wasmi. Only this imports it.

mod entry;
mod fuel;
mod sandbox;
mod typed;
mod values;

pub use entry::Callee;
pub use sandbox::{Grants, Limits};
pub use typed::Returned;
#[cfg(test)]
pub(super) use values::show;

use std::sync::Arc;

use anyhow::{bail, ensure};
use wasmi::{CallHook, Config, Engine, Func, Instance, Linker, Module, ResumableCall, Store, Val};
use wasmparser::{Validator, WasmFeatures};

use self::entry::Entry;
use self::fuel::Prices;
use self::sandbox::Sandbox;
use super::blocks::Blocks;
use super::instrument::{ENTRY_EXPORT, FLUSH_EXPORT, Host, PROFILE_EXPORT, START_EXPORT, instrument};
use super::profile::Profile;
use crate::code::wasm::FEATURES;

const WASI: &str = "wasi_snapshot_preview1";
/// How the cause starts when a limit has ended a run.
pub const OUT_OF_FUEL: &str = "the fuel ran out after";
pub const OUT_OF_MEMORY: &str = "it needs more than the memory limit of";
const CANCELLED: &str = "it was cancelled";
/// Between two looks at whether the run was cancelled.
const FUEL_SLICE: u64 = 10_000_000;
/// Writing out the buffers takes a few thousand, unless a trap has left them damaged.
const FLUSH_FUEL: u64 = 10_000_000;
/// wasmi's own limits suit small devices. These allow about what a native stack does.
const MAX_CALL_DEPTH: usize = 200_000;
const MAX_STACK_BYTES: usize = 64 << 20;
const MAX_LISTED_IMPORTS: usize = 8;

pub type IsCancelled = Arc<dyn Fn() -> bool + Send + Sync>;

pub struct Invocation {
    /// What a WASI command takes for its own name.
    pub program: String,
    /// The function to call, in place of the program's entry.
    pub callee: Option<Callee>,
    pub arguments: Vec<String>,
    /// The function whose calls alone are counted.
    pub within: Option<u32>,
    pub limits: Limits,
    pub grants: Grants,
}

pub struct Outcome {
    pub profile: Profile,
    pub ending: Ending,
    pub is_out_of_fuel: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Returned(Vec<Returned>),
    Exited(i32),
    /// With the cause.
    CutShort(String),
}

struct Machine<'a> {
    blocks: &'a Blocks,
    store: Store<Sandbox>,
    instance: Instance,
    limits: Limits,
    /// All the fuel that the store has been given.
    granted: u64,
    /// How much wasmi may charge before it is checked what the run has really used.
    allowance: u64,
    /// Made at the first such check, which most runs do not reach.
    prices: Option<Prices>,
    is_out_of_fuel: bool,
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
    let entry = Entry::new(blocks, invocation.callee.as_ref(), &invocation.arguments);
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
    // The library's own takes a status above 125, such as that of `exit(-1)`, for an error.
    let exit = |status: i32| -> Result<(), wasmi::Error> { Err(wasmi::Error::i32_exit(status)) };
    linker.allow_shadowing(true).func_wrap(WASI, "proc_exit", exit)?;
    store.set_fuel(u64::MAX)?;
    let instance = linker.instantiate_and_start(&mut store, &module);
    let instance =
        instance.map_err(|error| anyhow::anyhow!("it cannot be instantiated: {}", cause(&error, &store, limits)))?;
    store.set_fuel(0)?;

    let mut machine = Machine {
        blocks,
        store,
        instance,
        limits,
        granted: 0,
        allowance: limits.fuel,
        prices: None,
        is_out_of_fuel: false,
        is_cancelled,
    };
    let ending = machine.call_in_turn(&entry).unwrap_or_else(|ending| ending);
    let partial = if let Ending::CutShort(cause) = &ending { Some(cause.clone()) } else { None };
    let profile = machine.read_profile(partial)?;
    // A program that exits has decided itself whether its buffers are written.
    if !matches!(ending, Ending::Exited(_)) {
        machine.flush();
    }
    Ok(Outcome { profile, ending, is_out_of_fuel: machine.is_out_of_fuel })
}

impl Machine<'_> {
    /// An error is an ending too, before the last call has returned.
    fn call_in_turn(&mut self, entry: &Entry) -> Result<Ending, Ending> {
        // A WASI reactor must be initialised before anything else is called.
        let is_due = |&(name, function): &(&str, u32)| name == "_initialize" && Some(function) != entry.function;
        let initializer = self.blocks.exports().into_iter().find(is_due).map(|(name, _)| name);
        let mut results = Vec::new();
        for name in [START_EXPORT].into_iter().chain(initializer).chain([ENTRY_EXPORT]) {
            if let Some(function) = self.instance.get_func(&self.store, name) {
                results = self.call(function, if name == ENTRY_EXPORT { &entry.arguments } else { &[] })?;
            }
        }
        Ok(Ending::Returned(results.iter().map(|value| typed::show(value, entry.result)).collect()))
    }

    fn call(&mut self, function: Func, arguments: &[Val]) -> Result<Vec<Val>, Ending> {
        let mut results = zeroes(function.ty(&self.store).results());
        let mut state = function.call_resumable(&mut self.store, arguments, &mut results);
        loop {
            let paused = match state.map_err(|error| self.ending(&error))? {
                ResumableCall::Finished => return Ok(results),
                ResumableCall::HostTrap(trap) => return Err(self.ending(trap.host_error())),
                ResumableCall::OutOfFuel(paused) => paused,
            };
            self.refuel(paused.required_fuel()).map_err(|cause| Ending::CutShort(cause.to_string()))?;
            state = paused.resume(&mut self.store, &mut results);
        }
    }

    fn refuel(&mut self, required: u64) -> anyhow::Result<()> {
        ensure!(!(self.is_cancelled)(), CANCELLED);
        let charged = self.granted - self.store.get_fuel()?;
        if self.allowance - charged < required {
            let profile = self.read_profile(None)?;
            let prices = self.prices.get_or_insert_with(|| Prices::new(self.blocks));
            let left = self.limits.fuel.saturating_sub(prices.used(charged, self.blocks, &profile));
            self.is_out_of_fuel = left == 0;
            ensure!(!self.is_out_of_fuel, "{OUT_OF_FUEL} {}", indicatif::HumanCount(self.limits.fuel));
            // Reading the counters takes time, so the steps towards the limit do not get ever smaller.
            self.allowance = charged.saturating_add(left.max(self.limits.fuel / 100).max(required));
        }
        let slice = (self.allowance - charged).min(FUEL_SLICE.max(required));
        self.granted = charged + slice;
        Ok(self.store.set_fuel(slice)?)
    }

    /// A C library writes out its buffers when the program exits, which a function that is called alone never does.
    /// The counters have been read, so this is not counted.
    fn flush(&mut self) {
        let Some(flusher) = self.instance.get_func(&self.store, FLUSH_EXPORT) else { return };
        let ty = flusher.ty(&self.store);
        self.store.set_fuel(FLUSH_FUEL).expect("fuel is metered");
        // If it fails, the counts still hold.
        _ = flusher.call(&mut self.store, &zeroes(ty.params()), &mut zeroes(ty.results()));
    }

    fn ending(&self, error: &wasmi::Error) -> Ending {
        match error.i32_exit_status() {
            Some(status) => Ending::Exited(status),
            None => Ending::CutShort(cause(error, &self.store, self.limits)),
        }
    }

    /// This leaves the store with unlimited fuel.
    fn read_profile(&mut self, partial: Option<String>) -> anyhow::Result<Profile> {
        self.store.set_fuel(u64::MAX)?;
        let word = self.instance.get_typed_func::<u32, u64>(&self.store, PROFILE_EXPORT)?;
        let mut words = Vec::new();
        for position in 0..word.call(&mut self.store, 0)? as u32 {
            words.push(word.call(&mut self.store, position)?);
        }
        Profile::of_words(words, partial)?.fit_to(self.blocks)
    }
}

fn zeroes(types: &[wasmi::ValType]) -> Vec<Val> {
    types.iter().copied().map(Val::default_for_ty).collect()
}

fn cause(error: &wasmi::Error, store: &Store<Sandbox>, limits: Limits) -> String {
    match error.as_trap_code() {
        _ if store.data().memory.is_exceeded => {
            format!("{OUT_OF_MEMORY} {} MB", limits.memory_mb)
        }
        Some(trap) => format!("trap: {trap}"),
        None => error.to_string(),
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
