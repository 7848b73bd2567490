//! An instrumented module beside its original, on the engine that `irlens run` embeds.

use std::fs;
use std::process::Command;

use wasmi::{CompilationMode, Config, Engine, Linker, Module, Store};
use wasmi_wasi::{WasiCtx, WasiCtxBuilder};

use crate::projects::{LZ4, copy_of};
use crate::{RUNS, medians, print_table, run, seconds};

const PROGRAMS: [(&str, &str); 4] = [
    ("a matrix product", include_str!("programs/product.c")),
    ("recursive Fibonacci", include_str!("programs/fibonacci.c")),
    ("lz4, there and back", include_str!("programs/compress.c")),
    ("`snprintf`, `qsort` and `strtol`", include_str!("programs/library.c")),
];

pub fn compare() {
    let project = copy_of(LZ4);
    let row = |(name, source): (&str, &str)| {
        project.write("program.c", source);
        let build = project.report(&["program.c"])["files"][0]["build"].take();
        let target = format!("--target={}", build["target"].as_str().unwrap());
        for arguments in [&["-O2", "-c", "program.c"][..], &["program.o", "-o", "plain.wasm"]] {
            run(Command::new(build["command"][0].as_str().unwrap())
                .arg(&target)
                .args(arguments)
                .current_dir(&project.root));
        }
        run(project.command().args(["instrument", "plain.wasm", "-o", "counting.wasm"]));
        let [plain, counting] = ["plain.wasm", "counting.wasm"].map(|file| fs::read(project.root.join(file)).unwrap());
        let [plain, counting, bare_plain, bare_counting] =
            medians(RUNS, |_| [time(&plain, true), time(&counting, true), time(&plain, false), time(&counting, false)]);
        format!("{name} | {plain:.3} s | {counting:.3} s | {:.2} | {:.2}", counting / plain, bare_counting / bare_plain)
    };
    print_table("Program | Plain | Instrumented | Ratio | Ratio without fuel", &PROGRAMS.map(row));
}

/// From the module's bytes to the end of its run.
fn time(module: &[u8], meters_fuel: bool) -> f64 {
    seconds(|| {
        let engine = Engine::new(Config::default().consume_fuel(meters_fuel).compilation_mode(CompilationMode::Eager));
        let mut store = Store::new(&engine, WasiCtxBuilder::new().arg("program").unwrap().build());
        if meters_fuel {
            store.set_fuel(u64::MAX).unwrap();
        }
        let mut linker = Linker::new(&engine);
        wasmi_wasi::add_to_linker(&mut linker, |wasi: &mut WasiCtx| wasi).unwrap();
        let instance = linker.instantiate_and_start(&mut store, &Module::new(&engine, module).unwrap()).unwrap();
        instance.get_typed_func::<(), ()>(&store, "_start").unwrap().call(&mut store, ()).unwrap();
    })
}
