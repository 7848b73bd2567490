//! `irlens diff --listing`

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::bail;
use console::Style;
use rayon::prelude::*;

use super::show::find::closest;
use super::versions::Side;
use super::{print_note, print_warning, write_results};
use crate::base::escape::printable;
use crate::base::wording::quantity;
use crate::compare::{Caveat, Comparison, Entry, Pair};
use crate::render::ListingChanges;

/// `name` is that of the functions to compare, if not all are.
pub fn print(old: Side, new: Side, name: Option<&str>) -> anyhow::Result<ExitCode> {
    if !old.has_instructions() || !new.has_instructions() {
        bail!("a saved report has no instructions, so --listing needs source, WebAssembly text or binaries");
    }
    let messages = old.messages.and(new.messages);
    let comparison = Comparison::new(&old.version.files, &new.version.files);
    let mut pairs = Vec::from_iter(comparison.pairs.iter().filter(|pair| !pair.entry().file.is_left_out));
    if let Some(name) = name {
        let functions = pairs.iter().enumerate().filter_map(|(at, pair)| Some((at, pair.entry().function.measured()?)));
        pairs = closest(name, functions).into_iter().map(|position| pairs[position]).collect();
        if pairs.is_empty() {
            messages.print();
            bail!(
                "neither side has a function `{}`; `irlens report` lists the names, and a path must come before --listing",
                printable(name)
            );
        }
    }
    // All the code of such a function would seem to have come or gone.
    let (unmeasured, pairs): (Vec<&Pair>, Vec<&Pair>) =
        pairs.into_iter().partition(|pair| matches!(pair.caveat, Some(Caveat::Unmeasured(_))));

    let differences: Vec<String> = pairs.par_iter().filter_map(|pair| difference(pair)).collect();
    write_results(|out| differences.iter().try_for_each(|difference| write_coloured(out, difference)))?;
    if let Some(caveat) = unmeasured.first().and_then(|pair| pair.caveat.as_ref()) {
        let count = quantity(unmeasured.len() as u64, "function");
        print_warning(printable(&format!("{count} could not be compared ({caveat})")));
    } else if differences.is_empty() {
        print_note("no instruction has changed");
    }
    Ok(messages.print())
}

fn difference(pair: &Pair) -> Option<String> {
    let Entry { file, function } = pair.entry();
    let heading = format!("{} {}", function.name, function.signature().unwrap_or_default());
    let changes = ListingChanges::new(pair, &heading, None);
    let label = |side: Option<Entry>| format!("{}: {}", side.map_or(file, |side| side.file).path, function.name);
    changes.is_changed.then(|| changes.unified(&label(pair.old), &label(pair.new)))
}

fn write_coloured(out: &mut dyn Write, difference: &str) -> io::Result<()> {
    for (number, line) in difference.lines().enumerate() {
        let style = match line.chars().next() {
            _ if number < 2 => Style::new().bold(),
            Some('-') => Style::new().red(),
            Some('+') => Style::new().green(),
            Some('@') => Style::new().cyan(),
            _ => Style::new(),
        };
        writeln!(out, "{}", style.apply_to(line))?;
    }
    Ok(())
}
