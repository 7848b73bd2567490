//! Instrumented modules against their originals.

use std::sync::Arc;

use proptest::prelude::*;
use wasmi::{Engine, Extern, Linker, Module, Store, Val};

use super::instrument::{PROFILE_EXPORT, instrument};
use super::{Blocks, Host};
use crate::base::seeded::seeded;
use crate::code::wasm::{Binary, FEATURES, generated};

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn results_traps_and_state_stay_the_same(module in runnable_module(), within in prop::option::of(0u32..3), seed in any::<i8>()) {
        let counting = instrument(&Blocks::new(&Arc::new(module.clone())).unwrap(), within, Host::Other).unwrap();
        prop_assert_eq!(observe(&counting, seed), observe(&module, seed));
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    /// These use what no engine here can run.
    #[test]
    fn any_module_stays_valid(module in generated::any_module(), text in generated::address_heavy_text()) {
        for module in [module, crate::code::wasm::wat::assemble_module(&text).unwrap()] {
            let module = Arc::new(module);
            prop_assume!(!Binary::decode(&module).modules[0].functions.is_empty());
            let blocks = Blocks::new(&module).unwrap();
            let last = blocks.functions.last().unwrap().index;
            for (within, host) in [(None, Host::Other), (Some(last), Host::Embedded { entry: Some(last) })] {
                let counting = instrument(&blocks, within, host).unwrap();
                wasmparser::Validator::new_with_features(FEATURES).validate_all(&counting).unwrap();
            }
        }
    }
}

/// One that imports nothing, exports everything, and always ends.
fn runnable_module() -> impl Strategy<Value = Vec<u8>> {
    (prop::collection::vec(any::<u8>(), 4_000..16_000), any::<bool>()).prop_filter_map(
        "too little entropy",
        |(entropy, traps)| {
            let config = wasm_smith::Config {
                min_types: 4,
                max_types: 8,
                min_funcs: 3,
                max_funcs: 8,
                max_imports: 0,
                export_everything: true,
                max_globals: 4,
                min_memories: 1,
                max_memories: 2,
                max_memory32_bytes: 2 << 16,
                max_memory64_bytes: 2 << 16,
                memory_max_size_required: true,
                max_tables: 2,
                max_table_elements: 16,
                table_max_size_required: true,
                max_data_segments: 1,
                max_element_segments: 1,
                max_elements: 4,
                max_instructions: 300,
                canonicalize_nans: true,
                disallow_traps: !traps,
                gc_enabled: false,
                exceptions_enabled: false,
                threads_enabled: false,
                relaxed_simd_enabled: false,
                wide_arithmetic_enabled: false,
                compact_imports_enabled: false,
                ..wasm_smith::Config::default()
            };
            let mut module = wasm_smith::Module::new(config, &mut arbitrary::Unstructured::new(&entropy)).ok()?;
            module.ensure_termination(200).ok()?;
            Some(module.to_bytes())
        },
    )
}

/// Calls each export in turn, and then looks at each global and memory.
fn observe(bytes: &[u8], seed: i8) -> Vec<String> {
    let engine = Engine::default();
    let (module, mut store) = (Module::new(&engine, bytes).unwrap(), Store::new(&engine, ()));
    let instance = match Linker::new(&engine).instantiate_and_start(&mut store, &module) {
        Ok(instance) => instance,
        Err(error) => return vec![format!("{:?}", error.as_trap_code())],
    };
    let mut names: Vec<&str> =
        module.exports().map(|export| export.name()).filter(|&name| name != PROFILE_EXPORT).collect();
    names.sort_by_key(|name| (instance.get_func(&store, name).is_none(), *name));
    let observe = |name: &str| match instance.get_export(&store, name).unwrap() {
        Extern::Func(function) => {
            let argument = |&ty: &wasmi::ValType| match ty {
                wasmi::ValType::I32 => Val::I32(seed.into()),
                wasmi::ValType::I64 => Val::I64(seed.into()),
                other => Val::default_for_ty(other),
            };
            let ty = function.ty(&store);
            let arguments: Vec<Val> = ty.params().iter().map(argument).collect();
            let mut results: Vec<Val> = ty.results().iter().map(argument).collect();
            let trap = function.call(&mut store, &arguments, &mut results).err().map(|error| error.to_string());
            format!("{name} {trap:?} {:?}", results.iter().map(super::engine::show).collect::<Vec<_>>())
        }
        Extern::Global(global) => super::engine::show(&global.get(&store)),
        Extern::Memory(memory) => blake3::hash(memory.data(&store)).to_string(),
        Extern::Table(table) => table.size(&store).to_string(),
    };
    names.into_iter().map(observe).collect()
}
