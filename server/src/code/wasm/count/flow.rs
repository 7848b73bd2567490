//! The data flow that addresses can take, and the backward flood over it.
//!
//! Only what can pass an address on gets a node: carriers, joins of label values, and reads of a
//! local that the current span has not set. A *span* is a run of code with one way in and one way
//! out. Finding the definitions that reach a read is a liveness problem over spans, solved here
//! on demand and for 64 locals at a time, so that blocks times locals costs bits and not map entries.

use std::collections::BinaryHeap;

use super::TooLarge;

/// At two bits each, 512 MiB.
pub const MAX_BLOCKS_BY_LOCALS: u64 = 1 << 31;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Value(u32);

impl Value {
    /// Anything that stops the flood: a constant, a load, a parameter, ...
    pub const OPAQUE: Self = Self(0);
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(u32);

/// A linked list of the spans that lead somewhere. It can grow before that place has a span.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Edges(Option<u32>);

impl Edges {
    pub fn is_empty(self) -> bool {
        self.0.is_none()
    }
}

#[derive(Clone, Copy)]
enum Node {
    /// Also what the flood leaves behind, so that it takes each node once.
    Opaque,
    Carrier(Value, Value),
    Join(Value, Value),
    /// A local as it is on entry to a span.
    Read(Span, u32),
}

struct SpanData {
    incoming: Edges,
    /// Its definitions run from here to the next span's first.
    first_definition: u32,
}

#[derive(Clone, Copy)]
struct Local {
    span: Span,
    value: Value,
    /// Where `span` defines it, if it does.
    definition: Option<u32>,
}

#[derive(Default)]
pub struct Flow {
    nodes: Vec<Node>,
    spans: Vec<SpanData>,
    edges: Vec<(Span, Edges)>,
    /// For each span, the last value that it gives to each local that it sets.
    definitions: Vec<(u32, Value)>,
    locals: Vec<Local>,
    addresses: Vec<Value>,
}

/// The carriers that the flood reached.
pub struct AddressOps<'a> {
    pub count: u64,
    nodes: &'a [Node],
}

impl AddressOps<'_> {
    pub fn contains(&self, carrier: Value) -> bool {
        matches!(self.nodes[carrier.0 as usize], Node::Opaque)
    }
}

impl Flow {
    pub fn with_room_for(body_size: usize) -> Self {
        Self {
            nodes: Vec::with_capacity(body_size / 4 + 1),
            spans: Vec::with_capacity(body_size / 16 + 1),
            edges: Vec::with_capacity(body_size / 12),
            definitions: Vec::with_capacity(body_size / 12),
            addresses: Vec::with_capacity(body_size / 12),
            ..Self::default()
        }
    }

    /// Forgets the last body, and starts in the entry span of the next.
    pub fn begin(&mut self, locals: usize) {
        self.nodes.clear();
        self.spans.clear();
        self.edges.clear();
        self.definitions.clear();
        self.addresses.clear();
        self.locals.clear();
        self.locals.resize(locals, Local { span: Span(0), value: Value::OPAQUE, definition: None });
        self.nodes.push(Node::Opaque);
        self.start_span(Edges::default());
    }

    #[inline]
    pub fn span(&self) -> Span {
        Span(self.spans.len() as u32 - 1)
    }

    pub fn start_span(&mut self, incoming: Edges) -> Span {
        self.spans.push(SpanData { incoming, first_definition: self.definitions.len() as u32 });
        self.span()
    }

    /// Ends the current span and starts one that only it leads to.
    pub fn split(&mut self) -> Span {
        let incoming = self.with_edge(Edges::default(), self.span());
        self.start_span(incoming)
    }

    pub fn with_edge(&mut self, edges: Edges, from: Span) -> Edges {
        // The many arms of a `br_table` that share a label make one edge.
        if edges.0.is_some_and(|last| self.edges[last as usize].0 == from) {
            return edges;
        }
        self.edges.push((from, edges));
        Edges(Some(self.edges.len() as u32 - 1))
    }

    /// An edge to a span that has already begun, such as a loop's header.
    pub fn add_edge(&mut self, from: Span, to: Span) {
        self.spans[to.0 as usize].incoming = self.with_edge(self.spans[to.0 as usize].incoming, from);
    }

    #[inline]
    pub fn get_local(&mut self, index: u32) -> Value {
        let span = self.span();
        if self.locals[index as usize].span != span {
            let value = self.push(Node::Read(span, index));
            self.locals[index as usize] = Local { span, value, definition: None };
        }
        self.locals[index as usize].value
    }

    #[inline]
    pub fn set_local(&mut self, index: u32, value: Value) {
        let span = self.span();
        let local = &mut self.locals[index as usize];
        let definition = match local.definition {
            Some(earlier) if local.span == span => {
                self.definitions[earlier as usize].1 = value;
                earlier
            }
            _ => {
                self.definitions.push((index, value));
                self.definitions.len() as u32 - 1
            }
        };
        *local = Local { span, value, definition: Some(definition) };
    }

