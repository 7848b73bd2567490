//! The commands start with the answer, sum up the rows without numbers, and print long tables only on request.

use crate::support::{Project, sized};

#[track_caller]
fn printed(project: &Project, command: &str) -> String {
    project.run(&Vec::from_iter(command.split(' '))).stdout
}

fn with_source() -> Project {
    let source = "int one(void) { return 1; }\nint two(void) { return 2; }\n";
    Project::new(&[("a.wat", &(sized("f", 3) + "(func $broken i32.add)")), ("b.c", source)])
}

#[test]
fn a_report_sums_up_the_functions_without_numbers() {
    let project = with_source();
    let table = printed(&project, "report --no-build");
    assert!(table.starts_with("1 function: 3 instructions in 11 bytes of WebAssembly.\n"), "{table}");
    assert!(table.contains("\nNo numbers for 2 functions (not built), `broken` (failed). Add --all"), "{table}");
    assert!(!table.contains("b.c:1"), "{table}");

    let markdown = printed(&project, "report --no-build --format markdown");
    assert!(markdown.contains("No numbers for 2 functions (`not built`)") && !markdown.contains("b.c:1"), "{markdown}");
    for format in ["table", "markdown"] {
        let all = printed(&project, &format!("report --no-build --all --format {format}"));
        assert!(all.contains("b.c:1") && all.contains("b.c:2") && !all.contains("No numbers"), "{all}");
    }
    assert_eq!(printed(&project, "report --no-build --format csv").lines().count(), 1 + 4);
}

#[test]
fn a_report_without_any_numbers_has_no_table() {
    let project = with_source();
    let expected = "No numbers for 2 functions (not built). Add --all for their rows.\n";
    assert_eq!(printed(&project, "report --no-build b.c"), expected);
    assert!(printed(&project, "report --no-build b.c --group-by file").starts_with("no function has code"));
    assert_eq!(printed(&project, "report absent.c"), "");
}

#[test]
fn every_row_of_a_table_has_its_details_however_many_functions_lack_numbers() {
    let callers: String = (0..40).map(|number| format!("(func $f{number} (call $callee))\n")).collect();
    let source: String = (0..40).map(|number| format!("void g{number}(void) {{}}\n")).collect();
    let project = Project::new(&[("a.wat", &(callers + "(func $callee)")), ("b.c", &source)]);
    assert_eq!(printed(&project, "report --no-build --details").matches("callee ×1").count(), 40);
}

#[test]
fn a_narrow_terminal_cuts_no_note_and_no_sentence() {
    let mut project = with_source();
    project.variables = vec![("COLUMNS".to_owned(), "44".to_owned())];
    let table = printed(&project, "report --no-build --all --filter f|one");
    assert!(table.lines().all(|line| line.chars().count() <= 44), "{table}");
    assert!(table.contains("one (not built)") && !table.contains('…'), "{table}");

    project.write("b.c", "int a_name_of_twenty_two(void) { return 1; }");
    let table = printed(&project, "report --no-build --all");
    assert!(table.lines().any(|line| line.trim() == "(not built)"), "{table}");
}

#[test]
fn the_lines_below_a_row_wrap_only_for_a_terminal() {
    let text = "(func $first_callee) (func $second_callee) (func $f (call $first_callee) (call $second_callee))";
    let mut project = Project::new(&[("a.wat", text)]);
    let piped = printed(&project, "report --details");
    assert!(piped.contains("\n    Callees: first_callee ×1, second_callee ×1\n"), "{piped}");

    project.variables = vec![("COLUMNS".to_owned(), "40".to_owned())];
    let table = printed(&project, "report --details");
    assert!(table.lines().all(|line| line.chars().count() <= 40), "{table}");
    assert!(table.contains("\n    Callees: first_callee ×1,\n        second_callee ×1\n"), "{table}");
}

