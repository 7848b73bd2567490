//! Choosing, from the flags of a build for another target, those that say what the code means.
//!
//! This is a list of what is allowed. Other flags fail on our target, change the format of the
//! output, change the code for reasons of the host, or write files.

use std::path::{Path, PathBuf};

use super::Language;
use crate::config::Config;
use crate::inputs::Recorder;

#[derive(Debug, Default)]
pub struct Allowed {
    /// Each is one argument, with its value attached and its path absolute.
    pub flags: Vec<String>,
    /// If the command sets one.
    pub language: Option<Language>,
}

const FOLDER_FLAGS: &[&str] = &["-I", "-isystem", "-iquote", "-idirafter"];
const FILE_FLAGS: &[&str] = &["-include", "-imacros"];
const MACRO_FLAGS: &[&str] = &["-D", "-U"];

/// Dropped together with the next argument, which could look like an allowed flag.
const DROPPED_WITH_VALUE: &str = "-o -MF -MT -MQ -MJ -include-pch -isystem-after -Xlinker -Xassembler -mllvm";

/// Allowed as `-fNAME`, `-fno-NAME` and `-fNAME=VALUE`.
const LANGUAGE_FEATURES: &str = "aligned-allocation aligned-new asm blocks builtin char8_t \
    constexpr-depth constexpr-steps coroutines declspec delete-null-pointer-checks \
    dollars-in-identifiers exceptions fast-math finite-math-only freestanding gnu-keywords \
    gnu89-inline math-errno ms-extensions operator-names permissive rtti short-enums short-wchar \
    signed-char sized-deallocation strict-aliasing strict-overflow template-depth \
    threadsafe-statics unsigned-char wrapv";

/// Allowed as `-mNAME` and `-mno-NAME`. Only a build for WebAssembly has them.
const WASM_FEATURES: &str = "atomics bulk-memory bulk-memory-opt call-indirect-overlong extended-const fp16 \
    multimemory multivalue mutable-globals nontrapping-fptoint reference-types relaxed-simd sign-ext \
    simd128 tail-call wide-arithmetic";

/// Allowed as `-mcpu=NAME`. Each stands for a set of those features.
const WASM_CPUS: &str = "bleeding-edge generic lime1 mvp";

/// The long flags that gcc and clang take for short ones, as `--long=VALUE` or `--long VALUE`.
const LONG_FLAGS: &[(&str, &str)] = &[
    ("--define-macro", "-D"),
    ("--imacros", "-imacros"),
    ("--include", "-include"),
    ("--include-directory", "-I"),
    ("--include-directory-after", "-idirafter"),
    ("--language", "-x"),
    ("--std", "-std="),
    ("--undefine-macro", "-U"),
];

/// Filters the arguments of a command that ran in `folder`.
pub fn allowed(arguments: &[String], folder: &Path, recorder: &Recorder) -> Allowed {
    let mut allowed = Allowed::default();
    let arguments = with_short_flags(&unpacked(arguments));
    // CMake passes precompiled headers as `-Xclang -include -Xclang FILE`.
    let mut arguments = arguments.iter().map(String::as_str).filter(|argument| *argument != "-Xclang");
    while let Some(argument) = arguments.next() {
        if is_among(argument, DROPPED_WITH_VALUE) {
            arguments.next();
            continue;
        }
        let mut value_of = |names: &[&'static str]| {
            names.iter().find_map(|name| match argument.strip_prefix(name)? {
                "" => Some((*name, arguments.next()?)),
                value => Some((*name, value)),
            })
        };
        if let Some((name, value)) = value_of(FOLDER_FLAGS) {
            allowed.flags.push(format!("{name}{}", recorder.real_path(&folder.join(value)).display()));
        } else if let Some((name, value)) = value_of(FILE_FLAGS) {
            // A file that is not in the folder is looked for along the include path.
            let file = Some(folder.join(value)).filter(|file| recorder.kind(file).is_file());
            allowed.flags.push(format!("{name}{}", file.unwrap_or(value.into()).display()));
        } else if let Some((name, value)) = value_of(MACRO_FLAGS) {
            allowed.flags.push(format!("{name}{value}"));
        } else if let Some((_, value)) = value_of(&["-x"]) {
            allowed.language = Language::named(value);
        } else if is_allowed_alone(argument) {
            allowed.flags.push(argument.to_owned());
        }
    }
    allowed
}

/// Whether clang accepts a flag for a language. One list of flags may serve both.
pub fn suits(flag: &str, language: Language) -> bool {
    match standard_in(flag) {
        Some(standard) => standard.contains("++") == (language == Language::Cpp),
        None => flag != "-fgnu89-inline" || language == Language::C,
    }
}

/// The standard that a flag chooses, such as `c++20`.
pub fn standard_in(flag: &str) -> Option<&str> {
    flag.strip_prefix("-std=").or(flag.strip_prefix("--std="))
}

/// Adds `-O2` unless a level is given.
pub fn optimized(mut flags: Vec<String>) -> Vec<String> {
    if !flags.iter().any(|flag| is_level(flag)) {
        flags.insert(0, "-O2".to_owned());
    }
    flags
}

/// Likewise, and adds exceptions, without which `catch` blocks vanish.
pub fn with_wasm_defaults(flags: Vec<String>, language: Language) -> Vec<String> {
    let mut flags = optimized(flags);
    let exceptions = flags.iter().rfind(|flag| is_among(flag, "-fexceptions -fno-exceptions"));
    if language == Language::Cpp && exceptions.is_none_or(|flag| flag == "-fexceptions") {
        flags.push("-fwasm-exceptions".to_owned());
    }
    flags
}

