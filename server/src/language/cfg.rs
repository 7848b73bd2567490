//! The `#[cfg]` attributes of a Rust text, and what each of them covers.
//!
//! This works on tokens, so that it sees into macros such as `cfg_if!`.

mod predicate;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use predicate::Predicate;

use super::Language;
use super::tokens::{self, Kind, Token};

#[derive(Default)]
pub struct Gates {
    /// In the order of their starts.
    pub gates: Vec<Gate>,
    pub modules: Vec<ModuleLine>,
    pub macros: Vec<GatingMacro>,
}

/// A `macro_rules!` that puts a `#[cfg]` before the items that it is given.
pub struct GatingMacro {
    pub name: String,
    pub predicate: Predicate,
}

/// A part of the text that is compiled only if a predicate holds.
pub struct Gate {
    pub range: Range<usize>,
    pub predicate: Predicate,
}

/// A `mod NAME;`. There is one for each file that it may stand for.
pub struct ModuleLine {
    pub offset: usize,
    /// The names of the `mod NAME { }` around it, outermost first.
    pub enclosing: Vec<String>,
    /// The names of the macros that it is given to, outermost first.
    pub macros: Vec<String>,
    pub name: String,
    pub path: Option<ModulePath>,
}

/// A `#[path]`, with the predicate of the `#[cfg_attr]` that it stands in.
pub struct ModulePath {
    pub file: String,
    pub predicate: Option<Predicate>,
}

struct Scan<'a> {
    tokens: &'a [Token<'a>],
    group_ends: Vec<usize>,
    text_length: usize,
    /// The opening brackets around the token at hand.
    open: Vec<usize>,
    /// The `#[path]` attributes of the item at hand.
    paths: Vec<ModulePath>,
    found: Gates,
}

/// The branches of a `cfg_if!` or a `cfg_select!`, of which the first that holds is taken.
#[derive(Default)]
struct Alternatives {
    /// The opposites of the predicates so far.
    earlier_fail: Vec<Predicate>,
}

impl Alternatives {
    /// What must hold for the next branch to be taken. An `else` or a `_` has no predicate of its own.
    fn add(&mut self, own: Option<Predicate>) -> Predicate {
        let all = own.iter().chain(&self.earlier_fail).cloned().collect();
        self.earlier_fail.extend(own.map(|own| Predicate::Not(Box::new(own))));
        Predicate::All(all)
    }
}

impl Gates {
    pub fn of(text: &str) -> Gates {
        let tokens = tokens::scan_part(text, 0..text.len(), Language::Rust);
        let mut scan = Scan {
            tokens: &tokens,
            group_ends: tokens::group_ends(&tokens),
            text_length: text.len(),
            open: Vec::new(),
            paths: Vec::new(),
            found: Gates::default(),
        };
        let mut at = 0;
        while at < tokens.len() {
            at = scan.step(at);
        }
        scan.found.gates.sort_by_key(|gate| gate.range.start);
        scan.found
    }
}

