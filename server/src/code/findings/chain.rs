//! The names through which a call has its effect, as a finding or a trail spells them.

use super::calls::Site;
use super::names::Name;
use super::survey::Target;
use crate::base::escape::{code_span, shorten};

const MAX_NAME_WIDTH: usize = 60;
const MAX_NAMES_IN_CHAIN: usize = 6;

/// The names on a way through calls, inlined or not, as a reader of the source knows them: the user's functions,
/// and then the first of the library.
#[derive(Default)]
pub struct Chain {
    names: Vec<String>,
    /// The last name is the library's, and goes if the library calls the user's code again.
    ends_in_library: bool,
    /// The chain has passed a call that was not inlined.
    is_in_callee: bool,
}

impl Chain {
    pub fn add(&mut self, site: Site) {
        // gcc inlines the parts that it has split off a function, under the function's name.
        let caller = &site.caller.memo().name;
        for name in site.caller.inlined_at(site.offset).iter().skip_while(|name| name.path == caller.path) {
            self.push(name, name.short());
        }
        self.is_in_callee = true;
        if let Target::Function(node) = site.target {
            let memo = site.caller.other(node).memo();
            // C's library has no namespace to know it by.
            if memo.by_name.is_none() || memo.name.is_library {
                return self.push(&memo.name, site.callee_name());
            }
        }
        if !self.ends_in_library {
            self.names.push(site.callee_name().to_owned());
        }
    }

    /// Names what is really called, as the listing shows it.
    pub fn end_with(&mut self, site: Site) {
        if self.names.last().is_none_or(|last| last != site.callee_name()) {
            self.names.push(site.callee_name().to_owned());
        }
    }

    fn push(&mut self, name: &Name, text: &str) {
        if self.ends_in_library && !name.is_library {
            // A closure has no name, so only the library's function tells the way to it.
            if !(name.is_anonymous() && self.is_in_callee) {
                self.names.pop();
            }
            self.ends_in_library = false;
        }
        if !self.ends_in_library && !name.is_anonymous() {
            if name.is_library || self.names.last().is_none_or(|last| last != text) {
                self.names.push(text.to_owned());
            }
            self.ends_in_library = name.is_library;
        }
    }

    pub fn text(&self) -> String {
        arrows(self.names.iter().map(|name| quoted(name)).collect())
    }
}

pub fn quoted(name: &str) -> String {
    code_span(&shorten(name, MAX_NAME_WIDTH))
}

/// A long chain loses its middle.
pub fn arrows(mut links: Vec<String>) -> String {
    if links.len() > MAX_NAMES_IN_CHAIN {
        let middle = MAX_NAMES_IN_CHAIN / 2..links.len() - (MAX_NAMES_IN_CHAIN / 2 - 1);
        links.splice(middle.clone(), [format!("{} more", middle.len())]);
    }
    links.join(" → ")
}
