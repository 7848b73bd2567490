//! `irlens size`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use super::inputs::{Messages, TARGET_HELP};
use super::rows::{table_rows, terminal_width};
use super::shipping::{Linker, Shipped};
use super::{write_json, write_results};
use crate::analysis::{Detail, ShippedFile};
use crate::base::escape::printable;
use crate::config::Target;
use crate::render::{Page, write_size_csv, write_size_table, write_why};
use crate::report::{Paths, SizeBy, SizedFile, Sizes, Why};
use crate::toolchain::Fallback;

#[derive(clap::Args)]
pub struct Arguments {
    /// Projects, which irlens links in its cache, or linked modules, programs and shared libraries
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What the bytes are grouped by
    #[arg(long, value_enum, default_value_t, default_value_if("format", "html", "crate"))]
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
    #[arg(long, help = TARGET_HELP)]
    target: Option<Target>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
    Csv,
    Html,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    if arguments.why.is_some() && !matches!(arguments.format, Format::Table | Format::Json) {
        anyhow::bail!("--why prints only as a table or as JSON");
    }
    let is_page = matches!(arguments.format, Format::Html);
    let needs_names = arguments.by != SizeBy::Section || arguments.why.is_some() || is_page;
    let detail = if needs_names { Detail::Owners } else { Detail::Size };
    let linker = Linker::new(arguments.target.clone(), Fallback::Allowed, detail)?;
    let Shipped { files: shipped, mut messages } = linker.ship(&arguments.paths);
    if is_page {
        let page = page(&shipped, &messages, arguments.by, &linker.paths);
        write_results(|out| out.write_all(page.html().as_bytes()))?;
        return Ok(messages.print());
    }
    let (mut files, mut failures) = (Vec::new(), Vec::new());
    for file in &shipped {
        let shown = linker.paths.show(&file.path);
        match describe(file, arguments, &linker.paths) {
            Ok(sized) => files.push(sized),
            Err(cause) => failures.push(printable(&format!("{shown}: {cause}")).into_owned()),
        }
        if let Some(note) = file.note().filter(|_| arguments.why.is_some()) {
            messages.warnings.push(printable(&format!("{shown}: {note}")).into_owned());
        }
    }
    // What `--why` names need not be in every file of a project.
    let is_excused = !files.is_empty() && shipped.len() > arguments.paths.len();
    let said = if is_excused { &mut messages.warnings } else { &mut messages.errors };
    said.extend(failures);
    let sizes = Sizes::new(files);
    write_results(|out| match arguments.format {
        Format::Table => write_tables(out, &sizes, arguments),
        Format::Json => write_json(out, &sizes),
        Format::Csv => write_size_csv(out, &sizes),
        Format::Html => unreachable!("a page is made apart"),
    })?;
    Ok(messages.print())
}

fn page(shipped: &[ShippedFile], messages: &Messages, by: SizeBy, paths: &Paths) -> Page {
    let mut page = Page::default();
    page.errors.extend(messages.errors.iter().cloned());
    page.warnings.extend(messages.warnings.iter().cloned());
    for file in shipped {
        page.add_linked_file(file, by, paths);
    }
    if let Some(reason) = &messages.fallback_reason {
        page.add_fallback_notice(reason);
    }
    page
}

fn describe(file: &ShippedFile, arguments: &Arguments, paths: &Paths) -> Result<SizedFile, String> {
    let why = arguments.why.as_ref().map(|name| Why::new(file.references(), name, paths)).transpose()?;
    let mut sized = SizedFile { why, ..SizedFile::of_shipped(file, arguments.by, paths) };
    if shows_gzip_size(arguments) {
        sized.add_gzip_bytes(file);
    }
    Ok(sized)
}

/// Compressing doubles the time. The long tables are for a file with its debug information, which nobody ships.
fn shows_gzip_size(arguments: &Arguments) -> bool {
    match arguments.format {
        Format::Table => arguments.why.is_none() && !matches!(arguments.by, SizeBy::File | SizeBy::Symbol),
        Format::Json | Format::Html => true,
        Format::Csv => false,
    }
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
        let rows = table_rows(file.breakdown().items.len(), arguments.top, arguments.all);
        write_size_table(&mut *out, file, arguments.by, rows, terminal_width())?;
    }
    Ok(())
}
