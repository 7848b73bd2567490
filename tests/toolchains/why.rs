//! What keeps code and data in a program: `size --why`, and the retained size.

use serde_json::{Value, json};

use crate::compile;
use crate::support::{Project, function, schema_error};

const LIBRARY: &str = "static const unsigned table[10000] = {1, 2, 3};
__attribute__((noinline)) unsigned look_up(unsigned i) { return table[i]; }
";

const PROGRAM: &str = "unsigned look_up(unsigned i);
static const unsigned shared[500] = {4, 5};
static unsigned first(unsigned i) { return look_up(i) + 1; }
static unsigned second(unsigned i) { return shared[i]; }
static unsigned (*const handlers[])(unsigned) = {first, second};
__attribute__((noinline)) static unsigned dispatch(unsigned i) { return handlers[i & 1](i); }
unsigned start(unsigned i) {
    return dispatch(i) + shared[i];
}
";

const TARGETS: [&str; 6] =
    ["wasm32", "x86_64-linux-gnu", "i386-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu", "thumbv7m-none-eabi"];

fn linked(target: &str) -> Project {
    let project = Project::new(&[("main.c", PROGRAM), ("sysroot/library.c", LIBRARY)]);
    let linker = if target == "wasm32" { "-Wl,--no-entry,--export=start" } else { "-fuse-ld=lld -Wl,--entry=start" };
    compile(&project, "clang-19", &format!("--target={target} -O1 -g -c main.c sysroot/library.c"));
    compile(&project, "clang-19", &format!("--target={target} {linker} -nostdlib main.o library.o -o app"));
    project
}

fn why(project: &Project, name: &str) -> Value {
    let output = project.run(&["size", "app", "--why", name, "--format", "json"]);
    assert_eq!((output.status, output.stderr.as_str()), (0, ""));
    assert_eq!(schema_error("size", &output.json()), None);
    output.json()["files"][0]["why"].take()
}

fn column(why: &Value, key: &str) -> Value {
    why["chain"].as_array().unwrap().iter().map(|step| step[key].clone()).collect()
}

#[test]
fn a_chain_leads_through_calls_and_tables_to_data_on_every_target() {
    for target in TARGETS {
        let project = linked(target);
        let why = why(&project, "table");
        let names = json!(["start", "dispatch", "handlers", "first", "look_up", "table"]);
        assert_eq!(column(&why, "name"), names, "{target}");
        assert_eq!(column(&why, "link"), json!([null, "call", "reference", "reference", "call", "reference"]));
        assert_eq!(column(&why, "line"), json!([null, 8, 6, 5, 3, null]), "{target}");
        let report = project.report(&["app", "--sort", "retained"]);
        let bytes = |name| function(&report, name)["counts"]["bytes"].as_u64().unwrap();
        assert_eq!([&why["cut"]["step"], &why["cut"]["saved_bytes"]], [4, bytes("look_up") + 40_000], "{target}");

        // `shared` stays for `start`.
        let handlers = why["chain"][2]["bytes"].as_u64().unwrap();
        let code: u64 = ["dispatch", "first", "second", "look_up"].into_iter().map(bytes).sum();
        assert_eq!(function(&report, "dispatch")["retained_bytes"], code + handlers + 40_000, "{target}");

        let object = project.report(&["library.o", "--sort", "retained"]);
        let look_up = function(&object, "look_up");
        assert_eq!(look_up["retained_bytes"], look_up["counts"]["bytes"].as_u64().unwrap() + 40_000, "{target}");
        let object = project.report(&["main.o", "--sort", "retained"]);
        let bytes = |name| function(&object, name)["counts"]["bytes"].as_u64().unwrap();
        let code: u64 = ["dispatch", "first", "second"].into_iter().map(bytes).sum();
        assert_eq!(function(&object, "dispatch")["retained_bytes"], code + handlers, "{target}");
    }
}

#[test]
fn the_answer_says_what_stays_and_what_is_uncertain() {
    let project = linked("wasm32");
    let text = project.run(&["size", "app", "--why", "shared"]).stdout;
    assert!(text.contains("refers to shared, at main.c:8\n"), "{text}");
    assert!(text.contains(", 0 bytes would go.\n`shared` is also used by `second`."), "{text}");
    project.assert_refused(&["size", "app", "--why", "look"], "similar names are `look_up`");

    // Without the linker's padding, only the signature ties a function in the table to a call.
    let linker = "-Wl,--no-entry,--export=start,--compress-relocations,--strip-debug,--keep-section=name";
    compile(&project, "clang-19", &format!("--target=wasm32 {linker} -nostdlib main.o library.o -o app"));
    let why = why(&project, "look_up");
    assert_eq!(column(&why, "link"), json!([null, "call", "indirect_call", "call"]));
    assert!(project.run(&["size", "app", "--why", "look_up"]).stdout.contains("The chain is uncertain."));
}

#[test]
fn a_module_finds_its_debug_file_and_refuses_one_of_another_build() {
    let project = linked("wasm32");
    let full = std::fs::read(project.root.join("app")).unwrap();
    compile(&project, "llvm-strip-19", "app");
    let stripped = std::fs::read(project.root.join("app")).unwrap();
    let name_debug_file = |url: &str| {
        let payload = [&[19][..], b"external_debug_info", &[url.len() as u8], url.as_bytes()].concat();
        project.write("app", [&stripped[..], &[0, payload.len() as u8], &payload].concat());
    };
    let warning = || project.run(&["size", "app"]).stderr;

    name_debug_file("https://example.invalid/app.debug.wasm");
    assert!(warning().contains("irlens fetches nothing"), "{}", warning());

    name_debug_file("debug/my%20app.wasm");
    assert!(warning().contains("was not found"), "{}", warning());
    project.write("debug/my app.wasm", &full);
    assert_eq!(function(&project.report(&["app"]), "start")["origin"], json!({ "path": "main.c", "line": 7 }));
    assert_eq!(column(&why(&project, "table"), "line"), json!([null, 8, 6, 5, 3, null]));

    let other = "--target=wasm32 -Wl,--no-entry,--export=start -g -nostdlib main.c library.o -o other";
    compile(&project, "clang-19", other);
    project.write("debug/my app.wasm", std::fs::read(project.root.join("other")).unwrap());
    assert!(warning().contains("its code differs"), "{}", warning());
    let refused = project.run(&["report", "app", "--format", "json"]);
    assert!(refused.stderr.contains("its code differs"));
    assert_eq!(function(&refused.json(), "start")["origin"], Value::Null);
}
