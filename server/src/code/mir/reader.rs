//! Gathers the bodies of a crate's MIR into functions, and counts them.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::kind::Kind;
use super::lines::{Header, Item, Line, Lines, Span, scope_of};
use super::node::NodeReader;
use super::tally::Tally;

/// The MIR of one function, with its closures and promoted constants.
pub struct Function {
    pub tally: Tally,
    /// Of the whole crate.
    pub(super) text: Arc<String>,
    /// Its own comes first.
    pub(super) bodies: Vec<Range<usize>>,
}

/// A function, with what the text says of where it was written. The text has no place for the definition itself.
pub struct PrintedFunction<'t> {
    /// Such as `shapes::<impl at src/shapes.rs:2:1: 2:10>::area`.
    pub path: &'t str,
    /// Such as `(_1: &Circle) -> f64`.
    pub signature: &'t str,
    /// The type of its `self`.
    pub receiver: Option<&'t str>,
    /// Of the `impl` that it stands in.
    pub impl_span: Option<Span<'t>>,
    /// Of its first parameter and its return type. A macro may have taken either from its caller.
    pub header_spans: Vec<Span<'t>>,
    /// Just after its closing brace, if it ever returns.
    pub end_span: Option<Span<'t>>,
    /// Of the first of its own nodes.
    pub first_span: Option<Span<'t>>,
    pub code: Function,
}

/// In the order of the text. Constants, statics and the constructors of tuple structs and variants are no functions.
pub fn read(text: &Arc<String>) -> Vec<PrintedFunction<'_>> {
    let mut functions: Vec<PrintedFunction> = Vec::new();
    // A macro can write several functions of one path. The parts of each follow it, so they belong to the latest.
    let mut latest: FxHashMap<&str, usize> = FxHashMap::default();
    let (mut lines, mut nodes) = (Lines::new(text), NodeReader::default());
    while let Some(header) = lines.next_header() {
        if header.item == Item::Other {
            while lines.next_in_body().is_some() {}
            continue;
        }
        let mut body = PrintedFunction::new(&header, text);
        let is_constructor = body.read_body(&header, &mut lines, &mut nodes);
        let owner = owner_of(header.path);
        if owner == header.path && !is_constructor {
            latest.insert(header.path, functions.len());
            functions.push(body);
        } else if let Some(&position) = latest.get(owner).filter(|_| !is_constructor) {
            functions[position].code.add(body.code);
        }
    }
    functions
}

impl Function {
    /// Takes in more of its bodies, from the same text.
    pub fn add(&mut self, more: Function) {
        self.tally.add(&more.tally);
        self.bodies.extend(more.bodies);
    }
}

impl<'t> PrintedFunction<'t> {
    /// The last part of its path, without the `r#` of a raw identifier.
    pub fn name(&self) -> &'t str {
        let last = self.path.rsplit("::").next().unwrap_or(self.path);
        last.strip_prefix("r#").unwrap_or(last)
    }

    /// Those inside it, the header's first.
    pub fn spans(&self) -> impl Iterator<Item = Span<'t>> {
        self.header_spans.iter().copied().chain(self.end_span).chain(self.first_span)
    }

    fn new(header: &Header<'t>, text: &Arc<String>) -> Self {
        Self {
            path: header.path,
            signature: header.signature,
            receiver: None,
            impl_span: Span::of_impl(header.path),
            header_spans: Vec::new(),
            end_span: None,
            first_span: None,
            code: Function { tally: Tally::default(), text: Arc::clone(text), bodies: Vec::new() },
        }
    }

    /// True if it is the constructor of a tuple struct or variant, which is printed like a function.
    fn read_body(&mut self, header: &Header<'t>, lines: &mut Lines<'t>, nodes: &mut NodeReader<'t>) -> bool {
        let parameters = header.parameters();
        nodes.start_body();
        for &(number, type_name) in &parameters {
            nodes.declare(number, type_name);
            self.code.tally.add_local();
        }
        let (mut has_variables, mut makes_its_namesake) = (false, false);
        while let Some(line) = lines.next_in_body() {
            match line {
                Line::Variable { name, comment, .. } if !std::mem::replace(&mut has_variables, true) => {
                    self.receiver = parameters.first().filter(|_| name == "self").map(|&(_, type_name)| type_name);
                    let is_parameter = comment.starts_with("in scope 0 ");
                    self.header_spans.extend(Span::of_comment(comment).filter(|_| is_parameter));
                }
                Line::Local { number, type_name, comment } => {
                    if number == 0 {
                        self.header_spans.extend(Span::of_comment(comment));
                    }
                    nodes.declare(number, type_name);
                    self.code.tally.add_local();
                }
                Line::Block { is_cleanup, .. } => self.code.tally.add_block(is_cleanup),
                Line::Node { code, comment, is_terminator } => {
                    let node = nodes.read(code, is_terminator);
                    if self.code.tally.counts.insts == 0 && node.parts.contains(&Kind::Adt) {
                        makes_its_namesake = is_made_by(self.name(), code);
                    }
                    self.code.tally.add_node(&node);
                    self.take_spans(node.kind, comment);
                }
                Line::Variable { .. } | Line::ScopeStart { .. } | Line::ScopeEnd => {}
            }
        }
        self.code.bodies.push(header.start..lines.position());
        // A function of that name can do the same, but its parts have places of their own.
        makes_its_namesake && !has_variables && self.first_span == self.end_span
    }

    fn take_spans(&mut self, kind: Kind, comment: &'t str) {
        let is_wanted = self.first_span.is_none() || kind == Kind::Return;
        if !is_wanted || scope_of(comment) != Some(0) {
            return;
        }
        let span = Span::of_comment(comment);
        self.first_span = self.first_span.or(span);
        if kind == Kind::Return {
            self.end_span = span.or(self.end_span);
        }
    }
}

/// Whether an assignment such as `_0 = Option::<T>::Some(move _1)` makes a struct or variant of this name.
fn is_made_by(name: &str, code: &str) -> bool {
    code.split([' ', ':', '(', '#']).any(|word| word == name)
}

/// The path without the parts that have no name, such as `{closure#0}` and `promoted[0]`.
fn owner_of(mut path: &str) -> &str {
    while let Some((outer, last)) = path.rsplit_once("::")
        && (last.starts_with('{') || last.starts_with("promoted["))
    {
        path = outer;
    }
    path
}
