//! What `irlens check` prints: text, JSON, and SARIF 2.1.0 for code scanning.

use std::io::{self, Write};
use std::path::Path;

use console::style;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use crate::base::escape::printable;
use crate::base::wording::quantity;
use crate::compare::{Breach, BreachKind};
use crate::model::JSON_VERSION;

/// Its JSON form is public: see `docs/budgets.md`.
#[derive(Serialize)]
pub struct Check {
    version: u32,
    /// How many were checked.
    budgets: u64,
    breaches: Vec<PlacedBreach>,
    /// Why a budget cannot be said to hold.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
struct PlacedBreach {
    #[serde(flatten)]
    breach: Breach,
    budget: Place,
}

#[derive(Clone, Serialize)]
struct Place {
    path: String,
    line: u32,
}

const RULES: [(BreachKind, &str, &str); 6] = [
    (BreachKind::Function, "budget", "A function is over its budget"),
    (BreachKind::Total, "total-budget", "Functions together are over their budget"),
    (BreachKind::Growth, "growth-budget", "A function has grown by more than its budget"),
    (BreachKind::TotalGrowth, "total-growth-budget", "Functions together have grown by more than their budget"),
    (BreachKind::File, "file-budget", "A linked file is over its budget"),
    (BreachKind::FileGrowth, "file-growth-budget", "A linked file has grown by more than its budget"),
];

impl Check {
    pub fn new() -> Self {
        Self { version: JSON_VERSION, budgets: 0, breaches: Vec::new(), errors: Vec::new(), warnings: Vec::new() }
    }

    /// The breaches of the budget that stands at a line of a file.
    pub fn add_budget(&mut self, path: &str, line: u32, breaches: impl Iterator<Item = Breach>) {
        let budget = Place { path: path.to_owned(), line };
        self.budgets += 1;
        self.breaches.extend(breaches.map(|breach| PlacedBreach { breach, budget: budget.clone() }));
    }

    pub fn has_budgets(&self) -> bool {
        self.budgets > 0
    }

    pub fn has_breaches(&self) -> bool {
        !self.breaches.is_empty()
    }
}

pub fn write_check_text(mut out: impl Write, check: &Check) -> io::Result<()> {
    for PlacedBreach { breach, budget } in &check.breaches {
        let budget = format!("{}:{}", printable(&budget.path), budget.line);
        let message = printable(&breach.message);
        match &breach.path {
            Some(path) => {
                let line = breach.line.map(|line| format!(":{line}")).unwrap_or_default();
                writeln!(out, "{}{line}: {message} {}", printable(path), style(format!("({budget})")).dim())?;
            }
            None => writeln!(out, "{budget}: {message}")?,
        }
    }
    let budgets = quantity(check.budgets, "budget");
    match check.breaches.len() as u64 {
        0 if check.errors.is_empty() => writeln!(out, "{}", style(format!("{budgets} checked, none broken")).green()),
        0 => Ok(()),
        breaches => {
            writeln!(out, "{}", style(format!("{budgets} checked, {} broken", quantity(breaches, "limit"))).red())
        }
    }
}

pub fn sarif(check: &Check) -> Value {
    let rules = RULES.map(|(_, id, text)| json!({ "id": id, "shortDescription": { "text": text } }));
    let result = |PlacedBreach { breach, budget }: &PlacedBreach| {
        let rule = RULES.iter().position(|&(kind, ..)| kind == breach.kind).expect("each kind has a rule");
        let of_budget = location(&budget.path, Some(budget.line as usize));
        // A linked file is not in the repository, so code scanning would have nowhere to show it.
        let (source, text) = match (&breach.path, breach.kind) {
            (Some(path), BreachKind::File | BreachKind::FileGrowth) => (None, format!("{path}: {}", breach.message)),
            (path, _) => (path.as_ref(), breach.message.clone()),
        };
        let mut own = source.map_or_else(|| of_budget.clone(), |path| location(path, breach.line));
        if let Some(name) = &breach.name {
            own["logicalLocations"] = json!([{ "fullyQualifiedName": name, "kind": "function" }]);
        }
        json!({
            "ruleId": RULES[rule].1,
            "ruleIndex": rule,
            "level": "error",
            "message": message(&text),
            "locations": [own],
            "relatedLocations": [of_budget],
            "properties": { "code": breach.code, "count": breach.count, "value": breach.value, "limit": breach.limit },
        })
    };
    let said = [("error", &check.errors), ("warning", &check.warnings)];
    let notifications = said
        .iter()
        .flat_map(|(level, texts)| texts.iter().map(move |text| json!({ "level": level, "message": message(text) })));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "irlens", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "invocations": [{
                "executionSuccessful": check.errors.is_empty(),
                "toolExecutionNotifications": Vec::from_iter(notifications),
            }],
            "results": Vec::from_iter(check.breaches.iter().map(result)),
        }],
    })
}

/// In SARIF's plain text, brackets make links and braces make placeholders.
fn message(text: &str) -> Value {
    // A linker's error has several lines.
    let text = Vec::from_iter(text.split('\n').map(printable)).join("\n");
    let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}

fn location(path: &str, line: Option<usize>) -> Value {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    let uri = match Path::new(path).is_absolute() {
        true => format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), RESERVED)),
        false => utf8_percent_encode(path, RESERVED).to_string(),
    };
    let mut physical = json!({ "artifactLocation": { "uri": uri } });
    if let Some(line) = line {
        physical["region"] = json!({ "startLine": line });
    }
    json!({ "physicalLocation": physical })
}
