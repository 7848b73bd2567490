//! The words of a command in a compile database, and the compiler that it runs.

/// The rules by which a line is split into words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    Posix,
    /// A backslash is an ordinary character, except before a double quote.
    Windows,
}

/// Programs that stand before the compiler in a command.
const LAUNCHERS: [&str; 5] = ["buildcache", "ccache", "distcc", "icecc", "sccache"];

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
}

/// In lower case, and without its folder and `.exe`.
pub fn compiler_name(words: &[String]) -> String {
    for word in words {
        let file = word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase();
        let name = file.trim_end_matches(".exe");
        if !LAUNCHERS.contains(&name) {
            return name.to_owned();
        }
    }
    String::new()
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
}
