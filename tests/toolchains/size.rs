//! `irlens size` on real linked files, beside `llvm-size`, `llvm-nm`, `wasm-objdump` and `gzip`.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value, json};

use crate::compile;
use crate::support::{Project, schema_error};

const GROUPINGS: [&str; 6] = ["section", "crate", "file", "module", "symbol", "cause"];

const C_PROGRAM: &str = r#"
const unsigned table[10000] = {1, 2, 3};
unsigned counters[100] = {1};
unsigned zeroed[500];
__attribute__((noinline)) const char *greeting(void) { return "a string of forty bytes, with its zero."; }
unsigned start(unsigned i) { return table[i] + counters[i]++ + zeroed[i]++ + greeting()[i]; }
"#;

const RUST_PROGRAM: &str = r#"
#[inline(never)]
fn largest<T: PartialOrd + Copy>(items: &[T]) -> T {
    items.iter().fold(items[0], |best, &item| if item > best { item } else { best })
}

fn main() {
    let lengths: Vec<usize> = std::env::args().map(|argument| argument.len()).collect();
    let halves: Vec<f64> = lengths.iter().map(|&length| length as f64 / 2.0).collect();
    println!("{} {}", largest(&lengths), largest(&halves));
}
"#;

/// Checks that the items add up to the file.
fn size(project: &Project, file: &str, by: &str) -> Value {
    let output = project.run(&["size", "--format", "json", "--by", by, file]);
    assert_eq!((output.status, output.stderr.as_str()), (0, ""));
    assert_eq!(schema_error("size", &output.json()), None);
    let sized = output.json()["files"][0].take();
    let length = project.root.join(file).metadata().unwrap().len();
    assert_eq!((sum(&sized, |_| true), sized["bytes"].as_u64().unwrap()), (length, length), "{file} by {by}");
    sized
}

fn sum(sized: &Value, is_wanted: impl Fn(&Value) -> bool) -> u64 {
    let items = sized["items"].as_array().unwrap().iter().filter(|item| is_wanted(item));
    items.map(|item| item["bytes"].as_u64().unwrap()).sum()
}

fn bytes_of(sized: &Value, name: &str, kind: &str) -> u64 {
    sum(sized, |item| item["name"] == name && item["kind"] == kind)
}

fn output(project: &Project, command: &str) -> Vec<u8> {
    let mut words = command.split(' ');
    let output = Command::new(words.next().unwrap()).args(words).current_dir(&project.root).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// The lines that a tool prints, each as its words.
fn table(project: &Project, command: &str) -> Vec<Vec<String>> {
    let text = String::from_utf8(output(project, command)).unwrap();
    text.lines().map(|line| line.split_whitespace().map(str::to_owned).collect()).collect()
}

fn share_with_owner(sized: &Value) -> f64 {
    let is_program = |item: &Value| item["kind"] == "code" || item["kind"] == "data";
    let is_owned = |item: &Value| is_program(item) && !item["name"].as_str().unwrap().starts_with("[section");
    sum(sized, is_owned) as f64 / sum(sized, is_program) as f64
}

#[test]
fn data_has_its_name_or_its_user_in_every_format() {
    let project = Project::new(&[("a.c", C_PROGRAM)]);
    for target in [
        "wasm32 -Wl,--no-entry,--export=start",
        "x86_64-linux-gnu",
        "i386-linux-gnu",
        "aarch64-linux-gnu",
        "riscv64-linux-gnu",
        "thumbv6m-none-eabi",
    ] {
        let linker = if target.starts_with("wasm") { "" } else { " -fuse-ld=lld -Wl,--entry=start" };
        compile(&project, "clang-19", &format!("--target={target}{linker} -O1 -g -nostdlib a.c -o a"));
        let by_symbol = size(&project, "a", "symbol");
        assert_eq!(
            (bytes_of(&by_symbol, "table", "data"), bytes_of(&by_symbol, "counters", "data")),
            (40_000, 400),
            "{target}"
        );
        // Padding may follow the string.
        let string = bytes_of(&by_symbol, "greeting", "data") + bytes_of(&by_symbol, "start", "data");
        assert!((40..64).contains(&string), "{target}: {by_symbol}");
        assert_eq!(bytes_of(&size(&project, "a", "file"), "a.c", "data"), 40_400 + string, "{target}");
    }
}

#[test]
fn firmware_has_the_flash_and_the_ram_that_size_prints() {
    let project = Project::new(&[("a.c", C_PROGRAM)]);
    compile(&project, "arm-none-eabi-gcc", "-mthumb -mcpu=cortex-m4 -Os -g -nostdlib -Wl,--entry=start a.c -o a.elf");
    let [text, data, bss] =
        [0, 1, 2].map(|column| table(&project, "llvm-size-19 a.elf")[1][column].parse::<u64>().unwrap());
    let sized = size(&project, "a.elf", "section");
    assert_eq!([&sized["flash_bytes"], &sized["ram_bytes"]], [text + data, data + bss]);

    for (by, name) in [("section", ".bss"), ("symbol", "zeroed"), ("file", "a.c"), ("cause", ".bss")] {
        let zeroed = json!([{ "name": name, "kind": "data", "bytes": bss }]);
        assert_eq!(size(&project, "a.elf", by)["zeroed_items"], zeroed);
    }
    let printed = project.run(&["size", "--by", "symbol", "a.elf"]).stdout;
    assert!(printed.contains("2,000 bytes are zeroed") && printed.contains("2,000  100.0%  data  zeroed"), "{printed}");
}

/// Vendors' linker scripts put such code into `.data`, which `size` then takes for text.
#[test]
fn code_that_is_copied_to_ram_takes_ram() {
    let fast = "__attribute__((section(\".ramfunc\"))) unsigned fast(void) { return counters[1]; }";
    let script = "SECTIONS { .text 0x200000 : AT(0x8000000) { *(.text* .rodata*) }
                  .data 0x20000000 : AT(0x8010000) { *(.data* .ramfunc) } .bss : { *(.bss*) } }";
    let project = Project::new(&[("a.c", &format!("{C_PROGRAM}{fast}")), ("a.ld", script)]);
    let flags = "-mthumb -mcpu=cortex-m4 -Os -nostdlib -Wl,--entry=start -Ta.ld a.c -o a.elf";
    compile(&project, "arm-none-eabi-gcc", flags);
    let rows = table(&project, "llvm-size-19 -A a.elf");
    let [text, data, bss] = [".text", ".data", ".bss"].map(|name| {
        let row = rows.iter().find(|row| row.first().is_some_and(|first| first == name)).unwrap();
        row[1].parse::<u64>().unwrap()
    });
    let sized = size(&project, "a.elf", "section");
    assert_eq!([&sized["flash_bytes"], &sized["ram_bytes"]], [text + data, data + bss]);
}

