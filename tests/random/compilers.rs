//! Builds the stand-in compiler, once for each run of the tests.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::process::{PATIENCE, output_within};

/// The stand-in under its two names.
pub struct Compilers {
    /// The one that `irlens.toml` names.
    pub usual: PathBuf,
    /// The one that the setting `clang.path` can name. It makes larger code.
    pub other: PathBuf,
}

pub static COMPILERS: LazyLock<Compilers> = LazyLock::new(build);

fn build() -> Compilers {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(concat!("stand-in-", env!("CARGO_CRATE_NAME")));
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    let usual = folder.join(format!("usual-clang{EXE_SUFFIX}"));
    let other = folder.join(format!("other-clang{EXE_SUFFIX}"));

    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/random/compiler/main.rs");
    let output = output_within(PATIENCE, Command::new("rustc").arg("--edition=2024").arg(source).arg("-o").arg(&usual));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    fs::hard_link(&usual, &other).unwrap();
    Compilers { usual, other }
}
