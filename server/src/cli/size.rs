//! `irlens size`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use super::inputs::{Messages, TARGET_HELP};
use super::rows::{table_rows, terminal_width};
use super::shipping::{Linker, Shipped};
use super::{print_note, write_json, write_results};
use crate::analysis::{Detail, ShippedFile, Wanted};
use crate::base::escape::printable;
use crate::code::ByteKind;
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
    /// Show what keeps a function, a variable, a module, a crate or a cause in the file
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
        anyhow::bail!("--why prints only as text or as JSON; leave out --format, or use --format json");
    }
    let is_page = matches!(arguments.format, Format::Html);
    let needs_reasons = arguments.why.is_some() || is_page;
    let needs_names = needs_reasons || arguments.by != SizeBy::Section;
    let wanted = if needs_reasons {
        Wanted::Reasons
    } else if shows_gzip_size(arguments) {
        Wanted::GzipSize
    } else {
        Wanted::Inventory
    };
    let detail = if needs_names { Detail::Owners } else { Detail::Size };
    let linker = Linker::new(arguments.target.clone(), Fallback::Allowed, detail)?;
    let Shipped { files: shipped, mut messages } = linker.ship_for(wanted, &arguments.paths);
    if is_page {
        let page = page(&shipped, &messages, arguments.by, &linker.paths);
        write_results(|out| out.write_all(page.html().as_bytes()))?;
        return Ok(messages.print());
    }
    let is_project_of_several = shipped.len() > arguments.paths.len();
    let has_tables = matches!(arguments.format, Format::Table) && arguments.why.is_none();
    let (mut files, mut failures, mut notes) = (Vec::new(), Vec::new(), Vec::new());
    // Each inventory is freed here, so that its tables can have its memory.
    for file in shipped {
        let shown = linker.paths.show(&file.path);
        match describe(&file, arguments, &linker.paths) {
            Ok(sized) => files.push(sized),
            Err(cause) => failures.push(printable(&format!("{shown}: {cause}")).into_owned()),
        }
        if let Some(note) = file.note().filter(|_| arguments.why.is_some()) {
            messages.warnings.push(printable(&format!("{shown}: {note}")).into_owned());
        }
        if has_tables && let Some(advice) = advice_on_names(&file, arguments.by) {
            notes.push(format!("{} {advice}", printable(&shown)));
        }
    }
    // What `--why` names need not be in every file of a project.
    let is_excused = !files.is_empty() && is_project_of_several;
    let said = if is_excused { &mut messages.warnings } else { &mut messages.errors };
    said.extend(failures);
    let sizes = Sizes::new(files);
    write_results(|out| match arguments.format {
        Format::Table => write_tables(out, &sizes, arguments),
        Format::Json => write_json(out, &sizes),
        Format::Csv => write_size_csv(out, &sizes),
        Format::Html => unreachable!("a page is made apart"),
    })?;
    notes.into_iter().for_each(print_note);
    Ok(messages.print())
}

/// Why a table has little but rows in square brackets, if it has.
fn advice_on_names(file: &ShippedFile, by: SizeBy) -> Option<&'static str> {
    // A file of an unknown format has a warning of its own.
    let has_code = file.breakdown().inventory.sections.iter().any(|section| section.kind == ByteKind::Code);
    match by {
        SizeBy::File if has_code && !file.has_source_files() => Some(
            "has no debug information, so irlens does not know its source files. Build it with `-g`, or with \
             `debug = true` in cargo's profile, and do not strip it",
        ),
        SizeBy::Crate | SizeBy::Module | SizeBy::Symbol | SizeBy::Cause if has_code && !file.has_names() => Some(
            "has lost the names of its functions. Name the file as it was before `strip` or `wasm-opt`, or name the \
             folder of its project",
        ),
        _ => None,
    }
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
    let limit = |rows| table_rows(rows, arguments.top, arguments.all);
    for (position, file) in sizes.files.iter().enumerate() {
        if position > 0 {
            writeln!(out)?;
        }
        if let Some(why) = &file.why {
            write_why(&mut *out, &file.path, why)?;
            continue;
        }
        write_size_table(&mut *out, file, arguments.by, &limit, terminal_width())?;
    }
    Ok(())
}
