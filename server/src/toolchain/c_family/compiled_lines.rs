//! Asking the preprocessor which lines of a file it keeps.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::Driver;
use super::compile::Compile;
use super::stage::Stage;
use crate::base::paths::real_path;
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure};
use crate::toolchain::{Job, Variant};

const PREPROCESSED: &str = "out.i";

impl Driver {
    /// The lines of `file` that have code in the unit of `root`, counted from 1 and in order.
    pub(in crate::toolchain) fn compiled_lines(
        &self,
        root: &Path,
        file: &Path,
        job: &Job,
    ) -> Result<Vec<u32>, BuildError> {
        let invocation = self.invocation(root, job)?;
        let real = invocation.compile_once(Variant::Real, job)?.value;
        let lines = job.cached(&(&invocation, &real.note, "lines", file), &invocation.expected_inputs(), |job| {
            let stage = Stage::new(&invocation, job)?;
            let platform = invocation.platform_of(real.note.as_deref(), &stage, job)?;
            let compile = Compile { invocation: &invocation, platform: &platform, stage: &stage, job };
            compile.read_sources(&["-E"], PREPROCESSED)?;
            let is_file = |name: PathBuf| real_path(&stage.original(invocation.working_folder().join(name))) == file;
            let lines = lines_with_code(&compile.output(PREPROCESSED)?, is_file);
            Ok(Record::new(lines.ok_or_else(|| Failure::in_file(file, "the preprocessor did not name this file"))?))
        });
        Ok(lines?.value)
    }
}

/// `None` if no line marker names the file.
fn lines_with_code(preprocessed: &[u8], is_file: impl Fn(PathBuf) -> bool) -> Option<Vec<u32>> {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(?-u)^#(?:line)? (\d+) "(.*)""#).unwrap());
    let mut names: HashMap<Vec<u8>, bool> = HashMap::new();
    let mut lines = BTreeSet::new();
    let (mut number, mut is_inside) = (0u32, false);
    for line in preprocessed.split(|&byte| byte == b'\n') {
        if let Some(marker) = MARKER.captures(line) {
            number = String::from_utf8_lossy(&marker[1]).parse().ok()?;
            is_inside = *names.entry(marker[2].to_vec()).or_insert_with(|| is_file(unescape(&marker[2])));
            continue;
        }
        if is_inside && !line.trim_ascii().is_empty() {
            lines.insert(number);
        }
        number = number.saturating_add(1);
    }
    names.values().any(|&is_file| is_file).then(|| Vec::from_iter(lines))
}

/// A name is written as a string of C, with special bytes in octal.
fn unescape(name: &[u8]) -> PathBuf {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\\([0-7]{3}|.)").unwrap());
    let plain = ESCAPE.replace_all(name, |escape: &Captures| match escape[1] {
        [byte] => [byte],
        _ => [u8::from_str_radix(&String::from_utf8_lossy(&escape[1]), 8).unwrap_or_default()],
    });
    String::from_utf8_lossy(&plain).into_owned().into()
}
