//! The flags of the project's own command, less those that would get in the way.
//!
//! Every flag stays unless it is known here, so that whatever builds for the user builds for irlens. A flag that
//! writes a file and is not known does no harm, since `confine` leads it into the scratch folder.

use std::collections::BTreeSet;
use std::path::Path;

use crate::toolchain::c_family::Language;
use crate::toolchain::c_family::compiler::Family;
use crate::toolchain::c_family::flags::{is_among, is_wasm_feature, with_short_flags};

#[derive(Debug, Default)]
pub struct OwnFlags {
    /// The words between the program and its first flag or file.
    pub subcommand: Vec<String>,
    pub flags: Vec<String>,
    /// The files that it compiles or links.
    pub inputs: Vec<String>,
    /// If a flag sets one.
    pub language: Option<Language>,
    pub omissions: BTreeSet<Omission>,
}

/// What the project's build does to the code, and ours does not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    LinkTimeOptimization,
    Coverage,
    /// gcc finds a profile by the object's path.
    GccProfile,
}

/// One flag with its value, as in `-I dir` or `-Xclang -include -Xclang a.h`.
struct Flag<'a> {
    words: &'a [String],
    /// Without what forwards it.
    name: &'a str,
    /// If it is a word of its own.
    value: Option<&'a str>,
}

/// Each hands the next word to another part of the compiler.
const FORWARDERS: &str = "-Xclang -Xpreprocessor";

/// Their value can be joined to them.
const JOINABLE: &str = "-D -U -I -B -F -L -l -x -include -imacros -isystem -iquote -idirafter -isysroot";

/// Their value is the next word too.
const OTHERS_WITH_VALUE: &str = "-o --output -MF -MT -MQ -MJ -include-pch -Xassembler -Xlinker -mllvm -arch -target \
    --param --sysroot --config -specs --specs -resource-dir -gcc-toolchain -iprefix -iwithprefix -iwithprefixbefore \
    -iframework -ivfsoverlay -aux-info -dumpbase -dumpbase-ext -dumpdir --serialize-diagnostics -index-store-path \
    -dependency-file -working-directory -wrapper -fdebug-compilation-dir -gen-cdb-fragment-path -T";

/// A `*` stands for any end.
const DROPPED: [&str; 5] = [
    // They choose the output.
    "-c -S -E -fsyntax-only -emit-* -o* --output* -pipe -working-directory* -wrapper --",
    // They write other files.
    "-M* -dependency-file -fdeps-* -save-temps* --save-temps* -fstack-usage -fcallgraph-info* -fdump-* -dumpbase* \
     -dumpdir -aux-info* -ftime-trace* -fsave-optimization-record* -foptimization-record-* -fopt-info* \
     --serialize-diagnostics -index-store-path -fmodule-mapper=* -fmodule-output* -ftest-coverage -Wa,-a*",
    // They change the messages, or only cost time.
    "-fdiagnostics-* -fcolor-diagnostics -fansi-escape-codes -fmessage-length=* -fno-show-column -v -H -fanalyzer",
    // A precompiled header holds an older text. The `-include` of its source stays.
    "-include-pch -fpch-*",
    // They would move the debug information, or the files that it names.
    "-fdebug-prefix-map=* -fdebug-compilation-dir* -ffile-compilation-dir=* -fdebug-types-section",
];

/// These mean nothing without link-time optimisation, or are refused.
const FOR_LTO: &str = "-ffat-lto-objects -flto-* -fthinlto-* -funified-lto -fsplit-lto-unit -fwhole-program-vtables \
    -fvirtual-function-elimination -fsanitize=cfi*";

/// Those that decide which target a compiler makes code for, and where it finds the system's headers.
const FOR_TARGET: &str = "-m* --target=* -target -arch --sysroot* -isysroot* -specs* --specs* -B* -nostdinc* \
    -nostdlibinc -stdlib=* --gcc-* -gcc-toolchain -resource-dir* --config* --driver-mode=*";

const INPUT_EXTENSIONS: &str = "s S asm m mm o obj a lib so dylib";

impl OwnFlags {
    /// `words` start with the compiler.
    pub fn of_command(words: &[String]) -> OwnFlags {
        let has_program = words.first().is_some_and(|word| !word.starts_with('-'));
        let arguments = &words[usize::from(has_program)..];
        let length = arguments.iter().take_while(|word| !word.starts_with('-') && !is_input(word)).count();
        OwnFlags { subcommand: arguments[..length].to_vec(), ..OwnFlags::of(&arguments[length..]) }
    }

