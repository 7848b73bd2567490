//! The page's views of a report: one for each kind of code.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::data::{Finding, Grouping, Instance, Item, Page, Place, Start, View, file_name};
use super::numbers::{Columns, Sums, Whole, column_of, counted_figures};
use crate::base::wording::{grouped, grouped_quantity};
use crate::code::{CodeKind, Counts, Metric};
use crate::model::StateKind;
use crate::render::rows::{footnotes, note};
use crate::report::{Figures, File, FunctionRow, GroupBy, Report, Sort};

/// What the options of `irlens report` ask of the page.
#[derive(Default)]
pub struct PageOptions {
    pub group_by: Option<GroupBy>,
    pub sort: Option<Sort>,
    pub selection: Option<Selection>,
}

/// Says that a report holds only a part of what was measured.
pub struct Selection {
    /// Such as `--top 10`.
    pub options: String,
    pub whole: Whole,
}

struct Listed<'a> {
    file: &'a File,
    function: &'a FunctionRow,
    /// The sum of the bodies that the totals count under it.
    counted: Option<Counts>,
    twin: usize,
}

const GROUPINGS: [GroupBy; 3] = [GroupBy::Crate, GroupBy::Module, GroupBy::Generic];

impl Page {
    /// Its views come before those of linked files, which tell why its functions are there.
    pub fn add_report(&mut self, report: &Report, options: &PageOptions) {
        for file in &report.files {
            self.errors.extend(file.errors.iter().map(|error| error.text(&file.path)));
            self.warnings.extend(file.warnings.iter().map(|warning| warning.text(&file.path)));
        }
        let own = Whole::of(report);
        let whole = options.selection.as_ref().map_or(&own, |selection| &selection.whole);
        let codes: IndexSet<CodeKind> = [whole.main_code].into_iter().chain(whole.by_code.keys().copied()).collect();
        let mut by_code = list(report, options.group_by);
        for (position, &code) in codes.iter().enumerate() {
            let listed = by_code.remove(&code).unwrap_or_default();
            let mut view = self.view_of(report, &listed, code, &whole.by_code[&code], options);
            if codes.len() > 1 {
                view.tab = format!("Functions in {code}");
            }
            self.views.insert(position, view);
        }
    }

    fn view_of(
        &mut self,
        report: &Report,
        listed: &[Listed],
        code: CodeKind,
        whole: &Sums,
        options: &PageOptions,
    ) -> View {
        let sort = options.sort.unwrap_or(Sort::Count(Metric::Insts));
        let columns = &Columns::new(whole, sort);
        let mut items = self.items_of(listed, columns);
        let lists_only_groups = options.group_by.is_some() && options.selection.is_some();
        for body in report.external.iter().filter(|body| body.code == code && !lists_only_groups) {
            items.push(Item {
                name: self.text(&body.name),
                values: columns.values(&body.counts.into()),
                counted: Some(columns.values(&Figures::default())),
                state: Some("external"),
                note: "external".to_owned(),
                ..Item::default()
            });
        }
        let has_crates = self.has_groups(&items, Grouping::Crate);
        let is_of_binaries = items.iter().all(|item| item.binary.is_some());
        let usual = if has_crates && is_of_binaries { Grouping::Crate } else { Grouping::File };
        let grouping = options.group_by.map_or(usual, grouping_of);
        let mut groupings =
            vec![Grouping::Crate, Grouping::Module, Grouping::File, Grouping::Generic, Grouping::Symbol];
        groupings.retain(|&each| has_crates || each >= Grouping::File || each == grouping);

        let sort = if columns.has(sort) { sort } else { Sort::Count(sort.metric()) };
        let metric = if column_of(sort).adds_up { sort } else { Sort::Count(sort.metric()) };
        let (sort, metric) = (column_of(sort).heading, column_of(metric).heading);
        View {
            tab: "Functions".to_owned(),
            title: match &report.files[..] {
                [only] => file_name(&only.path).to_owned(),
                files => grouped_quantity(files.len() as u64, "file"),
            },
            noun: "function",
            facts: facts(report, &items, code, whole),
            notices: notices(report, listed, &items, whole, options),
            figures: Vec::new(),
            columns: columns.list(),
            totals: columns.values(&whole.figures),
            unlisted: whole.rows.saturating_sub(items.len()),
            groupings,
            advice: BTreeMap::new(),
            start: Start { grouping, sort, metric, lists_groups: options.group_by.is_some() },
            items,
        }
    }

    fn items_of(&mut self, listed: &[Listed], columns: &Columns) -> Vec<Item> {
        let groups: Vec<_> =
            listed.par_iter().map(|row| GROUPINGS.map(|by| by.group_of(row.file, row.function))).collect();
        let mut items = Vec::new();
        for (row, groups) in listed.iter().zip(groups) {
            let mut item = self.item_of(row, columns);
            for (by, group) in GROUPINGS.into_iter().zip(groups) {
                item.groups.insert(grouping_of(by), self.text(&group));
            }
            items.push(item);
        }
        self.share_vertices(&mut items);
        items
    }

