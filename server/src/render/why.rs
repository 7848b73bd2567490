//! The answer of `irlens size --why`, in sentences.

use std::io::{self, Write};

use crate::base::escape::printable;
use crate::base::wording::grouped;
use crate::code::details::Root;
use crate::code::references::Link;
use crate::report::{ChainStep, Cut, Why};

const MOST_USERS_LISTED: usize = 3;

pub fn write_why(mut out: impl Write, path: &str, why: &Why) -> io::Result<()> {
    let (first, last) = (&why.chain[0], &why.chain[why.chain.len() - 1]);
    writeln!(
        out,
        "{}: `{}` is {} bytes of {}, and retains {}.",
        printable(path),
        printable(&last.name),
        grouped(last.bytes),
        last.kind.name(),
        grouped(why.retained_bytes)
    )?;
    if why.matches > 1 {
        writeln!(out, "Of the {} that match the name, it is the easiest to reach.", grouped(why.matches as u64))?;
    }
    writeln!(out, "\n  {}, {}", printable(&first.name), describe_root(why.root))?;
    for step in &why.chain[1..] {
        let place = place_of(step).map(|place| format!(", at {place}")).unwrap_or_default();
        writeln!(out, "  {} {}{place}", step.link.map_or("", Link::phrase), printable(&step.name))?;
    }
    if let Some(cut) = &why.cut {
        write_cut(&mut out, cut, &why.chain)?;
    }
    if why.chain.iter().any(|step| step.link == Some(Link::IndirectCall)) {
        writeln!(
            out,
            "\nThe chain is uncertain. \"May call\" is an indirect call, which can reach any function in the table\n\
             that has its signature. irlens cannot see what put this one there."
        )?;
    }
    Ok(())
}

fn write_cut(out: &mut impl Write, cut: &Cut, chain: &[ChainStep]) -> io::Result<()> {
    let step = &chain[cut.step];
    match place_of(step) {
        Some(place) => writeln!(out, "\nThe last line of your own in this chain is {place}.")?,
        None => writeln!(out, "\nNo debug information names a source file of yours in this chain.")?,
    }
    let (user, target) = (printable(&chain[cut.step - 1].name), printable(&step.name));
    let places = if cut.calls > 1 { format!(", which it calls at {} places", cut.calls) } else { String::new() };
    let (sure, most) = (grouped(cut.saved_bytes), grouped(cut.most_saved_bytes));
    write!(out, "If `{user}` did not use `{target}`{places}, ")?;
    if cut.most_saved_bytes == cut.saved_bytes {
        writeln!(out, "{sure} bytes would go.")?;
    } else if cut.saved_bytes == 0 {
        writeln!(out, "{most} bytes would go, unless an indirect call needs them.")?;
    } else {
        writeln!(out, "{sure} bytes would go.\nUp to {most} would go, if no indirect call needs the rest.")?;
    }
    if !cut.other_users.is_empty() {
        let listed = cut.other_users.iter().take(MOST_USERS_LISTED).map(|name| format!("`{}`", printable(name)));
        let hidden = cut.other_users.len().saturating_sub(MOST_USERS_LISTED);
        let more = if hidden > 0 { format!(" and {hidden} more") } else { String::new() };
        writeln!(out, "`{target}` is also used by {}{more}.", Vec::from_iter(listed).join(", "))?;
    }
    Ok(())
}

fn describe_root(root: Option<Root>) -> String {
    match root {
        Some(Root::Table) => "which is in the table, although no indirect call is seen to reach it".to_owned(),
        Some(Root::Data) => "which no code is seen to use; the loader or the hardware may read it".to_owned(),
        Some(root) => format!("which is {}", root.phrase()),
        None => "which no export or entry is seen to lead to".to_owned(),
    }
}

fn place_of(step: &ChainStep) -> Option<String> {
    Some(format!("{}:{}", printable(step.path.as_deref()?), step.line?))
}
