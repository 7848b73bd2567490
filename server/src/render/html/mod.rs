//! Reports and the sizes of linked files as one HTML page that loads nothing. Its scripts draw it from `data`.

mod data;
mod functions;
mod numbers;
mod size;

use std::hash::{DefaultHasher, Hash, Hasher};

pub use data::Page;
pub use functions::{PageOptions, Selection};
pub use numbers::Whole;

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
/// They share one scope. Each uses those after it only when it is called, and the last starts the page.
const SCRIPT: &str = concat!(
    include_str!("text.js"),
    include_str!("names.js"),
    include_str!("items.js"),
    include_str!("tree.js"),
    include_str!("model.js"),
    include_str!("editor.js"),
    include_str!("layout.js"),
    include_str!("paint.js"),
    include_str!("treemap.js"),
    include_str!("columns.js"),
    include_str!("table.js"),
    include_str!("details.js"),
    include_str!("summary.js"),
    include_str!("main.js"),
);

impl Page {
    pub fn html(&self) -> String {
        page_for(&serde_json::to_string(self).expect("a page has only strings for keys"))
    }
}

fn page_for(json: &str) -> String {
    // In JSON `<` occurs only in strings, and without it nothing can end the element or start a comment.
    let data = json.replace('<', "\\u003c");
    // The data goes in last, so that a name which looks like a placeholder is left alone.
    TEMPLATE
        .replace("{{nonce}}", &nonce(json))
        .replace("{{style}}", STYLE)
        .replace("{{script}}", SCRIPT)
        .replace("{{report}}", &data)
}

/// A hash of the data, which the data can hardly contain. Unlike a random one, it keeps the page reproducible.
fn nonce(json: &str) -> String {
    let mut hasher = DefaultHasher::new();
    json.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_come_back_from_the_page_unchanged() {
        let names = serde_json::json!(["</script><script>", "<!--", "\\<", "{{script}}", "{{nonce}}", "\"'&amp;"]);
        let page = page_for(&names.to_string());
        let (_, from_data) = page.split_once(r#"id="report">"#).unwrap();
        let (data, _) = from_data.split_once('<').unwrap();
        assert_eq!(serde_json::from_str::<serde_json::Value>(data).unwrap(), names);
    }

    #[test]
    fn the_assets_neither_end_their_elements_nor_hold_placeholders() {
        for forbidden in ["</script", "</style", "<!--", "{{nonce}}", "{{style}}", "{{script}}", "{{report}}"] {
            assert!(!SCRIPT.contains(forbidden) && !STYLE.contains(forbidden), "{forbidden}");
        }
    }
}
