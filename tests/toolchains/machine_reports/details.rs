//! The details of machine code. Expected values come from the compiler's own figures or from the definitions.

use serde_json::{Value, json};

use super::{TRIPLES, assert_has_lines, bytes, clang, details, lines};
use crate::support::{Project, function, functions, schema_error};
use crate::{compile, settled, tool, trusted};

const FRAMES: &str = "
void use(void *); int get(int); void many(long, long, long, long, long, long, long, long, long, long);
_Noreturn void give_up(int);
int leaf(int a) { return a + 1; }
int saves(int a, int b) { return get(a) * get(b) + a + b; }
void small(void) { char a[40]; use(a); }
void page(void) { char a[5000]; use(a); }
void huge(void) { char a[100000]; use(a); }
void arguments(long a) { many(a, 1, 2, 3, 4, 5, 6, 7, 8, 9); get(0); }
int early(int a) { if (a) return 1; char b[64]; use(b); return b[0]; }
int fails(int a) { char b[16]; if (get(a)) give_up(a); use(b); if (get(b[1])) give_up(2); return b[0]; }
void grows(int n) { char a[n]; use(a); }
";

const CALLS: &str = "
#define KEEP __attribute__((noinline)) static
volatile int sink;
int (*volatile chosen)(int);
KEEP int own(int a) { sink = a; return sink * 3; }
KEEP int shared(int a) { sink = a; return sink * 5; }
KEEP int stored(int a) { sink = a; return sink * 7; }
KEEP int passed(int a) { sink = a; return sink * 11; }
int (*volatile table[])(int) = { stored };
KEEP int first(int a) { return own(a) + shared(a) + stored(a) + passed(a); }
KEEP int second(int a) { chosen = passed; return shared(a) + chosen(a); }
void _start(void) { for (;;) sink = first(sink) + second(sink); }
";

const SUM: &str = "static inline int twice(int x) {
  return x * x + 3;
}
int sum(const int *p, int n) {
  int total = 0;
  for (int i = 0; i < n; i++)
    total += twice(p[i]);
  return total;
}
";

/// The report with details on x86-64 functions, each given as its name and its instructions.
fn assembled(bodies: &[(&str, &str)]) -> (Project, Value) {
    let mut text = ".intel_syntax noprefix\n".to_owned();
    for (name, body) in bodies {
        text += &format!(".globl {name}\n.type {name}, @function\n{name}:\n{body}\n.size {name}, .-{name}\n");
    }
    let project = Project::new(&[("a.s", &text)]);
    clang(&project, TRIPLES[0], "-c a.s");
    let report = project.report(&["a.o", "--details"]);
    assert_eq!(schema_error("report", &report), None);
    (project, report)
}

