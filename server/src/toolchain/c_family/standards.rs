//! Spelling `-std=` so that an older clang knows it.

use std::path::PathBuf;
use std::process::Command;

use super::compiler::Compiler;
use super::{Language, flags};
use crate::inputs::{Memo, Stamp};
use crate::toolchain::Job;
use crate::toolchain::cache::Record;
use crate::toolchain::error::{BuildError, Failure};

/// Which flags each compiler takes.
#[derive(Default)]
pub struct Standards {
    answers: Memo<Question, bool, BuildError>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Question {
    program: PathBuf,
    stamp: Option<Stamp>,
    language: Language,
    flag: String,
}

/// The ends of the names of standards, with those that they had as drafts.
const DRAFT_NAMES: [(&str, &str); 4] = [("++23", "++2b"), ("++26", "++2c"), ("c23", "c2x"), ("gnu23", "gnu2x")];

impl Standards {
    /// Gives a standard the name of its draft, if the compiler knows it only by that.
    pub fn respell(
        &self,
        flags: &mut [String],
        compiler: &Compiler,
        language: Language,
        job: &Job,
    ) -> Result<(), BuildError> {
        for flag in flags {
            if let Some(draft) = as_draft(flag)
                && !self.takes(compiler, language, flag, job)?
                && self.takes(compiler, language, &draft, job)?
            {
                *flag = draft;
            }
        }
        Ok(())
    }

    fn takes(&self, compiler: &Compiler, language: Language, flag: &str, job: &Job) -> Result<bool, BuildError> {
        let question = Question { program: compiler.path.clone(), stamp: compiler.stamp, language, flag: flag.into() };
        let answer = job.memoized(&self.answers, &question, |job| {
            let record = job.cached(&question, &[], |job| {
                let output = job.run(Command::new(&compiler.path).args([flag, "-E", "-x", language.name(), "-"]))?;
                // A clang that was killed has given no answer.
                match output.status.code() {
                    Some(code) => Ok(Record::new(code == 0)),
                    None => Err(Failure::from_output("clang", &output).into()),
                }
            })?;
            Ok(record.value)
        })?;
        Ok(*answer)
    }
}

fn as_draft(flag: &str) -> Option<String> {
    let standard = flags::standard_in(flag)?;
    for (name, draft) in DRAFT_NAMES {
        if let Some(start) = standard.strip_suffix(name) {
            return Some(format!("-std={start}{draft}"));
        }
    }
    None
}