/// The level in force, such as `O2`.
pub fn optimization(flags: &[String]) -> &str {
    flags.iter().rfind(|flag| is_level(flag)).map_or("O0", |flag| &flag[1..])
}

pub fn include_folders(flags: &[String], folder: &Path, recorder: &Recorder) -> Vec<PathBuf> {
    let flags = allowed(flags, folder, recorder).flags;
    let folder_in = |flag: &String| FOLDER_FLAGS.iter().find_map(|name| flag.strip_prefix(name)).map(PathBuf::from);
    flags.iter().filter_map(folder_in).collect()
}

/// The `--sysroot` among the flags of `irlens.toml`, made absolute.
pub fn sysroot(config: &Config) -> Option<String> {
    let mut flags = config.clang.flags.iter().skip_while(|flag| !flag.starts_with("--sysroot"));
    let first = flags.next()?;
    let value = first.strip_prefix("--sysroot=").or_else(|| flags.next().map(String::as_str))?;
    Some(format!("--sysroot={}", config.folder()?.join(value).display()))
}

/// Whether a flag chooses features or a processor of WebAssembly.
pub fn is_wasm_feature(flag: &str) -> bool {
    is_feature(flag, "-m", WASM_FEATURES) || flag.strip_prefix("-mcpu=").is_some_and(|cpu| is_among(cpu, WASM_CPUS))
}

/// Takes the flags for the preprocessor out of `-Wp,-DA,-DB`.
fn unpacked(arguments: &[String]) -> Vec<String> {
    let mut flags = Vec::new();
    for argument in arguments {
        match argument.strip_prefix("-Wp,") {
            Some(list) => flags.extend(list.split(',').map(str::to_owned)),
            None => flags.push(argument.clone()),
        }
    }
    flags
}

pub fn with_short_flags(arguments: &[String]) -> Vec<String> {
    let mut short = Vec::new();
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        let (name, attached) = argument.split_once('=').map_or((argument, None), |(name, value)| (name, Some(value)));
        if let Some((_, flag)) = LONG_FLAGS.iter().find(|(long, _)| *long == name) {
            short.extend(attached.or_else(|| arguments.next()).map(|value| format!("{flag}{value}")));
        } else {
            short.push(argument.to_owned());
        }
    }
    short
}

fn is_allowed_alone(flag: &str) -> bool {
    is_level(flag)
        || flag == "-ansi"
        || flag.starts_with("-std=")
        || flag.starts_with("-fno-builtin-")
        || is_feature(flag, "-f", LANGUAGE_FEATURES)
        || is_wasm_feature(flag)
}

fn is_feature(flag: &str, prefix: &str, features: &str) -> bool {
    let name = flag.strip_prefix(prefix).and_then(|rest| rest.split('=').next());
    name.is_some_and(|name| is_among(name.trim_start_matches("no-"), features))
}

fn is_level(flag: &str) -> bool {
    is_among(flag, "-O -O0 -O1 -O2 -O3 -O4 -Os -Oz -Og -Ofast")
}

pub fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|other| other == word)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn check(language: Language, command: &str, expected: &str) {
        let arguments = shlex::split(command).unwrap();
        let mut flags = Recorder::unrecorded(|recorder| allowed(&arguments, Path::new("/no/build"), recorder)).flags;
        flags.retain(|flag| suits(flag, language));
        assert_eq!(with_wasm_defaults(flags, language), shlex::split(expected).unwrap(), "{command}");
    }

    #[test]
    fn only_flags_about_the_meaning_of_the_code_survive() {
        for (command, expected) in [
            ("-c a.c -o a.o", "-O2"),
            ("-Os -Iinc -I /no/inc -isystem sys", "-Os -I/no/build/inc -I/no/inc -isystem/no/build/sys"),
            ("-D A=1 '-DB=\"x y\"' -U C -include config.h", "-O2 -DA=1 '-DB=\"x y\"' -UC -includeconfig.h"),
            ("-march=native -m64 -arch arm64 --target=x86_64-linux -flto -fPIC", "-O2"),
            ("-fsanitize=address -fconserve-stack -Werror -ObjC -pthread", "-O2"),
            ("-MD -MF -Dep.d -save-temps -gsplit-dwarf --coverage", "-O2"),
            ("-Xclang -include-pch -Xclang a.pch -Xclang -include -Xclang a.h", "-O2 -includea.h"),
            ("-std=c11 -std=c++17 -fwrapv -fno-builtin-abs", "-O2 -std=c11 -fwrapv -fno-builtin-abs"),
            ("-msimd128 -msse2 -I", "-O2 -msimd128"),
            ("-mcpu=cortex-a53 -mcpu=mvp", "-O2 -mcpu=mvp"),
            ("--std=c11 --std c99 --std=c++17 --define-macro=A=1", "-O2 -std=c11 -std=c99 -DA=1"),
            ("--include a.h --include-directory=inc -Wp,-UA,-MD,a.d", "-O2 -includea.h -I/no/build/inc -UA"),
        ] {
            check(Language::C, command, expected);
        }
    }

    #[test]
    fn cpp_has_exceptions_unless_they_are_turned_off() {
        check(Language::Cpp, "-std=c11 -std=gnu++20", "-O2 -std=gnu++20 -fwasm-exceptions");
        check(Language::Cpp, "-fno-exceptions -fno-rtti", "-O2 -fno-exceptions -fno-rtti");
    }
}
