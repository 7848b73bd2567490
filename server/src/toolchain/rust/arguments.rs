//! The arguments that cargo gives rustc, and those that irlens makes of them.

use super::cargo_config::is_wasm;

#[derive(Debug)]
pub struct Arguments {
    /// Each is one word, such as `-Copt-level=3` or `--crate-type=lib`.
    words: Vec<String>,
    /// A triple, or the path of a specification.
    pub target: String,
}

/// What rustc is asked to make.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CrateType {
    Library,
    Binary,
    RustDynamicLibrary,
    DynamicLibrary,
    StaticLibrary,
}

impl Arguments {
    /// `planned_target` holds unless the arguments name another, as they do for a package with `forced-target`.
    pub fn new(arguments: &[String], planned_target: &str) -> Arguments {
        let mut words = Vec::new();
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            let mut joined =
                |separator| format!("{argument}{separator}{}", arguments.next().map_or("", String::as_str));
            words.push(match argument.as_str() {
                "-C" => joined(""),
                "--crate-name" | "--crate-type" | "--target" | "--out-dir" | "--remap-path-prefix" | "--cap-lints" => {
                    joined("=")
                }
                "-O" => "-Copt-level=3".to_owned(),
                _ => argument.clone(),
            });
        }
        let named = words.iter().find_map(|word| word.strip_prefix("--target="));
        Arguments { target: named.unwrap_or(planned_target).to_owned(), words }
    }

    pub fn value_of(&self, prefix: &str) -> Option<&str> {
        self.words.iter().rev().find_map(|argument| argument.strip_prefix(prefix))
    }

    /// How the names of the files that rustc writes begin.
    pub fn output_name(&self) -> String {
        ["--crate-name=", "-Cextra-filename="].map(|option| self.value_of(option).unwrap_or_default()).concat()
    }

    pub fn leaves_lto_to_linker(&self) -> bool {
        self.value_of("-Clinker-plugin-lto").is_some_and(|value| !["=n", "=no", "=off", "=false"].contains(&value))
    }

    /// Of several types, the one that exports most, since they share one set of objects.
    pub fn crate_type(&self) -> CrateType {
        let has_type = |name| self.words.iter().any(|word| word.strip_prefix("--crate-type=") == Some(name));
        if has_type("lib") || has_type("rlib") {
            CrateType::Library
        } else if has_type("bin") || self.value_of("--crate-type=").is_none() {
            // Cargo names no type for a test or a benchmark.
            CrateType::Binary
        } else if has_type("dylib") && !is_wasm(&self.target) {
            CrateType::RustDynamicLibrary
        } else if has_type("cdylib") || is_wasm(&self.target) {
            CrateType::DynamicLibrary
        } else {
            // Firmware and musl have no dynamic libraries.
            CrateType::StaticLibrary
        }
    }

    /// The options that can change the code, without those that name a place or this one build.
    pub fn deciding_code(&self) -> Vec<String> {
        const OPTIONS: &str = "code-model codegen-units debug-assertions linker-plugin-lto llvm-args lto no-vectorize-loops \
            no-vectorize-slp overflow-checks panic passes relocation-model target-cpu target-feature";
        let decides = |argument: &&String| {
            let option = argument.strip_prefix("-C").and_then(|option| option.split('=').next());
            option.is_some_and(|option| OPTIONS.split(' ').any(|known| known == option))
        };
        self.words.iter().filter(decides).cloned().collect()
    }

    /// Changes what is written, and nothing that decides the code. The crate type stays, since a
    /// binary or a `cdylib` exports fewer functions than a library and so inlines more.
    pub fn for_measuring(&self) -> Vec<String> {
        const REPLACED: &[&str] = &[
            "--cap-lints=",
            "--crate-type=",
            "--error-format=",
            "--json=",
            "--out-dir=",
            "--remap-path-",
            "-Cdebuginfo=",
            "-Clink",
            "-Csplit-debuginfo=",
            "-Cstrip=",
        ];
        let is_replaced = |argument: &str| {
            !argument.starts_with("-Clink-dead-code") && REPLACED.iter().any(|prefix| argument.starts_with(prefix))
        };
        let mut arguments: Vec<&str> = self.words.iter().map(String::as_str).filter(|a| !is_replaced(a)).collect();
        arguments.push(match self.crate_type() {
            CrateType::Library => "--crate-type=rlib",
            CrateType::Binary => "--crate-type=bin",
            CrateType::RustDynamicLibrary => "--crate-type=dylib",
            CrateType::DynamicLibrary => "--crate-type=cdylib",
            CrateType::StaticLibrary => "--crate-type=staticlib",
        });
        // For these rustc would run dsymutil on a program that was never linked. Windows refuses the option.
        if self.target.contains("-apple-") {
            arguments.push("-Csplit-debuginfo=off");
        }
        let has_full_debug = matches!(self.value_of("-Cdebuginfo="), Some("2" | "full"));
        arguments.push(if has_full_debug { "-Cdebuginfo=2" } else { "-Cdebuginfo=1" });
        // A denied lint says nothing about the code, and half-typed code is full of them.
        arguments.extend(["--cap-lints=allow", "--error-format=json"]);
        arguments.into_iter().map(str::to_owned).collect()
    }

    /// For a module, with the real linker.
    pub fn for_linking(&self) -> Vec<String> {
        let of_linker =
            self.words.iter().filter(|argument| argument.starts_with("-Clink-") || argument.starts_with("-Clinker="));
        self.for_measuring_as_module().into_iter().chain(of_linker.cloned()).collect()
    }

    /// A library becomes a module of its exports, which takes the code of its dependencies where cargo names only
    /// their metadata.
    pub fn for_measuring_as_module(&self) -> Vec<String> {
        let for_module = |argument: String| match argument.strip_suffix(".rmeta") {
            Some(library) => format!("{library}.rlib"),
            None => argument.replace("--crate-type=rlib", "--crate-type=cdylib"),
        };
        self.for_measuring().into_iter().map(for_module).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_written_changes() {
        let check = |captured: &str, expected: &str| {
            let arguments = Arguments::new(&shlex::split(captured).unwrap(), "wasm32-wasip1");
            let expected = format!("{expected} --cap-lints=allow --error-format=json");
            assert_eq!(arguments.for_measuring().join(" "), expected);
        };
        check(
            "a.rs --crate-type lib -C opt-level=z -C linker-plugin-lto -C strip=debuginfo --out-dir x",
            "a.rs -Copt-level=z --crate-type=rlib -Cdebuginfo=1",
        );
        check("--crate-type cdylib --crate-type rlib -C debuginfo=2", "--crate-type=rlib -Cdebuginfo=2");
        check("--crate-type bin -C lto --remap-path-prefix a=b", "-Clto --crate-type=bin -Cdebuginfo=1");
        check("--crate-type staticlib --json=artifacts", "--crate-type=cdylib -Cdebuginfo=1");
        check(
            "--crate-type staticlib --target thumbv7m-none-eabi -C link-arg=-Tlink.x -C link-dead-code=yes",
            "--target=thumbv7m-none-eabi -Clink-dead-code=yes --crate-type=staticlib -Cdebuginfo=1",
        );
        check(
            "--crate-type bin --target aarch64-apple-darwin -C split-debuginfo=packed",
            "--target=aarch64-apple-darwin --crate-type=bin -Csplit-debuginfo=off -Cdebuginfo=1",
        );
    }
}
