//! Finding the calls of those parts of the standard library that are stubs on a target without an operating system.
//!
//! The optimiser removes such a call, and the code that depends on it, without a trace in the object. So the calls
//! are sought in the source, by their paths and the `use` declarations around them.

use std::collections::HashMap;
use std::mem;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};

use super::syntax;
use crate::toolchain::build::StubCall;

pub struct Source {
    pub path: PathBuf,
    pub text: String,
}

/// Each is a function, or a module or type whose functions are all meant. Printing is not among them: its output is
/// lost, but the code that formats it stays.
const STUBS: &str = "env::args env::args_os env::current_dir env::current_exe env::home_dir env::remove_var \
    env::set_current_dir env::set_var env::temp_dir env::var env::var_os env::vars env::vars_os fs io::stdin \
    net::TcpListener net::TcpStream net::UdpSocket process::Command process::id thread::Builder thread::scope \
    thread::sleep thread::spawn time::Instant::now time::SystemTime::now";

/// Whether a target has these stubs.
pub fn are_on(target: &str) -> bool {
    target.ends_with("-unknown-unknown")
}

/// Each callee is listed once for each caller.
pub fn find_calls(mut sources: Vec<Source>) -> Vec<StubCall> {
    // Most files need not be parsed.
    static WORDS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\b(env|fs|stdin|net|process|thread|time)\b").unwrap());
    sources.retain(|source| source.text.contains("std") && WORDS.is_match(&source.text));
    let texts: Vec<&str> = sources.iter().map(|source| source.text.as_str()).collect();
    let mut calls = Vec::new();
    for (source, callers) in sources.iter().zip(syntax::examine_all(&texts, find_callers)) {
        for Caller { name, line, callees } in callers {
            for callee in callees {
                calls.push(StubCall { file: source.path.clone(), caller: name.clone(), line, callee });
            }
        }
    }
    calls
}

fn find_callers(_: &str, file: &syn::File) -> Vec<Caller> {
    let mut finder = Finder { scopes: vec![imports_among(&file.items)], ..Finder::default() };
    finder.visit_file(file);
    finder.callers
}

struct Caller {
    name: String,
    line: u32,
    callees: Vec<String>,
}

/// The path that each imported name stands for.
type Imports = HashMap<String, String>;

#[derive(Default)]
struct Finder {
    callers: Vec<Caller>,
    /// Those of the module and of the blocks around the place, the innermost last.
    scopes: Vec<Imports>,
    /// Of the function that is being visited.
    callees: Vec<String>,
    /// The statement or the arm has a `cfg`, which most often keeps it from this very target.
    is_conditional: bool,
}

impl Finder {
    fn visit_function(&mut self, name: &syn::Ident, body: &syn::Block) {
        let outer_callees = mem::take(&mut self.callees);
        let was_conditional = mem::take(&mut self.is_conditional);
        self.visit_block(body);
        self.is_conditional = was_conditional;
        let callees = mem::replace(&mut self.callees, outer_callees);
        self.callers.push(Caller { name: name.to_string(), line: name.span().start().line as u32, callees });
    }

    fn resolve(&self, path: &syn::Path) -> String {
        let mut parts: Vec<String> = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        if let Some(first) = parts.first_mut()
            && let Some(imported) = self.scopes.iter().rev().find_map(|imports| imports.get(first))
        {
            first.clone_from(imported);
        }
        parts.join("::")
    }
}

impl Visit<'_> for Finder {
    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.visit_function(&function.sig.ident, &function.block);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.visit_function(&function.sig.ident, &function.block);
    }

    fn visit_trait_item_fn(&mut self, function: &syn::TraitItemFn) {
        if let Some(body) = &function.default {
            self.visit_function(&function.sig.ident, body);
        }
    }

    /// A module does not see the imports around it.
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        let Some((_, items)) = &module.content else { return };
        let outer = mem::replace(&mut self.scopes, vec![imports_among(items)]);
        visit::visit_item_mod(self, module);
        self.scopes = outer;
    }

    fn visit_block(&mut self, block: &syn::Block) {
        let items = block.stmts.iter().filter_map(|statement| match statement {
            syn::Stmt::Item(item) => Some(item),
            _ => None,
        });
        self.scopes.push(imports_among(items));
        for statement in &block.stmts {
            let was_conditional = self.is_conditional;
            self.visit_stmt(statement);
            self.is_conditional = was_conditional;
        }
        self.scopes.pop();
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        let was_conditional = self.is_conditional;
        visit::visit_arm(self, arm);
        self.is_conditional = was_conditional;
    }

    /// Attributes are visited before what they belong to.
    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        self.is_conditional |= attribute.path().is_ident("cfg");
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        visit::visit_expr_call(self, call);
        if let syn::Expr::Path(function) = &*call.func {
            let callee = self.resolve(&function.path);
            if is_stub(&callee) && !self.is_conditional && !self.callees.contains(&callee) {
                self.callees.push(callee);
            }
        }
    }

    /// The arguments of `println!` and its like are expressions.
    fn visit_macro(&mut self, invocation: &syn::Macro) {
        let arguments = invocation.parse_body_with(Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated);
        for argument in &arguments.unwrap_or_default() {
            self.visit_expr(argument);
        }
    }
}

fn is_stub(path: &str) -> bool {
    let Some(path) = path.strip_prefix("std::") else { return false };
    let is_within = |stub: &str| path.strip_prefix(stub).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"));
    STUBS.split(' ').any(is_within)
}

fn imports_among<'a>(items: impl IntoIterator<Item = &'a syn::Item>) -> Imports {
    let mut imports = Imports::new();
    for item in items {
        if let syn::Item::Use(declaration) = item {
            add_imports(&declaration.tree, &[], &mut imports);
        }
    }
    imports
}

/// `above` are the parts of the path that lead to the tree.
fn add_imports(tree: &syn::UseTree, above: &[String], imports: &mut Imports) {
    let path_to = |name: &syn::Ident| {
        let mut path = above.to_vec();
        if name != "self" {
            path.push(name.to_string());
        }
        path
    };
    match tree {
        syn::UseTree::Path(step) => add_imports(&step.tree, &path_to(&step.ident), imports),
        syn::UseTree::Group(group) => {
            for tree in &group.items {
                add_imports(tree, above, imports);
            }
        }
        syn::UseTree::Name(name) => {
            let path = path_to(&name.ident);
            imports.insert(path.last().cloned().unwrap_or_default(), path.join("::"));
        }
        syn::UseTree::Rename(alias) => _ = imports.insert(alias.rename.to_string(), path_to(&alias.ident).join("::")),
        syn::UseTree::Glob(_) => {}
    }
}
