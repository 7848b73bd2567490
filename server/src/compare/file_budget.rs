//! Holds linked files against a budget's `file` and `file_growth`.

use super::size::{FilePair, FileSize};
use super::{Both, Breach, BreachKind};
use crate::base::wording::grouped;
use crate::config::{Budget, FileLimits};

/// What came of one budget's limits on files.
#[derive(Default)]
pub struct FileVerdict {
    pub breaches: Vec<Breach>,
    /// Why it cannot be said to hold.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

/// One of the sizes of a file.
struct Measure {
    key: &'static str,
    /// What follows its number in a sentence.
    unit: &'static str,
    of: fn(&FileSize) -> Option<u64>,
}

/// In the order of `FileLimits::values`.
const MEASURES: [Measure; 4] = [
    Measure { key: "bytes", unit: "bytes", of: |file| Some(file.bytes) },
    Measure { key: "gzip_bytes", unit: "bytes with gzip", of: |file| file.gzip_bytes },
    Measure { key: "flash_bytes", unit: "bytes in flash", of: |file| file.flash_bytes },
    Measure { key: "ram_bytes", unit: "bytes in RAM", of: |file| file.ram_bytes },
];

impl FileVerdict {
    /// `pairs` are the budget's files. `base` names their old side, if there is one.
    pub fn new(budget: &Budget, pairs: &[FilePair], base: Option<&str>) -> Self {
        let mut verdict = Self::default();
        for pair in pairs {
            let Some(file) = pair.new else { continue };
            verdict.check_size(budget, file);
            let Some(base) = base.filter(|_| !budget.file_growth.is_empty()) else { continue };
            if let Some(Both { old, new }) = pair.change_of_code() {
                verdict
                    .errors
                    .push(format!("cannot tell the growth since {base} of {}: code {old} → {new}", file.path));
            } else if let Some(old) = pair.old {
                verdict.check_growth(budget, Both { old, new: file }, base);
            } else {
                verdict.warnings.push(format!("finds no {} in {base}, so it counts as new", file.path));
            }
        }
        verdict
    }

    fn check_size(&mut self, budget: &Budget, file: &FileSize) {
        for (measure, limit) in each_limit(&budget.file) {
            if let Some(value) = self.measure(measure, file).filter(|&value| value > limit) {
                let message =
                    format!("the file has {} {}, over the limit of {}", grouped(value), measure.unit, grouped(limit));
                self.breaches.push(measure.breach(file, value, limit, message));
            }
        }
    }

    fn check_growth(&mut self, budget: &Budget, files: Both<&FileSize>, base: &str) {
        for (measure, growth) in each_limit(&budget.file_growth) {
            let Some(new) = self.measure(measure, files.new) else { continue };
            let Some(old) = self.measure(measure, files.old) else { continue };
            let limit = old.saturating_add(growth.allowance(old));
            if new > limit {
                let (now, unit, rise) = (grouped(new), measure.unit, grouped(new - old));
                let message =
                    format!("the file has {now} {unit} (+{rise} since {base}), over the growth limit of {growth}");
                let breach = measure.breach(files.new, new, limit, message);
                self.breaches.push(Breach { kind: BreachKind::FileGrowth, old: Some(old), ..breach });
            }
        }
    }

    fn measure(&mut self, measure: &Measure, file: &FileSize) -> Option<u64> {
        let value = (measure.of)(file);
        if value.is_none() {
            self.errors.push(format!(
                "limits `{}`, which only firmware has, and {} is none; limit `file.bytes` instead",
                measure.key, file.path
            ));
        }
        value
    }
}

impl Measure {
    fn breach(&self, file: &FileSize, value: u64, limit: u64, message: String) -> Breach {
        Breach {
            kind: BreachKind::File,
            path: Some(file.path.clone()),
            name: None,
            line: None,
            lines: Vec::new(),
            code: file.code,
            count: self.key,
            value,
            old: None,
            limit,
            message,
        }
    }
}

fn each_limit<T: Copy>(limits: &FileLimits<T>) -> impl Iterator<Item = (&'static Measure, T)> {
    MEASURES.iter().zip(limits.values()).filter_map(|(measure, limit)| Some((measure, limit?)))
}
