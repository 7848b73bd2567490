//! Asking a compiler what it is, which target it makes code for, and where its headers are.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::{env, fs};

use regex::Regex;

use super::{NO_COMPILER, own_flags};
use crate::base::digest::Digest;
use crate::inputs::Aspect;
use crate::toolchain::Job;
use crate::toolchain::c_family::Language;
use crate::toolchain::c_family::compiler::{
    Compiler, Family, INCLUDE_VARIABLES, command_in, missing_folders, searched_folders,
};
use crate::toolchain::c_family::confine::confine;
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure, Unavailable};

/// All that a [`Compiler`] is made from. Most files of a project share one.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Setup {
    program: Arc<PathBuf>,
    subcommand: Vec<String>,
    language: Language,
    /// Each list of flags, with the folder that its paths start from.
    flags: Vec<(Vec<String>, PathBuf)>,
}

/// The reason for a compiler that runs, but not with these flags.
pub const REFUSED: &str = "compiler refused";

/// Compilers and their wrappers take flags, or find their parts, through these.
const VARIABLES: [&str; 8] = [
    "CCC_OVERRIDE_OPTIONS",
    "COMPILER_PATH",
    "EMCC_CFLAGS",
    "GCC_EXEC_PREFIX",
    "MACOSX_DEPLOYMENT_TARGET",
    "NIX_CFLAGS_COMPILE",
    "NIX_HARDENING_ENABLE",
    "SDKROOT",
];

/// The compiler's predefined macros, by name.
type Macros<'a> = HashMap<&'a str, &'a str>;

impl Setup {
    pub fn new(program: Arc<PathBuf>, subcommand: Vec<String>, language: Language) -> Setup {
        Setup { program, subcommand, language, flags: Vec::new() }
    }

    /// Keeps only those that bear on the answers.
    pub fn add_flags(&mut self, flags: &[String], folder: &Path) {
        let flags = own_flags::target_flags(flags);
        if !flags.is_empty() {
            self.flags.push((flags, folder.to_owned()));
        }
    }

    /// Takes one run, unless the cache has the answers.
    pub fn probe(&self, job: &Job) -> Result<Compiler, BuildError> {
        // A wrapper finds the compiler on PATH.
        let key = (self, job.inputs.stamp(&self.program), env::var_os("PATH"));
        Ok(job.cached(&key, &[], |job| self.ask(job).map(Record::new))?.value)
    }

    fn ask(&self, job: &Job) -> Result<Compiler, BuildError> {
        let (scratch, program) = (job.cache.scratch()?, self.program.display());
        let variables: Vec<_> =
            VARIABLES.iter().chain(&INCLUDE_VARIABLES).map(|name| job.inputs.variable(name)).collect();
        let mut command = command_in(scratch.path(), &self.program, &self.subcommand);
        for (flags, folder) in &self.flags {
            let confined = confine(flags, folder, scratch.path(), job.inputs);
            command.args(confined.map_err(|error| {
                Failure::new(format!(
                    "cannot follow the compiler's flags: {error}; correct them in compile_commands.json or irlens.toml"
                ))
            })?);
        }
        fs::write(scratch.path().join("empty.c"), "").map_err(|error| job.cache.unusable(error))?;
        let output = job.run(command.args(["-E", "-dM", "-v", "-x", self.language.name(), "empty.c"]))?;
        let (defined, said) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        if !output.status.success() {
            let first_error = said.lines().find(|line| line.contains("error: ")).map(str::to_owned);
            let cause = first_error.unwrap_or_else(|| Failure::from_output("it", &output).message);
            return Err(Unavailable::new(
                REFUSED,
                format!("{program} cannot compile an empty file, so check the target and the flags: {cause}"),
            )
            .into());
        }

        let macros: Macros =
            defined.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' ')).collect();
        let unknown = || Unavailable::new(NO_COMPILER, format!("{program} is not gcc or clang, nor based on either"));
        let (family, version) = identity(&macros).ok_or_else(unknown)?;
        let target = target_in(&said, &macros).ok_or_else(unknown)?;
        // Installing a library can add a folder.
        for folder in missing_folders(&said) {
            job.inputs.observe(folder, Aspect::Presence);
        }
        let backend = backend_in(&said).and_then(|backend| job.inputs.stamp(backend));
        Ok(Compiler {
            path: self.program.to_path_buf(),
            subcommand: self.subcommand.clone(),
            family,
            version,
            target,
            system_folders: searched_folders(&said),
            wasi_headers: None,
            stamp: job.inputs.stamp(&self.program),
            surroundings: Some(Digest::of_value(&(backend, variables))),
        })
    }
}

