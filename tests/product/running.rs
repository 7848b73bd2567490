//! `irlens run` and `irlens instrument` on WebAssembly. The counts are worked out in `tests/cases/executed.wat`.

use serde_json::{Value, json};

use crate::support::{Project, assemble, case, executed, function};

fn project() -> Project {
    Project::new(&[("a.wat", &case("executed.wat"))])
}

fn invoke(name: &str, options: &[&str], arguments: &[&str]) -> Value {
    project().counted_run(&[&["a.wat", "--invoke", name], options, &["--"], arguments].concat())
}

#[test]
fn recursion_counts_each_call() {
    let report = invoke("factorial", &[], &["5"]);
    // Six calls of four blocks each. Five take the `else`, and one the `then`.
    assert_eq!(executed(function(&report, "factorial")), [6, 6 * 4, 6 + 5 * 4 + 1, 5]);
    assert_eq!(function(&report, "factorial")["executed"]["iops_64"], 5 * 2);
    assert_eq!(executed(function(&report, "pick")), [0; 4]);
    assert_eq!((&report["run"]["results"], &report["run"]["partial"]), (&json!(["120"]), &json!(false)));
    let lines =
        report["run"]["lines"].as_array().unwrap().iter().map(|line| [&line["line"], &line["insts"], &line["blocks"]]);
    assert_eq!(json!(lines.collect::<Vec<_>>()), json!([[7, 6, 6], [8, 1, 1], [9, 20, 5]]));
}

#[test]
fn a_table_of_branches_counts_each_arm() {
    let report = invoke("pick_each", &[], &["5"]);
    assert_eq!(executed(function(&report, "pick")), [5, 5 + 1 + 1 + 3 * 2, 1 + 3 + 3 * 5, 0]);
    assert_eq!(executed(function(&report, "pick_each")), [1, 1 + 5 + 3, 5 * 5, 5]);
    assert_eq!(report["run"]["results"], json!([(10 + 11 + 3 * 12).to_string()]));
    assert_eq!(report["run"]["totals"]["insts"], 19 + 25);
}

#[test]
fn an_indirect_call_counts_for_its_target() {
    let report = invoke("apply", &[], &["1", "-2.5"]);
    assert_eq!(executed(function(&report, "apply")), [1, 2, 1, 1]);
    assert_eq!(executed(function(&report, "double")), [0; 4]);
    assert_eq!(function(&report, "square")["executed"]["flops_32"], 1);
    assert_eq!(report["run"]["results"], json!(["6.25"]));
}

#[test]
fn the_missing_else_is_a_block() {
    assert_eq!(executed(function(&invoke("maybe", &[], &["0"]), "maybe")), [1, 4, 0, 0]);
    assert_eq!(executed(function(&invoke("maybe", &[], &["1"]), "maybe")), [1, 4, 2, 1]);
}

#[test]
fn a_trap_counts_its_block_whole() {
    let output = project().run(&["run", "a.wat", "--format", "json", "--invoke", "divide", "--", "0"]);
    let report = output.json();
    assert_eq!(executed(function(&report, "divide")), [1, 1, 8, 0]);
    assert_eq!(function(&report, "divide")["executed"]["address_ops"], 1);
    assert_eq!(
        (&report["run"]["partial"], &report["run"]["cause"]),
        (&json!(true), &json!("trap: integer divide by zero"))
    );
    assert!(output.stderr.contains("partial: trap: integer divide by zero"), "{}", output.stderr);
    let table = project().run(&["run", "a.wat", "--invoke", "divide", "--", "0"]).stdout;
    assert!(table.contains("upper bounds"), "{table}");
}

#[test]
fn a_trap_in_the_start_function_keeps_its_counts() {
    let project = Project::new(&[("a.wat", "(module (func $go (drop (i32.const 1)) unreachable) (start $go))")]);
    let report = project.counted_run(&["a.wat"]);
    assert_eq!((executed(function(&report, "go")), &report["run"]["partial"]), ([1, 1, 1, 0], &json!(true)));
}

