//! A project in C or C++ whose counts change with every one of its inputs.
//!
//! A function is a row of calls of `tick()`. Macros add more calls, and come from two headers, `irlens.toml`,
//! `compile_commands.json` and the compiler. The stand-in and clang both compile the C.

use std::path::Path;

use serde_json::json;

use super::dice::Dice;
use super::template::{Mistake, Template};

pub const C: Template = Template {
    sources: &["src/a.c", "src/b.c", "lib/c.c", "include/shared.h", "include/lone.h", "vendor/deep/inner.h", "m.wat"],
    settings_files: &["irlens.toml", "compile_commands.json"],
    // The header in `first` hides the one in `vendor/deep` while it exists.
    absent_at_first: &["first/inner.h", "compile_commands.json"],
    removable: &["first/inner.h", "compile_commands.json", "vendor/deep/inner.h", "include/lone.h", "lib/c.c"],
    fixed: &[("include/tick.h", TICK_HEADER)],
    has_previews: false,
    text: c_text,
};

/// Two files instantiate a header's template, each with a type of its own.
pub const CPP: Template = Template {
    sources: &["src/a.cpp", "src/b.cpp", "include/repeat.hpp"],
    settings_files: &["irlens.toml"],
    absent_at_first: &[],
    removable: &["src/b.cpp"],
    fixed: &[("include/tick.h", TICK_HEADER)],
    has_previews: false,
    text: cpp_text,
};

/// Files that include no header that changes.
pub const INDEPENDENT_FILES: Template = Template {
    sources: &["one.c", "two.c", "m.wat"],
    settings_files: &["irlens.toml"],
    absent_at_first: &[],
    removable: &[],
    fixed: &[("include/tick.h", TICK_HEADER)],
    has_previews: false,
    text: c_text,
};

/// Files of many functions, of which an edit changes only a few, so that it gets a preview.
pub const LONG_FILES: Template = Template {
    sources: &["one.c", "two.c"],
    settings_files: &["irlens.toml"],
    absent_at_first: &[],
    removable: &["two.c"],
    fixed: &[("include/tick.h", TICK_HEADER)],
    has_previews: true,
    text: long_text,
};

const TICK_HEADER: &str = "#pragma once
void tick(void);
#ifndef FROM_DATABASE
#define FROM_DATABASE
#endif
#ifndef FROM_COMPILER
#define FROM_COMPILER
#endif
";

/// The macros that every function ends in.
const SETTINGS: &str = "FROM_TOML FROM_DATABASE FROM_COMPILER";

fn c_text(path: &str, dice: &mut Dice, mistake: Mistake) -> String {
    let own = format!("{}{SETTINGS}{}", ticks(dice), mistake.as_statement());
    let mut lines = Vec::new();
    match path {
        "irlens.toml" => return settings(dice),
        "compile_commands.json" => return database(dice),
        "m.wat" => return wat(dice, mistake),
        "include/shared.h" => {
            lines.push("#pragma once\n#include \"tick.h\"\n#include \"inner.h\"".to_owned());
            lines.push(format!("#define SHARED {}INNER", ticks(dice)));
            lines.push(format!("static void shared_unused(void) {{ {own} INNER }}"));
            // Only the build of `b.c` has this function, so the header's lenses need more than one includer.
            lines.push(format!("#ifdef IN_b\nvoid shared_in_b(void) {{ {}}}\n#endif", ticks(dice)));
        }
        "include/lone.h" => {
            lines
                .push("#pragma once\n#include \"tick.h\"\n#ifndef FROM_INCLUDER\n#define FROM_INCLUDER\n#endif".into());
            lines.push(format!("void lone(void) {{ {own} FROM_INCLUDER }}"));
        }
        "vendor/deep/inner.h" | "first/inner.h" => {
            lines.push(format!("#pragma once\n#include \"tick.h\"\n#define INNER {}", ticks(dice)));
            lines.push(format!("static void inner(void) {{ {own} }}"));
        }
        _ => return c_source(path, &own, dice),
    }
    lines.join("\n") + "\n"
}

fn c_source(path: &str, own: &str, dice: &mut Dice) -> String {
    let name = stem(path);
    let is_independent = !path.contains('/');
    let mut text = format!("#define IN_{name}\n#include \"tick.h\"\n");
    let mut shared = "";
    if !is_independent && !dice.one_in(4) {
        text += "#include \"shared.h\"\n";
        shared = "SHARED ";
    }
    if !is_independent && dice.one_in(4) {
        text += &format!("#define FROM_INCLUDER {}\n#include \"lone.h\"\n", ticks(dice));
    }
    if dice.one_in(2) {
        text += &format!("static void {name}_unused(void) {{ {}{shared}}}\n", ticks(dice));
    }
    text + &format!("void {name}(void) {{ {shared}{own} }}\n")
}

fn long_text(path: &str, dice: &mut Dice, mistake: Mistake) -> String {
    if path == "irlens.toml" {
        return settings(dice);
    }
    let mut text = "#include \"tick.h\"\n".to_owned();
    text += &format!("void edited(void) {{ {}{SETTINGS}{} }}\n", ticks(dice), mistake.as_statement());
    if dice.one_in(2) {
        text += "\n";
    }
    // Only the standalone build has this one.
    text += &format!(
        "static void unused(void) {{ {}}}\n",
        if dice.one_in(4) { ticks(dice) } else { "tick(); ".to_owned() }
    );
    for number in 0..8 {
        text += &format!("void same_{number}(void) {{ {}}}\n", "tick(); ".repeat(8));
    }
    text
}

fn cpp_text(path: &str, dice: &mut Dice, mistake: Mistake) -> String {
    let own = format!("{}{SETTINGS}{}", ticks(dice), mistake.as_statement());
    let name = stem(path);
    match path {
        "irlens.toml" => settings(dice),
        "include/repeat.hpp" => {
            format!("#include \"tick.h\"\ntemplate <class T> T repeat(T x) {{ {own} return x; }}\n")
        }
        _ if dice.one_in(5) => format!("#include \"tick.h\"\nvoid {name}() {{ {own} }}\n"),
        _ => {
            let argument = if name == "a" { "int" } else { "float" };
            format!("#include \"repeat.hpp\"\ntemplate {argument} repeat({argument});\nvoid {name}() {{ {own} }}\n")
        }
    }
}

fn settings(dice: &mut Dice) -> String {
    format!("[clang]\nflags = ['-Ifirst', '-Iinclude', '-Ivendor/deep', '-DFROM_TOML={}']\n", ticks(dice))
}

fn database(dice: &mut Dice) -> String {
    let mut entries = Vec::new();
    for file in ["src/a.c", "src/b.c", "lib/c.c"] {
        if !dice.one_in(4) {
            let define = format!("-DFROM_DATABASE={}", ticks(dice));
            entries.push(json!({ "directory": ".", "file": file, "arguments": ["cc", define, "-c", file] }));
        }
    }
    json!(entries).to_string()
}

fn wat(dice: &mut Dice, mistake: Mistake) -> String {
    let first = " (drop (i32.const 1))".repeat(dice.below(6));
    let second = " (drop (i32.const 1))".repeat(dice.below(6));
    let invalid = mistake.as_statement();
    format!("(module\n  (func $first{first}{invalid} nop)\n  (func $second{second}))\n")
}

fn ticks(dice: &mut Dice) -> String {
    "tick(); ".repeat(1 + dice.below(6))
}

fn stem(path: &str) -> &str {
    Path::new(path).file_stem().unwrap().to_str().unwrap()
}
