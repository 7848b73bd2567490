//! Making rustc print a crate's MIR in the place of its code.
//!
//! `--emit=mir` is stable, but its text has no source lines without options that are not. `RUSTC_BOOTSTRAP` allows
//! them for one crate. Only this run of rustc gets the variable, so cargo and the compiled counts never see it.

use std::path::Path;
use std::process::Command;

use super::arguments::Arguments;

const OPTIONS: [&str; 4] = [
    "--emit=dep-info,mir",
    "-Zmir-include-spans=on",
    // A shortened path does not say which module a function is in, nor a variant from an operator.
    "-Ztrim-diagnostic-paths=no",
    // rustc would go on to LLVM, though it writes no object. The MIR is the same.
    "-Zno-codegen",
];

/// Gives a command its arguments. `scratch` is a folder that goes with the run.
pub fn ask_for_mir(command: &mut Command, arguments: &Arguments, scratch: &Path) {
    let mut words = arguments.for_measuring();
    words.retain(|word| !["--emit=", "-Cdebuginfo=", "-Cincremental="].iter().any(|option| word.starts_with(option)));
    // Both bear on how MIR is optimised, so they are as in the user's build. The other builds keep their own folder.
    words.extend(arguments.value_of("-Cdebuginfo=").map(|level| format!("-Cdebuginfo={level}")));
    if arguments.value_of("-Cincremental=").is_some() {
        words.push(format!("-Cincremental={}", scratch.join("incremental").display()));
    }
    command.args(words).args(OPTIONS).env("RUSTC_BOOTSTRAP", arguments.value_of("--crate-name=").unwrap_or("1"));
}
