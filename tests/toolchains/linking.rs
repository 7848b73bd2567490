//! Linking a project for its size. Each size is held against the file that the project's own build makes.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Project, assemble, schema_error};
use crate::{commit, committed, tree};

const WASM: &str = "target/wasm32-unknown-unknown/release/app.wasm";

const MANIFEST: &str = "[package]\nname = 'app'\nversion = '0.1.0'\nedition = '2021'\n";
const CDYLIB: &str = "[lib]\ncrate-type = ['cdylib']\n";

/// Its bounds check puts the path of its source into the module.
const SMALL: &str = "
static SQUARES: [u32; 8] = [0, 1, 4, 9, 16, 25, 36, 49];
#[no_mangle]
pub extern \"C\" fn lookup(index: usize) -> u32 { SQUARES[index] }
#[no_mangle]
pub extern \"C\" fn length(x: f64) -> usize { (3..12).map(|n| (x as usize).pow(n) % (n as usize + 4)).sum() }
";

/// Its own functions are no larger, but it has a table of 400,000 bytes, and the library's code that parses floats.
const LARGE: &str = "
static SQUARES: [u32; 100_000] = [7; 100_000];
#[no_mangle]
pub extern \"C\" fn lookup(index: usize) -> u32 { SQUARES[index] }
#[no_mangle]
pub extern \"C\" fn length(text: &&str) -> bool { text.parse::<f64>().is_ok() }
";

