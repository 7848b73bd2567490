//! The smallest edit that makes an `irlens.toml` name a target. All the rest of the file stays as the user wrote it.

use anyhow::{Context, bail};
use toml_edit::Item;

use crate::config::Target;
use crate::lsp::settings_edit::{Replacement, line_end_of, parse_toml};

/// The line that names a target.
pub fn line_for(target: &Target) -> String {
    format!("target = \"{target}\"")
}

/// `None` if the text names that target already.
pub fn name_target(text: &str, target: &Target) -> anyhow::Result<Option<Replacement>> {
    let document = parse_toml(text)?;
    match document.get("target") {
        None => Ok(Some(new_line(text, target))),
        Some(Item::Value(value)) if value.as_str() == Some(&target.to_string()) => Ok(None),
        Some(Item::Value(value)) => {
            let range = value.span().context("its `target` has no place in the text")?;
            let quote = if text[range.clone()].starts_with('\'') { '\'' } else { '"' };
            Ok(Some(Replacement { range, text: format!("{quote}{target}{quote}") }))
        }
        Some(_) => bail!("its `target` is a table"),
    }
}

/// Above every key and table, since a key below a table's header would belong to that table.
fn new_line(text: &str, target: &Target) -> Replacement {
    let line_end = line_end_of(text);
    let offset = end_of_heading(text);
    let (before, after) = text.split_at(offset);
    let mut new = String::new();
    if !before.is_empty() && !before.ends_with('\n') {
        new.push_str(line_end);
    }
    new.push_str(&line_for(target));
    new.push_str(line_end);
    if after.trim_start().starts_with(['#', '[']) {
        new.push_str(line_end);
    }
    Replacement { range: offset..offset, text: new }
}

/// Comments at the top are about the whole file, except those right above the first key or table, which are about that.
fn end_of_heading(text: &str) -> usize {
    let (mut offset, mut end) = (0, 0);
    for line in text.split_inclusive('\n') {
        offset += line.len();
        let line = line.trim();
        // A directive such as `#:schema` works only at the top.
        if line.is_empty() || line.starts_with("#:") {
            end = offset;
        } else if !line.starts_with('#') {
            return end;
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str) -> String {
        let Replacement { range, text: new } = name_target(text, &Target::Native).unwrap().unwrap();
        let mut text = text.to_owned();
        text.replace_range(range, &new);
        text
    }

    #[test]
    fn only_the_target_changes() {
        for (before, after) in [
            ("\n", "\ntarget = \"native\"\n"),
            ("# Café\n", "# Café\ntarget = \"native\"\n"),
            ("exclude = []\n", "target = \"native\"\nexclude = []\n"),
            ("[cargo]\ntarget = 'wasm32-wasip1'", "target = \"native\"\n\n[cargo]\ntarget = 'wasm32-wasip1'"),
            ("clang.target = 'wasm32'\n", "target = \"native\"\nclang.target = 'wasm32'\n"),
            ("# Ours\n\n# Small\n[[budget]]\n", "# Ours\n\ntarget = \"native\"\n\n# Small\n[[budget]]\n"),
            ("#:schema a.json\n[clang]\n", "#:schema a.json\ntarget = \"native\"\n\n[clang]\n"),
            ("exclude = []\n  target='wasm'  # why\n", "exclude = []\n  target='native'  # why\n"),
            ("# é\n\"target\" = 5\n", "# é\n\"target\" = \"native\"\n"),
        ] {
            assert_eq!(edited(before), after);
            assert_eq!(edited(&before.replace('\n', "\r\n")), after.replace('\n', "\r\n"));
        }
        assert_eq!(edited(""), "target = \"native\"\n");
        assert_eq!(edited("# No line end"), "# No line end\ntarget = \"native\"\n");
    }

    #[test]
    fn the_same_target_needs_no_edit() {
        assert!(name_target("target = 'native'", &Target::Native).unwrap().is_none());
    }

    #[test]
    fn a_file_that_cannot_take_the_key_is_refused() {
        let refusal = |text| name_target(text, &Target::Native).err().unwrap().to_string();
        assert!(refusal("\n[cargo").starts_with("line 2 is not valid TOML"));
        assert_eq!(refusal("[target]\na = 1"), "its `target` is a table");
        assert_eq!(refusal("target.a = 1"), "its `target` is a table");
    }
}
