//! The smallest edit that adds an entry to `instantiate`. All the rest of the file stays as the user wrote it.

use anyhow::{Context, bail};
use toml_edit::{Array, Item, Value};

use crate::lsp::settings_edit::{Replacement, line_end_of, parse_toml};

/// `table` is `cargo` or `clang`. `None` if the text has the entry already.
pub fn add_entry(text: &str, table: &str, entry: &str) -> anyhow::Result<Option<Replacement>> {
    const NO_PLACE: &str = "it has a part without a place in the text";
    let document = parse_toml(text)?;
    let (quoted, line_end) = (Value::from(entry).to_string(), line_end_of(text));
    let key = format!("instantiate = [{quoted}]");
    let own = document.get(table);
    let (offset, new) = match (own, own.and_then(|own| own.get("instantiate"))) {
        (_, Some(Item::Value(Value::Array(entries)))) => {
            if entries.iter().any(|known| known.as_str() == Some(entry)) {
                return Ok(None);
            }
            as_first_element(text, entries, &quoted).context(NO_PLACE)?
        }
        (_, Some(_)) => bail!("its `{table}.instantiate` is not a list"),
        (Some(Item::Table(own)), None) if own.is_dotted() => {
            let first_key = document.key(table).and_then(|key| key.span()).context(NO_PLACE)?;
            (first_key.start, format!("{table}.{key}{line_end}"))
        }
        (Some(Item::Table(own)), None) if !own.is_implicit() => {
            let header = own.span().context(NO_PLACE)?.start;
            (text[header..].find(['\r', '\n']).map_or(text.len(), |end| header + end), format!("{line_end}{key}"))
        }
        (Some(Item::Value(Value::InlineTable(own))), None) => {
            (own.span().context(NO_PLACE)?.start + 1, format!(" {key}{}", if own.is_empty() { " " } else { "," }))
        }
        (Some(Item::Table(_)) | None, None) => {
            let line_ends = if text.is_empty() { 0 } else { 2 - usize::from(text.ends_with('\n')) };
            (text.len(), format!("{}[{table}]{line_end}{key}{line_end}", line_end.repeat(line_ends)))
        }
        (Some(_), None) => bail!("its `{table}` is not a table"),
    };
    Ok(Some(Replacement { range: offset..offset, text: new }))
}

/// At the front, where no comma or comment is in the way.
fn as_first_element(text: &str, entries: &Array, quoted: &str) -> Option<(usize, String)> {
    let inside = entries.span()?.start + 1;
    let Some(first) = entries.get(0) else { return Some((inside, quoted.to_owned())) };
    let start = first.span()?.start;
    Some(match text[inside..start].rsplit_once('\n') {
        Some((_, indent)) => (inside, format!("{}{indent}{quoted},", line_end_of(text))),
        None => (start, format!("{quoted}, ")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_entry_is_added() {
        let edited = |text: &str| {
            let Replacement { range, text: new } = add_entry(text, "cargo", "f").unwrap().unwrap();
            format!("{}{new}{}", &text[..range.start], &text[range.end..])
        };
        for (before, after) in [
            ("# é\n", "# é\n\n[cargo]\ninstantiate = [\"f\"]\n"),
            ("\n[cargo] # why\na = 1", "\n[cargo] # why\ninstantiate = [\"f\"]\na = 1"),
            ("cargo.a = 1\ncargo.b = 1\n", "cargo.instantiate = [\"f\"]\ncargo.a = 1\ncargo.b = 1\n"),
            ("cargo = { a = 1 }\n", "cargo = { instantiate = [\"f\"], a = 1 }\n"),
            ("cargo.instantiate = []\n", "cargo.instantiate = [\"f\"]\n"),
            ("cargo.instantiate = ['g']\n", "cargo.instantiate = [\"f\", 'g']\n"),
            ("[cargo]\ninstantiate = [\n  'g', # why\n]", "[cargo]\ninstantiate = [\n  \"f\",\n  'g', # why\n]"),
        ] {
            assert_eq!(edited(before), after);
            assert_eq!(edited(&before.replace('\n', "\r\n")), after.replace('\n', "\r\n"));
        }
        assert!(add_entry("cargo.instantiate = ['f']", "cargo", "f").unwrap().is_none());
        assert!(add_entry("cargo.instantiate = 'f'", "cargo", "f").is_err());
    }
}