#[test]
fn limits_cut_a_run_short() {
    let cause = |report: Value| report["run"]["cause"].as_str().map(str::to_owned);
    // More than one slice of fuel.
    let report = invoke("forever", &["--fuel", "25000000"], &[]);
    assert!((2_500_000..25_000_000).contains(&executed(function(&report, "forever"))[1]), "{report}");
    assert_eq!(cause(report).unwrap(), "the fuel ran out after 25,000,000");
    assert_eq!(cause(invoke("grow", &[], &["20000"])).unwrap(), "it needs more than the memory limit of 1024 MB");
    assert_eq!(
        cause(invoke("grow", &["--memory", "2"], &["32"])).unwrap(),
        "it needs more than the memory limit of 2 MB"
    );
    assert_eq!(cause(invoke("grow", &["--memory", "2"], &["30"])), None);
    // No 32-bit memory has this many pages, so it fails on every engine.
    assert_eq!(invoke("grow", &[], &["0x10000"])["run"]["results"], json!(["-1"]));
    assert_eq!(cause(invoke("factorial", &[], &["100000"])), None);
    assert_eq!(cause(invoke("factorial", &[], &["-1"])).unwrap(), "trap: call stack exhausted");
}

#[test]
fn a_restriction_counts_callees_only_during_its_calls() {
    let report = invoke("both", &["--function", "maybe"], &[]);
    assert_eq!(executed(function(&report, "both")), [0; 4]);
    assert_eq!(executed(function(&report, "maybe")), [1, 4, 2, 1]);
    assert_eq!(executed(function(&report, "pick")), [1, 2, 1, 0]);
    assert_eq!(report["run"]["within"], "maybe");
    assert_eq!(executed(function(&invoke("apply", &["--function", "apply"], &["0", "1"]), "double")), [1, 2, 1, 0]);
    assert_eq!(executed(function(&invoke("factorial", &["--function", "$factorial"], &["5"]), "factorial"))[0], 6);
}

#[test]
fn a_restricted_function_keeps_its_tail_calls() {
    let text =
        "(func $down (param i32) (if (local.get 0) (then (return_call $down (i32.sub (local.get 0) (i32.const 1))))))";
    let report = Project::new(&[("a.wat", text)]).counted_run(&[
        "a.wat",
        "--invoke",
        "down",
        "--function",
        "down",
        "--",
        "500000",
    ]);
    assert_eq!((executed(function(&report, "down"))[0], &report["run"]["partial"]), (500_001, &json!(false)));
}

#[test]
fn loop_control_can_be_left_out_of_the_ops() {
    let iops =
        |options: &[&str]| function(&invoke("pick_each", options, &["5"]), "pick_each")["executed"]["iops_32"].clone();
    assert_eq!((iops(&[]), iops(&["--no-loop-control"])), (json!(10), json!(5)));
}

#[test]
fn the_counters_of_many_blocks_keep_their_order() {
    let functions: String =
        (0..1500).map(|number| format!("(func $f{number} (call $f{}) (drop (i32.const 1)))", number + 1)).collect();
    let project = Project::new(&[("a.wat", &format!("{functions} (func $f1500)"))]);
    let report = project.counted_run(&["a.wat", "--invoke", "f700"]);
    assert_eq!([699, 700, 1499].map(|number| executed(function(&report, &format!("f{number}")))[2]), [0, 2, 2]);
}

