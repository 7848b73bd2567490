//! Finds the modules of a file: one module, a bare list of fields, a script, or a component.

use std::borrow::Cow;
use std::ops::Range;

use super::field::{
    Balance, Boundary, Enclosure, Field, FieldKind, is_command, is_misspelt_function, opened_by, read_field, read_gap,
};
use super::tokens::{Kind, Token, Tokens};
use crate::base::text::{Change, Text};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// In the order of the file. Those inside a script's assertions are left out.
    pub modules: Vec<ModuleOutline>,
    /// Whether something is unbalanced that only a reading of the whole text can settle.
    lenient: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModuleOutline {
    /// The offset of its `module` keyword, or else of its first field.
    pub keyword: usize,
    /// Its fields with the space around them, or the whole of an embedded module.
    pub range: Range<usize>,
    pub content: Content,
    pub enclosure: Enclosure,
    pub closed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Fields(Vec<Field>),
    /// `binary` or `quote` strings.
    Embedded,
}

/// A function that was read again.
pub struct Reread<'t> {
    pub module: usize,
    /// Its position among that module's fields.
    pub field: usize,
    /// No stray text follows it, or did, so all fields keep their positions.
    pub is_alone: bool,
    /// The lines that hold it, and some on either side.
    pub excerpt: Cow<'t, str>,
    pub excerpt_start: usize,
}

impl Outline {
    pub fn new(text: &str) -> Self {
        let (modules, balanced) = Reader::read(text, false);
        Self { modules: if balanced { modules } else { Reader::read(text, true).0 }, lenient: !balanced }
    }

    /// Brings the outline up to date by reading one function again, if that is sure to be enough.
    pub fn update_within_function<'t>(&mut self, text: &'t Text, change: Change) -> Option<Reread<'t>> {
        let module_index = self.modules.iter().rposition(|module| module.range.start <= change.start)?;
        let module = &mut self.modules[module_index];
        let Content::Fields(fields) = &mut module.content else { return None };
        let before = &fields[..fields.partition_point(|field| field.range.start < change.start)];
        let index = before.iter().rposition(|field| field.kind != FieldKind::Stray)?;
        let next = (index + 1..fields.len()).find(|&next| fields[next].kind != FieldKind::Stray);
        let old_limit = next.map_or(module.range.end, |next| fields[next].range.start);
        if self.lenient || change.old_end > old_limit {
            return None;
        }
        let (start, limit) = (fields[index].range.start, change.shift(old_limit));
        let following = &fields[next.unwrap_or(fields.len())..];
        let range = excerpt_around(text, start..limit, following.iter().map(|field| change.shift_range(&field.range)));
        let (excerpt, origin) = (text.slice(range.clone()), range.start);
        // Whatever precedes the function was read with a look at its first word, and what follows with a
        // look at the start of its own line.
        if !excerpt[start - origin..change.start - origin].starts_with("(func ")
            || next.is_some() && !excerpt[change.new_end - origin..limit - origin].contains(['\n', '\r'])
        {
            return None;
        }

        let mut tokens = Tokens::new(&excerpt, start - origin);
        let mut reread = vec![read_field(&mut tokens, FieldKind::Func)];
        let boundary = read_gap(&mut tokens, module.enclosure, &mut reread);
        let expected = match next {
            Some(next) => Boundary::Field(fields[next].kind),
            None if module.enclosure == Enclosure::None => Boundary::Outside,
            None => Boundary::ModuleParenthesis,
        };
        let stop = origin + tokens.peek().map_or(excerpt.len(), |token| token.start);
        if boundary != expected || tokens.runaways > 0 || stop != limit {
            return None;
        }

        let shift = |fields: &mut [Field], by: Change| {
            fields.iter_mut().for_each(|field| field.range = by.shift_range(&field.range));
        };
        let next = next.unwrap_or(fields.len());
        let is_alone = reread.len() == 1 && next == index + 1;
        shift(&mut reread, Change::prefix(origin));
        shift(&mut fields[next..], change);
        fields.splice(index..next, reread);
        module.range.end = change.shift(module.range.end);
        for later in &mut self.modules[module_index + 1..] {
            later.keyword = change.shift(later.keyword);
            later.range = change.shift_range(&later.range);
            if let Content::Fields(fields) = &mut later.content {
                shift(fields, change);
            }
        }
        Some(Reread { module: module_index, field: index, is_alone, excerpt, excerpt_start: origin })
    }
}

/// All that reading a function may look at: back to the line end before it, and ahead over the next field and
/// past the line on which that starts.
fn excerpt_around(
    text: &Text,
    function: Range<usize>,
    mut following: impl Iterator<Item = Range<usize>>,
) -> Range<usize> {
    let line_at = |offset| text.line_range(text.line_of(offset));
    let line_end = line_at(function.end).end;
    let beyond = following.find(|field| field.start > line_end);
    line_at(function.start).start.saturating_sub(1)..beyond.map_or(text.end(), |field| line_at(field.end).end)
}

