//! `irlens diff`

mod files;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::bail;

use super::inputs::{Inputs, Messages, TARGET_HELP};
use super::rows::{table_rows, terminal_width};
use super::versions::{Revisions, Side, read_file};
use super::{help, print_warning, write_json, write_results};
use crate::analysis::{InputKind, StandalonePolicy};
use crate::base::escape::printable;
use crate::base::paths::real_path;
use crate::code::{CodeKind, Metric};
use crate::compare::{Diff, FileVersion};
use crate::config::Target;
use crate::render::{self, DiffSummary, DiffTableOptions};
use crate::toolchain::Fallback;

#[derive(clap::Args)]
#[command(after_help = help::DIFF, override_usage = "irlens diff [OPTIONS] OLD NEW\n       irlens diff [OPTIONS] --base REV [PATH]...")]
pub struct Arguments {
    /// OLD and NEW are files, folders or saved JSON reports. With --base, name the files or folders to compare [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare the working tree with this git revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// How to print the changes
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Put the largest change of this count first
    #[arg(long, value_enum, value_name = "COUNT", default_value = "insts")]
    sort: Metric,
    /// List only the N largest changes
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// List every change, however many there are, and those without numbers too
    #[arg(long, conflicts_with = "top")]
    all: bool,
    /// Add a table of how the number of each opcode (kind of instruction) changed
    #[arg(long)]
    opcodes: bool,
    /// Print the instructions that changed, in every function or in the one with this name
    #[arg(long, value_name = "NAME", conflicts_with_all = ["format", "sort", "top", "all", "size", "opcodes"])]
    listing: Option<Option<String>>,
    /// Start no compiler, and compare only binaries, WebAssembly text and the `artifacts` of irlens.toml
    #[arg(long)]
    no_build: bool,
    /// Link both sides, and show what changed the size of each file
    #[arg(long, conflicts_with_all = ["no_build", "listing"])]
    size: bool,
    #[arg(long, help = TARGET_HELP)]
    target: Option<Target>,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
    Csv,
    Markdown,
}

struct Sides {
    old: Side,
    new: Side,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let options = Inputs { no_build: arguments.no_build, target: arguments.target.clone(), ..Inputs::default() };
    let mut sides = Sides::measure(arguments, &options)?;
    if hides_broken_build(&sides.old, &sides.new) || hides_broken_build(&sides.new, &sides.old) {
        sides = Sides::measure(arguments, &Inputs { fallback: Fallback::Never, ..options })?;
    }
    let Sides { old, new } = sides;
    if let Some(name) = &arguments.listing {
        return super::diff_listing::print(old, new, name.as_deref());
    }
    let mut diff = Diff::new(&old.version, &new.version, arguments.sort);
    let mut summary = DiffSummary::new(&diff);
    let is_for_people = matches!(arguments.format, Format::Table | Format::Markdown);
    if is_for_people && !arguments.all {
        summary.take_rows_without_numbers(&mut diff);
    }
    diff.truncate(table_rows(diff.functions.len(), arguments.top, arguments.all || !is_for_people));
    let can_list = !arguments.size && old.has_instructions() && new.has_instructions();
    let table = DiffTableOptions { with_opcodes: arguments.opcodes, can_list, width: terminal_width() };
    let mut of_functions = old.messages.and(new.messages);
    let of_links = if arguments.size {
        let (files, messages) = files::link_and_compare(arguments)?;
        // A project that links is not broken. Its sources may need flags that only its own build command knows.
        if !files.is_empty() && files::are_projects(arguments) {
            of_functions.warnings.append(&mut of_functions.errors);
        }
        diff.files = Some(files);
        messages
    } else {
        diff.files = files::compare_named_files(arguments)?;
        Messages::default()
    };
    let files = diff.files.as_deref().unwrap_or_default();
    let limit = |rows| table_rows(rows, arguments.top, arguments.all);
    write_results(|out| match arguments.format {
        Format::Table => {
            render::write_size_changes_table(&mut *out, files, &limit, table.width)?;
            render::write_diff_table(out, &diff, &summary, &table)
        }
        Format::Json => write_json(out, &diff),
        Format::Csv if arguments.size => render::write_size_changes_csv(out, files),
        Format::Csv => render::write_diff_csv(out, &diff),
        Format::Markdown => {
            render::write_size_changes_markdown(&mut *out, files, &limit)?;
            render::write_diff_markdown(out, &diff, &summary)
        }
    })?;
    if !is_for_people {
        diff.notes.iter().for_each(|note| print_warning(printable(note)));
    }
    Ok(of_functions.and(of_links).print())
}

