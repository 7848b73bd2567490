//! The words of a command in a compile database, and the compiler that it runs.

use std::path::Path;

use crate::inputs::Recorder;

/// The rules by which a line is split into words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    Posix,
    /// A backslash is an ordinary character, except before a double quote.
    Windows,
}

/// Programs that stand before the compiler in a command.
const LAUNCHERS: [&str; 6] = ["buildcache", "ccache", "distcc", "env", "icecc", "sccache"];

/// Response files may name each other in a circle.
const RESPONSE_FILE_DEPTH: usize = 8;

impl Quoting {
    /// That of the system which a command was written for.
    pub fn of(words: &[String]) -> Quoting {
        let program = words.first().map_or("", String::as_str);
        let has_drive = matches!(program.as_bytes(), [_, b':', b'\\' | b'/', ..]);
        let is_windows = has_drive || program.to_lowercase().ends_with(".exe") || compiler_name(words) == "cl";
        if is_windows || cfg!(windows) { Quoting::Windows } else { Quoting::Posix }
    }

    pub fn split(self, line: &str) -> Vec<String> {
        match self {
            Quoting::Posix => shlex::split(line).unwrap_or_default(),
            Quoting::Windows => split_as_windows(line),
        }
    }

    /// Replaces each `@FILE` with the words in that file, for a command that runs in `folder`.
    pub fn expand(self, words: Vec<String>, folder: &Path, recorder: &Recorder) -> Vec<String> {
        self.expand_to_depth(words, folder, RESPONSE_FILE_DEPTH, recorder)
    }

    fn expand_to_depth(self, words: Vec<String>, folder: &Path, depth: usize, recorder: &Recorder) -> Vec<String> {
        let mut expanded = Vec::new();
        for word in words {
            match word.strip_prefix('@').filter(|_| depth > 0) {
                Some(name) => {
                    let text = recorder.saved_text(&folder.join(name)).replace('\r', "");
                    expanded.extend(self.expand_to_depth(self.split(&text), folder, depth - 1, recorder));
                }
                None => expanded.push(word),
            }
        }
        expanded
    }
}

/// The command from its compiler on, without launchers and settings such as `CCACHE_DIR=/tmp`.
pub fn without_launchers(words: &[String]) -> &[String] {
    let is_setting = |word: &str| {
        word.split_once('=')
            .is_some_and(|(name, _)| name.chars().all(|letter| letter.is_alphanumeric() || letter == '_'))
    };
    let start = words.iter().position(|word| !is_setting(word) && !LAUNCHERS.contains(&program_name(word).as_str()));
    &words[start.unwrap_or(words.len())..]
}

pub fn compiler_name(words: &[String]) -> String {
    without_launchers(words).first().map(|program| program_name(program)).unwrap_or_default()
}

/// In lower case, and without its folder and `.exe`.
fn program_name(program: &str) -> String {
    let file = program.rsplit(['/', '\\']).next().unwrap_or(program).to_lowercase();
    file.trim_end_matches(".exe").to_owned()
}

/// Whether a program makes WebAssembly without being told to, to judge by its path.
pub fn is_wasm_compiler(program: &str) -> bool {
    let name = program_name(program);
    // As in `wasi-sdk-25/bin/clang` and `emsdk/upstream/bin/clang`.
    let is_in_sdk =
        program.split(['/', '\\']).rev().take(4).any(|part| part.starts_with("wasi-sdk") || part == "emsdk");
    let stem = name.split('.').next().unwrap_or_default();
    is_in_sdk || stem == "emcc" || stem == "em++" || name.starts_with("wasm32-") || name.starts_with("wasm64-")
}

/// Whether a command names a compiler or a target for WebAssembly.
pub fn names_wasm(words: &[String]) -> bool {
    let words = without_launchers(words);
    let is_target = |pair: &[String]| matches!(&*pair[0], "-target" | "--target") && pair[1].starts_with("wasm");
    words.first().is_some_and(|program| is_wasm_compiler(program))
        || words.iter().any(|word| word.starts_with("--target=wasm"))
        || words.windows(2).any(is_target)
}

