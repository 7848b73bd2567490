//! What the released commands and lenses answer for C, C++ and Rust, as recorded in `tests/snapshots/compiled`.

use std::fs;

use serde_json::json;

use crate::support::Project;
use crate::support::snapshot::{Snapshots, snapshot_path};
use crate::{settled, trusted};

/// These name the compiler, or change with its version.
const OF_THE_COMPILER: [&str; 4] = ["compiler", "command", "target", "rustc_flags"];

fn project() -> Project {
    let project = Project::new(&[]);
    project.copy_from(&snapshot_path("compiled-inputs"), ".");
    // Under its real name, cargo would take the manifest for a package of this repository.
    fs::rename(project.root.join("rust/manifest.toml"), project.root.join("rust/Cargo.toml")).unwrap();
    project
}

#[test]
fn the_command_line() {
    let project = project();
    let mut snapshots = Snapshots::new(&project, "compiled").without_values_of(&OF_THE_COMPILER);
    snapshots.compare_commands();
    snapshots.finish();
}

#[test]
fn lenses() {
    let project = project();
    let mut snapshots = Snapshots::new(&project, "compiled");
    let mut client = trusted(&project, json!({}));
    for path in ["c/main.c", "c/mix.h", "rust/src/bits.rs"] {
        let uri = project.uri(path);
        client.open(&uri, &fs::read_to_string(project.root.join(path)).unwrap());
        settled(&mut client, &uri);
        snapshots.compare_lenses(&format!("lenses-{}", path.replace(['/', '.'], "-")), client.lenses(&uri));
    }
    snapshots.finish();
}