#[test]
fn a_diff_starts_with_the_change_of_the_total_and_has_opcodes_on_request() {
    let old = sized("same", 4) + &sized("grows", 2) + &sized("goes", 2);
    let new = sized("same", 4) + &sized("grows", 5) + &sized("comes", 1);
    let project = Project::new(&[("old.wat", &old), ("new.wat", &new)]);
    // From 8 insts and 30 bytes to 10 and 36.
    let headline = "1 function changed, 1 added, 1 removed. In total: +2 instructions (+25.0%), +6 bytes (+20.0%).\n";
    let has_opcodes = |table: &str| table.lines().any(|line| line.ends_with("bytes  opcode"));

    let table = printed(&project, "diff old.wat new.wat --top 1");
    assert!(table.starts_with(headline) && !has_opcodes(&table), "{table}");
    assert!(table.contains("--opcodes") && table.contains("--listing"), "{table}");
    let table = printed(&project, "diff old.wat new.wat --opcodes");
    assert!(has_opcodes(&table) && table.contains("+2     +4  i32.const") && !table.contains("--opcodes"), "{table}");
    assert!(
        printed(&project, "diff old.wat new.wat --format markdown").starts_with(&format!("**irlens:** {headline}"))
    );
    assert_eq!(printed(&project, "diff old.wat old.wat"), "No function changed.\n");

    project.save_report("old.json", &["old.wat"]);
    assert!(!printed(&project, "diff old.json new.wat").contains("--listing"));
}

#[test]
fn a_diff_claims_no_win_for_functions_that_could_not_be_measured() {
    let project = Project::new(&[("old.wat", &sized("f", 9)), ("new.wat", "(func $f i32.add)")]);
    let table = printed(&project, "diff old.wat new.wat");
    assert!(table.starts_with("1 function could not be compared.\nThe totals are incomplete"), "{table}");
    assert!(table.contains("No numbers for `f` (not measured: ") && !table.contains("-9"), "{table}");
    assert!(printed(&project, "diff old.wat new.wat --all").contains("f  new.wat:1"));
}

#[test]
fn show_leaves_a_long_listing_and_the_statistics_for_a_flag_that_it_names() {
    let project =
        Project::new(&[("a.wat", &(sized("short", 2) + "(func $caller (call $short))" + &sized("long", 99)))]);
    let short = printed(&project, "show a.wat short");
    let at = |part: &str| short.find(part).unwrap_or_else(|| panic!("no `{part}` in {short}"));
    assert!(at("2 insts") < at("Costliest lines") && at("Costliest lines") < at("1 × caller"), "{short}");
    assert!(at("1 × caller") < at("block0(") && at("block0(") < at("Add --details"), "{short}");
    assert!(!short.contains("mean bytes"), "{short}");

    let long = printed(&project, "show a.wat long");
    assert!(!long.contains("block0(") && long.contains("Add --ir for the instructions"), "{long}");
    let whole = printed(&project, "show a.wat long --details");
    assert!(whole.contains("block0(") && whole.contains("mean bytes") && !whole.contains("Add --"), "{whole}");
}

#[test]
fn stats_explain_their_terms_and_no_others() {
    let stats = printed(&Project::new(&[("a.wat", &sized("f", 1))]), "stats");
    let (_, glossary) = stats.split_once("\nGlossary\n").unwrap();
    assert!(glossary.contains("a leaf_caller calls only leaves") && !glossary.contains("iops"), "{stats}");
}

#[test]
fn a_run_starts_with_its_result() {
    let project = Project::new(&[("a.wat", r#"(func (export "f") (result i32) (i32.const 7))"#)]);
    let table = printed(&project, "run a.wat --invoke f");
    assert!(table.starts_with("a.wat executed 1 inst in 1 function. It returned 7.\n"), "{table}");
}

#[test]
fn errors_say_what_to_do_next() {
    let project = Project::new(&[("a.wat", r#"(func (export "spin") (loop (br 0)))"#), ("notes.txt", "words")]);
    for (command, advice) in [
        ("diff", "run `irlens diff --base HEAD`"),
        ("check", "[[budget]]\n  insts = 400"),
        ("report absent.c", "no such file or folder; check the path"),
        ("report notes.txt", "Name such a file"),
        ("report --profile notes.txt a.wat", "`irlens instrument --help` says how"),
        ("report --group-by file --sort retained", "use --sort bytes"),
        ("run a.wat --invoke spin --env IRLENS_UNSET", "--env IRLENS_UNSET=VALUE"),
        ("run a.wat --invoke spin --fuel 1000", "--fuel raises it"),
    ] {
        let said = project.run(&Vec::from_iter(command.split(' '))).stderr;
        assert!(said.contains(advice), "{command}: {said}");
    }
}