pub fn has_msvc_flags(words: &[String]) -> bool {
    let compiler = compiler_name(words);
    compiler == "cl" || compiler.starts_with("clang-cl") || words.iter().any(|word| word == "--driver-mode=cl")
}

/// As Microsoft's C runtime does.
fn split_as_windows(line: &str) -> Vec<String> {
    let mut words = Vec::new();
    // `None` between words, since a word may be empty.
    let mut word: Option<String> = None;
    let mut is_quoted = false;
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        if character.is_ascii_whitespace() && !is_quoted {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match character {
            '\\' => {
                let mut count = 1;
                while characters.next_if_eq(&'\\').is_some() {
                    count += 1;
                }
                // Before a quote, each pair stands for one backslash, and an odd one escapes the quote.
                let is_before_quote = characters.peek() == Some(&'"');
                word.push_str(&"\\".repeat(if is_before_quote { count / 2 } else { count }));
                if is_before_quote && count % 2 == 1 {
                    word.extend(characters.next());
                }
            }
            '"' if is_quoted && characters.peek() == Some(&'"') => word.extend(characters.next()),
            '"' => is_quoted = !is_quoted,
            _ => word.push(character),
        }
    }
    words.extend(word);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first six are the table of Microsoft's "Parsing C command-line arguments".
    #[test]
    fn a_windows_line_is_split_as_its_c_runtime_does() {
        let check = |line: &str, words: &[&str]| assert_eq!(Quoting::Windows.split(line), words, "{line}");
        check(r#""a b c" d e"#, &["a b c", "d", "e"]);
        check(r#""ab\"c" "\\" d"#, &[r#"ab"c"#, r"\", "d"]);
        check(r#"a\\\b d"e f"g h"#, &[r"a\\\b", "de fg", "h"]);
        check(r#"a\\\"b c d"#, &[r#"a\"b"#, "c", "d"]);
        check(r#"a\\\\"b c" d e"#, &[r"a\\b c", "d", "e"]);
        check(r#"a"b"" c d"#, &[r#"ab" c d"#]);
        check("-IC:\\it's\r\n\"\"", &[r"-IC:\it's", ""]);
    }

    #[test]
    fn the_program_tells_the_quoting_and_the_kind_of_flags() {
        let own = if cfg!(windows) { Quoting::Windows } else { Quoting::Posix };
        for (line, compiler, quoting, is_msvc) in [
            (r#""C:\Program Files\MSVC\CL.EXE" /c"#, "cl", Quoting::Windows, true),
            (r"C:\msys64\bin\g++ -c", "g++", Quoting::Windows, false),
            ("sccache cl /c", "cl", Quoting::Windows, true),
            ("clang.exe --driver-mode=cl", "clang", Quoting::Windows, true),
            ("/usr/bin/clang-cl-19 /c", "clang-cl-19", own, true),
            ("/usr/bin/ccache /usr/bin/c++ -c /Data/a.c", "c++", own, false),
        ] {
            let words = Quoting::Windows.split(line);
            assert_eq!(
                (&*compiler_name(&words), Quoting::of(&words), has_msvc_flags(&words)),
                (compiler, quoting, is_msvc)
            );
        }
    }

    #[test]
    fn only_the_compiler_and_its_target_speak_for_webassembly() {
        for (line, expected) in [
            ("ccache /emsdk/upstream/emscripten/em++ -c a.cpp", true),
            ("env EM_CACHE=/tmp emcc.bat -c a.c", true),
            ("/opt/wasi-sdk-25/bin/clang -c a.c", true),
            ("wasm32-wasi-clang -c a.c", true),
            ("clang --target=wasm32-wasi -c a.c", true),
            ("zig cc -target wasm32-freestanding -c a.c", true),
            ("/home/wasm3/bin/gcc -DWASM -Iwasi-sdk -c wasm32-emcc.c", false),
            ("clang --target=aarch64-linux-gnu -c a.c", false),
        ] {
            assert_eq!(names_wasm(&Quoting::Posix.split(line)), expected, "{line}");
        }
    }
}
