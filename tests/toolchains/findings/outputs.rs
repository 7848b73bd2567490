//! Findings in the formats of a report.

use super::placed;
use crate::support::{Project, function, names};
use crate::{compile, tool};

const TEXT: &str = "void *malloc(unsigned long); _Noreturn void abort(void); void use(void *);
void twice(void) {
  use(malloc(1));
  use(malloc(2)); use(malloc(3));
}
void deep(int n) { char a[800]; if (n) abort(); use(a); }
int plain(int a) { return a + 1; }
";

fn project() -> Project {
    let project = Project::new(&[("a.c", TEXT)]);
    compile(&project, &tool("clang"), "--target=wasm32 -O2 -g -c a.c");
    project
}

#[test]
fn sorting_and_filtering() {
    let project = project();
    assert!(function(&project.report(&["a.o"]), "twice").get("findings").is_none());
    assert_eq!(names(&project.report(&["a.o", "--sort", "stack_bytes", "--top", "1"])), ["deep"]);
    assert_eq!(names(&project.report(&["a.o", "--sort", "panics"])), ["deep", "twice", "plain"]);
    assert_eq!(names(&project.report(&["a.o", "--with", "panic,allocation"])), ["twice", "deep"]);
    assert_eq!(project.run(&["report", "a.o", "--with", "bounds_check"]).stdout, "no function matches\n");
    project.assert_refused(&["report", "a.o", "--sort", "panics", "--group-by", "file"], "groups have no findings");
}

#[test]
fn columns_of_the_table_csv_and_markdown() {
    let project = project();
    let print = |format| project.run(&["report", "a.o", "--sort", "allocations", "--format", format]).stdout;
    let csv = print("csv");
    let ends = [
        ",bounds_checks,panics,allocations,vectorized,not_vectorized,not_inlined,stack_bytes",
        ",0,0,3,0,0,0,0",
        ",0,1,0,0,0,0,800",
    ];
    assert!(csv.lines().count() == 4 && csv.lines().zip(ends).all(|(line, end)| line.ends_with(end)), "{csv}");

    let table = print("table");
    let rows: Vec<Vec<&str>> = table.lines().skip(2).map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(rows[0][6..9], ["panics", "allocs", "stack"]);
    assert_eq!(rows[1][5..8], ["0", "3", "0"]);
    assert!(table.contains("Not found in these functions: bounds checks, vectorized loops."), "{table}");
    assert!(table.contains("allocs: heap allocations.") && !table.contains("scalar"), "{table}");
    assert_eq!(rows[3].join(" "), "line 4: allocates through `malloc` (2 calls)");
    assert!(table.contains("lower bounds"), "{table}");

    let markdown = print("markdown");
    assert!(markdown.contains("| bytes | panics | allocs | stack |"), "{markdown}");
    assert!(markdown.contains("| 1 | 0 | 800 |"), "{markdown}");
}

#[test]
fn without_debug_information_or_names_less_is_said() {
    let project = Project::new(&[
        ("a.c", TEXT),
        (
            "b.c",
            "void *malloc(unsigned long n) { return 0; } void use(void *p) {} void abort(void) { __builtin_trap(); }",
        ),
    ]);
    compile(&project, &tool("clang"), "--target=wasm32 -O1 -c a.c b.c");
    let report = project.report(&["a.o", "--findings"]);
    let twice = function(&report, "twice");
    assert_eq!(placed(twice), ["null allocation"]);
    assert!(twice["lines"].as_array().unwrap().is_empty() && twice.get("unnamed_callees").is_none());

    compile(
        &project,
        &tool("clang"),
        "--target=wasm32 -nostdlib -Wl,--no-entry,--strip-all,--export=deep a.o b.o -o a.wasm",
    );
    let report = project.report(&["a.wasm", "--findings"]);
    let deep = function(&report, "deep");
    assert_eq!(placed(deep), ["null panic"]);
    assert!(deep["unnamed_callees"] == true && deep["stack_bytes"] == 800, "{deep}");
}

#[test]
fn line_ends_and_a_byte_order_mark_change_no_line() {
    let saved = format!("\u{feff}{}", TEXT.replace('\n', "\r\n"));
    let report = Project::new(&[("a.c", &saved)]).report(&["a.c", "--findings"]);
    assert_eq!(placed(function(&report, "twice")), ["3 allocation", "4 allocation"]);
}