#[test]
fn what_is_not_mangled_counts_for_its_crate_and_its_module() {
    let source = "pub mod api {
        #[no_mangle] pub static WEIGHTS: [u8; 300] = [7; 300];
        pub struct Scale;
        impl Scale { #[no_mangle] pub extern \"C\" fn weigh(i: u8) -> u8 { WEIGHTS[i as usize] ^ i } }
    }";
    let project = Project::new(&[("app.rs", source)]);
    compile(&project, "rustc", "-O -g --crate-type=cdylib --target=wasm32-unknown-unknown app.rs");
    let code = bytes_of(&size(&project, "app.wasm", "symbol"), "weigh", "code");
    assert!(code > 0);
    for (by, name) in [("crate", "app"), ("module", "app::api")] {
        let sized = size(&project, "app.wasm", by);
        assert_eq!([bytes_of(&sized, name, "code"), bytes_of(&sized, name, "data")], [code, 300], "{sized}");
    }
    assert_eq!(project.report(&["--group-by", "crate", "app.rs"])["groups"][0]["name"], "app");
    let groups = project.report(&["--group-by", "crate", "app.wasm"]);
    let own = groups["groups"].as_array().unwrap().iter().find(|group| group["name"] == "app");
    assert_eq!(own.map(|group| &group["counts"]["bytes"]), Some(&json!(code)), "{groups}");
}

#[test]
fn a_native_rust_program_has_the_sections_and_symbols_that_llvm_prints() {
    let project = Project::new(&[("app.rs", RUST_PROGRAM)]);
    compile(&project, "rustc", "-O -g -Csymbol-mangling-version=v0 app.rs");
    let [by_section, by_crate, _, _, by_symbol, by_cause] = GROUPINGS.map(|by| size(&project, "app", by));
    assert!(by_section["flash_bytes"].is_null());

    let sections = table(&project, "llvm-size-19 -A app");
    let has_content = |row: &&Vec<String>| {
        row.len() == 3 && row[0].starts_with('.') && !row[0].contains("bss") && !row[0].contains("padding")
    };
    assert!(sections.iter().filter(has_content).count() > 20);
    for row in sections.iter().filter(has_content) {
        assert_eq!(sum(&by_section, |item| item["name"] == row[0]).to_string(), row[1], "{row:?}");
    }

    let mut own: BTreeMap<String, u64> = BTreeMap::new();
    for row in table(&project, "llvm-nm-19 -CS --radix=d app")
        .iter()
        .filter(|row| row.len() == 4 && row[3].starts_with("app::largest"))
    {
        own.insert(row[3].clone(), row[1].parse().unwrap());
    }
    assert_eq!(own.len(), 2);
    for (name, &bytes) in &own {
        assert_eq!(bytes_of(&by_symbol, name, "code"), bytes, "{name}");
    }
    assert!(bytes_of(&by_crate, "app", "code") > own.values().sum());
    assert!(bytes_of(&by_cause, "copies of generics", "code") >= *own.values().min().unwrap());
    assert!(["panics", "formatting", "allocation"].iter().all(|cause| bytes_of(&by_cause, cause, "code") > 0));
    assert!(share_with_owner(&by_symbol) > 0.9);

    // Two compressors never agree to the byte.
    let ratio = by_section["gzip_bytes"].as_f64().unwrap() / output(&project, "gzip -c app").len() as f64;
    assert!((0.97..1.03).contains(&ratio), "{ratio}");

    compile(&project, "strip", "app");
    assert_eq!(
        bytes_of(&size(&project, "app", "symbol"), "[section .text]", "code"),
        bytes_of(&by_section, ".text", "code")
    );
}

