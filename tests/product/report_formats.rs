//! `irlens report`: its formats and its choice of rows.

use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use crate::support::{Project, names};

const SMALL_AND_LARGE: &str = "(module
  (func $small (result i32) (i32.const 1))
  (func $large (param i32) (drop (i32.add (call $small) (call $small)))))";

fn project() -> Project {
    Project::new(&[("a.wat", SMALL_AND_LARGE)])
}

/// Function `fN` has N insts.
fn many(count: usize) -> Project {
    let functions: String = (0..count).map(|n| format!("(func $f{n} {})", "(drop (i32.const 0))".repeat(n))).collect();
    Project::new(&[("many.wat", &functions)])
}

#[test]
fn json() {
    let report = project().report(&["--filter", "^s"]);
    let counts = json!({ "blocks": 2, "insts": 1, "calls": 0, "address_ops": 0, "bytes": 4 });
    let function = json!({
        "name": "small", "signature": "() -> i32", "module": 0, "index": 0, "line": 2, "state": "measured",
        "standalone": false, "stale": false, "counts": counts, "source": null,
        "instances": [{ "name": "small", "counts": counts }],
    });
    let totals = json!({ "functions": 1, "blocks": 2, "insts": 1, "calls": 0, "address_ops": 0, "bytes": 4 });
    let expected = json!({
        "version": 1,
        "files": [{ "path": "a.wat", "code": "wasm", "build": null, "errors": [], "functions": [function] }],
        "external": [],
        "totals": totals,
        "totals_by_code": { "wasm": totals },
    });
    assert_eq!(report, expected);
}

#[test]
fn table() {
    let expected = "\
2 functions: 4 instructions in 12 bytes of WebAssembly.

blocks  insts  calls  addr ops  bytes   share  file     function
     2      3      2         0      8   75.0%  a.wat:3  large
     2      1      0         0      4   25.0%  a.wat:2  small
     4      4      2         0     12  100.0%           total of 2

`irlens show FILE FUNCTION` explains a function, and `irlens report --help` the columns.
";
    assert_eq!(project().run(&["report"]).stdout, expected);
}

#[test]
fn csv() {
    let expected = "\
path,module,line,name,state,standalone,stale,blocks,insts,calls,address_ops,bytes
a.wat,0,2,small,measured,false,false,2,1,0,0,4
a.wat,0,3,large,measured,false,false,2,3,2,0,8
";
    assert_eq!(project().run(&["report", "--format", "csv"]).stdout, expected);
}

#[test]
fn markdown() {
    let expected = "\
**1 of 2 function bodies: 3 of 4 instructions in 8 of 12 bytes of WebAssembly.**

| function | file | blocks | insts | calls | addr ops | bytes |
| --- | --- | --: | --: | --: | --: | --: |
| `large` | `a.wat:3` | 2 | 3 | 2 | 0 | 8 |
| **total**, 1 function | | 2 | 3 | 2 | 0 | 8 |
";
    assert_eq!(
        project().run(&["report", "--format", "markdown", "--top", "1"]).stdout.replace("|  |", "| |"),
        expected
    );
}

#[test]
fn sorting_and_top_take_the_largest_of_all_files() {
    let project = project();
    project.write("b.wat", "(func $branchy (block) (block))");
    assert_eq!(names(&project.report(&["--sort", "calls"])), ["large", "small", "branchy"]);
    assert_eq!(names(&project.report(&["--sort", "blocks", "--top", "2"])), ["small", "branchy"]);
    assert_eq!(project.report(&["--top", "1"])["totals"]["insts"], 3);
    assert_eq!(project.report(&["--top", "0"])["totals"]["functions"], 0);
}

#[test]
fn a_long_table_says_how_many_more_there_are() {
    let project = many(100);
    let table = project.run(&["report"]).stdout;
    assert!(table.lines().nth(3).unwrap().ends_with("f99") && table.contains("and 70 more"), "{table}");
    assert!(project.run(&["report", "--top", "5"]).stdout.contains("and 95 more"));
    assert_eq!(project.run(&["report", "--all"]).stdout.matches("many.wat:1").count(), 100);
}

#[test]
fn the_table_fits_the_terminal() {
    let mut project = Project::new(&[("a.wat", &format!("(func $start{}end)", "_".repeat(300)))]);
    for width in [40, 60, 100] {
        project.variables = vec![("COLUMNS".to_owned(), width.to_string())];
        let table = project.run(&["report"]).stdout;
        assert!(table.lines().all(|line| line.chars().count() <= width), "{table}");
        assert!(table.contains("start_") && table.contains("_end") && table.contains("insts"), "{table}");
    }
}

#[test]
fn groups_sum_the_instances_of_a_generic() {
    let functions = ["_Z5twiceIiET_S0_", "_Z5twiceIdET_S0_", "_ZN2ns5otherEv"]
        .map(|name| format!("(func ${name} (drop (i32.const 0)))"));
    let project = Project::new(&[("a.wat", &functions.concat())]);
    let groups = |key| {
        let groups = project.report(&["--group-by", key])["groups"].take();
        json!(
            groups
                .as_array()
                .unwrap()
                .iter()
                .map(|group| json!([group["name"], group["counts"]["insts"]]))
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(groups("generic"), json!([["twice", 2], ["ns::other", 1]]));
    assert_eq!(groups("module"), json!([["a.wat", 2], ["ns", 1]]));
    assert_eq!(groups("file"), json!([["a.wat", 3]]));
}

#[test]
fn names_stay_text() {
    let project = Project::new(&[("a.wat", r#"(func $"=cmd|\1b[31m`x`")"#)]);
    let print = |format| project.run(&["report", "--format", format]).stdout;
    assert!(print("table").contains(r"=cmd|\u{1b}[31m`x`"));
    assert!(print("csv").contains(r",'=cmd|\u{1b}[31m`x`,"));
    assert!(print("markdown").contains(r"| `` =cmd\|\u{1b}[31m`x` `` |"));
    assert_eq!(names(&project.report(&[])), ["=cmd|\u{1b}[31m`x`"]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let project = Project::new(&[("many.wat", &"(func)".repeat(10_000))]);
    for format in ["table", "json", "csv", "markdown", "html"] {
        let mut command = project.command();
        command.args(["report", "--all", "--format", format]).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]), "{format}");
    }
}
