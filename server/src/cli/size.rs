//! `irlens size`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use super::inputs::working_paths;
use super::rows::{table_rows, terminal_width};
use super::{FAILURE, print_error, write_json, write_results};
use crate::analysis::LinkedFile;
use crate::base::escape::printable;
use crate::render::{write_size_csv, write_size_table};
use crate::report::{SizeBy, SizedFile, Sizes};

#[derive(clap::Args)]
pub struct Arguments {
    /// Linked WebAssembly modules, programs or shared libraries
    #[arg(required = true, value_name = "PATH", value_hint = clap::ValueHint::FilePath)]
    paths: Vec<PathBuf>,
    /// What the bytes are grouped by
    #[arg(long, value_enum, default_value_t)]
    by: SizeBy,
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
    let paths = working_paths()?;
    let mut files = Vec::new();
    for path in &arguments.paths {
        let shown = paths.show(path);
        match LinkedFile::read(path) {
            Ok(file) => files.push(SizedFile::new(shown, &file, arguments.by, &paths)),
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

fn write_tables(out: &mut dyn Write, sizes: &Sizes, arguments: &Arguments) -> io::Result<()> {
    for (position, file) in sizes.files.iter().enumerate() {
        if position > 0 {
            writeln!(out)?;
        }
        let rows = table_rows(file.items.len(), arguments.top, arguments.all);
        write_size_table(&mut *out, file, arguments.by, rows, terminal_width())?;
    }
    Ok(())
}
