//! The sizes of linked files in diffs and budgets, where nothing has to be linked.

use serde_json::json;

use crate::support::{Project, assemble};

/// A module with so many bytes of data, and a function whose symbol ends in this hash.
fn module(data: usize, hash: &str) -> Vec<u8> {
    assemble(&format!(
        "(module (memory 1) (func $\"_ZN3app3run17h{hash}\" nop) (data (i32.const 0) \"{}\"))",
        "x".repeat(data)
    ))
}

#[test]
fn two_linked_files_are_compared_by_size_and_hashes_change_nothing() {
    let project = Project::new(&[("a.wat", "(module)")]);
    let (old, new) = (module(200, "0123456789abcdefE.12"), module(900, "fedcba9876543210E.57"));
    project.write("old.wasm", &old);
    project.write("new.wasm", &new);
    let expected = json!([{ "path": "new.wasm", "old_bytes": old.len(), "new_bytes": new.len(), "comparable": true }]);
    assert_eq!(project.diff(&["old.wasm", "new.wasm"])["files"], expected);
    assert!(project.diff(&["a.wat", "new.wasm"]).get("files").is_none());

    let symbols = project.diff(&["--size", "old.wasm", "new.wasm"])["files"][0]["symbols"].take();
    let [only] = &symbols.as_array().unwrap()[..] else { panic!("{symbols}") };
    assert_eq!(only["new_bytes"].as_u64().unwrap() - only["old_bytes"].as_u64().unwrap(), 700);
    let csv = project.run(&["diff", "--size", "--format", "csv", "old.wasm", "new.wasm"]).stdout;
    assert!(csv.contains(&format!("\nnew.wasm,total,,,{},{},700\n", old.len(), new.len())), "{csv}");
}

#[test]
fn a_file_at_its_limit_passes() {
    let project = Project::new(&[]);
    let bytes = module(100, "0123456789abcdef");
    project.write("dist/app.wasm", &bytes);
    for (limit, status) in [(bytes.len(), 0), (bytes.len() - 1, 1)] {
        project.write("irlens.toml", format!("\u{feff}[[budget]]\r\nfiles = 'dist/*'\r\nfile.bytes = {limit}\r\n"));
        for path in [".", "dist/app.wasm"] {
            assert_eq!(project.run(&["check", path]).status, status, "{limit} {path}");
        }
    }
    let (size, limit) = (bytes.len(), bytes.len() - 1);
    let said = format!("dist/app.wasm: the file has {size} bytes, over the limit of {limit} (irlens.toml:1)\n");
    assert_eq!(project.run(&["check"]).stdout, said + "1 budget checked, 1 limit broken\n");
}

#[test]
fn a_budget_that_cannot_be_checked_is_an_error() {
    let project = Project::new(&[("report.json", "{\"files\": [{\"path\": \"app.wasm\"}]}")]);
    project.write("app.wasm", module(1, "0123456789abcdef"));
    for (settings, cause) in [
        ("[[budget]]\nfiles = 'ap.wasm'\nfile.bytes = 1", "matches none of the linked files: app.wasm"),
        ("[[budget]]\nfile_growth.bytes = 1", "needs --base REV"),
        ("[[budget]]\nfile.flash_bytes = 1", "only firmware has"),
        ("[[budget]]\nfunctions = 'f'\nfile.bytes = 1", "irlens.toml:1: this budget limits only whole files"),
        ("[[budget]]\nfile.size = 1", "irlens.toml:2: unknown field `size`"),
        ("[link]\ncommand = 'make'", "needs `link.outputs`"),
        ("[link]\noutputs = ['a']", "needs the `link.command`"),
        ("[link]\ncommand = 'make'\noutputs = ['/a']", "irlens.toml:3: `/a` must be the path of a file"),
    ] {
        project.write("irlens.toml", settings);
        project.assert_refused(&["check"], cause);
    }
    project.write("irlens.toml", "[[budget]]\nfile_growth.bytes = 1");
    project.assert_refused(&["check", "--base-report", "report.json"], "needs what `irlens size --format json` prints");
}

#[test]
fn growth_is_measured_against_saved_sizes_beside_a_limit_on_functions() {
    let project = Project::new(&[("irlens.toml", "[[budget]]\ninsts = 5\nfile_growth.bytes = 10")]);
    project.write("app.wasm", module(200, "0123456789abcdefE"));
    project.write("sizes.json", format!("\u{feff}{}", project.run(&["size", "--format", "json"]).stdout));
    for (data, status) in [(210, 0), (211, 1)] {
        project.write("app.wasm", module(data, "0123456789abcdefE"));
        let output = project.run(&["check", "--base-report", "sizes.json"]);
        assert_eq!(output.status, status, "{}", output.stderr);
    }
}
