//! The flags of `cl` and `clang-cl`, in clang's own spelling.

/// Their value is attached, or is the next argument.
const PATH_FLAGS: [(&str, &str); 3] = [("I", "-I"), ("external:I", "-isystem"), ("FI", "-include")];
const MACRO_FLAGS: [(&str, &str); 2] = [("D", "-D"), ("U", "-U")];

const PLAIN_FLAGS: [(&str, &str); 14] = [
    ("Od", "-O0"),
    ("O1", "-Os"),
    ("Os", "-Os"),
    ("O2", "-O2"),
    ("Ox", "-O2"),
    ("TC", "-xc"),
    ("TP", "-xc++"),
    ("GR", "-frtti"),
    ("GR-", "-fno-rtti"),
    ("J", "-funsigned-char"),
    ("fp:fast", "-ffast-math"),
    ("std:c++latest", "-std=c++23"),
    ("std:c++23preview", "-std=c++23"),
    ("std:clatest", "-std=c23"),
];

/// Keeps only the flags that can say what the code means.
pub fn translate(command: &[String]) -> Vec<String> {
    let mut flags = Vec::new();
    // The first word is the program, whose path may look like a flag.
    let mut arguments = command.iter().skip(1).map(String::as_str);
    while let Some(argument) = arguments.next() {
        // Every flag may start with a slash or with a dash.
        let Some(name) = argument.strip_prefix(['/', '-']) else { continue };
        // Only files, or the linker's flags, follow.
        if name == "-" || name == "link" {
            break;
        }
        if let Some((_, flag)) = PLAIN_FLAGS.iter().find(|(known, _)| *known == name) {
            flags.push((*flag).to_owned());
        } else if let Some((flag, path)) = with_value(name, &PATH_FLAGS, &mut arguments) {
            flags.push(format!("{flag}{}", path.replace('\\', "/")));
        } else if let Some((flag, definition)) = with_value(name, &MACRO_FLAGS, &mut arguments) {
            // `NAME#VALUE` is another way to write `NAME=VALUE`.
            let definition =
                definition.split_once(['=', '#']).map_or(vec![definition], |(name, value)| vec![name, value]);
            flags.push(format!("{flag}{}", definition.join("=")));
        } else if let Some(standard) = name.strip_prefix("std:") {
            flags.push(format!("-std={standard}"));
        } else if let Some(flag) = name.strip_prefix("clang:") {
            flags.push(flag.to_owned());
        } else if argument.starts_with("-f") || argument.starts_with("-m") {
            // `clang-cl` takes these as clang does.
            flags.push(argument.to_owned());
        }
    }
    flags
}

/// Clang's flag and the value, if `name` starts with one of the flags in `table`.
fn with_value<'a>(
    name: &'a str,
    table: &[(&str, &'static str)],
    following: &mut impl Iterator<Item = &'a str>,
) -> Option<(&'static str, &'a str)> {
    for (known, flag) in table {
        match name.strip_prefix(known) {
            Some("") => return Some((flag, following.next()?)),
            Some(value) => return Some((flag, value)),
            None => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::super::command_line::Quoting;
    use super::*;

    #[test]
    fn flags_mean_what_microsofts_reference_says() {
        for (command, expected) in [
            (r"cl /nologo /TP -DA /D B=a#b /DC#2 /UD /c C:\p\a.c", vec!["-xc++", "-DA", "-DB=a#b", "-DC=2", "-UD"]),
            (r#"cl /I"C:\My Files\inc" -I ..\inc /FIpch.h"#, vec!["-IC:/My Files/inc", "-I../inc", "-includepch.h"]),
            (r"cl -external:IC:\lib -external:W0 -imsvcC:\sdk", vec!["-isystemC:/lib"]),
            (r"cl -MT /O1 /Ob2 /GR- -std:c++17 /Foa.obj /link /DEBUG", vec!["-Os", "-fno-rtti", "-std=c++17"]),
            ("/Users/me/clang-cl /clang:-fwrapv -fno-builtin -- /Users/me/a.c", vec!["-fwrapv", "-fno-builtin"]),
        ] {
            assert_eq!(translate(&Quoting::Windows.split(command)), expected, "{command}");
        }
    }
}