    #[inline]
    pub fn carrier(&mut self, left: Value, right: Value) -> Value {
        self.push(Node::Carrier(left, right))
    }

    /// A label's value, which has no inputs yet.
    pub fn join(&mut self) -> Value {
        self.push(Node::Opaque)
    }

    pub fn add_to_join(&mut self, join: Value, input: Value) {
        if input != Value::OPAQUE {
            let earlier = self.push(self.nodes[join.0 as usize]);
            self.nodes[join.0 as usize] = Node::Join(input, earlier);
        }
    }

    #[inline]
    pub fn use_as_address(&mut self, value: Value) {
        self.addresses.push(value);
    }

    /// Floods backward from the addresses.
    pub fn flood(&mut self) -> Result<AddressOps<'_>, TooLarge> {
        let groups = self.locals.len().div_ceil(64);
        if (groups * self.spans.len()) as u64 * 64 > MAX_BLOCKS_BY_LOCALS {
            return Err(TooLarge);
        }
        let mut demand = Demand::new(self.spans.len(), groups);
        let mut values = std::mem::take(&mut self.addresses);
        let mut carriers = 0;
        loop {
            while let Some(value) = values.pop() {
                match std::mem::replace(&mut self.nodes[value.0 as usize], Node::Opaque) {
                    Node::Opaque => {}
                    Node::Carrier(left, right) => {
                        carriers += 1;
                        values.extend([left, right]);
                    }
                    Node::Join(input, earlier) => values.extend([input, earlier]),
                    Node::Read(span, local) => {
                        self.demand_on_entry(span, local as usize / 64, 1 << (local % 64), &mut demand)
                    }
                }
            }
            let Some((span, group, mut locals)) = demand.next() else {
                self.addresses = values;
                return Ok(AddressOps { count: carriers, nodes: &self.nodes });
            };
            for &(local, value) in self.definitions_of(span) {
                let bit = 1 << (local % 64);
                if local as usize / 64 == group && locals & bit != 0 {
                    locals &= !bit;
                    values.push(value);
                }
            }
            if locals != 0 {
                self.demand_on_entry(span, group, locals, &mut demand);
            }
        }
    }

    #[inline(always)]
    fn demand_on_entry(&self, span: Span, group: usize, locals: u64, demand: &mut Demand) {
        let mut edges = self.spans[span.0 as usize].incoming;
        while let Some(edge) = edges.0 {
            let from;
            (from, edges) = self.edges[edge as usize];
            demand.add(from, group, locals);
        }
    }

    fn definitions_of(&self, span: Span) -> &[(u32, Value)] {
        let start = self.spans[span.0 as usize].first_definition as usize;
        let next = self.spans.get(span.0 as usize + 1);
        &self.definitions[start..next.map_or(self.definitions.len(), |next| next.first_definition as usize)]
    }

    #[inline]
    fn push(&mut self, node: Node) -> Value {
        self.nodes.push(node);
        Value(self.nodes.len() as u32 - 1)
    }
}

/// The locals whose values at the end of each span flow into an address.
struct Demand {
    groups: usize,
    /// For each span and group of 64 locals: all that were asked for, and those not yet followed.
    cells: Vec<[u64; 2]>,
    /// Later spans go first, so that demands merge before they travel. The cells below this have yet to be passed.
    sweep: usize,
    /// Those that a loop has made pending again behind the sweep.
    behind: BinaryHeap<u32>,
}

impl Demand {
    fn new(spans: usize, groups: usize) -> Self {
        Self { groups, cells: vec![[0; 2]; spans * groups], sweep: spans * groups, behind: BinaryHeap::new() }
    }

    #[inline]
    fn add(&mut self, span: Span, group: usize, locals: u64) {
        let cell = span.0 as usize * self.groups + group;
        let [seen, pending] = &mut self.cells[cell];
        let new = locals & !*seen;
        if new != 0 {
            if cell >= self.sweep && *pending == 0 {
                self.behind.push(cell as u32);
            }
            *seen |= new;
            *pending |= new;
        }
    }

    fn next(&mut self) -> Option<(Span, usize, u64)> {
        let cell = if let Some(cell) = self.behind.pop() {
            cell as usize
        } else {
            self.sweep = self.cells[..self.sweep].iter().rposition(|&[_, pending]| pending != 0)?;
            self.sweep
        };
        let pending = std::mem::take(&mut self.cells[cell][1]);
        // Nearly every function has one group, and a division is slow.
        let (span, group) = if self.groups == 1 { (cell, 0) } else { (cell / self.groups, cell % self.groups) };
        Some((Span(span as u32), group, pending))
    }
}