impl Sides {
    fn measure(arguments: &Arguments, options: &Inputs) -> anyhow::Result<Self> {
        let (old, new) = match (&arguments.base, &arguments.paths[..]) {
            (Some(base), paths) => {
                let paths = if paths.is_empty() { vec![".".into()] } else { paths.to_vec() };
                Revisions::find(base, &paths)?.measure(&Inputs { paths, ..options.clone() })?
            }
            (None, [old_path, new_path]) => {
                let (mut old, mut new) = (load(old_path, options)?, load(new_path, options)?);
                align(old_path, &mut old.version.files, new_path, &mut new.version.files);
                (old, new)
            }
            (None, [_]) if matches!(arguments.listing, Some(Some(_))) => {
                bail!("diff takes two inputs, and the word after --listing is a function's name: put --listing last")
            }
            (None, _) => bail!(
                "diff takes two inputs, OLD and NEW. To see what your edits have changed, run `irlens diff --base HEAD`"
            ),
        };
        Ok(Self { old, new })
    }
}

/// Whether native code stands in for a file of `side` although the other side builds for WebAssembly. Where only a
/// part of the other side does, the files that do not build for it there either may switch.
fn hides_broken_build(side: &Side, other: &Side) -> bool {
    let mut has_wasm = false;
    let mut without_wasm = HashSet::new();
    for file in &other.version.files {
        if file.code == Some(CodeKind::Wasm) {
            has_wasm = true;
        } else {
            without_wasm.insert(&file.key);
        }
    }
    // A saved report cannot be measured again.
    let is_measured = side.messages.fallback_reason.is_some();
    has_wasm
        && is_measured
        && side.version.files.iter().any(|file| file.is_fallback && !without_wasm.contains(&file.key))
}

/// What is no folder and no input that we measure must be a report, whatever its name. It may come through a pipe.
fn load(path: &Path, options: &Inputs) -> anyhow::Result<Side> {
    let is_input = path.is_dir() || path.is_file() && InputKind::of_named(path).is_ok();
    if is_input {
        Side::measure(&Inputs { paths: vec![path.to_owned()], ..options.clone() }, StandalonePolicy::Always)
    } else {
        Side::read(path, &read_file(path)?)
    }
}

/// Gives the same key to the files that stand for each other.
fn align(old_path: &Path, old: &mut [FileVersion], new_path: &Path, new: &mut [FileVersion]) {
    if old_path.is_dir() && new_path.is_dir() {
        start_keys_at(&real_path(old_path), old);
        start_keys_at(&real_path(new_path), new);
        return;
    }
    // Two single files are compared whatever their names.
    if let ([old], [new]) = (&mut *old, &*new) {
        old.key.clone_from(&new.key);
        return;
    }
    let old_keys: HashSet<&String> = old.iter().map(|file| &file.key).collect();
    let are_in_one_place = new.iter().any(|file| old_keys.contains(&file.key));
    if !are_in_one_place {
        start_keys_at(&common_folder(old), old);
        start_keys_at(&common_folder(new), new);
    }
}

/// The deepest folder that holds all the files.
fn common_folder(files: &[FileVersion]) -> PathBuf {
    let Some(first) = files.first() else { return PathBuf::new() };
    let holds_all = |folder: &&Path| files.iter().all(|file| Path::new(&file.key).starts_with(folder));
    Path::new(&first.key).ancestors().skip(1).find(holds_all).map(Path::to_owned).unwrap_or_default()
}

fn start_keys_at(root: &Path, files: &mut [FileVersion]) {
    for file in files {
        if let Ok(relative) = Path::new(&file.key).strip_prefix(root) {
            file.key = relative.to_string_lossy().into_owned();
        }
    }
}
