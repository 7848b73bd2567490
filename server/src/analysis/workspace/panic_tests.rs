use std::collections::HashMap;
use std::path::Path;

use super::{Monitor, Workspace};
use crate::analysis::{Builder, StandalonePolicy, find_inputs};
use crate::base::cancel::Cancel;
use crate::base::overlay::Overlay;
use crate::language::TRIPWIRE;
use crate::toolchain::Settings;

struct Unwatched(Cancel);

impl Monitor for Unwatched {
    fn started(&self, _: &Path) {}

    fn finished(&self, _: usize) {}

    fn cancel(&self) -> &Cancel {
        &self.0
    }
}

#[test]
fn one_source_file_fails_alone_and_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let tripping = format!("void b(void) {{}} {TRIPWIRE}");
    for (name, text) in [("a.c", "void a(void) {}"), ("b.c", &tripping), ("c.rs", "fn c() {}")] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let workspace = Workspace {
        builder: &Builder::new(Settings::default()),
        overlay: &Overlay::default(),
        no_build: Some("not built"),
        with_mir: false,
        standalone: StandalonePolicy::IfNeeded,
        with_remarks: false,
        last_good: &HashMap::new(),
        monitor: &Unwatched(Cancel::default()),
    };
    let files = workspace.analyse(&find_inputs(&[folder.path().to_owned()]), |file| file.analysis).unwrap().files;
    let functions: Vec<usize> = files.iter().map(|file| file.functions.len()).collect();
    let problems: Vec<usize> = files.iter().map(|file| file.problems.len()).collect();
    assert_eq!((functions, problems), (vec![1, 0, 1], vec![0, 1, 0]));
    assert!(files[1].problems[0].message.contains("a bug in irlens: on purpose"));
}