    fn item_of(&mut self, &Listed { file, function, counted, twin }: &Listed, columns: &Columns) -> Item {
        let path = self.path(&file.path, file.uri.as_deref());
        let source = match (&function.origin, function.line) {
            (_, Some(line)) => Some(Place { path, line: Some(line) }),
            (Some(origin), _) => Some(Place { path: self.path(&origin.path, None), line: Some(origin.line as usize) }),
            (None, None) => None,
        };
        let mut remarks = Vec::from_iter(function.reason.as_deref().map(str::to_owned));
        remarks.extend(function.same_as.iter().map(|other| format!("shares its body with {other}")));
        remarks.extend(function.inlined_into.iter().map(|hosts| format!("inlined into {}", hosts.join(", "))));
        let mut instances = Vec::from_iter(function.instances.iter().filter(|_| function.instances.len() > 1));
        instances.sort_by_key(|instance| std::cmp::Reverse(instance.counts.insts));
        let instances = instances.into_iter().map(|instance| Instance {
            name: instance.name.to_string(),
            values: columns.values(&instance.counts.into()),
        });
        let mut findings = Vec::new();
        if let Some(found) = &function.findings {
            remarks.extend(found.stack_is_dynamic.then(|| "its frame grows further when it runs".to_owned()));
            for finding in &found.items {
                let summary = self.text(&finding.kind.phrase(finding.count.into()));
                findings.push(Finding { summary, message: self.text(&finding.message), line: finding.line });
            }
        }
        Item {
            name: self.text(&function.name),
            findings,
            values: columns.values(&function.figures()),
            counted: (counted != function.counts).then(|| columns.values(&counted_figures(function, counted))),
            state: Some(function.state.words()),
            note: note(file, function, false),
            remarks,
            source,
            binary: function.line.is_none().then_some(path),
            module: function.module,
            index: function.index.filter(|_| function.line.is_none()),
            signature: function.signature.as_deref().map(|signature| self.text(signature)),
            implementation: function.implementation.clone(),
            twin,
            instances: instances.collect(),
            ..Item::default()
        }
    }
}

fn grouping_of(by: GroupBy) -> Grouping {
    match by {
        GroupBy::File => Grouping::File,
        GroupBy::Crate => Grouping::Crate,
        GroupBy::Module => Grouping::Module,
        GroupBy::Generic => Grouping::Generic,
    }
}

/// If the report has groups, only their functions are listed.
fn list(report: &Report, group_by: Option<GroupBy>) -> BTreeMap<CodeKind, Vec<Listed<'_>>> {
    let groups: Option<FxHashSet<(CodeKind, &str)>> =
        report.groups.as_ref().map(|groups| groups.iter().map(|group| (group.code, &*group.name)).collect());
    let mut twins: FxHashMap<_, usize> = FxHashMap::default();
    let mut by_code: BTreeMap<CodeKind, Vec<Listed>> = BTreeMap::new();
    for ((file, function), counted) in report.functions().zip(report.counted_by_function()) {
        let code = report.section_of(file, function);
        let identity = (&file.path, &function.name, function.module, &function.signature, &function.implementation);
        let twin = *twins.entry(identity).and_modify(|earlier| *earlier += 1).or_default();
        if let (Some(groups), Some(by)) = (&groups, group_by)
            && !groups.contains(&(code, &by.group_of(file, function)))
        {
            continue;
        }
        by_code.entry(code).or_default().push(Listed { file, function, counted, twin });
    }
    by_code
}

fn notices(report: &Report, listed: &[Listed], items: &[Item], whole: &Sums, options: &PageOptions) -> Vec<String> {
    let mut notices = Vec::new();
    if let Some(selection) = options.selection.as_ref().filter(|_| items.len() < whole.rows) {
        notices.push(format!(
            "Because of {}, this page lists {} of {}. The totals and the shares are those of all.",
            selection.options,
            grouped(items.len() as u64),
            grouped_quantity(whole.rows as u64, "function")
        ));
    }
    notices.extend(missing_numbers(listed));
    // The table's footnotes are cut into sentences, which would take a line each.
    notices.extend(Some(footnotes(report).join(" ")).filter(|text| !text.is_empty()));
    notices
}

/// Why the totals are only a part, if they are.
fn missing_numbers(listed: &[Listed]) -> Vec<String> {
    let mut by_reason: BTreeMap<&str, u64> = BTreeMap::new();
    for Listed { file, function, .. } in listed.iter().filter(|row| !row.file.left_out) {
        let reason = match (function.state, &function.reason) {
            (StateKind::Unbuilt, Some(reason)) => reason,
            (StateKind::Failed, _) if !file.errors.is_empty() => "see the errors",
            _ => continue,
        };
        *by_reason.entry(reason).or_default() += 1;
    }
    let sentence = |(reason, count)| format!("The totals lack {}: {reason}.", grouped_quantity(count, "function"));
    by_reason.into_iter().map(sentence).collect()
}

fn facts(report: &Report, items: &[Item], code: CodeKind, whole: &Sums) -> Vec<String> {
    let is_outside = |item: &&Item| item.counted.as_ref().unwrap_or(&item.values)[0].is_none();
    let mut count = grouped_quantity(whole.bodies, "function");
    if let others @ 1.. = items.iter().filter(is_outside).count() {
        count += &format!(", and {} outside the totals", grouped(others as u64));
    }
    let mut facts = IndexSet::from([count]);
    if !code.is_wasm() {
        facts.insert(code.to_string());
    }
    for file in report.files.iter().filter(|file| file.code.unwrap_or(code) == code) {
        facts.extend(file.build.as_ref().map(|build| build.description()).filter(|words| !words.is_empty()));
    }
    Vec::from_iter(facts)
}