#[test]
fn a_rust_module_has_the_functions_of_its_report() {
    let source = "#[unsafe(no_mangle)] pub extern \"C\" fn length(x: f64) -> usize { format!(\"{x:?}\").len() }";
    let project = Project::new(&[("app.rs", source)]);
    compile(&project, "rustc", "-O -g --crate-type=cdylib --target=wasm32-unknown-unknown app.rs");
    let [by_section, _, _, _, by_symbol, by_cause] = GROUPINGS.map(|by| size(&project, "app.wasm", by));
    let owned_code = sum(&by_symbol, |item| item["kind"] == "code" && item["name"] != "[section code]");
    assert_eq!(project.report(&["app.wasm"])["totals"]["bytes"], owned_code);
    assert!(bytes_of(&by_cause, "formatting", "code") > owned_code / 3);

    // A row has `Code start=0x... end=0x...`. The id and the length before `start` count with the section.
    let (mut previous_end, mut sections) = (8, 0);
    for row in
        table(&project, "wasm-objdump -h app.wasm").iter().filter(|row| row.len() > 3 && row[2].starts_with("end="))
    {
        let name = match row[0].as_str() {
            "Custom" => format!("custom {}", row[4]),
            "Elem" => "element".to_owned(),
            name => name.to_lowercase(),
        };
        let end = u64::from_str_radix(row[2].trim_start_matches("end=0x"), 16).unwrap();
        assert_eq!(sum(&by_section, |item| item["name"] == name), end - previous_end, "{name}");
        (previous_end, sections) = (end, sections + 1);
    }
    assert!(sections > 10);
    let details = table(&project, "wasm-objdump -x -j Code app.wasm");
    let length = details.iter().find(|row| row.last().is_some_and(|name| name == "<length>")).unwrap();
    assert_eq!(format!("size={}", bytes_of(&by_symbol, "length", "code")), length[2]);

    let why = project.run(&["size", "app.wasm", "--why", "flt2dec"]);
    assert!(why.stdout.starts_with("app.wasm: `core::num::flt2dec::"), "{}{}", why.stdout, why.stderr);
    assert!(!why.stdout.contains(" 0 bytes would go"), "{}", why.stdout);

    let why = project.run(&["size", "app.wasm", "--why", "formatting", "--format", "json"]).json();
    assert!(why["files"][0]["why"]["matches"].as_u64().unwrap() > 10, "{why}");
    let formatting = sum(&by_cause, |item| item["name"] == "formatting").to_string();
    let causes = project.run(&["size", "app.wasm", "--by", "cause"]).stdout.replace(',', "");
    let rows = Vec::from_iter(causes.lines().filter(|line| line.ends_with(" formatting")));
    assert!(rows.len() == 1 && rows[0].trim_start().starts_with(&formatting), "{causes}");

    // `--why` needs the whole module in memory. Without it, the code is read a part at a time.
    let whole = project.run(&["size", "app.wasm", "--why", "length", "--by", "symbol", "--format", "json"]).json();
    for key in ["items", "gzip_bytes"] {
        assert_eq!(whole["files"][0][key], by_symbol[key]);
    }

    assert!(share_with_owner(&by_symbol) > 0.9);
    let groups = project.report(&["--group-by", "crate", "app.wasm"]);
    assert!(groups["groups"].as_array().unwrap().iter().any(|group| group["name"] == "core"), "{groups}");
}

#[test]
fn what_is_not_linked_is_refused() {
    let project = Project::new(&[("a.c", C_PROGRAM)]);
    for target in ["wasm32", "x86_64-linux-gnu"] {
        compile(&project, "clang-19", &format!("--target={target} -c a.c"));
        project.assert_refused(&["size", "a.o"], "it is not linked");
    }
    for path in ["a.c", "."] {
        project.assert_refused(&["size", path], "name the module or the program that you ship");
    }
}