const MAKEFILE: &str = "
build/fw.elf: build/main.o
\tarm-none-eabi-gcc -nostdlib -Wl,--entry=start build/*.o -o $@
build/main.o: main.c
\tmkdir -p build
\tarm-none-eabi-gcc -mthumb -mcpu=cortex-m4 -Os -g -c main.c -o $@
";

const FIRMWARE: &str = "
#include \"length.h\"
const unsigned table[LENGTH] = {1};
unsigned zeroed[50];
unsigned start(unsigned i) { return table[i] + zeroed[i]++; }
";

const MAKE: &str = "target = 'thumbv7em-none-eabi'\n[link]\ncommand = 'make'\noutputs = ['build/fw.elf']\n";

/// Runs a command in the user's own tree, and gives the size of a file that it makes.
fn own_size(project: &Project, command: &str, file: &str) -> u64 {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]).current_dir(&project.root).env_remove("CARGO_TARGET_DIR");
    let output = shell.envs(project.variables.iter().cloned()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    fs::metadata(project.root.join(file)).unwrap().len()
}

fn own_module_size(project: &Project) -> u64 {
    own_size(project, "cargo build --release --target wasm32-unknown-unknown", WASM)
}

/// The files of `irlens size`, whose items must add up, and which must leave the project as it is.
fn sizes(project: &Project, arguments: &[&str]) -> Vec<Value> {
    let before = tree(&project.root);
    let output = project.run(&[&["size", "--format", "json"], arguments].concat());
    assert_eq!(output.status, 0, "{}", output.stderr);
    assert!(tree(&project.root) == before, "the project was changed");
    assert_eq!(schema_error("size", &output.json()), None);
    let files = output.json()["files"].as_array().unwrap().clone();
    for file in files.iter().flat_map(|file| [file, &file["before"]]).filter(|file| !file.is_null()) {
        assert_eq!(file["bytes"], sum(&file["items"], "bytes", |_| true));
    }
    files
}

fn sum(items: &Value, key: &str, is_wanted: impl Fn(&str) -> bool) -> u64 {
    let items = items.as_array().unwrap().iter().filter(|item| is_wanted(item["name"].as_str().unwrap()));
    items.map(|item| item[key].as_u64().unwrap()).sum()
}

fn data_bytes(file: &Value, name: &str) -> u64 {
    let mut items = file["items"].as_array().unwrap().iter();
    let item = items.find(|item| item["name"] == name && item["kind"] == "data");
    item.unwrap_or_else(|| panic!("no data of {name} in {file}"))["bytes"].as_u64().unwrap()
}

#[test]
fn a_table_and_library_code_break_the_budgets_on_the_file_and_on_no_function() {
    let budgets = "[[budget]]\ntotal_growth.bytes = 0\n\
                   [[budget]]\nfiles = 'app.wasm'\nfile.bytes = 100_000\nfile.gzip_bytes = 50_000\nfile_growth.bytes = '5%'\n";
    let manifest = format!("{MANIFEST}{CDYLIB}");
    let files = [("Cargo.toml", &*manifest), ("src/lib.rs", SMALL), ("irlens.toml", budgets), (".gitignore", "target")];
    let project = Project::new(&files);
    let old = own_module_size(&project);
    commit(&project);
    let unchanged = project.run(&["check", "--base", "HEAD"]);
    assert_eq!(
        (unchanged.status, unchanged.stdout.as_str()),
        (0, "2 budgets checked, none broken\n"),
        "{}",
        unchanged.stderr
    );

    // The module in `target` is now stale.
    project.write("src/lib.rs", LARGE);
    let checked = project.run(&["check", "--base", "HEAD", "--format", "json"]);
    let diff = project.diff(&["--base", "HEAD", "--size"]);
    let new = own_module_size(&project);
    let breach = |breach: &Value| json!(["kind", "path", "count", "value", "old", "limit"].map(|key| &breach[key]));
    assert_eq!(
        Vec::from_iter(checked.json()["breaches"].as_array().unwrap().iter().map(breach)),
        [
            json!(["file", WASM, "bytes", new, null, 100_000]),
            json!(["file_growth", WASM, "bytes", new, old, old + old / 20])
        ]
    );
    assert_eq!(checked.status, 1);

    let file = &diff["files"][0];
    assert_eq!(json!([file["path"], file["old_bytes"], file["new_bytes"]]), json!([WASM, old, new]));
    assert_eq!(
        file["symbols"][0],
        json!({ "name": "app::SQUARES", "kind": "data", "old_bytes": 32, "new_bytes": 400_000 })
    );
    let growth = |list: &str, is_wanted: fn(&str) -> bool| {
        sum(&file[list], "new_bytes", is_wanted) as i64 - sum(&file[list], "old_bytes", is_wanted) as i64
    };
    assert_eq!([growth("crates", |_| true), growth("symbols", |_| true)], [(new - old) as i64; 2]);
    assert!(growth("crates", |name| name == "core") > 5000);
    assert!(!file["symbols"].to_string().contains("dlmalloc"), "the allocator did not change");
}

#[test]
fn a_stripped_module_has_the_size_of_its_own_build_and_names_all_the_same() {
    let profile = "[profile.release]\nlto = true\nopt-level = 'z'\npanic = 'abort'\nstrip = true\n";
    let manifest =
        format!("{MANIFEST}{CDYLIB}{profile}[features]\nwide = []\n[dependencies]\noutside.path = '../outside'\n");
    let source = format!(
        "{SMALL}include!(concat!(env!(\"OUT_DIR\"), \"/made.rs\"));\n\
         #[cfg(feature = \"wide\")] #[no_mangle] pub extern \"C\" fn wide(i: usize) -> u8 {{ outside::pick(i) }}"
    );
    let script = r##"fn main() {
        let made = r#"#[no_mangle] pub extern "C" fn made(i: usize) -> u8 { [1, 2, 3][i] }"#;
        let folder = std::env::var("OUT_DIR").unwrap();
        // Debug information changes the code and the data a little in larger programs. This does the same.
        let made = if folder.contains("/target-2/") { made.replace("3][i]", "3, 5, 8, 13, 21][i] ^ 9") } else { made.to_owned() };
        std::fs::write(folder + "/made.rs", made).unwrap();
    }"##;
    let mut project = Project::new(&[
        ("app/Cargo.toml", &manifest),
        ("app/src/lib.rs", &source),
        ("app/build.rs", script),
        ("app/irlens.toml", "cargo.features = ['wide']"),
        ("outside/Cargo.toml", &MANIFEST.replace("app", "outside")),
        ("outside/src/lib.rs", "pub fn pick(i: usize) -> u8 { [4, 5, 9][i] }"),
    ]);
    // Both the generated file and the dependency have absolute paths in their panic messages.
    let remapping = format!("--remap-path-prefix={}/outside=/lib", project.root.display());
    project.variables.push(("RUSTFLAGS".to_owned(), format!("{remapping} -C link-arg=-s")));
    let file = sizes(&project, &["app", "--by", "symbol"]).remove(0);
    let build = "cd app && cargo build --release --features wide --target wasm32-unknown-unknown";
    assert_eq!(file["bytes"], own_size(&project, build, &format!("app/{WASM}")));
    assert_eq!((data_bytes(&file, "app::SQUARES"), &file["before"]), (32, &Value::Null));
    let why = sizes(&project, &["app", "--why", "SQUARES"]).remove(0)["why"].take();
    assert_eq!(json!([why["chain"][1]["path"], why["chain"][1]["line"]]), json!(["app/src/lib.rs", 4]));
    assert_eq!(file["target"], "wasm32-unknown-unknown");
    assert!(sum(&file["items"], "bytes", |name| name.starts_with("core::")) > 0);
}

#[test]
fn steps_give_the_final_size_and_the_names_from_before() {
    let steps = "[[link.step]]\ncommand = 'sh copy.sh {input} {output}'\noutput = 'dist/{name} 2.wasm'\n\
                 [[link.step]]\ncommand = 'cp optimised {output}'\n";
    let manifest = format!("{MANIFEST}{CDYLIB}");
    let project = Project::new(&[
        ("Cargo.toml", &manifest),
        ("src/lib.rs", SMALL),
        ("irlens.toml", steps),
        ("copy.sh", "echo ran > log; cp \"$1\" \"$2\""),
    ]);
    // The last step stands in for wasm-opt, which gives other code and no names.
    let optimised = assemble("(module (func nop))");
    project.write("optimised", &optimised);
    let file = sizes(&project, &["--by", "symbol"]).remove(0);
    let table = project.run(&["size", "--by", "crate"]).stdout;
    assert_eq!(file["before"]["bytes"], own_module_size(&project));
    assert_eq!(file["bytes"], optimised.len());
    assert_eq!(json!([file["path"], file["before"]["step"]]), json!(["dist/app 2.wasm", "cp"]));
    assert_eq!(data_bytes(&file["before"], "app::SQUARES"), 32);
    assert!(table.contains("`cp` drops the names") && table.contains("  core\n"), "{table}");

    project.write("copy.sh", "echo no such luck >&2; exit 3");
    project.assert_refused(&["size"], "exit status: 3\n  no such luck");
    project.write("copy.sh", "");
    project.assert_refused(&["size"], "did not make dist/app 2.wasm");
}

#[test]
fn a_workspace_links_natively_where_it_cannot_for_webassembly() {
    let main = "extern \"C\" { static PADDING: u8; }\nuse std::os::unix::process::parent_id;\n\
                fn main() { println!(\"{} {}\", unsafe { PADDING }, parent_id()); }";
    let script = |bytes: u32| {
        format!("SECTIONS {{ .padding : {{ PADDING = .; BYTE(1); . += {bytes}; }} }} INSERT AFTER .rodata;")
    };
    let project = Project::new(&[
        ("Cargo.toml", "[workspace]\nmembers = ['app', 'shared']\nresolver = '2'\n"),
        (".cargo/config.toml", "[target.'cfg(unix)']\nrustflags = ['-Clink-arg=-Tpadding.ld']\n"),
        ("padding.ld", &script(1)),
        ("app/Cargo.toml", MANIFEST),
        ("app/src/main.rs", main),
        ("shared/Cargo.toml", &MANIFEST.replace("app", "shared")),
        ("shared/src/lib.rs", ""),
    ]);
    let output = project.run(&["size"]);
    assert!(output.stdout.starts_with("target/release/app: "), "{}{}", output.stdout, output.stderr);
    assert!(output.stderr.contains("native code stands in"), "{}", output.stderr);
    project.assert_refused(&["size", "--target", "wasm"], "app/src/main.rs:2: ");
    project.assert_refused(&["size", "shared"], "`shared` is a library, which links to nothing. Name the folder");

    // Cargo itself would not see this change.
    project.write("padding.ld", script(50_000));
    let file = sizes(&project, &["--target", "native"]).remove(0);
    assert_eq!(file["bytes"], own_size(&project, "cargo build --release", "target/release/app"));

    project.write("padding.ld", "");
    project.write("irlens.toml", "[[budget]]\nfile.bytes = 1");
    project.assert_refused(&["check"], "`--target native` links your own build");
    project.assert_refused(&["check", "--target", "native"], "PADDING");
    project.write("irlens.toml", "link.packages = ['ap']");
    project.assert_refused(&["size"], "names the package `ap`");
}

#[test]
fn a_build_command_runs_in_a_copy_and_trusts_no_earlier_build() {
    let steps = "[[link.step]]\ncommand = 'arm-none-eabi-strip {input}'\n";
    let project = committed(&[
        ("Makefile", MAKEFILE),
        ("main.c", FIRMWARE),
        ("length.h", "#define LENGTH 100"),
        ("irlens.toml", &format!("{MAKE}{steps}")),
        (".gitignore", "build/"),
    ]);
    let build = "rm -rf build && make && arm-none-eabi-strip build/fw.elf";
    let old = own_size(&project, build, "build/fw.elf");
    // The makefile does not know of the header, so make would keep the user's object.
    project.write("length.h", "#define LENGTH 5000");
    project.write("build/left.o", "from a source that is gone");
    let file = sizes(&project, &["--by", "file"]).remove(0);
    assert_eq!((data_bytes(&file, "main.c"), &file["ram_bytes"]), (20_000, &json!(200)));

    let why = sizes(&project, &["--why", "table"]).remove(0)["why"].take();
    assert_eq!(json!([why["chain"][1]["path"], why["chain"][1]["line"]]), json!(["main.c", 5]));

    let new = own_size(&project, build, "build/fw.elf");
    assert_eq!(file["bytes"], new);
    let before = tree(&project.root.join("build"));
    let diff = project.diff(&["--size", "--base", "HEAD"]);
    assert_eq!([&diff["files"][0]["old_bytes"], &diff["files"][0]["new_bytes"]], [old, new]);
    let markdown = project.run(&["diff", "--size", "--base", "HEAD", "--format", "markdown"]).stdout;
    assert!(markdown.contains("| `table` | data | 400 | 20,000 | 🔴 +19,600 |"), "{markdown}");
    let table = project.run(&["diff", "--size", "--base", "HEAD"]).stdout;
    assert!(table.contains("+19,600  400  20,000  data") && table.contains("200 → 200 in RAM (no change)"), "{table}");
    assert!(tree(&project.root.join("build")) == before);

    // A raw image has no format, and its budget needs no compiler of irlens's.
    let image = "[[link.step]]\ncommand = 'arm-none-eabi-objcopy -O binary {input} {output}'\noutput = 'fw.bin'\n";
    let budget = "[[budget]]\nfile.ram_bytes = 199\nfile_growth.bytes = 19_599\n";
    project.write("irlens.toml", format!("{MAKE}{image}{budget}"));
    project.write("length.h", "#define LENGTH 100");
    project.write("sizes.json", project.run(&["size", "--format", "json"]).stdout);
    project.write("length.h", "#define LENGTH 5000");
    let file = sizes(&project, &["--by", "symbol"]).remove(0);
    assert_eq!(file["bytes"], own_size(&project, "arm-none-eabi-objcopy -O binary build/fw.elf fw.bin", "fw.bin"));
    assert_eq!(data_bytes(&file["before"], "table"), 20_000);
    let checked = project.run(&["check", "--base-report", "sizes.json", "--format", "sarif"]);
    let results = &checked.json()["runs"][0]["results"];
    assert_eq!(
        json!([checked.status, results[0]["ruleId"], results[1]["ruleId"]]),
        json!([1, "file-budget", "file-growth-budget"])
    );
    assert_eq!(results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "irlens.toml");

    project.write("main.c", "void missing(void); void start(void) { missing(); }");
    project.assert_refused(&["size"], "undefined reference to `missing'");
}

#[test]
fn a_step_cannot_lose_a_file_or_do_nothing_in_silence() {
    let link = "link.command = 'cc main.c -o \"a 1\" && cp \"a 1\" b'\nlink.outputs = ['a 1', 'b']\n[[link.step]]\n";
    let project = Project::new(&[("main.c", "int main() {}")]);
    project.write("irlens.toml", format!("{link}command = 'strip {{input}} -o {{output}}'\noutput = 'out'"));
    project.assert_refused(&["size"], "put `{name}` into their `output`");

    project.write("irlens.toml", format!("{link}command = 'strip \"{{input}}\" -o elsewhere'"));
    let output = project.run(&["size"]);
    assert!(output.status == 0 && output.stderr.contains("left a 1 as it was"), "{}", output.stderr);
}

#[test]
fn sizes_are_compared_where_only_the_build_command_knows_the_flags() {
    let project = committed(&[
        ("main.c", "#include <own.h>\nint main() {}"),
        ("include/deep/own.h", "const char table[100] = {1};"),
        ("irlens.toml", "link.command = 'cc -Iinclude/deep main.c -o app'\nlink.outputs = ['app']"),
    ]);
    project.write("include/deep/own.h", "const char table[9100] = {1};");
    let output = project.run(&["diff", "--size", "--base", "HEAD"]);
    assert_eq!(output.status, 0, "{}", output.stderr);
    assert!(output.stdout.contains("+9,000") && output.stderr.contains("warning: main.c:1"), "{}", output.stderr);
    project.write("main.c", "int main() { broken }");
    project.assert_refused(&["diff", "--size", "--base", "HEAD"], "ended with");
}

#[test]
fn saved_sizes_of_nothing_or_of_another_target_are_no_base() {
    let (manifest, budget) = (format!("{MANIFEST}{CDYLIB}"), "[[budget]]\nfile_growth.bytes = 0");
    let project = Project::new(&[("Cargo.toml", &manifest), ("src/lib.rs", ""), ("irlens.toml", budget)]);
    let check = ["check", "--base-report", "old.json"];
    project.write("old.json", json!({ "files": [] }).to_string());
    project.assert_refused(&check, "old.json has no files");
    let native =
        json!({ "path": "libapp.so", "target": "x86_64-unknown-linux-gnu", "bytes": 400_000, "gzip_bytes": 1 });
    project.write("old.json", json!({ "files": [native] }).to_string());
    project.assert_refused(&check, "old.json is for x86_64-unknown-linux-gnu");
    assert_eq!(project.run(&[&check[..], &["--allow-other-build"]].concat()).status, 0);
}

#[test]
fn a_configured_cmake_folder_is_not_copied() {
    let command = "link.command = '''\r\ntest ! -e build\r\ncc main.c -o app\r\n'''\r\nlink.outputs = ['app']";
    let project = Project::new(&[("main.c", "int main() {}"), ("build/CMakeCache.txt", ""), ("irlens.toml", command)]);
    assert_eq!(sizes(&project, &[])[0]["bytes"], own_size(&project, "cc main.c -o app", "app"));
    project.write("CMakeCache.txt", "");
    project.assert_refused(&["size"], "would write to your files");
}

#[test]
fn what_links_to_nothing_says_what_to_do() {
    let library = Project::new(&[("Cargo.toml", MANIFEST), ("src/lib.rs", "")]);
    library.assert_refused(&["size"], "add `crate-type = [\"cdylib\", \"rlib\"]`");
    let without_command = Project::new(&[("main.c", "int main() {}"), ("irlens.toml", "[[budget]]\nfile.bytes = 1")]);
    for command in ["size", "check"] {
        without_command.assert_refused(&[command], "[link]\n  command = \"make\"");
    }
}
