//! The compiler's side of a gate. `../gates.rs` is the test's side.

use std::path::Path;
use std::time::Duration;
use std::{env, fs, process, thread};

/// Puts a file into the folder that `STAND_IN_GATES` names, and waits until the test removes the file.
pub fn wait(input: &Path, stage: &str) {
    let Some(folder) = env::var_os("STAND_IN_GATES") else { return };
    let name = format!("{}-{stage}-{}", input.file_name().unwrap().display(), process::id());
    let gate = Path::new(&folder).join(name);
    // Once the test has ended, the folder is gone and nothing waits.
    _ = fs::write(&gate, "");
    while gate.exists() {
        thread::sleep(Duration::from_millis(3));
    }
}
