//! The kinds of input, their names, and the walk below a folder.

use serde_json::json;
use wasm_encoder::{LinkingSection, Section, SymbolTable};

use crate::support::{Project, assemble, case, functions, names, paths};

#[test]
fn names_come_from_the_text_the_name_section_or_exports() {
    let text = r#"(module (import "m" "i" (func))
        (func $plain (export "unused"))
        (func (export "first") (export "second"))
        (func)
        (func $"with space")
        (func $x (@name "annotated"))
        (func $_ZN4demo3add17h0123456789abcdefE)
        (func $_Z3addii)
        (func) (export "later" (func 8)))"#;
    let project = Project::new(&[("a.wat", text)]);
    project.write("a.wasm", assemble(text));
    for file in ["a.wat", "a.wasm"] {
        let expected = ["plain", "first", "func[3]", "with space", "annotated", "demo::add", "add(int, int)", "later"];
        assert_eq!(names(&project.report(&[file])), expected);
    }
}

#[test]
fn an_object_is_named_by_its_linking_section_and_only_read_when_named() {
    let mut object = assemble("(module (func))");
    let mut symbols = SymbolTable::new();
    symbols.function(0, 0, Some("_Z1fv"));
    LinkingSection::new().symbol_table(&symbols).append_to(&mut object);
    let project = Project::new(&[]);
    project.write("f.o", object);
    assert_eq!(names(&project.report(&["f.o"])), ["f()"]);
    assert_eq!(project.run(&["report"]).stdout, "no functions\n");
}

#[test]
fn nested_components_give_each_module_a_number() {
    let text = r#"(component
        (core module $m (func $a) (func $b (export "b")))
        (import "other" (core module))
        (component (core module (func $c)))
        (core instance $i (instantiate $m))
        (func (export "run") (canon lift (core func $i "b"))))"#;
    let project = Project::new(&[("c.wat", text)]);
    project.write("c.wasm", assemble(text));
    for file in ["c.wat", "c.wasm"] {
        let report = project.report(&[file]);
        let found: Vec<_> =
            functions(&report).iter().map(|function| json!([function["name"], function["module"]])).collect();
        assert_eq!(json!(found), json!([["a", 0], ["b", 0], ["c", 1]]));
    }
}

#[test]
fn a_script_counts_its_top_level_modules() {
    let script = r#"(module $m (func $text))
        (assert_invalid (module (func $asserted (result i32))) "type mismatch")
        (module definition $d (func $defined))
        (module instance $i $d)
        (module quote "(func $quoted)")
        (module binary "\00asm\01\00\00\00" "\01\04\01\60\00\00" "\03\02\01\00" "\0a\04\01\02\00\0b")
        (assert_return (invoke $m "none"))"#;
    let report = Project::new(&[("s.wast", script), ("bare.wast", "(memory 1) (func $bare)")]).report(&[]);
    assert_eq!(names(&report), ["bare", "text", "defined", "quoted", "func[0]"]);
    assert_eq!(functions(&report)[4]["module"], 3);
}

#[test]
fn the_walk_leaves_out_what_is_ignored_or_generated() {
    let files =
        ["a.wat", "UPPER.WAT", ".hidden/b.wat", "ignored/c.wat", "node_modules/d.wat", "target/e.wat", "notes.txt"];
    let project = Project::new(&files.map(|path| (path, "(module (func))")));
    project.write(".gitignore", "ignored/\n");
    project.write("target/CACHEDIR.TAG", "");
    project.write("build/CMakeFiles/3.25.1/CompilerIdC/CMakeCCompilerId.c", "int main(void) { return 0; }");
    #[cfg(unix)]
    std::os::unix::fs::symlink(&project.root, project.root.join("loop")).unwrap();
    assert_eq!(paths(&project.report(&[])), [".hidden/b.wat", "UPPER.WAT", "a.wat"]);
    assert_eq!(
        paths(&project.report(&["ignored/c.wat", "a.wat", "./a.wat", "../project/a.wat"])),
        ["ignored/c.wat", "a.wat"]
    );
}

#[test]
fn a_path_outside_the_working_directory_is_absolute() {
    let project = Project::new(&[("../outside.wat", "(module)")]);
    assert_eq!(
        paths(&project.report(&["../outside.wat"])),
        [project.root.with_file_name("outside.wat").to_str().unwrap().replace(std::path::MAIN_SEPARATOR, "/")]
    );
}

#[test]
fn a_file_as_users_save_it_reads_as_the_clean_one() {
    let clean = case("counts.wat");
    let project = Project::new(&[("a.wat", &clean)]);
    let expected = project.report(&[]);
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        [clean.as_bytes(), b";; caf\xe9"].concat(),
        utf16,
    ];
    for variant in variants {
        project.write("a.wat", variant);
        assert_eq!(project.report(&[]), expected);
    }
}