impl Scan<'_> {
    /// Reads a token or an attribute. Returns where to go on.
    fn step(&mut self, at: usize) -> usize {
        match (self.text(at), self.text(at + 1), self.text(at + 2)) {
            ("#", "!", "[") => return self.inner_attribute(at + 2),
            ("#", "[", _) => return self.outer_attribute(at + 1),
            ("if", "#", "[") => {
                if at == 0 || self.text(at - 1) != "else" {
                    self.chain_of_branches(at);
                }
                return self.group_ends[at + 2];
            }
            ("cfg_select", "!", "{") => self.selection(at + 2),
            ("mod", _, ";") => self.module_line(at, at + 1),
            ("mod", "r", "#") if self.text(at + 4) == ";" => self.module_line(at, at + 3),
            (";" | "{", _, _) => self.paths.clear(),
            _ => {}
        }
        match self.tokens[at].kind {
            Kind::Opening => self.open.push(at),
            Kind::Closing => _ = self.open.pop(),
            _ => {}
        }
        at + 1
    }

    fn inner_attribute(&mut self, bracket: usize) -> usize {
        if let Some(predicate) = self.predicate_in(bracket) {
            let range = self.open.last().map_or(0..self.text_length, |&brace| self.range_of_group(brace));
            self.found.gates.push(Gate { range, predicate });
        }
        self.group_ends[bracket]
    }

    fn outer_attribute(&mut self, bracket: usize) -> usize {
        let end = self.group_ends[bracket];
        let is_test = end == bracket + 3 && matches!(self.text(bracket + 1), "test" | "bench");
        let predicate = if is_test { Some(Predicate::Name("test".to_owned())) } else { self.predicate_in(bracket) };
        if let Some(predicate) = predicate {
            if let Some(name) = self.macro_of_variable(end) {
                self.found.macros.push(GatingMacro { name, predicate: predicate.clone() });
            }
            self.found.gates.push(Gate { range: self.tokens[bracket].start..self.end_of_item(end), predicate });
        } else if let Some(path) = self.path_in(bracket) {
            self.paths.push(path);
        }
        end
    }

    /// The `if #[cfg(a)] { } else if #[cfg(b)] { } else { }` of `cfg_if!`, which is read whole at its first `if`.
    fn chain_of_branches(&mut self, mut at: usize) {
        let mut alternatives = Alternatives::default();
        loop {
            let mut own = None;
            if (self.text(at), self.text(at + 2)) == ("if", "[") {
                own = Some(self.predicate_in(at + 2).unwrap_or(Predicate::Unknown));
                at = self.group_ends[at + 2];
            }
            if self.text(at) != "{" {
                return;
            }
            self.found.gates.push(Gate { range: self.range_of_group(at), predicate: alternatives.add(own) });
            if self.text(self.group_ends[at]) != "else" {
                return;
            }
            at = self.group_ends[at] + 1;
        }
    }

    /// The arms of `cfg_select! { a => { } _ => { } }`.
    fn selection(&mut self, brace: usize) {
        let mut alternatives = Alternatives::default();
        let (mut start, mut at) = (brace + 1, brace + 1);
        while at < self.group_ends[brace] {
            match (self.text(at), self.text(at + 1), self.text(at + 2)) {
                ("=", ">", "{") => {
                    let own = (self.text(start) != "_").then(|| Predicate::parse(&self.tokens[start..at]));
                    self.found
                        .gates
                        .push(Gate { range: self.range_of_group(at + 2), predicate: alternatives.add(own) });
                    at = self.group_ends[at + 2];
                    start = at;
                }
                (",", _, _) => (start, at) = (at + 1, at + 1),
                ("(" | "[" | "{", _, _) => at = self.group_ends[at],
                _ => at += 1,
            }
        }
    }

    /// The name of the `macro_rules!` at hand, if the item that starts at a token is one of its variables.
    fn macro_of_variable(&self, mut at: usize) -> Option<String> {
        while (self.text(at), self.text(at + 1)) == ("#", "[") {
            at = self.group_ends[at + 1];
        }
        if !self.text(at).starts_with('$') {
            return None;
        }
        let brace = self.open.iter().rfind(|&&brace| brace >= 3 && self.text(brace - 3) == "macro_rules")?;
        Some(self.text(brace - 1).to_owned())
    }

    fn module_line(&mut self, keyword: usize, name: usize) {
        let (mut enclosing, mut macros) = (Vec::new(), Vec::new());
        for &brace in self.open.iter().filter(|&&brace| brace >= 2) {
            match (self.text(brace - 2), self.text(brace - 1)) {
                ("mod", module) => enclosing.push(module.to_owned()),
                ("#", module) if brace >= 4 && self.text(brace - 4) == "mod" => enclosing.push(module.to_owned()),
                (called, "!") => macros.push(called.to_owned()),
                _ => {}
            }
        }
        let mut paths: Vec<Option<ModulePath>> = self.paths.drain(..).map(Some).collect();
        // Unless some `#[path]` always holds, the module may be in its usual file too.
        if paths.iter().flatten().all(|path| path.predicate.is_some()) {
            paths.push(None);
        }
        for path in paths {
            let (offset, name) = (self.tokens[keyword].start, self.text(name).to_owned());
            self.found.modules.push(ModuleLine {
                offset,
                enclosing: enclosing.clone(),
                macros: macros.clone(),
                name,
                path,
            });
        }
    }

    /// Reads `[cfg(PREDICATE)]`.
    fn predicate_in(&self, bracket: usize) -> Option<Predicate> {
        let is_cfg = self.text(bracket + 1) == "cfg" && self.text(bracket + 2) == "(";
        is_cfg.then(|| Predicate::parse(&self.tokens[bracket + 3..self.group_ends[bracket + 2]]))
    }

    /// Reads `[path = "FILE"]` or `[cfg_attr(PREDICATE, path = "FILE")]`.
    fn path_in(&self, bracket: usize) -> Option<ModulePath> {
        let inside = &self.tokens[bracket + 1..self.group_ends[bracket]];
        let found = inside.windows(3).find(|three| three[0].text == "path" && three[1].text == "=")?;
        let predicate = match inside[0].text {
            "path" => None,
            "cfg_attr" => Some(Predicate::parse(&inside[2..])),
            _ => return None,
        };
        Some(ModulePath { file: found[2].text.trim_matches('"').to_owned(), predicate })
    }

    /// The offset past the item, statement, field or arm that starts at a token.
    fn end_of_item(&self, mut at: usize) -> usize {
        // A comma ends a field or an arm, but not the header of an item.
        let mut is_item = false;
        while let Some(token) = self.tokens.get(at) {
            is_item |= matches!(token.text, "fn" | "impl" | "trait" | "struct" | "enum" | "union");
            is_item |= self.starts_constant(at);
            match token.text {
                "{" if is_item && self.is_const_argument(at) => at = self.group_ends[at],
                "{" => return self.range_of_group(at).end,
                "(" | "[" => at = self.group_ends[at],
                ";" | "}" | ")" | "]" => return token.start,
                "," if !is_item => return token.start,
                _ => at += 1,
            }
        }
        self.text_length
    }

    /// At the brace of `Array<{ N + 1 }>`, which opens no body.
    fn is_const_argument(&self, brace: usize) -> bool {
        matches!(self.text(brace - 1), "<" | ",") && matches!(self.text(self.group_ends[brace]), ">" | ",")
    }

    /// At `const NAME:` or `static NAME:`, as opposed to a type such as `*const u8`.
    fn starts_constant(&self, at: usize) -> bool {
        matches!(self.text(at), "const" | "static") && self.text(at + 2) == ":"
    }

    fn range_of_group(&self, opening: usize) -> Range<usize> {
        self.tokens[opening].start..self.tokens[self.group_ends[opening] - 1].end()
    }

    fn text(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| token.text)
    }
}
