//! The same code in every kind of file.

use serde_json::Value;

use super::{ARCHITECTURES, STUBS, clang, counts_by_name};
use crate::compile;
use crate::support::{Project, case, four_counts, function, functions, names};

const CALLS: &str = "int outside(int);
__attribute__((noinline)) int inside(int x) { return x * 3; }
int both(int x) {
    return outside(x) + inside(outside(x + 1));
}
";

fn project() -> Project {
    Project::new(&[("calls.c", CALLS), ("switches.c", &case("machine/switches.c")), ("stubs.c", STUBS)])
}

/// The lines of the listing of `both` that are calls.
fn calls_of_both(project: &Project, file: &str) -> Vec<String> {
    let output = project.run(&["show", file, "both"]);
    assert_eq!(output.status, 0, "{}", output.stderr);
    let is_call = |line: &&str| {
        line.split_once(";; ").is_some_and(|(code, marks)| !code.trim().is_empty() && marks.starts_with("call"))
    };
    output.stdout.lines().filter(is_call).map(str::to_owned).collect()
}

#[track_caller]
fn assert_names_callees(project: &Project, file: &str) {
    let calls = calls_of_both(project, file);
    let naming = |callee: &str| calls.iter().filter(|line| line.contains(callee)).count();
    assert_eq!((naming("outside"), naming("inside")), (2, 1), "{file}: {calls:#?}");
}

#[track_caller]
fn assert_has_lines(report: &Value) {
    let lines = ["inside", "both"].map(|name| function(report, name)["origin"]["line"].as_u64());
    assert_eq!(lines, [Some(2), Some(3)], "{report}");
}

#[test]
fn calls_through_the_plt_and_the_got_name_their_callee() {
    let project = project();
    let linux = [
        "x86_64-linux-gnu",
        "i386-linux-gnu",
        "aarch64-linux-gnu",
        "thumbv7-linux-gnueabihf -mthumb",
        "riscv64-linux-gnu",
    ];
    for target in linux {
        for way in ["-fplt", "-fno-plt"] {
            clang(&project, &format!("--target={target} -O2 -fPIC {way} -c calls.c"));
            compile(&project, "ld.lld-19", "-shared calls.o -o calls.so");
            println!("{target} {way}");
            assert_names_callees(&project, "calls.o");
            assert_names_callees(&project, "calls.so");
        }
    }
}

#[test]
fn a_load_from_a_literal_pool_shows_its_value() {
    let project = Project::new(&[("a.c", "extern int counter; int next(void) { return counter + 0x12345678; }")]);
    compile(&project, "arm-none-eabi-gcc", "-mthumb -mcpu=cortex-m0 -O2 -c a.c");
    let listing = project.run(&["show", "a.o", "next"]).stdout;
    assert!(listing.contains("] = counter") && listing.contains("] = 0x12345678"), "{listing}");
}

#[test]
fn an_objects_debug_information_is_relocated() {
    let project = project();
    for (_, flags) in ARCHITECTURES {
        for debug in ["-gdwarf-4", "-gdwarf-5 -gz"] {
            clang(&project, &format!("{flags} -O2 {debug} -ffunction-sections -c calls.c"));
            assert_has_lines(&project.report(&["calls.o"]));
            let listing = project.run(&["show", "calls.o", "both"]).stdout;
            assert!(listing.contains("return outside(x) + inside"), "{flags} {debug}: {listing}");
        }
    }
}

