//! The report. Its JSON form is public: see `docs/report.md`.

use std::cmp::Reverse;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::escape::printable;
use super::metric::Metric;
use crate::analysis::{self, FileAnalysis, Location, Place, Severity};
use crate::count::Counts;
use crate::text::Text;

#[derive(Serialize)]
pub struct Report {
    version: u32,
    pub files: Vec<File>,
    /// Of the functions that are listed.
    pub totals: Totals,
}

#[derive(Serialize)]
pub struct File {
    pub path: String,
    /// Only in the server, where a path alone does not say which workspace folder it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uri: Option<String>,
    /// WebAssembly is measured as it is.
    pub build: (),
    pub errors: Vec<Message>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Message>,
    pub functions: Vec<Function>,
}

#[derive(Serialize)]
pub struct Message {
    line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<usize>,
    /// In a binary.
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<Arc<str>>,
    message: String,
}

#[derive(Serialize)]
pub struct Function {
    pub name: Arc<str>,
    signature: Option<String>,
    pub module: usize,
    index: u32,
    pub line: Option<usize>,
    pub state: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Arc<str>>,
    standalone: bool,
    stale: bool,
    pub counts: Option<Counts>,
    source: (),
    instances: Vec<Instance>,
}

#[derive(Serialize)]
struct Instance {
    name: Arc<str>,
    counts: Counts,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Totals {
    /// Those that have counts.
    pub functions: u64,
    #[serde(flatten)]
    pub counts: Counts,
}

/// A function with the file that it is in.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub file: &'a File,
    pub function: &'a Function,
}

impl Report {
    pub fn new(files: Vec<File>) -> Self {
        let counts = || files.iter().flat_map(|file| &file.functions).filter_map(|function| function.counts);
        let totals = Totals { functions: counts().count() as u64, counts: counts().sum() };
        Self { version: 1, files, totals }
    }

    /// `keep` sees the functions in order.
    pub fn retain(mut self, mut keep: impl FnMut(&Function) -> bool) -> Self {
        self.files.iter_mut().for_each(|file| file.functions.retain(&mut keep));
        Self::new(self.files)
    }

    /// Keeps the largest functions of all files. Of equals, the earlier stay.
    pub fn top(self, count: usize, metric: Metric) -> Self {
        let mut order: Vec<_> = self.rows(None).iter().map(|row| row.function.rank(metric)).zip(0..).collect();
        order.sort_unstable();
        let last_kept = order[..count.min(order.len())].last().copied();
        let mut positions = 0usize..;
        self.retain(|function| positions.next().map(|position| (function.rank(metric), position)) <= last_kept)
    }

    /// Within each file, largest first.
    pub fn sort(&mut self, metric: Metric) {
        self.files.iter_mut().for_each(|file| file.functions.sort_by_key(|function| function.rank(metric)));
    }

    /// The functions of all files, largest first if there is a metric.
    pub fn rows(&self, metric: Option<Metric>) -> Vec<Row<'_>> {
        let files = self.files.iter();
        let mut rows: Vec<_> =
            files.flat_map(|file| file.functions.iter().map(move |function| Row { file, function })).collect();
        if let Some(metric) = metric {
            rows.sort_by_key(|row| row.function.rank(metric));
        }
        rows
    }
}

impl File {
    /// `text` is what the analysis was made from.
    pub fn new(path: String, analysis: &FileAnalysis, text: &Text) -> Self {
        let messages = |severity| {
            let problems = analysis.problems.iter().filter(|problem| problem.severity == severity);
            problems.map(|problem| Message::new(problem, text)).collect()
        };
        Self {
            path,
            uri: None,
            build: (),
            errors: messages(Severity::Error),
            warnings: messages(Severity::Warning),
            functions: analysis.functions.iter().map(|function| Function::new(function, text)).collect(),
        }
    }
}

impl Function {
    fn new(function: &analysis::Function, text: &Text) -> Self {
        let (state, reason, compiled) = match &function.state {
            analysis::State::Measured => ("measured", None, function.compiled.as_deref()),
            analysis::State::Failed { reason } => ("failed", Some(Arc::clone(reason)), None),
        };
        let counts = compiled.map(|compiled| compiled.counts);
        Self {
            name: Arc::clone(&function.name),
            signature: compiled.map(|compiled| compiled.body.signature()),
            module: function.module,
            index: function.index,
            line: if let Place::Name(range) = &function.place { Some(text.line_of(range.start) + 1) } else { None },
            state,
            reason,
            standalone: false,
            stale: false,
            counts,
            source: (),
            instances: counts.map(|counts| Instance { name: Arc::clone(&function.name), counts }).into_iter().collect(),
        }
    }

    /// Largest first, and those without counts last.
    fn rank(&self, metric: Metric) -> Reverse<Option<u64>> {
        Reverse(self.counts.map(|counts| metric.of(&counts)))
    }
}

impl Message {
    fn new(problem: &analysis::Problem, text: &Text) -> Self {
        let (place, offset) = match &problem.location {
            Location::Text(range) => (Some(text.line_and_column(range.start)), None),
            Location::Byte(offset) => (None, Some(*offset)),
            Location::File => (None, None),
        };
        let (line, column) = place.unzip();
        Self { line, column, offset, function: problem.function.clone(), message: problem.message.clone() }
    }
}

/// What follows the file's path in a message: `:3:7: in function `f`: ...`.
impl fmt::Display for Message {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let (Some(line), Some(column)) = (self.line, self.column) {
            write!(out, ":{line}:{column}")?;
        }
        if let Some(offset) = self.offset {
            write!(out, ": at byte {offset:#x}")?;
        }
        if let Some(function) = &self.function {
            write!(out, ": in function `{}`", printable(function))?;
        }
        write!(out, ": {}", printable(&self.message))
    }
}

impl Row<'_> {
    /// Such as `src/sum.wat:12`.
    pub fn location(&self) -> String {
        match self.function.line {
            Some(line) => format!("{}:{line}", self.file.path),
            None => self.file.path.clone(),
        }
    }
}

/// Relative to `base` where it lies below it, else absolute.
pub fn display_path(path: &Path, base: &Path) -> String {
    let absolute: std::path::PathBuf = base.join(path).components().collect();
    let is_plain = !absolute.components().any(|component| component == std::path::Component::ParentDir);
    let below = |path: &Path, base: &Path| path.strip_prefix(base).ok().map(Path::to_owned);
    // The same folder may be spelled with `..`, or through a link.
    let real = || Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?));
    let relative = below(&absolute, base).filter(|_| is_plain).or_else(|| below(&real()?, &base.canonicalize().ok()?));
    let shown = relative.or_else(|| real().filter(|_| !is_plain)).unwrap_or(absolute);
    shown.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
