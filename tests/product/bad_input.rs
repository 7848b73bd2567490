//! Bad input gets one message with the file, the place and the function, and costs nothing else.

use wasm_encoder::{CustomSection, Section};

use crate::support::{Project, assemble, function, functions, names};

const THREE: &str = "(module (func $a) (func $b (drop (i32.const 1))) (func $c (drop (i32.const 2))))";

/// Reports on `bad` beside a good file. Returns the one message and the states of `bad`'s functions.
fn check(name: &str, bad: impl AsRef<[u8]>) -> (String, Vec<String>) {
    let project = Project::new(&[("good.wat", "(module (func $good))")]);
    project.write(name, bad);
    let output = project.run(&["report", "--format", "json", "good.wat", name]);
    let report = output.json();
    assert_eq!((output.status, output.stderr.lines().count()), (2, 1), "{}", output.stderr);
    assert_eq!(function(&report, "good")["state"], "measured");
    assert_eq!(report["files"][1]["errors"].as_array().unwrap().len(), 1);
    let states =
        functions(&report)[1..].iter().map(|function| function["state"].as_str().unwrap().to_owned()).collect();
    (output.stderr.trim_end().to_owned(), states)
}

#[test]
fn an_invalid_function_in_text() {
    let (message, states) =
        check("a.wat", "(module\n  (func $a)\n  (func $b (drop (i32.eqz (i64.const 1))))\n  (func $c))");
    assert_eq!(message, "error: a.wat:3:19: in function `b`: type mismatch: expected i32, found i64");
    assert_eq!(states, ["measured", "failed", "measured"]);
}

#[test]
fn an_invalid_function_in_a_binary() {
    let bytes = assemble(&THREE.replace("(i32.const 1)", "(i32.eqz (i64.const 1))"));
    let at = bytes.windows(3).position(|window| window == b"\x42\x01\x45").unwrap() + 2;
    let (message, states) = check("a.wasm", bytes);
    assert_eq!(
        message,
        format!("error: a.wasm: at byte {at:#x}: in function `b`: type mismatch: expected i32, found i64")
    );
    assert_eq!(states, ["measured", "failed", "measured"]);
}

#[test]
fn a_truncated_binary_keeps_the_functions_before_the_cut() {
    let bytes = assemble(THREE);
    let cut = bytes.windows(2).position(|window| window == b"\x41\x02").unwrap();
    let (message, states) = check("a.wasm", &bytes[..cut]);
    assert!(message.contains("truncated") && message.contains("in the body of func[2]; build"), "{message}");
    assert_eq!(states, ["measured", "measured", "failed"]);
}

#[test]
fn a_binary_cut_anywhere_never_crashes() {
    let bytes = assemble(THREE);
    let project = Project::new(&[]);
    (0..bytes.len()).for_each(|length| project.write(&format!("{length}.wasm"), &bytes[..length]));
    let output = project.run(&["report", "--format", "json"]);
    assert_eq!(output.status, 2);
    let report = output.json();
    assert!(report["files"].as_array().unwrap().iter().all(|file| file["errors"].as_array().unwrap().len() <= 1));
}

#[test]
fn what_is_not_webassembly() {
    assert!(check("a.wasm", "<html>").0.contains("not a WebAssembly binary: it does not start with `\\0asm`"));
    assert!(check("a.wasm", "").0.ends_with("it is empty; build or download it again"));
    assert!(check("a.txt", "hello").0.starts_with("error: a.txt: not WebAssembly"));
    assert!(check("a.wat", "hello, world").0.starts_with("error: a.wat:1:1: "));
}

#[test]
fn an_unreadable_file() {
    let output = Project::new(&[("good.wat", "(module (func $good))")]).run(&["report", "gone.wasm", "good.wat"]);
    assert!(output.stderr.starts_with("error: gone.wasm: cannot read it: "), "{}", output.stderr);
    assert!(output.stdout.contains("good"));
    assert_eq!(output.status, 2);
}

#[test]
fn a_damaged_custom_section_costs_only_what_it_holds() {
    let mut bytes = assemble(r#"(module (func) (func (export "exported")) (func))"#);
    // Function names: three are promised, and the second breaks off.
    CustomSection { name: "name".into(), data: b"\x01\x07\x03\x00\x01a\x01\x09b".as_slice().into() }
        .append_to(&mut bytes);
    CustomSection { name: ".debug_info".into(), data: b"\xff\x00\x00\x00garbage".as_slice().into() }
        .append_to(&mut bytes);
    let project = Project::new(&[]);
    project.write("a.wasm", bytes);
    let output = project.run(&["report", "--format", "json"]);
    assert_eq!(names(&output.json()), ["a", "exported", "func[2]"]);
    assert_eq!((output.status, &output.json()["totals"]["functions"]), (0, &3.into()));
    assert_eq!(output.stderr.lines().filter(|line| line.starts_with("warning: a.wasm")).count(), 2);
}

#[test]
fn names_at_wrong_indices_and_empty_debug_sections_change_no_count() {
    let plain = assemble("(module (func) (func (drop (i32.const 1))))");
    let check = |sections: &[(&str, &[u8])], expected: [&str; 2]| {
        let mut bytes = plain.clone();
        for &(name, data) in sections {
            CustomSection { name: name.into(), data: data.into() }.append_to(&mut bytes);
        }
        let project = Project::new(&[]);
        project.write("a.wasm", bytes);
        let output = project.run(&["report", "--details", "--format", "json"]);
        let report = output.json();
        assert_eq!((output.status, names(&report)), (0, expected.to_vec()), "{sections:?}");
        assert_eq!(functions(&report)[1]["counts"]["insts"], 1);
    };
    // Past the last function, empty, not UTF-8, and a subsection that is longer than its section.
    check(&[("name", b"\x01\x0b\x02\x01\x01b\xff\xff\xff\xff\x0f\x01z")], ["func[0]", "b"]);
    check(&[("name", b"\x01\x06\x02\x00\x00\x01\x01b")], ["func[0]", "b"]);
    check(&[("name", b"\x01\x07\x02\x00\x01a\x01\x01\xff")], ["a", "func[1]"]);
    check(&[("name", b"\x01\x7f\x01")], ["func[0]", "func[1]"]);
    let empty = ["name", ".debug_info", ".debug_abbrev", ".debug_line", ".debug_str", ".debug_ranges"];
    check(&empty.map(|name| (name, &b""[..])), ["func[0]", "func[1]"]);
}

#[cfg(target_os = "linux")]
#[test]
fn results_that_find_the_disk_full_are_no_success() {
    let (project, full) = (Project::new(&[("a.wat", THREE)]), std::fs::File::create("/dev/full").unwrap());
    let output = project.command().arg("report").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).starts_with("error: cannot write the results: "));
}

#[test]
fn wrong_usage() {
    let project = Project::new(&[]);
    for arguments in [["report", "--sort", "size"], ["report", "--filter", "("], ["report", "--top", "x"]] {
        let output = project.run(&arguments);
        assert_eq!((output.status, output.stdout.as_str()), (2, ""));
        assert!(output.stderr.contains(arguments[1]));
    }
}
