//! Our Markdown as plain text, for a client that shows no other.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

pub fn to_plain_text(markdown: &str) -> String {
    let mut text = String::new();
    for event in Parser::new(markdown) {
        match event {
            Event::Text(part) | Event::Code(part) | Event::Html(part) | Event::InlineHtml(part) => text += &part,
            Event::Start(Tag::Item) => text += "- ",
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Item | TagEnd::List(_)) => text.push('\n'),
            Event::End(TagEnd::Paragraph) => text += "\n\n",
            _ => {}
        }
    }
    text.trim_end().to_owned()
}