/// These formats give no sizes, so the extents come from DWARF, from `.pdata` or from the next symbol.
#[test]
fn mach_o_and_coff_give_the_same_counts_with_and_without_dwarf() {
    let project = project();
    let apple = ["x86_64-apple-macos11", "arm64-apple-macos11"];
    let windows = ["x86_64-pc-windows-msvc", "i686-pc-windows-gnu", "aarch64-pc-windows-msvc"];
    for target in apple.into_iter().chain(windows) {
        println!("{target}");
        let mut all = Vec::new();
        for debug in ["-g0", "-gdwarf"] {
            clang(&project, &format!("--target={target} -O2 {debug} -c calls.c switches.c stubs.c"));
            assert_names_callees(&project, "calls.o");
            all.push(counts_by_name(&project.report(&["switches.o"])));
        }
        assert_has_lines(&project.report(&["calls.o"]));
        if let Some(architecture) = target.strip_suffix("-apple-macos11") {
            let link = format!("-arch {architecture} -platform_version macos 11 11 -dylib -ignore_optimization_hints");
            compile(&project, "ld64.lld-19", &format!("{link} -undefined dynamic_lookup switches.o -o linked"));
            compile(&project, "ld64.lld-19", &format!("{link} -undefined dynamic_lookup calls.o -o calls"));
            assert_names_callees(&project, "calls");
            compile(&project, "dsymutil-19", "calls");
            assert_has_lines(&project.report(&["calls"]));
        } else {
            compile(
                &project,
                "lld-link-19",
                "/dll /noentry /debug:symtab /safeseh:no /opt:noref switches.o stubs.o /out:linked",
            );
        }
        let mut linked = counts_by_name(&project.report(&["linked"]));
        linked.retain(|(name, _)| name != r#""g""# && name != r#""h""#);
        assert_eq!((all[0].len(), &all[0], &all[0]), (5, &all[1], &linked));
    }
}

#[test]
fn a_call_through_the_import_table_names_its_callee() {
    let project = project();
    project.write("calls.c", format!("__declspec(dllimport) {CALLS}"));
    project.write("other.c", "__declspec(dllexport) int outside(int x) { return x; }");
    clang(&project, "--target=x86_64-pc-windows-msvc -O2 -c calls.c other.c");
    compile(&project, "lld-link-19", "/dll /noentry other.o /out:other.dll");
    compile(&project, "lld-link-19", "/entry:both /subsystem:console /debug:symtab calls.o other.lib /out:calls.exe");
    assert_names_callees(&project, "calls.o");
    assert_names_callees(&project, "calls.exe");
}

#[test]
fn an_archive_holds_its_objects_whatever_its_extension() {
    let project = project();
    compile(&project, "gcc", "-O2 -c calls.c switches.c");
    compile(&project, "ar", "rc library.bin calls.o switches.o");
    let report = project.report(&["library.bin"]);
    assert_eq!(counts_by_name(&report), counts_by_name(&project.report(&["calls.o", "switches.o"])));
    assert_eq!(functions(&report).last().unwrap()["module"], 1);
}

#[test]
fn a_stripped_file_is_read_with_its_own_debug_file_and_no_other() {
    let project = project();
    let build = |level| {
        compile(&project, "gcc", &format!("{level} -g -fPIC -shared -nostdlib -fvisibility=hidden calls.c -o a.so"))
    };
    build("-O2");
    let whole = project.report(&["a.so"]);
    compile(&project, "objcopy", "--only-keep-debug a.so a.debug");
    compile(&project, "objcopy", "--strip-all --add-gnu-debuglink=a.debug a.so stripped.so");
    let report = project.report(&["stripped.so"]);
    assert_eq!((names(&report), counts_by_name(&report)), (names(&whole), counts_by_name(&whole)));
    assert_has_lines(&report);
    project.assert_refused(&["report", "a.debug"], "only debug information");

    build("-O0");
    compile(&project, "objcopy", "--only-keep-debug a.so a.debug");
    project.assert_refused(&["report", "stripped.so"], "it is stripped");
}

/// The first is how MSVC dispatches on x86-64, the second how it does on x86, and the third how older clangs do.
#[test]
fn a_table_at_the_end_of_a_windows_function_is_not_decoded() {
    let relative_to_image =
        "lea rdx, [rip + __ImageBase]; mov eax, [rdx + 4*rcx + .Ltable@IMGREL]; add rax, rdx; jmp rax";
    let relative_to_table = "lea rdx, [rip + .Ltable]; movsxd rax, dword ptr [rdx + 4*rcx]; add rax, rdx; jmp rax";
    for (target, dispatch, suffix) in [
        ("x86_64", relative_to_image, "@IMGREL"),
        ("i686", "jmp [4*ecx + .Ltable]", ""),
        ("x86_64", relative_to_table, "-.Ltable"),
    ] {
        let source = format!(
            ".intel_syntax; .globl f; f: {dispatch}; .L0: inc eax; .L1: inc eax; .L2: ret
             .p2align 2; .Ltable: .long .L0{suffix}, .L1{suffix}, .L2{suffix}\n"
        );
        let project = Project::new(&[("a.s", &source)]);
        clang(&project, &format!("--target={target}-pc-windows-msvc -c a.s"));
        compile(&project, "lld-link-19", "/dll /noentry /debug:symtab /safeseh:no /opt:noref a.o /out:a.dll");
        let insts = dispatch.split(';').count() as u64 + 3;
        for file in ["a.o", "a.dll"] {
            assert_eq!(four_counts(function(&project.report(&[file]), "f")), [4, insts, 0, 0], "{dispatch} in {file}");
        }
    }
}

#[test]
fn an_objects_listing_names_what_its_relocations_name() {
    let source = "extern int table[], first, second;\nint *pick(int i) { return table[i + 100] ? &first : 0; }";
    let project = Project::new(&[("a.c", source)]);
    for (_, flags) in ARCHITECTURES {
        clang(&project, &format!("{flags} -O2 -fno-pic -c a.c"));
        let listing = project.run(&["show", "--ir", "a.o", "pick"]).stdout;
        assert!(listing.contains("table") && listing.contains("first") && !listing.contains("0x50"), "{listing}");
        assert!(!listing.lines().any(|line| line.contains("mv ") && line.contains("addr op")), "{listing}");
    }
}

#[test]
fn the_large_code_model_has_the_same_calls_in_an_object_as_linked() {
    let project = project();
    compile(&project, "gcc", "-O2 -fPIC -mcmodel=large -c switches.c");
    compile(&project, "ld.lld-19", "-shared switches.o -o linked");
    assert_eq!(counts_by_name(&project.report(&["switches.o"])), counts_by_name(&project.report(&["linked"])));
}