/// Clang defines gcc's macros too.
fn identity(macros: &Macros) -> Option<(Family, String)> {
    let (family, names) = if macros.contains_key("__clang__") {
        (Family::Clang, ["__clang_major__", "__clang_minor__", "__clang_patchlevel__"])
    } else {
        (Family::Gcc, ["__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"])
    };
    let [major, minor, patch] = names.map(|name| macros.get(name));
    Some((family, format!("{}.{}.{}", major?, minor?, patch?)))
}

/// The program that does the work, from what `-v` prints.
fn backend_in(said: &str) -> Option<&Path> {
    static BACKEND: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(?m)^ "?(.+?)"? (?:-cc1|-E) "#).unwrap());
    Some(Path::new(BACKEND.captures(said)?.get(1)?.as_str())).filter(|path| path.is_absolute())
}

/// Clang names the triple that the flags lead to. gcc names only the one that it was built for.
fn target_in(said: &str, macros: &Macros) -> Option<String> {
    static TRIPLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#" "?-cc1"? "?-triple"? "?([^ "]+)"#).unwrap());
    if let Some(found) = TRIPLE.captures(said) {
        return Some(found[1].to_owned());
    }
    let built_for = said.lines().find_map(|line| line.strip_prefix("Target: "))?.trim();
    let (architecture, system) = built_for.split_once('-').unwrap_or((built_for, "none"));
    let has = |name: &str| macros.contains_key(name);
    let architecture = if has("__x86_64__") {
        "x86_64".to_owned()
    } else if has("__i386__") && architecture == "x86_64" {
        "i686".to_owned()
    } else if let Some(bits) = macros.get("__riscv_xlen") {
        format!("riscv{bits}")
    } else if has("__thumb__") {
        format!("thumb{}", arm_version(macros))
    } else {
        architecture.to_owned()
    };
    let suffix = match system {
        _ if has("__ARM_PCS_VFP") && system.ends_with("eabi") => "hf",
        _ if has("__x86_64__") && has("__ILP32__") && system.ends_with("gnu") => "x32",
        _ => "",
    };
    Some(format!("{architecture}-{system}{suffix}"))
}

/// Such as `v7em` for `__ARM_ARCH_7EM__`, and `v8m.main` for `__ARM_ARCH_8M_MAIN__`.
fn arm_version(macros: &Macros) -> String {
    for name in macros.keys() {
        if let Some(version) = name.strip_prefix("__ARM_ARCH_").and_then(|rest| rest.strip_suffix("__"))
            && version.starts_with(|first: char| first.is_ascii_digit())
        {
            return format!("v{}", version.to_lowercase().replace('_', "."));
        }
    }
    String::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gccs_triple_follows_its_macros() {
        for (built_for, defined, expected) in [
            ("x86_64-linux-gnu", "__x86_64__", "x86_64-linux-gnu"),
            ("x86_64-linux-gnu", "__i386__", "i686-linux-gnu"),
            ("x86_64-linux-gnu", "__x86_64__ __ILP32__", "x86_64-linux-gnux32"),
            ("riscv64-unknown-elf", "__riscv_xlen", "riscv32-unknown-elf"),
            ("arm-none-eabi", "__ARM_ARCH_4T__", "arm-none-eabi"),
            ("arm-none-eabi", "__thumb__ __ARM_ARCH_EXT_IDIV__ __ARM_ARCH_8M_MAIN__", "thumbv8m.main-none-eabi"),
            ("arm-none-eabi", "__thumb__ __ARM_ARCH_7EM__ __ARM_PCS_VFP", "thumbv7em-none-eabihf"),
        ] {
            let macros = defined.split(' ').map(|name| (name, "32")).collect();
            assert_eq!(target_in(&format!("Using built-in specs.\nTarget: {built_for}\n"), &macros).unwrap(), expected);
        }
    }

    #[test]
    #[cfg(unix)]
    fn the_backend_is_the_program_that_preprocesses() {
        let check = |line: &str, expected: &str| {
            assert_eq!(backend_in(&format!("Target: x\n (in-process)\n{line}\n")), Some(Path::new(expected)));
        };
        check(" /usr/lib/gcc/12/cc1plus -E -quiet -v empty.c", "/usr/lib/gcc/12/cc1plus");
        check(r#" "/my tools/clang" -cc1 -triple x86_64-pc-linux-gnu -E -v"#, "/my tools/clang");
    }
}
