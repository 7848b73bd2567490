//! The page's view of a linked file: every byte of it, and why each function and variable is there.

use std::collections::BTreeMap;
use std::path::PathBuf;

use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::data::{Column, Figure, Grouping, Item, Page, PathId, Place, Start, Step, TextId, Vertex, View, file_name};
use crate::analysis::{Reasons, ShippedFile, Wanted};
use crate::base::wording::grouped;
use crate::code::details::Root;
use crate::code::references::Arrival;
use crate::code::{ByteKind, Owner, Ownership};
use crate::render::title::{FALLBACK_LABEL, explain_fallback};
use crate::report::{Paths, SizeBy, SizedSymbol};

impl Page {
    /// Those of the named files that are linked. The others have no size to account for.
    pub fn add_linked_files_among(&mut self, named: &[PathBuf], paths: &Paths) {
        for file in named.iter().filter_map(|path| ShippedFile::read(path, Wanted::Reasons).ok()) {
            self.add_linked_file(&file, SizeBy::Crate, paths);
        }
    }

    /// Says of all the views so far that native code stands in for WebAssembly.
    pub fn add_fallback_notice(&mut self, reason: &str) {
        self.add_notice(&format!("{FALLBACK_LABEL}: {}", explain_fallback(reason)));
    }

    /// For all the views so far.
    pub fn add_notice(&mut self, notice: &str) {
        for view in &mut self.views {
            view.notices.push(notice.to_owned());
        }
    }

    /// Where the file has nothing to group `by`, such as crates in C, the page starts with the next best.
    pub fn add_linked_file(&mut self, shipped: &ShippedFile, by: SizeBy, paths: &Paths) {
        let (file, shown) = (shipped.breakdown(), paths.show(&shipped.path));
        self.warnings.extend(file.warnings.iter().map(|warning| format!("{shown}: {warning}")));
        let owners = &file.inventory.owners;
        let (symbols, reasons) = rayon::join(|| SizedSymbol::list(file, paths), || shipped.references().reasons());
        let mut notices = Vec::from_iter(shipped.note());
        let vertices = match &reasons {
            Ok(reasons) => self.add_vertices(reasons, owners, paths),
            Err(cause) => {
                notices.push(format!("irlens cannot tell what refers to what in this file: {cause}."));
                vec![None; owners.len()]
            }
        };
        let mut columns = vec![Column::adding_up("byte")];
        columns.extend(reasons.is_ok().then(Column::retained_bytes));

        let binary = self.path(&shown, None);
        let (mut items, mut advice) = (Vec::new(), BTreeMap::new());
        for symbol in &symbols {
            advice.extend(symbol.advice.map(|text| (symbol.cause, text)));
            let mut item = Item { binary: Some(binary), ..self.item_of_symbol(symbol) };
            if let Ownership::Own(owner) | Ownership::UsedBy(owner) = symbol.ownership {
                let Owner { file, line, .. } = &owners[owner];
                let line = line.map(|line| line as usize);
                item.source = file.as_deref().map(|file| Place { path: self.path(&paths.show(file), None), line });
                item.vertex = vertices[owner];
            }
            if reasons.is_ok() {
                let own_vertex = item.vertex.filter(|_| !item.is_nameless);
                item.values.push(own_vertex.map(|vertex| self.vertices[vertex].retained_bytes));
            }
            items.push(item);
        }

        let groupings = self.groupings_of(&items);
        let wanted = [grouping_of(by), Grouping::File, Grouping::Section];
        let grouping = wanted.into_iter().find(|each| groupings.contains(each)).unwrap_or(Grouping::Symbol);
        let bytes = columns[0].heading.clone();
        let mut facts = Vec::from_iter((shown != file_name(&shown)).then(|| shown.clone()));
        facts.extend(shipped.triple.clone());
        facts.push(format!("{} functions and variables", grouped(owners.len() as u64)));
        self.views.push(View {
            tab: format!("Size of {shown}"),
            title: file_name(&shown).to_owned(),
            noun: "item",
            facts,
            notices,
            figures: figures(shipped),
            columns,
            totals: vec![Some(file.bytes)],
            unlisted: 0,
            groupings,
            advice,
            start: Start { grouping, sort: bytes.clone(), metric: bytes, lists_groups: false },
            items,
        });
    }

    fn item_of_symbol(&mut self, symbol: &SizedSymbol) -> Item {
        let is_nameless = matches!(symbol.ownership, Ownership::UsedBy(_));
        let name = if is_nameless { format!("[data of {}]", symbol.name) } else { symbol.name.clone() };
        let mut groups = BTreeMap::new();
        groups.insert(Grouping::Cause, self.text(symbol.cause));
        groups.insert(Grouping::Section, self.text(symbol.section));
        if let Some(scope) = &symbol.scope {
            groups.insert(Grouping::Crate, self.text(&scope.crate_name));
            groups.insert(Grouping::Module, self.text(&scope.module));
        }
        let values = vec![Some(symbol.bytes)];
        Item { name: self.text(&name), values, kind: Some(symbol.kind), groups, is_nameless, ..Item::default() }
    }

