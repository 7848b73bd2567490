//! What the tokens of a Rust text say about cutting it down: the names that code mentions, the functions that must
//! keep their bodies, and the tables and comments that only cost the compiler time.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::tokens::{Kind, Token, group_ends, scan_part};
use super::{Language, Outline, SourceFunction};

/// A word in code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mention<'a> {
    pub name: &'a str,
    /// `Vec` for the `new` of `Vec::new`.
    pub qualifier: Option<&'a str>,
}

/// A [`Mention`] that is kept apart from its text.
#[derive(PartialEq, Eq, Hash)]
pub struct Word {
    name: String,
    qualifier: Option<String>,
}

/// What a text has outside its functions.
#[derive(Default)]
pub struct Bulk {
    pub tables: Vec<Table>,
    /// Each run of line comments, without its first line. A macro may insist that an item has documentation.
    pub comments: Vec<Range<usize>>,
    /// Those outside the tables too.
    pub words: FxHashSet<Word>,
}

/// A constant or a static that is a long slice: `const NAME: &[T] = &[...]`.
pub struct Table {
    pub name: String,
    /// All between the brackets.
    pub elements: Range<usize>,
    /// Those in the elements, which may name other tables.
    pub words: FxHashSet<Word>,
}

/// What stands before a function's body.
#[derive(Default, Debug, PartialEq, Eq)]
pub struct Head {
    /// Other code can depend on what the body says, as with `const fn` and `-> impl Trait`.
    pub needs_body: bool,
    /// Of any kind, since rustc refuses a second one.
    pub has_inline_attribute: bool,
}

/// A shorter table costs the compiler next to nothing.
const MIN_TABLE_TOKENS: usize = 32;

/// The words in a range that starts and ends between tokens.
pub fn mentions(text: &str, range: Range<usize>) -> Vec<Mention<'_>> {
    let tokens = tokens_of(&text[range]);
    (0..tokens.len()).filter_map(|index| mention_at(&tokens, index)).collect()
}

fn mention_at<'a>(tokens: &[Token<'a>], index: usize) -> Option<Mention<'a>> {
    let qualifier = match &tokens[..index] {
        [.., word, colons] if word.kind == Kind::Word && colons.text == "::" => Some(word.text),
        _ => None,
    };
    (tokens[index].kind == Kind::Word).then_some(Mention { name: tokens[index].text, qualifier })
}

impl Word {
    fn at(tokens: &[Token], index: usize) -> Option<Self> {
        let Mention { name, qualifier } = mention_at(tokens, index)?;
        Some(Self { name: name.to_owned(), qualifier: qualifier.map(str::to_owned) })
    }

    pub fn as_mention(&self) -> Mention<'_> {
        Mention { name: &self.name, qualifier: self.qualifier.as_deref() }
    }
}

impl<'a> Mention<'a> {
    /// The qualifier, if it is the name of a type or a trait. One letter is a type parameter, and a module's name
    /// starts in lower case.
    pub fn named_type(self) -> Option<&'a str> {
        self.qualifier.filter(|word| word.len() > 1 && word.starts_with(char::is_uppercase) && *word != "Self")
    }
}

impl Head {
    pub fn of(text: &str, function: &SourceFunction) -> Self {
        let before_name = tokens_of(&text[function.range.start..function.name_range.start]);
        let has = |word| before_name.iter().any(|token| token.text == word);
        let after_name = tokens_of(&text[function.name_range.end..function.body_start]);
        let mut result = after_name.windows(2).skip_while(|pair| [pair[0].text, pair[1].text] != ["-", ">"]);
        Self {
            needs_body: has("const") || has("naked") || result.any(|pair| pair[1].text == "impl"),
            has_inline_attribute: has("inline"),
        }
    }
}

impl Bulk {
    pub fn of(text: &str, outline: &Outline) -> Self {
        let mut bulk = Self::default();
        let mut start = 0;
        for function in &outline.functions {
            // A function within another has been passed already.
            if function.range.start >= start {
                bulk.add_part(text, start..function.range.start);
                start = function.range.end;
            }
        }
        bulk.add_part(text, start..text.len());
        bulk
    }

    fn add_part(&mut self, text: &str, part: Range<usize>) {
        let tokens = tokens_of(&text[part.clone()]);
        let ends = group_ends(&tokens);
        let (mut index, mut gap_start) = (0, part.start);
        while let Some(token) = tokens.get(index) {
            self.add_comments(text, gap_start..part.start + token.start);
            if let Some(opening) = table_at(&tokens, &ends, index) {
                let closing = ends[opening] - 1;
                self.tables.push(Table {
                    name: token.text.to_owned(),
                    elements: part.start + tokens[opening].end()..part.start + tokens[closing].start,
                    words: (opening..closing).filter_map(|index| Word::at(&tokens, index)).collect(),
                });
                index = closing;
            } else {
                self.words.extend(Word::at(&tokens, index));
            }
            gap_start = part.start + tokens[index].end();
            index += 1;
        }
        self.add_comments(text, gap_start..part.end);
    }

    /// `gap` lies between two tokens.
    fn add_comments(&mut self, text: &str, gap: Range<usize>) {
        let between = &text[gap.clone()];
        if let Some(first) = between.find("//")
            && let Some(length) = between[first..].find('\n')
            && between.lines().map(str::trim_start).all(|line| line.is_empty() || line.starts_with("//"))
        {
            self.comments.push(gap.start + first + length..gap.end);
        }
    }
}

/// The bracket that opens the elements, if the token at `name` names a table.
fn table_at(tokens: &[Token], ends: &[usize], name: usize) -> Option<usize> {
    let text_at = |index: usize| tokens.get(index).map_or("", |token| token.text);
    let stands_at = |start: usize, texts: &[&str]| texts.iter().zip(start..).all(|(text, at)| text_at(at) == *text);
    if !["const", "static"].contains(&text_at(name.checked_sub(1)?)) || !stands_at(name + 1, &[":", "&"]) {
        return None;
    }
    // The type may have a lifetime, which is two tokens.
    let of_type = [name + 3, name + 5].into_iter().find(|&index| text_at(index) == "[")?;
    let after_type = ends[of_type];
    let is_array = tokens[of_type..after_type].iter().any(|token| token.text == ";");
    if is_array || !stands_at(after_type, &["=", "&", "["]) {
        return None;
    }
    let opening = after_type + 2;
    (ends[opening] - opening >= MIN_TABLE_TOKENS && text_at(ends[opening]) == ";").then_some(opening)
}

fn tokens_of(text: &str) -> Vec<Token<'_>> {
    scan_part(text, 0..text.len(), Language::Rust)
}
