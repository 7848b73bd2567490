//! Whether two builds were made in the same way.

use std::path::Path;

use super::version::FileVersion;
use crate::model::Provenance;

/// What decides the code, without what only says where the project lies.
#[derive(PartialEq)]
pub struct BuildSettings {
    compiler: Option<String>,
    target: Option<String>,
    optimization: Option<String>,
    flags: Vec<String>,
}

/// Their values are places or names, or are compared on their own.
const IGNORED_FLAGS: [&str; 12] = [
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "--sysroot",
    "-fmacro-prefix-map",
    "--package",
    "--crate-name",
    "--bin",
    "--example",
    "--target",
    "-W",
];

/// They add a file to the source. Its name counts, and its folder does not.
const FILE_FLAGS: [&str; 2] = ["-include", "-imacros"];

/// Such as `optimization O2 → Os`.
pub fn difference(old: &FileVersion, new: &FileVersion) -> Option<String> {
    // A binary that was stripped, or that went through one more tool, may well come from the same compiler.
    if !old.tools.is_subset(&new.tools) && !new.tools.is_subset(&old.tools) {
        let only = |these: &FileVersion, those: &FileVersion| {
            Vec::from_iter(these.tools.difference(&those.tools).map(String::as_str)).join(", ")
        };
        return Some(format!("compiler {} → {}", only(old, new), only(new, old)));
    }
    BuildSettings::difference(old.build.as_ref(), new.build.as_ref())
}

impl BuildSettings {
    pub fn of(provenance: &Provenance) -> Self {
        let Provenance { compiler, target, optimization, command, rustc_flags, .. } = provenance.clone();
        let mut flags = Vec::new();
        let mut arguments = command.into_iter().skip(1).peekable();
        while let Some(argument) = arguments.next() {
            let is_input = arguments.peek().is_none() && !argument.starts_with('-');
            if let Some((flag, joined)) = FILE_FLAGS.iter().find_map(|flag| Some((flag, argument.strip_prefix(flag)?)))
            {
                let file = if joined.is_empty() { arguments.next().unwrap_or_default() } else { joined.to_owned() };
                flags.push(format!("{flag} {}", Path::new(&file).file_name().unwrap_or_default().display()));
            } else if IGNORED_FLAGS.contains(&argument.as_str()) {
                // For gcc a bare `-W` takes no value.
                arguments.next_if(|value| !value.starts_with('-'));
            } else if !is_input && !is_ignored(&argument) {
                flags.push(argument);
            }
        }
        flags.extend(rustc_flags);
        Self { compiler, target, optimization, flags }
    }

    /// A file that was given as a binary or as WebAssembly text has no settings.
    fn difference(old: Option<&Self>, new: Option<&Self>) -> Option<String> {
        if old == new {
            return None;
        }
        let Some((old, new)) = old.zip(new) else { return Some("only one side was built from source".to_owned()) };
        let facts = [
            ("compiler", &old.compiler, &new.compiler),
            ("target", &old.target, &new.target),
            ("optimization", &old.optimization, &new.optimization),
        ];
        let shown = |fact: &Option<String>| fact.clone().unwrap_or_else(|| "unknown".to_owned());
        let differing = facts.into_iter().filter(|(_, old, new)| old != new);
        let parts: Vec<_> =
            differing.map(|(name, old, new)| format!("{name} {} → {}", shown(old), shown(new))).collect();
        if !parts.is_empty() {
            return Some(parts.join(", "));
        }
        let only = |these: &Self, those: &Self| {
            let flags: Vec<_> = these.flags.iter().filter(|flag| !those.flags.contains(flag)).cloned().collect();
            if flags.is_empty() { "none".to_owned() } else { flags.join(" ") }
        };
        let (went, came) = (only(old, new), only(new, old));
        Some(if went == came { "flags in another order".to_owned() } else { format!("flags {went} → {came}") })
    }
}

fn is_ignored(argument: &str) -> bool {
    match argument.strip_prefix("-Wp,").or_else(|| argument.strip_prefix("-Wa,")) {
        // It is no warning, but a flag for the preprocessor or the assembler. These three only name places.
        Some(handed_on) => ["-M", "-I", "-a"].iter().any(|flag| handed_on.starts_with(flag)),
        None => IGNORED_FLAGS.iter().any(|flag| argument.starts_with(flag)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn deciding_flags(command: &str) -> Vec<String> {
        let command = command.split(' ').map(str::to_owned).collect();
        BuildSettings::of(&Provenance { command, ..Provenance::default() }).flags
    }

    #[test]
    fn a_flag_after_a_bare_warning_flag_counts() {
        assert_eq!(deciding_flags("gcc -I inc -W -mavx2 a.c"), ["-mavx2"]);
    }

    #[test]
    fn a_flag_for_the_preprocessor_or_the_assembler_counts() {
        let flags = deciding_flags("gcc -Wall -Wp,-D_FORTIFY_SOURCE=2 -Wp,-MD,a.d -Wa,-mthumb -Wa,-al=a.lst a.c");
        assert_eq!(flags, ["-Wp,-D_FORTIFY_SOURCE=2", "-Wa,-mthumb"]);
    }
}