struct Reader<'a> {
    text: &'a str,
    tokens: Tokens<'a>,
    modules: Vec<ModuleOutline>,
    open_components: usize,
    balanced: bool,
}

impl<'a> Reader<'a> {
    fn read(text: &'a str, lenient: bool) -> (Vec<ModuleOutline>, bool) {
        let mut reader =
            Self { text, tokens: Tokens::new(text, 0), modules: Vec::new(), open_components: 0, balanced: true };
        reader.tokens.lenient = lenient;
        while let Some(token) = reader.tokens.next() {
            match token.kind {
                Kind::Open => reader.group(token),
                Kind::Close if reader.open_components > 0 => reader.open_components -= 1,
                Kind::Close => reader.balanced = false,
                _ => {}
            }
        }
        let balanced = reader.balanced && reader.open_components == 0 && reader.tokens.runaways == 0;
        (reader.modules, balanced)
    }

    fn group(&mut self, open: Token<'a>) {
        let in_component = self.open_components > 0;
        let starts_field = matches!(opened_by(self.tokens), Some(Boundary::Field(_)));
        if !in_component && (starts_field || is_misspelt_function(&open, self.tokens)) {
            self.tokens.seek(open.start);
            return self.fields(open.start, Enclosure::None);
        }
        let is_core = in_component && self.tokens.eat_keyword("core");
        let keyword = self.tokens.eat(Kind::Keyword).unwrap_or(open);
        let is_component = keyword.text == "component";
        // At the top level, anything that is no command is taken for a module whose keyword is being retyped.
        let is_module = if in_component { is_core && keyword.text == "module" } else { !is_command(keyword.text) };
        if !(is_module || is_component) || self.tokens.eat_keyword("instance") {
            return self.skip_group(open);
        }

        self.tokens.eat_keyword("definition");
        self.tokens.eat(Kind::Id);
        if in_component && self.is_only_imported() {
            self.skip_group(open);
        } else if self.tokens.eat_keyword("binary") || self.tokens.eat_keyword("quote") {
            self.skip_group(open);
            self.modules.push(ModuleOutline {
                keyword: keyword.start,
                range: open.start..self.tokens.offset(),
                content: Content::Embedded,
                enclosure: Enclosure::TopLevel,
                closed: true,
            });
        } else if is_component {
            self.open_components += 1;
        } else if in_component {
            self.fields(keyword.start, Enclosure::Component { indent: self.tokens.indent(open.start) });
        } else {
            self.fields(keyword.start, Enclosure::TopLevel);
        }
    }

    /// Passes over inline exports, and tells whether an inline import follows them in place of a definition.
    fn is_only_imported(&mut self) -> bool {
        while let Some((keyword @ ("export" | "import"), mut inside)) = self.tokens.peek_group() {
            if inside.eat(Kind::String).is_none() || inside.eat(Kind::Close).is_none() {
                break;
            }
            if keyword == "import" {
                return true;
            }
            self.tokens = inside;
        }
        false
    }

    fn fields(&mut self, keyword: usize, enclosure: Enclosure) {
        let start = self.tokens.offset();
        let mut fields = Vec::new();
        let mut boundary = read_gap(&mut self.tokens, enclosure, &mut fields);
        while let Boundary::Field(kind) = boundary {
            fields.push(read_field(&mut self.tokens, kind));
            boundary = read_gap(&mut self.tokens, enclosure, &mut fields);
        }
        let range = start..self.tokens.peek().map_or(self.text.len(), |token| token.start);
        let closed =
            boundary == Boundary::ModuleParenthesis && self.tokens.next().is_some() || enclosure == Enclosure::None;
        // A declaration that is left open may have taken the functions after it.
        let swallows = |field: &Field| field.kind != FieldKind::Func && field.balance != Balance::Closed;
        self.balanced &= closed && !fields.iter().any(swallows);
        self.modules.push(ModuleOutline { keyword, range, content: Content::Fields(fields), enclosure, closed });
    }

    /// If the group is left open, goes on at the first line that is indented no deeper.
    fn skip_group(&mut self, open: Token<'a>) {
        if !self.tokens.lenient {
            self.balanced &= self.tokens.leave_group();
            return;
        }
        let column = self.tokens.indent(open.start) + 1;
        let mut depth = 1;
        while let Some(token) = self.tokens.peek().filter(|_| depth > 0) {
            match token.kind {
                Kind::Open if self.tokens.is_left_of(&token, column) => return,
                Kind::Open => depth += 1,
                Kind::Close => depth -= 1,
                _ => {}
            }
            self.tokens.next();
        }
    }
}