#[test]
fn frames_are_what_the_compilers_say() {
    let project = Project::new(&[("f.c", FRAMES)]);
    let clang = tool("clang");
    let mut differences = Vec::new();
    for (compiler, flags) in [
        ("gcc", "-O2"),
        ("gcc", "-O0"),
        ("gcc", "-O2 -fstack-clash-protection"),
        ("arm-none-eabi-gcc", "-O2 -mthumb -mcpu=cortex-m4"),
        ("arm-none-eabi-gcc", "-Os -mthumb -mcpu=cortex-m0"),
        (&clang, "-O2 --target=aarch64-linux-gnu"),
        (&clang, "-O2 --target=riscv64-linux-gnu"),
        (&clang, "-O2 --target=riscv32-unknown-elf"),
        (&clang, "-O2 --target=thumbv7em-none-eabi"),
    ] {
        compile(&project, compiler, &format!("{flags} -fstack-usage -c f.c"));
        let report = project.report(&["f.o", "--details"]);
        let usage = std::fs::read_to_string(project.root.join("f.su")).unwrap();
        assert_eq!(usage.lines().count(), functions(&report).len());
        for line in usage.lines() {
            let [place, size, kind] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let frame = &details(&report, place.rsplit(':').next().unwrap())["frame"];
            // Of a frame that grows, gcc also counts what it may lose to alignment.
            let is_same = match kind {
                "dynamic" => frame["dynamic"] == true,
                _ => frame["dynamic"] == false && frame["bytes"] == size.parse::<u64>().unwrap(),
            };
            differences.extend((!is_same).then(|| format!("{compiler} {flags}: {line}: {frame}")));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn a_cold_part_belongs_to_the_frame_of_its_function() {
    let text = "struct E { E(int); };\nint f(int a) { if (a < 0) throw E(a); return a * 2; }\n";
    let project = Project::new(&[("f.cpp", text)]);
    compile(&project, "g++", "-O2 -fstack-usage -c f.cpp");
    let usage = std::fs::read_to_string(project.root.join("f.su")).unwrap();
    let report = project.report(&["f.o", "--details"]);
    let (hot, cold) = (details(&report, "f(int)"), details(&report, "f(int) [clone .cold]"));
    assert_eq!(hot["frame"]["bytes"].to_string(), usage.split('\t').nth(1).unwrap());
    assert_eq!((&cold["frame"]["bytes"], &cold["frame"]["shared"]), (&Value::Null, &json!(true)));
    // What describes the type `E` is two pointers, and the name `1E` with its zero.
    let retained = report["totals"]["bytes"].as_u64().unwrap() + 16 + 3;
    assert_eq!((&hot["flags"], &hot["retained_bytes"]), (&json!([]), &json!(retained)));
}

#[test]
fn loads_and_stores_of_the_frame() {
    let (_, report) = assembled(&[
        ("direct", "push rbx; sub rsp, 16; mov [rsp], edi; add [rsp], esi; mov eax, [rdx]; add rsp, 16; pop rbx; ret"),
        (
            "pointer",
            "push rbp; mov rbp, rsp; lea rax, [rbp-8]; mov [rax+rdi], sil; mov rax, [rax]; mov [rax], sil; leave; ret",
        ),
        ("plain_rbp", "mov rbp, rdi; mov eax, [rbp]; ret"),
        ("unbalanced", "push rdi; ret"),
    ]);
    let frame =
        |bytes: Value, loads, stores| json!({ "bytes": bytes, "dynamic": false, "loads": loads, "stores": stores });
    assert_eq!(details(&report, "direct")["frame"], frame(json!(8 + 8 + 16), 2, 3));
    assert_eq!(details(&report, "direct")["memory"], json!({ "loads": 3, "stores": 3 }));
    assert_eq!(details(&report, "pointer")["frame"], frame(json!(16), 2, 2));
    assert_eq!(details(&report, "plain_rbp")["frame"], frame(json!(8), 0, 0));
    assert_eq!(details(&report, "unbalanced")["frame"], frame(Value::Null, 0, 1));
}

#[test]
fn loops_may_nest_and_have_several_entries() {
    let (project, report) = assembled(&[
        ("nested", "1: mov ecx, esi; 2: dec ecx; jne 2b; dec edi; jne 1b; ret"),
        ("two_ways", "test edi, edi; je 2f; 1: inc eax; 2: dec esi; jne 1b; ret"),
        ("jumps_back", "jmp 2f; 1: ret; 2: jmp 1b"),
        ("after_abort", "test edi, edi; je 3f; 1: test esi, esi; je 2f; ret; 2: call abort; 3: inc esi; jmp 1b"),
    ]);
    let found = |header, depth, irreducible, blocks, insts| {
        json!({ "header": header, "depth": depth, "irreducible": irreducible, "blocks": blocks, "insts": insts,
            "calls": 0, "address_ops": 0 })
    };
    assert_eq!(details(&report, "nested")["loops"], json!([found(0, 1, false, 3, 5), found(1, 2, false, 1, 2)]));
    assert_eq!(details(&report, "two_ways")["loops"], json!([found(1, 1, true, 2, 3)]));
    assert_eq!(details(&report, "jumps_back")["loops"], json!([]));
    assert_eq!(details(&report, "after_abort")["loops"], json!([]));
    assert_has_lines(
        &lines(&project, "show a.o nested --cfg"),
        &[r#"block1 [label="block1\n2 insts\nloop depth 2"];"#, "block2 -> block0 [label=true, color=blue];"],
    );
    let stats = project.run(&["stats", "a.o", "--format", "json"]).json();
    assert_eq!((&stats["loops_by_depth"], &stats["irreducible_loops"]), (&json!({ "1": 2, "2": 1 }), &json!(1)));
}

#[test]
fn calls_flags_and_marks() {
    let (project, report) = assembled(&[
        ("leaf", "ret"),
        ("chain", "call leaf; jmp leaf"),
        ("maybe", "test edi, edi; jne leaf; ret"),
        ("itself", "call itself; ret"),
        ("ping", "call pong; ret"),
        ("pong", "call ping; ret"),
        ("stops", "ud2"),
        ("asserts", "call __assert_fail"),
        (
            "mixed",
            "call malloc; call malloc; call rax; test eax, eax; je 1f; js 2f; jmp free; 1: call stops; 2: call asserts",
        ),
    ]);
    for (name, flags) in [
        ("leaf", json!(["leaf"])),
        ("chain", json!(["leaf_caller", "chain_call"])),
        ("maybe", json!(["leaf_caller"])),
        ("itself", json!(["recursive"])),
        ("ping", json!(["in_cycle", "chain_call"])),
        ("mixed", json!([])),
    ] {
        assert_eq!(details(&report, name)["flags"], flags, "{name}");
    }
    assert_eq!(details(&report, "mixed")["calls"], json!({ "direct": 5, "indirect": 1, "imported": 3, "tail": 1 }));
    assert_eq!(
        details(&report, "leaf")["callers"],
        json!([{ "name": "chain", "sites": 2 }, { "name": "maybe", "sites": 1 }])
    );
    assert_has_lines(
        &lines(&project, "show a.o mixed --details"),
        &[
            ";; Callees: malloc ×2 (allocates), stops ×1 (traps), asserts ×1 (panics), free ×1, 1 indirect",
            "call malloc ;; call, import, allocates",
            ";; The statistics on SSA, and runs, are for WebAssembly only.",
        ],
    );
}

#[test]
fn a_function_whose_address_is_taken_is_not_retained() {
    let project = Project::new(&[("c.c", CALLS)]);
    for triple in TRIPLES {
        clang(&project, triple, "-O1 -fno-pic -c c.c -o fixed.o");
        clang(&project, triple, "-O1 -fPIE -c c.c -o movable.o");
        clang(&project, triple, "-fuse-ld=lld -nostdlib -static fixed.o -o fixed");
        let mut files = vec![("fixed.o", "symbol"), ("fixed", "entry")];
        // Elsewhere position-independent code adds an offset to a base that only a run knows.
        if triple.contains("64") {
            clang(&project, triple, "-fuse-ld=lld -nostdlib -pie movable.o -o movable");
            files.extend([("movable.o", "symbol"), ("movable", "entry")]);
        }
        for (file, root) in files {
            let report = project.report(&[file, "--details", "--sort", "retained"]);
            let retained = |name| function(&report, name)["retained_bytes"].as_u64().unwrap();
            assert_eq!(retained("first"), bytes(&report, "first") + bytes(&report, "own"), "{triple} {file}");
            assert_eq!(retained("_start") + bytes(&report, "stored"), report["totals"]["bytes"], "{triple} {file}");
            let path = json!({ "root": root, "functions": ["_start", "first", "own"], "length": 3 });
            assert_eq!(details(&report, "own")["path"], path, "{triple} {file}");
            assert!(details(&report, "own")["call_graph_limit"].is_string());
        }
    }
}

#[test]
fn calls_between_the_objects_of_an_archive() {
    let project = Project::new(&[
        ("a.c", "int g(int); int f(int a) { return g(a) + 1; }"),
        ("b.c", "int g(int a) { return a; }"),
    ]);
    clang(&project, TRIPLES[2], "-O1 -c a.c b.c");
    compile(&project, "ar", "rc both.a a.o b.o");
    let report = project.report(&["both.a", "--details"]);
    assert_eq!(details(&report, "f")["callees"], json!([{ "name": "g", "sites": 1, "imported": false, "mark": null }]));
    assert_eq!(details(&report, "g")["callers"], json!([{ "name": "f", "sites": 1 }]));
}

#[test]
fn source_lines_and_inlining_on_every_architecture() {
    let project = Project::new(&[("sum.c", SUM)]);
    for triple in TRIPLES {
        let shown = project.run(&["show", "sum.c", "sum", "--target", triple, "--format", "json"]).json();
        let (insts, inlining) = (shown["counts"]["insts"].as_u64().unwrap(), &shown["details"]["inlining"]);
        assert_eq!(inlining["callees"][0]["name"], "twice", "{triple}");
        assert_eq!(inlining["own_insts"].as_u64().unwrap() + inlining["inlined_insts"].as_u64().unwrap(), insts);
        let sum = |rows: &Value, key: &str| {
            rows.as_array().unwrap().iter().map(|row| row[key].as_u64().unwrap()).sum::<u64>()
        };
        assert_eq!(sum(&shown["graph"][0]["blocks"], "insts"), insts, "{triple}");
        let opcodes = Value::from_iter(shown["details"]["opcodes"].as_object().unwrap().values().cloned());
        assert_eq!(sum(&opcodes, "bytes"), shown["counts"]["bytes"], "{triple}");
        assert!(shown["costliest_lines"].as_array().unwrap().iter().any(|line| line["line"] == 7), "{triple}");
    }
    let listing = lines(&project, &format!("show sum.c sum --target {} --ir", TRIPLES[0]));
    assert_has_lines(&listing, &[";; 7: total += twice(p[i]); (inlined: twice, sum.c:1)"]);
}

#[test]
fn two_targets_side_by_side() {
    let project = Project::new(&[("f.c", "int f(int *p) {\n  return *p;\n}\n"), ("a.wat", "(func $f)")]);
    assert_has_lines(
        &lines(&project, "show f.c f --target wasm --beside aarch64-linux-gnu"),
        &[
            ";; Each kind of code has instructions of its own, so the counts of the two cannot be compared.",
            ";; 2: return *p;",
            "(1 inst) │ (2 insts)",
        ],
    );
    project.assert_refused(&["show", "a.wat", "f", "--beside", "native"], "--beside needs Rust, C or C++ source");

    project.write("f.c", "#ifdef __wasm__\n#error no\n#endif\nint f(int *p) { return *p; }\n");
    let output = project.run(&["show", "f.c", "f", "--target", "wasm", "--beside", "aarch64-linux-gnu"]);
    assert!(output.status == 2 && output.stdout.contains("ldr w0, [x0]"), "{}{}", output.stdout, output.stderr);
    assert!(!output.stdout.contains("(0 insts)"), "{}", output.stdout);
}

#[test]
fn a_lens_and_a_hover_name_the_kind_of_code() {
    let text = "int g(int);\nint f(int a) { return g(a) + 1; }\n";
    let project = Project::new(&[("f.c", text), ("irlens.toml", "target = 'aarch64-linux-gnu'")]);
    let (mut client, uri) = (trusted(&project, json!({})), project.uri("f.c"));
    client.open(&uri, text);
    let titles = settled(&mut client, &uri);
    assert!(titles[0].ends_with("1 call · 0 addr ops · aarch64"), "{titles:?}");
    let hover = client.hover(&uri, (1, 4)).unwrap();
    for part in ["Built for `aarch64", "stack frame: 16 bytes"] {
        assert!(hover.contains(part) && !hover.contains("SSA"), "{hover}");
    }
}