    pub fn of(arguments: &[String]) -> OwnFlags {
        let mut own = OwnFlags::default();
        for flag in flags_in(&with_short_flags(arguments)) {
            own.add(&flag);
        }
        own
    }

    fn add(&mut self, flag: &Flag) {
        let name = flag.name;
        if let Some(language) = name.strip_prefix("-x") {
            self.language = Language::named(flag.value.unwrap_or(language));
        } else if flag.words.len() == 1 && is_input(name) {
            self.inputs.push(name.to_owned());
        } else if matches(name, "-flto -flto=*") {
            self.omissions.insert(Omission::LinkTimeOptimization);
        } else if name == "-fno-lto" {
            self.omissions.remove(&Omission::LinkTimeOptimization);
        } else if matches(name, "--coverage -coverage -fprofile-arcs") {
            self.omissions.insert(Omission::Coverage);
        } else if let Some(map) = name.strip_prefix("-ffile-prefix-map=") {
            self.flags.push(format!("-fmacro-prefix-map={map}"));
        } else if name == "-arch" && self.flags.iter().any(|earlier| earlier == "-arch") {
            // An object for several architectures is measured for the first.
        } else if let Some(value) = flag.value.filter(|_| is_among(name, JOINABLE)) {
            self.flags.push(format!("{name}{value}"));
        } else if !is_dropped(name) {
            if matches(name, "-fprofile-use* -fbranch-probabilities") {
                self.omissions.insert(Omission::GccProfile);
            }
            self.flags.extend_from_slice(flag.words);
        }
    }
}

impl Omission {
    pub fn note(omissions: &BTreeSet<Omission>, family: Family) -> Option<String> {
        let mut names = Vec::new();
        for omission in omissions {
            match omission {
                Omission::LinkTimeOptimization => names.push("link-time optimisation"),
                Omission::Coverage => names.push("coverage counters"),
                Omission::GccProfile if family == Family::Gcc => names.push("profile"),
                Omission::GccProfile => {}
            }
        }
        (!names.is_empty()).then(|| format!("approximate: compiled without the project's {}", names.join(" and ")))
    }
}

/// The flags that a compiler needs in order to say what its target is.
pub fn target_flags(arguments: &[String]) -> Vec<String> {
    words_of(arguments, |flag| matches(&flag.words[0], FOR_TARGET) && flag.name != "-mllvm")
}

/// The flags that choose a processor and its features, without those that choose an architecture.
pub fn processor_flags(arguments: &[String]) -> Vec<String> {
    words_of(arguments, |flag| {
        let is_architecture = is_among(flag.name, "-m16 -m32 -mx32 -m64");
        flag.words.len() == 1 && flag.name.starts_with("-m") && !is_architecture && !is_wasm_feature(flag.name)
    })
}

pub fn without_wasm_flags(arguments: &[String]) -> Vec<String> {
    words_of(arguments, |flag| {
        let is_wasm_sysroot = matches(flag.name, "--sysroot* -isysroot*")
            && flag.words.iter().any(|word| word.contains("wasi") || word.contains("emscripten"));
        let is_for_backend = flag.name == "-mllvm" && flag.value.is_some_and(|value| value.contains("-wasm-"));
        let is_for_wasm = is_wasm_feature(flag.name)
            || matches(flag.name, "-fwasm-* -mexec-model=* -mexception-handling -mno-exception-handling");
        !(is_for_wasm || is_wasm_sysroot || is_for_backend)
    })
}

fn words_of(arguments: &[String], is_wanted: impl Fn(&Flag) -> bool) -> Vec<String> {
    flags_in(arguments).into_iter().filter(is_wanted).flat_map(|flag| flag.words).cloned().collect()
}

fn flags_in(arguments: &[String]) -> Vec<Flag<'_>> {
    let mut flags = Vec::new();
    let mut rest = arguments;
    while !rest.is_empty() {
        // A forwarded flag and its value are forwarded one by one.
        let step = if rest.len() > 1 && is_among(&rest[0], FORWARDERS) { 2 } else { 1 };
        let name = rest[step - 1].as_str();
        // To the preprocessor itself, these two name their file.
        let is_list = rest[0] == "-Xpreprocessor" && is_among(name, "-MD -MMD");
        let takes_value = is_list || is_among(name, JOINABLE) || is_among(name, OTHERS_WITH_VALUE);
        let value = rest.get(2 * step - 1).filter(|_| takes_value).map(String::as_str);
        let (words, after) = rest.split_at(if value.is_some() { 2 * step } else { step });
        flags.push(Flag { words, name, value });
        rest = after;
    }
    flags
}

