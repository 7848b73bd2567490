//! Applies a `WorkspaceEdit` of one file, as an editor that counts in UTF-16 would.

use std::fs;

use serde_json::Value;

use super::path_of;

/// Returns the file's URI.
pub fn apply_to_disk(edit: &Value) -> String {
    let (uri, edits) = match edit["documentChanges"].as_array().map(Vec::as_slice) {
        Some([create, change]) => {
            assert_eq!(create["kind"], "create");
            fs::File::create_new(path_of(create["uri"].as_str().unwrap())).unwrap();
            (change["textDocument"]["uri"].as_str().unwrap(), &change["edits"])
        }
        _ => {
            let (uri, edits) = edit["changes"].as_object().unwrap().iter().next().unwrap();
            (uri.as_str(), edits)
        }
    };
    let content = fs::read_to_string(path_of(uri)).unwrap();
    let mut text = content.trim_start_matches('\u{feff}').to_owned();
    let mark = &content[..content.len() - text.len()];
    for edit in edits.as_array().unwrap().iter().rev() {
        let range = offset(&text, &edit["range"]["start"])..offset(&text, &edit["range"]["end"]);
        text.replace_range(range, edit["newText"].as_str().unwrap());
    }
    fs::write(path_of(uri), format!("{mark}{text}")).unwrap();
    uri.to_owned()
}

fn offset(text: &str, position: &Value) -> usize {
    let [line, character] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let before: Vec<u16> = text[start..].encode_utf16().take(character).collect();
    start + String::from_utf16(&before).unwrap().len()
}
