//! `irlens size`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use super::inputs::working_paths;
use super::rows::{table_rows, terminal_width};
use super::{FAILURE, print_error, print_warning, write_json, write_results};
use crate::analysis::LinkedFile;
use crate::base::escape::printable;
use crate::render::{write_size_csv, write_size_table, write_why};
use crate::report::{Paths, SizeBy, SizedFile, Sizes, Why};

#[derive(clap::Args)]
pub struct Arguments {
    /// Linked WebAssembly modules, programs or shared libraries
    #[arg(required = true, value_name = "PATH", value_hint = clap::ValueHint::FilePath)]
    paths: Vec<PathBuf>,
    /// What the bytes are grouped by
    #[arg(long, value_enum, default_value_t)]
    by: SizeBy,
    /// Show what keeps a function, a variable, a module or a crate in the file
    #[arg(long, value_name = "NAME")]
    why: Option<String>,
    /// How to print the sizes
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Show only the N largest rows of a table
    #[arg(long, value_name = "N", conflicts_with = "all")]
    top: Option<usize>,
    /// Show every row of a long table
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
    Csv,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    if arguments.why.is_some() && !matches!(arguments.format, Format::Table | Format::Json) {
        anyhow::bail!("--why prints only as a table or as JSON");
    }
    let paths = working_paths()?;
    let mut files = Vec::new();
    for path in &arguments.paths {
        let shown = paths.show(path);
        match LinkedFile::read(path).and_then(|file| describe(&file, &shown, arguments, &paths)) {
            Ok(file) => files.push(file),
            Err(cause) => print_error(printable(&format!("{shown}: {cause}"))),
        }
    }
    let status = if files.len() == arguments.paths.len() { ExitCode::SUCCESS } else { ExitCode::from(FAILURE) };
    let sizes = Sizes::new(files);
    write_results(|out| match arguments.format {
        Format::Table => write_tables(out, &sizes, arguments),
        Format::Json => write_json(out, &sizes),
        Format::Csv => write_size_csv(out, &sizes),
    })?;
    Ok(status)
}

fn describe(file: &LinkedFile, shown: &str, arguments: &Arguments, paths: &Paths) -> Result<SizedFile, String> {
    for warning in &file.warnings {
        print_warning(printable(&format!("{shown}: {warning}")));
    }
    let why = arguments.why.as_ref().map(|name| Why::new(file, name, paths)).transpose()?;
    Ok(SizedFile { why, ..SizedFile::new(shown.to_owned(), file, arguments.by, paths) })
}

fn write_tables(out: &mut dyn Write, sizes: &Sizes, arguments: &Arguments) -> io::Result<()> {
    for (position, file) in sizes.files.iter().enumerate() {
        if position > 0 {
            writeln!(out)?;
        }
        if let Some(why) = &file.why {
            write_why(&mut *out, &file.path, why)?;
            continue;
        }
        let rows = table_rows(file.items.len(), arguments.top, arguments.all);
        write_size_table(&mut *out, file, arguments.by, rows, terminal_width())?;
    }
    Ok(())
}