/// Prints its arguments and variables, and exits with the error of looking for a granted folder.
const WASI_COMMAND: &str = r#"(module
  (import "wasi_snapshot_preview1" "args_get" (func $args (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "environ_get" (func $environ (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_prestat_get" (func $folder (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "\00\04\00\00\80\00\00\00")
  (func $main (export "_start")
    (drop (call $args (i32.const 512) (i32.const 1024)))
    (drop (call $environ (i32.const 512) (i32.const 1088)))
    (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 16)))
    (call $exit (call $folder (i32.const 3) (i32.const 16)))))"#;

#[test]
fn a_command_gets_only_what_is_granted() {
    let mut project = Project::new(&[("data/x", "")]);
    project.write("app.wasm", assemble(WASI_COMMAND));
    project.variables = vec![("SECRET".into(), "1".into()), ("SHARED".into(), "2".into())];
    let words = |text: &str| text.split('\0').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");

    let output = project.run(&["run", "app.wasm", "--format", "json", "--", "-x", "é"]);
    const BAD_DESCRIPTOR: i32 = 8;
    assert_eq!((output.status, &output.json()["run"]["exit_status"]), (0, &json!(BAD_DESCRIPTOR)));
    assert_eq!(words(&output.stderr), "app.wasm -x é \n");

    let granted = ["app.wasm", "--dir", "data::/d", "--env", "SHARED", "--env", "A=b=c", "--stdout", "out"];
    assert_eq!(project.counted_run(&granted)["run"]["exit_status"], 0);
    assert_eq!(words(&std::fs::read_to_string(project.root.join("out")).unwrap()), "app.wasm SHARED=2 A=b=c");
    project.write("two.wat", r#"(func (export "_start")) (func $f (param f64))"#);
    assert!(project.run(&["run", "two.wat", "--invoke", "f", "--", "-.5"]).stderr.contains("constructors"));
    project.assert_refused(&["run", "app.wasm", "--dir", "nowhere"], "cannot open the folder nowhere");
}

#[test]
fn what_cannot_run_is_named() {
    let project = project();
    for (text, cause) in [
        (r#"(import "env" "log" (func)) (import "js" "mem" (memory 1)) (func)"#, "`env.log`, `js.mem`"),
        (r#"(import "wasi_snapshot_preview1" "nope" (func)) (func (export "_start"))"#, "nope"),
        ("(tag) (func (try (do) (catch_all)))", "exception handling"),
        ("(type (struct)) (func (drop (struct.new 0)))", "garbage collection"),
        ("(memory 1 1 shared) (func)", "threads"),
        ("(memory 30000) (func) (start 0)", "memory limit"),
        ("(component (core module (func)))", "component"),
        ("(module (func)) (module (func))", "several modules"),
        ("(func)\n(func i32.add)", "b.wat:2: type mismatch"),
        ("(module)", "defines no function"),
    ] {
        project.write("b.wat", text);
        project.assert_refused(&["run", "b.wat"], cause);
    }
    project.assert_refused(&["run", "a.wat"], "`factorial` (i64) -> i64");
    project.assert_refused(&["run", "a.wat", "--invoke", "nope"], "defines no function `nope`");
    project.assert_refused(&["run", "a.wat", "--invoke", "apply", "--", "1"], "takes 2 arguments, and got 1");
    project.assert_refused(&["run", "a.wat", "--invoke", "maybe", "--", "4294967296"], "`4294967296`, is no i32");
    project.assert_refused(&["run", "a.wat", "--invoke", "maybe", "1"], "go after `--`");
    project.assert_refused(&["run", "missing.wasm"], "cannot read it");
    project.assert_refused(&["run", "a.wat", "--invoke", "both", "--stdout", "a.wat"], "is the input");
    project.assert_refused(&["instrument", "a.wat", "-o", "./a.wat"], "is the input");
    assert_eq!(project.run(&["instrument", "a.wat", "-o", "counting.wasm"]).status, 0);
    project.assert_refused(&["instrument", "counting.wasm", "-o", "again.wasm"], "instrumented already");
}

#[test]
fn a_filter_chooses_functions_and_their_lines() {
    let report = invoke("pick_each", &["--filter", "each"], &["5"]);
    let lines = report["run"]["lines"].as_array().unwrap().iter().map(|line| &line["line"]);
    assert_eq!(
        (crate::support::names(&report), json!(lines.collect::<Vec<_>>())),
        (vec!["pick_each"], json!([21, 22]))
    );
}

#[test]
fn every_format_has_the_counts() {
    let printed = |format: &str| {
        project().run(&["run", "a.wat", "--invoke", "pick_each", "--format", format, "--top", "1", "--", "5"]).stdout
    };
    assert_eq!(
        printed("csv"),
        "path,line,name,partial,stale,within,entries,blocks,insts,calls,address_ops,iops_32,iops_64,flops_32,flops_64,simd_128\n\
        a.wat,19,pick_each,false,false,,1,9,25,5,0,10,0,0,0,0\n"
    );
    assert!(printed("markdown").contains("| `pick_each` | `a.wat:19` | 1 | 9 | 25 | 5 | 0 | 10 |"));
    assert!(printed("table").contains("  1       9     25      5         0       10   56.8%  a.wat:19  pick_each"));
    assert_eq!(crate::support::names(&serde_json::from_str(&printed("json")).unwrap()), ["pick_each"]);
}

/// `profile-v1.txt` was taken in Node from `factorial(5)`, and must stay readable.
#[test]
fn a_stored_profile_opens_as_any_host_saves_it() {
    let (project, stored) = (project(), case("profile-v1.txt"));
    project.write("same.wasm", assemble(&case("executed.wat")));
    let utf16: Vec<u8> =
        format!("\u{feff}{}", stored.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [stored.clone().into_bytes(), stored.trim().replace('\n', ",").into_bytes(), utf16] {
        project.write("p", content);
        for module in ["a.wat", "same.wasm", "."] {
            assert_eq!(executed(function(&project.report(&["--profile", "p", module]), "factorial")), [6, 24, 27, 5]);
        }
    }
    assert_eq!(
        executed(function(&project.report(&["--profile", "p", "--profile", "p"]), "factorial")),
        [12, 48, 54, 10]
    );

    project.write("p", format!("{stored}\npartial: RuntimeError\n"));
    assert_eq!(project.run(&["report", "--format", "json", "--profile", "p"]).json()["run"]["cause"], "RuntimeError");
}

#[test]
fn a_profile_that_does_not_fit_is_refused() {
    let (project, stored) = (project(), case("profile-v1.txt"));
    project.write("other.wat", case("executed.wat").replace("i32.const 10", "i32.const 11"));
    project.write("p", &stored);
    project.assert_refused(&["report", "--profile", "p", "other.wat"], "of another module than other.wat");
    for (content, cause) in [
        (stored.trim().rsplit_once('\n').unwrap().0.to_owned(), "cut short"),
        (stored.replacen("\n1\n", "\n2\n", 1), "version 2"),
        (stored.replace("\n0\n", "\n-2\n"), "damaged"),
        ("{\"version\": 1}".to_owned(), "no profile"),
        (String::new(), "no profile"),
    ] {
        project.write("p", content);
        project.assert_refused(&["report", "--profile", "p", "a.wat"], cause);
    }
}

/// Each round takes 5 operators to count down, 2 to skip a thousand, and 4 for each of the counters of 2 blocks.
#[test]
fn fuel_is_spent_only_on_operators_that_run() {
    let skipped = "(drop (i32.const 1))".repeat(1000);
    let text = format!(
        "(func $rounds (param $skip i32) (param $left i32)
          (loop $again
            (block (br_if 0 (local.get $skip)) {skipped})
            (br_if $again (local.tee $left (i32.sub (local.get $left) (i32.const 1))))))"
    );
    let project = Project::new(&[("a.wat", &text)]);
    let run = |skip: &str, rounds: &str| {
        project.counted_run(&["a.wat", "--fuel", "160000", "--invoke", "rounds", "--", skip, rounds])["run"].take()
    };
    assert_eq!([&run("1", "9500")["partial"], &run("1", "11000")["partial"]], [false, true]);
    assert_eq!([&run("0", "150")["partial"], &run("0", "165")["partial"]], [false, true]);
    assert!(run("0", "165")["warnings"][0].as_str().unwrap().contains("`--fuel`"));
}

#[test]
fn every_endless_loop_runs_out_of_fuel() {
    let dead = "(drop (i32.const 1))".repeat(100);
    for body in [
        format!("(br_if 0 (i32.const 1)) (block {dead})"),
        "(memory.fill (i32.const 0) (i32.const 0) (i32.const 0x4000000)) (br 0)".to_owned(),
    ] {
        let project = Project::new(&[("a.wat", &format!("(memory 1024) (func $f (loop {body}))"))]);
        let report = project.counted_run(&["a.wat", "--fuel", "3000000", "--invoke", "f"]);
        assert_eq!(report["run"]["cause"], "the fuel ran out after 3,000,000");
    }
}

#[test]
fn any_number_is_an_exit_status() {
    let text = r#"(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
        (memory (export "memory") 1) (func $quit (param i32) (call $exit (local.get 0)))"#;
    let project = Project::new(&[("a.wat", text)]);
    for status in [-1, 126, 255, 1000] {
        let run = &project.counted_run(&["a.wat", "--invoke", "quit", "--", &status.to_string()])["run"];
        assert_eq!((&run["exit_status"], &run["partial"]), (&json!(status), &json!(false)));
    }
}

/// No compiler can be started here, so the refusal comes before the build.
#[test]
fn too_few_arguments_are_refused_before_the_build() {
    let mut project = Project::new(&[
        ("a.c", "int add(int a, const char *b) { return a; }"),
        ("a.rs", "pub fn add(a: u32, b: *const Option<(u8, u8)>) -> u32 { a }"),
        ("irlens.toml", "clang.path = \"no/clang\""),
    ]);
    project.variables = vec![("PATH".into(), String::new())];
    for file in ["a.c", "a.rs"] {
        project.assert_refused(&["run", file, "--invoke", "add", "--", "1"], "takes 2 arguments, and got 1");
    }
}