fn is_dropped(name: &str) -> bool {
    let is_for_debugging = name.starts_with("-g") && !name.starts_with("-gcc-");
    let lists_dependencies = name.starts_with("-Wp,") && name.contains(",-M");
    is_for_debugging || lists_dependencies || matches(name, FOR_LTO) || DROPPED.iter().any(|list| matches(name, list))
}

/// Any other word that is no flag is taken for the value of a flag that is not known here.
fn is_input(word: &str) -> bool {
    let path = Path::new(word);
    let extension = path.extension().and_then(|extension| extension.to_str());
    let is_object = extension.is_some_and(|extension| is_among(extension, INPUT_EXTENSIONS));
    !word.starts_with('-') && (is_object || Language::of_source(path).is_some())
}

fn matches(name: &str, patterns: &str) -> bool {
    patterns.split(' ').any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == pattern,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        shlex::split(line).unwrap()
    }

    #[test]
    fn all_that_decides_the_code_stays() {
        for flags in [
            "-O3 -march=haswell -mavx2 -fPIC -fstack-protector-strong -std=gnu11 -pthread -Wall",
            "-mcpu=cortex-m4 -mthumb -specs=nano.specs --param max-inline-insns-auto=9 -Wa,-mimplicit-it=always",
            "-target aarch64-linux-gnu -gcc-toolchain /opt -mllvm -opt-bisect-limit=3 -Xclang -fno-pch-timestamp",
            "-Wp,-D_FORTIFY_SOURCE=2 -s USE_SDL=2 -fmacro-prefix-map=/p=.",
        ] {
            assert_eq!(OwnFlags::of(&words(flags)).flags, words(flags));
        }
    }

    #[test]
    fn what_writes_files_or_hides_the_code_goes() {
        for (command, expected) in [
            ("cc -O2 -o a.o -c a.c b.c start.S libz.a", "-O2"),
            ("cc -MD -MT a.o -MF -O3.d -MP -Wp,-MMD,.a.d -save-temps=obj -fstack-usage -fdump-tree-all", ""),
            ("cc -g3 -gsplit-dwarf -gz -Wa,-a,-ad,-alms=a.lst -fdiagnostics-format=json --output=a.o", ""),
            ("cc -Xpreprocessor -MD -Xpreprocessor /p/a.d -gen-cdb-fragment-path /p -O2", "-O2"),
            ("cc -I inc -include b.c -D A --include=c.h", "-Iinc -includeb.c -DA -includec.h"),
            ("cc -Xclang -include-pch -Xclang a.pch -Xclang -include -Xclang a.h -Xclang -emit-pch", "-includea.h"),
            ("cc -ffile-prefix-map=/p=. -fdebug-prefix-map=/p=/x", "-fmacro-prefix-map=/p=."),
            ("cc -arch arm64 -arch x86_64 -flto=thin -fwhole-program-vtables", "-arch arm64"),
        ] {
            assert_eq!(OwnFlags::of_command(&words(command)).flags, words(expected), "{command}");
        }
    }

    #[test]
    fn a_command_has_its_subcommand_language_and_inputs() {
        let own = OwnFlags::of_command(&words("zig cc ../a.c -x c++ -o b.o"));
        assert_eq!((own.subcommand, own.inputs, own.language), (words("cc"), words("../a.c"), Some(Language::Cpp)));
    }

    #[test]
    fn the_note_names_what_changes_the_code() {
        let note = |flags, family| Omission::note(&OwnFlags::of(&words(flags)).omissions, family);
        let both = note("--coverage -flto=auto", Family::Gcc).unwrap();
        assert!(both.ends_with("link-time optimisation and coverage counters"), "{both}");
        assert!(note("-fprofile-use", Family::Gcc).unwrap().ends_with("profile"));
        assert_eq!(note("-flto -fno-lto -fprofile-use=a.profdata", Family::Clang), None);
    }

    #[test]
    fn flags_for_webassembly_are_told_from_the_others() {
        let flags = "-msimd128 -mcpu=mvp -fwasm-exceptions --sysroot /opt/wasi-sysroot -mllvm -wasm-enable-sjlj";
        let others = "-mavx2 --sysroot=/arm -DA";
        assert_eq!(without_wasm_flags(&words(&format!("{flags} {others}"))), words(others));
    }
}
