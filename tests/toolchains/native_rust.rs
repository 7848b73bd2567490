//! Rust for the host and for named triples. Bytes are held against `nm -S` of what cargo itself builds.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::rust::manifest;
use crate::support::{Project, function, functions};
use crate::{compile, states, tree};

const LIBRARY: &str = "
#[inline(never)]
pub fn total(values: &[u32]) -> u32 {
    values.iter().fold(0, |sum, value| sum.wrapping_add(value.count_ones()))
}

#[inline(never)]
pub fn pick(values: &[u64], index: usize) -> u64 {
    values[index] * 3
}
";

const MAIN: &str = "
#[inline(never)]
fn describe(count: usize) -> String {
    (0..count).map(|number| number.to_string()).collect()
}

fn main() {
    println!(\"{}\", describe(std::env::args().count()));
}
";

/// `more` follows the table `[package]`.
pub fn package(more: &str) -> String {
    manifest("demo", more)
}

pub fn host() -> String {
    let output = Command::new("rustc").arg("--print=host-tuple").output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Puts a Rust first on the PATH that has the libraries for macOS and Windows, and none for WebAssembly.
pub fn use_cross_rust(project: &mut Project) {
    let specs = "rust=1.96.0 rust-std-aarch64-apple-darwin=1.96.0 rust-std-x86_64-pc-windows-msvc=1.96.0";
    static FOLDER: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    let folder = FOLDER.get_or_init(|| {
        let mut command = Command::new("bash");
        command.current_dir(env!("CARGO_MANIFEST_DIR"));
        let output =
            command.arg("-c").arg(format!("source tests/tools.sh; conda_tool cross-rust {specs}")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    });
    project.variables.push(("PATH".to_owned(), format!("{folder}:{}", std::env::var("PATH").unwrap())));
}

/// The size of the function symbol with this path.
fn size_by_nm(file: &Path, name: &str) -> u64 {
    let output = Command::new("nm").args(["-S", "--demangle=rust", "--defined-only"]).arg(file).output().unwrap();
    let listing = String::from_utf8(output.stdout).unwrap();
    for line in listing.lines() {
        if let [_, size, "t" | "T", symbol] = line.splitn(4, ' ').collect::<Vec<_>>()[..]
            && symbol.split(".llvm.").next() == Some(name)
        {
            return u64::from_str_radix(size, 16).unwrap();
        }
    }
    panic!("no {name} in {}", file.display());
}

/// Measures the project, then builds it with cargo and compares the functions of these symbols.
#[track_caller]
fn assert_bytes_as_built(project: &Project, product: &str, symbols: &[&str]) -> Value {
    let before = tree(&project.root);
    let report = project.report(&["--target", "native", "src"]);
    assert!(tree(&project.root) == before, "the project was written to");
    compile(project, "cargo", "build --release");
    for symbol in symbols {
        let measured = function(&report, symbol.rsplit("::").next().unwrap());
        assert_eq!((&measured["state"], &measured["standalone"]), (&"measured".into(), &false.into()), "{symbol}");
        let built = size_by_nm(&project.beside("target/release").join(product), symbol);
        assert_eq!(measured["counts"]["bytes"], built, "{symbol}");
    }
    report
}

fn build(report: &Value) -> &Value {
    &report["files"][0]["build"]
}

#[test]
fn a_library_has_the_code_of_its_own_profile_and_flags() {
    let project = Project::new(&[("Cargo.toml", &package("")), ("src/lib.rs", LIBRARY)]);
    let plain = assert_bytes_as_built(&project, "libdemo.rlib", &["demo::total", "demo::pick"]);
    assert_eq!(build(&plain)["target"], host());

    project.write(
        "Cargo.toml",
        package("[profile.release]\noverflow-checks = true\nsplit-debuginfo = 'packed'\ndebug = 2"),
    );
    project.write(
        ".cargo/config.toml",
        "[target.'cfg(target_arch = \"x86_64\")']\nrustflags = ['-Ctarget-cpu=x86-64-v3']",
    );
    let tuned = assert_bytes_as_built(&project, "libdemo.rlib", &["demo::total", "demo::pick"]);
    assert_ne!(function(&tuned, "pick")["counts"], function(&plain, "pick")["counts"]);
}

#[test]
fn a_binary_is_measured_after_link_time_optimisation_and_a_library_before_it() {
    for lto in ["false", "'thin'", "true"] {
        let manifest = package(&format!("[profile.release]\nlto = {lto}\npanic = 'abort'\nstrip = 'debuginfo'"));
        let project = Project::new(&[("Cargo.toml", &manifest), ("src/main.rs", MAIN)]);
        let report = assert_bytes_as_built(&project, "demo", &["demo::describe", "demo::main"]);
        assert_eq!(build(&report)["note"], Value::Null);
    }
    let project = Project::new(&[("Cargo.toml", &package("[profile.release]\nlto = true")), ("src/lib.rs", LIBRARY)]);
    let report = project.report(&["--target", "native"]);
    assert_eq!(states(&report), ["total measured", "pick measured"]);
    assert!(build(&report)["note"].as_str().unwrap().contains("before link-time optimisation"));
}

#[test]
fn a_static_library_without_std_has_only_its_own_code() {
    let manifest = package("[lib]\ncrate-type = ['staticlib']\n[profile.release]\npanic = 'abort'");
    let source = "#![no_std]
        #[panic_handler]
        fn halt(_: &core::panic::PanicInfo) -> ! { loop {} }
        #[no_mangle]
        pub extern \"C\" fn mix(a: u64, b: u64) -> u64 { a.rotate_left(7).wrapping_mul(b) }
        fn unused(a: u8) -> u8 { a / 3 }";
    let project = Project::new(&[("Cargo.toml", &manifest), ("src/lib.rs", source)]);
    let report = assert_bytes_as_built(&project, "libdemo.a", &["mix"]);
    assert_eq!(report["external"], serde_json::json!([]));
    assert_eq!(function(&report, "unused")["standalone"], true);
}

#[test]
fn build_scripts_and_proc_macros_take_part() {
    let project = Project::new(&[
        ("Cargo.toml", &package("[dependencies]\nfactor = { path = 'factor' }")),
        ("build.rs", "fn main() { println!(\"cargo:rustc-cfg=scaled\"); }"),
        ("src/lib.rs", "#[cfg(scaled)]\n#[inline(never)]\npub fn scale(a: u64) -> u64 { a / factor::factor!() }"),
        ("factor/Cargo.toml", &package("[lib]\nproc-macro = true").replace("demo", "factor")),
        (
            "factor/src/lib.rs",
            "use proc_macro::TokenStream as T;\n#[proc_macro]\npub fn factor(_: T) -> T { \"7\".parse().unwrap() }",
        ),
    ]);
    assert_bytes_as_built(&project, "libdemo.rlib", &["demo::scale"]);
}

#[test]
fn a_lone_file_is_compiled_for_the_host() {
    let project = Project::new(&[("my lib.rs", &format!("\u{feff}{}", LIBRARY.replace('\n', "\r\n")))]);
    let report = project.report(&["--target", "native"]);
    project.write("my_lib.rs", LIBRARY);
    compile(&project, "rustc", "--crate-type=lib -Copt-level=3 -Cembed-bitcode=no my_lib.rs");
    let built = size_by_nm(&project.root.join("libmy_lib.rlib"), "my_lib::total");
    assert_eq!(function(&report, "total")["counts"]["bytes"], built);
}

#[test]
fn a_binary_that_uses_getrandom_gets_its_native_code_unasked() {
    let main = "fn main() { let mut bytes = [0; 8]; getrandom::fill(&mut bytes).unwrap(); println!(\"{bytes:?}\"); }";
    let project =
        Project::new(&[("Cargo.toml", &package("[dependencies]\ngetrandom = '=0.3.3'")), ("src/main.rs", main)]);
    let unasked = project.report(&[]);
    assert!(build(&unasked)["fallback"].as_str().unwrap().contains("getrandom"), "{}", build(&unasked));
    let asked = assert_bytes_as_built(&project, "demo", &["demo::main"]);
    assert_eq!(functions(&unasked), functions(&asked));
}

#[test]
fn other_systems_are_measured_without_their_linkers() {
    let mut project =
        Project::new(&[("Cargo.toml", &package("")), ("src/lib.rs", LIBRARY), ("src/bin/my-tool.rs", MAIN)]);
    use_cross_rust(&mut project);
    project.write(".cargo/config.toml", "build.target = 'aarch64-apple-darwin'");
    let expected = ["describe measured", "main measured", "total measured", "pick measured"];

    let mac = project.report(&["--target", "native"]);
    assert_eq!(states(&mac), expected);
    assert_eq!((&mac["files"][0]["code"], &build(&mac)["target"]), (&"aarch64".into(), &"aarch64-apple-darwin".into()));
    assert_eq!(build(&mac)["matched_by"], Value::Null);
    // Every instruction has four bytes, and these functions have no padding or data.
    let counts = &function(&mac, "pick")["counts"];
    assert_eq!(counts["bytes"], counts["insts"].as_u64().unwrap() * 4);

    let windows = project.report(&["--target", "x86_64-pc-windows-msvc"]);
    assert_eq!(states(&windows), expected);
    assert_eq!((&windows["files"][0]["code"], &build(&windows)["matched_by"]), (&"x86-64".into(), &"name".into()));
}

#[test]
fn a_target_that_cannot_be_built_says_what_to_do() {
    let project = Project::new(&[("a.rs", LIBRARY)]);
    let refused = |target, cause| project.assert_refused(&["report", "--target", target], cause);
    refused("riscv32imafc-unknown-none-elf", "rustup target add riscv32imafc-unknown-none-elf");
    refused("aarch64-linux-gnu", "did you mean aarch64-unknown-linux-gnu?");
    refused("z80-cpm", "rustc --print target-list");
    refused("nativ", "use `wasm`, `native`, or a triple");
}
