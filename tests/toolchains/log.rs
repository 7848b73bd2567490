//! The log says what was built, how long it took, and why.

use std::fs;

use crate::dependencies::{LARGE, MAIN, SMALL};
use crate::support::Project;

#[test]
fn a_command_logs_its_builds_only_when_asked() {
    let project = Project::new(&[("m.c", MAIN), ("h.h", SMALL)]);
    let standard_error = |level: &str| {
        let output =
            project.command().env("IRLENS_LOG", level).args(["report", "--target=wasm", "m.c"]).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    let log = standard_error("info");
    assert!(log.contains("m.c, because a report needs it"), "{log}");
    assert!(
        log.lines().any(|line| line.contains("succeeded after") && line.contains(" -c ") && line.contains("m.c")),
        "{log}"
    );
    fs::write(project.root.join("h.h"), LARGE).unwrap();
    assert_eq!(standard_error(""), "");
    assert!(standard_error("loud").starts_with("error: IRLENS_LOG names no level"));
}
