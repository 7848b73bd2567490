//! What the wrapper changes in each rustc command while cargo links a project.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::detour::Detour;
use crate::toolchain::project::LinkVariant;

#[derive(Serialize, Deserialize)]
pub struct LinkFlags {
    /// Panic messages hold paths, so they must be those of the user's own build.
    remappings: Vec<Remapping>,
    added: Vec<String>,
    keeps_names: bool,
    detour: Detour,
}

#[derive(Serialize, Deserialize)]
struct Remapping {
    ours: PathBuf,
    users: PathBuf,
}

const REMAP: &str = "--remap-path-prefix";
const STRIPPING_LINKER_FLAGS: [&str; 5] = ["-s", "-S", "--strip-all", "--strip-debug", "-strip-all"];

impl LinkFlags {
    pub fn new(variant: LinkVariant, triple: &str, detour: Detour) -> Self {
        // Apple's linker leaves the debug information in the objects, and only `packed` gathers it.
        let is_packed = triple.contains("-apple-") || triple.ends_with("-msvc");
        let split = if is_packed { "-Csplit-debuginfo=packed" } else { "-Csplit-debuginfo=off" };
        let added: &[&str] = match variant {
            LinkVariant::AsShipped => &[],
            LinkVariant::Unstripped => &["-Cstrip=none"],
            LinkVariant::WithDebugInformation => &["-Cstrip=none", "-Cdebuginfo=2", split],
        };
        let added = added.iter().map(|&flag| flag.to_owned()).collect();
        Self { remappings: Vec::new(), added, keeps_names: variant != LinkVariant::AsShipped, detour }
    }

    /// Of two that fit a path, the later wins.
    pub fn remap(&mut self, ours: &Path, users: &Path) {
        self.remappings.push(Remapping { ours: ours.to_owned(), users: users.to_owned() });
    }

    pub fn apply(&self, arguments: Vec<String>) -> io::Result<Vec<String>> {
        let mut arguments = self.detour.apply(arguments)?;
        if self.keeps_names {
            arguments = without_stripping(arguments);
        }
        let own_remappings = remappings_among(&arguments);
        for Remapping { ours, users } in &self.remappings {
            arguments.push(format!("{REMAP}={}={}", ours.display(), users.display()));
            // rustc applies only one remapping to a path, so the user's own must be said of our folder too.
            for (from, to) in &own_remappings {
                if let Ok(rest) = from.strip_prefix(users) {
                    arguments.push(format!("{REMAP}={}={}", ours.join(rest).display(), to.display()));
                } else if let Ok(rest) = users.strip_prefix(from) {
                    arguments.push(format!("{REMAP}={}={}", ours.display(), to.join(rest).display()));
                }
            }
        }
        arguments.extend(self.added.iter().cloned());
        Ok(arguments)
    }
}

/// Those from an absolute path.
fn remappings_among(arguments: &[String]) -> Vec<(PathBuf, PathBuf)> {
    let mut remappings = Vec::new();
    for pair in arguments.windows(2) {
        let value = if pair[0] == REMAP { Some(&*pair[1]) } else { pair[1].strip_prefix("--remap-path-prefix=") };
        if let Some((from, to)) = value.and_then(|value| value.rsplit_once('='))
            && Path::new(from).is_absolute()
        {
            remappings.push((from.into(), to.into()));
        }
    }
    remappings
}

/// Many projects strip with `-C link-arg=-s`, which `-C strip=none` does not undo.
fn without_stripping(arguments: Vec<String>) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    for argument in arguments {
        let option = argument.trim_start_matches("-C");
        let value = option.strip_prefix("link-arg=").or_else(|| option.strip_prefix("link-args="));
        if !value.is_some_and(|value| STRIPPING_LINKER_FLAGS.contains(&value.trim_start_matches("-Wl,"))) {
            kept.push(argument);
        } else if kept.last().is_some_and(|last| last == "-C") {
            kept.pop();
        }
    }
    kept
}
