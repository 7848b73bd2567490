//! A report's compact JSON, with the functions written on every core.

use std::io::{self, Write};

use rayon::prelude::*;

use crate::report::{FunctionRow, Report};

/// In the JSON of a report without functions, one for each file. No string can hold it, as its quotes would be escaped.
const EMPTY_LIST: &str = r#""functions":[]"#;
const FUNCTIONS_PER_JOB: usize = 256;
/// What is held in memory at once.
const JOBS_PER_BATCH: usize = 16;

/// The same bytes as `serde_json::to_writer` gives, and a line end.
pub fn write_compact_json(out: &mut dyn Write, report: &mut Report) -> io::Result<()> {
    let lists: Vec<Vec<FunctionRow>> =
        report.files.iter_mut().map(|file| std::mem::take(&mut file.functions)).collect();
    let frame = serde_json::to_string(report)?;
    report.files.iter_mut().zip(lists).for_each(|(file, functions)| file.functions = functions);

    let mut rest = frame.as_str();
    for file in &report.files {
        let (before, after) =
            rest.split_at(rest.find(EMPTY_LIST).expect("each file has a list") + EMPTY_LIST.len() - 1);
        out.write_all(before.as_bytes())?;
        write_items(out, &file.functions)?;
        rest = after;
    }
    writeln!(out, "{rest}")
}

fn write_items(out: &mut dyn Write, functions: &[FunctionRow]) -> io::Result<()> {
    let mut separator = "";
    for batch in functions.chunks(FUNCTIONS_PER_JOB * JOBS_PER_BATCH) {
        let lists: Vec<Vec<u8>> =
            batch.par_chunks(FUNCTIONS_PER_JOB).map(serde_json::to_vec).collect::<Result<_, _>>()?;
        for list in lists {
            out.write_all(std::mem::replace(&mut separator, ",").as_bytes())?;
            out.write_all(&list[1..list.len() - 1])?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::WatFile;
    use crate::base::text::Text;
    use crate::report::{File, Paths};

    #[test]
    fn it_is_what_serde_writes() {
        let file = |functions: usize| {
            let text = Text::new(format!("(module {})", "(func)".repeat(functions)));
            File::new(EMPTY_LIST.to_owned(), WatFile::new(text.as_str()).analysis(), &text, &Paths::new(&[]))
        };
        let mut report = Report::new([1, 0, FUNCTIONS_PER_JOB * JOBS_PER_BATCH + 1].map(file).into(), &[]);
        let (expected, mut written) = (serde_json::to_string(&report).unwrap() + "\n", Vec::new());
        write_compact_json(&mut written, &mut report).unwrap();
        assert!(written == expected.as_bytes());
    }
}