    fn groupings_of(&self, items: &[Item]) -> Vec<Grouping> {
        let mut groupings = Vec::new();
        if self.has_groups(items, Grouping::Crate) {
            groupings.extend([Grouping::Crate, Grouping::Module]);
        }
        if items.iter().any(|item| item.source.is_some()) {
            groupings.push(Grouping::File);
        }
        groupings.extend([Grouping::Cause, Grouping::Section, Grouping::Symbol]);
        groupings
    }

    /// Adds the owners, and the nameless data that their chains pass through. Returns each owner's position.
    fn add_vertices(&mut self, reasons: &Reasons, owners: &[Owner], paths: &Paths) -> Vec<Option<usize>> {
        let first = self.vertices.len();
        let mut needed = IndexSet::new();
        let of_owners = owners.iter().map(|owner| Some(first + needed.insert_full(reasons.vertex_of(owner)?).0));
        let of_owners = Vec::from_iter(of_owners);
        let mut arrivals = Vec::new();
        while let Some(&vertex) = needed.get_index(arrivals.len()) {
            let arrival = reasons.arrival(vertex);
            if let Arrival::From { vertex: user, .. } = arrival {
                needed.insert(user);
            }
            arrivals.push(arrival);
        }
        let line_of = |arrival: &Arrival| match *arrival {
            Arrival::From { vertex, edge } => reasons.line_of(vertex, edge),
            Arrival::Root(_) | Arrival::Unreached => None,
        };
        let lines: Vec<_> = arrivals.par_iter().map(line_of).collect();

        for ((&vertex, arrival), line) in needed.iter().zip(arrivals).zip(lines) {
            let name = self.text(&reasons.name(vertex));
            let mut added = Vertex { name, root: None, from: None, retained_bytes: reasons.retained_bytes(vertex) };
            match arrival {
                Arrival::Root(root) => added.root = Some(describe_root(root)),
                Arrival::From { vertex: user, edge } => {
                    added.from = Some(Step {
                        vertex: first + needed.get_index_of(&user).expect("it was added above"),
                        link: self.text(edge.link.phrase()),
                        is_certain: edge.link.is_certain(),
                        place: line.map(|line| Place {
                            path: self.path(&paths.show(&line.file), None),
                            line: Some(line.line as usize),
                        }),
                    });
                }
                Arrival::Unreached => {}
            }
            self.vertices.push(added);
        }
        of_owners
    }

    /// Gives the functions of a report the vertices of the same functions in the views of linked files.
    ///
    /// Both list a binary's functions in its order, so namesakes pair up if there are as many on each side.
    pub(super) fn share_vertices(&self, functions: &mut [Item]) {
        let mut vertices: FxHashMap<(Option<PathId>, TextId), Vec<Option<usize>>> = FxHashMap::default();
        for item in self.views.iter().flat_map(|view| &view.items).filter(|item| item.kind == Some(ByteKind::Code)) {
            vertices.entry((item.binary, item.name)).or_default().push(item.vertex);
        }
        let mut namesakes: FxHashMap<_, Vec<&mut Item>> = FxHashMap::default();
        for function in functions {
            namesakes.entry((function.binary, function.name)).or_default().push(function);
        }
        for (key, namesakes) in namesakes {
            if let Some(vertices) = vertices.get(&key).filter(|vertices| vertices.len() == namesakes.len()) {
                for (function, &vertex) in namesakes.into_iter().zip(vertices) {
                    function.vertex = vertex;
                }
            }
        }
    }
}

fn grouping_of(by: SizeBy) -> Grouping {
    match by {
        SizeBy::Section => Grouping::Section,
        SizeBy::Crate => Grouping::Crate,
        SizeBy::File => Grouping::File,
        SizeBy::Module => Grouping::Module,
        SizeBy::Symbol => Grouping::Symbol,
        SizeBy::Cause => Grouping::Cause,
    }
}

/// Of the file that ships, which may be smaller than the one whose items are shown.
fn figures(ShippedFile { file, .. }: &ShippedFile) -> Vec<Figure> {
    let mut figures = vec![Figure { value: file.bytes, label: "bytes" }];
    figures.extend(file.gzip_bytes().map(|value| Figure { value, label: "with gzip" }));
    if let Some(memory) = file.inventory.memory {
        figures.push(Figure { value: memory.flash_bytes, label: "of flash" });
        figures.push(Figure { value: memory.ram_bytes, label: "of RAM" });
    }
    figures
}

fn describe_root(root: Root) -> &'static str {
    match root {
        Root::Table => "in the table, although no indirect call is seen to reach it",
        Root::Data => "no code is seen to use it; the loader or the hardware may",
        _ => root.phrase(),
    }
}
